use picket_test_servers::sshd::is_running;
use picket_test_servers::webhook::{Service, Webhook};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{CONFIG, Daemon, Ran, Scratch, assert_has, column, eventually};
use crate::tasks::{HEAD, notices};

/// A leader and a child that ignores SIGTERM. Each adds its id to `ids`.
const FAMILY: &str = "echo $$ >> ids; (trap '' TERM; exec sleep 300) & echo $! >> ids; wait";

pub fn watch(scratch: &Scratch, id: &str, flags: &[&str], script: &str) -> Ran {
    let head = ["process", "watch", id, "--json", "--config", "picket.toml"];
    scratch.run(&[&head[..], flags, &["--", "sh", "-c", script]].concat())
}

#[track_caller]
fn await_ids(scratch: &Scratch, count: usize) -> Vec<i32> {
    eventually(&format!("{count} processes have started"), || {
        let ids: Vec<i32> = scratch.read("ids").lines().map(|line| line.parse().unwrap()).collect();
        (ids.len() == count).then_some(ids)
    })
}

fn alive(ids: &[i32]) -> Vec<bool> {
    ids.iter().map(|id| is_running(*id)).collect()
}

fn watches(daemon: &Daemon) -> Vec<Value> {
    daemon.ask(&["process", "list", "--json"]).findings()
}

#[test]
fn a_watch_comes_back_once_after_any_stop_and_unwatch_ends_its_whole_group() {
    let scratch = Scratch::new();
    let mut daemon = Daemon::start(scratch.write("picket.toml", HEAD).write("ids", ""));
    assert_eq!(watch(&scratch, "dev", &[], FAMILY).findings()[0]["state"], "running");
    assert_has(&watch(&scratch, "dev", &[], "true").stderr, "`dev` is already watched");
    for (starts, signal) in [(1, Signal::KILL), (2, Signal::TERM)] {
        await_ids(&scratch, 2 * starts);
        daemon.stop(signal);
        daemon = Daemon::start(&scratch);
        let ids = await_ids(&scratch, 2 * starts + 2);
        assert_eq!(alive(&ids[ids.len() - 4..]), [false, false, true, true]);
    }
    assert_eq!(daemon.ask(&["process", "unwatch", "dev"]).code, Some(0));
    assert_eq!((alive(&await_ids(&scratch, 6)), watches(&daemon).len()), (vec![false; 6], 0));
    assert_eq!(daemon.events().iter().filter(|event| *event == "intent").count(), 3);
}

#[test]
fn configured_watches_follow_the_config() {
    let scratch = Scratch::new();
    let config = |name: &str| {
        format!(
            "{HEAD}[[watch]]\nid = 'dev'\nargv = ['sh', '-c', 'echo $N; echo $$ >> ids; exec sleep 300']\nenv.N = '{name}'"
        )
    };
    let daemon = Daemon::start(scratch.write("picket.toml", config("one")).write("ids", ""));
    await_ids(&scratch, 1);
    scratch.write("picket.toml", config("two"));
    assert_eq!(alive(&await_ids(&scratch, 2)), [false, true]);
    assert_eq!(daemon.ask(&["process", "restart", "dev"]).code, Some(0));
    assert_eq!(alive(&await_ids(&scratch, 3)), [false, false, true]);
    eventually("its lines are kept", || {
        (column(&daemon.ask(&["logs", "watch/dev", "--json"]).json(), "text")
            == ["one", "two", "two"])
        .then_some(())
    });
    scratch.write("picket.toml", HEAD);
    eventually("it has gone", || watches(&daemon).is_empty().then_some(()));
    assert_eq!(alive(&await_ids(&scratch, 3)), [false; 3]);
}

