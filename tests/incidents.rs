//! An incident's life in the real daemon, against real servers where they run here.

use picket_test_servers::fxserver::{FxServer, Resource};
use picket_test_servers::mariadb::MariaDb;
use picket_test_servers::webhook::{Service, Webhook};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::targets::{START_FAILED, database, log, rcon, target};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually, pack};

const GATE: &str = r#"
[[rule]]
id = "jammed"
pattern = '^gate (?<gate>\w+) is jammed'
key = "{gate}"
summary = "Gate {gate} is jammed"

[[rule.ending]]
pattern = '^gate (?<gate>\w+) is free'
all_clear = "Gate {gate} is free"
"#;

/// Waits until there are this many, and fails if there are more.
#[track_caller]
pub fn await_messages(hook: &Webhook, count: usize) -> Vec<Value> {
    let bodies = eventually("messages arrive", || {
        let mut bodies: Vec<Value> = hook.taken().into_iter().map(|request| request.body).collect();
        // A message whose answer a kill has cut off is sent again, with the same id.
        bodies.dedup_by_key(|body| body["id"].clone());
        (bodies.len() >= count).then_some(bodies)
    });
    assert_eq!(bodies.len(), count, "{bodies:#?}");
    bodies
}

fn incident(daemon: &Daemon, rule: &str) -> Value {
    daemon.alerts().into_iter().find(|incident| incident["rule"] == rule).unwrap()
}

#[test]
fn a_server_that_comes_back_while_picket_is_killed_gets_its_all_clear() {
    let hook = Webhook::start(Service::Plain);
    let server = FxServer::start();
    let scratch = Scratch::new();
    scratch
        .write("fx.log", "")
        .write("picket.toml", target(&[&log("fx.log"), &rcon(&server), &hook.config()]));
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("game", "up");
    daemon.await_connector("rcon", "up");
    server.set_online(false);
    let alarm = await_messages(&hook, 1).remove(0);
    assert_eq!(
        json!([alarm["title"], alarm["severity"]]),
        json!(["The server is down", "critical"])
    );
    daemon.await_count("connector-down", 2);
    let down = incident(&daemon, "server-down");
    eventually("the ports are listed under it", || {
        let mut ports =
            daemon.alerts().into_iter().filter(|incident| incident["rule"] == "connector-down");
        ports.all(|port| port["caused_by"] == down["id"]).then_some(())
    });

    daemon.stop(Signal::KILL);
    server.set_online(true);
    let daemon = Daemon::start(&scratch);
    let all_clear = await_messages(&hook, 2).remove(1);
    assert_eq!(
        json!([all_clear["event"], all_clear["title"], all_clear["incident"]]),
        json!(["recovery", "The server is up again", down["id"]])
    );
    eventually("all have recovered", || {
        (column(&daemon.alerts(), "resolved_by") == ["recovery"; 3]).then_some(())
    });
}

#[test]
fn a_real_database_that_stops_is_one_message_with_its_scripts_and_one_all_clear() {
    let hook = Webhook::start(Service::Plain);
    let mut mariadb = MariaDb::start();
    let scratch = Scratch::new();
    scratch
        .write("fx.log", "")
        .write("picket.toml", target(&[&log("fx.log"), &database(&mariadb), &hook.config()]));
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("mariadb", "up");
    mariadb.stop();
    daemon.await_count("connector-down", 1);
    let failures = (1..=8).map(|script| {
        format!("[{:>20}] SCRIPT ERROR: @job{script}/server.lua:3: attempt to index a nil value (local 'row')\n", format!("script:job{script}"))
    });
    scratch.append("fx.log", &failures.collect::<String>());
    let alarm = await_messages(&hook, 1).remove(0);
    assert_eq!(alarm["title"], "The database does not answer");
    assert_has(
        &alarm["details"].to_string(),
        "8 resources: job1, job2, job3, job4, job5, job6, job7, job8.",
    );
    mariadb.restart();
    assert_eq!(await_messages(&hook, 2)[1]["title"], "The database answers again");
    assert_eq!(column(&daemon.alerts(), "resolved_by"), ["recovery"; 9]);
}

