//! Each target's condition, and what needs a person.

use picket_test_servers::webhook::{Service, Webhook};
use serde_json::{Value, json};

use crate::support::targets::{game, log, target};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually, pack};

const RULES: &str = r#"
[[rule]]
id = "jam"
pattern = '^jam (?<it>\w+)$'
key = "{it}"
severity = "error"
summary = "Jam in {it}"
ending = [{ pattern = '^clear (?<it>\w+)$' }]

[[rule]]
id = "drip"
pattern = '^drip (?<it>\w+)$'
key = "{it}"
severity = "warning"
summary = "Drip in {it}"
"#;

/// Each as `target condition`.
fn conditions(status: &Value) -> Vec<String> {
    let all = status["conditions"].as_array().unwrap();
    let pairs = column(all, "target").into_iter().zip(column(all, "condition"));
    pairs.map(|(target, condition)| format!("{target} {condition}")).collect()
}

fn needs(status: &Value) -> Vec<String> {
    column(status["needs"].as_array().unwrap(), "kind")
}

#[track_caller]
fn await_conditions(daemon: &Daemon, wanted: &[&str]) -> Value {
    eventually(&wanted.join(", "), || {
        Some(daemon.described("status")).filter(|status| conditions(status) == wanted)
    })
}

#[track_caller]
fn await_needs(daemon: &Daemon, wanted: &[&str]) -> Value {
    eventually(&format!("the needs are {wanted:?}"), || {
        Some(daemon.described("status")).filter(|status| needs(status) == wanted)
    })
}

#[test]
fn a_target_is_failing_however_its_incident_is_handled_until_that_ends() {
    let scratch = Scratch::new();
    let shop = "[[target]]\nname = 'shop'\nlog = [{ path = 'shop.log' }]";
    scratch
        .write("picket.toml", [CONFIG, shop].concat())
        .write("app.log", "")
        .write("shop.log", "");
    let daemon = Daemon::start(scratch.write("packs/house.toml", pack("house", RULES)));
    assert_eq!(await_conditions(&daemon, &["app well", "shop well"])["all_well"], true);

    scratch.append("shop.log", "jam till\n");
    daemon.await_count("jam", 1);
    // Newer and milder trouble must not hide it.
    scratch.append("app.log", &(0..20).map(|room| format!("drip r{room}\n")).collect::<String>());
    daemon.await_count("drip", 20);
    let status = await_conditions(&daemon, &["shop failing", "app warning"]);
    assert_eq!(status["conditions"][1]["open"], 20);
    assert_eq!(column(status["needs"].as_array().unwrap(), "title"), ["Jam in till"]);

    let steps: [(&[&str], &str, usize); 5] = [
        (&["ack", "1"], "acknowledged", 0),
        (&["ack", "1", "--undo"], "open", 1),
        (&["silence", "1", "1h"], "silenced", 0),
        (&["silence", "1", "0s"], "open", 1),
        (&["mute", "1"], "silenced", 0),
    ];
    for (command, state, needed) in steps {
        assert_eq!(daemon.ask(command).code, Some(0));
        let status = daemon.described("status");
        let worst = &status["conditions"][0];
        assert_eq!(
            json!([worst["condition"], worst["reason"], worst["incident"]["state"]]),
            json!(["failing", "Jam in till", state])
        );
        assert_eq!((needs(&status).len(), &status["all_well"]), (needed, &json!(false)));
    }
    assert_has(&daemon.ask(&["status"]).stdout, "shop  failing: Jam in till (incident 1, muted)");

    daemon.ask(&["mute", "--undo", "1"]);
    await_needs(&daemon, &["incident"]);
    scratch.append("shop.log", "clear till\n");
    assert!(needs(&await_conditions(&daemon, &["app warning", "shop well"])).is_empty());
    daemon.ask(&["maintenance", "shop", "1h"]);
    await_conditions(&daemon, &["app warning", "shop maintenance"]);
}

