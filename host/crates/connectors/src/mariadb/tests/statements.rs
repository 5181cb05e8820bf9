use picket_core::text::CUT_MARK;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::*;
use crate::MAX_OUTPUT_BYTES;

#[tokio::test]
async fn refused_statements_change_nothing() {
    let server = Server::start();
    server.sql(PLAYERS);
    let db = connector(&server);
    let wipe = "DELETE FROM players";
    assert_fails(db.read(wipe, &[]).await, Reach::Rejected, "MariaDB answered");
    assert_fails(db.write("DROP TABLE players", &[]).await, Reach::Rejected, "grants");
    assert_fails(db.write(&format!("DO 1; {wipe}"), &[]).await, Reach::Rejected, "one statement");
    for block in [
        "BEGIN NOT ATOMIC DO 1; DELETE FROM players; END",
        "if 1 then do 1; delete from players;/*!50000end*/ if",
        "REPEAT DO 1; DELETE FROM players; UNTIL 1 END REPEAT",
    ] {
        assert_fails(db.write(block, &[]).await, Reach::NotSent, "several statements");
    }
    let by_id = "DELETE FROM players WHERE id = ?";
    assert_fails(db.write(by_id, &[]).await, Reach::NotSent, "takes 1 parameter, not 0");
    assert_fails(db.write(by_id, &[json!([1])]).await, Reach::NotSent, "parameter 1");
    assert_fails(db.write(by_id, &[json!("1".repeat(1 << 20))]).await, Reach::NotSent, "1 MiB");
    let by_name = "DELETE FROM players WHERE id = :id";
    assert_fails(db.write(by_name, &[json!(1)]).await, Reach::NotSent, "`:name`");
    let twin = "INSERT INTO players (id) VALUES (3), (1)";
    assert_fails(db.write(twin, &[]).await, Reach::Rejected, "Duplicate entry");

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "7\tEve\t0\n").unwrap();
    let load = format!("LOAD DATA LOCAL INFILE '{}' INTO TABLE players", file.path().display());
    assert_fails(db.write(&load, &[]).await, Reach::Unknown, "local file");

    let read = account(WRITE_USER, WRITE_PASSWORD);
    let careless = MariaDb::new(config::MariaDb { read, write: None, ..settings(&server) }, None);
    assert_fails(careless.write(wipe, &[]).await, Reach::NotSent, "no MariaDB account");
    careless.read("SET SESSION TRANSACTION READ WRITE", &[]).await.unwrap();
    assert_fails(careless.read(wipe, &[]).await, Reach::Rejected, "read-only");
    assert_eq!(careless.check_query("SELECT SLEEP(600), ?, '?', ?").await, Ok(2));
    assert_fails(careless.check_query("SELECT a FROM nowhere").await, Reach::Rejected, "nowhere");
    assert_fails(careless.check_query("SELECT :id").await, Reach::NotSent, "`:name`");
    assert_eq!(server.sql("SELECT id FROM players"), "1\n2");
}

#[test]
fn no_parameter_or_text_adds_a_statement() {
    let server = Server::start();
    server.sql(&format!("{PLAYERS} CREATE TABLE canary (id INT);"));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let db = connector(&server);
    let pieces =
        ["'", "\"", "`", "\\", "-- ", "#", "/*", "*/", "/*!", "/*M!", "\n", "\0", "é", ";"];
    let noise =
        || prop::collection::vec(select(pieces.to_vec()), 0..3).prop_map(|pieces| pieces.concat());
    let blocks = [("", ""), ("BEGIN NOT ATOMIC ", "; END"), ("IF 1 THEN ", ";END IF")];
    let cases = (select(blocks.to_vec()), noise(), noise());
    let outcome = TestRunner::new(picket_test_kit::seeded(150)).run(
        &cases,
        |((open, close), lead, trail)| {
            let second = format!("{lead}; INSERT INTO canary VALUES (1){trail}");
            runtime.block_on(async {
                let rename = "UPDATE players SET name = ? WHERE id = 1";
                db.write(rename, &[json!(second)]).await.unwrap();
                for value in ["'x'", "'x"] {
                    let first = format!("UPDATE players SET name = {value}");
                    let _ = db.write(&format!("{open}{first}{second}{close}"), &[]).await;
                    db.write(rename, &[json!(second)]).await.unwrap();
                }
                let state = "SELECT HEX(name) AS a, (SELECT COUNT(*) FROM canary) AS b \
                         FROM players WHERE id = 1";
                let state = db.read(state, &[]).await.unwrap();
                let stored: String = second.bytes().map(|byte| format!("{byte:02X}")).collect();
                prop_assert!(state.ends_with(&format!("\n{stored} | 0")), "{state}");
                Ok(())
            })
        },
    );
    outcome.unwrap();
}

