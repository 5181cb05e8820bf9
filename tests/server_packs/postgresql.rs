use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use picket_test_servers::sshd::is_running;
use rustix::process::Signal;

use super::{Site, await_incident, field, kill, listener, with_installed};
use crate::support::{Daemon, Ran, column, eventually};

const HBA: &str = "local all shop scram-sha-256\nlocal all admin,guest trust\n";

/// A PostgreSQL server that listens on a socket in its folder.
struct Postgres(Site);

impl Postgres {
    fn new() -> Self {
        let server = Self(Site::new("postgresql", Signal::QUIT));
        let options = "-D data -U admin -A trust --no-sync --wal-segsize=1";
        let ran = Ran::from(server.tool("initdb").args(options.split(' ')).output().unwrap());
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        server.0.scratch.write("data/pg_hba.conf", HBA);
        server
    }

    fn tool(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
        let folders = versions.map(|entry| entry.unwrap().path().join("bin"));
        let folder = folders.filter(|folder| folder.join("postgres").is_file()).max();
        self.0.program(&folder.unwrap_or(PathBuf::from("/usr/bin")).join(name))
    }

    fn server(&self, settings: &[&str]) -> Command {
        let mut command = self.tool("postgres");
        command.args(["-D", "data", "-F", "-h", "", "-k"]).arg(self.0.scratch.path(""));
        command
            .args(settings.iter().map(|setting| format!("--{setting}")))
            .stderr(self.0.log_file());
        command
    }

    /// Asking it whether it is ready would put failures in the log.
    fn start(&mut self, settings: &[&str]) {
        self.0.process = Some(self.server(settings).spawn().unwrap());
        self.0.await_text("ready to accept connections");
    }

    fn client(&self, user: &str) -> Command {
        let mut command = self.tool("psql");
        command.args(["-XAtw", "-d", "postgres", "-U", user, "-h"]).arg(self.0.scratch.path(""));
        command.env("PGPASSWORD", "wrong");
        command
    }

    fn run(&self, user: &str, sql: &str) -> String {
        Ran::from(self.client(user).args(["-c", sql]).output().unwrap()).stdout
    }

    /// A session that has run this, and stays open.
    fn session(&self, name: &str, sql: &str) -> Child {
        let mut command = self.client("admin");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let session = command.spawn().unwrap();
        writeln!(session.stdin.as_ref().unwrap(), "{sql};\nSELECT pg_backend_pid() \\g {name}")
            .unwrap();
        let said = || fs::read_to_string(self.0.scratch.path(name)).ok();
        eventually("the session is open", || said().filter(|text| text.ends_with('\n')));
        session
    }
}

#[test]
fn failed_logins_and_statements_are_named() {
    let mut server = Postgres::new();
    server.start(&["log_line_prefix=%t:%r:%u@%d:[%p]:", "log_error_verbosity=verbose"]);
    server.run("admin", "CREATE ROLE guest LOGIN; CREATE TABLE orders (id int PRIMARY KEY)");
    for user in ["shop", "stranger", "guest"] {
        server.run(user, "SELECT * FROM orders");
    }
    for sql in [
        "INSERT INTO orders VALUES (1), (1)",
        "SELECT *\nFORM orders",
        "SELECT * FROM stock",
        "SET statement_timeout = 20; SELECT pg_sleep(60)",
        "BEGIN READ ONLY; DELETE FROM orders",
        "COPY (SELECT 1) TO '/dev/full'",
        "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)",
    ] {
        server.run("admin", sql);
    }
    let findings = server.0.assert_finds(&[
        "pg-auth-failed",
        "pg-hba-rejected",
        "pg-permission-denied",
        "pg-constraint-violation",
        "pg-bad-statement",
        "pg-missing-object",
        "pg-timeout",
        "pg-read-only",
        "disk-full",
        "pg-session-ended",
    ]);
    assert_eq!(findings.len(), 10);
    assert_eq!(field(&findings, "pg-hba-rejected", "user"), "stranger");
    assert_eq!(field(&findings, "pg-constraint-violation", "constraint"), "orders_pkey");
    assert_eq!(field(&findings, "pg-missing-object", "statement"), "SELECT * FROM stock");
    // Every line after the start belongs to a finding.
    for pair in findings.windows(2) {
        assert_eq!(pair[0]["last_line"].as_u64().unwrap() + 1, pair[1]["line"], "{pair:#?}");
    }
}