#[test]
fn a_resource_that_picket_restarts_is_one_message_and_ends_by_that_action() {
    let hook = Webhook::start(Service::Plain);
    let server = FxServer::start();
    let scratch = Scratch::new();
    scratch
        .write("fx.log", "")
        .write("picket.toml", target(&[&log("fx.log"), &rcon(&server), &hook.config()]));
    server.log_to(scratch.path("fx.log"));
    server.set_resource("shop", Resource::Stopped);
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", START_FAILED);
    assert_eq!(await_messages(&hook, 1)[0]["title"], "shop did not start. Picket has mended it");
    assert_eq!(incident(&daemon, "resource-start-failed")["resolved_by"], "action");
}

#[test]
fn an_escalation_is_the_only_alarm_and_ends_when_the_resource_starts() {
    let hook = Webhook::start(Service::Plain);
    let server = FxServer::start();
    let scratch = Scratch::new();
    scratch
        .write("fx.log", "")
        .write("picket.toml", target(&[&log("fx.log"), &rcon(&server), &hook.config()]));
    server.set_resource("shop", Resource::Failing);
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", START_FAILED);
    assert_eq!(await_messages(&hook, 1)[0]["event"], "escalation");
    daemon.await_count("gave-up", 1);
    scratch.append("fx.log", "[           resources] Started resource shop\n");
    assert_eq!(await_messages(&hook, 2)[1]["title"], "shop is running again");
    assert_eq!(column(&daemon.alerts(), "state"), ["resolved"; 2]);
}

#[test]
fn a_pattern_pack_ends_its_own_incident_across_a_kill_and_a_cut_line_does_not() {
    let hook = Webhook::start(Service::Plain);
    let scratch = Scratch::new();
    scratch
        .write("app.log", "")
        .write("packs/p.toml", pack("p", GATE))
        .write("picket.toml", format!("{CONFIG}{}", hook.config()));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "gate north is jammed\n");
    daemon.await_count("jammed", 1);
    // Its notice is still waiting.
    daemon.stop(Signal::KILL);
    let daemon = Daemon::start(&scratch);
    assert_eq!(await_messages(&hook, 1)[0]["title"], "Gate north is jammed");
    scratch.append(
        "app.log",
        &format!("gate south is free\ngate north is free {}\n", "x".repeat(20_000)),
    );
    daemon.await_lines(2);
    assert_eq!(incident(&daemon, "jammed")["state"], "open");
    scratch.append("app.log", "gate north is free\n");
    assert_eq!(await_messages(&hook, 2)[1]["title"], "Gate north is free");
}

#[test]
fn an_untrusted_pack_neither_ends_nor_hides_the_incidents_of_another() {
    let hook = Webhook::start(Service::Plain);
    let scratch = Scratch::new();
    let rule = "[[rule]]\nid = 'own'\npattern = '^own'\nsummary = 'Own'\nseverity = 'critical'\nabout = 'database'\n\
        [[rule.ending]]\npattern = '^mended'";
    scratch
        .write("app.log", "")
        .write("packs/p.toml", pack("p", rule))
        .write("picket.toml", format!("{CONFIG}{}", hook.config()));
    let daemon = Daemon::start(&scratch);
    scratch
        .append("app.log", "own\n[         script:bank] SCRIPT ERROR: @bank/server.lua:3: boom\n");
    await_messages(&hook, 2);
    scratch.append("app.log", "[      script:oxmysql] Unable to establish a connection to the database (ECONNREFUSED)!\n\n\nmended\n");
    eventually("its own incident ends", || {
        (incident(&daemon, "own")["state"] == "resolved").then_some(())
    });
    daemon.await_count("db-connection-lost", 1);
    assert_eq!(incident(&daemon, "db-connection-lost")["state"], "open");
}

#[test]
fn a_log_that_cannot_be_read_recovers_when_it_can() {
    let hook = Webhook::start(Service::Plain);
    let scratch = Scratch::new();
    scratch
        .write("app.log/in-the-way", "")
        .write("picket.toml", format!("{CONFIG}{}", hook.config()));
    let daemon = Daemon::spawn(&scratch);
    assert_has(await_messages(&hook, 1)[0]["title"].as_str().unwrap(), "Picket cannot read");
    scratch.rename("app.log", "moved");
    scratch.write("app.log", "");
    assert_eq!(await_messages(&hook, 2)[1]["event"], "recovery");
    assert_eq!(incident(&daemon, "log-unreadable")["resolved_by"], "recovery");
}
