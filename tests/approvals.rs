//! An approval holds for what the person was shown, and for nothing else.

use std::fs;

use picket_test_servers::fxserver::PASSWORD;
use serde_json::json;

use crate::support::targets::game;
use crate::support::{CONFIG, Daemon, Scratch, assert_has, eventually};

#[test]
fn what_was_asked_in_a_dry_run_says_so_and_never_runs() {
    let (server, scratch) = game("[target.safety]\ndry_run = true");
    let daemon = Daemon::start(&scratch);
    let stop = ["resource.stop", "resource=shop"];
    assert_eq!(daemon.act_approved(&stop)["state"], "dry-run");
    let id = daemon.act(&stop)["id"].to_string();
    assert_has(&daemon.ask(&["approvals"]).stdout, "Dry run");

    scratch.write("picket.toml", scratch.read("picket.toml").replace("dry_run = true", ""));
    drop(daemon);
    let daemon = Daemon::start(&scratch);
    daemon.act(&stop);
    let mut dry: Vec<_> =
        daemon.approvals().iter().map(|approval| approval["dry_run"] == true).collect();
    dry.sort();
    assert_eq!(dry, [false, true]);
    assert_eq!(daemon.ask(&["approve", &id, "--wait", "--json"]).json()[0]["state"], "refused");
    assert!(server.commands().is_empty());
}

#[test]
fn a_command_that_is_masked_comes_with_a_caution() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    let asked = |line: &str| daemon.act(&["rcon.raw", &format!("command={line}")]);
    assert_has(asked(&format!("say {PASSWORD}"))["caution"].as_str().unwrap(), "masked");
    assert_eq!(daemon.approvals()[0]["command"], "say [secret]");
    assert!(asked("say [secret]")["caution"].is_null());
}

#[test]
fn a_folder_that_has_become_a_link_is_refused_but_the_config_may_name_one() {
    let scratch = Scratch::new();
    let link = |name| std::os::unix::fs::symlink(scratch.path("other"), scratch.path(name));
    let watch = "[[watch]]\nid = 'own'\nargv = ['touch', 'own']\ncwd = 'current'";
    scratch.write("picket.toml", format!("{CONFIG}{watch}"));
    scratch.write("other/file", "").write("site/file", "");
    link("current").unwrap();
    let daemon = Daemon::start(&scratch);
    eventually("the config's watch runs", || scratch.path("other/own").exists().then_some(()));

    daemon.post_as_agent("tasks", &json!({"argv": ["touch", "ran"], "cwd": scratch.path("site")}));
    let id = eventually("it waits", || daemon.approvals().pop())["id"].to_string();
    fs::remove_dir_all(scratch.path("site")).and_then(|()| link("site")).unwrap();
    let ended = daemon.ask(&["approve", &id, "--wait", "--json"]).json().remove(0);
    assert_eq!(ended["state"], "refused");
    assert_has(ended["note"].as_str().unwrap(), "site now leads to another folder");
    assert!(!scratch.path("other/ran").exists());
}

#[test]
fn nothing_in_a_command_is_out_of_sight() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    daemon.act(&["rcon.raw", &format!("command=say hi{};qu\u{200b}it", " ".repeat(300))]);
    let shown = daemon.ask(&["approvals"]).stdout;
    assert_has(&shown, r"say hi<300 blanks>;qu\u{200b}it");
    assert_has(&shown, "312 characters on 1 line");
}
