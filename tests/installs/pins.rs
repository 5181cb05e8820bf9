use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{RESTART, configured, garage};
use crate::support::{Daemon, Ran, Scratch, assert_has, eventually};

const EDITED: &str = "it is not what was installed";

fn installed() -> Scratch {
    let scratch = configured("");
    scratch.write("new.toml", garage("1", &[RESTART]));
    scratch.pack_done("install new.toml --grant resource.restart");
    scratch
}

fn scan(scratch: &Scratch) -> Ran {
    scratch.write("a.log", "stuck shop\n").run(&[
        "scan",
        "a.log",
        "--json",
        "--config",
        "picket.toml",
    ])
}

#[test]
fn an_edit_does_not_run_until_it_is_adopted() {
    let scratch = installed();
    let daemon = Daemon::start(&scratch);
    scratch.write("packs/garage.toml", garage("1.1", &[RESTART]));
    assert_has(&daemon.await_status(EDITED), "picket pack update garage ");
    assert_eq!(daemon.pack("garage")["version"], "1");
    let scanned = scan(&scratch);
    assert_has(&scanned.stderr, EDITED);
    assert_eq!(scanned.json()[0]["summary"], "Stuck in 1");

    daemon.stop(Signal::KILL);
    fs::remove_dir_all(scratch.path("state")).unwrap();
    let daemon = Daemon::start(&scratch);
    assert_eq!(daemon.pack("garage")["version"], "1");

    scratch.pack_done("update garage packs/garage.toml");
    daemon.await_pack("garage", "version", "1.1");
    assert_eq!(daemon.pack("garage")["grants"], json!([RESTART]));
    eventually("the error clears", || (daemon.status()["errors"] == json!([])).then_some(()));
    assert_has(scratch.pack_listed("garage")["source"].as_str().unwrap(), "new.toml");
}

#[test]
fn an_edit_is_set_aside_and_never_lost() {
    let scratch = installed();
    for (number, words) in (1..).zip(["restore garage", "update garage", "remove garage"]) {
        scratch.write("packs/garage.toml", words).pack_done(words);
        assert_eq!(scratch.read(&format!("packs/garage.toml.edit{number}")), words);
    }
}

#[test]
fn a_pack_pinned_in_place_does_not_adopt_edits_by_itself() {
    let scratch = configured("");
    scratch.write("packs/garage.toml", garage("1", &[RESTART]));
    scratch.pack_done("install packs/garage.toml --grant resource.restart");
    scratch.write("packs/garage.toml", garage("2", &[RESTART]));
    scratch.pack_refused("update", "has been edited");
}

#[test]
fn deleting_the_file_stops_the_pack_and_restore_brings_it_back() {
    let scratch = installed();
    let daemon = Daemon::start(&scratch);
    fs::remove_file(scratch.path("packs/garage.toml")).unwrap();
    daemon.await_status("picket pack restore garage");
    daemon.await_pack("garage", "version", Value::Null);
    scratch.pack_done("restore garage");
    daemon.await_pack("garage", "grants", json!([RESTART]));
}

#[test]
fn an_update_killed_between_the_lock_and_the_file_has_happened() {
    let scratch = installed();
    scratch.write("new.toml", garage("2", &[])).pack_done("update");
    scratch.write("packs/garage.toml", garage("1", &[RESTART]));
    let pack = Daemon::start(&scratch).pack("garage");
    assert_eq!((&pack["version"], &pack["grants"]), (&json!("2"), &json!([])));
    assert_eq!(scratch.pack_done("update")["edit_kept_as"], Value::Null);
    assert_eq!(scratch.read("packs/garage.toml"), garage("2", &[]));
}

#[test]
fn other_bytes_that_were_already_running_get_no_grant_from_a_pin() {
    let scratch = configured("");
    let elsewhere = installed();
    scratch.write("packs/garage.toml", garage("9", &[RESTART]));
    let daemon = Daemon::start(&scratch);
    scratch.write("next", elsewhere.read("picket.lock")).rename("next", "picket.lock");
    daemon.await_status(EDITED);
    assert_eq!(daemon.pack("garage")["grants"], json!([]));
    scratch.append("app.log", "stuck shop\n");
    daemon.await_count("stuck", 1);

    daemon.stop(Signal::KILL);
    assert_eq!(Daemon::start(&scratch).pack("garage"), Value::Null);
}

#[test]
fn a_damaged_lock_fails_closed() {
    let scratch = installed();
    let daemon = Daemon::start(&scratch);
    scratch.write("picket.lock", "").write("packs/garage.toml", garage("2", &[RESTART]));
    daemon.await_status("the lock file is damaged");
    daemon.await_status(EDITED);
    assert_eq!(daemon.pack("garage")["version"], "1");
    drop(daemon);

    scratch.pack_refused("install new.toml", "damaged");
    for ran in [scan(&scratch), scratch.run(&["run", "--config", "picket.toml"])] {
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
        assert_has(&ran.stderr, "damaged");
    }
}

#[test]
fn no_source_that_leads_through_the_folder_updates_by_itself() {
    let scratch = configured("");
    scratch.write("packs/sub/a.toml", "").write("outside.toml", "");
    for (link, target) in [
        ("in", "packs/sub/a.toml"),
        ("sub", "packs/sub"),
        ("packs/out", "outside.toml"),
        ("via", "packs/out"),
    ] {
        symlink(scratch.path(target), scratch.path(link)).unwrap();
    }
    let install_and_edit = |source: &str| {
        fs::write(scratch.path(source), garage("1", &[])).unwrap();
        scratch.pack_done(&format!("install {source}"));
        fs::write(scratch.path(source), garage("2", &[])).unwrap();
    };
    for source in ["packs/sub/a.toml", "in", "sub/a.toml", "via"] {
        install_and_edit(source);
        scratch.pack_refused("update", "has been edited");
        scratch.pack_done("remove garage");
    }
    install_and_edit("packs/../outside.toml");
    assert_eq!(scratch.pack_done("update")["version"], "2");
}

#[test]
fn a_dropped_file_cannot_take_an_installed_packs_name() {
    let scratch = installed();
    scratch.write("packs/aaa.toml", garage("9", &[]));
    let scanned = scan(&scratch);
    assert_has(&scanned.stderr, "aaa.toml: `garage` is the name of the installed garage.toml");
    assert_eq!(scanned.json()[0]["summary"], "Stuck in 1");
    let daemon = Daemon::start(&scratch);
    daemon.await_status("is the name of the installed");
    daemon.await_pack("garage", "version", "1");
}
