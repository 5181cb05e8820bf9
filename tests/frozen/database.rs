//! Today's daemon, on a copy of the released one's config, logs and database.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use picket_test_servers::fxserver::{self, FxServer, Resource};
use picket_test_servers::model::{self, Api, Model};
use picket_test_servers::webhook::{Service, Webhook};
use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{copy_of_release, release};
use crate::support::{Daemon, Scratch, assert_has, column, eventually};

/// Where the release's files were.
const OLD_FOLDER: &str = "/srv/picket/";

/// A copy of the release's files, and the servers that its config names.
struct Site {
    scratch: Scratch,
    server: FxServer,
    hook: Webhook,
    model: Model,
}

impl Site {
    fn new() -> Self {
        let scratch = copy_of_release();
        let server = FxServer::start();
        // Offsets are kept under each log's full path.
        let folder = format!("{}/", scratch.path("").canonicalize().unwrap().display());
        let database = Connection::open(scratch.path("state/picket.db")).unwrap();
        let moved = "UPDATE sources SET name = replace(name, ?, ?)";
        database.execute(moved, [OLD_FOLDER, &folder]).unwrap();
        // The copy has no record of the packs that ran before, so the daemon would not wait for long.
        scratch.run(&["scan", "-", "--json", "--packs", "packs/turnstile.wasm"]).findings();
        server.set_resource("shop", Resource::Stopped);
        let hook = Webhook::start(Service::Plain);
        let model = Model::start(Api::OpenAi);
        Self { scratch, server, hook, model }
    }

    /// Runs `check` with a daemon whose clock starts this long after the database was made, as
    /// retention would otherwise empty it one day.
    fn after(&self, pause: Duration, check: impl FnOnce(&Daemon)) {
        let daemon = Daemon::spawn_with(&self.scratch, &self.variables_after(pause));
        eventually("the daemon is ready", || (daemon.status()["ready"] == true).then_some(()));
        check(&daemon);
        assert_eq!(daemon.status()["errors"], json!([]));
        assert!(daemon.stop(Signal::TERM).success());
    }

    fn variables_after(&self, pause: Duration) -> Vec<(&'static str, String)> {
        let start = recorded()["made"].as_i64().unwrap() + pause.as_secs() as i64;
        let offset = start - UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
        let llm: toml::Table = self.model.config().parse().unwrap();
        let mut variables = self.scratch.set_clock(offset).clock_variables();
        variables.extend([
            ("RCON_ADDRESS", self.server.address().to_string()),
            ("RCON_PASSWORD", fxserver::PASSWORD.to_owned()),
            ("HOOK_URL", self.hook.url()),
            ("MODEL_URL", llm["llm"]["base_url"].as_str().unwrap().to_owned()),
            ("MODEL_KEY", model::KEY.to_owned()),
        ]);
        variables
    }
}

const SOON: Duration = Duration::from_secs(5);

/// What the release said of its own files.
pub fn recorded() -> Value {
    serde_json::from_slice(&fs::read(release().join("answers.json")).unwrap()).unwrap()
}

/// Objects may have gained keys, and lists items, but the old items keep their order.
fn includes(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| includes(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            let mut rest = new.iter();
            old.iter().all(|old| rest.any(|new| includes(new, old)))
        }
        _ => new == old,
    }
}

#[track_caller]
pub fn assert_includes(new: &Value, old: &Value) {
    assert!(includes(new, old), "the release said:\n{old}\nbut today it is:\n{new}");
}

#[test]
fn every_table_has_rows() {
    let scratch = copy_of_release();
    let database = Connection::open(scratch.path("state/picket.db")).unwrap();
    let mut tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'");
    let names = tables.as_mut().unwrap().query_map([], |row| row.get(0)).unwrap();
    let names: Vec<String> = names.map(Result::unwrap).collect();
    assert!(names.len() > 20, "{names:?}");
    for name in names {
        assert!(database.prepare(&format!("SELECT * FROM {name}")).unwrap().exists([]).unwrap());
    }
}

fn assert_answers_as_recorded(daemon: &Daemon) {
    for (route, old) in recorded()["routes"].as_object().unwrap() {
        assert_includes(&daemon.json(route), old);
    }
}

#[test]
fn all_that_was_recorded_comes_back_whole() {
    Site::new().after(SOON, assert_answers_as_recorded);
}