#[tokio::test]
async fn writes_are_committed_and_leave_no_state() {
    let server = Server::start();
    server.sql(&format!(
        "{PLAYERS} SET GLOBAL autocommit = 0;
         GRANT EXECUTE ON game.* TO {WRITE_USER}@'127.0.0.1';
         DELIMITER //
         CREATE PROCEDURE unfinished() BEGIN
           START TRANSACTION; UPDATE players SET cash = 9; SELECT 1 AS a; SELECT 2 AS b;
         END //
         CREATE PROCEDURE late() BEGIN SELECT 1; SIGNAL SQLSTATE '45000'; END //"
    ));
    let db = connector(&server);
    let pay = "UPDATE players SET cash = ? WHERE name = ? AND ?";
    let paid = db.write(pay, &[json!(-5), json!("Bo"), json!(true)]).await;
    assert_eq!(paid.unwrap(), "1 row changed");
    assert_eq!(server.sql("SELECT cash FROM players"), "0\n-5");
    assert_eq!(db.write("CALL unfinished()", &[]).await.unwrap(), "a\n1\nb\n2");
    assert_eq!(server.sql("SELECT cash FROM players"), "9\n9");
    assert_fails(db.write("CALL late()", &[]).await, Reach::Rejected, "error 1644");

    let many = "INSERT INTO players (id, name) \
                SELECT seq, REPEAT('x', 900) FROM seq_3_to_9000 RETURNING id, name";
    assert!(db.write(many, &[]).await.unwrap().ends_with(CUT_MARK));
    assert_eq!(server.sql("SELECT COUNT(*) FROM players"), "9000");

    db.read("SELECT @left := 1, GET_LOCK('left', 0)", &[]).await.unwrap();
    let state = db.read("SELECT @left AS a, IS_USED_LOCK('left') <=> CONNECTION_ID() AS b", &[]);
    assert_eq!(state.await.unwrap(), "a    | b\nNULL | 0");
}

#[tokio::test]
async fn results_are_readable_and_bounded() {
    let server = Server::start();
    server.sql(PLAYERS);
    let db = connector(&server);
    let table = db.read("SELECT name, id FROM players;", &[]).await.unwrap();
    assert_eq!(table, "name | id\nAda  | 1\nBo   | 2");
    assert_eq!(db.read("SELECT id FROM players WHERE 0", &[]).await.unwrap(), "id");
    for (value, shown) in [
        ("NULL", "NULL"),
        ("DATE '2024-02-29'", "2024-02-29"),
        ("TIMESTAMP '2024-02-29 00:00:00'", "2024-02-29 00:00:00"),
        ("TIME '-100:02:03.5'", "-100:02:03.500000"),
        ("12.50", "12.50"),
        ("x'00FF41'", "0x00FF41"),
        ("BINARY '{}'", "{}"),
        ("CONCAT('é🎲\\n\\t', CHAR(27 USING utf8mb4))", "é🎲\\n\\t\\u{1b}"),
    ] {
        let table = db.read(&format!("SELECT {value} AS a"), &[]).await.unwrap();
        assert_eq!(table, format!("a\n{shown}"));
    }
    let numbers = db.read("SELECT ? AS a, ? AS b", &[json!(u64::MAX), json!(1.5)]).await.unwrap();
    assert!(numbers.ends_with("\n18446744073709551615 | 1.5"), "{numbers}");

    let all = db.read("SELECT seq FROM seq_1_to_200", &[]).await.unwrap();
    assert!(all.ends_with("\n200"));
    let endless = db.read("SELECT seq FROM seq_1_to_999999999999", &[]).await.unwrap();
    assert_eq!(endless, format!("{all}\n{CUT_MARK}"));
    let wide = db.read("SELECT REPEAT('é', 99999) FROM seq_1_to_999999999", &[]).await.unwrap();
    assert!(wide.len() <= MAX_OUTPUT_BYTES && wide.ends_with(CUT_MARK));
    assert_fails(db.read("SELECT REPEAT('x', 5e6)", &[]).await, Reach::Unknown, "4 MiB");
    no_connections(&server).await;
}
