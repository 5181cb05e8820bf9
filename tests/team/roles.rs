//! Every route of the table, as every role and out of scope.
//!
//! The routes come from the daemon's own description, so a new one is tried at once. What each
//! role may do is stated here, so that the table cannot vouch for itself.

use std::io::{BufRead, BufReader};

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::{answer, text};
use crate::support::{Daemon, Scratch, assert_has, column, eventually, pack};

const ROLES: [&str; 3] = ["viewer", "staff", "admin"];

/// Any other GET is for viewers, and any other change for admins.
const FOR_STAFF: [&str; 21] = [
    "POST actions",
    "POST actions/{id}/dismiss",
    "POST actions/{id}/undo",
    "POST approvals/{id}/approve",
    "POST approvals/{id}/deny",
    "POST ask",
    "POST clusters/{id}/draft",
    "POST clusters/{id}/explain",
    "POST explain",
    "POST folder-check",
    "POST incidents/{id}/ack",
    "DELETE incidents/{id}/ack",
    "POST incidents/{id}/fix",
    "POST incidents/{id}/resolve",
    "POST incidents/{id}/silence",
    "POST maintenance",
    "POST mutes",
    "DELETE mutes/{id}",
    "POST tasks/{id}/cancel",
    "DELETE watches/{id}",
    "POST watches/{id}/stop",
];
const READ_BY_ADMINS: [&str; 7] = [
    "GET model-calls",
    "GET model-calls/{id}",
    "GET packs",
    "GET packs/{id}",
    "GET settings",
    "GET settings/{id}",
    "GET users",
];
const FOR_NO_USER: [&str; 4] =
    ["POST sessions", "POST tickets", "GET invitation", "POST invitation"];
const SIGN_OUT: &str = "DELETE sessions";
const OWN_PASSWORD: &str = "POST password";
const FOR_NO_BROWSER: [&str; 5] =
    ["POST actions", "POST task-reports", "POST tasks", "POST users/{id}/token", "POST watches"];

/// A user who is limited to targets may use only the routes that start with these.
const BY_TARGET: [&str; 18] = [
    "actions",
    "activity",
    "approvals",
    "audit",
    "folder-check",
    "history",
    "incidents",
    "kinds",
    "lines",
    "live",
    "maintenance",
    "me",
    "mutes",
    "password",
    "sessions",
    "shadow",
    "status",
    "timeline",
];

/// Nothing that holds either word may reach a user of `rp`.
const OTHER: &str = "vault";
const OTHERS_TEXT: &str = "zebra";
const JAM: &str = "[[rule]]\nid = 'jam'\npattern = 'jam (?<it>.+)'\nkey = '{it}'\nseverity = 'error'\nsummary = 'Jam {it}'";

struct Route {
    /// Such as `GET incidents/{id}`.
    name: String,
    operation: Value,
}

/// Signing out comes last, as it ends the sessions.
fn routes(daemon: &Daemon) -> Vec<Route> {
    let mut routes = Vec::new();
    for (path, item) in daemon.json("openapi.json")["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let name = format!("{} {}", method.to_uppercase(), path.trim_start_matches("/api/v1/"));
            routes.push(Route { name, operation: operation.clone() });
        }
    }
    routes.sort_by_key(|route| route.name == SIGN_OUT);
    for name in [&FOR_STAFF[..], &READ_BY_ADMINS, &FOR_NO_USER, &FOR_NO_BROWSER].concat() {
        assert!(routes.iter().any(|route| route.name == name), "{name} has gone");
    }
    routes
}

impl Route {
    /// A place in [`ROLES`].
    fn least_role(&self) -> usize {
        match self.name.as_str() {
            name if FOR_STAFF.contains(&name) => 1,
            name if READ_BY_ADMINS.contains(&name) => 2,
            name if name.starts_with("GET") || [SIGN_OUT, OWN_PASSWORD].contains(&name) => 0,
            _ => 2,
        }
    }

    fn is_by_target(&self) -> bool {
        BY_TARGET.contains(&self.name.split([' ', '/']).nth(1).unwrap())
    }

    fn is_for_browsers(&self) -> bool {
        !FOR_NO_BROWSER.contains(&self.name.as_str())
    }

    fn takes(&self, parameter: &str) -> Option<&Value> {
        self.operation["parameters"].as_array()?.iter().find(|known| known["name"] == parameter)
    }

