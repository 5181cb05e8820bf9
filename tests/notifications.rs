//! From a line or a request to a message, against the webhook stand-ins.

use picket_test_servers::webhook::{
    Fault, KEY, Request, Service, Settings, THREAD, TOKEN, Webhook,
};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::targets::game;
use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually, pack};

const RULES: &str = r#"
[[rule]]
id = "broke"
pattern = '^broke (?<what>\S+)(?: license:(?<license>\w+))?'
key = "{what}"
summary = "Broken: {what}"
"#;

fn scratch(channels: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.log", "").write("packs/p.toml", pack("p", RULES));
    scratch.write("picket.toml", format!("{CONFIG}{channels}"));
    scratch
}

#[track_caller]
fn await_taken(hook: &Webhook, count: usize) -> Vec<Request> {
    eventually("messages arrive", || Some(hook.taken()).filter(|all| all.len() >= count))
}

#[track_caller]
fn await_channel(daemon: &Daemon, key: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    eventually(key, || {
        Some(daemon.status()["channels"][0].clone()).filter(|channel| channel[key] == value)
    })
}

fn bodies(requests: Vec<Request>) -> Vec<Value> {
    requests.into_iter().map(|request| request.body).collect()
}

#[test]
fn each_service_gets_an_incident_redacted_and_disarmed() {
    use Service::*;
    let hooks = [OpenClaw, WeCom, Discord, Slack, Plain].map(Webhook::start);
    let scratch = scratch(&hooks.each_ref().map(Webhook::config).concat());
    let _daemon = Daemon::start(&scratch);
    let line =
        format!("broke door @everyone ``` 203.0.113.9 {KEY} {TOKEN} {}\n", "汉".repeat(3000));
    scratch.append("app.log", &line);
    let sent = hooks.each_ref().map(|hook| await_taken(hook, 1).remove(0));
    for request in &sent {
        assert_has(&request.text, "Broken: door");
        assert_has(&request.text, "[ip] [secret] [secret]");
    }
    assert!(sent[..4].iter().all(|request| !request.text.contains("@everyone")));
    assert_eq!(sent[2].body["allowed_mentions"], json!({ "parse": [] }));
    let plain = &sent[4].body;
    assert_eq!(
        json!([plain["event"], plain["severity"], plain["target"], plain["incident"], plain["id"]]),
        json!(["incident", "error", "app", 1, sent[4].idempotency_key])
    );
}

#[test]
fn an_outage_across_a_kill_loses_nothing_and_delays_no_other_channel() {
    let mut hook = Webhook::start(Service::Plain);
    let other = Webhook::start(Service::Discord);
    hook.go_down();
    let scratch = scratch(&(hook.config() + &other.config()));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke a\nbroke b\n");
    await_taken(&other, 2);
    await_channel(&daemon, "state", "retrying");
    let shown = daemon.await_status("2 waiting");
    assert_has(&shown, "cannot connect");
    daemon.stop(Signal::KILL);
    scratch.append("app.log", "broke c\n");
    let daemon = Daemon::start(&scratch);
    await_channel(&daemon, "waiting", 3);
    hook.come_back();
    await_channel(&daemon, "waiting", 0);
    assert_eq!(column(&bodies(hook.taken()), "title"), ["Broken: a", "Broken: b", "Broken: c"]);
    assert!(!(scratch.read("daemon.err") + &shown).contains(KEY));
}

#[test]
fn openclaw_gets_the_same_key_and_body_after_a_rate_limit_and_a_kill() {
    let hook = Webhook::start(Service::OpenClaw);
    hook.fail_next(Fault::RateLimited(1));
    hook.fail_next(Fault::Hangs);
    let scratch = scratch(&(hook.config() + "agent_id = 'ops'\nchannel = 'telegram'\nto = '7'"));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke a\n");
    await_taken(&hook, 1);
    daemon.stop(Signal::KILL);
    let _daemon = Daemon::start(&scratch);
    await_taken(&hook, 2);
    let sent: Vec<_> = hook
        .requests()
        .into_iter()
        .map(|request| (request.idempotency_key.unwrap(), request.body))
        .collect();
    assert_eq!(sent, [sent[0].clone(), sent[0].clone(), sent[0].clone()]);
    assert_eq!((&sent[0].1["agentId"], &sent[0].1["to"]), (&json!("ops"), &json!("7")));
}

