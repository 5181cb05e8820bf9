//! How people look at incidents, and handle them.

mod maintenance;
mod mutes;
mod search;

use serde_json::{Value, json};

use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually, pack};

const RULES: &str = r#"
[[rule]]
id = "flood"
pattern = '^flood$'
severity = "error"
summary = "The cellar is flooded"
about = "water"
ending = [{ pattern = '^dry$', all_clear = "The cellar is dry" }]

[[rule]]
id = "short"
pattern = '^short (?<resource>\w+)$'
key = "{resource}"
severity = "error"
summary = "{resource} has shorted"
caused_by = ["water"]

[[rule]]
id = "fire"
pattern = '^fire (?<resource>\w+)$'
key = "{resource}"
severity = "critical"
summary = "{resource} is on fire"

[[rule]]
id = "drip"
pattern = '^drip (?<what>.+)$'
key = "{what}"
severity = "warning"
summary = "Drip in {what}"

[[rule]]
id = "slip"
pattern = '^(?<player>\w+) slips in (?<resource>\w+)$'
key = "all"
severity = "warning"
summary = "{player} slipped"
"#;

/// `more` ends the config, after the target `app`.
fn house(more: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("{CONFIG}\n{more}")).write("app.log", "");
    scratch.write("packs/house.toml", pack("house", RULES));
    scratch
}

/// Waits until the lines have been counted, each as one finding.
#[track_caller]
fn log(scratch: &Scratch, daemon: &Daemon, lines: &[&str]) {
    let total = || daemon.alerts().iter().filter_map(|found| found["count"].as_u64()).sum::<u64>();
    let wanted = total() + lines.len() as u64;
    scratch.append("app.log", &(lines.join("\n") + "\n"));
    eventually("the lines are counted", || (total() >= wanted).then_some(()));
}

/// By id.
fn states(daemon: &Daemon) -> Vec<String> {
    let mut incidents = daemon.alerts();
    incidents.sort_by_key(|incident| incident["id"].as_i64());
    column(&incidents, "state")
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("wanted {part:?} next in:\n{text}")).1;
    }
}

#[track_caller]
fn refusal(daemon: &Daemon, args: &[&str]) -> String {
    let ran = daemon.ask(args);
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""), "{args:?}");
    ran.stderr
}

#[test]
fn what_is_open_and_worst_leads_and_consequences_follow_their_cause() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    let metrics = || daemon.get("/metrics").text().unwrap();
    assert_has(&daemon.ask(&["status"]).stdout, "is watching.\nAll is well.");
    assert_has(&metrics(), "picket_incidents{target=\"app\",severity=\"error\"} 0");

    log(&scratch, &daemon, &["fire attic", "flood", "short lamp", "short oven", "drip hall"]);
    for command in ["status", "alerts"] {
        let shown = daemon.ask(&[command]).stdout;
        assert_in_order(
            &shown,
            &["attic is on fire", "is flooded", "└ oven", "└ lamp", "Drip in hall"],
        );
        assert!(!shown.contains("All is well"), "{shown}");
    }
    let overview = daemon.status()["incidents"].clone();
    assert_eq!(
        (&overview["open"], &overview["worst"][1]["consequence_count"]),
        (&json!(3), &json!(2))
    );
    assert_has(&metrics(), "picket_incidents{target=\"app\",severity=\"error\"} 1");
    assert_has(&daemon.ask(&["alerts", "--search", "lamp"]).stdout, "(short; caused by 2)");
    assert_has(
        &daemon.ask(&["alerts", "3"]).stdout,
        "Due to  The cellar is flooded (incident 2, open)",
    );

    scratch.append("app.log", "dry\n");
    daemon.await_status("recovered");
    let shown = daemon.ask(&["alerts"]).stdout;
    assert_in_order(
        &shown,
        &["Drip in hall", "Ended", "recovered", "is flooded (flood; lasted ", "└ "],
    );
    let parts =
        ["It recovered. It lasted ", "The cellar is dry", "Led to", "has shorted (incident"];
    assert_in_order(&daemon.ask(&["alerts", "2"]).stdout, &parts);
    assert_in_order(
        &daemon.ask(&["report", "2"]).stdout,
        &["It recovered.", "What it led to", "lamp"],
    );

    daemon.ask(&["resolve", "1", "5"]);
    assert_in_order(&daemon.ask(&["status"]).stdout, &["All is well.", "Ended lately", "resolved"]);
}

#[test]
fn an_incident_shows_its_scale_and_the_findings_that_differ_from_its_worst() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    log(&scratch, &daemon, &["ana slips in hall", "bo slips in bath", "bo slips in hall"]);
    let parts = [
        "bo slipped",
        "3 times",
        "2 players; 2 resources: bath, hall",
        "First   warning: ana slipped",
    ];
    assert_in_order(&daemon.ask(&["alerts", "1"]).stdout, &parts);
    let incident = daemon.json("incidents/1");
    assert_eq!(incident["first"]["evidence"][0]["text"], "ana slips in hall");
    assert_eq!((&incident["latest"], &incident["players"]), (&Value::Null, &json!(2)));
}

#[test]
fn a_finding_with_no_source_names_none_and_a_missing_log_is_not_all_well() {
    let scratch = house("[[target.log]]\npath = 'late.log'");
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.ask(&["status"]).stdout, "is watching.\nNo incident is open.");
    std::fs::create_dir(scratch.path("late.log")).unwrap();
    daemon.await_count("log-unreadable", 1);
    assert_has(&daemon.ask(&["alerts", "1"]).stdout, "health/log-unreadable on app\n");
}

#[test]
fn several_are_handled_at_once_and_a_bad_id_hides_nothing() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    log(&scratch, &daemon, &["drip hall", "drip bath", "fire attic"]);
    let ran = daemon.ask(&["ack", "1", "99", "2", "1"]);
    assert_eq!(ran.stdout, "Incident 1 is acknowledged.\nIncident 2 is acknowledged.\n");
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(2), "picket: there is no incident 99\n"));
    assert_eq!(
        column(&daemon.ask(&["silence", "2", "3", "1h", "--json"]).findings(), "id"),
        ["2", "3"]
    );
    assert_eq!(states(&daemon), ["acknowledged", "silenced", "silenced"]);
    daemon.ask(&["silence", "--all", "--search", "attic", "0s"]);

    for (args, why) in [
        (&["resolve"][..], "or --all"),
        (&["resolve", "1", "--all"], "or --all"),
        (&["resolve", "1", "--target", "app"], "go with --all"),
        (&["resolve", "--all", "--search", " "], "give a word"),
        (&["resolve", "--all", "--target", "apq"], "`apq`"),
        (&["silence", "1", "2"], "how long"),
        (&["silence", "2h"], "or --all"),
    ] {
        assert_has(&refusal(&daemon, args), why);
    }
    assert_eq!(states(&daemon), ["acknowledged", "silenced", "open"]);
    let ran = daemon.ask(&["resolve", "--all", "--target", "app", "--search", "drip"]);
    assert_eq!(ran.stdout, "Incident 1 is resolved.\nIncident 2 is resolved.\n");
    assert_eq!(daemon.ask(&["ack", "--all"]).stdout, "Incident 3 is acknowledged.\n");
    assert_has(&daemon.ask(&["ack", "--all"]).stdout, "nothing was changed");
}
