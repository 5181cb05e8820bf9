use std::fs;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rustix::process::Signal;

use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually, pack};

pub const RULES: &str = r#"
[[rule]]
id = "each"
pattern = 'order (?<n>\d+) lost'
summary = "Order {n} was lost"
advice = "Look behind the counter."

[[rule]]
id = "tenth"
text = "order"
count = 10
within = "1h"
summary = "Ten orders"
"#;

pub fn shop() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("packs/shop.toml", pack("shop", RULES));
    scratch
}

fn orders(numbers: std::ops::Range<u32>) -> String {
    numbers.map(|n| format!("order {n} lost\n")).collect()
}

/// Appends orders, each with a trace and an unexplained line, for as long as `meanwhile` runs.
/// Then checks that each was diagnosed exactly once.
pub fn assert_exactly_once<'a>(scratch: &'a Scratch, meanwhile: impl FnOnce() -> Daemon<'a>) {
    struct Finish<'a>(&'a AtomicBool);
    impl Drop for Finish<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let finished = AtomicBool::new(false);
    let (daemon, written) = std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            let mut written = 0;
            while written <= 100 || !finished.load(SeqCst) {
                // Writes end inside lines and inside traces.
                scratch.append("app.log", &format!("job {written} has failed\norder {written}"));
                std::thread::sleep(Duration::from_millis(4));
                scratch.append("app.log", " lost\n    at pay (shop.js:1:1)\n");
                written += 1;
            }
            written
        });
        let finish = Finish(&finished);
        let daemon = meanwhile();
        drop(finish);
        (daemon, writer.join().unwrap())
    });
    scratch.append("app.log", "warning: the end\n");
    daemon.await_count("warn", 1);
    assert_eq!(
        ["each", "tenth", "failed"].map(|rule| daemon.count(rule)),
        [written, written / 10, written]
    );
}

#[test]
fn findings_fold_into_incidents_from_where_the_log_ended() {
    let scratch = shop();
    scratch.append("app.log", &orders(0..5));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &orders(5..8));
    daemon.await_count("each", 3);
    let alerts = daemon.alerts();
    let shown = ["id", "target", "pack", "rule", "summary", "count"]
        .map(|key| column(&alerts, key).join(","));
    assert_eq!(shown, ["1", "app", "shop", "each", "Order 7 was lost", "3"]);
    assert_has(&daemon.ask(&["alerts"]).stdout, "3  open          Order 7 was lost");
    assert_has(
        &daemon.ask(&["alerts", "1"]).stdout,
        "│ order 7 lost\n  Advice  Look behind the counter.",
    );
    assert_has(&daemon.ask(&["alerts", "9"]).stderr, "there is no incident 9");
}

#[test]
fn it_waits_for_a_log_and_follows_it_through_rename_and_truncation() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    daemon.await_status("the file is not there yet");
    scratch.append("app.log", &orders(0..2));
    daemon.await_count("each", 2);

    scratch.rename("app.log", "app.log.1");
    scratch.append("app.log.1", &orders(2..4));
    scratch.append("app.log", &orders(4..7));
    daemon.await_count("each", 7);

    scratch.write("app.log", orders(7..12));
    daemon.await_count("each", 12);
}

#[test]
fn it_resumes_after_a_clean_stop_and_reads_what_was_rotated_meanwhile() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &orders(0..9));
    daemon.await_count("each", 9);
    assert!(daemon.stop(Signal::TERM).success());

    scratch.append("app.log", &orders(9..11));
    scratch.rename("app.log", "app_2025-01-01_00-00-00_1.log");
    scratch.append("app.log", &orders(11..14));
    let daemon = Daemon::start(&scratch);
    daemon.await_count("each", 14);
    assert_eq!(daemon.count("tenth"), 1);
}

#[test]
fn being_killed_again_and_again_loses_and_repeats_nothing() {
    let scratch = shop();
    let mut daemon = Daemon::start(&scratch);
    assert_exactly_once(&scratch, || {
        for round in 0..12 {
            std::thread::sleep(Duration::from_millis(37 * round));
            daemon.stop(Signal::KILL);
            daemon = Daemon::start(&scratch);
        }
        daemon
    });
}

