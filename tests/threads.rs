//! No pack or target holds up another, and the number of threads changes no result.

use std::fmt::Write;

use picket_test_kit::guest::Guest;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::targets::{START_FAILED, game};
use crate::support::{CONFIG, Daemon, Ran, Scratch, assert_has, eventually, pack};

/// Some 10 ms for each naughty line, which is well within its deadline.
const SLOW: &str = "(local.set $n (i32.const 15000000))
    (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (call $report (local.get $event))";

fn with_a_slow_pack() -> Scratch {
    let scratch = Scratch::new();
    let good = pack("good", "[[rule]]\nid = 'line'\ntext = 'naughty'\nsummary = 'a line'");
    scratch.write("packs/good.toml", good).write("app.log", "");
    scratch.write("packs/guest.wasm", Guest { naughty: SLOW, ..Guest::default() }.build());
    scratch
}

fn lines_read(daemon: &Daemon, target: &str) -> u64 {
    let sources = daemon.status()["sources"].as_array().unwrap().clone();
    sources.iter().find(|source| source["target"] == target).unwrap()["lines"].as_u64().unwrap()
}

#[test]
fn a_slow_pack_falls_behind_alone_is_told_of_and_goes_when_it_is_deleted() {
    let scratch = with_a_slow_pack();
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &"naughty\n".repeat(9000));
    daemon.await_count("line", 9000);
    daemon.await_count("pack-slow", 1);
    daemon.await_status("In the slow lane on app: the pack guest");
    assert!(daemon.count("seen") < 9000);
    assert_eq!(daemon.pack("guest")["faults"], 0);

    std::fs::remove_file(scratch.path("packs/guest.wasm")).unwrap();
    eventually("the pack has gone", || daemon.pack("guest").is_null().then_some(()));
    scratch.append("app.log", "naughty\n");
    daemon.await_count("line", 9001);
    let seen = daemon.count("seen");
    scratch.append("app.log", "naughty\n");
    daemon.await_count("line", 9002);
    assert!(seen < 9000 && daemon.count("seen") == seen);
}

#[test]
fn a_pack_that_catches_up_has_missed_nothing_and_leaves_the_slow_lane_unannounced() {
    let scratch = with_a_slow_pack();
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &"naughty\n".repeat(200));
    daemon.await_pack("guest", "slow_on", json!(["app"]));
    daemon.await_count("seen", 200);
    daemon.await_pack("guest", "slow_on", json!([]));
    assert_eq!((daemon.count("pack-slow"), &daemon.pack("guest")["shed"]), (0, &Value::from(0)));
}

#[test]
fn a_stop_does_not_wait_for_a_slow_pack() {
    let scratch = with_a_slow_pack();
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &"naughty\n".repeat(9000));
    daemon.await_count("line", 9000);
    // It would fail if it had to give up on a thread.
    assert!(daemon.stop(Signal::TERM).success());
}

#[test]
fn an_action_asks_first_while_a_trusted_pack_is_behind() {
    let (_server, scratch) = game("[[grant]]\npath = 'packs/guest.wasm'\ntrust = true");
    scratch.write("packs/guest.wasm", Guest { naughty: SLOW, ..Guest::default() }.build());
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", &"naughty\n".repeat(4000));
    daemon.await_lines(4000);
    scratch.append("fx.log", START_FAILED);
    let asked = eventually("it asks", || daemon.approvals().pop());
    assert_has(&asked.to_string(), "The trusted pack guest is in the slow lane");
}

#[test]
fn a_burst_that_fills_the_lane_of_a_quick_pack_loses_nothing() {
    let scratch = Scratch::new();
    let rule = |n| format!("[[rule]]\nid = 'r{n}'\ntext = 'naughty'\nsummary = 's'\nbefore = 4\n");
    let extract = "extract = ['(?<a>[a-z]+)[0-9]', '(?<b>[a-z ]+)$']\n";
    let rules: String = (0..40).map(|n| rule(n) + extract).collect();
    scratch.write("packs/busy.toml", pack("busy", &rules)).write("app.log", "");
    let daemon = Daemon::start(&scratch);
    let line = format!("naughty {}\n", "and more ".repeat(400));
    scratch.append("app.log", &line.repeat(100));
    daemon.await_pack("busy", "events", 4000);
    assert_eq!(daemon.pack("busy")["shed"], 0);
}

