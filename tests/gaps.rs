//! Rules over time must not act by themselves on what Picket did not see as it happened.

use std::fs;
use std::time::Duration;

use picket_test_servers::fxserver::{FxServer, Resource};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::targets::{OPS_GRANT, START_FAILED, game, ops};
use crate::support::{Daemon, Scratch, assert_has, column, eventually};

const COMMAND: &str = "[[target.log]]\nargv = ['tail', '-n', '+1', '-f', 'FOLDER/feed.log']\n";
const WAITS: &str = "text = 'begun'\nwithout = 'ended'\nwithin = '8s'";
const PAST_THE_WAIT: Duration = Duration::from_secs(9);

/// Sets up a server and a pack whose one rule, `r`, has these keys and may restart `shop` by
/// itself.
fn site(keys: &str, tables: &str) -> (FxServer, Scratch) {
    let (server, scratch) = game(&format!("{tables}{OPS_GRANT}"));
    let folder = scratch.path("").display().to_string();
    scratch.write("picket.toml", scratch.read("picket.toml").replace("FOLDER/", &folder));
    scratch.write("packs/ops.toml", ops(keys));
    (server, scratch)
}

/// The rule fires with no action, and then acts on a wait that Picket sees whole.
#[track_caller]
fn assert_only_the_next_wait_acts(daemon: &Daemon, server: &FxServer, scratch: &Scratch) {
    daemon.await_count("r", 1);
    let first = eventually("it is judged", || daemon.audit().into_iter().next());
    assert_has(&first.to_string(), "lines may have been missed");
    assert!(server.commands().is_empty());
    scratch.append("fx.log", "begun\n");
    daemon.await_event("verified");
}

#[test]
fn a_wait_is_held_while_a_source_fails_and_then_triggers_nothing() {
    let (server, scratch) = site(
        &format!("{WAITS}\n[[rule]]\nid = 'probe'\ntext = 'probe'\nsummary = 's'"),
        "[[target.log]]\npath = 'other.log'\n",
    );
    let daemon = Daemon::start(&scratch);
    fs::create_dir(scratch.path("other.log")).unwrap();
    daemon.await_status("it is not a plain file");
    scratch.append("fx.log", "begun\n");
    std::thread::sleep(PAST_THE_WAIT);
    scratch.append("fx.log", "probe\n");
    daemon.await_count("probe", 1);
    assert_eq!(daemon.count("r"), 0);
    fs::remove_dir(scratch.path("other.log")).unwrap();
    assert_only_the_next_wait_acts(&daemon, &server, &scratch);

    let played = scratch.run(&["replay", "--json", "--config", "picket.toml"]).findings();
    let actions: Vec<Value> = played.into_iter().filter(|row| row["type"] == "action").collect();
    assert_eq!(column(&actions, "verdict")[0], "skip");
}

#[test]
fn a_wait_triggers_nothing_after_its_pack_was_away() {
    let (server, scratch) = site(WAITS, "");
    let daemon = Daemon::start(&scratch);
    let config = scratch.read("picket.toml");
    scratch.append("fx.log", "begun\n");
    daemon.await_lines(1);
    scratch.write("picket.toml", format!("{config}[packs.ops]\nenabled = false"));
    daemon.await_pack("ops", "state", Value::Null);
    scratch.append("fx.log", "ended\n");
    daemon.await_lines(2);
    scratch.write("picket.toml", config);
    assert_only_the_next_wait_acts(&daemon, &server, &scratch);
}

#[test]
fn a_wait_still_acts_after_an_edit_that_looks_for_no_new_lines() {
    let (_server, scratch) = site(WAITS, "");
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "begun\n");
    daemon.await_lines(1);
    scratch.write("packs/ops.toml", ops(WAITS).replace("\"1\"", "\"2\""));
    daemon.await_pack("ops", "version", "2");
    daemon.await_event("verified");
}

#[test]
fn a_wait_on_a_commands_line_triggers_nothing_after_a_restart() {
    let (server, scratch) = site(WAITS, COMMAND);
    let daemon = Daemon::start(scratch.write("feed.log", ""));
    // This gives the line a number that the next run cannot mistake for backlog.
    scratch.append("feed.log", "filler\nbegun\n");
    eventually("the lines are saved", || {
        column(daemon.status()["sources"].as_array()?, "lines").contains(&"2".into()).then_some(())
    });
    daemon.stop(Signal::KILL);
    let daemon = Daemon::start(scratch.write("feed.log", ""));
    assert_only_the_next_wait_acts(&daemon, &server, &scratch);
}

#[test]
fn what_backlog_helped_to_complete_asks_first_even_after_a_restart() {
    let conditions = [
        "text = ['one', 'two']\ncount = 2",
        "text = 'one'\nthen = 'two'",
        "order = ['one', 'two']",
    ];
    for condition in conditions {
        let (server, scratch) = site(&format!("{condition}\nwithin = '1h'"), "");
        Daemon::start(&scratch).stop(Signal::TERM);
        scratch.append("fx.log", "one\n");
        let daemon = Daemon::start(&scratch);
        daemon.await_lines(1);
        daemon.stop(Signal::KILL);
        let daemon = Daemon::start(&scratch);
        scratch.append("fx.log", "two\n");
        let approval = eventually(condition, || daemon.approvals().pop());
        assert_has(&approval.to_string(), "already in the log counted");
        assert!(server.commands().is_empty());
        daemon.ask(&["deny", &approval["id"].to_string()]);

        scratch.append("fx.log", "one\ntwo\n");
        daemon.await_count("r", 2);
        daemon.await_event("verified");
    }
}

#[test]
fn a_log_replaced_by_a_longer_copy_does_not_act_again() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", START_FAILED);
    daemon.await_event("verified");
    server.set_resource("shop", Resource::Stopped);
    scratch.write("copy", format!("{START_FAILED}warning: the end\n")).rename("copy", "fx.log");
    daemon.await_count("warn", 1);
    assert_eq!((daemon.count("resource-start-failed"), server.commands().len()), (1, 1));
}

#[test]
fn a_line_that_came_while_picket_was_paused_ends_the_wait() {
    let probe =
        "[[rule]]\nid = 'probe'\ntext = 'probe'\nwithout = 'never'\nwithin = '2s'\nsummary = 's'";
    let (server, scratch) = site(&format!("{WAITS}\n{probe}"), "");
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "begun\n");
    daemon.await_lines(1);
    daemon.send(Signal::STOP);
    scratch.append("fx.log", "ended\nprobe\n");
    std::thread::sleep(PAST_THE_WAIT);
    daemon.send(Signal::CONT);
    daemon.await_count("probe", 1);
    assert_eq!((daemon.count("r"), server.commands().len()), (0, 0));
}