#[test]
fn an_exit_is_shown_and_frees_the_id_and_a_bad_pattern_is_refused_at_once() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("picket.toml", HEAD));
    watch(&scratch, "dev", &[], "echo \"TypeError: x is not a function\" >&2; exit 3");
    eventually("it has exited", || {
        (watches(&daemon)[0]["note"] == "exited with code 3").then_some(())
    });
    assert_eq!(column(&daemon.alerts(), "target"), ["watch/dev"]);
    assert_has(watches(&daemon)[0]["diagnosis"].as_str().unwrap(), "x is not a function");
    assert_has(&daemon.ask(&["process", "list"]).stdout, "x is not a function");
    assert_has(&daemon.ask(&["status"]).stdout, "Watches\n  dev  exited    exited with code 3\n");
    let refused = watch(&scratch, "dev", &["--pattern", "Ready=ready(?=!)"], "true");
    assert_has(&refused.stderr, "pattern `Ready`: invalid regex: look-around");
    assert_has(&watch(&scratch, "dev", &["--cwd", "nowhere"], "true").stderr, "there is no folder");
    assert_eq!(
        watch(&scratch, "dev", &["--pattern", "Ready={odd} \"text\" %{x}\\{"], "true").code,
        Some(2)
    );
    assert_eq!(watch(&scratch, "dev", &["--pattern", "It's \"up\"=ready"], "true").code, Some(0));
    assert_eq!(watches(&daemon)[0]["diagnosis"], Value::Null);
}

#[test]
fn an_agent_starts_only_what_is_listed_and_through_its_launcher() {
    let scratch = Scratch::new();
    let config = "[agent]\nrun_with = ['env', 'AS=agent']\n[[agent.allow]]\nargv = ['sh', 'dev.sh']\ncwd = 'app'";
    scratch
        .write("app/dev.sh", "echo $AS > ran; exec sleep 300")
        .write("other/dev.sh", "echo > ran");
    let daemon = Daemon::start(scratch.write("picket.toml", format!("{HEAD}{config}")));
    let ask = |id: &str, command: &str, folder: &str| {
        daemon
            .post_as_agent(
                "watches",
                &json!({"id": id, "command": command, "cwd": scratch.path(folder)}),
            )
            .1
    };
    assert_eq!(ask("a", "sh dev.sh", "other")["state"], "pending");
    assert_eq!(ask("b", "sh dev.sh x", "app")["state"], "pending");
    assert_eq!(ask("c", "sh dev.sh # x", "app")["state"], "pending");
    assert_eq!(ask("d", "sh  'dev.sh'", "other/../app")["state"], "running");
    eventually("it has run", || {
        std::fs::read_to_string(scratch.path("app/ran")).ok().filter(|text| text == "agent\n")
    });

    daemon.stop(Signal::TERM);
    let daemon = Daemon::start(&scratch);
    assert_eq!(column(&daemon.approvals(), "id"), ["1", "2", "3"]);
    assert!(!scratch.path("other/ran").exists());
    daemon.ask(&["approve", "1"]);
    eventually("it has run", || scratch.path("other/ran").exists().then_some(()));
    daemon.stop(Signal::TERM);
}

#[test]
fn a_targets_recent_lines_are_kept_within_a_bound_and_hide_secrets() {
    let scratch = Scratch::new();
    let config = format!("{CONFIG}[retention]\nlines_kib = 100\n");
    let secret = "[[watch]]\nid = 'w'\nargv = ['true']\nenv.API_TOKEN = 'hunter2'";
    let daemon = Daemon::start(scratch.write("picket.toml", format!("{config}{secret}")));
    scratch.append("app.log", &(0..50_000).map(|n| format!("Line {n}\n")).collect::<String>());
    scratch.append("app.log", "sent hunter2\n");
    daemon.await_lines(50_001);
    let logs = |more: &[&str]| {
        column(&daemon.ask(&[&["logs", "app", "--json"], more].concat()).findings(), "text")
    };
    assert_eq!(logs(&["-n", "2"]), ["Line 49999", "sent [secret]"]);
    assert_eq!(logs(&["--contains", "LINE 4500"]).len(), 10);
    assert!(logs(&["--contains", "line 1"]).is_empty() && logs(&["--contains", "hunt"]).is_empty());
    assert_has(&daemon.ask(&["logs", "ap"]).stderr, "did you mean `app`?");
}

