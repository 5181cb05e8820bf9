//! Who the daemon lets in, and from where.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use crate::support::{CONFIG, Daemon, Scratch, assert_has};

/// All that the agent's token may do besides reading. None of it approves, grants or configures.
const AGENTS_MAY: [&str; 9] = [
    "POST /api/v1/actions",
    "POST /api/v1/task-reports",
    "POST /api/v1/tasks",
    "POST /api/v1/tasks/1/cancel",
    "POST /api/v1/tasks/1/retry",
    "POST /api/v1/watches",
    "DELETE /api/v1/watches/1",
    "POST /api/v1/watches/1/restart",
    "POST /api/v1/watches/1/stop",
];

/// A browser's session may not use these routes. With them it could run a command, or outlive its
/// time limit.
const SESSIONS_MAY_NOT: [&str; 7] = [
    "POST /api/v1/actions",
    "POST /api/v1/task-reports",
    "POST /api/v1/tasks",
    "POST /api/v1/watches",
    "POST /api/v1/sessions",
    "POST /api/v1/tickets",
    "POST /api/v1/users/1/token",
];

fn status(request: RequestBuilder) -> u16 {
    request.send().unwrap().status().as_u16()
}

struct Route {
    method: String,
    path: String,
    operation: Value,
}

fn routes(daemon: &Daemon) -> Vec<Route> {
    let mut routes = Vec::new();
    for (path, item) in daemon.json("openapi.json")["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            routes.push(Route {
                method: method.to_uppercase(),
                path: path.replace("{id}", "1"),
                operation: operation.clone(),
            });
        }
    }
    assert!(routes.len() >= 40, "{}", routes.len());
    routes
}

fn ticket(daemon: &Daemon) -> String {
    let link = daemon.ask(&["dashboard"]).stdout;
    link.trim().split_once("/#ticket=").unwrap().1.to_owned()
}

fn session(daemon: &Daemon) -> String {
    let signed_in = daemon.request("POST", "/api/v1/sessions").bearer_auth(daemon.token("token"));
    signed_in.send().unwrap().json::<Value>().unwrap()["token"].as_str().unwrap().to_owned()
}

#[test]
fn every_route_is_closed_without_a_token_and_to_agents_and_sessions_beyond_their_part() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let token = daemon.token("token");
    let agent = daemon.token("agent-token");
    for Route { method, path, operation } in routes(&daemon) {
        let request = || daemon.request(&method, &path);
        let route = format!("{method} {path}");
        assert_eq!(status(request()), 401, "{route}");
        assert_eq!(status(request().query(&[("token", &token)])), 401, "{route}");
        for wrong in ["", &token[1..]] {
            assert_eq!(status(request().bearer_auth(wrong)), 401, "{route}");
        }
        let is_for_agents = matches!(operation["x-access"].as_str(), Some("agents" | "tokens"));
        assert_eq!(status(request().bearer_auth(&agent)) != 403, is_for_agents, "{route}");
        assert!(method == "GET" || is_for_agents == AGENTS_MAY.contains(&&route[..]), "{route}");
        let in_browser = status(request().bearer_auth(session(&daemon)));
        let is_for_invitees = path == "/api/v1/invitation";
        if SESSIONS_MAY_NOT.contains(&&route[..]) || is_for_invitees {
            assert_eq!(in_browser, 403, "{route}");
        } else {
            assert!(matches!(in_browser, 200 | 400 | 404 | 415), "{route}: {in_browser}");
        }
        if route != "POST /api/v1/sessions" {
            assert_eq!(status(request().bearer_auth(ticket(&daemon))), 403, "{route}");
        }
        let answer = status(request().bearer_auth(&token));
        let expected: &[u16] = if is_for_invitees { &[403] } else { &[200, 400, 404, 415] };
        assert!(expected.contains(&answer), "{route}: {answer}");
    }
    for path in ["/api/v1/openapi.json", "/api/v1/elsewhere", "/api/v1/approvals/1/approve"] {
        assert_eq!(status(daemon.request("GET", path)), 401, "{path}");
    }
    let by_link = daemon.request("GET", "/api/v1/approvals/1/approve").bearer_auth(&token);
    assert_eq!(status(by_link), 405);
    assert!(!scratch.read("daemon.err").contains("pkt_"));
}