#[test]
fn a_deadline_outlasts_a_restart_and_is_met_by_a_line_written_meanwhile() {
    let scratch = Scratch::new();
    let rule = "[[rule]]\nid = 'stuck'\npattern = 'start (?<job>\\w+)'\nwithout = 'done (?<job>\\w+)'\nkey = '{job}'\nwithin = '8s'\nsummary = '{job}'";
    scratch.write("packs/jobs.toml", pack("jobs", rule));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "start a\nstart b\n");
    daemon.await_lines(2);
    daemon.stop(Signal::KILL);
    scratch.append("app.log", &format!("{}done a\n", "filler\n".repeat(50_000)));
    std::thread::sleep(Duration::from_secs(8));
    let daemon = Daemon::start(&scratch);
    daemon.await_count("stuck", 1);
    assert_eq!(column(&daemon.alerts(), "summary"), ["b"]);
}

#[test]
fn each_target_has_its_own_packs_and_counts_but_all_have_the_fallbacks() {
    let scratch = shop();
    let target = |name: &str, packs: &str| {
        format!("[[target]]\nname = '{name}'\n{packs}\n[[target.log]]\npath = '{name}.log'\n")
    };
    scratch.write(
        "picket.toml",
        [CONFIG, &target("twin", ""), &target("narrow", "packs = ['linux']")].concat(),
    );
    let daemon = Daemon::start(&scratch);
    for log in ["app.log", "twin.log", "narrow.log"] {
        scratch.append(log, &(orders(0..6) + "it failed\n"));
    }
    daemon.await_count("failed", 3);
    assert_eq!((daemon.count("each"), daemon.count("tenth")), (12, 0));
    assert_eq!(
        column(&daemon.ask(&["alerts", "--json", "--target", "narrow"]).findings(), "rule"),
        ["failed"]
    );
}

#[test]
fn status_succeeds_only_while_every_log_can_be_read() {
    let scratch = Scratch::new();
    let ran = scratch.write("picket.toml", CONFIG).run(&["status", "--config", "picket.toml"]);
    assert_has(&ran.stderr, "no daemon is running");
    assert_eq!(ran.code, Some(2));

    fs::create_dir(scratch.path("app.log")).unwrap();
    let daemon = Daemon::spawn(&scratch);
    daemon.await_status("it is not a plain file");
    assert_eq!(daemon.ask(&["status"]).code, Some(1));
    fs::remove_dir(scratch.path("app.log")).unwrap();
    eventually("it recovers", || (daemon.ask(&["status"]).code == Some(0)).then_some(()));
}

#[test]
fn a_database_that_cannot_be_written_pauses_reading_and_loses_nothing() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    let blocker = rusqlite::Connection::open(scratch.path("state/picket.db")).unwrap();
    blocker
        .execute_batch(
            "CREATE TRIGGER no BEFORE INSERT ON incidents BEGIN SELECT RAISE(FAIL, 'no room'); END",
        )
        .unwrap();
    scratch.append("app.log", &orders(0..20));
    daemon.await_status("reading is paused");
    assert_eq!(daemon.ask(&["status"]).code, Some(1));
    scratch.append("app.log", &orders(20..30));
    blocker.execute_batch("DROP TRIGGER no").unwrap();
    daemon.await_count("each", 30);
    assert_eq!(daemon.count("tenth"), 3);
}

#[test]
fn stored_progress_that_cannot_be_read_starts_afresh_and_may_gain_fields() {
    let damages = [
        ("UPDATE sources SET stream = '{\"window\": 1}'", 2, Some("stream is damaged")),
        ("UPDATE sources SET checkpoint = 'torn'", 1, Some("checkpoint is damaged")),
        (
            "UPDATE sources SET stream = json_set(stream, '$.later', 1, '$.window.later', 1),
             checkpoint = json_set(checkpoint, '$.later', 1, '$.position.later', 1)",
            2,
            None,
        ),
        ("INSERT INTO proposals VALUES (NULL, 'torn', 0)", 2, Some("request is damaged")),
    ];
    for (damage, orders_seen, warning) in damages {
        let scratch = shop();
        Daemon::start(scratch.write("app.log", "history\n")).stop(Signal::TERM);
        let database = rusqlite::Connection::open(scratch.path("state/picket.db")).unwrap();
        assert_eq!(database.execute(damage, []), Ok(1));
        scratch.append("app.log", &orders(0..1));
        let daemon = Daemon::start(&scratch);
        scratch.append("app.log", &(orders(1..2) + "warning: the end\n"));
        daemon.await_count("warn", 1);
        assert_eq!(daemon.count("each"), orders_seen, "{damage}");
        match warning {
            Some(text) => {
                eventually(text, || scratch.read("daemon.err").contains(text).then_some(()))
            }
            None => assert!(!scratch.read("daemon.err").contains("damaged")),
        }
    }
}

#[test]
fn a_second_daemon_on_the_same_state_is_refused() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.ask(&["run"]).stderr, "another Picket is running");
    assert_eq!(daemon.ask(&["status"]).code, Some(0));
}

