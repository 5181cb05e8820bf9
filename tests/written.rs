//! Only what Picket saw happen may act, and a finding claims no time that the log does not show.

use std::thread::sleep;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use picket_test_servers::fxserver::Resource;
use rusqlite::Connection;
use rustix::process::Signal;

use crate::support::targets::{OPS_GRANT, START_FAILED, game, ops};
use crate::support::{Daemon, Scratch, assert_has, column, eventually, pack};

const NO_STAMPS: &str = "The log has no time stamps";
const THREE_IN_TWO_SECONDS: &str = "text = 'jam'\ncount = 3\nwithin = '2s'";
const PROBE: &str = "\n[[rule]]\nid = 'probe'\ntext = 'probe'\nsummary = 's'";
const WINDOWS: [&str; 4] = [
    "text = ['one', 'two']\ncount = 2\nwithin = '1m'",
    "text = 'one'\nthen = 'two'\nwithin = '1m'",
    "order = ['one', 'two']\nwithin = '1m'",
    "all = ['one', 'two']\nwithin = '1m'",
];

/// Each of [`WINDOWS`] as a rule of its own, which explains no other's lines.
fn with_windows() -> Scratch {
    let rule = |(number, keys)| format!("[[rule]]\nid = 'w{number}'\nsummary = 's'\n{keys}\n");
    let rules: String = WINDOWS.into_iter().enumerate().map(rule).collect();
    let scratch = Scratch::new();
    scratch.write("packs/p.toml", pack("p", &(rules + PROBE))).write("app.log", "");
    scratch
}

fn stamped(seconds_ago: i64, text: &str) -> String {
    format!("{:.0} {text}\n", Timestamp::now() - SignedDuration::from_secs(seconds_ago))
}

fn window_counts(daemon: &Daemon) -> [u64; 4] {
    ["w0", "w1", "w2", "w3"].map(|rule| daemon.count(rule))
}

fn write_apart(scratch: &Scratch) {
    for _ in 0..3 {
        scratch.append("fx.log", "jam\n");
        sleep(Duration::from_millis(2500));
    }
}

#[test]
fn lines_that_came_during_a_pause_send_nothing() {
    let (server, scratch) = game(OPS_GRANT);
    let daemon = Daemon::start(scratch.write("packs/ops.toml", ops(THREE_IN_TWO_SECONDS)));
    daemon.send(Signal::STOP);
    write_apart(&scratch);
    daemon.send(Signal::CONT);
    assert_has(&daemon.await_event("skipped").to_string(), "did not see this happen");
    assert!(server.commands().is_empty());
    let incident = daemon.alerts().into_iter().find(|incident| incident["rule"] == "r").unwrap();
    assert_has(incident["cause"].as_str().unwrap(), NO_STAMPS);

    scratch.append("fx.log", "jam\njam\njam\n");
    daemon.await_event("verified");
}

