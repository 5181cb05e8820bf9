//! Targets, channels, the model and the dry run.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};

use picket_test_servers::fxserver::{self, FxServer};
use picket_test_servers::sshd::Sshd;
use picket_test_servers::webhook::{self, Service, Webhook};
use serde_json::json;

use super::{Browser, assert_running, set_mode, with_config};
use crate::support::targets::rcon;
use crate::support::{Daemon, assert_has, column};

const RP: &str = "[[target]]\nname = 'rp'\nsafety.dry_run = true # for now\n";

#[test]
fn nothing_is_saved_over_a_newer_edit_a_broken_file_or_a_read_only_one() {
    let scratch = with_config(RP);
    let daemon = Daemon::start(&scratch);
    let browser = Browser::new(&daemon);
    let leave = || browser.request("dry-run", json!({ "target.rp": "no" }));
    let refusal = |request| {
        let before = scratch.read("picket.toml");
        let (status, refusal) = browser.post("settings/dry-run/save", request);
        assert_eq!((status, scratch.read("picket.toml")), (409, before));
        refusal.to_string()
    };
    let stale = leave();
    scratch.append("picket.toml", "# Mine.\n");
    assert_has(&refusal(&stale), "has changed since it was read");

    set_mode(&scratch, "picket.toml", 0o400);
    let fresh = leave();
    assert_has(&refusal(&fresh), "it is read-only");
    assert_has(&browser.get("settings").1["read_only"].to_string(), "cannot write");

    set_mode(&scratch, "picket.toml", 0o600);
    scratch.append("picket.toml", "rcon = { password = 'hunter2-xK9q' oops }\n");
    let error = refusal(&fresh);
    assert!(error.contains("picket.toml:7") && !error.contains("hunter2"), "{error}");
    assert_eq!(daemon.json("status")["dry_run"], json!(["rp"]));
}

#[test]
fn an_answer_can_name_no_command_and_no_file_of_pickets_own() {
    let scratch = with_config(&format!("{RP}action = [{{ name = 'sweep', argv = ['true'] }}]\n"));
    let daemon = Daemon::start(&scratch);
    let browser = Browser::new(&daemon);
    fs::create_dir(scratch.path("logs")).unwrap();
    symlink("../state/token", scratch.path("logs/a.log")).unwrap();
    let before = scratch.read("picket.toml");
    for (answers, why) in [
        (json!({ "log.argv": "true" }), "there is no question"),
        (json!({ "target.name": "other" }), "cannot be changed here"),
        (json!({ "target.place": "ssh" }), "the action `sweep` runs there"),
        (json!({ "logs.paths": "state/token" }), "Picket's own files"),
        (json!({ "logs.paths": "logs/*.log" }), "Picket's own files"),
        (json!({ "root.path": "." }), "Picket's own files"),
    ] {
        let result = browser.send("target:rp", "save", answers);
        assert_eq!(result["outcome"], "refused");
        assert_has(&result["objection"].to_string(), why);
    }
    assert_eq!(browser.get("settings/target:rp").1["kept"], json!(["the action `sweep`"]));
    assert_eq!(browser.send("target:rp", "remove", json!({}))["outcome"], "warned");
    assert_eq!(scratch.read("picket.toml"), before);
}

#[test]
fn a_secret_stays_where_it_is_and_is_in_no_answer_or_record() {
    let [old, new] = [(); 2].map(|()| FxServer::start());
    let tables = format!("{RP}{}\n", rcon(&old)).replace(fxserver::PASSWORD, "${RCON}");
    let scratch = with_config(&tables);
    let daemon = Daemon::start_with(&scratch, &[("RCON", fxserver::PASSWORD.to_owned())]);
    let browser = Browser::new(&daemon);
    let secret = browser.question("target:rp", "rcon.password");
    assert_eq!((&secret["is_set"], &secret["default"]), (&json!(true), &json!("")));
    let address = new.address().to_string();
    let save = |password| {
        browser.send(
            "target:rp",
            "save",
            json!({ "rcon.address": address, "rcon.password": password }),
        )
    };
    assert_eq!(save("")["objection"]["question"], "rcon.password");
    assert_eq!(save("two words")["objection"]["question"], "rcon.password");
    let unexpanded = save("${RCON}");
    assert_has(&unexpanded["checks"].to_string(), "refused the RCON password");

    let saved = save(fxserver::PASSWORD);
    assert_running(&saved);
    let settings = browser.get("settings").1;
    assert_eq!(
        settings["edits"][0]["summary"],
        "changed the target rp: rcon.address, rcon.password"
    );
    let all =
        json!([saved, settings, browser.get("settings/target:rp").1, scratch.read("daemon.err")]);
    assert!(!all.to_string().contains(fxserver::PASSWORD));
}

#[test]
fn a_warning_is_passed_only_with_the_latest_token_for_that_very_change() {
    let scratch = with_config(RP);
    let daemon = Daemon::start(&scratch);
    let browser = Browser::new(&daemon);
    let save = |path: &str, anyway: &serde_json::Value| {
        let mut request = browser.request("target:rp", json!({ "logs.paths": path }));
        request["anyway"] = anyway.clone();
        browser.post("settings/target:rp/save", &request).1
    };
    let first = save("soon.log", &json!("yes"));
    assert_has(&first["checks"].to_string(), "soon.log is not there");
    let second = save("soon.log", &json!(null));
    assert_eq!(save("other.log", &second["anyway"])["outcome"], "warned");
    let third = save("soon.log", &first["anyway"]);
    assert!(third["outcome"] == "warned" && !scratch.read("picket.toml").contains(".log"));

    assert_running(&save("soon.log", &third["anyway"]));
    assert_has(&browser.get("settings").1["edits"][0].to_string(), "in spite of a warning");
}

