use std::fs;
use std::io::Read;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use picket_test_servers::fxserver::PASSWORD;
use serde_json::{Value, json};

use crate::support::targets::game;
use crate::support::{Daemon, Ran, Scratch, pack};

fn get(scratch: &Scratch, route: &str, token: Option<&str>) -> u16 {
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let mut request = client.get(format!("http://{}{route}", scratch.read("state/address")));
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    request.send().unwrap().status().as_u16()
}

#[test]
fn the_state_is_private_and_a_token_that_was_exposed_is_replaced() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        ["state", "state/token", "state/agent-token", "state/picket.db", "state/picket.db-wal"]
            .map(mode),
        [0o700, 0o600, 0o600, 0o600, 0o600]
    );
    let token = scratch.read("state/token");
    drop(daemon);
    drop(Daemon::start(&scratch));
    assert_eq!(scratch.read("state/token"), token);

    fs::set_permissions(scratch.path("state/token"), fs::Permissions::from_mode(0o644)).unwrap();
    let _daemon = Daemon::start(&scratch);
    assert_eq!(
        (get(&scratch, "/api/v1/status", Some(token.trim())), mode("state/token")),
        (401, 0o600)
    );
}

#[test]
fn an_agent_can_propose_but_never_approve() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    let token = scratch.read("state/agent-token");
    let client = reqwest::blocking::Client::builder().no_proxy();
    let client = client.build().unwrap();
    let url = |route: &str| format!("http://{}/api/v1/{route}", scratch.read("state/address"));
    let post = |route: &str, body: Value| daemon.post_as_agent(route, &body).0;
    let asked = daemon.act(&["resource.restart", "resource=shop", "--agent"]);
    assert_eq!((&asked["state"], &asked["origin"]), (&json!("pending"), &json!("agent")));
    assert_eq!(
        ["approvals/1/approve", "approvals/1/deny"].map(|route| post(route, json!({}))),
        [403, 403]
    );
    assert_eq!(get(&scratch, "/api/v1/approvals", Some(token.trim())), 403);
    for claim in ["origin", "class", "approved"] {
        assert_eq!(
            post("actions", json!({"target": "rp", "kind": "server.stop", claim: "operator"})),
            422
        );
    }
    assert!(server.commands().is_empty());

    let read = daemon.act(&["status.players"]);
    let seen = client.get(url(&format!("actions/{}", read["id"]))).bearer_auth(token.trim()).send();
    assert_eq!(
        (&read["output"], &seen.unwrap().json::<Value>().unwrap()["output"]),
        (&json!("0 online"), &json!(""))
    );
}

#[test]
fn a_connection_that_says_nothing_is_closed() {
    let scratch = Scratch::new();
    let _daemon = Daemon::start(&scratch);
    let mut silent = TcpStream::connect(scratch.read("state/address")).unwrap();
    silent.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_client_will_not_talk_to_another_configs_daemon() {
    let scratch = Scratch::new();
    let _daemon = Daemon::start(&scratch);
    let ran = scratch.write("other.toml", scratch.read("picket.toml")).run(&[
        "status",
        "--config",
        "other.toml",
    ]);
    assert!(ran.code == Some(2) && ran.stderr.contains("runs another config"), "{}", ran.stderr);
}

#[test]
fn an_incident_never_shows_the_configs_own_secrets() {
    let (_server, scratch) = game("[packs.next]\nshadow = true");
    let rule =
        "[[rule]]\nid = 'odd'\npattern = 'odd (?<it>.+)'\nsummary = 'Odd {it}'\nkey = '{it}'";
    scratch.write("packs/a.toml", pack("a", rule)).write("packs/next.toml", pack("next", rule));
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", &format!("odd {PASSWORD}\n"));
    daemon.await_count("odd", 1);
    let acknowledge = daemon.request("POST", "/api/v1/incidents/1/ack");
    let answers = [
        daemon.ask(&["alerts", "--json"]).stdout,
        daemon.ask(&["alerts", "1", "--json"]).stdout,
        daemon.ask(&["alerts", "--shadow", "--json"]).stdout,
        acknowledge.bearer_auth(daemon.token("token")).send().unwrap().text().unwrap(),
    ];
    for answer in answers {
        assert!(answer.contains("Odd [secret]") && !answer.contains(PASSWORD), "{answer}");
    }
}

#[test]
fn the_client_needs_no_certificates() {
    let scratch = Scratch::new();
    let _daemon = Daemon::start(&scratch);
    let mut status = scratch.command(&["status", "--json", "--config", "picket.toml"]);
    status
        .env("SSL_CERT_FILE", "/dev/null")
        .env("SSL_CERT_DIR", scratch.write("none/.keep", "").path("none"));
    assert_eq!(Ran::from(status.output().unwrap()).findings().len(), 1);
}

#[test]
fn a_token_file_never_raises_an_agent_or_overrides_the_flag() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    let origin = |token: &str, flags: &[&str]| {
        let mut act = scratch.command(&[&["act", "rp", "server.stop", "--json"], flags].concat());
        act.env("PICKET_TOKEN_FILE", token).env("PICKET_ADDRESS", scratch.read("state/address"));
        Ran::from(act.output().unwrap()).findings()[0]["origin"].clone()
    };
    assert_eq!(origin("state/token", &[]), "operator");
    assert_eq!(origin("state/token", &["--agent"]), "agent");
    assert_eq!(origin("state/agent-token", &[]), "agent");
    assert_eq!(origin("missing", &["--config", "picket.toml"]), "operator");

    let status = |token: &str, role: &str| {
        let request = daemon.request("GET", "/api/v1/approvals").bearer_auth(token);
        request.header("Picket-Role", role).send().unwrap().status().as_u16()
    };
    let sign_in = daemon.request("POST", "/api/v1/sessions").bearer_auth(daemon.token("token"));
    let session: Value = sign_in.send().unwrap().json().unwrap();
    assert_eq!(status(&daemon.token("token"), "agent"), 403);
    assert_eq!(status(&daemon.token("agent-token"), "operator"), 400);
    assert_eq!(status(session["token"].as_str().unwrap(), "agent"), 400);
}
