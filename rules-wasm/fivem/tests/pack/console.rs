//! What txAdmin's own console adds to its log.

use picket_fivem::FiveM;
use picket_rule_sdk::Finding;
use picket_rule_sdk::testing::Harness;

use crate::{boot, field, harness, hints, is_lasting, only, rank, running, shutdown};

const KILLED: &str = "[03:00:00][tx:FXProc][812] FXServer Exited (SIGKILL).\n\
                      [03:00:00][tx:FXProc][812] FXServer Closed (SIGKILL).\n";
const RESTARTING: &str = "║             TXADMIN║ Restarting server: Server process close detected";

fn console(harness: &mut Harness<FiveM>, lines: &str) -> Vec<Finding> {
    harness.signal("txadmin-console", vec![("lines".into(), lines.into())])
}

#[test]
fn the_one_finding_about_a_crash_names_the_exit_status() {
    let mut harness = harness();
    assert!(console(&mut harness, KILLED).is_empty());
    let finding = only(&mut harness, RESTARTING);
    assert_eq!(finding.summary, "The server exited with SIGKILL, and txAdmin restarted it");
    assert!(finding.cause.unwrap().contains("memory has run out"));
    assert!(harness.wait(60_000).is_empty());
    assert_eq!(field(&only(&mut harness, RESTARTING), "status"), None);
}

#[test]
fn a_status_that_comes_after_the_log_amends_its_crash() {
    let mut harness = running();
    let crash = only(&mut harness, RESTARTING);
    assert_eq!(hints(&crash, "wait"), ["4000"]);
    let amended = console(&mut harness, KILLED).remove(0);
    assert_eq!(amended.summary, "The server exited with SIGKILL, and txAdmin restarted it");
    assert_eq!((&amended.rule, &amended.key), (&crash.rule, &crash.key));
    assert_eq!(hints(&amended, "amends"), ["true"]);
    assert!(rank(&amended) > rank(&crash) && is_lasting(&amended));
    assert!(harness.wait(60_000).is_empty());
}

#[test]
fn a_status_amends_no_crash_that_is_over_or_has_a_better_account() {
    let mut harness = running();
    only(&mut harness, RESTARTING);
    boot(&mut harness);
    assert_eq!(console(&mut harness, KILLED), []);
    assert_eq!(harness.wait(600_000), []);

    only(&mut harness, "V8 error at Heap: Allocation failed - JavaScript heap out of memory");
    only(&mut harness, RESTARTING);
    assert_eq!(console(&mut harness, KILLED), []);
    assert_eq!(harness.wait(60_000), []);
}

#[test]
fn a_second_crash_does_not_take_the_status_of_the_first() {
    let mut harness = running();
    console(&mut harness, KILLED);
    only(&mut harness, RESTARTING);
    boot(&mut harness);
    assert_eq!(field(&only(&mut harness, RESTARTING), "status"), None);
    let amended = console(&mut harness, &KILLED.replace("SIGKILL", "SIGSEGV"));
    assert_eq!(field(&amended[0], "status"), Some("SIGSEGV"));
}

#[test]
fn a_kill_is_part_of_a_planned_stop_and_a_fault_is_not() {
    for (status, findings) in [("SIGKILL", 0), ("0x1", 0), ("SIGSEGV", 1)] {
        let mut harness = running();
        harness.lines(&shutdown("Ana", "Server shutting down (admin request)."));
        console(&mut harness, &KILLED.replace("SIGKILL", status));
        assert_eq!(harness.wait(60_000).len(), findings, "{status}");
    }
}

#[test]
fn an_exit_is_reported_by_itself_only_if_the_log_says_nothing() {
    let mut harness = harness();
    console(&mut harness, KILLED);
    assert_eq!(harness.wait(15_000)[0].summary, "The server exited with SIGKILL");

    harness.reset();
    only(&mut harness, "V8 error at Heap: Allocation failed - JavaScript heap out of memory");
    console(&mut harness, KILLED);
    assert!(harness.wait(60_000).is_empty());
}

#[test]
fn an_orderly_stop_and_a_players_name_are_no_crash() {
    let mut harness = harness();
    console(&mut harness, "[03:00:00][tx:FXProc][812] FXServer Exited (SIGTERM).\n");
    console(&mut harness, "[03:00:01][tx:WebServer] kicked Eve\nFXServer Exited (SIGSEGV).\n");
    assert!(harness.wait(60_000).is_empty());
}

#[test]
fn a_refused_config_is_reported_with_its_reason() {
    let findings = console(
        &mut harness(),
        "[03:00:06][tx:FXRunner] **Unable to start the server due to error(s) in your config file(s):**\n\
         Issues in server.cfg:\n- Line 9: no endpoint\n[03:00:07][tx:WebServer] a login\n",
    );
    assert_eq!(field(&findings[0], "reason"), Some("Issues in server.cfg: Line 9: no endpoint"));
}

#[test]
fn a_gssapi_login_failure_is_known_in_its_newer_words() {
    let cause = |words: &str| {
        let lines = format!(
            "[      script:oxmysql] Unable to establish a connection to the database (undefined)!\n\
             [      script:oxmysql] Error: {words} authentication using unknown plugin auth_gssapi_client."
        );
        only(&mut harness(), &lines).cause
    };
    assert_eq!(cause("Requested"), cause("Server requests"));
}