    /// A valid request about this target, whose incident, action and mute all have this id.
    fn about(&self, daemon: &Daemon, token: &str, target: &str, id: u32) -> RequestBuilder {
        let request = daemon.with(token, &self.name.replace("{id}", &id.to_string()));
        match self.name.as_str() {
            "POST actions" => request.json(&json!({ "target": target, "kind": "status.machine" })),
            "POST maintenance" => request.json(&json!({ "target": target, "duration": "1m" })),
            "POST mutes" => request.json(&json!({ "target": target, "rule": "jam" })),
            "POST incidents/{id}/silence" => request.json(&json!({ "duration": "1m" })),
            "POST incidents/{id}/fix" => request.json(&json!({ "digest": "of no fix" })),
            "POST folder-check" => request.json(&json!({ "target": target })),
            _ if self.takes("target").is_some() => request.query(&[("target", target)]),
            _ => request,
        }
    }
}

fn two_targets() -> Scratch {
    let target = |name: &str| {
        format!(
            "[[target]]\nname = '{name}'\nroot = 'data'\nhealth = {{ every = '1s', machine = true }}\n\
             log = [{{ path = '{name}.log' }}]\n\
             action = [{{ name = 'sweep', argv = ['echo', 'swept {name}'] }}]\n"
        )
    };
    let head = "state_dir = 'state'\nlisten = '127.0.0.1:0'\n[packs.next]\nshadow = true\n";
    let watch = format!(
        "[[watch]]\nid = '{OTHERS_TEXT}'\nargv = ['echo', 'jam {OTHERS_TEXT}']\ncwd = '.'\n"
    );
    let scratch = Scratch::new();
    scratch.write("picket.toml", [head, &target(OTHER), &target("rp")].concat());
    scratch.write("watch.toml", watch).write("vault.log", "").write("rp.log", "");
    scratch.write("data/readme.txt", "");
    scratch.write("packs/shop.toml", pack("shop", JAM)).write("packs/next.toml", pack("next", JAM));
    scratch
}

/// Gives the other target one of everything with the id 1, and `rp` the same with the id 2. Then
/// come a job, an ended incident and an error, which are not `rp`'s either.
fn fill(scratch: &Scratch, daemon: &Daemon) {
    for (count, target, words) in [(1, OTHER, OTHERS_TEXT), (2, "rp", "till")] {
        scratch.append(&format!("{target}.log"), &format!("jam {words}\n"));
        daemon.await_count("jam", count);
        let asked = daemon.ask(&["act", target, "sweep", "--json"]).findings().remove(0);
        assert_eq!((&asked["id"], &asked["state"]), (&json!(count), &json!("pending")));
        let mute = json!({ "target": target, "resource": words });
        let muted = answer(daemon.with(&daemon.token("token"), "POST mutes").json(&mute)).1;
        assert_eq!(muted["id"], count);
    }
    scratch.append("vault.log", "jam zebra two\n");
    daemon.await_count("jam", 3);
    daemon.ask(&["resolve", "3", "--json"]).findings();
    scratch.append("picket.toml", &scratch.read("watch.toml"));
    scratch.write("packs/zebra.toml", "not a pack");
    scratch.write(
        "packs/other.toml",
        pack(OTHERS_TEXT, "[[rule]]\nid = 'a'\ntext = 'never'\nsummary = 's'"),
    );
    daemon.await_count("jam", 4);
    eventually("that pack is on the timeline", || {
        daemon.json("timeline?target=rp").to_string().contains(OTHERS_TEXT).then_some(())
    });
    daemon.await_status("zebra.toml");
    eventually("both are sampled", || {
        let targets = column(daemon.json("history")["series"].as_array()?, "target");
        [OTHER, "rp"].iter().all(|name| targets.iter().any(|target| target == name)).then_some(())
    });
}

/// All of an answer, or of a stream what comes before it first falls quiet.
fn body(response: Response) -> String {
    let lines = BufReader::new(response).lines().map(Result::unwrap).enumerate();
    let is_news = |(index, line): &(usize, String)| *index == 0 || line != r#"{"type":"waiting"}"#;
    lines.take_while(is_news).map(|(_, line)| line).collect()
}

