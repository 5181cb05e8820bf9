use picket_test_servers::webhook::{Service, Webhook};

use super::*;
use crate::processes::watch;

#[track_caller]
fn await_told(hook: &Webhook, part: &str) -> String {
    eventually(part, || Some(hook.texts().join("\n")).filter(|told| told.contains(part)))
}

#[test]
fn a_mute_is_made_from_an_incident_outlasts_a_restart_and_is_undone() {
    let hook = Webhook::start(Service::Plain);
    let scratch = house(&hook.config());
    let daemon = Daemon::start(&scratch);
    log(&scratch, &daemon, &["short lamp", "short oven"]);
    assert_eq!(
        daemon.ask(&["mute", "1"]).stdout,
        "Muted for good: the rule house/short for the resource lamp on app.\nTo undo it: picket mute --undo 1\n"
    );
    assert_eq!(states(&daemon), ["silenced", "open"]);
    assert_in_order(&daemon.ask(&["alerts"]).stdout, &["oven", "muted         lamp"]);
    assert_has(&daemon.ask(&["status"]).stdout, "1 mute in force");
    daemon.ask(&["mute", "--target", "app", "--resource", "HALL"]);
    drop(daemon);

    let daemon = Daemon::start(&scratch);
    let mutes = daemon.ask(&["mute", "--json"]).findings();
    assert_eq!(column(&mutes, "resource"), ["lamp", "HALL"]);
    assert_eq!(mutes[0]["by"], json!({"actor": "operator", "via": "token"}));
    log(&scratch, &daemon, &["short hall", "fire hall"]);
    log(&scratch, &daemon, &["short door"]);
    await_told(&hook, "hall is on fire");
    assert!(!await_told(&hook, "door has shorted").contains("hall has shorted"));

    assert_has(&daemon.ask(&["mute", "--undo", "2"]).stdout, "Mute 2 is undone");
    log(&scratch, &daemon, &["short hall"]);
    await_told(&hook, "hall has shorted");
    assert_has(
        &daemon.ask(&["mute", "2", "--whole", "rule"]).stdout,
        "the rule house/short on app.",
    );
    assert_eq!(states(&daemon), ["silenced", "silenced", "silenced", "open", "silenced"]);
}

#[test]
fn a_mute_that_could_cover_nothing_or_too_much_is_refused() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    log(&scratch, &daemon, &["drip hall", "fire attic"]);
    log(&scratch, &daemon, &["ERROR the gizmo has failed"]);
    for (args, why) in [
        (&["--target", "appp", "--rule", "drip"][..], "did you mean `app`"),
        (&["--target", "app", "--rule", "dripp"], "did you mean `drip`"),
        (&["--target", "app", "--rule", "huose/drip"], "did you mean `house/drip`"),
        (&["--target", "app", "--rule", "hitch"], "did you mean `thread-hitch`"),
        (&["--target", "app", "--resource", "esx_*"], "no wildcard"),
        (&["--rule", "drip"], "--target"),
        (&["1", "--whole", "resource"], "not about one resource"),
        (&["2", "--whole", "resource"], "is critical"),
        (&["3"], "picket unexplained noise"),
        (&["99"], "there is no incident 99"),
        (&["--undo", "1"], "there is no mute 1"),
    ] {
        assert_has(&refusal(&daemon, &[&["mute"], args].concat()), why);
    }
    assert_eq!(daemon.post_as_agent("mutes", &json!({"incident": 1})).0, 403);
    assert_has(&daemon.ask(&["mute"]).stdout, "Nothing is muted.");
}

#[test]
fn a_muted_rule_of_a_watch_is_not_told_even_after_its_incident_has_ended() {
    let hook = Webhook::start(Service::Plain);
    let scratch = house(&format!("{}\n[watches]\nthrottle = '1s'", hook.config()));
    let daemon = Daemon::start(scratch.write("dev.log", "drip hall\n"));
    watch(&scratch, "dev", &[], "exec tail -f dev.log").findings();
    await_told(&hook, "Drip in hall");
    daemon.await_count("drip", 1);
    daemon.ask(&["mute", "--target", "watch/dev", "--rule", "drip", "--json"]).findings();
    daemon.ask(&["resolve", "1"]);
    scratch.append("dev.log", "drip bath\n");
    daemon.await_count("drip", 2);
    daemon.ask(&["mute", "--undo", "1"]);
    scratch.append("dev.log", "drip shed\n");
    assert!(!await_told(&hook, "Drip in shed").contains("Drip in bath"));
    daemon.ask(&["process", "unwatch", "dev"]);
}
