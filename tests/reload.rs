use std::fs;

use picket_test_kit::guest::Guest;
use rustix::process::Signal;
use serde_json::Value;

use crate::daemon::{RULES, assert_exactly_once, shop};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, eventually, pack};

fn version(number: u32) -> String {
    pack("shop", RULES).replace("version = \"1\"", &format!("version = \"{number}\""))
}

fn add_packs(scratch: &Scratch, count: u32) {
    // They must not count the lines that `shop` counts.
    let rules = RULES.replace("order", "parcel");
    for number in 0..count {
        scratch.write(&format!("packs/p{number}.toml"), pack(&format!("p{number}"), &rules));
    }
}

fn await_no_errors(daemon: &Daemon) {
    eventually("the errors clear", || {
        (daemon.status()["errors"] == serde_json::json!([])).then_some(())
    });
}

#[test]
fn two_hundred_reloads_under_a_steady_stream_lose_and_repeat_nothing() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    assert_exactly_once(&scratch, || {
        for number in 2..202 {
            // The file is saved in each of the ways that editors use.
            match number % 3 {
                0 => drop(scratch.write("packs/shop.toml", version(number))),
                1 => scratch
                    .write("packs/.new", version(number))
                    .rename("packs/.new", "packs/shop.toml"),
                _ => {
                    scratch.rename("packs/shop.toml", "packs/shop.toml~");
                    scratch.write("packs/shop.toml", version(number));
                }
            }
            daemon.await_pack("shop", "version", number.to_string());
        }
        daemon
    });
}

#[test]
fn packs_can_be_added_and_removed_even_with_their_folder() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    scratch.write("packs/guest.wasm", Guest::default().build());
    daemon.await_pack("guest", "state", "running");
    scratch.append("app.log", "polite\n");
    daemon.await_count("seen", 1);

    scratch.write("next/shop.toml", version(1)).rename("packs", "previous");
    scratch.rename("next", "packs");
    daemon.await_pack("guest", "state", Value::Null);
    daemon.await_pack("shop", "version", "1");
    scratch.append("app.log", "polite\norder 1 lost\n");
    daemon.await_count("each", 1);
    assert_eq!(daemon.count("seen"), 1);
}

#[test]
fn a_bad_edit_leaves_the_last_good_version_running_and_says_so() {
    let scratch = shop();
    scratch.write(
        "packs/other.toml",
        pack("other", "[[rule]]\nid = 'x'\ntext = 'xyz'\nsummary = 's'"),
    );
    let daemon = Daemon::start(&scratch);
    let edits = [
        (version(2)[..90].to_owned(), "shop.toml:5: missing"),
        (String::new(), "start the file with [pack]"),
        (version(2).replace("(?<n>", "(?<n>("), "invalid regex"),
        (version(2) + "must_fire = 'one order'", "test `must_fire` failed"),
        (pack("other", RULES), "other.toml is also named `other`"),
    ];
    for (done, (edit, error)) in edits.into_iter().enumerate() {
        scratch.write("packs/shop.toml", edit);
        assert_has(&daemon.await_status(error), "shop 1");
        scratch.append("app.log", "order 1 lost\n");
        daemon.await_count("each", done as u64 + 1);
    }
    scratch.write("packs/shop.toml", version(3));
    daemon.await_pack("shop", "version", "3");
    await_no_errors(&daemon);
}

#[test]
fn the_last_good_version_outlasts_a_restart_but_not_its_files_removal() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    scratch.write("packs/shop.toml", "[pack");
    daemon.stop(Signal::KILL);
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.await_status("shop.toml:1: "), "shop 1");

    fs::remove_file(scratch.path("packs/shop.toml")).unwrap();
    daemon.await_pack("shop", "version", Value::Null);
    scratch.write("packs/shop.toml", "[pack");
    assert!(!daemon.await_status("shop.toml:1: ").contains("shop 1"));
}

#[test]
fn renaming_a_packs_file_keeps_it_running_with_its_counts() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    assert_exactly_once(&scratch, || {
        for (from, to) in [("packs/shop.toml", "packs/z.toml"), ("packs/z.toml", "packs/a.toml")] {
            scratch.rename(from, to);
            eventually(to, || daemon.pack("shop").to_string().contains(to).then_some(()));
        }
        await_no_errors(&daemon);
        daemon
    });
    assert!(!scratch.read("daemon.err").contains("also named"));
}

#[test]
fn a_renamed_pack_runs_on_while_its_file_waits_for_its_turn_to_load() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    assert_exactly_once(&scratch, || {
        add_packs(&scratch, 100);
        scratch.rename("packs/shop.toml", "packs/z.toml");
        eventually("it runs from its new file", || {
            let shop = daemon.pack("shop");
            assert_eq!(shop["state"], "running");
            shop.to_string().contains("packs/z.toml").then_some(())
        });
        daemon
    });
}

