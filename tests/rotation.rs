//! Logs that are edited, rotated and compressed by the real tools, or are not UTF-8.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use picket_test_servers::fxserver::{FxServer, Resource};
use picket_test_servers::sshd::Sshd;
use rustix::process::Signal;

use crate::daemon::shop;
use crate::support::targets::{START_FAILED, log, rcon, ssh, target};
use crate::support::{Daemon, Scratch, assert_has, column, eventually, pack};

/// `order N` writes one, and `rotate OPTION...` runs logrotate.
const TOOLS: &str = r#"
order() { echo "order $1 lost" >> app.log; }
rotate() {
    { echo "$PWD/app.log {"; printf '%s\n' 'su '"$(id -un) $(id -gn)" 'rotate 9' "$@" '}'; } > rotate.conf
    chmod 644 rotate.conf
    PATH=$PATH:/usr/sbin logrotate -f -s rotate.state rotate.conf
}
"#;

fn sh(folder: &Path, script: &str) {
    let script = format!("{TOOLS}{script}");
    let ran = Command::new("sh").args(["-ec", &script]).current_dir(folder).output().unwrap();
    assert!(ran.status.success(), "{script}: {}", String::from_utf8_lossy(&ran.stderr));
}

/// Configures `app.log`, here or behind sshd, and gives its folder.
fn site(scratch: &Scratch, sshd: Option<&Sshd>, more: &str) -> PathBuf {
    let remote = sshd.map(|sshd| ssh(sshd, sshd.address())).unwrap_or_default();
    scratch.write("picket.toml", target(&[&log("app.log"), more, &remote]));
    sshd.map_or(scratch.path(""), Sshd::home)
}

fn gaps(daemon: &Daemon) -> Option<u64> {
    daemon.status()["sources"][0]["gaps"].as_u64()
}

/// A daemon that has started at the end of `history`, and would restart the stopped `shop`.
struct Game<'a> {
    server: &'a FxServer,
    folder: &'a Path,
    daemon: Daemon<'a>,
}

fn here_and_behind_sshd(history: &str, check: impl Fn(Game)) {
    let sshd = Sshd::start();
    for sshd in [None, Some(&sshd)] {
        let server = FxServer::start();
        server.set_resource("shop", Resource::Stopped);
        let scratch = Scratch::new();
        let folder = site(&scratch, sshd, &rcon(&server));
        fs::write(folder.join("app.log"), history).unwrap();
        check(Game { server: &server, folder: &folder, daemon: Daemon::start(&scratch) });
    }
}

#[test]
fn editing_a_log_neither_acts_nor_diagnoses_again() {
    let history = format!("{}{START_FAILED}heartbeat\n", "first\n".repeat(9));
    here_and_behind_sshd(&history, |Game { server, folder, daemon }| {
        let vim = |style, command| {
            format!(
                "vim -u NONE -i NONE -Nnes -c 'set writebackup backupskip= backupcopy={style}' -c {command} -c wq app.log"
            )
        };
        let edits = [
            vim("yes", "1d"),
            vim("no", "1d"),
            vim("auto", "1d"),
            vim("no", "1"),
            "sed -i /heartbeat/d app.log".into(),
            "tail -n 8 app.log > tmp; mv tmp app.log".into(),
        ];
        for (done, edit) in (1..).zip(edits) {
            sh(folder, &format!("{edit}; sleep 1; echo 'warning: edit {done}' >> app.log"));
            daemon.await_count("warn", done);
            assert_eq!(daemon.count("resource-start-failed"), 0, "{edit}");
        }
        assert_eq!((server.commands().len(), gaps(&daemon)), (0, Some(0)));
        sh(folder, &format!("printf %s \"{START_FAILED}\" >> app.log"));
        daemon.await_event("verified");
    });
}

#[test]
fn an_edit_that_leaves_a_numbered_backup_does_not_act() {
    here_and_behind_sshd(&format!("first\n{START_FAILED}heartbeat\n"), |game| {
        sh(game.folder, "sed -i.1 /heartbeat/d app.log");
        game.daemon.await_event("skipped");
        assert!(game.server.commands().is_empty());
    });
}

