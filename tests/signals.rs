//! Stopping and reloading the daemon, as a service manager does.

use std::fs::File;
use std::time::{Duration, Instant};

use picket_test_servers::sshd::is_running;
use rustix::process::Signal;

use crate::daemon::{assert_exactly_once, shop};
use crate::support::targets::target;
use crate::support::{CONFIG, Daemon, Scratch, eventually};

fn await_log(scratch: &Scratch, part: &str) {
    eventually(part, || scratch.read("daemon.err").contains(part).then_some(()));
}

/// A daemon with an action in flight, which ends once there is a file `go`, and that action's process.
fn acting(scratch: &Scratch) -> (Daemon<'_>, i32) {
    let action = "[[target.action]]\nname = 'slow'\nsafe = true\n\
                  argv = ['sh', '-c', 'echo $$ > id; until [ -e go ]; do sleep 0.1; done']";
    let daemon = Daemon::start(scratch.write("id", "").write("picket.toml", target(&[action])));
    daemon.act(&["slow"]);
    (daemon, eventually("it runs", || scratch.read("id").trim().parse().ok()))
}

#[test]
fn sigterm_waits_for_an_action_in_flight_and_records_its_outcome() {
    let scratch = Scratch::new();
    let (daemon, action) = acting(&scratch);
    daemon.send(Signal::TERM);
    await_log(&scratch, "stopping");
    std::thread::sleep(Duration::from_secs(1));
    assert!(is_running(action));
    scratch.write("go", "");
    // A second SIGTERM does not cut the wait short.
    assert_eq!(daemon.stop(Signal::TERM).code(), Some(0));
    assert_eq!(Daemon::start(&scratch).events().last().unwrap(), "done");
}

#[test]
fn sigterm_ends_an_action_that_hangs_and_its_outcome_is_unknown() {
    let scratch = Scratch::new();
    let (daemon, action) = acting(&scratch);
    let asked = Instant::now();
    assert_eq!(daemon.stop(Signal::TERM).code(), Some(0));
    assert!(asked.elapsed() >= Duration::from_secs(6));
    eventually("its process has gone", || (!is_running(action)).then_some(()));
    Daemon::start(&scratch).await_event("unknown");
}

#[test]
fn stops_and_reloads_under_a_steady_stream_lose_and_repeat_nothing() {
    let scratch = shop();
    let mut daemon = Daemon::start(&scratch);
    assert_exactly_once(&scratch, || {
        for _ in 0..4 {
            daemon.send(Signal::HUP);
            assert_eq!(daemon.stop(Signal::TERM).code(), Some(0));
            daemon = Daemon::start(&scratch);
        }
        daemon
    });
}

#[test]
fn sighup_rereads_the_config_and_a_bad_one_ends_nothing() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    scratch.write("picket.toml", "[[target");
    daemon.send(Signal::HUP);
    await_log(&scratch, "rereading the config");
    daemon.await_status("picket.toml:1: ");
    scratch.write("picket.toml", format!("banner = 'Reloaded'{CONFIG}"));
    daemon.send(Signal::HUP);
    eventually("it is taken up", || (daemon.status()["banner"] == "Reloaded").then_some(()));
}

#[test]
fn sighup_does_not_end_a_daemon_that_waits_to_start() {
    let scratch = Scratch::new();
    // The test holds the state folder as `picket task sweep` does.
    scratch.write("state/address", "sweeping");
    let lock = File::create(scratch.path("state/lock")).unwrap();
    lock.lock().unwrap();
    let daemon = Daemon::spawn(&scratch);
    await_log(&scratch, "waiting for");
    daemon.send(Signal::HUP);
    lock.unlock().unwrap();
    daemon.await_status("the file is not there yet");
}

#[test]
fn after_a_clean_stop_the_databases_own_file_is_a_whole_backup() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    scratch.append("app.log", "Error: listen EADDRINUSE: address already in use :::3000\n");
    daemon.await_count("port-in-use", 1);
    assert!(daemon.stop(Signal::TERM).success());
    scratch.rename("state/picket.db", "backup.db");
    let backup = rusqlite::Connection::open(scratch.path("backup.db")).unwrap();
    assert!(backup.prepare("SELECT 1 FROM incidents").unwrap().exists([]).unwrap());
}
