//! Who decided, on what, and who may not.

use serde_json::{Value, json};

use super::{PASSWORD, answer, text};
use crate::support::targets::game;
use crate::support::{Daemon, Ran, assert_has, eventually};

fn ask(daemon: &Daemon, token: &str, kind: &str, args: Value) -> Value {
    let request = json!({ "target": "rp", "kind": kind, "args": args });
    let action = answer(daemon.with(token, "POST actions").json(&request)).1;
    assert_eq!(action["state"], "pending", "{action}");
    action["id"].clone()
}

fn approve(daemon: &Daemon, token: &str, id: &Value) -> (u16, Value) {
    answer(daemon.with(token, &format!("POST approvals/{id}/approve")))
}

#[test]
fn a_second_person_approves_what_was_shown_and_the_audit_names_them_and_the_player() {
    let (server, scratch) = game("[target.safety]\nseparate_approver = true");
    server.add_player(7, "Mia");
    let daemon = Daemon::start(&scratch);
    let ana = daemon.token_of_new("ana", "staff");
    daemon.user("add bo --role staff --target rp");
    let bo = daemon.session_of("bo");
    let id = ask(&daemon, &ana, "player.kick", json!({ "player": "7" }));
    for own in [ana.clone(), daemon.session_of("ana")] {
        let (status, refusal) = approve(&daemon, &own, &id);
        assert_eq!(status, 403);
        assert_has(&text(&refusal["error"]), "someone else must approve it");
    }

    let other = ask(&daemon, &ana, "resource.stop", json!({ "resource": "shop" }));
    let approvals = answer(daemon.with(&bo, "GET approvals")).1["approvals"].take();
    let with_digest = |digest: &Value| {
        let request = daemon.with(&bo, &format!("POST approvals/{id}/approve"));
        // With no media type, as the digest must count however it is sent.
        answer(request.body(json!({ "digest": digest }).to_string())).0
    };
    assert_eq!(with_digest(&approvals[1]["digest"]), 409);
    let stale =
        daemon.ask(&["approve", &other.to_string(), "--digest", &text(&approvals[0]["digest"])]);
    assert_has(&stale.stderr, "is not what you were shown");
    assert_eq!(server.players(), [7]);
    assert_eq!([(); 2].map(|()| with_digest(&approvals[0]["digest"])), [200, 409]);
    eventually("the kick has ended", || (daemon.json("actions/1")["open"] == false).then_some(()));
    assert!(server.players().is_empty());

    drop(daemon);
    let daemon = Daemon::start(&scratch);
    let step = |event| {
        let entry = daemon.await_event(event);
        ["actor", "actor_via", "origin", "player"].map(|key| text(&entry[key]))
    };
    assert_eq!(step("queued"), ["ana", "token", "ana", "Mia"]);
    assert_eq!(step("approved"), ["bo", "dashboard", "ana", "Mia"]);
    assert_eq!(step("intent"), ["picket", "daemon", "ana", "Mia"]);
    let shown = daemon.ask(&["audit", "1"]).stdout;
    for part in ["Player    Mia", "bo approved it (bo, by dashboard)"] {
        assert_has(&shown, part);
    }
}

#[test]
fn a_session_that_was_collected_while_the_daemon_was_down_cannot_approve() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    daemon.user("add ana --role admin");
    let operators = text(&answer(daemon.with(&daemon.token("token"), "POST sessions")).1["token"]);
    let collected = [daemon.session_of("ana"), operators];
    let id = daemon.act(&["rcon.raw", "command=refresh"])["id"].take();
    drop(daemon);

    let daemon = Daemon::start(&scratch);
    let fresh = text(&answer(daemon.sign_in("ana", PASSWORD)).1["token"]);
    let paths = daemon.json("openapi.json")["paths"].take();
    for session in &collected {
        assert_eq!(answer(daemon.with(session, "GET me")).1["read_only"], true);
        assert_has(&text(&approve(&daemon, session, &id).1["error"]), "sign in again");
        for (path, item) in paths.as_object().unwrap() {
            for method in item.as_object().unwrap().keys().filter(|method| *method != "get") {
                let route = format!("{} {}", method.to_uppercase(), path.replace("{id}", "1"));
                if route != "DELETE /api/v1/sessions" {
                    assert_eq!(answer(daemon.with(session, &route)).0, 403, "{route}");
                }
            }
        }
        assert_eq!(answer(daemon.with(session, "DELETE sessions")).0, 200);
    }
    assert!(server.commands().is_empty());
    assert_eq!(approve(&daemon, &fresh, &id).0, 200);
}

#[test]
fn staff_cannot_raise_their_rights_through_pickets_own_machine() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    let ana = daemon.token_of_new("ana", "staff");
    let limited = daemon.token_of_new("bo", "admin --target rp");
    let users = scratch.path("state/users.json");
    let (_, task) =
        daemon.post_as_agent("tasks", &json!({ "argv": ["true"], "cwd": scratch.path("") }));
    let start = eventually("the start waits", || daemon.approvals().pop())["id"].take();
    assert_eq!(approve(&daemon, &ana, &start).0, 403, "{task}");
    for (kind, args) in [
        ("file.write", json!({ "path": users, "content": "{}" })),
        ("file.move", json!({ "path": users, "to": scratch.path("moved") })),
        ("file.delete", json!({ "path": users })),
        ("file.read", json!({ "path": users })),
        ("service.stop", json!({ "service": "picket-test-none" })),
    ] {
        let id = ask(&daemon, &ana, kind, args);
        for token in [&ana, &limited] {
            assert_has(&text(&approve(&daemon, token, &id).1["error"]), "an admin of all targets");
        }
    }
    assert_eq!(approve(&daemon, &daemon.token_of_new("cy", "admin"), &start).0, 200);
    let operators =
        daemon.act(&["file.delete", &format!("path={}", scratch.path("old").display())]);
    assert_eq!(approve(&daemon, &ana, &operators["id"]).0, 200);
}

#[test]
fn a_users_token_works_on_the_command_line_and_names_them() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.write("ana.token", daemon.token_of_new("ana", "admin"));
    let run = |words: &[&str]| {
        let mut command = scratch.command(words);
        command
            .env("PICKET_TOKEN_FILE", "ana.token")
            .env("PICKET_ADDRESS", scratch.read("state/address"));
        Ran::from(command.output().unwrap()).findings().remove(0)
    };
    let by = json!({ "actor": "ana", "via": "token" });
    assert_eq!(run(&["maintenance", "rp", "5m", "--json"])["maintenance"]["by"], by);
    assert_eq!(run(&["user", "add", "bo", "--role", "viewer", "--json"])["name"], "bo");
    assert_has(&scratch.read("daemon.err"), "ana (by token) added the user bo");
    run(&["task", "run", "--json", "--", "true"]);
    assert_eq!(daemon.await_event("queued")["actor"], "ana");
}