#[test]
fn a_dry_run_is_left_in_a_file_that_stays_as_its_owner_saved_it() {
    let scratch = with_config(RP);
    let saved = format!("\u{feff}{}", scratch.read("picket.toml").replace('\n', "\r\n"));
    fs::remove_file(scratch.write("real/config.toml", &saved).path("picket.toml")).unwrap();
    set_mode(&scratch, "real/config.toml", 0o640);
    symlink("real/config.toml", scratch.path("picket.toml")).unwrap();
    let daemon = Daemon::start(&scratch);
    let browser = Browser::new(&daemon);
    let request = browser.request("dry-run", json!({ "target.rp": "no" }));
    assert_eq!(browser.post("settings/dry-run/test", &request).1["outcome"], "passed");
    assert_eq!(scratch.read("picket.toml"), saved);

    assert_running(&browser.post("settings/dry-run/save", &request).1);
    assert_eq!(daemon.json("status")["dry_run"], json!([]));
    assert_eq!(browser.post("settings/dry-run/save", &request).0, 409);
    assert_eq!(scratch.read("real/config.toml"), saved.replace("true", "false"));
    assert!(scratch.path("picket.toml").is_symlink());
    assert_eq!(scratch.path("picket.toml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_local_target_that_the_form_added_is_removed_without_a_warning() {
    let scratch = with_config("");
    let daemon = Daemon::start(scratch.write("logs/near.log", "ready\n"));
    let browser = Browser::new(&daemon);
    let log = scratch.path("logs/near.log");
    let answers = json!({ "target.place": "local", "target.name": "near", "logs.paths": log });
    assert_running(&browser.send("target", "save", answers));
    assert_running(&browser.send("target:near", "remove", json!({})));
    assert_eq!(scratch.read("picket.toml"), super::HEAD);
}

#[test]
fn a_target_over_ssh_is_added_once_its_host_key_is_trusted_and_can_be_removed() {
    let sshd = Sshd::start();
    let scratch = with_config("");
    let home = scratch.write("home/readme", "").path("home").display().to_string();
    let daemon = Daemon::start_with(scratch.write("far/rp.log", ""), &[("HOME", home)]);
    let browser = Browser::new(&daemon);
    let mut request = browser.request("target", json!({
        "target.place": "ssh", "target.name": "far", "ssh.address": sshd.address(), "ssh.user": sshd.user(),
        "ssh.key": sshd.key(), "logs.paths": scratch.path("far/rp.log"),
    }));
    let untrusted = browser.post("settings/target/save", &request).1;
    assert_eq!(untrusted["outcome"], "warned", "{untrusted}");
    request["fingerprint"] = json!("SHA256:another");
    assert_eq!(browser.post("settings/target/trust", &request).1["outcome"], "refused");
    request["fingerprint"] = untrusted["host_key"]["fingerprint"].clone();
    let trusted = browser.post("settings/target/trust", &request).1;
    assert_eq!(trusted["outcome"], "passed", "{trusted}");

    assert_running(&browser.post("settings/target/save", &request).1);
    assert_eq!(daemon.json("status")["dry_run"], json!(["far"]));
    daemon.await_connector("ssh", "up");
    assert_running(&browser.send("target:far", "remove", json!({})));
    assert_eq!(scratch.read("picket.toml"), super::HEAD);
}

#[test]
fn a_channel_and_the_model_are_added_changed_and_removed() {
    let hook = Webhook::start(Service::Slack);
    let model = TcpListener::bind("127.0.0.1:0").unwrap();
    let scratch = with_config(RP);
    let before = scratch.read("picket.toml");
    let daemon = Daemon::start(&scratch);
    let browser = Browser::new(&daemon);
    let slack = json!({ "notify.kind": "slack", "notify.url": hook.url(), "notify.targets": "rp" });
    assert_running(&browser.send("channel", "save", slack));
    assert_running(&browser.send(
        "channel:slack",
        "save",
        json!({ "notify.min_severity": "error" }),
    ));
    assert_eq!(daemon.ask(&["notify", "test"]).code, Some(0));
    assert_eq!(hook.taken().len(), 1);
    assert_has(
        &browser.send("target:rp", "remove", json!({})).to_string(),
        "slack names this target",
    );

    let url = format!("http://{}/v1", model.local_addr().unwrap());
    let own = json!({ "model.provider": "openai-compatible", "model.base_url": url });
    assert_running(&browser.send("model", "save", own));
    assert_eq!(daemon.json("status")["model"]["model"], "local");
    let settings = browser.get("settings").1;
    assert!(
        !json!([settings, browser.get("settings/channel:slack").1])
            .to_string()
            .contains(webhook::KEY)
    );
    assert_eq!(
        column(settings["edits"].as_array().unwrap(), "summary"),
        [
            "added the model",
            "changed the channel slack: notify.min_severity = error",
            "added the channel slack"
        ]
    );
    for form in ["channel:slack", "model"] {
        assert_running(&browser.send(form, "remove", json!({})));
    }
    assert_eq!(scratch.read("picket.toml"), before);
}