#[test]
fn a_corrected_url_gets_what_was_waiting() {
    let hook = Webhook::start(Service::WeCom);
    let scratch = scratch(&hook.config().replace(KEY, "mistyped"));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke a\n");
    let channel = await_channel(&daemon, "state", "refused");
    assert_has(channel["last_error"].as_str().unwrap(), "93000");
    scratch.write("picket.toml", format!("{CONFIG}{}", hook.config()));
    assert_has(&await_taken(&hook, 1)[0].text, "Broken: a");
}

#[test]
fn a_discord_forum_gets_what_was_waiting_once_its_thread_is_named() {
    let hook = Webhook::start(Service::Discord);
    hook.set(Settings { is_forum: true, ..Settings::default() });
    let scratch = scratch(&hook.config());
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke a\n");
    let channel = await_channel(&daemon, "state", "refused");
    assert_has(channel["last_error"].as_str().unwrap(), "add `?thread_id=`");
    let in_thread = |id: &str| hook.config().replace(KEY, &format!("{KEY}?thread_id={id}"));
    scratch.write("picket.toml", format!("{CONFIG}{}", in_thread("7")));
    daemon.await_status("check the `thread_id`");
    scratch.write("picket.toml", format!("{CONFIG}{}", in_thread(THREAD)));
    assert_has(&await_taken(&hook, 1)[0].text, "Broken: a");
}

#[test]
fn openclaw_wakes_the_owners_own_session() {
    let hook = Webhook::start(Service::OpenClaw);
    let allowed = Settings { allows_session_keys: true, ..Settings::default() };
    hook.set(Settings { has_session_prefixes: true, ..allowed });
    let scratch = scratch(&(hook.config() + "forward_session_key = true"));
    let daemon = Daemon::start(&scratch);
    let fail = || {
        let task = json!({ "argv": ["false"], "cwd": "/", "retries": 0, "session_key": "agent:main:main" });
        let request = daemon.request("POST", "/api/v1/tasks").bearer_auth(daemon.token("token"));
        request.json(&task).send().unwrap().error_for_status().unwrap();
    };
    fail();
    assert_eq!(await_taken(&hook, 1)[0].session.as_deref(), Some("agent:main:main"));
    hook.set(allowed);
    fail();
    daemon
        .await_status("hint: set the gateway's hooks.allowRequestSessionKey and hooks.allowedSess");
}

#[test]
fn an_approval_says_how_to_answer_and_is_not_sent_once_answered() {
    let mut hook = Webhook::start(Service::Plain);
    hook.go_down();
    let (server, scratch) = game(&hook.config());
    server.add_player(1, "Ann");
    let daemon = Daemon::start(&scratch);
    let ask =
        |resource| daemon.act(&["resource.restart", resource, "--agent", "--reason", "it hangs"]);
    let denied = ask("resource=bank")["id"].to_string();
    eventually("players are known", || daemon.approvals()[0]["players"]["count"].as_u64());
    daemon.ask(&["deny", &denied]);
    let id = ask("resource=shop")["id"].clone();
    hook.come_back();
    let text = await_taken(&hook, 1).remove(0).text;
    let parts = [
        "Approval needed to restart the resource shop",
        "An agent asks for this, and says: it hangs",
        "Command: ensure shop",
        "1 player online",
        "It expires at ",
        "minutes after it was asked for",
        &format!("picket deny {id}"),
    ];
    for part in &parts {
        assert_has(&text, part);
    }
    assert_has(&text, &format!("picket approve {id}"));
}

#[test]
fn incidents_can_be_acknowledged_silenced_and_resolved() {
    let hook = Webhook::start(Service::Plain);
    let scratch = scratch(&hook.config());
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke a\n");
    await_taken(&hook, 1);
    assert_eq!(daemon.ask(&["ack", "1"]).stdout, "Incident 1 is acknowledged.\n");
    assert_has(&daemon.ask(&["silence", "1", "2h"]).stdout, "is silenced until");
    scratch.append("app.log", "broke a\n");
    daemon.await_count("broke", 2);
    assert_has(&daemon.ask(&["alerts"]).stdout, "2  silenced");
    daemon.ask(&["resolve", "1"]);
    scratch.append("app.log", "broke a\n");
    assert_eq!(column(&bodies(await_taken(&hook, 2)), "incident"), ["1", "2"]);
    assert_eq!(column(&daemon.alerts(), "state"), ["open", "resolved"]);
    assert_has(&daemon.ask(&["ack", "1"]).stderr, "incident 1 is resolved");
    assert_has(&daemon.ask(&["resolve", "9"]).stderr, "there is no incident 9");
}