#[test]
fn a_link_that_is_turned_and_turned_back_while_queued_does_not_stay_loading() {
    let scratch = Scratch::new();
    scratch.write("old.toml", version(1)).write("new.toml", version(2)).write("packs/.keep", "");
    let link_to = |file| {
        std::os::unix::fs::symlink(scratch.path(file), scratch.path("link")).unwrap();
        scratch.rename("link", "packs/z.toml");
    };
    link_to("old.toml");
    let daemon = Daemon::start(&scratch);
    // Only then are a file's times trusted to show that it has not changed.
    std::thread::sleep(std::time::Duration::from_secs(4));
    add_packs(&scratch, 150);
    let queue = || daemon.status()["loading"].as_array().unwrap().clone();
    let is_loading = || queue().iter().any(|path| path.as_str().unwrap().ends_with("z.toml"));
    eventually("the others are queued", || (queue().len() > 10).then_some(()));
    link_to("new.toml");
    eventually("it is queued behind them", || is_loading().then_some(()));
    link_to("old.toml");
    assert!(queue().len() > 10, "its turn came before the link was turned back");
    eventually("it has settled", || queue().is_empty().then_some(()));
    daemon.await_pack("shop", "version", "1");
}

#[test]
fn the_config_reloads_and_a_bad_one_changes_nothing() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    for (edit, error) in [
        (String::new(), "it is empty"),
        ("[[target".to_owned(), "picket.toml:1: "),
        ("# a comment\n".to_owned(), "it is empty"),
        (CONFIG.replace(":0", ":1"), "restart Picket"),
    ] {
        scratch.write("picket.toml", edit);
        daemon.await_status(error);
    }
    scratch.append("app.log", "order 1 lost\n");
    daemon.await_count("each", 1);

    let more = "[[target.log]]\npath = 'more.log'\n[packs.shop]\ndisabled_rules = ['each']";
    scratch.write("picket.toml", format!("{CONFIG}{more}"));
    daemon.await_status("more.log  the file is not there yet");
    await_no_errors(&daemon);
    scratch.append("more.log", &"order 2 lost\n".repeat(9));
    daemon.await_count("tenth", 1);
    assert_eq!(daemon.count("each"), 1);
}

#[test]
fn it_is_not_ready_until_a_log_that_a_reload_adds_is_being_read() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    let database = rusqlite::Connection::open(scratch.path("state/picket.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let more = "[[target]]\nname = 'more'\n[[target.log]]\npath = 'more.log'\n";
    scratch.write("more.log", "").write("picket.toml", format!("{CONFIG}{more}"));
    let status = eventually("the target is listed", || {
        Some(daemon.status()).filter(|status| status["targets"].to_string().contains("more"))
    });
    assert_eq!(status["ready"], false);
    drop(database);
    eventually("it is ready", || (daemon.status()["ready"] == true).then_some(()));
    scratch.append("more.log", "order 1 lost\n");
    daemon.await_count("each", 1);
}

#[test]
fn a_log_that_leaves_the_config_and_returns_carries_on_where_it_was() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    assert_exactly_once(&scratch, || {
        for _ in 0..5 {
            scratch.write("picket.toml", CONFIG.split("[[target]]").next().unwrap());
            daemon.await_status("None yet");
            scratch.write("picket.toml", CONFIG);
            daemon.await_status("app.log");
        }
        daemon
    });
}

#[test]
fn a_packs_folder_that_has_gone_unloads_nothing() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    scratch.write("picket.toml", CONFIG.replace("\"packs\"", "\"pakcs\""));
    daemon.await_status("pakcs: cannot read it");
    scratch.append("app.log", "order 1 lost\n");
    daemon.await_count("each", 1);
    assert!(scratch.path("state/last-good/shop.toml").exists());
}

#[test]
fn a_restart_while_the_packs_cannot_be_read_runs_their_last_good_versions() {
    let scratch = shop();
    for name in ["a", "b", "c"] {
        let rule = "[[rule]]\nid = 'x'\ntext = 'xyz'\nsummary = 's'";
        scratch.write(&format!("packs/{name}.toml"), pack(name, rule));
    }
    Daemon::start(&scratch).stop(Signal::TERM);
    scratch.rename("packs", "away");
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.await_status("packs: cannot read it"), "shop 1");
    assert_eq!(daemon.status()["errors"].as_array().unwrap().len(), 1);
    scratch.append("app.log", "order 1 lost\n");
    daemon.await_count("each", 1);

    scratch.write("away/shop.toml", version(2)).rename("away", "packs");
    daemon.await_pack("shop", "version", "2");
    await_no_errors(&daemon);

    // The file is listed but cannot be examined, as in a folder that may not be entered.
    daemon.stop(Signal::TERM);
    fs::remove_file(scratch.path("packs/shop.toml")).unwrap();
    std::os::unix::fs::symlink("shop.toml", scratch.path("packs/shop.toml")).unwrap();
    assert_has(&Daemon::start(&scratch).await_status("shop.toml: cannot read it"), "shop 2");
}

#[test]
fn a_restart_does_not_change_which_file_has_a_name() {
    let scratch = shop();
    let mut daemon = Daemon::start(&scratch);
    let edits = [
        ("packs/a copy.toml", version(2), "is also named"),
        ("packs/shop.toml", pack("dev", RULES), "a built-in"),
    ];
    for (file, text, error) in edits {
        scratch.write(file, text);
        daemon.await_status(error);
        daemon.stop(Signal::KILL);
        daemon = Daemon::start(&scratch);
        assert_eq!(daemon.pack("shop")["version"], "1");
    }
}

#[test]
fn every_pack_is_running_before_the_first_line_is_read() {
    let scratch = Scratch::new();
    add_packs(&scratch, 200);
    let daemon = Daemon::start(&scratch);
    assert_eq!(daemon.status()["loading"], serde_json::json!([]));
    assert_eq!(daemon.pack("p99")["state"], "running");
}