#[test]
fn a_database_that_is_newer_foreign_or_damaged_is_refused_and_left_alone() {
    let scratch = Scratch::new();
    assert!(Daemon::start(&scratch).stop(Signal::INT).success());
    let path = scratch.path("state/picket.db");
    let change = |sql: &str| rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    let assert_refused = |why: &str| {
        let before = fs::read(&path).unwrap();
        assert_has(&scratch.run(&["run", "--config", "picket.toml"]).stderr, why);
        assert!(fs::read(&path).unwrap() == before);
    };
    let sound = fs::read(&path).unwrap();
    let page = 4096;
    let middle = sound.len() / 8192 * 4096;
    fs::write(&path, [&sound[..middle], &vec![0xff; page], &sound[middle + page..]].concat())
        .unwrap();
    assert_refused("it is damaged");
    fs::write(&path, &sound[..middle]).unwrap();
    assert_refused("it is damaged");
    fs::write(&path, &sound).unwrap();
    change("PRAGMA user_version = 99");
    assert_refused("a newer Picket wrote it");
    change("PRAGMA application_id = 1");
    assert_refused("it is not Picket's");
    fs::write(&path, "not a database at all".repeat(100)).unwrap();
    assert_refused("it is damaged");
}

#[test]
fn a_refused_database_keeps_what_a_crash_left_in_its_log() {
    let scratch = shop();
    let daemon = Daemon::start(&scratch);
    let files = ["state/picket.db", "state/picket.db-wal"].map(|name| scratch.path(name));
    let newer = rusqlite::Connection::open(&files[0]).unwrap();
    newer.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    daemon.stop(Signal::KILL);
    newer.execute_batch("PRAGMA user_version = 99").unwrap();
    drop(newer);
    let contents = || files.each_ref().map(|path| fs::read(path).ok());
    let before = contents();
    assert!(before[1].as_ref().is_some_and(|log| !log.is_empty()));
    assert_has(&scratch.run(&["run", "--config", "picket.toml"]).stderr, "a newer Picket");
    assert!(contents() == before);
}

#[test]
fn retention_bounds_the_database_and_gives_space_back() {
    const MIB: u64 = 1 << 20;
    let scratch = shop();
    let keep = |how_much: &str| {
        scratch.write("next.toml", format!("{CONFIG}[retention]\n{how_much}"));
        scratch.rename("next.toml", "picket.toml");
    };
    keep("lines_kib = 2048");
    let daemon = Daemon::start(&scratch);
    let database = rusqlite::Connection::open(scratch.path("state/picket.db")).unwrap();
    let size = || {
        let query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        database.query_one(query, [], |row| row.get::<_, i64>(0)).unwrap() as u64
    };
    let mebibyte = format!("{}\n", "x".repeat(1023)).repeat(1024);
    for written in 1..=30 {
        scratch.append("app.log", &(mebibyte.clone() + &orders(0..1)));
        daemon.await_count("each", written);
    }
    assert!((MIB..6 * MIB).contains(&size()), "{}", size());
    assert!(scratch.path("state/picket.db-wal").metadata().unwrap().len() < 20 * MIB);

    std::thread::sleep(Duration::from_millis(1100));
    keep("lines = '1s'\nincidents = '1s'");
    eventually("the file shrinks", || {
        (scratch.path("state/picket.db").metadata().unwrap().len() < MIB / 2).then_some(())
    });
    assert_eq!(daemon.count("each"), 0);
}

#[test]
fn an_answer_in_time_counts_although_its_line_waits_behind_another() {
    let rules = "[[rule]]\nid = 'stuck'\ntext = 'job begun'\nwithout = 'job done'\nwithin = '100ms'\nsummary = 's'\n\
                 [[rule]]\nid = 'noted'\ntext = 'note'\nafter = 9\nsummary = 's'";
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("packs/jobs.toml", pack("jobs", rules)));
    scratch.append("app.log", "job begun\nnote\njob done\n");
    daemon.await_count("noted", 1);
    assert_eq!(daemon.count("stuck"), 0);
}

#[test]
fn a_client_that_is_slow_to_let_go_of_the_lock_is_not_taken_for_a_daemon() {
    let scratch = shop();
    Daemon::start(&scratch).stop(Signal::TERM);
    let lock = std::fs::File::open(scratch.path("state/lock")).unwrap();
    lock.lock_shared().unwrap();
    let daemon = Daemon::spawn(&scratch);
    std::thread::sleep(Duration::from_secs(2));
    lock.unlock().unwrap();
    daemon.await_status("is watching");
}