#[test]
fn lines_that_waited_for_the_database_keep_their_own_times() {
    let (server, scratch) = game(OPS_GRANT);
    let daemon = Daemon::start(scratch.write("packs/ops.toml", ops(THREE_IN_TWO_SECONDS) + PROBE));
    let database = Connection::open(scratch.path("state/picket.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    scratch.append("fx.log", "probe\n");
    sleep(Duration::from_secs(1));
    write_apart(&scratch);
    database.execute_batch("ROLLBACK").unwrap();
    scratch.append("fx.log", "probe\n");
    daemon.await_count("probe", 2);
    assert_eq!((daemon.count("r"), server.commands().len()), (0, 0));
}

#[test]
fn lines_from_while_picket_was_stopped_go_by_their_stamps() {
    let scratch = with_windows();
    Daemon::start(&scratch).stop(Signal::TERM);
    let apart = [(7200, "one"), (3600, "two"), (1800, "one"), (1800, "probe")];
    scratch.append("app.log", &apart.map(|(ago, text)| stamped(ago, text)).concat());
    let daemon = Daemon::start(&scratch);
    daemon.await_count("probe", 1);
    scratch.append("app.log", &(stamped(0, "two") + &stamped(0, "probe")));
    daemon.await_count("probe", 2);
    assert_eq!(window_counts(&daemon), [0; 4]);

    // These follow live lines, whose stamps tie the log's clock to Picket's.
    daemon.stop(Signal::TERM);
    let close = [(-600, "one"), (-630, "two"), (-630, "probe")];
    scratch.append("app.log", &close.map(|(ago, text)| stamped(ago, text)).concat());
    let daemon = Daemon::start(&scratch);
    daemon.await_count("probe", 3);
    assert_eq!(window_counts(&daemon), [1; 4]);
    assert!(column(&daemon.alerts(), "cause").iter().all(|cause| !cause.contains(NO_STAMPS)));
}

#[test]
fn with_no_stamps_distant_lines_meet_no_window_and_near_ones_say_so() {
    let scratch = with_windows();
    let filler = "all is well\n".repeat(300);
    assert!(scratch.scan(&format!("one\n{filler}two\n")).findings().is_empty());
    let near = scratch.scan("one\nall is well\ntwo\n").findings();
    assert_eq!(near.len(), WINDOWS.len());
    for cause in column(&near, "cause") {
        assert_has(&cause, NO_STAMPS);
    }
    let filler = filler.replace("all", "[10:00:01] all");
    let timed = scratch.scan(&format!("[10:00:00] one\n{filler}[10:00:02] two\n")).findings();
    assert_eq!(column(&timed, "cause"), ["null"; 4]);

    Daemon::start(&scratch).stop(Signal::TERM);
    scratch.append("app.log", &format!("one\n{}two\nprobe\n", "all is well\n".repeat(300)));
    let daemon = Daemon::start(&scratch);
    daemon.await_count("probe", 1);
    assert_eq!(window_counts(&daemon), [0; 4]);
}

#[test]
fn a_wait_that_the_end_of_an_unstamped_log_cuts_short_says_so() {
    let rule = "[[rule]]\nid = 'r'\ntext = 'begun'\nwithout = 'ended'\nwithin = '1h'\nsummary = 'Over an hour'";
    let scratch = Scratch::new();
    let findings = scratch.write("packs/p.toml", pack("p", rule)).scan("begun\n").findings();
    assert_has(&column(&findings, "cause")[0], NO_STAMPS);
}

#[test]
fn setting_the_clock_renews_no_budget() {
    let (server, scratch) = game("[safety]\ntries = 1");
    let daemon = Daemon::start_with(&scratch, &scratch.set_clock(0).clock_variables());
    scratch.append("fx.log", START_FAILED);
    daemon.await_event("verified");
    for (round, offset) in [-120, 3600].into_iter().enumerate() {
        server.set_resource("shop", Resource::Stopped);
        scratch.set_clock(offset);
        // The first line after a step is not live, so it would be skipped for that alone.
        eventually("the budget stops it", || {
            scratch.append("fx.log", START_FAILED);
            sleep(Duration::from_millis(500));
            assert_eq!(server.commands().len(), 1);
            (daemon.events().iter().filter(|event| *event == "escalated").count() > round)
                .then_some(())
        });
    }
}

#[test]
fn a_window_that_spans_a_step_of_the_clock_asks_first() {
    let (server, scratch) = game(OPS_GRANT);
    scratch.write("packs/ops.toml", ops("text = 'jam'\ncount = 2\nwithin = '1h'") + PROBE);
    let daemon = Daemon::start_with(&scratch, &scratch.set_clock(0).clock_variables());
    scratch.append("fx.log", "jam\nprobe\n");
    daemon.await_count("probe", 1);
    scratch.set_clock(-120).append("fx.log", "probe\n");
    daemon.await_count("probe", 2);
    scratch.append("fx.log", "jam\n");
    daemon.await_event("pending");
    assert!(server.commands().is_empty());
}

#[test]
fn a_run_with_the_clock_far_ahead_deletes_nothing() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", &format!("{START_FAILED}ERROR: the ferry failed to dock\n"));
    daemon.await_event("verified");
    eventually("the line is clustered", || daemon.ask(&["unexplained", "--json"]).findings().pop());
    let kept = |daemon: &Daemon| {
        let lines = daemon.json("lines?target=rp")["lines"].clone();
        (daemon.alerts(), daemon.audit(), lines, daemon.ask(&["unexplained", "--json"]).findings())
    };
    let before = kept(&daemon);
    daemon.stop(Signal::TERM);

    let wrong = Daemon::start_with(&scratch, &scratch.set_clock(400 * 24 * 3600).clock_variables());
    sleep(Duration::from_secs(2));
    wrong.stop(Signal::TERM);
    assert_eq!(kept(&Daemon::start(&scratch)), before);
}