#[test]
fn every_route_admits_just_the_roles_that_it_should() {
    let scratch = two_targets();
    let daemon = Daemon::start(&scratch);
    let mut callers = Vec::new();
    for (rank, role) in ROLES.iter().enumerate() {
        for (suffix, limit) in [("all", ""), ("rp", " --target rp")] {
            let name = format!("{role}-{suffix}");
            let token = daemon.token_of_new(&name, &format!("{role}{limit}"));
            for (in_browser, token) in [(true, daemon.session_of(&name)), (false, token)] {
                callers.push((rank, !limit.is_empty(), in_browser, token));
            }
        }
    }
    let invitation = text(&daemon.user("add guest --role admin")["invitation"]);
    for route in routes(&daemon) {
        let name = route.name.as_str();
        let status =
            |token| route.about(&daemon, token, "rp", 999).send().unwrap().status().as_u16();
        assert_eq!(status(&invitation) != 403, name.ends_with(" invitation"), "{name}");
        for (rank, is_limited, in_browser, token) in &callers {
            let may = !FOR_NO_USER.contains(&name)
                && *rank >= route.least_role()
                && (!is_limited || route.is_by_target())
                && (!in_browser || route.is_for_browsers());
            let expected: &[u16] = if may { &[200, 404, 415] } else { &[403] };
            let status = status(token);
            let who = (ROLES[*rank], is_limited, in_browser);
            assert!(expected.contains(&status), "{name} as {who:?}: {status}");
        }
        if !FOR_NO_USER.contains(&name) {
            assert_eq!(route.operation["x-role"], ROLES[route.least_role()], "{name}");
            assert_eq!(route.operation["x-all-targets"], !route.is_by_target(), "{name}");
        }
    }
}

#[test]
fn no_route_shows_or_changes_another_target() {
    let scratch = two_targets();
    let daemon = Daemon::start(&scratch);
    fill(&scratch, &daemon);
    let operator = daemon.token("token");
    let is_leak = |shown: &str| shown.contains(OTHER) || shown.contains(OTHERS_TEXT);
    let state = || {
        let routes = ["incidents/1", "actions?target=vault", "audit?target=vault", "mutes"];
        (routes.map(|route| daemon.json(route)), daemon.json("status")["target_states"].clone())
    };
    let before = state();
    let routes = routes(&daemon);
    for role in ROLES {
        let token = daemon.token_of_new(role, &format!("{role} --target rp"));
        for route in &routes {
            let name = route.name.as_str();
            let unfiltered =
                |token| body(daemon.with(token, &name.replace("{id}", "1")).send().unwrap());
            let shown = unfiltered(&token);
            assert!(!is_leak(&shown), "{name} as {role}: {shown}");

            let names_target = route.takes("target").is_some()
                || ["POST actions", "POST folder-check", "POST maintenance", "POST mutes"]
                    .contains(&name);
            let refusal = |target, id| answer(route.about(&daemon, &token, target, id));
            if names_target || name.contains("{id}") {
                // It cannot even be told from one that does not exist.
                let (status, real) = refusal(OTHER, 1);
                let (same, unreal) = refusal("nothing", 999);
                let unreal = unreal.to_string().replace("nothing", OTHER).replace("999", "1");
                assert!(matches!(status, 403 | 404), "{name} as {role}: {status}");
                assert_eq!((status, real.to_string()), (same, unreal), "{name} as {role}");
            }
            // The checks above mean something only if there was something to leak.
            let holds_no_name = [
                "GET activity",
                "GET audit/probes",
                "GET folder-check",
                "GET kinds",
                "GET lines",
                "GET me",
            ];
            let is_read =
                name.starts_with("GET") && (route.is_by_target() || name == "GET /metrics");
            if role == "viewer" && is_read && !holds_no_name.contains(&name) {
                assert!(is_leak(&unfiltered(&operator)), "{name}");
                assert!(
                    shown.contains("\"rp\"") || name.contains("{id}") || !route.is_by_target(),
                    "{name}: {shown}"
                );
            }
        }

        let read = |route: &str| answer(daemon.with(&token, &format!("GET {route}"))).1;
        for route in [
            "incidents?q=zebra",
            "incidents?q=vault",
            "incidents/2/story",
            "history?within=1h",
            "actions?incident=1",
            "audit?action=1",
        ] {
            assert!(!is_leak(&read(route).to_string()), "{route}");
        }
        assert_eq!(read("incidents?q=jam&limit=1")["incidents"][0]["id"], 2);
        assert_eq!(
            ["jam", "zebra"]
                .map(|word| read(&format!("incidents?q={word}&total=true"))["total"].clone()),
            [1, 0]
        );
        let total = |route| {
            read(route)["counts"].as_array().unwrap().iter().filter_map(Value::as_u64).sum::<u64>()
        };
        assert_eq!([total("activity"), total("activity?incident=1")], [1, 0]);
        let status = read("status");
        assert_eq!(
            [&status["approvals"], &status["mutes"], &status["incidents"]["open"]],
            [1, 1, 1]
        );
        let mute = answer(daemon.with(&token, "POST mutes").json(&json!({ "incident": 1 })));
        assert!(matches!(mute.0, 403 | 404) && !is_leak(&mute.1.to_string()));
    }
    assert_eq!(state(), before);

    let token = daemon.token_of_new("ana", "staff --target rp");
    for route in routes.iter().filter(|route| route.is_by_target() && route.name != "POST sessions")
    {
        let has_nothing_to_do = ["/deny", "/silence", "/fix", "/undo", "/dismiss"];
        let is_in_vain = has_nothing_to_do.iter().any(|verb| route.name.ends_with(verb));
        let otherwise = if route.name == OWN_PASSWORD { 415 } else { 200 };
        let expected = if is_in_vain { 409 } else { otherwise };
        assert_eq!(
            route.about(&daemon, &token, "rp", 2).send().unwrap().status(),
            expected,
            "{}",
            route.name
        );
    }
}

