//! What txAdmin's own console adds to its log.

use picket_fivem::FiveM;
use picket_rule_sdk::Finding;
use picket_rule_sdk::testing::Harness;

use crate::{field, harness, only};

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