#[test]
fn what_picket_cannot_see_is_unknown() {
    let scratch = Scratch::new();
    let daemon =
        Daemon::start(scratch.write("picket.toml", format!("{CONFIG}[[target]]\nname = 'bare'")));
    let status = await_conditions(&daemon, &["app unknown", "bare unknown"]);
    let reasons = column(status["conditions"].as_array().unwrap(), "reason");
    assert_has(&reasons[0], "app.log is not there");
    assert_has(&reasons[1], "no log, connector or check");
    assert_eq!(needs(&status), ["log"]);
    assert_eq!(status["packs_folder"], json!({ "path": scratch.path("packs"), "exists": false }));

    scratch.write("app.log", "").write("packs/broken.toml", "not a pack");
    await_conditions(&daemon, &["bare unknown", "app well"]);
    let status = await_needs(&daemon, &["error"]);
    assert_has(status["needs"][0]["title"].as_str().unwrap(), "broken.toml");
    assert_eq!(status["packs_folder"]["exists"], true);
}

#[test]
fn a_connector_that_stays_down_is_listed_once_even_if_its_incident_is_resolved() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    await_conditions(&daemon, &["rp well"]);
    server.answer_http_with(Some((500, "no")));
    let id = await_needs(&daemon, &["incident"])["needs"][0]["incident"].to_string();
    daemon.ask(&["resolve", &id]);
    assert_eq!(conditions(&await_needs(&daemon, &["connector"])), ["rp failing"]);
    server.answer_http_with(None);
    assert_eq!(await_conditions(&daemon, &["rp well"])["all_well"], true);
}

#[test]
fn an_approval_and_then_its_unknown_outcome_wait_until_a_person_has_looked() {
    let scratch = Scratch::new();
    let hang = "[[target.action]]\nname = 'hang'\nargv = ['sleep', '60']\ntimeout = '1s'";
    scratch.write("picket.toml", target(&[&log("fx.log"), hang])).write("fx.log", "");
    let daemon = Daemon::start(&scratch);
    daemon.act(&["hang"]);
    assert_eq!(conditions(&await_needs(&daemon, &["approval"])), ["rp well"]);
    assert_has(&daemon.ask(&["audit", "1", "--dismiss"]).stderr, "action 1 is pending");

    daemon.ask(&["approve", "1"]);
    daemon.await_count("outcome-unknown", 1);
    assert_eq!(conditions(&await_needs(&daemon, &["unknown-outcome"])), ["rp unknown"]);
    assert_has(&daemon.ask(&["status"]).stdout, "`picket audit 1 --dismiss`");
    for _ in 0..2 {
        assert_eq!(daemon.ask(&["audit", "1", "--dismiss"]).code, Some(0));
    }
    assert_eq!(daemon.described("status")["all_well"], true);
    let audit = daemon.described("audit");
    assert_eq!(
        column(audit["entries"].as_array().unwrap(), "event")[..2],
        ["dismissed", "unknown"]
    );
    assert_eq!(audit["entries"][0]["actor"], "operator");
}

#[test]
fn a_channel_and_a_heartbeat_are_listed_while_they_fail() {
    let mut hook = Webhook::start(Service::Plain);
    hook.go_down();
    let scratch = Scratch::new();
    let heartbeat = format!("[heartbeat]\nurl = '{}'\n", hook.url());
    scratch
        .write("picket.toml", [CONFIG, &heartbeat, &hook.config()].concat())
        .write("app.log", "");
    let daemon = Daemon::start(scratch.write("packs/house.toml", pack("house", RULES)));
    scratch.append("app.log", "jam till\n");
    let status = await_needs(&daemon, &["incident", "channel", "heartbeat"]);
    assert_has(status["needs"][1]["title"].as_str().unwrap(), "cannot reach the channel");
    hook.come_back();
    eventually("the channel is off the list", || {
        (!needs(&daemon.described("status")).contains(&"channel".to_owned())).then_some(())
    });
}