#[test]
fn appended_old_lines_do_not_act_and_a_new_failure_does() {
    let stamped = format!("2020-01-31 10:00:00 starting\n{START_FAILED}");
    let history = format!("first\n{START_FAILED}heartbeat\n");
    for old in [&history, &stamped] {
        here_and_behind_sshd(&history, |Game { server, folder, daemon }| {
            fs::write(folder.join("old.log"), old).unwrap();
            sh(folder, "cat old.log >> app.log");
            daemon.await_event("skipped");
            assert!(server.commands().is_empty());
            sh(folder, &format!("printf %s \"{START_FAILED}\" >> app.log"));
            daemon.await_event("verified");
        });
    }
}

#[test]
fn old_lines_from_a_command_trigger_nothing() {
    for (command, script) in [
        ("until [ -e go ]; do sleep 0.1; done; exec tail -n 9 -f app.log", "touch go"),
        ("echo hello; exec tail -n 0 -F app.log", "sed -i /heartbeat/d app.log"),
    ] {
        let server = FxServer::start();
        server.set_resource("shop", Resource::Stopped);
        let scratch = Scratch::new();
        let folder = scratch.path("");
        let source = format!("argv = ['sh', '-c', 'cd {}; {command}']", folder.display());
        scratch.write("picket.toml", target(&["[[target.log]]", &source, &rcon(&server)]));
        let daemon = Daemon::start(scratch.write("app.log", format!("{START_FAILED}heartbeat\n")));
        sh(&folder, script);
        daemon.await_event("skipped");
        assert!(server.commands().is_empty(), "{command}");
    }
}

#[test]
fn a_line_written_during_a_pause_triggers_nothing() {
    for source in ["path = 'app.log'", "argv = ['tail', '-n', '0', '-f', 'FOLDER/app.log']"] {
        let server = FxServer::start();
        server.set_resource("shop", Resource::Stopped);
        let scratch = Scratch::new();
        let source = source.replace("FOLDER/", &scratch.path("").display().to_string());
        scratch.write("picket.toml", target(&["[[target.log]]", &source, &rcon(&server)]));
        let daemon = Daemon::start(scratch.write("app.log", "history\n"));
        daemon.send(Signal::STOP);
        scratch.append("app.log", START_FAILED);
        std::thread::sleep(Duration::from_secs(4));
        daemon.send(Signal::CONT);
        daemon.await_event("skipped");
        assert!(server.commands().is_empty());
    }
}

#[test]
fn logrotate_loses_no_line_whether_picket_runs_or_not() {
    let sshd = Sshd::start();
    for sshd in [None, Some(&sshd)] {
        let scratch = shop();
        let folder = site(&scratch, sshd, "");
        sh(&folder, "echo history > app.log");
        let mut daemon = Daemon::start(&scratch);
        let mut written = 0;
        for options in ["create compress", "copytruncate compress", "create compress delaycompress"]
        {
            for stops in [false, true] {
                let mut script = String::new();
                for _ in 0..2 {
                    script +=
                        &format!("order {written}; rotate {options}; order {}\n", written + 1);
                    written += 2;
                }
                if stops {
                    daemon.stop(Signal::TERM);
                    sh(&folder, &script);
                    daemon = Daemon::start(&scratch);
                } else {
                    sh(&folder, &script);
                }
                daemon.await_count("each", written);
            }
        }
        let shown = daemon.ask(&["logs", "rp", "--json"]).json();
        let orders: Vec<_> = (0..written).map(|n| format!("order {n} lost")).collect();
        assert_eq!(column(&shown, "text"), orders);
        assert_eq!((daemon.count("log-gap"), gaps(&daemon)), (0, Some(0)));
    }
}

#[test]
fn a_links_target_and_a_late_writer_are_followed() {
    let sshd = Sshd::start();
    for sshd in [None, Some(&sshd)] {
        let scratch = shop();
        let folder = site(&scratch, sshd, "");
        sh(&folder, "mkdir pod; echo history > pod/0.log; ln -s pod/0.log app.log");
        let daemon = Daemon::start(&scratch);
        sh(&folder, "for n in 1 2 3; do order $n; mv pod/0.log pod/0.log.20260301-10000$n; done");
        sh(&folder, "order 4");
        daemon.await_count("each", 4);
        sh(&folder, "echo order 5 lost >> pod/0.log.20260301-100003");
        daemon.await_count("each", 5);
        let scanned = daemon.ask(&["scan", "--target", "rp", "--rotated", "--json"]).findings();
        let orders = column(&scanned, "summary").join("").replace(char::is_alphabetic, "");
        assert_eq!(orders.replace(' ', ""), "12354");
    }
}

