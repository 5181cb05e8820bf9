//! `picket replay`, of a log and of what a daemon has retained.

use std::collections::BTreeMap;

use picket_test_servers::fxserver::{PASSWORD, Resource};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::targets::{START_FAILED, game};
use crate::support::{Daemon, Scratch, assert_has, column, eventually, pack, repository};

const GRANT: &str = "[[grant]]\npath = 'packs/ops.toml'\nactions = ['resource.restart']\n";
const OPS: &str = r#"
[[rule]]
id = "stuck"
pattern = 'stuck (?<name>\S+)$'
summary = "Stuck"
action = [{ kind = "resource.restart", args = { resource = "{name}" } }]

[[rule]]
id = "unfinished"
pattern = 'backup began'
without = 'backup ended'
within = "2s"
summary = "The backup did not end"
action = [{ kind = "resource.restart", args = { resource = "backup" } }]

[[rule]]
id = "flood"
pattern = 'slow query'
count = 3
within = "1m"
summary = "Many slow queries"

[[rule]]
id = "empty"
sample = { metric = "players", below = 1, for = "1s" }
summary = "Nobody is online"
"#;

fn replay(scratch: &Scratch, words: &[&str]) -> Vec<Value> {
    scratch.run(&[&["replay", "--json"], words].concat()).findings()
}

fn of_type(rows: &[Value], wanted: &str) -> Vec<Value> {
    rows.iter().filter(|row| row["type"] == wanted).cloned().collect()
}

/// Formats each action as `verdict@line`.
fn verdicts(rows: &[Value], wanted: &str) -> Vec<String> {
    let place = |row: &Value| format!("{}@{}", row["verdict"].as_str().unwrap(), row["line"]);
    of_type(rows, wanted).iter().map(place).collect()
}

fn summary(rows: &[Value]) -> &Value {
    rows.last().unwrap()
}

fn notes(rows: &[Value]) -> String {
    summary(rows)["notes"].to_string()
}

/// One line for each of these minutes past noon.
fn stamped(text: &str, minutes: &[u32]) -> String {
    minutes.iter().map(|minute| format!("2026-03-01 12:{minute:02}:00 {text}\n")).collect()
}

fn sorted(rows: impl IntoIterator<Item = Value>) -> Vec<String> {
    let mut rows: Vec<String> = rows.into_iter().map(|row| row.to_string()).collect();
    rows.sort();
    rows
}

fn incidents(rows: &[Value]) -> Vec<String> {
    sorted(rows.iter().map(|row| json!([row["pack"], row["rule"], row["summary"], row["count"]])))
}

fn decision(action: &Value, events: Value) -> Value {
    json!([
        action["kind"],
        action["args"],
        action["origin"],
        events,
        action["note"],
        action["repeats"]
    ])
}

fn live_decisions(daemon: &Daemon) -> Vec<String> {
    let mut by_action = BTreeMap::<i64, Vec<Value>>::new();
    for entry in daemon.audit() {
        by_action.entry(entry["action"].as_i64().unwrap()).or_default().push(entry);
    }
    sorted(
        by_action
            .values()
            .map(|entries| decision(entries.last().unwrap(), json!(column(entries, "event")))),
    )
}

#[track_caller]
fn await_end(daemon: &Daemon, resource: &str, event: &str) {
    let is_wanted =
        |entry: &Value| entry["args"]["resource"] == resource && entry["event"] == event;
    eventually(&format!("{resource} is {event}"), || daemon.audit().into_iter().find(is_wanted));
}