#[test]
fn an_agent_reads_redacted_incidents_and_cannot_silence_them() {
    let scratch = scratch("");
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke ann@example.com license:0a1b2c3d4e5f\n");
    daemon.await_count("broke", 1);
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let url = format!("http://{}/api/v1/incidents/1", scratch.read("state/address"));
    let token = |file| scratch.read(file).trim().to_owned();
    let read = |file| client.get(&url).bearer_auth(token(file)).send().unwrap().text().unwrap();
    let operators = read("state/token");
    let agents = read("state/agent-token");
    assert_has(&agents, "broke [email] license:[player]");
    for private in ["ann@example.com", "0a1b2c3d4e5f"] {
        assert!(operators.contains(private) && !agents.contains(private), "{agents}");
    }
    for verb in ["ack", "silence", "resolve"] {
        let request = client.post(format!("{url}/{verb}")).bearer_auth(token("state/agent-token"));
        assert_eq!(request.json(&json!({ "duration": "1m" })).send().unwrap().status(), 403);
    }
}

#[test]
fn doctor_sends_nothing_and_a_test_follows_no_redirect_and_shows_no_url() {
    let mut hook = Webhook::start(Service::Slack);
    let scratch = scratch(&hook.config());
    let run = |words: &[&str]| scratch.run(&[words, &["--config", "picket.toml"]].concat());
    assert_has(&run(&["doctor"]).stdout, "slack takes connections");
    assert!(hook.requests().is_empty());
    for (status, said) in [(307, "follows no redirect"), (404, "404 Cannot POST")] {
        hook.fail_next(Fault::Status(status));
        let ran = run(&["notify", "test"]);
        assert_has(&ran.stdout, said);
        assert_eq!((ran.code, ran.stdout.contains(KEY)), (Some(1), false));
    }
    assert_eq!(run(&["notify", "test", "slack"]).stdout, "slack: delivered\n");
    assert_eq!(hook.requests().len(), 3);
    assert_has(&run(&["notify", "test", "slak"]).stderr, "did you mean `slack`?");
    hook.go_down();
    assert_has(&run(&["doctor"]).stdout, "cannot connect to slack");
}

#[test]
fn a_mistake_in_a_channel_is_named_without_its_url() {
    let hook = Webhook::start(Service::Slack);
    for (channels, said) in [
        (hook.config().repeat(2), "two channels are named `slack`"),
        (hook.config().replace("http", "ftp"), "this is not a web address"),
        (hook.config() + "targets = ['ap']", "did you mean `app`?"),
        (hook.config() + "agent_id = 'a'", "only openclaw takes"),
        (hook.config().replace("slack", "openclaw"), "OPENCLAW_HOOKS_TOKEN"),
    ] {
        let scratch = scratch(&channels);
        let mut doctor = scratch.command(&["doctor", "--config", "picket.toml"]);
        let stderr = doctor.env_remove("OPENCLAW_HOOKS_TOKEN").output().unwrap().stderr;
        let stderr = String::from_utf8(stderr).unwrap();
        assert_has(&stderr, said);
        assert!(!stderr.contains(KEY));
    }
}

#[test]
fn an_approval_links_to_the_dashboard_outside_the_quoted_text() {
    let hooks = [Service::Discord, Service::Plain].map(Webhook::start);
    let (_server, scratch) = game(&hooks.each_ref().map(Webhook::config).concat());
    let config = scratch.read("picket.toml");
    scratch.write("picket.toml", format!("public_url = 'https://ops.example/picket'\n{config}"));
    let daemon = Daemon::start(&scratch);
    let id = daemon.act(&["resource.stop", "resource=shop"])["id"].clone();
    let link = format!("https://ops.example/picket/#/approvals/{id}");
    let [chat, plain] = hooks.each_ref().map(|hook| await_taken(hook, 1).remove(0).body);
    assert!(chat["content"].as_str().unwrap().ends_with(&format!("```\n{link}")), "{chat}");
    assert_eq!(plain["link"], link);
}