#[test]
fn scan_reads_gzipped_rotations_in_order_and_names_what_it_cannot() {
    let scratch = shop();
    let folder = site(&scratch, None, "");
    sh(&folder, "for n in 1 2 3; do order $n; rotate create compress delaycompress; done; order 4");
    let scan = ["scan", "--config", "picket.toml", "--target", "rp", "--rotated", "--json"];
    let orders: Vec<_> = (1..=4).map(|n| format!("Order {n} was lost")).collect();
    assert_eq!(column(&scratch.run(&scan).findings(), "summary"), orders);

    let ran = scratch.write("app.log.4.xz", b"\xfd7zXZ\0").run(&scan);
    assert_has(&ran.stderr, "app.log.4.xz: it is an archive");
    assert_eq!((ran.code, ran.json().len()), (Some(2), 4));
    assert_has(&scratch.run(&scan[..scan.len() - 1]).stdout, "Read 4 lines");
}

#[test]
fn scan_reads_rotations_with_the_number_before_the_extension() {
    for separator in [".", "-"] {
        let scratch = shop();
        let folder = site(&scratch, None, "");
        let rotations = format!(
            "order 1; gzip < app.log > app{separator}2.log.gz; rm app.log
             order 2; mv app.log app{separator}1.log; order 3
             echo order 9 lost > app-30120.log"
        );
        sh(&folder, &rotations);
        let scan = ["scan", "--config", "picket.toml", "--target", "rp", "--rotated", "--json"];
        let orders: Vec<_> = (1..=3).map(|n| format!("Order {n} was lost")).collect();
        assert_eq!(column(&scratch.run(&scan).findings(), "summary"), orders);

        let other = format!("[[target]]\nname = 'other'\n{}", log(&format!("app{separator}1.log")));
        scratch.append("picket.toml", &format!("\n{other}"));
        let own = ["Order 1 was lost", "Order 3 was lost"];
        assert_eq!(column(&scratch.run(&scan).findings(), "summary"), own);
    }
}

/// Waits for the incident with this summary. Gives its id and the numbers of its evidence.
fn evidence_of(daemon: &Daemon, summary: &str) -> (String, Vec<String>) {
    let find = || daemon.alerts().into_iter().find(|incident| incident["summary"] == summary);
    let incident = eventually(summary, find);
    (incident["id"].to_string(), column(incident["evidence"].as_array().unwrap(), "line"))
}

const NUMBERED_RULES: &str = r#"
[[rule]]
id = "each"
pattern = 'order (?<n>\d+) lost'
key = "{n}"
summary = "Order {n} was lost"

[[rule]]
id = "stuck"
text = "backup began"
without = "backup ended"
within = "1s"
summary = "The backup is stuck"
"#;

#[test]
fn evidence_has_its_number_in_the_file() {
    let sshd = Sshd::start();
    for sshd in [None, Some(&sshd)] {
        let scratch = Scratch::new();
        scratch.write("packs/shop.toml", pack("shop", NUMBERED_RULES));
        let folder = site(&scratch, sshd, "");
        sh(&folder, "seq 5000 > app.log");
        let daemon = Daemon::start(&scratch);
        sh(&folder, "order 1");
        let (id, numbers) = evidence_of(&daemon, "Order 1 was lost");
        assert_eq!(numbers, ["5001"]);
        assert_has(&daemon.ask(&["alerts", &id]).stdout, "5001 │ order 1 lost");
        daemon.stop(Signal::KILL);

        sh(&folder, "echo filler >> app.log; order 2");
        let daemon = Daemon::start(&scratch);
        assert_eq!(evidence_of(&daemon, "Order 2 was lost").1, ["5003"]);
        sh(&folder, "echo backup began >> app.log; rotate create; echo new >> app.log; order 3");
        assert_eq!(evidence_of(&daemon, "Order 3 was lost").1, ["2"]);
        // The pack remembered this line from the file before.
        assert_eq!(evidence_of(&daemon, "The backup is stuck").1, ["5004"]);
        sh(&folder, ": > app.log; order 4");
        assert_eq!(evidence_of(&daemon, "Order 4 was lost").1, ["1"]);
    }
}

