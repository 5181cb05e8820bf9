use std::process::Stdio;

use picket_test_kit::guest::Guest;
use serde_json::json;

use super::{RESTART, configured, garage};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, pack};

#[test]
fn a_pack_that_fails_its_tests_or_its_digest_is_refused() {
    let scratch = configured("");
    scratch.write("bad.toml", garage("1", &[]).replace("'stuck shop'", "'fine'"));
    scratch.pack_refused("install bad.toml", "`stuck` did not fire");
    scratch.write("good.toml", garage("1", &[]));
    scratch.pack_refused(&format!("install good.toml --sha256 {}", "0".repeat(64)), "not the one");
    let sum = scratch.program("sha256sum").arg("good.toml").output().unwrap().stdout;
    let sum = str::from_utf8(&sum[..64]).unwrap();
    let done = scratch.pack_done(&format!("install good.toml --sha256 {}", sum.to_uppercase()));
    assert_eq!(done["sha256"], sum);
    assert_eq!(scratch.pack_done("install good.toml")["change"], "up-to-date");
}

#[test]
fn a_name_cannot_leave_the_folder_or_take_anothers_place() {
    let scratch = configured("");
    scratch
        .write("packs/mine.toml", garage("1", &[]).replace("garage", "ours"))
        .write("garage.toml", garage("1", &[]));
    scratch.pack_done("install garage.toml");
    for (name, why) in [
        ("../picket", "cannot be a name"),
        ("..", "starts with a dot"),
        ("mine", "Picket did not install it"),
        ("ours", "mine.toml is also named `ours`"),
        ("Garage", "garage 1 is installed"),
        ("dev", "a built-in"),
        ("learned", "the rules that Picket learns"),
    ] {
        scratch.write("new.toml", garage("2", &[]).replace("garage", name));
        scratch.pack_refused("install new.toml", why);
    }
    scratch.pack_refused("remove ours", "no pack `ours` is installed");
}

#[test]
fn a_pack_cannot_swell_the_lock_or_overfill_the_folder() {
    let scratch = configured("");
    let rule = |n| {
        format!(
            "[[rule]]\nid = 'r{n}'\ntext = 'abc'\nsummary = 's'\naction = [{{ kind = 'k{n}' }}]\n"
        )
    };
    scratch.write("new.toml", pack("greedy", &(0..101).map(rule).collect::<String>()));
    scratch.pack_refused("install new.toml", "over 100 kinds");
    for number in 0..256 {
        scratch.write(&format!("packs/{number}.toml"), "");
    }
    scratch.write("new.toml", garage("1", &[])).pack_refused("install new.toml", "holds 256 packs");
}

#[test]
fn an_older_or_renamed_update_needs_the_operators_word() {
    let scratch = configured("");
    scratch.write("new.toml", garage("1.10", &[])).pack_done("install new.toml");
    scratch.write("new.toml", garage("1.9", &[]).replace("garage", "depot"));
    scratch.pack_refused("update", "--allow renamed,older");
    scratch.pack_refused("update garage --allow older", "it is named `depot`");
    scratch.pack_done("update garage --allow renamed,older");
    assert!(!scratch.path("packs/garage.toml").exists());
    assert_eq!(scratch.pack_done("rollback depot")["version"], "1.10");
    assert!(!scratch.path("packs/depot.toml").exists());
}

#[test]
fn an_update_can_turn_a_pattern_pack_into_a_component() {
    let scratch = configured("");
    let daemon = Daemon::start(&scratch);
    scratch.write("new", garage("0", &[]).replace("garage", "guest")).pack_done("install new");
    daemon.await_status("packs/guest.toml");
    scratch.write("new", Guest::default().build()).pack_done("update guest --allow older");
    daemon.await_pack("guest", "file", scratch.path("packs/guest.wasm").to_str().unwrap());
    assert!(!scratch.path("packs/guest.toml").exists());
}

#[test]
fn commands_at_once_all_take_effect() {
    let scratch = configured("");
    let start = |name: &str| {
        scratch.write(name, garage("1", &[]).replace("garage", name));
        let mut command = scratch.pack_command(&format!("install {name}"));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in ["a", "b", "c", "d"].map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(scratch.read("picket.lock").matches("[[pack]]").count(), 4);
}

#[test]
fn the_commands_need_none_of_the_daemons_variables() {
    let scratch = Scratch::new();
    scratch.write("picket.toml", CONFIG.replace("app.log", "${ONLY_FOR_THE_DAEMON}"));
    scratch.write("new.toml", garage("1", &[])).pack_done("install new.toml");
    scratch
        .write("packs/mine.toml", pack("mine", "[[rule]]\nid = 'a'\ntext = 'abc'\nsummary = 's'"));
    scratch.write("packs/broken.toml", "[pack");
    let origins = ["fivem", "garage", "mine"].map(|name| scratch.pack_listed(name));
    assert_eq!(column(&origins, "origin"), ["built-in", "installed", "dropped"]);
    assert_has(&scratch.pack_ran("list").stdout, "broken.toml:1: ");
    assert_eq!(Daemon::start(&scratch).pack("garage")["version"], "1");
}

#[test]
fn inspect_shows_what_a_pack_declares_as_text() {
    let scratch = configured("");
    let text = garage("1", &[RESTART, "server.stop", "odd"]) + r#"title = "a\u001b[2J\nb""#;
    let seen = scratch.write("new.toml", text).pack_done("inspect new.toml");
    assert_eq!(column(seen["actions"].as_array().unwrap(), "class"), ["null", "safe", "risky"]);
    assert_eq!(
        (&seen["rules"][0]["id"], &seen["signature"]["state"]),
        (&json!("stuck"), &json!("none"))
    );
    assert_eq!(
        seen["imports"],
        json!([
            "picket:pack/types@1.1.0",
            "picket:pack/host@1.1.0",
            "picket:pack/incidents@1.1.0",
            "picket:pack/probes@1.1.0",
            "picket:pack/records@1.1.0"
        ])
    );
    assert_has(&scratch.pack_ran("inspect new.toml").stdout, r"a\u{1b}[2J\nb");

    let asks_for_files = Guest { naughty: "(call $files (i32.const 0))", ..Guest::default() };
    let seen = scratch.write("packs/a.wasm", asks_for_files.build()).pack_done("inspect guest");
    assert_has(&seen["imports"].to_string(), "wasi:filesystem/preopens");
    let inspections = ["fivem", "dev"].map(|name| scratch.pack_done(&format!("inspect {name}")));
    assert_eq!(column(&inspections, "kind"), ["component", "patterns"]);
}