#[test]
fn a_stop_during_a_reload_and_a_backlog_is_clean() {
    let scratch = Scratch::new();
    scratch.write("app.log", "");
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &format!("error: {}\n", "no stock ".repeat(10)).repeat(200_000));
    eventually("the flood has begun", || (lines_read(&daemon, "app") > 0).then_some(()));
    scratch.write("picket.toml", format!("banner = 'b'\n{CONFIG}"));
    eventually("it reloads", || scratch.read("daemon.err").contains("reloaded").then_some(()));
    assert!(daemon.stop(Signal::TERM).success());
}

#[test]
fn a_line_on_a_quiet_target_goes_ahead_of_a_flood_on_another() {
    const FLOOD: u64 = 500_000;
    let scratch = Scratch::new();
    let other = "[[target]]\nname = 'quiet'\nlog = [{ path = 'quiet.log' }]";
    scratch.write("picket.toml", format!("{CONFIG}{other}"));
    scratch.write("app.log", "").write("quiet.log", "");
    let daemon = Daemon::start_with(&scratch, &[("PICKET_THREADS", "1".into())]);
    let line = format!("error: {}\n", "no stock ".repeat(10));
    scratch.append("app.log", &line.repeat(FLOOD as usize));
    eventually("the flood has begun", || (lines_read(&daemon, "app") > 0).then_some(()));
    scratch.append("quiet.log", "Error: listen EADDRINUSE: address already in use :::4100\n");
    daemon.await_count("port-in-use", 1);
    assert!(lines_read(&daemon, "app") < FLOOD);
    assert!(daemon.stop(Signal::TERM).success());
}

#[test]
fn scan_prints_the_same_on_one_thread_and_on_five() {
    let scratch = Scratch::new();
    let mut log = String::new();
    for n in 0..3000 {
        writeln!(log, "2026-03-01T10:00:00Z request {n} was served in good time").unwrap();
        writeln!(log, "TypeError: cart{n} is not iterable\n    at pay (/app/shop.js:{n}:7)")
            .unwrap();
        writeln!(log, r#"{{"level":50,"time":1772359200000,"msg":"till {n} is jammed"}}"#).unwrap();
    }
    scratch.write("test.log", log);
    let scan = |threads| {
        let mut command = scratch.command(&["scan", "test.log", "--json"]);
        Ran::from(command.env("PICKET_THREADS", threads).output().unwrap()).findings()
    };
    let alone = scan("1");
    assert_eq!(alone.len(), 6000);
    assert!(alone == scan("5"));
}

#[test]
fn a_wrong_number_of_threads_is_refused() {
    for threads in ["0", "all", "65"] {
        let scratch = Scratch::new();
        let mut command = scratch.command(&["scan", "-"]);
        let ran = Ran::from(command.env("PICKET_THREADS", threads).output().unwrap());
        assert_has(&ran.stderr, "PICKET_THREADS must be a number from 1 to 64");
        assert_eq!(ran.code, Some(2));
    }
}

/// Follows 200 logs under this option of `ulimit`, which allows 150 open files.
fn with_few_open_files<'a>(scratch: &'a Scratch, option: &str) -> Daemon<'a> {
    let mut config = CONFIG.to_owned();
    scratch.write("app.log", "");
    for n in 1..200 {
        scratch.write(&format!("{n}.log"), "ready\n");
        writeln!(config, "[[target.log]]\npath = '{n}.log'").unwrap();
    }
    scratch.write("picket.toml", config);
    Daemon::spawn_under(scratch, &format!("{option} 150"))
}

#[test]
fn the_soft_limit_on_open_files_is_raised() {
    let scratch = Scratch::new();
    let daemon = with_few_open_files(&scratch, "-Sn");
    eventually("every log is being read", || {
        let sources = daemon.status()["sources"].as_array()?.clone();
        (sources.iter().filter(|source| source["state"] == "reading").count() == 200).then_some(())
    });
    assert!(!scratch.read("daemon.err").contains("open files"));
}

#[test]
fn a_hard_limit_on_open_files_that_is_too_low_is_one_incident() {
    let scratch = Scratch::new();
    let daemon = with_few_open_files(&scratch, "-n");
    let cause = "Picket may have only 150 open files, so it follows 56 of its 200 logs";
    daemon.await_status(cause);
    daemon.await_count("log-unreadable", 1);
    let [incident] = &daemon.alerts()[..] else { panic!("{:?}", daemon.alerts()) };
    assert_eq!(incident["cause"], cause);
    assert_has(incident["advice"].as_str().unwrap(), "LimitNOFILE");
}