#[test]
fn evidence_after_the_released_checkpoint_has_its_number_in_the_file() {
    let site = Site::new();
    // The release counted from where it began to read, which was seldom the file's start.
    let miscount = "UPDATE sources SET stream = json_set(stream, '$.window.decided_lines', 700)";
    Connection::open(site.scratch.path("state/picket.db")).unwrap().execute(miscount, []).unwrap();
    site.scratch.append("fx.log", "gate 9 jammed: sand\n");
    site.after(SOON, |daemon| {
        let quoted = eventually("the line is diagnosed", || {
            let incidents = daemon.alerts();
            let mut evidence =
                incidents.iter().flat_map(|incident| incident["evidence"].as_array().unwrap());
            evidence.find(|quoted| quoted["text"] == "gate 9 jammed: sand").cloned()
        });
        assert_eq!(quoted["line"], 12);
    });
}

#[test]
fn a_kill_in_the_middle_of_the_migration_loses_nothing() {
    let site = Site::new();
    let path = site.scratch.path("state/picket.db");
    // Part of the way through, this writes more than SQLite can hold back, and then never returns.
    let stall = "CREATE TABLE ballast (bytes BLOB);
        CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
            SELECT count(*) FROM n;
        CREATE TRIGGER stall AFTER UPDATE ON clusters BEGIN
            INSERT INTO ballast VALUES (zeroblob(8000000));
            SELECT * FROM endless;
        END";
    Connection::open(&path).unwrap().execute_batch(stall).unwrap();
    let mut run = site.scratch.command(&["run", "--config", "picket.toml"]);
    let mut migrating = run.envs(site.variables_after(SOON)).spawn().unwrap();
    let log = site.scratch.path("state/picket.db-wal");
    let is_under_way = || log.metadata().is_ok_and(|log| log.len() > 4_000_000).then_some(());
    let waited =
        std::panic::catch_unwind(|| eventually("the migration is under way", is_under_way));
    migrating.kill().unwrap();
    migrating.wait().unwrap();
    waited.unwrap();

    for file in [&path, &site.scratch.path("state/picket.db.schema-1")] {
        let database = Connection::open(file).unwrap();
        assert_eq!(database.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
        database
            .execute_batch("DROP TRIGGER stall; DROP VIEW endless; DROP TABLE ballast")
            .unwrap();
    }
    site.after(SOON, assert_answers_as_recorded);
}

#[test]
fn a_replay_before_the_migration_says_what_to_do() {
    let site = Site::new();
    let mut replay = site.scratch.command(&["replay", "--config", "picket.toml"]);
    let refused = replay.envs(site.variables_after(SOON)).output().unwrap();
    assert!(!refused.status.success());
    assert_has(
        &String::from_utf8_lossy(&refused.stderr),
        "start the daemon once with `picket run`",
    );
}

#[test]
fn logs_are_read_on_from_their_offsets_and_packs_remember() {
    let site = Site::new();
    site.scratch.append("fx.log", "lift 2 stalled\ngate 4 jammed: code 19\n");
    site.after(SOON, |daemon| {
        // The release had seen two stalls and one jam.
        daemon.await_count("lift-stalling", 1);
        daemon.await_count("jammed", 2);
        let jam = daemon.alerts().into_iter().find(|alert| alert["rule"] == "jammed").unwrap();
        assert_eq!(jam["fields"]["times"], "2");
        assert_eq!((daemon.count("cache-stuck"), daemon.count("still-jammed")), (1, 0));
    });
    site.after(Duration::from_secs(2 * 3600), |daemon| {
        daemon.await_count("still-jammed", 1);
        daemon.await_count("tow-stuck", 1);
    });
}

#[test]
fn what_was_waiting_is_taken_up() {
    let site = Site::new();
    site.after(SOON, |daemon| {
        let has = |command: &[&str], key: &str, part: &str| {
            let values = column(&daemon.ask(&[command, &["--json"]].concat()).findings(), key);
            values.iter().any(|value| value.contains(part)).then_some(())
        };
        eventually("the proposal runs", || site.server.commands().pop());
        assert_eq!(site.server.commands(), ["ensure shop"]);
        eventually("the line is clustered", || has(&["unexplained"], "template", "ferry"));
        for told in ["The cache of garage is stuck", "ferry"] {
            eventually(told, || site.hook.texts().into_iter().find(|text| text.contains(told)));
        }

        let waiting =
            daemon.approvals().into_iter().find(|approval| approval["kind"] == "flush").unwrap();
        let done = daemon.ask(&["approve", &waiting["id"].to_string(), "--wait", "--json"]);
        assert_has(done.json()[0]["output"].as_str().unwrap(), "flushed pages");
        daemon.ask(&["task", "retry", "2"]);
        eventually("the task is tried again", || has(&["task", "show", "2"], "attempts", "2"));
        daemon.ask(&["ask", "--continue", "And now?"]);
        let asked = site.model.requests().iter().map(Value::to_string).collect::<String>();
        assert_has(&asked, "The vault needs oil.");
    });
}
