use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use picket_test_kit::guest::Guest;

use super::{RESTART, configured, garage};
use crate::support::targets::game;
use crate::support::{CONFIG, Daemon, Ran, Scratch, assert_has, binary};

#[test]
fn a_pack_acts_unasked_only_while_it_is_granted() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.write("new.toml", garage("1", &[RESTART]));
    let said = scratch.pack_ran("install new.toml").stdout;
    assert_has(&said, "resource.restart  SAFE   not granted");
    daemon.await_pack("garage", "version", "1");
    scratch.append("fx.log", "stuck other\n");
    assert_has(daemon.await_event("pending")["note"].as_str().unwrap(), "has no grant");

    assert_has(&scratch.pack_ran("grant garage resource.restart").stdout, "runs without asking");
    daemon.await_pack("garage", "grants", vec![RESTART]);
    assert_eq!(daemon.pack("garage")["trusted"], false);
    scratch.append("fx.log", "stuck shop\n");
    daemon.await_event("verified");
    assert_eq!(server.commands(), ["ensure shop"]);

    scratch.pack_done("remove garage");
    scratch.write("packs/garage.toml", garage("2", &[RESTART]));
    daemon.await_pack("garage", "version", "2");
    assert_eq!(daemon.pack("garage")["grants"], serde_json::json!([]));
}

#[test]
fn only_a_safe_kind_that_is_asked_for_can_be_granted() {
    let defined = |name, safe| {
        format!("[[target.action]]\nname = '{name}'\nargv = ['true']\nsafe = {safe}\n")
    };
    let scratch = configured(&(defined("tidy", true) + &defined("wipe", false)));
    scratch.write("new.toml", garage("1", &["server.stop", "tidy", "wipe", "odd"]));
    for (kind, why) in [
        ("server.stop", "RISKY"),
        ("wipe", "RISKY"),
        ("odd", "no action"),
        (RESTART, "does not ask"),
    ] {
        scratch.pack_refused(&format!("install new.toml --grant {kind}"), why);
    }
    scratch.pack_done("install new.toml --grant tidy");
    assert_eq!(scratch.kinds_granted("garage"), ["tidy"]);
    scratch.pack_refused("grant garage wipe", "RISKY");
    scratch.pack_done("revoke garage tidy");
    assert!(scratch.kinds_granted("garage").is_empty());
}

#[test]
fn an_update_that_asks_for_more_asks_again_and_rollback_restores_the_grants() {
    let scratch = configured("");
    scratch
        .write("new.toml", garage("1", &[RESTART]))
        .pack_done("install new.toml --grant resource.restart");
    scratch.write("new.toml", garage("2", &[RESTART, "status.players"]));
    scratch.pack_refused("update garage", "it now asks for status.players");
    scratch.pack_done("update garage --allow more-actions");
    assert_eq!(scratch.kinds_granted("garage"), [RESTART]);

    scratch.write("new.toml", garage("3", &["status.machine"]));
    scratch.pack_done("update garage --grant status.machine");
    assert_eq!(scratch.kinds_granted("garage"), ["status.machine"]);
    scratch.pack_done("rollback garage");
    assert_eq!(scratch.kinds_granted("garage"), [RESTART]);
}

fn typed(scratch: &Scratch, words: &str, answers: &str) -> Ran {
    let mut script = scratch.write("answers", answers).program("script");
    script.args(["-qec", &format!("{} pack {words} --config picket.toml", binary()), "/dev/null"]);
    script.stdin(fs::File::open(scratch.path("answers")).unwrap()).output().unwrap().into()
}

#[test]
fn a_terminal_is_asked_about_each_safe_kind() {
    let scratch = configured("");
    scratch.write("new.toml", garage("1", &[RESTART, "server.stop", "status.players"]));
    assert_has(&typed(&scratch, "install new.toml", "\nY\n").stdout, "RISKY");
    assert_eq!(scratch.kinds_granted("garage"), ["status.players"]);

    scratch.write("new.toml", garage("2", &[RESTART, "status.machine", "status.players"]));
    assert_eq!(typed(&scratch, "update", "n\n").code, Some(2));
    assert_eq!(typed(&scratch, "update", "y\ny\n").code, Some(0));
    assert_eq!(scratch.kinds_granted("garage"), ["status.machine", "status.players"]);
}

#[test]
fn a_grant_in_the_config_is_not_inherited_unasked_and_goes_with_the_pack() {
    let grant = "[[grant]]\npath = 'packs/garage.toml' # ours\nactions = ['resource.restart']\n";
    let saved = |grant: &str| format!("{CONFIG}# Why\n{grant}").replace('\n', "\r\n");
    let scratch = Scratch::new();
    scratch.write("picket.toml", saved(grant)).write("new.toml", garage("1", &[RESTART]));
    fs::set_permissions(scratch.path("picket.toml"), Permissions::from_mode(0o660)).unwrap();
    scratch.pack_refused("install new.toml", "--allow config-grant");
    scratch.pack_done("install new.toml --allow config-grant");
    assert_eq!(scratch.kinds_granted("garage"), [RESTART]);

    scratch.pack_done("remove garage");
    let commented: String = grant.lines().map(|line| format!("# {line}\n")).collect();
    assert_eq!(scratch.read("picket.toml"), saved(&commented));
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("picket.toml"), mode("picket.lock")), (0o660, 0o640));
}

#[test]
fn an_update_that_would_lose_a_grant_in_the_config_says_so_and_so_does_rollback() {
    let scratch = configured("[[grant]]\npath = 'packs/guest.toml'\n");
    scratch.write("new", garage("0", &[]).replace("garage", "guest"));
    scratch.pack_done("install new --allow config-grant");
    scratch.write("new", Guest::default().build());
    scratch.pack_refused("update guest --allow older", "--allow lost-grant");
    assert_eq!(scratch.pack_done("update guest --allow older,lost-grant")["trusted"], false);
    assert_has(&scratch.pack_ran("rollback guest").stdout, "for guest.toml is still a comment");
    assert_eq!(scratch.pack_done("rollback guest")["config_grant_to_restore"], false);
}

#[test]
fn new_folders_take_the_configs_owner_and_readers() {
    let scratch = Scratch::new();
    scratch.write("picket.toml", CONFIG.replace(r#""packs""#, "'deep/packs'"));
    fs::set_permissions(scratch.path("picket.toml"), Permissions::from_mode(0o640)).unwrap();
    if rustix::process::geteuid().is_root() {
        chown(scratch.path("picket.toml"), Some(65534), Some(65534)).unwrap();
    }
    scratch.write("new.toml", garage("1", &[])).pack_done("install new.toml");
    let config = scratch.path("picket.toml").metadata().unwrap();
    for name in ["deep", "deep/packs", "picket.installed"] {
        let metadata = scratch.path(name).metadata().unwrap();
        assert_eq!(
            (metadata.uid(), metadata.gid(), metadata.mode() & 0o777),
            (config.uid(), config.gid(), 0o750)
        );
    }
}
