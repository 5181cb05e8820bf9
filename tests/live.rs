//! What the dashboard and Prometheus read: the live stream, trends and metrics.

use std::io::{BufRead, BufReader};

use picket_test_servers::webhook::{Service, Webhook};
use serde_json::{Value, json};

use crate::support::targets::{START_FAILED, game};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually};

fn follow(daemon: &Daemon) -> impl Iterator<Item = Value> + use<> {
    let lines = BufReader::new(daemon.get("/api/v1/live")).lines();
    lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap())
}

fn next(events: &mut impl Iterator<Item = Value>, kind: &str) -> Value {
    events.take(40).find(|event| event["type"] == kind).unwrap()
}

#[test]
fn a_match_follows_its_lines_and_names_its_incident() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "before the viewer\n");
    daemon.await_lines(1);
    let mut events = follow(&daemon);
    assert_eq!(next(&mut events, "lines")["lines"], json!(["before the viewer"]));

    let password = picket_test_servers::fxserver::PASSWORD;
    scratch.append("fx.log", &format!("said {password}\n{START_FAILED}"));
    let lines = next(&mut events, "lines");
    assert_eq!(json!([lines["first_line"], lines["lines"][0]]), json!([2, "said [secret]"]));
    let found = next(&mut events, "match");
    let incident = &daemon.alerts()[0]["id"];
    assert_eq!(
        json!([found["line"], found["rule"], found["incident"], found["source"]]),
        json!([3, "resource-start-failed", incident, lines["source"]])
    );
    let tried = eventually("its action", || {
        daemon.json(&format!("actions?incident={incident}"))["actions"].get(0).cloned()
    });
    assert_eq!(tried["kind"], "resource.restart");
    assert_eq!(daemon.json("actions?incident=99"), json!({"actions": []}));
}

#[test]
fn a_viewer_that_reads_nothing_holds_nothing_up_and_is_told_what_it_missed() {
    const LINES: u64 = 30_000;
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    let mut events = follow(&daemon);
    scratch.append("app.log", "first\n");
    next(&mut events, "lines");
    // This is far more than the sockets' buffers hold.
    scratch.append("app.log", &format!("{}\n", "z".repeat(1000)).repeat(LINES as usize));
    daemon.await_lines(LINES + 1);
    let mut shown = 0;
    let mut skipped = 0;
    while shown + skipped < LINES {
        let lines = &events.next().unwrap()["lines"];
        shown += lines.as_array().map_or(0, |lines| lines.len() as u64);
        skipped += lines.as_u64().unwrap_or(0);
    }
    assert!(shown + skipped == LINES && skipped > 0, "{shown} shown, {skipped} skipped");
}

#[test]
fn findings_and_health_are_kept_over_time_and_shown_to_prometheus() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", &"ERROR the flux is low\n".repeat(3));
    scratch.append("fx.log", "ERROR no tea\n");
    daemon.await_count("error", 4);
    let total = |query: &str| -> u64 {
        let activity = daemon.json(&format!("activity?{query}"));
        activity["counts"].as_array().unwrap().iter().map(|count| count.as_u64().unwrap()).sum()
    };
    let queries = ["", "incident=1", "target=rp&within=7d", "rule=other", "target=other"];
    assert_eq!(queries.map(total), [4, 3, 4, 0, 0]);
    for unfit in ["60", "0s", "8d"] {
        let request = daemon.request("GET", &format!("/api/v1/activity?within={unfit}"));
        assert_eq!(request.bearer_auth(daemon.token("token")).send().unwrap().status(), 400);
    }

    daemon.ask(&["ack", "1"]);
    let ids = |state| {
        column(
            daemon.json(&format!("incidents?state={state}"))["incidents"].as_array().unwrap(),
            "id",
        )
    };
    assert_eq!(
        ["open", "acknowledged", "resolved"].map(ids).map(|ids| ids.concat()),
        ["2", "1", ""]
    );

    let count = |least| {
        daemon.json(&format!("incidents?min_severity={least}"))["incidents"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(["info", "error", "critical"].map(count), [2, 2, 0]);

    eventually("two samples of the players", || {
        let history = daemon.json("history?target=rp");
        let players =
            history["series"].as_array()?.iter().find(|series| series["metric"] == "players")?;
        (players["points"][1]["value"] == 0.0).then_some(())
    });
    let metrics = daemon.get("/metrics").text().unwrap();
    assert_has(&metrics, "picket_connector_up{target=\"rp\",connector=\"game\"} 1");
    assert_has(&metrics, "picket_incidents{target=\"rp\",severity=\"error\"} 2");
    assert_has(&metrics, "fx.log\"} 4");
    assert_has(&metrics, "\npicket_approvals 0");
    drop(server);
}

#[test]
fn a_name_cannot_break_out_of_a_metrics_label() {
    let scratch = Scratch::new();
    scratch.write("picket.toml", CONFIG.replace(r#""app.log""#, r#""a\"} 7\nb.log""#));
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.get("/metrics").text().unwrap(), r#"a\"} 7\nb.log"} 0"#);
}

#[test]
fn a_secret_is_masked_in_an_agents_labels_and_spoils_no_name() {
    let scratch = Scratch::new();
    let hook = Webhook::start(Service::Plain);
    let config = CONFIG.replace("app.log", "picket.log");
    scratch.write("picket.toml", format!("{config}{}\ntoken = 'picket'", hook.config()));
    let daemon = Daemon::start(&scratch);
    let scrape = daemon.request("GET", "/metrics").bearer_auth(daemon.token("agent-token"));
    let metrics = scrape.send().unwrap().text().unwrap();
    assert_has(&metrics, "\npicket_ready 1");
    assert_has(&metrics, "[secret].log\"} 0");
    assert!(!metrics.contains("picket.log"), "{metrics}");
}

#[test]
fn after_a_restart_the_stream_starts_with_the_retained_lines_under_their_numbers() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("app.log", ""));
    for (count, lines) in [(2, "one\ntwo\n"), (3, "three\n")] {
        scratch.append("app.log", lines);
        daemon.await_lines(count);
    }
    drop(daemon);
    scratch.append("app.log", "four\n");
    let daemon = Daemon::start(&scratch);
    let mut events = follow(&daemon);
    let runs = [(); 3]
        .map(|()| next(&mut events, "lines"))
        .map(|run| json!([run["first_line"], run["lines"]]));
    assert_eq!(json!(runs), json!([[1, ["one", "two"]], [3, ["three"]], [4, ["four"]]]));
}
