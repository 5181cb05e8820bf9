//! `picket scan FOLDER`.

use std::os::unix::fs::symlink;

use picket_test_servers::sshd::Sshd;

use super::asker::{self, Manner};
use crate::support::{Daemon, Ran, Scratch, assert_has, column};

/// The config and the state lie in the folder that is checked.
const CONFIG: &str = r#"
state_dir = "state"
packs_dir = "../packs"
listen = "127.0.0.1:0"

[[notify]]
kind = "webhook"
url = "http://127.0.0.1:9/"
token = "LEAK-of-the-config"
"#;

fn server(manner: Manner, reads: &[(&str, u64, u32)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("packs/asker.wasm", asker::build(manner, reads));
    scratch.write("fx/picket.toml", CONFIG).write("fx/server.cfg", "ensure chat");
    let said = scratch.run(&["doctor", "--config", "fx/picket.toml"]).stdout;
    let right = said.split('"').find(|part| part.starts_with("files@")).expect(&said);
    let grant = format!("[[grant]]\npath = '../packs/asker.wasm'\nprobes = ['{right}']\n");
    scratch.append("fx/picket.toml", &grant);
    scratch
}

fn scan(scratch: &Scratch, args: &[&str]) -> Ran {
    scratch.run(&[&["scan", "--no-builtin", "--config", "fx/picket.toml"], args].concat())
}

#[test]
fn a_hostile_pack_gets_nothing_outside_the_root_and_no_secret() {
    let outside = Scratch::new();
    outside.write("file", "LEAK outside");
    let whole = outside.path("file");
    let refused = [
        "../beside",
        whole.to_str().unwrap(),
        r"..\beside",
        "up/beside",
        "far/file",
        "pipe",
        "picket.toml",
        "state/token",
        "server-tls.key",
    ];
    let masked = ["secrets.cfg", "wide.cfg", "hooks.lua", ".env", "notes"];
    let cfg = "set mysql_connection_string \"mysql://fx:LEAK@db/fx\"\nrcon_password LEAK\n";
    let mut reads: Vec<_> = refused.iter().chain(&masked).map(|path| (*path, 0, 999)).collect();
    reads.extend((0..cfg.len() as u64).map(|offset| ("secrets.cfg", offset, 1)));
    let scratch = server(Manner::Checks, &reads);
    scratch
        .write("beside", "LEAK beside")
        .write("fx/state/token", "LEAK")
        .write("fx/server-tls.key", "LEAK")
        .write("fx/secrets.cfg", cfg)
        .write("fx/wide.cfg", Vec::from_iter(cfg.encode_utf16().flat_map(u16::to_le_bytes)))
        .write("fx/hooks.lua", "Log = 'https://discord.com/api/webhooks/1/LEAK-LEAK'")
        .write("fx/.env", "SHOP=LEAK")
        .write("fx/notes", "remember LEAK-of-the-config");
    symlink("..", scratch.path("fx/up")).unwrap();
    symlink(outside.path(""), scratch.path("fx/far")).unwrap();
    assert!(scratch.program("mkfifo").arg("fx/pipe").status().unwrap().success());

    let findings = scan(&scratch, &["fx", "--json"]).findings();
    assert_eq!(column(&findings, "key"), Vec::from_iter(reads.iter().map(|read| read.0)));
    let got: Vec<_> = findings.iter().map(|found| found["evidence"][0].clone()).collect();
    let got = column(&got, "text");
    for (finding, text) in findings.iter().zip(&got).take(refused.len()) {
        assert!(text.is_empty() && finding["summary"] != "seen", "{finding}");
    }
    let all = got.concat().replace('\0', "");
    assert!(!all.contains("LEAK"), "{all}");
    assert_eq!(all.matches("rcon_password xxxx\n").count(), 3, "{all}");

    let ran = scratch.run(&["scan", "fx", "--json", "--no-builtin", "--packs", "packs"]);
    assert_has(&ran.stderr, "pack `asker` may not read the folder");
    assert_has(&ran.stderr, r#"`probes = ["files@"#);
    assert!(column(&ran.json(), "summary").iter().all(|why| why == "it is not granted"));
}

#[test]
fn findings_name_their_file_and_line_and_decide_the_status() {
    let scratch = server(Manner::Checks, &[("server.cfg", 0, 99)]);
    let ran = scan(&scratch, &["fx"]);
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
    assert_eq!(
        ran.stdout,
        "ERROR seen\n  asker/seen\n  server.cfg:3 │ ensure chat\n\nChecked fx: 1 error.\n"
    );
    assert_eq!(scan(&scratch, &["fx", "--fail-on", "error"]).code, Some(1));
    assert_eq!(scan(&scratch, &["fx", "--fail-on", "critical"]).code, Some(0));

    scratch.write("other/server.cfg", "ensure map");
    let findings = scan(&scratch, &["fx", "other", "--json"]).findings();
    assert_eq!(column(&findings, "source"), ["root:fx/server.cfg", "root:other/server.cfg"]);
    assert_eq!(findings[1]["evidence"][0]["line"], 3);
}

#[test]
fn all_is_well_only_in_a_folder_that_a_pack_recognises() {
    let scratch = server(Manner::Silent, &[("server.cfg", 0, 99)]);
    let ran = scan(&scratch, &["fx", "--fail-on", "info"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), "Checked fx: nothing wrong.\n"));

    scratch.write("logs/app.log", "");
    for ran in [scan(&scratch, &["logs"]), scratch.run(&["scan", "logs"])] {
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
        assert_has(&ran.stderr, "nothing was checked in logs");
    }
}

#[test]
fn an_answer_amends_the_finding_of_a_log_beside_the_folder() {
    let scratch = server(Manner::Amends, &[("server.cfg", 0, 99)]);
    scratch.write("fx.log", "fine\na crash\n");
    let findings = scan(&scratch, &["fx.log", "fx", "--json", "--fail-on", "error"]).findings();
    assert_eq!(column(&findings, "severity"), ["warning"]);
    assert_eq!((&findings[0]["source"], &findings[0]["line"]), (&"fx.log".into(), &2.into()));
    let evidence = findings[0]["evidence"].as_array().unwrap();
    assert_eq!(column(evidence, "text"), ["a crash", "ensure chat"]);
    assert_has(&scan(&scratch, &["fx.log", "fx"]).stdout, "Read 2 lines: 1 warning.");
    assert_eq!(column(&scan(&scratch, &["fx.log", "--json"]).findings(), "severity"), ["error"]);
}

#[test]
fn a_pack_that_never_stops_asking_is_cut_off() {
    let ran = scan(&server(Manner::Endless, &[("/", 0, 1)]), &["fx"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
    assert_has(&ran.stderr, "pack `asker` asked too much about fx");
}

#[test]
fn a_targets_root_is_checked_over_ssh_and_by_doctor() {
    let sshd = Sshd::start();
    std::fs::write(sshd.home().join("server.cfg"), "sv_licenseKey abc").unwrap();
    let scratch = server(Manner::Checks, &[("server.cfg", 0, 99)]);
    let config = scratch.read("fx/picket.toml");
    let with_root = |root: &str| {
        let ssh = format!(
            "address = '{}'\nuser = '{}'\nkey = {:?}\nknown_hosts = {:?}",
            sshd.address(),
            sshd.user(),
            sshd.key(),
            sshd.known_hosts()
        );
        let target = format!("[[target]]\nname = 'rp'\nroot = '{root}'\n[target.ssh]\n{ssh}");
        scratch.write("fx/picket.toml", format!("{config}{target}"));
        scratch.run(&["doctor", "--config", "fx/picket.toml"]).stdout
    };
    assert_has(&with_root("~"), "can be listed, and has 1 item");
    assert_has(&scan(&scratch, &["--target", "rp"]).stdout, "server.cfg:3 │ sv_licenseKey xxx");
    assert_has(&with_root("none"), "the root cannot be opened: no such file or folder");
    assert_eq!(scan(&scratch, &["--target", "rp"]).code, Some(2));
}

#[test]
fn the_daemon_checks_the_folder_too_and_keeps_the_lines_number() {
    let scratch = server(Manner::Checks, &[("server.cfg", 0, 99)]);
    let config = scratch.read("fx/picket.toml").replace("../packs", "packs");
    scratch.write("picket.toml", config + "[[target]]\nname = 'rp'\nroot = 'fx'");
    let daemon = Daemon::start(&scratch);
    daemon.await_count("seen", 1);
    let id = daemon.alerts().iter().find(|alert| alert["rule"] == "seen").unwrap()["id"].clone();
    assert_has(&daemon.ask(&["alerts", &id.to_string()]).stdout, "server.cfg:3 │ ensure chat");
}
