//! Against a real sshd and a real MariaDB.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use picket_test_servers::fxserver::{FxServer, Resource};
use picket_test_servers::mariadb::{MariaDb, READ_USER};
use picket_test_servers::relay::Relay;
use picket_test_servers::sshd::{Sshd, is_running};
use picket_test_servers::txadmin::{TxAdmin, Version};
use rustix::process::Signal;

use crate::daemon::shop;
use crate::support::targets::{START_FAILED, database, log, panel, rcon, ssh, target};
use crate::support::{Daemon, Scratch, assert_has, column, eventually};

fn append(path: &Path, text: &str) {
    let file = OpenOptions::new().create(true).append(true).open(path);
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

fn behind_a_relay() -> (Sshd, Relay) {
    let sshd = Sshd::start();
    let relay = Relay::start(sshd.address());
    sshd.trust_at(relay.address());
    (sshd, relay)
}

#[test]
fn a_start_failure_behind_sshd_leads_to_ensure_a_verified_recovery_and_an_audit_trail() {
    let sshd = Sshd::start();
    let server = FxServer::start();
    let scratch = Scratch::new();
    let path = sshd.home().join("fxserver.log");
    append(&path, START_FAILED);
    server.set_resource("shop", Resource::Stopped);
    server.log_to(&path);
    scratch.write(
        "picket.toml",
        target(&[&log("fxserver.log"), &ssh(&sshd, sshd.address()), &rcon(&server)]),
    );
    let daemon = Daemon::start(&scratch);
    append(&path, START_FAILED);

    let verified = daemon.await_event("verified");
    assert_eq!(daemon.events(), ["queued", "intent", "verifying", "verified"]);
    assert_eq!(
        (server.commands(), server.resource("shop")),
        (vec!["ensure shop".into()], Some(Resource::Running))
    );
    assert_eq!(verified["incident"], daemon.alerts()[0]["id"]);
    assert_eq!(daemon.count("resource-start-failed"), 1);
    let metrics = &daemon.await_connector("ssh", "up")["metrics"];
    assert!(metrics["memory_percent"].is_number() && metrics["disk_percent"].is_number());
}

#[test]
fn cutting_ssh_while_the_log_rotates_loses_and_repeats_no_line() {
    let (sshd, relay) = behind_a_relay();
    let scratch = shop();
    let file = |suffix: &str| sshd.home().join(format!("app.log{suffix}"));
    append(&file(""), "history\n");
    scratch.write("picket.toml", target(&[&log("~/app.log"), &ssh(&sshd, relay.address())]));
    let mut daemon = Daemon::start(&scratch);
    let mut written = 0;
    let mut write = |lines: u64| {
        append(
            &file(""),
            &(written..written + lines).map(|n| format!("order {n} lost\n")).collect::<String>(),
        );
        written += lines;
        written
    };
    for round in 0..4u64 {
        // More than one read's worth, so that the cut falls inside the stream.
        let before = write(8000) - 8000;
        eventually("reading has begun", || (daemon.count("each") > before).then_some(()));
        relay.cut();
        for day in [1, 2] {
            write(10);
            let rotated = file(&format!("-202601{round}{day}"));
            match round % 2 {
                0 => fs::rename(file(""), rotated).unwrap(),
                _ => fs::copy(file(""), rotated).and_then(|_| fs::write(file(""), "")).unwrap(),
            }
        }
        let all = write(10);
        daemon.await_status("failing");
        relay.restore();
        if round == 2 {
            daemon.stop(Signal::KILL);
            daemon = Daemon::start(&scratch);
        }
        daemon.await_count("each", all);
    }
    let all = write(10);
    daemon.await_count("each", all);
    daemon.await_count("tenth", all / 10);
}

#[test]
fn a_hundred_target_reloads_leak_no_connection_and_lose_no_line() {
    let (sshd, relay) = behind_a_relay();
    let scratch = shop();
    let mariadb = MariaDb::start();
    let server = FxServer::start();
    let txadmin = TxAdmin::start(Version::V8);
    let path = sshd.home().join("app.log");
    append(&path, "history\n");
    let tables = [
        log("app.log"),
        ssh(&sshd, relay.address()),
        rcon(&server),
        panel(&txadmin),
        database(&mariadb),
    ];
    let config = target(&[
        &tables[0],
        &tables[1],
        &tables[2],
        &tables[3],
        "tunnel = true",
        &tables[4],
        "tunnel = true",
    ]);
    scratch.write("picket.toml", &config);
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("mariadb", "up");
    let descriptors = || fs::read_dir(format!("/proc/{}/fd", daemon.id())).unwrap().count();
    let at_first = descriptors();
    for reload in 1..=100 {
        append(&path, &format!("order {reload} lost\n"));
        scratch.write("next.toml", config.replace("'1s'", &format!("'{}ms'", 1000 + reload)));
        scratch.rename("next.toml", "picket.toml");
        eventually("it reconnects", || (relay.accepted_connections() > reload).then_some(()));
        daemon.await_connector("mariadb", "up");
    }
    daemon.await_count("each", 100);
    eventually("one set of connections is left", || {
        let connections = (relay.open_connections(), mariadb.connections_of(READ_USER));
        (connections == (1, 1) && descriptors() <= at_first + 2).then_some(())
    });

    scratch.write("picket.toml", target(&[]));
    eventually("none is left", || {
        let connections = relay.open_connections() + mariadb.connections_of(READ_USER);
        (connections == 0 && sshd.processes().is_empty()).then_some(())
    });
}

#[test]
fn a_followed_command_leaves_no_process_behind_here_or_there() {
    let sshd = Sshd::start();
    let scratch = shop();
    let follow = |name: &str| {
        let script = format!("echo $$ > {0}.id; exec tail -F {0}", scratch.path(name).display());
        format!("[[target.log]]\nargv = ['sh', '-c', '{script}']")
    };
    scratch.write("there", "").write("here", "");
    scratch.write(
        "picket.toml",
        target(&[&follow("there"), &follow("here"), "local = true", &ssh(&sshd, sshd.address())]),
    );
    let daemon = Daemon::start(&scratch);
    scratch.append("there", "order 1 lost\n");
    scratch.append("here", "order 2 lost\n");
    daemon.await_count("each", 2);
    let ids = ["there.id", "here.id"].map(|name| scratch.read(name).trim().parse::<i32>().unwrap());
    assert_eq!(ids.map(|id| sshd.processes().contains(&id)), [true, false]);
    daemon.stop(Signal::KILL);
    eventually("both have gone", || (!ids.into_iter().any(is_running)).then_some(()));
}

#[test]
fn files_the_shell_and_a_tunnelled_database_are_reached_only_with_approval() {
    let sshd = Sshd::start();
    let mariadb = MariaDb::start();
    let scratch = Scratch::new();
    mariadb.sql("CREATE TABLE bans (name TEXT); INSERT INTO bans VALUES ('Ada')");
    let query = "[[target.query]]\nname = 'bans'\nsql = 'SELECT count(*) AS n FROM bans WHERE name = {who}'\nargs.who = 'text'";
    scratch.write(
        "picket.toml",
        target(&[&ssh(&sshd, sshd.address()), &database(&mariadb), "tunnel = true", query]),
    );
    let daemon = Daemon::start(&scratch);
    let bans = |who: &str| {
        daemon.act(&["db.query", "query=bans", &format!("who={who}")])["output"].to_string()
    };
    assert_has(&bans("Ada"), "n\\n1");
    assert_has(&bans("' OR 1; DROP TABLE bans; --"), "n\\n0");
    assert_has(daemon.act(&["status.database"])["output"].as_str().unwrap(), "db_connections");

    assert_eq!(daemon.act_approved(&["db.read", "sql=DELETE FROM bans"])["state"], "failed");
    assert_eq!(
        daemon.act_approved(&["db.write", "sql=SELECT 1; DELETE FROM bans"])["state"],
        "failed"
    );
    let block = r"sql=REPEAT SET @a = 1; DELETE FROM bans; UNTIL 1 OR \NEND REPEAT";
    assert_eq!(daemon.act_approved(&["db.write", block])["state"], "failed");
    assert_eq!(mariadb.sql("SELECT count(*) FROM bans").trim(), "1");
    assert_has(
        daemon.act_approved(&["db.write", "sql=DELETE FROM bans"])["output"].as_str().unwrap(),
        "1 row",
    );

    let file = sshd.home().join("server.cfg");
    let path = format!("path={}", file.display());
    let content = "ensure shop\nrcon_password \"swordfish\"\n";
    assert_eq!(
        daemon.act_approved(&["file.write", &path, &format!("content={content}")])["state"],
        "done"
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), content);
    assert_eq!(
        daemon.act_approved(&["file.read", &path])["output"],
        "ensure shop\nrcon_password [secret]\n"
    );
    assert_has(
        daemon.act_approved(&["ssh.raw", "command=echo \"$SSH_CONNECTION\""])["output"]
            .as_str()
            .unwrap(),
        "127.0.0.1",
    );
    assert_eq!(daemon.act_approved(&["ssh.raw", "command=kill -KILL $$"])["state"], "unknown");
    assert_eq!(daemon.act_approved(&["file.delete", &path])["state"], "done");
    assert!(!file.exists() && !daemon.ask(&["audit", "--json"]).stdout.contains("swordfish"));
}