#[test]
fn the_description_refers_only_to_what_it_defines_and_is_true_of_the_status() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let description = daemon.json("openapi.json");
    for reference in description.to_string().split(r##""$ref":"#"##).skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let described = &description["components"]["schemas"]["Status"]["properties"];
    assert_eq!(keys(described), keys(&daemon.json("status")));
    let kinds = &description["paths"]["/api/v1/kinds"]["get"]["parameters"];
    let target =
        json!({"name": "target", "in": "query", "required": true, "schema": {"type": "string"}});
    assert_eq!(kinds, &json!([target]));
}

#[test]
fn a_link_signs_one_browser_in_until_the_token_is_replaced() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let ticket = ticket(&daemon);
    let sign_in = || daemon.request("POST", "/api/v1/sessions").bearer_auth(&ticket);
    let session: Value = sign_in().send().unwrap().json().unwrap();
    assert_eq!(status(sign_in()), 401);
    drop(daemon);

    let with_session = |daemon: &Daemon, method, path| {
        status(daemon.request(method, path).bearer_auth(session["token"].as_str().unwrap()))
    };
    let daemon = Daemon::start(&scratch);
    assert_eq!(with_session(&daemon, "GET", "/api/v1/approvals"), 200);
    for path in ["/api/v1/tickets", "/api/v1/sessions"] {
        assert_eq!(with_session(&daemon, "POST", path), 403);
    }
    drop(daemon);
    std::fs::remove_file(scratch.path("state/token")).unwrap();
    assert_eq!(with_session(&Daemon::start(&scratch), "GET", "/api/v1/approvals"), 401);
}

#[test]
fn signing_out_ends_a_session_and_its_live_log_for_good() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    let sessions = [(); 2].map(|()| session(&daemon));
    let answers = |daemon: &Daemon| {
        let ask = |token| status(daemon.request("GET", "/api/v1/status").bearer_auth(token));
        sessions.each_ref().map(ask)
    };
    let sign_out = |daemon: &Daemon, token: &str| {
        let request = daemon.request("DELETE", "/api/v1/sessions").bearer_auth(token);
        request.send().unwrap().json::<Value>().unwrap()
    };
    let viewer = daemon.request("GET", "/api/v1/live").bearer_auth(&sessions[0]).send().unwrap();
    assert_eq!(sign_out(&daemon, &sessions[0]), json!({"all": false}));
    scratch.append("app.log", "said afterwards\n");
    assert!(!viewer.text().unwrap().contains("said afterwards"));
    drop(daemon);

    let daemon = Daemon::start(&scratch);
    assert_eq!(answers(&daemon), [401, 200]);
    assert_eq!(sign_out(&daemon, &daemon.token("token")), json!({"all": true}));
    assert_eq!(answers(&daemon), [401, 401]);
}

#[test]
fn other_sites_and_names_are_refused_even_with_a_token() {
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("public_url = 'https://Ops.example'\n{CONFIG}"));
    let daemon = Daemon::start(&scratch);
    for (host, origin, answer) in [
        ("127.0.0.1:9", None, 200),
        ("[::1]:9", Some("http://[::1]:9"), 200),
        ("localhost:9", Some("http://localhost:9"), 200),
        ("ops.example", Some("https://ops.example"), 200),
        ("127.0.0.1:9", Some("https://ops.example"), 200),
        ("rebound.example:9", Some("http://rebound.example:9"), 421),
        ("127.0.0.1.rebound.example", None, 421),
        ("localhost:9", Some("http://localhost:10"), 403),
        ("localhost:9", Some("null"), 403),
        ("ops.example", Some("https://ops.example.net"), 403),
    ] {
        let request = daemon.request("GET", "/api/v1/status").header("host", host);
        let request =
            origin.into_iter().fold(request, |request, origin| request.header("origin", origin));
        assert_eq!(status(request.bearer_auth(daemon.token("token"))), answer, "{host} {origin:?}");
    }
    assert_has(&daemon.ask(&["dashboard", "--public"]).stdout, "https://ops.example/#ticket=");
}

#[test]
fn only_the_pages_files_and_healthz_are_open_and_none_can_be_framed() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    for (path, answer) in
        [("/healthz", 200), ("/theme.js", 200), ("/..%2fCargo.toml", 404), ("/metrics", 401)]
    {
        let response = daemon.request("GET", path).send().unwrap();
        assert_eq!(response.status(), answer, "{path}");
        let policy = response.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        assert_has(policy, "frame-ancestors 'none'");
    }
}