#[test]
fn a_daemons_retained_input_gives_the_decisions_that_it_made_live() {
    let (server, scratch) = game(&format!("[target.safety]\ntries = 2\n{GRANT}"));
    scratch.write("packs/ops.toml", pack("ops", OPS));
    server.set_resource("shop", Resource::Failing);
    for name in ["bank", "backup", "garage", "houses", "jobs", "phone", "radio"] {
        server.set_resource(name, Resource::Stopped);
    }
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "slow query\nslow query\n");
    daemon.await_lines(2);
    daemon.stop(Signal::TERM);
    // Any earlier, the daemon's own check of RCON could add to the two lines.
    server.log_to(scratch.path("fx.log"));
    scratch.append("fx.log", "stuck jobs\nslow query\n");

    let daemon = Daemon::start(&scratch);
    await_end(&daemon, "jobs", "skipped");
    scratch.append("fx.log", &format!("{START_FAILED}stuck bank\nstuck chat\nbackup began\n"));
    scratch.append("fx.log", "Couldn't start resource garage.\nCouldn't start resource houses.\n");
    let approvals =
        eventually("both wait", || Some(daemon.approvals()).filter(|all| all.len() == 2));
    daemon.ask(&["approve", &approvals[0]["id"].to_string()]);
    daemon.ask(&["deny", &approvals[1]["id"].to_string()]);
    daemon.act_approved(&["resource.stop", "resource=radio"]);
    scratch.append("fx.log", "stuck radio\n");
    let ends = [("bank", "verified"), ("backup", "verified"), ("garage", "verified")];
    let held_back = [("chat", "skipped"), ("radio", "skipped"), ("shop", "escalated")];
    for (name, event) in ends.iter().chain(&held_back) {
        await_end(&daemon, name, event);
    }
    daemon.await_count("gave-up", 1);

    server.drop_replies(true);
    scratch.append("fx.log", "stuck phone\n");
    eventually("it is sent", || {
        server.commands().into_iter().find(|command| command == "ensure phone")
    });
    daemon.stop(Signal::KILL);
    server.drop_replies(false);
    let daemon = Daemon::start(&scratch);
    for rule in ["outcome-unknown", "flood", "empty", "unfinished"] {
        daemon.await_count(rule, 1);
    }

    let decided = live_decisions(&daemon);
    let found = daemon.alerts();
    let sent = server.commands();
    let while_up = replay(&scratch, &["--config", "picket.toml"]);
    daemon.stop(Signal::TERM);
    for rows in [while_up, replay(&scratch, &["--config", "picket.toml"])] {
        let actions = of_type(&rows, "action");
        assert_eq!(
            sorted(actions.iter().map(|action| decision(action, action["events"].clone()))),
            decided
        );
        assert_eq!(incidents(&of_type(&rows, "incident")), incidents(&found));
        assert_eq!(summary(&rows)["cut"], json!({}));
        assert!(!summary(&rows)["notes"].to_string().contains("Assumed"));
    }
    assert_eq!(server.commands(), sent);

    scratch.write("next/ops.toml", pack("ops", &OPS.replace(r#""2s""#, r#""2h""#)));
    let rows = replay(&scratch, &["--config", "picket.toml", "--against", "next"]);
    assert_eq!(summary(&rows)["summary"], "1 restart fewer, 1 incident fewer, 1 finding fewer");
    assert_eq!(of_type(&rows, "action-removed")[0]["args"]["resource"], "backup");
}

#[test]
fn it_says_when_retention_has_cut_the_start() {
    let (_server, scratch) = game("[retention]\nlines_kib = 1");
    let daemon = Daemon::start(&scratch);
    for read in 1..=4 {
        scratch.append("fx.log", &format!("{}\n", "x".repeat(600)));
        daemon.await_lines(read);
    }
    let rows = replay(&scratch, &["--config", "picket.toml"]);
    assert_eq!(summary(&rows)["lines"], 2);
    assert!(summary(&rows)["cut"]["rp"].is_string());
    assert_has(&daemon.ask(&["replay"]).stdout, "Retention has cut the start: rp is replayed from");
}

#[test]
fn budgets_and_windows_go_by_the_logs_clock_and_nothing_is_touched() {
    let (server, scratch) = game(GRANT);
    let log = [
        stamped("stuck shop", &[0, 1, 2, 3, 4, 20]),
        stamped("stuck oxmysql", &[21, 22, 40]),
        stamped("slow query", &[41, 43, 45, 50, 50, 50]),
        stamped("backup began", &[55]),
        stamped("backup ended", &[56]),
    ];
    scratch.write("packs/ops.toml", pack("ops", OPS)).write("old.log", log.concat());
    let rows = replay(&scratch, &["old.log", "--config", "picket.toml"]);
    assert_eq!(
        verdicts(&rows, "action"),
        ["run@1", "run@2", "run@3", "escalate@4", "run@6", "ask@7", "ask@9", "run@16"]
    );
    let flood = of_type(&rows, "incident").into_iter().find(|row| row["rule"] == "flood").unwrap();
    assert_eq!((&flood["count"], &flood["line"]), (&json!(1), &json!(15)));
    assert_eq!(summary(&rows)["elapsed_ms"], 56 * 60_000);
    assert_eq!((server.rcon_datagrams(), server.http_requests()), (0, 0));
    assert!(!scratch.path("state").exists());
}

#[test]
fn a_log_with_no_timestamps_is_paced_and_its_traces_stay_whole() {
    let scratch = Scratch::new();
    let frames = "  File \"a.py\", line 1\n".repeat(30);
    let trace = format!("Traceback (most recent call last):\n{frames}KeyError: 'a'\n");
    scratch.write("fx.log", START_FAILED.repeat(5) + &trace + "next restart at 18:00:00\n");
    let rows = replay(&scratch, &["fx.log"]);
    assert_eq!(verdicts(&rows, "action"), ["run@1", "run@2", "run@3", "escalate@4"]);
    assert_eq!(summary(&rows)["clock"], "paced");
    let found = column(&of_type(&rows, "incident"), "summary");
    // The first two restarts each end an incident. After those it flaps, and stays one.
    assert_eq!(found[1..4], ["shop did not start"; 3]);
    assert_eq!((found.len(), found[4].contains("KeyError")), (5, true), "{found:?}");
    assert_has(&notes(&rows), "held findings for up to 32s");
    let rows = replay(&scratch, &["fx.log", "--pace", "6m"]);
    assert_eq!(summary(&rows)["verdicts"], json!({ "run": 5 }));
}

#[test]
fn an_edited_copy_is_judged_as_if_it_were_in_place() {
    let (_server, scratch) = game(GRANT);
    let careful = OPS.replacen("} }]", "}, ask_first = true }]", 1);
    scratch.write("packs/ops.toml", pack("ops", &careful)).write(
        "packs/other.toml",
        pack("other", OPS.split("action").next().unwrap()).replace("stuck", "jam"),
    );
    scratch.write("next/ops.toml", pack("ops", OPS)).write("renamed.toml", pack("ops", OPS));
    scratch.write("old.log", stamped("stuck shop", &[0, 1]));
    let against =
        |path| replay(&scratch, &["old.log", "--config", "picket.toml", "--against", path]);
    for (path, removes_the_other) in [("next", true), ("renamed.toml", false)] {
        let rows = against(path);
        assert_eq!(summary(&rows)["summary"], "2 more restarts, 1 approval fewer, 1 more incident");
        assert_eq!(verdicts(&rows, "action-added"), ["run@1", "run@2"]);
        assert_eq!(verdicts(&rows, "action-removed"), ["ask@1"]);
        let notes = summary(&rows)["notes"].to_string();
        assert_eq!(notes.contains("count as removed: other"), removes_the_other);
    }
    assert_eq!(summary(&against("packs"))["summary"], "no difference");
}

#[test]
fn what_cannot_be_replayed_is_an_error_that_names_the_cause() {
    let (_server, scratch) = game("");
    scratch.write("broken/ops.toml", "[pack");
    for (words, why) in [
        (&["missing.log"][..], "cannot read missing.log"),
        (&["--config", "picket.toml"], "no daemon has run"),
        (&["fx.log", "--against", "nowhere"], "cannot read the packs folder nowhere"),
        (&["fx.log", "--against", "broken"], "broken/ops.toml"),
        (&["fx.log", "--config", "picket.toml", "--target", "pr"], "no target `pr`"),
    ] {
        let ran = scratch.run(&[&["replay"], words].concat());
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
        assert_has(&ran.stderr, why);
    }
}

#[test]
fn requests_that_differ_only_in_a_secret_stay_apart() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    let ask = |secret| daemon.act(&["rcon.raw", &format!("command=set discord_token {secret}")]);
    let first = ask("aaaaaaaa");
    let second = ask("bbbbbbbb");
    assert_ne!(first["id"], second["id"]);
    assert_eq!(ask("bbbbbbbb")["id"], second["id"]);
    daemon.ask(&["deny", &first["id"].to_string()]);
    let actions = of_type(&replay(&scratch, &["--config", "picket.toml"]), "action");
    assert_eq!(column(&actions, "state"), ["refused", "pending"]);
    assert_eq!(column(&actions, "repeats"), ["0", "1"]);
    assert_eq!(column(&actions, "command"), ["set discord_token [secret]"; 2]);
}

#[test]
fn a_copy_of_a_built_in_takes_its_place_and_its_trust() {
    let scratch = Scratch::new();
    let linux =
        std::fs::read_to_string(repository().join("rules-wasm/builtin/packs/linux.toml")).unwrap();
    scratch.write("same/linux.toml", &linux).write("next/linux.toml", linux + OPS);
    scratch.write("old.log", stamped("stuck shop", &[0, 1]));
    for path in ["next", "next/linux.toml"] {
        let rows = replay(&scratch, &["old.log", "--against", path]);
        assert_eq!(verdicts(&rows, "action-added"), ["run@1", "run@2"]);
        assert_has(&notes(&rows), "has the built-in's place and trust");
    }
    let rows = replay(&scratch, &["old.log", "--against", "same"]);
    assert_eq!(summary(&rows)["summary"], "no difference");
}

#[test]
fn an_edit_that_would_not_run_is_an_error() {
    let (_server, scratch) = game("");
    let base = scratch.read("picket.toml");
    scratch.write("packs/ops.toml", pack("ops", OPS)).write("new.toml", pack("new", OPS));
    scratch.write("next/ops.toml", pack("ops", &OPS.replace("Stuck", "Jammed")));
    let narrow = base.replace("name = 'rp'", "name = 'rp'\npacks = ['fivem']");
    let against = |path| ["replay", "fx.log", "--config", "picket.toml", "--against", path];
    for (config, path, why) in [
        (&narrow, "new.toml", "add it to the `packs` of rp"),
        (&narrow, "next", "add it to the `packs` of rp"),
        (&format!("{base}[packs.ops]\nenabled = false"), "next", "`enabled = false`"),
    ] {
        let ran = scratch.write("picket.toml", config).run(&against(path));
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
        assert_has(&ran.stderr, why);
        assert_has(&scratch.run(&against("packs")).stdout, "no difference");
    }
}

#[test]
fn a_pack_in_shadow_is_compared_as_if_it_were_not() {
    let (_server, scratch) = game(&format!("{GRANT}[packs.ops]\nshadow = true"));
    let careful = OPS.replacen("} }]", "}, ask_first = true }]", 1);
    scratch.write("packs/ops.toml", pack("ops", OPS)).write("next/ops.toml", pack("ops", &careful));
    scratch.write("old.log", stamped("stuck shop", &[0, 1]));
    for (path, words, note) in [
        (
            "next",
            "2 restarts fewer, 1 more approval, 1 incident fewer",
            "compared as if it were not",
        ),
        ("packs/ops.toml", "2 more restarts, 2 more incidents, 2 more findings", "out of shadow"),
        ("packs", "no difference", "so it is left out"),
    ] {
        let rows = replay(&scratch, &["old.log", "--config", "picket.toml", "--against", path]);
        assert_eq!(summary(&rows)["summary"], words);
        assert_has(&notes(&rows), note);
    }
}

#[test]
fn paced_failures_of_different_resources_are_each_decided_at_their_own_time() {
    let scratch = Scratch::new();
    let names = ["bank", "garage", "r1", "r2", "houses"];
    scratch.write("fx.log", names.map(|name| START_FAILED.replace("shop", name)).concat());
    let rows = replay(&scratch, &["fx.log"]);
    let times = column(&of_type(&rows, "action"), "elapsed_ms");
    assert_eq!(times, ["0", "1000", "2000", "3000", "4000"]);
    assert!(!notes(&rows).contains("held"));
}

#[test]
fn it_says_how_many_proposals_were_shed() {
    let scratch = Scratch::new();
    let burst: String = (0..40).map(|number| stamped(&format!("stuck r{number}"), &[1])).collect();
    // Without a line after it, the last hit would wait for a trace, and be saved by itself.
    let log = stamped("up", &[0]) + &burst + &stamped("up", &[1]);
    scratch.write("ops.toml", pack("ops", OPS)).write("old.log", log);
    let rows = replay(&scratch, &["old.log", "--packs", "ops.toml"]);
    assert_has(&notes(&rows), "Shed and not listed: 8 proposals");
}

#[test]
fn times_within_messages_are_no_clock() {
    let scratch = Scratch::new();
    for (before, minutes, clock, note) in [
        ("[         script:logs] ", [0, 30], "paced", "0 of 3 lines had timestamps"),
        ("[ script:logs] ", [0, 30], "paced", "0 of 3 lines had timestamps"),
        ("[           resources] ", [0, 30], "paced", "0 of 3 lines had timestamps"),
        ("built at ", [0, 0], "paced", "2 of 3 lines had timestamps, and none was used"),
        ("[INFO] ", [0, 30], "timestamps", "2 of 3 lines had timestamps; `--pace` overrides"),
    ] {
        let lines = minutes.map(|minute| before.to_owned() + &stamped("saved", &[minute]));
        let rows = replay(scratch.write("fx.log", lines.concat() + "hello\n"), &["fx.log"]);
        assert_eq!(summary(&rows)["clock"], clock, "{before}");
        assert_has(&notes(&rows), note);
    }
}

#[test]
fn the_configs_own_secrets_are_masked() {
    let (_server, scratch) = game(GRANT);
    let telling = r#"summary = "Stuck {name}"
cause = "{name} hangs"
advice = "Look at {name}""#;
    scratch.write("packs/ops.toml", pack("ops", &OPS.replace(r#"summary = "Stuck""#, telling)));
    scratch.write("fx.log", format!("stuck {PASSWORD}\nerror: {PASSWORD} was turned down\n"));
    for form in ["--all", "--json"] {
        let said = scratch.run(&["replay", "fx.log", "--config", "picket.toml", form]).stdout;
        assert_has(&said, "Stuck [secret]");
        assert!(!said.contains(PASSWORD), "{said}");
    }
}
