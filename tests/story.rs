//! An incident's story, its fixes, and taking an action back.

use picket_test_servers::fxserver::{PASSWORD, Resource};
use serde_json::{Value, json};

use crate::support::targets::{game, ops};
use crate::support::{Daemon, assert_has, column, eventually, pack};

fn list(value: &Value, key: &str) -> Vec<String> {
    column(value.as_array().unwrap(), key)
}

#[track_caller]
fn await_state(daemon: &Daemon, id: &Value, state: &str) -> Value {
    eventually(&format!("action {id} is {state}"), || {
        Some(daemon.described(&format!("actions/{id}"))).filter(|action| action["state"] == state)
    })
}

/// Sends it twice at once, and gives the one answer that is not a conflict.
#[track_caller]
fn double_click(daemon: &Daemon, token: &str, route: &str, body: &Value) -> Value {
    let mut answers = std::thread::scope(|scope| {
        let clicks = [(); 2].map(|()| scope.spawn(|| daemon.send_as(token, "POST", route, body)));
        clicks.map(|click| click.join().unwrap())
    });
    answers.sort_by_key(|(status, _)| *status);
    assert_eq!([answers[0].0, answers[1].0], [200, 409], "{answers:?}");
    answers[0].1.clone()
}

#[test]
fn a_story_tells_what_changed_before_and_its_fix_runs_once() {
    let (server, scratch) = game("");
    scratch.write("packs/ops.toml", ops("text = 'the till is stuck'\nseverity = 'error'"));
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("game", "up");
    daemon.act_approved(&["server.announce", "message=hello"]);
    daemon.ask(&["maintenance", "rp", "1h"]);
    // Maintenance has the proposal skipped, which leaves it to a person.
    scratch.append("fx.log", "the till is stuck\n");
    daemon.await_event("skipped");
    daemon.ask(&["ack", "1"]);
    daemon.ask(&["maintenance", "rp", "0s"]);

    let story = daemon.described("incidents/1/story");
    assert_eq!(list(&story["before"], "kind"), ["maintenance", "action", "picket"]);
    assert_has(&list(&story["before"], "summary")[1], r#"say "hello""#);
    assert_eq!(list(&story["actions"], "state"), ["skipped"]);
    assert_eq!(list(&story["fixes"], "command"), ["ensure shop"]);
    assert_eq!(story["acknowledged_by"]["actor"], "operator");
    let counts = story["activity"]["counts"].as_array().unwrap();
    assert_eq!(counts.iter().filter_map(Value::as_u64).sum::<u64>(), 1);

    let browser = daemon.browser();
    let press = |body: &Value| daemon.send_as(&browser, "POST", "incidents/1/fix", body).0;
    let fix = json!({ "digest": story["fixes"][0]["digest"] });
    assert_eq!(press(&json!({ "digest": "made up" })), 409);
    assert_eq!(press(&json!({ "digest": fix["digest"], "kind": "server.stop" })), 422);
    let asked = double_click(&daemon, &browser, "incidents/1/fix", &fix);
    await_state(&daemon, &asked["id"], "verified");
    assert_eq!(press(&fix), 409);
    assert_eq!(server.commands(), [r#"say "hello""#, "ensure shop"]);
    let first = daemon.described(&format!("audit?action={}", asked["id"]));
    assert_eq!(list(&first["entries"], "actor_via").last().unwrap(), "dashboard");

    let story = daemon.described("incidents/1/story");
    assert_eq!((&story["incident"]["mended_by"], &story["fixes"]), (&asked["id"], &json!([])));
}

#[test]
fn a_risky_fix_waits_for_approval_and_a_masked_one_is_not_offered() {
    let (server, scratch) = game("");
    let rule = "[[rule]]\nid = 'r'\npattern = '^halt (?<it>.+)'\nkey = '{it}'\nsummary = 's'\n\
                action = [{ kind = 'server.announce', args = { message = 'stop {it}' } }]";
    let daemon = Daemon::start(scratch.write("packs/ops.toml", pack("ops", rule)));
    scratch.append("fx.log", &format!("halt shop\nhalt {PASSWORD}\n"));
    eventually("both are proposed", || (daemon.approvals().len() == 2).then_some(()));
    assert_eq!(daemon.described("incidents/2/story")["fixes"], json!([]));
    let fix = || daemon.described("incidents/1/story")["fixes"][0].clone();
    let waiting = fix();
    assert!(waiting["digest"].is_null());
    assert_has(waiting["objection"].as_str().unwrap(), "is pending already");

    daemon.ask(&["deny", &waiting["action"].to_string()]);
    let agent = daemon.token("agent-token");
    let (_, as_agent) = daemon.send_as(&agent, "GET", "incidents/1/story", &Value::Null);
    assert!(as_agent["fixes"][0]["digest"].is_null());
    let body = json!({ "digest": fix()["digest"] });
    assert_eq!(daemon.send_as(&agent, "POST", "incidents/1/fix", &body).0, 403);
    let browser = daemon.browser();
    let asked = double_click(&daemon, &browser, "incidents/1/fix", &body);
    assert_eq!(asked["state"], "pending");
    daemon.ask(&["deny", &asked["id"].to_string()]);
    assert_eq!(daemon.send_as(&browser, "POST", "incidents/1/fix", &body).0, 409);
    assert!(server.commands().is_empty());
}

#[test]
fn a_fix_goes_with_its_rule_even_after_it_has_been_pressed() {
    let (server, scratch) = game("");
    let rule = "[[rule]]\nid = 'r'\ntext = 'halt'\nsummary = 's'\n\
                action = [{ kind = 'server.announce', args = { message = 'stop' } }]";
    let daemon = Daemon::start(scratch.write("packs/ops.toml", pack("ops", rule)));
    scratch.append("fx.log", "halt\n");
    daemon.await_event("pending");
    daemon.ask(&["deny", "1"]);
    let browser = daemon.browser();
    let post = |route: &str, body: &Value| daemon.send_as(&browser, "POST", route, body);
    let fixes = || daemon.described("incidents/1/story")["fixes"].clone();
    let press = || json!({ "digest": fixes()[0]["digest"] });
    let id = post("incidents/1/fix", &press()).1["id"].clone();
    assert_eq!(
        daemon
            .send_as(
                &daemon.token("token"),
                "POST",
                &format!("approvals/{id}/approve"),
                &Value::Null
            )
            .0,
        200
    );
    let late = eventually("it is offered again", || {
        Some(press()).filter(|body| body["digest"].is_string())
    });

    let revision = &daemon.described("settings/pack:ops:rp")["revision"];
    let off = json!({ "revision": revision, "answers": { "pack.enabled": "no" } });
    assert_eq!(post("settings/pack:ops:rp/save", &off).1["running"], true);
    eventually("the fix has gone", || (fixes() == json!([])).then_some(()));
    assert_eq!(post("incidents/1/fix", &late).0, 409);
    assert_eq!(server.commands(), [r#"say "stop""#]);
}

#[test]
fn an_action_with_a_true_inverse_is_undone_once_and_through_the_gate() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("game", "up");
    let browser = daemon.browser();
    let undo =
        |id: &Value| daemon.send_as(&browser, "POST", &format!("actions/{id}/undo"), &Value::Null);
    let restart = || daemon.act(&["resource.restart", "resource=shop", "--wait"]);

    let started = restart();
    assert_eq!(started["undo"]["command"], "stop shop");
    let asked = undo(&started["id"]).1;
    assert_eq!((&asked["state"], &asked["undoes"]), (&json!("pending"), &started["id"]));
    assert_eq!(undo(&started["id"]).0, 409);
    daemon.ask(&["deny", &asked["id"].to_string()]);
    assert!(daemon.described(&format!("actions/{}", started["id"]))["undo"].is_object());

    let restarted = restart();
    assert_has(undo(&restarted["id"]).1["error"].as_str().unwrap(), "no action puts back");
    assert_has(undo(&started["id"]).1["error"].as_str().unwrap(), "a later action");

    let stopped = daemon.act_approved(&["resource.stop", "resource=shop"]);
    let route = format!("actions/{}/undo", stopped["id"]);
    let asked = double_click(&daemon, &browser, &route, &Value::Null);
    assert!(await_state(&daemon, &asked["id"], "verified")["undo"].is_null());
    assert_eq!([undo(&stopped["id"]).0, undo(&asked["id"]).0], [409, 409]);
    assert!(server.resource("shop") == Some(Resource::Running));
    assert_eq!(server.commands(), ["ensure shop", "ensure shop", "stop shop", "ensure shop"]);
}
