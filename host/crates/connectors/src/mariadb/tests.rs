//! Against real servers. Starting one takes a second or two, so each test tries several things.

mod connections;
mod doctor;
mod statements;

use std::fmt::Debug;
use std::time::{Duration, Instant};

use picket_test_servers::mariadb::{
    DATABASE, MariaDb as Server, READ_PASSWORD, READ_USER, WRITE_PASSWORD, WRITE_USER,
};

use super::{DEADLINES, Deadlines, MariaDb, config};
use crate::{Failure, Reach};

const PLAYERS: &str = "CREATE TABLE players (id INT PRIMARY KEY, name TEXT, cash INT DEFAULT 0);
    INSERT INTO players (id, name) VALUES (1, 'Ada'), (2, 'Bo');";

fn account(user: &str, password: &str) -> config::Account {
    config::Account { user: user.into(), password: password.into() }
}

fn settings(server: &Server) -> config::MariaDb {
    config::MariaDb {
        address: picket_config::Address { host: "127.0.0.1".into(), port: server.address().port() },
        database: Some(DATABASE.into()),
        read: account(READ_USER, READ_PASSWORD),
        write: Some(account(WRITE_USER, WRITE_PASSWORD)),
        tls: false,
        tls_ca: None,
        tunnel: false,
    }
}

fn connector(server: &Server) -> MariaDb {
    MariaDb::new(settings(server), None)
}

#[track_caller]
fn assert_fails<T: Debug>(outcome: Result<T, Failure>, reach: Reach, words: &str) {
    let failure = outcome.unwrap_err();
    assert!(failure.reach == reach && failure.to_string().contains(words), "{failure:?}");
    assert!(!failure.to_string().contains("-secret-"), "{failure:?}");
}

async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        // InnoDB refreshes its list of transactions only when it has not been read for 100 ms.
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

/// Waits for a statement that holds this text, and gives its connection's id.
async fn running(server: &Server, text: &str) -> String {
    let query = format!(
        "SELECT ID FROM information_schema.PROCESSLIST
         WHERE COMMAND = 'Execute' AND INFO LIKE '%{text}%'"
    );
    eventually("the statement runs", async || !server.sql(&query).is_empty()).await;
    server.sql(&query)
}

async fn no_connections(server: &Server) {
    let open = || server.connections_of(READ_USER) + server.connections_of(WRITE_USER);
    eventually("every connection has ended", async || open() == 0).await;
}
