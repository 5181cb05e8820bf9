//! The daily digest, from the config to the channel.

use picket_test_servers::webhook::{Service, Webhook};
use rustix::process::Signal;

use crate::support::targets::game;
use crate::support::{CONFIG, Daemon, Scratch, assert_has, eventually};

const DAY: i64 = 24 * 60 * 60;

#[test]
fn a_missed_digest_comes_late_and_once_and_tells_what_picket_did() {
    let hook = Webhook::start(Service::Plain);
    // It is twelve hours from now, so that the test cannot run into it.
    let hour = (jiff::Timestamp::now().as_second() / 3600 + 12) % 24;
    let channel = format!("{}digest = '{hour:02}:00'\nevents = ['approval']", hook.config());
    let (_server, scratch) = game(&channel);
    let mut variables = scratch.clock_variables();
    variables.push(("TZ", "UTC".to_owned()));
    let daemon = Daemon::start_with(scratch.set_clock(0), &variables);
    assert_has(&daemon.ask(&["notify", "digest"]).stdout, "All was well in the last day.");
    daemon.act(&["resource.restart", "resource=shop"]);
    eventually("the action is in the digest", || {
        let shown = daemon.ask(&["notify", "digest"]).stdout;
        shown.contains("What Picket did:\n- `ensure shop` (it worked)\n").then_some(())
    });
    daemon.await_status("0 waiting");
    daemon.stop(Signal::KILL);
    assert_eq!(hook.taken().len(), 0);

    for days in [3, 3, 4] {
        let daemon = Daemon::start_with(scratch.set_clock(days * DAY), &variables);
        eventually("a digest", || (hook.taken().len() as i64 >= days - 2).then_some(()));
        daemon.await_status("0 waiting");
        daemon.stop(Signal::KILL);
    }
    let bodies: Vec<_> = hook.taken().into_iter().map(|request| request.body).collect();
    assert_eq!(bodies.len(), 2);
    assert_eq!(bodies[0]["event"], "digest");
    assert_has(bodies[0]["title"].as_str().unwrap(), "1 action in the last 3 days.");
    assert_eq!(bodies[1]["title"], "All was well in the last day.");
}

#[test]
fn a_wrong_time_is_refused_with_an_example() {
    let scratch = Scratch::new();
    let wrong = ["'9am'", "'24:00'", "'09:60'", "'09:00 pm'", "''", "9", "09:00:00"];
    let keys = wrong.map(|time| format!("digest = {time}"));
    for key in keys.iter().map(String::as_str).chain(["events = ['digest']"]) {
        let channel = format!("[[notify]]\nkind = 'slack'\nurl = 'http://hook.invalid/'\n{key}");
        let ran = scratch.write("picket.toml", format!("{CONFIG}{channel}")).run(&[
            "notify",
            "digest",
            "--config",
            "picket.toml",
        ]);
        assert_eq!(ran.code, Some(2), "{key}");
        assert_has(&ran.stderr, r#""09:00""#);
    }
}