#[test]
fn every_answer_is_as_its_route_describes_it() {
    let scratch = two_targets();
    let daemon = Daemon::start(&scratch);
    fill(&scratch, &daemon);
    for route in routes(&daemon).iter().filter(|route| route.name != "GET live") {
        let Some(path) = route.name.strip_prefix("GET ").filter(|path| *path != "/metrics") else {
            continue;
        };
        let id = match path.split('/').next().unwrap() {
            "watches" => OTHERS_TEXT,
            "settings" => "target:vault",
            "packs" => "shop.toml",
            _ => "1",
        };
        let query = if route.takes("target").is_some() { "?target=vault" } else { "" };
        let path = path.replace("{id}", id) + query;
        let (status, _) = daemon.send_as(&daemon.token("token"), "GET", &path, &Value::Null);
        let has_none = ["clusters/1", "invitation", "model-calls/1", "tasks/1"].contains(&&*path);
        assert_eq!(status == 200, !has_none, "{path}");
    }
}

#[test]
fn another_targets_unreadable_log_does_not_show_as_not_ready() {
    let scratch = two_targets();
    let daemon = Daemon::start(&scratch);
    let token = daemon.token_of_new("ana", "viewer --target rp");
    std::fs::remove_file(scratch.path("vault.log")).unwrap();
    std::fs::create_dir(scratch.path("vault.log")).unwrap();
    eventually("that log fails", || (daemon.status()["ready"] == false).then_some(()));
    assert_eq!(answer(daemon.with(&token, "GET status")).1["ready"], true);
}

#[test]
fn a_viewer_neither_reads_nor_finds_a_secret() {
    const SECRET: &str = "hunter2-xK9q";
    let scratch = two_targets();
    let daemon = Daemon::start(&scratch);
    let viewer = daemon.token_of_new("vi", "viewer");
    let staff = daemon.token_of_new("ana", "staff");
    scratch.append("rp.log", &format!("jam password={SECRET}\n"));
    daemon.await_count("jam", 1);
    daemon.act(&["file.write", "path=/nowhere/a", &format!("content=password={SECRET}")]);
    let swept = daemon.act_approved(&["sweep"]);

    for route in routes(&daemon).iter().filter(|route| route.name.starts_with("GET")) {
        let shown = body(route.about(&daemon, &viewer, "rp", 1).send().unwrap());
        assert!(!shown.contains(SECRET), "{}: {shown}", route.name);
        if ["GET live", "GET lines", "GET approvals"].contains(&route.name.as_str()) {
            assert_has(&shown, "password=[secret]");
            assert_has(&body(route.about(&daemon, &staff, "rp", 1).send().unwrap()), SECRET);
        }
    }
    let as_agent = |route| daemon.with(&staff, route).header("picket-role", "agent");
    assert_has(&body(as_agent("GET incidents/1").send().unwrap()), "password=[secret]");
    assert_eq!(answer(as_agent("POST actions")).0, 403);
    for (token, is_found) in [(&viewer, false), (&staff, true)] {
        let read = |route: &str| answer(daemon.with(token, &format!("GET {route}"))).1;
        assert_eq!(read("incidents?q=hunter2")["incidents"][0].is_object(), is_found);
        assert_eq!(read("lines?target=rp&contains=hunter2")["lines"][0].is_object(), is_found);
        assert_eq!(read("approvals")["approvals"][0]["digest"].is_string(), is_found);
        assert_eq!(read(&format!("actions/{}", swept["id"]))["output"] != "", is_found);
    }
}

#[test]
fn a_change_of_role_keeps_the_limit_to_targets() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    daemon.user("add ana --role staff --target app");
    assert_eq!(daemon.user("set ana --role viewer")["targets"], json!(["app"]));
    assert_eq!(daemon.user("set ana --role viewer --all-targets")["targets"], json!(null));
}