#[test]
fn locks_full_slots_and_a_crash_are_named() {
    let mut server = Postgres::new();
    server.start(&["max_connections=4", "superuser_reserved_connections=0", "deadlock_timeout=50"]);
    server.run("admin", "CREATE TABLE a (); CREATE TABLE b ()");
    let mut sessions =
        vec![server.session("a", "BEGIN; LOCK a"), server.session("b", "BEGIN; LOCK b")];
    let backend = server.run("admin", "SELECT pg_backend_pid(); SET lock_timeout = 20; TABLE a");
    let backend = backend.lines().next().unwrap().parse().unwrap();
    eventually("its slot is free", || (!is_running(backend)).then_some(()));
    for (session, table) in sessions.iter().zip(["b", "a"]) {
        writeln!(session.stdin.as_ref().unwrap(), "LOCK {table};").unwrap();
    }
    server.0.await_text("deadlock detected");
    sessions.extend(["c", "d"].map(|name| server.session(name, "")));
    server.run("admin", "SELECT 1");
    kill(&server.0.scratch.read("c"));
    server.0.await_text("not properly shut down");
    for mut session in sessions {
        session.wait().unwrap();
    }
    let findings = server.0.assert_finds(&[
        "pg-lock-wait",
        "pg-deadlock",
        "db-too-many-connections",
        "db-crash",
    ]);
    assert_eq!(field(&findings, "db-crash", "signal"), "9");
}

#[test]
fn trouble_with_starting_and_upkeep_is_named() {
    let mut server = Postgres::new();
    let (_taken, port) = listener();
    let taken = ["listen_addresses=127.0.0.1", &format!("port={port}")];
    assert!(!server.server(&taken).status().unwrap().success());
    // This leaves 33 million transactions before the IDs wrap around.
    assert!(
        server
            .tool("pg_resetwal")
            .args(["-x", "2113929216", "data"])
            .output()
            .unwrap()
            .status
            .success()
    );
    server.start(&[
        "max_wal_size=2",
        "min_wal_size=2",
        "checkpoint_warning=1h",
        "archive_mode=on",
        "archive_command=false",
    ]);
    assert!(!server.server(&[]).status().unwrap().success());
    server.run("admin", "CREATE TABLE filler AS SELECT generate_series(1, 100000)");
    server.run("admin", "SET log_min_duration_statement = 100; SELECT pg_sleep(0.15)");
    server.0.await_text("occurring too frequently");
    server.0.await_text("archive command failed");
    let findings = server.0.assert_finds(&[
        "port-in-use",
        "pg-cannot-start",
        "pg-wraparound",
        "pg-frequent-checkpoints",
        "pg-archiving-failed",
        "pg-slow-statement",
    ]);
    assert_eq!(field(&findings, "port-in-use", "port"), port.to_string());
}

#[test]
fn a_statements_text_is_not_taken_for_a_failure() {
    let mut server = Postgres::new();
    server.start(&["log_statement=all"]);
    let texts = [
        "FATAL:  sorry, too many clients already",
        "EADDRINUSE: No space left on device",
        "[alert] 1#1: worker process 2 exited on signal 11",
    ];
    for text in texts {
        server.run("admin", &format!("SELECT '{text}'"));
        server.run("admin", &format!("SELECT '{text}'::int"));
    }
    server.run("admin", "ALTER ROLE admin SET log_statement = none");
    server.run("admin", "SELECT '\n[1] ERROR:  deadlock detected'::int");
    assert_eq!(server.0.assert_finds(&["pg-bad-statement"]).len(), texts.len() + 1);
}

#[test]
fn the_diagnostic_pack_names_the_session_that_holds_others_up() {
    let mut server = Postgres::new();
    server.start(&[]);
    server.run("admin", "CREATE TABLE cars (id int); CREATE ROLE guest LOGIN IN ROLE pg_monitor");
    let holder = server.session("holder", "BEGIN; LOCK cars");
    let mut waiter = server.client("admin");
    let waiter = waiter.args(["-c", "SELECT * FROM cars"]).stdout(Stdio::null()).spawn().unwrap();

    let settings = format!(
        "[packs.postgres-diagnostics.settings]\nblocked_seconds = 0\nconnection = 'host={} user=guest dbname=postgres'",
        server.0.scratch.path("").display()
    );
    let scratch = with_installed("postgres-diagnostics", &["activity"], &settings);
    let daemon = Daemon::start(&scratch);
    let pid = server.0.scratch.read("holder");
    let title = format!("PostgreSQL is held up by session {} of admin (psql)", pid.trim());
    let incident = await_incident(&daemon, "pg-blocked", &title);
    for (field, value) in [
        ("blocker_state", "idle in transaction"),
        ("idle_pid", pid.trim()),
        ("max_connections", "97"),
        ("busiest", "admin"),
        ("slot_mib", "0"),
    ] {
        assert_eq!(incident["fields"][field], value, "{incident:#}");
    }
    assert_eq!(column(&daemon.alerts(), "rule"), ["pg-blocked"]);
    for session in [holder, waiter] {
        assert!(session.wait_with_output().unwrap().status.success());
    }
}