#[test]
fn harmless_matches_and_bursts_are_all_told_with_their_context_before_the_exit() {
    let hook = Webhook::start(Service::Plain);
    let scratch = Scratch::new();
    let config =
        format!("{HEAD}[watches]\nthrottle = '1h'\n{}min_severity = 'critical'", hook.config());
    let _daemon = Daemon::start(scratch.write("picket.toml", config));
    let script = "echo far; echo booting; until [ -e go ]; do sleep 0.05; done; \
                  printf 'BOOM\\n    at main (a.js:1:1)\\n' >&2; until [ -e on ]; do sleep 0.05; done; \
                  seq 1000 | sed 's/^/boom /'; echo 'it is ready'; echo '0 errors'; kill -USR1 $$";
    let flags =
        ["--pattern", "Crash=^boom", "--pattern", "Server Ready=ready", "--context-lines", "2"];
    watch(&scratch, "dev", &flags, script);
    let logs = ["logs", "watch/dev", "--config", "picket.toml"];
    eventually("it has booted", || scratch.run(&logs).stdout.contains("booting").then_some(()));
    scratch.write("go", "");
    let first = eventually("the first is told", || notices(&hook).pop());
    assert_eq!(
        first["lines"],
        json!(["[stdout] booting", "[stderr] BOOM", "[stderr]     at main (a.js:1:1)"])
    );

    scratch.write("on", "");
    let told = eventually("the exit is told", || Some(notices(&hook)).filter(|all| all.len() == 4));
    let titles =
        ["Crash", "Server Ready", "Crash, 1,000 times"].map(|title| format!("dev: {title}"));
    assert_eq!(column(&told[..3], "title"), titles);
    assert_has(told[3]["title"].as_str().unwrap(), "(SIGUSR1)");
    let last = told[3]["lines"].as_array().unwrap();
    assert_eq!((last.len(), &last[14]), (15, &json!("[stdout] 0 errors")));
}

#[test]
fn a_flood_can_be_unwatched() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("picket.toml", HEAD).write("ids", ""));
    watch(
        &scratch,
        "flood",
        &["--pattern", "Hit=hit"],
        "echo $$ >> ids; exec yes 'a hit, in a line of a length that real logs have'",
    );
    eventually("it floods", || (watches(&daemon)[0]["matches"].as_u64()? > 0).then_some(()));
    assert_eq!(daemon.ask(&["process", "unwatch", "flood"]).code, Some(0));
    eventually("it has gone", || watches(&daemon).is_empty().then_some(()));
    assert_eq!(alive(&await_ids(&scratch, 1)), [false]);
}

#[test]
fn a_stopped_watch_is_kept_and_stays_stopped_until_it_is_restarted() {
    let scratch = Scratch::new();
    let web =
        "[[watch]]\nid = 'web'\ncwd = '.'\nargv = ['sh', '-c', 'echo $$ >> ids; exec sleep 300']";
    let daemon = Daemon::start(scratch.write("picket.toml", [HEAD, web].concat()).write("ids", ""));
    let ids = await_ids(&scratch, 1);
    let state = |watch: &Value| json!([watch["state"], watch["stopped"]]);
    for _ in 0..2 {
        let stopped = daemon.ask(&["process", "stop", "web", "--json"]).findings();
        assert_eq!((state(&stopped[0]), alive(&ids)), (json!(["exited", true]), vec![false]));
    }
    assert_eq!(daemon.post_as_agent("watches/web/stop", &json!({})).0, 403);

    daemon.stop(Signal::KILL);
    let daemon = Daemon::start(&scratch);
    watch(&scratch, "bad", &[], "exit 3");
    let needs = || column(daemon.described("status")["needs"].as_array().unwrap(), "key");
    eventually("only the failure needs a person", || (needs() == ["watch bad"]).then_some(()));
    daemon.ask(&["process", "stop", "bad"]);
    assert!(needs().is_empty());
    assert_eq!(state(&daemon.described("watches")["watches"][1]), json!(["exited", true]));
    let started = daemon.ask(&["process", "restart", "web", "--json"]).findings();
    assert_eq!(state(&started[0]), json!(["running", false]));
    assert_eq!(alive(&await_ids(&scratch, 2)), [false, true]);
    daemon.ask(&["process", "unwatch", "web"]);
    assert_eq!(column(&watches(&daemon), "id"), ["bad"]);
}
