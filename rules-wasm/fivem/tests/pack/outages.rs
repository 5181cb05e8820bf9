//! `server-down`, which comes from the probes of the game port and RCON.

use picket_rule_sdk::Severity;

use crate::{
    Reports, boot, comes_back, goes_silent, harness, hints, is_lasting, rank, running, shutdown,
    signal,
};

#[test]
fn an_outage_is_reported_once_and_again_when_it_returns() {
    let mut harness = harness();
    for _ in 0..2 {
        let finding = goes_silent(&mut harness, "game").remove(0);
        assert_eq!(finding.summary, "The server is down");
        assert_eq!(finding.severity, Severity::Critical);
        assert!(is_lasting(&finding) && rank(&finding) == 0);
        for (hint, value) in [("about", "server"), ("caused-by", "stop"), ("wait", "5000")] {
            assert_eq!(hints(&finding, hint), [value]);
        }
        assert_eq!(goes_silent(&mut harness, "rcon"), []);
        comes_back(&mut harness, "rcon");
        assert_eq!(Reports::take(&mut harness).recovered, ["server"]);
        comes_back(&mut harness, "game");
        assert_eq!(harness.take_reports(), []);
    }
}

#[test]
fn a_refusal_or_one_silent_port_is_no_outage() {
    let mut harness = harness();
    for (connector, silent, answering) in [
        ("rcon", "false", ""),
        ("rcon", "true", "ssh,game"),
        ("game", "true", "rcon"),
        ("ssh", "true", ""),
    ] {
        let fields = [("connector", connector), ("silent", silent), ("answering", answering)];
        assert_eq!(signal(&mut harness, "connector-down", &fields), []);
        comes_back(&mut harness, connector);
        assert_eq!(harness.take_reports(), []);
    }
}

#[test]
fn the_other_connectors_say_what_is_known() {
    let mut harness = harness();
    for (answering, unreachable, words) in [
        ("ssh,txadmin", "rcon", "txAdmin still answers"),
        ("ssh", "txadmin", "still answers by SSH"),
        ("", "rcon,ssh,txadmin", "the machine or the network"),
        ("", "", "check its address"),
    ] {
        harness.reset();
        let fields = [
            ("connector", "game"),
            ("silent", "true"),
            ("answering", answering),
            ("unreachable", unreachable),
        ];
        let cause = signal(&mut harness, "connector-down", &fields).remove(0).cause.unwrap();
        assert!(cause.contains(words), "{cause}");
    }
}

#[test]
fn an_outage_outlasts_a_restart_of_picket_and_ends_with_its_connector() {
    let mut harness = harness();
    goes_silent(&mut harness, "game");
    let again = [("connector", "game"), ("silent", "true"), ("lost", "false")];
    assert_eq!(signal(&mut harness, "connector-down", &again), []);
    signal(&mut harness, "connector-removed", &[("connector", "game")]);
    assert_eq!(Reports::take(&mut harness).recovered, ["server-down"]);
}

#[test]
fn the_log_does_not_recover_a_server_that_does_not_answer() {
    let mut harness = running();
    harness.lines("FXServer crashed.");
    goes_silent(&mut harness, "game");
    boot(&mut harness);
    assert_eq!(harness.wait(600_000), []);
    assert!(!Reports::take(&mut harness).recovers("server"));
    comes_back(&mut harness, "game");
    assert!(Reports::take(&mut harness).recovers("server"));
}

#[test]
fn an_outage_that_outlasts_its_planned_restart_is_reported_again() {
    for (answers, findings) in [(true, 0), (false, 1)] {
        let mut harness = running();
        harness.lines(&shutdown("txAdmin", "Server restarting (scheduled restart at 03:00)."));
        goes_silent(&mut harness, "game");
        boot(&mut harness);
        if answers {
            comes_back(&mut harness, "game");
        }
        assert_eq!(harness.wait(1).len(), findings);
    }
}

#[test]
fn a_server_that_dies_just_after_a_planned_restart_is_not_excused() {
    let mut harness = running();
    harness.lines(&shutdown("txAdmin", "Server restarting (scheduled restart at 03:00)."));
    goes_silent(&mut harness, "game");
    harness.lines(&format!("{}\n{}", crate::BANNER, crate::started("chat")));
    comes_back(&mut harness, "game");
    assert_eq!(hints(&goes_silent(&mut harness, "game")[0], "caused-by"), ["stop"]);
    let findings = [harness.wait(15_000), harness.wait(1)].concat();
    assert_eq!(findings.len(), 1);
    assert_eq!(hints(&findings[0], "caused-by"), [""; 0]);
}