#[test]
fn evidence_from_a_command_has_no_number() {
    let scratch = shop();
    let source = "argv = ['sh', '-c', 'echo order 1 lost; exec sleep 600']";
    let daemon = Daemon::start(scratch.write("picket.toml", target(&["[[target.log]]", source])));
    let (id, numbers) = evidence_of(&daemon, "Order 1 was lost");
    assert_eq!(numbers, ["null"]);
    assert_has(&daemon.ask(&["alerts", &id]).stdout, "\n   │ order 1 lost");
}

#[test]
fn a_gap_is_an_incident_and_is_counted_across_restarts() {
    let scratch = shop();
    let folder = site(&scratch, None, "");
    Daemon::start(scratch.write("app.log", "history\n")).stop(Signal::TERM);
    sh(&folder, "order 1; rm app.log; order 2");
    let daemon = Daemon::start(&scratch);
    daemon.await_count("each", 1);
    assert_eq!((daemon.count("log-gap"), gaps(&daemon)), (1, Some(1)));
    daemon.stop(Signal::KILL);

    let daemon = Daemon::start(&scratch);
    daemon.await_status("1 gap where lines may be lost");
    let metrics = daemon.get("/metrics").text().unwrap();
    let counter = metrics.lines().find(|line| line.starts_with("picket_source_gaps_total"));
    assert!(counter.is_some_and(|line| line.ends_with(" 1.0")), "{counter:?}");
    assert_eq!(daemon.count("log-gap"), 1);
    daemon.stop(Signal::TERM);

    let database = rusqlite::Connection::open(scratch.path("state/picket.db")).unwrap();
    database.execute("UPDATE sources SET checkpoint = 'torn'", []).unwrap();
    Daemon::start(&scratch).await_count("log-gap", 2);
}

fn orders_in_utf16() -> Vec<u8> {
    "order 1 lost\r\n".repeat(3).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn commands_that_read_a_log_say_when_it_is_not_utf8_and_take_its_encoding() {
    let scratch = shop();
    scratch.write("wide.log", orders_in_utf16());
    for command in ["scan", "replay", "templates"] {
        assert_has(&scratch.run(&[command, "wide.log"]).stderr, "`--encoding utf-16le`");
        let ran = scratch.run(&[command, "wide.log", "--encoding", "UTF-16LE"]);
        assert!(ran.code == Some(0) && !ran.stderr.contains("UTF-8"), "{}", ran.stderr);
    }
    let scan =
        |more: &[&str]| scratch.run(&[&["scan", "--packs", "packs", "--json"], more].concat());
    assert_eq!(scan(&["wide.log", "--encoding", "utf-16le"]).findings().len(), 3);
    assert_eq!(scan(&["wide.log", "--fail-on", "critical"]).code, Some(2));
    assert_has(&scan(&["wide.log", "--encoding", "ansi"]).stderr, "such as utf-16le");

    scratch.write("old.log", b"warning: caf\xe9 is ferm\xe9\n");
    let found = scan(&["old.log", "--encoding", "latin1"]).findings();
    assert_has(&found[0].to_string(), "café is fermé");
    scratch.write("stray.log", b"order 1 lost\ncut \xc3\n");
    assert_eq!(scan(&["stray.log"]).stderr, "");
}

#[test]
fn the_daemon_says_when_a_log_is_not_utf8_and_takes_its_encoding() {
    for source in ["path = 'app.log'", "argv = ['tail', '-c', '+1', '-f', 'FOLDER/app.log']"] {
        for (key, warnings) in [("", 1), ("encoding = 'windows-1251'", 0)] {
            let scratch = shop();
            let source = source.replace("FOLDER/", &scratch.path("").display().to_string());
            scratch.write("picket.toml", target(&["[[target.log]]", &source, key]));
            let daemon = Daemon::start(scratch.write("app.log", ""));
            scratch.write("app.log", b"\xe7\xe0\xea\xe0\xe7: order 1 lost\n".repeat(3));
            daemon.await_count("each", 3);
            assert_eq!(daemon.count("log-not-utf8"), warnings);
            assert_eq!(daemon.ask(&["logs", "rp"]).stdout.contains("заказ"), warnings == 0);
        }
    }
}
