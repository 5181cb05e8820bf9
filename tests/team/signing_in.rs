//! Invitations, passwords, and taking them away.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{PASSWORD, answer, text};
use crate::support::{Daemon, Scratch, assert_has};

#[test]
fn an_invitation_sets_a_password_once_and_nothing_keeps_either() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.ask(&["user", "list"]).stdout, "There are no users");
    let added = daemon.ask(&["user", "add", "Ana", "--role", "staff", "--target", "app"]);
    assert_has(&added.stdout, "ana is staff on app.");
    assert_has(&added.stderr, "`public_url`");
    let invitation = added.stdout.split_once("/#invitation=").unwrap().1.trim();
    let choose = |password| {
        answer(daemon.with(invitation, "POST invitation").json(&json!({ "password": password })))
    };

    assert_eq!(answer(daemon.sign_in("ana", "")).0, 401);
    assert_has(&text(&choose(json!("short")).1["error"]), "12 characters");
    assert!(!choose(json!(123_456_789_012_u64)).1.to_string().contains("123456"));
    let session = text(&choose(json!(PASSWORD)).1["token"]);
    assert_eq!(choose(json!("another long password")).0, 401);
    let me = json!({ "name": "ana", "role": "staff", "targets": ["app"], "read_only": false });
    assert_eq!(answer(daemon.with(&session, "GET me")).1, me);
    let token = text(&daemon.user("token ana")["token"]);
    assert_has(&daemon.ask(&["user", "list"]).stdout, "password, 1 session; has a token");

    drop(daemon);
    let daemon = Daemon::start(&scratch);
    let second = text(&answer(daemon.sign_in(" ANA", PASSWORD)).1["token"]);
    assert_eq!(answer(daemon.with(&second, "GET me")).1, me);
    assert_eq!(answer(daemon.with(&token, "GET me")).1, me);
    let elsewhere = daemon.request("GET", "/api/v1/status").basic_auth("ana", Some(PASSWORD));
    assert_eq!(answer(elsewhere).0, 401);

    let kept = scratch.read("state/users.json") + &scratch.read("daemon.err");
    assert_has(&kept, "argon2id");
    assert!(!kept.contains("pkt_") && !kept.contains("tea at"), "{kept}");
    assert_eq!(
        scratch.path("state/users.json").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_bad_request_about_a_user_names_the_fix() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    daemon.user("add ana --role viewer");
    for (words, fix) in [
        ("add ANA --role admin", "`picket user invite ana`"),
        ("add bo --role owner", "use viewer, staff or admin"),
        ("add bo --role staff --target ap", "did you mean `app`?"),
        ("add operator --role staff", "choose another"),
        ("add zoë --role staff", "a-z, 0-9"),
        ("remove ../sessions", "a-z, 0-9"),
        ("token anna", "did you mean `ana`?"),
    ] {
        let ran = daemon.ask(&[&["user"], &words.split(' ').collect::<Vec<_>>()[..]].concat());
        assert_eq!(ran.code, Some(2), "{words}");
        assert_has(&ran.stderr, fix);
    }
    let none = json!({ "name": "bo", "role": "staff", "targets": [] });
    assert_eq!(answer(daemon.with(&daemon.token("token"), "POST users").json(&none)).0, 400);
    assert_eq!(daemon.json("users")["users"].as_array().unwrap().len(), 1);
}

#[test]
fn guesses_are_limited_even_when_sent_together_and_tell_nothing_of_who_exists() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    daemon.user("add ana --role staff");
    let session = daemon.session_of("ana");
    let from =
        |address, name, password| daemon.sign_in(name, password).header("x-forwarded-for", address);
    assert_eq!(
        answer(from("192.0.2.9", "nobody", "wrong")),
        answer(from("192.0.2.9", "ana", "wrong"))
    );

    for _ in 0..3 {
        assert_eq!(answer(from("192.0.2.1", "ana", "wrong")).0, 401);
    }
    let guesses = [(); 8].map(|()| from("192.0.2.1", "ana", "wrong"));
    let guesses = guesses.map(|guess| std::thread::spawn(|| answer(guess).0));
    let mut statuses = guesses.map(|guess| guess.join().unwrap());
    statuses.sort_unstable();
    assert_eq!(statuses, [401, 401, 429, 429, 429, 429, 429, 429]);
    assert_has(&text(&answer(from("192.0.2.1", "Ana", PASSWORD)).1["error"]), "try again in 1");

    assert_eq!(answer(from("192.0.2.2", "ana", PASSWORD)).0, 200);
    assert_eq!(answer(daemon.with(&session, "GET status")).0, 200);
    assert!(!scratch.read("daemon.err").contains("nobody"));
}

