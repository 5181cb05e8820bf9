//! Against a stand-in that keeps alerts as PagerDuty does.

use picket_test_servers::webhook::{ROUTING_KEY, Service, Webhook};
use rustix::process::Signal;
use serde_json::json;

use super::*;

#[track_caller]
fn await_open(hook: &Webhook, links: &[&str]) {
    let summary = |link| format!("CRITICAL on app: The link {link} is down");
    let wanted: Vec<String> = links.iter().map(summary).collect();
    eventually(&format!("{links:?} are open"), || (hook.open_alerts() == wanted).then_some(()));
}

#[test]
fn a_critical_incident_has_one_alert_until_it_ends_even_across_an_outage_and_a_kill() {
    let mut hook = Webhook::start(Service::PagerDuty);
    let scratch = scratch(&hook.config());
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "down east\n");
    await_open(&hook, &["east"]);
    scratch.append("app.log", "down west\nbroke a\n");
    await_open(&hook, &["east", "west"]);
    let event = hook.taken().remove(0).body;
    let payload = &event["payload"];
    assert_eq!(
        json!([
            payload["severity"],
            payload["source"],
            payload["class"],
            event["links"][0]["href"]
        ]),
        json!(["critical", "app", "p/down", LINK])
    );
    assert_has(text(&payload["custom_details"]["log"]), "down east");

    // A person's word gives no all-clear.
    daemon.ask(&["resolve", "1"]);
    await_open(&hook, &["west"]);
    hook.go_down();
    scratch.append("app.log", "up west\n");
    await_error(&daemon, "retrying");
    daemon.stop(Signal::KILL);
    hook.come_back();
    let _daemon = Daemon::start(&scratch);
    await_open(&hook, &[]);
    assert_eq!(hook.requests().len(), 4);
}

#[test]
fn a_test_leaves_an_alert_open_only_if_it_is_critical_and_a_wrong_key_is_named() {
    let hook = Webhook::start(Service::PagerDuty);
    let scratch = scratch(&hook.config());
    assert_has(&test_message(&scratch, &[]).stdout, "opened an alert and resolved it");
    assert_eq!((hook.taken().len(), hook.open_alerts().len()), (2, 0));
    assert_has(&test_message(&scratch, &["--critical"]).stdout, "resolve it in PagerDuty");
    assert_eq!(hook.open_alerts(), ["CRITICAL on picket: This is a test"]);
    for wrong in ["too-short", &"f".repeat(32)] {
        configure(&scratch, &hook.config().replace(ROUTING_KEY, wrong));
        assert_has(&test_message(&scratch, &[]).stdout, "key of an Events API v2 integration");
    }
}