#[test]
fn only_a_token_holds_a_connection() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    for (path, token, is_closed) in [
        ("/healthz", "", true),
        ("/theme.js", "", true),
        ("/api/v1/status", "wrong", true),
        ("/api/v1/status", &daemon.token("token"), false),
    ] {
        let response = daemon.request("GET", path).bearer_auth(token).send().unwrap();
        let connection = response.headers().get("connection");
        assert_eq!(connection.is_some_and(|value| value == "close"), is_closed, "{path}");
    }

    // Left to time out, 64 at a time, these would take 50 seconds.
    let viewer = daemon.get("/api/v1/live");
    let address = scratch.read("state/address");
    let strangers = (0..640).map(|_| {
        let mut stranger = TcpStream::connect(&address).unwrap();
        stranger.write_all(b"GET /healthz HTTP/1.1\r\n").unwrap();
        stranger
    });
    let started = Instant::now();
    let _held = strangers.collect::<Vec<_>>();
    assert_eq!(daemon.json("approvals"), json!({"approvals": []}));
    assert!(started.elapsed() < Duration::from_secs(40));
    scratch.append("app.log", "still there\n");
    assert!(BufReader::new(viewer).lines().any(|line| line.unwrap().contains("still there")));
}

fn send_raw(scratch: &Scratch, token: &str, start: &str, rest: &str) -> TcpStream {
    let address = scratch.read("state/address");
    let mut client = TcpStream::connect(&address).unwrap();
    let head = format!("{start} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n");
    client.write_all((head + rest).as_bytes()).unwrap();
    client.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    client
}

fn status_line(client: &TcpStream) -> String {
    BufReader::new(client).lines().next().expect("an answer").unwrap()
}

const UNFINISHED_BODY: &str = "Content-Type: application/json\r\nContent-Length: 99\r\n\r\n{";

#[test]
fn unfinished_requests_hold_up_no_other_token() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    for (stalling, other) in [("agent-token", "token"), ("token", "agent-token")] {
        let token = daemon.token(stalling);
        let stall = |_| send_raw(&scratch, &token, "POST /api/v1/actions", UNFINISHED_BODY);
        let _held: Vec<_> = (0..250).map(stall).collect();
        let request = daemon.request("GET", "/api/v1/status").bearer_auth(daemon.token(other));
        assert_eq!(request.send().unwrap().status(), 200);
        assert_eq!(daemon.request("GET", "/healthz").send().unwrap().status(), 200);
    }
}

#[test]
fn a_body_that_never_ends_or_is_too_long_is_refused() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let token = daemon.token("agent-token");
    let stalled = send_raw(&scratch, &token, "POST /api/v1/actions", UNFINISHED_BODY);
    assert_has(&status_line(&stalled), "408");
    let bytes = (512 << 10) + 1;
    let long = format!("Content-Length: {bytes}\r\n\r\n{}", " ".repeat(bytes));
    assert_has(&status_line(&send_raw(&scratch, &token, "POST /api/v1/actions", &long)), "413");
}

#[test]
fn one_browsers_streams_leave_room_for_the_operator_and_other_browsers() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let operator = daemon.token("token");
    let [greedy, modest] = [(); 2].map(|()| {
        let request = daemon.request("POST", "/api/v1/sessions").bearer_auth(&operator);
        request.send().unwrap().json::<Value>().unwrap()["token"].as_str().unwrap().to_owned()
    });
    let follow = |token: &str| send_raw(&scratch, token, "GET /api/v1/live", "\r\n");
    let held: Vec<_> = (0..16).map(|_| follow(&greedy)).collect();
    for stream in &held {
        assert_has(&status_line(stream), "200");
    }
    assert_has(&status_line(&follow(&greedy)), "429");
    for token in [&modest, &operator] {
        assert_has(&status_line(&follow(token)), "200");
    }
}

#[test]
fn a_burst_beyond_a_tokens_share_waits_its_turn() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    let token = daemon.token("agent-token");
    let ask = |_| send_raw(&scratch, &token, "GET /api/v1/watches", "\r\n");
    let burst: Vec<_> = (0..100).map(ask).collect();
    for client in &burst {
        assert_has(&status_line(client), "200");
    }
}