#[test]
fn removing_a_user_ends_everything_of_theirs_at_once_and_for_good() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    let token = daemon.token_of_new("ana", "staff");
    let session = daemon.session_of("ana");
    let invitation = text(&daemon.user("add bo --role staff")["invitation"]);
    let stream = daemon.with(&session, "GET live").send().unwrap();

    // The daemon asks for the body only once it has let the request in.
    let address = scratch.read("state/address");
    let mut held = TcpStream::connect(&address).unwrap();
    let body = r#"{"target":"app","duration":"1h"}"#;
    let length = body.len();
    write!(
        held,
        "POST /api/v1/maintenance HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
         Content-Type: application/json\r\nContent-Length: {length}\r\nExpect: 100-continue\r\n\r\n"
    )
    .unwrap();
    let mut replies =
        BufReader::new(&held).lines().map(Result::unwrap).filter(|line| !line.is_empty());
    assert_has(&replies.next().unwrap(), "100");

    daemon.user("remove ana");
    (&held).write_all(body.as_bytes()).unwrap();
    assert_has(&replies.next().unwrap(), "401");
    scratch.append("app.log", "said afterwards\n");
    assert!(!stream.text().unwrap().contains("said afterwards"));
    daemon.user("remove bo");
    let assert_ended = |daemon: &Daemon| {
        for secret in [&token, &session, &invitation] {
            assert_eq!(answer(daemon.with(secret, "GET me")).0, 401);
        }
        assert_eq!(answer(daemon.sign_in("ana", PASSWORD)).0, 401);
    };
    assert_ended(&daemon);
    drop(daemon);
    let daemon = Daemon::start(&scratch);
    daemon.user("add ana --role admin");
    assert_ended(&daemon);
}

#[test]
fn a_lower_role_or_a_new_token_holds_at_once() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    let token = daemon.token_of_new("ana", "admin");
    let session = daemon.session_of("ana");
    let stream = daemon.with(&token, "GET live").send().unwrap();
    assert_eq!(answer(daemon.with(&session, "GET users")).0, 200);
    daemon.user("set ana --role viewer");
    assert_eq!(answer(daemon.with(&session, "GET users")).0, 403);
    scratch.append("app.log", "said afterwards\n");
    assert!(!stream.text().unwrap().contains("said afterwards"));

    let new = text(&daemon.user("token ana")["token"]);
    assert_eq!(answer(daemon.with(&daemon.token("token"), "DELETE sessions")).0, 200);
    let statuses = [token, new, session].map(|secret| answer(daemon.with(&secret, "GET me")).0);
    assert_eq!(statuses, [401, 200, 401]);
}

#[test]
fn a_damaged_file_of_users_admits_nobody_is_kept_and_stops_nothing_else() {
    let scratch = Scratch::new();
    let token = Daemon::start(&scratch).token_of_new("ana", "staff --target app");
    let damaged = scratch.read("state/users.json").replace("targets", "targts");
    let daemon = Daemon::start(scratch.write("state/users.json", &damaged));
    daemon.await_status("no user can sign in");
    assert_eq!(answer(daemon.with(&token, "GET me")).0, 401);
    assert_has(&daemon.ask(&["user", "add", "bo", "--role", "staff"]).stderr, "restore the file");
    assert_eq!(scratch.read("state/users.json"), damaged);
}

