//! The heartbeat, against a stand-in; and the alert rules and the dashboard, on real Prometheus.

use std::fs;
use std::process::Command;

use picket_test_servers::prometheus::Prometheus;
use picket_test_servers::webhook::{Fault, KEY, Service, Webhook};
use regex::Regex;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::targets::game;
use crate::support::{CONFIG, Daemon, Ran, Scratch, assert_has, eventually, pack, repository};

const RULE: &str = "[[rule]]\nid = 'broke'\npattern = '^broke'\nsummary = 'It broke'";

fn heartbeat(monitor: &Webhook) -> String {
    format!("\n[heartbeat]\nurl = '{}'\nevery = '1s'\n", monitor.url())
}

fn scratch(tables: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.log", "").write("packs/p.toml", pack("p", RULE));
    scratch.write("picket.toml", format!("{CONFIG}{tables}"));
    scratch
}

#[track_caller]
fn await_heartbeat(daemon: &Daemon, state: &str) -> Value {
    eventually(state, || {
        Some(daemon.status()["heartbeat"].clone()).filter(|heartbeat| heartbeat["state"] == state)
    })
}

#[test]
fn the_heartbeat_repeats_and_one_that_is_dropped_is_shown_without_its_address() {
    let monitor = Webhook::start(Service::Plain);
    let scratch = scratch(&heartbeat(&monitor));
    let doctor = scratch.run(&["doctor", "--config", "picket.toml"]);
    assert_has(&doctor.stdout, "the heartbeat's monitor takes connections");
    assert!(monitor.requests().is_empty());
    let daemon = Daemon::start(&scratch);
    eventually("it repeats", || (monitor.taken().len() >= 2).then_some(()));
    assert_eq!(monitor.texts()[0], "");
    monitor.fail_next(Fault::Dropped("OK (not found)"));
    eventually("it is back", || scratch.read("daemon.err").contains("is back").then_some(()));
    assert_has(&scratch.read("daemon.err"), "failing: it answered 200 OK (not found)");
    for _ in 0..100 {
        monitor.fail_next(Fault::Status(404));
    }
    assert_has(await_heartbeat(&daemon, "failing")["error"].as_str().unwrap(), "check `url`");
    assert!(!daemon.await_status("404 Cannot POST").contains(KEY));
    assert!(!scratch.read("daemon.err").contains(KEY));
}

#[test]
fn the_heartbeat_is_withheld_while_no_channel_takes_the_notices() {
    let monitor = Webhook::start(Service::Plain);
    let hook = Webhook::start(Service::Slack);
    let scratch = scratch(&(heartbeat(&monitor) + &hook.config().replace(KEY, "mistyped")));
    let daemon = Daemon::start(&scratch);
    await_heartbeat(&daemon, "ok");
    scratch.append("app.log", "broke\n");
    await_heartbeat(&daemon, "withheld");
    daemon.await_status("notices are waiting, and no channel takes them");
    scratch.write("picket.toml", format!("{CONFIG}{}{}", heartbeat(&monitor), hook.config()));
    await_heartbeat(&daemon, "ok");
    assert_eq!(hook.taken().len(), 1);
}

#[test]
fn the_alert_rules_pass_their_cases_in_promtool() {
    for words in [
        "check rules --lint-fatal packaging/monitoring/alerts.yml",
        "test rules tests/fixtures/alerts-test.yml",
    ] {
        let mut promtool = Command::new("promtool");
        promtool.args(words.split(' ')).current_dir(repository());
        let ran = Ran::from(promtool.output().expect("this test needs promtool"));
        assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    }
}

/// Null while the server is starting.
fn ask(prometheus: &Prometheus, route: &str, query: &[(&str, &str)]) -> Value {
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let answer = client.get(prometheus.api(route)).query(query).send().unwrap();
    let answer: Value = answer.json().unwrap_or_default();
    assert_ne!(answer["status"], "error", "{query:?}: {answer}");
    answer["data"].clone()
}

#[track_caller]
fn await_series(prometheus: &Prometheus, query: &str) -> Vec<Value> {
    eventually(query, || {
        let found = ask(prometheus, "query", &[("query", query)])["result"].as_array().cloned();
        found.filter(|series| !series.is_empty())
    })
}

#[test]
fn prometheus_set_up_by_the_manual_counts_rules_fills_each_panel_and_sees_picket_die() {
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let monitor = Webhook::start(Service::Plain);
    let hook = Webhook::start(Service::Plain);
    let tables = format!("{}{}", heartbeat(&monitor), hook.config());
    let (server, scratch) = game(&tables);
    let config = scratch.read("picket.toml").replace("health.", "health.machine = true\nhealth.");
    let port = format!("[target.game]\naddress = '{}'", server.address());
    scratch.write("picket.toml", format!("packs_dir = 'packs'\n{config}{port}"));
    scratch.write("packs/p.toml", pack("p", RULE));
    let rules = read("packaging/monitoring/alerts.yml");
    scratch.write("given/alerts.yml", &rules);
    let daemon = Daemon::start(&scratch);
    daemon.ask(&["user", "add", "prometheus", "--role", "viewer"]);
    scratch.write("given/token", daemon.ask(&["user", "token", "prometheus"]).stdout);
    let manual = read("docs/monitoring.md");
    let config = manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let config = config
        .replace("/etc/prometheus/picket", scratch.path("given").to_str().unwrap())
        .replace("127.0.0.1:7411", &scratch.read("state/address"));
    let quick = "global: { scrape_interval: 1s, evaluation_interval: 1s }";
    let prometheus = Prometheus::start(&format!("{quick}\n{config}"));

    let findings = r#"picket_findings_total{target="rp", pack="p", rule="broke"}"#;
    await_series(&prometheus, &format!("{findings} == 0"));
    scratch.append("fx.log", &"broke\n".repeat(3));
    await_series(&prometheus, &format!("{findings} == 3"));
    for metric in Regex::new(r"picket_\w+").unwrap().find_iter(&rules) {
        await_series(&prometheus, metric.as_str());
    }
    let dashboard: Value =
        serde_json::from_str(&read("packaging/monitoring/grafana.json")).unwrap();
    let panels = dashboard["panels"].as_array().unwrap();
    assert!(panels.len() > 10);
    for target in panels.iter().flat_map(|panel| panel["targets"].as_array().unwrap()) {
        let values = [
            ("$instance", ".*"),
            ("$target", "rp"),
            ("$__rate_interval", "5m"),
            ("$__range", "6h"),
        ];
        let query = target["expr"].as_str().unwrap().to_owned();
        let query = values.iter().fold(query, |query, (name, value)| query.replace(name, value));
        await_series(&prometheus, &query);
    }

    let alerts = || ask(&prometheus, "alerts", &[])["alerts"].clone();
    eventually("no alert is pending", || (alerts() == json!([])).then_some(()));
    daemon.stop(Signal::KILL);
    await_series(&prometheus, r#"ALERTS{alertname="PicketDown"}"#);
}