#[test]
fn scan_reads_a_targets_remote_logs_together() {
    let sshd = Sshd::start();
    let scratch = Scratch::new();
    let write = |name: &str, text: &str| fs::write(sshd.home().join(name), text).unwrap();
    write("fxserver_2026-01-01_00-00-00_1.log", START_FAILED);
    write("fxserver_2026-01-02.log", "[           resources] Started resource new_cars\nfatal\n");
    std::os::unix::fs::symlink("fxserver_2026-01-02.log", sshd.home().join("fxserver.log"))
        .unwrap();
    write("server.log", "[21:04:11] [Ab1#7] Ada: disconnected (Game crashed: ERR_STR_INFO_2)\n");
    scratch.write(
        "picket.toml",
        target(&[&log("server.log"), &log("fxserver.log"), &ssh(&sshd, sshd.address())]),
    );
    let scan = |more: &[&str]| {
        scratch
            .run(&[&["scan", "--target", "rp", "--json", "--config", "picket.toml"], more].concat())
            .findings()
    };
    let findings = scan(&[]);
    assert_eq!(column(&findings, "source"), ["127.0.0.1:./fxserver.log", "127.0.0.1:./server.log"]);
    assert_eq!(findings[1]["fields"]["suspects"], "new_cars");
    assert_eq!(
        column(&scan(&["--rotated"]), "rule"),
        ["resource-start-failed", "fatal", "err-str-info-2"]
    );
}
