use super::*;
use crate::support::targets::{START_FAILED, game};

#[test]
fn maintenance_is_shown_holds_automatic_actions_and_outlasts_a_restart() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.ask(&["maintenance", "rp", "30m"]).stdout, "rp is in maintenance until");
    drop(daemon);

    let daemon = Daemon::start(&scratch);
    let maintenance = || daemon.status()["target_states"][0]["maintenance"].clone();
    assert_eq!(maintenance()["by"], json!({"actor": "operator", "via": "token"}));
    assert!(!daemon.await_status("rp  in maintenance until").contains("All is well"));
    assert_has(&daemon.get("/metrics").text().unwrap(), "picket_maintenance{target=\"rp\"} 1");
    scratch.append("fx.log", START_FAILED);
    assert_eq!(daemon.await_event("skipped")["note"], "the target is in maintenance");
    assert!(server.commands().is_empty());

    assert_has(&daemon.ask(&["maintenance", "rp", "0s"]).stdout, "out of maintenance");
    assert_eq!(maintenance(), Value::Null);
    scratch.append("fx.log", START_FAILED);
    daemon.await_event("verified");
}

#[test]
fn maintenance_needs_a_known_target_a_short_time_and_a_person() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    assert_has(&refusal(&daemon, &["maintenance", "appp", "30m"]), "did you mean `app`");
    assert_has(&refusal(&daemon, &["maintenance", "app", "25h"]), "1 day at most");
    let request = json!({"target": "app", "duration": "1m"});
    assert_eq!(daemon.post_as_agent("maintenance", &request).0, 403);
    assert_eq!(daemon.status()["target_states"][0]["maintenance"], Value::Null);
}

#[test]
fn the_status_shows_a_planned_restart() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "║             TXADMIN║ Restarting server: scheduled\n");
    assert!(!daemon.await_status("rp  starting since").contains("All is well"));
    assert_eq!(daemon.status()["target_states"][0]["phase"]["name"], "starting");
}
