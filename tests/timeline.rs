//! A server's timeline, the history under it, and the check of its folder.

use picket_test_servers::fxserver::Resource;
use picket_test_servers::server_folder::ServerFolder;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::targets::{game, log, target};
use crate::support::{Daemon, Scratch, assert_has, column, eventually, pack};

const FIRE: &str = "[[rule]]\nid = 'fire'\npattern = '^fire$'\nseverity = 'critical'\n\
                    summary = 'Fire'\nending = [{ pattern = '^out$' }]";

#[track_caller]
fn await_entry(daemon: &Daemon, kind: &str, part: &str) -> Value {
    eventually(&format!("the timeline has {kind}: {part}"), || {
        let entries = daemon.described("timeline?target=rp")["entries"].as_array()?.clone();
        let fits = |entry: &Value| entry["kind"] == kind && entry.to_string().contains(part);
        entries.into_iter().find(fits)
    })
}

#[test]
fn boots_outages_changes_and_readings_outlast_a_restart() {
    let (server, scratch) = game("");
    server.add_player(1, "ana");
    let daemon = Daemon::start(&scratch);
    let peak = |daemon: &Daemon, metric: &str| {
        let history = daemon.described("history?target=rp&within=24h");
        assert_eq!(history["step_ms"], 240_000);
        let series =
            history["series"].as_array()?.iter().find(|found| found["metric"] == metric)?;
        series["points"][0]["value"].as_f64()
    };
    eventually("a tick is timed", || peak(&daemon, "tick_ms"));
    server.set_resource("shop", Resource::Running);
    await_entry(&daemon, "resources", "shop started");
    scratch.write("packs/house.toml", pack("house", FIRE));
    await_entry(&daemon, "pack", "The pack house was added");
    scratch.append("picket.toml", "[target.safety]\ndry_run = true\n");
    await_entry(&daemon, "config", "was changed");
    scratch.append("fx.log", "fire\n");
    assert!(await_entry(&daemon, "outage", "Fire")["ended"].is_null());
    scratch.append("fx.log", "out\n║             TXADMIN║ Restarting server: scheduled\n");
    await_entry(&daemon, "starting", "began to start");

    daemon.stop(Signal::TERM);
    server.set_http(false);
    let daemon = Daemon::start(&scratch);
    let entries = eventually("the second start is noted", || {
        let entries = daemon.described("timeline")["entries"].as_array()?.clone();
        (entries[0]["kind"] == "picket").then_some(entries)
    });
    let mut kinds = column(&entries, "kind");
    kinds.retain(|kind| kind != "stopping");
    assert_eq!(kinds, ["picket", "starting", "outage", "config", "pack", "resources", "picket"]);
    assert!(await_entry(&daemon, "outage", "Fire")["ended"].is_string());
    assert_eq!([peak(&daemon, "players"), peak(&daemon, "tick_ms")], [Some(1.0), Some(2.0)]);
    let status = |route| daemon.send_as(&daemon.token("token"), "GET", route, &Value::Null).0;
    let unfit = ["timeline?within=8d", "history?within=0s", "timeline?target=other"];
    assert_eq!(unfit.map(status), [400, 400, 404]);
}

fn server_with_a_script() -> (Scratch, ServerFolder) {
    let scratch = Scratch::new();
    let folder = ServerFolder::at(scratch.path("fx"));
    folder.write("server.cfg", "endpoint_add_tcp \"0.0.0.0:30120\"\nensure shop\n");
    folder.resource("shop", "server_script 'main.lua'");
    folder.write("resources/shop/main.lua", "local till\nprint(till.cash)\n");
    scratch.write("picket.toml", target(&["root = 'fx'", &log("fx.log")])).write("fx.log", "");
    (scratch, folder)
}

#[test]
fn a_check_lists_every_fault_each_time_and_raises_no_incident() {
    let (scratch, folder) = server_with_a_script();
    let daemon = Daemon::start(&scratch);
    eventually("the daemon has had its own look", || {
        daemon.described("audit/probes").to_string().contains("main.lua").then_some(())
    });
    assert!(daemon.described("folder-check?target=rp")["latest"].is_null());
    let browser = daemon.browser();
    let begin = || daemon.send_as(&browser, "POST", "folder-check", &json!({ "target": "rp" }));
    let check = || {
        assert_eq!(begin().0, 200);
        eventually("the check ends", || {
            let check = daemon.described("folder-check?target=rp");
            (check["running"] == false).then(|| check["latest"].clone())
        })
    };
    let sound = check();
    assert_eq!((&sound["count"], &sound["gaps"]), (&json!(0), &json!([])));

    folder.write("server.cfg", "endpoint_add_tcp \"0.0.0.0:30120\"\nexec gone.cfg\nensure taxi\n");
    for _ in 0..2 {
        let mut rules = column(check()["findings"].as_array().unwrap(), "rule");
        rules.sort();
        assert_eq!(rules, ["config-error", "resource-start-failed"]);
    }
    assert!(daemon.alerts().is_empty());

    scratch.rename("fx/resources", "elsewhere");
    assert_has(&check()["gaps"].to_string(), "no pack recognises");
    scratch.rename("fx", "moved");
    assert_has(&check()["gaps"].to_string(), "cannot read");
    scratch.write("picket.toml", target(&[&log("fx.log")]));
    eventually("there is no folder to check", || (begin().0 == 409).then_some(()));
}

#[test]
fn a_story_has_the_files_that_changed_at_the_boot_and_the_source_line() {
    let (scratch, folder) = server_with_a_script();
    let daemon = Daemon::start(&scratch);
    eventually("the folder is known", || {
        let uses = daemon.described("audit/probes")["uses"].as_array()?.clone();
        let is_pause = |used: &&Value| used["subject"] == r#"looks for "resources""#;
        (uses.iter().find(is_pause)?["count"].as_u64()? >= 8).then_some(())
    });
    folder.write("resources/shop/main.lua", "local till = nil\nprint(till.cash)\n");
    let boot = [
        "║             TXADMIN║ ======== [812] FXServer Starting - 1/2/2026, 3:04:05 AM",
        "[           resources] Started resource monitor",
        "[         script:shop] SCRIPT ERROR: @shop/main.lua:2: attempt to index a nil value (local 'till')",
        "[           resources] Started resource shop\n",
    ];
    scratch.append("fx.log", &boot.join("\n"));
    let story = eventually("the line is found", || {
        let error = daemon.alerts().into_iter().find(|found| found["rule"] == "script-error")?;
        let story = daemon.described(&format!("incidents/{}/story", error["id"]));
        story["source_lines"][0].is_object().then_some(story)
    });
    let line = json!({ "file": "resources/shop/main.lua", "line": 2, "text": "print(till.cash)" });
    assert_eq!(story["source_lines"], json!([line]));
    let before = story["before"].as_array().unwrap();
    assert_eq!(column(before, "kind"), ["note", "starting", "picket"]);
    assert_has(&column(before, "summary")[0], "edited shop");
}