#[test]
fn a_session_that_has_ended_is_told_why_and_a_stranger_is_not() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let why = |token: &str| {
        let (status, refusal) = daemon.send_as(token, "GET", "me", &serde_json::Value::Null);
        assert_eq!(status, 401);
        refusal["session"].as_str().map(str::to_owned)
    };
    daemon.user("add ana --role staff");
    let reset = daemon.session_of("ana");
    let signed_out = daemon.session_of("ana");
    daemon.with(&signed_out, "DELETE sessions").send().unwrap();
    let sign_in = || text(&answer(daemon.sign_in("ana", PASSWORD)).1["token"]);
    let [displaced, .., removed] = [(); 9].map(|()| sign_in());
    daemon.user("remove ana");
    let operators = daemon.browser();
    daemon.with(&daemon.token("token"), "DELETE sessions").send().unwrap();
    assert_eq!(
        [reset, signed_out, displaced, removed, operators].map(|token| why(&token).unwrap()),
        ["password-reset", "signed-out", "displaced", "user-removed", "signed-out"]
    );
    assert_eq!(why("made-up"), None);
}

#[test]
fn a_session_changes_who_has_access_only_while_it_is_fresh_and_never_makes_a_token() {
    let scratch = Scratch::new();
    let daemon = Daemon::start_with(scratch.set_clock(0), &scratch.clock_variables());
    daemon.user("add ana --role admin");
    let session = daemon.session_of("ana");
    let send = |route: &str, body| answer(daemon.with(&session, route).json(&body));
    assert_eq!(send("POST users", json!({ "name": "bo", "role": "staff" })).0, 200);
    assert_eq!(send("POST users/bo/token", json!({})).0, 403);

    scratch.set_clock(601);
    assert_eq!(send("GET users", json!({})).1["needs_sign_in"], true);
    let bot = json!({
        "revision": daemon.json("settings/channel")["revision"],
        "answers": { "notify.kind": "discord-bot", "notify.discord_token": "t", "notify.channel": "7" },
    });
    for (route, body) in [
        ("POST users", json!({ "name": "cy", "role": "admin" })),
        ("POST users/bo/rights", json!({ "role": "admin" })),
        ("POST users/bo/invitation", json!({})),
        ("DELETE users/bo", json!({})),
        // With no fingerprint, this step never gets as far as connecting.
        ("POST settings/channel/trust", bot),
    ] {
        let (status, refusal) = send(route, body);
        assert_eq!(status, 403, "{route}");
        assert_has(&text(&refusal["error"]), "sign in again");
    }
    let fresh = text(&answer(daemon.sign_in("ana", PASSWORD)).1["token"]);
    assert_eq!(answer(daemon.with(&fresh, "DELETE users/bo")).0, 200);
    let edits = &daemon.described("settings")["edits"];
    assert_eq!([&edits[0]["actor"], &edits[0]["via"]], ["ana", "dashboard"]);
    assert_eq!(edits[0]["summary"], "removed the user bo");
}

#[test]
fn a_password_is_changed_only_with_the_old_one_and_that_ends_the_other_sessions() {
    const NEW: &str = "coffee at nine, please";
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    daemon.user("add ana --role viewer --target app");
    let other = daemon.session_of("ana");
    let own = text(&answer(daemon.sign_in("ana", PASSWORD)).1["token"]);
    let change = |token: &str, old: &str, new: &str| {
        daemon.send_as(token, "POST", "password", &json!({ "old": old, "new": new }))
    };
    assert_eq!(change(&own, "not the old one", NEW).0, 403);
    assert_has(&text(&change(&own, PASSWORD, "short").1["error"]), "12 characters");
    assert_eq!(change(&daemon.browser(), PASSWORD, NEW).0, 409);

    assert_eq!(change(&own, PASSWORD, NEW), (200, json!({ "sessions_ended": 1 })));
    assert_eq!(answer(daemon.with(&other, "GET me")).1["session"], "password-changed");
    assert_eq!([PASSWORD, NEW].map(|tried| answer(daemon.sign_in("ana", tried)).0), [401, 200]);
    let guesses = [(); 6].map(|()| change(&own, "another guess", PASSWORD).0);
    assert_eq!(guesses, [403, 403, 403, 403, 403, 429]);
}
