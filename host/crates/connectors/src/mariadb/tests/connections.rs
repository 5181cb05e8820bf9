use std::path::{Path, PathBuf};
use std::sync::Arc;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, OptsBuilder};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream, UnixListener};

use super::*;

/// Stands in for SSH.
fn tunnel(server: &Server, folder: &Path) -> PathBuf {
    let path = folder.join("tunnel");
    let address = server.address();
    let listener = UnixListener::bind(&path).unwrap();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = TcpStream::connect(address).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    path
}

async fn game_session(server: &Server) -> Conn {
    let options = OptsBuilder::default().tcp_port(server.address().port()).prefer_socket(false);
    let options = options.ip_or_hostname("127.0.0.1").db_name(Some(DATABASE));
    Conn::new(options.user(Some(WRITE_USER)).pass(Some(WRITE_PASSWORD))).await.unwrap()
}

#[tokio::test]
async fn a_statement_that_does_not_finish_is_unknown() {
    let server = Server::start();
    server.sql(PLAYERS);
    let short = Duration::from_millis(300);
    let slow = "UPDATE players SET cash = 1 + SLEEP(600)";

    let limits = Deadlines { statement: short, ..DEADLINES };
    let db = MariaDb::with_deadlines(settings(&server), None, limits);
    assert_fails(db.write(slow, &[]).await, Reach::Unknown, "max_statement_time");

    let db = connector(&server);
    let kill = async { server.sql(&format!("KILL {}", running(&server, "SLEEP").await)) };
    assert_fails(tokio::join!(db.write(slow, &[]), kill).0, Reach::Unknown, "took effect");

    // More of them than there are slots, and none ends by itself.
    let limits = Deadlines { answer: short, statement: Duration::ZERO, ..DEADLINES };
    let db = MariaDb::with_deadlines(settings(&server), None, limits);
    for _ in 0..3 {
        let sleeps = "DO SLEEP(600)";
        assert_fails(db.write(sleeps, &[]).await, Reach::Unknown, "did not answer in 300ms");
        let stalls = "SELECT REPEAT('x', 20000), SLEEP((seq = 3) * 600) FROM seq_1_to_3";
        assert_fails(db.read(stalls, &[]).await, Reach::Unknown, "did not answer in 300ms");
    }
    no_connections(&server).await;
}

#[tokio::test]
async fn a_restart_is_outlived_and_closing_leaves_nothing() {
    let mut server = Server::start();
    let db = Arc::new(connector(&server));
    db.sample().await.unwrap();
    server.restart();
    db.sample().await.unwrap();

    server.stop();
    assert_fails(db.sample().await, Reach::NotSent, "MariaDB is running");
    assert_fails(db.write("DO 1", &[]).await, Reach::NotSent, "MariaDB is running");
    server.restart();
    eventually("it samples again", async || db.sample().await.is_ok()).await;
    eventually("it writes again", async || db.write("DO 1", &[]).await.is_ok()).await;
    eventually("one connection is kept", async || server.connections_of(READ_USER) == 1).await;

    for _ in 0..20 {
        connector(&server).sample().await.unwrap();
    }
    eventually("dropped ones end", async || server.connections_of(READ_USER) == 1).await;
    assert_eq!(server.sql("SHOW GLOBAL STATUS LIKE 'Aborted_clients'"), "Aborted_clients\t0");

    let shared = db.clone();
    let busy = tokio::spawn(async move {
        shared.checkup().await;
        shared.sample().await?;
        shared.write("SET STATEMENT max_statement_time = 0 FOR DO SLEEP(600)", &[]).await
    });
    running(&server, "SLEEP").await;
    db.close().await;
    assert_fails(busy.await.unwrap(), Reach::Unknown, "closed");
    assert_fails(db.read("DO 1", &[]).await, Reach::NotSent, "closed");
    assert_fails(db.sample().await, Reach::NotSent, "closed");
    no_connections(&server).await;
}

#[tokio::test]
async fn a_silent_server_is_left_and_not_called_again_at_once() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let config = config::MariaDb {
        address: picket_config::Address { host: "127.0.0.1".into(), port },
        database: None,
        read: account(READ_USER, READ_PASSWORD),
        write: None,
        tls: false,
        tls_ca: None,
        tunnel: false,
    };
    let limits = Deadlines { connect: Duration::from_millis(200), ..DEADLINES };
    let db = MariaDb::with_deadlines(config, None, limits);
    assert_fails(db.sample().await, Reach::NotSent, "did not answer");
    // A second login could not end in one poll.
    let again = futures_util::FutureExt::now_or_never(db.sample());
    assert_fails(again.unwrap(), Reach::NotSent, "did not answer");
    let (mut left, _) = listener.accept().await.unwrap();
    assert_eq!(left.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn samples_count_slow_and_blocked_queries_if_they_can_see_them() {
    let server = Server::start();
    server.sql(&format!(
        "{PLAYERS} CREATE TABLE cars (id INT); SET GLOBAL max_connections = 50;
         GRANT LOCK TABLES ON game.* TO {WRITE_USER}@'127.0.0.1';"
    ));
    let db = connector(&server);
    let calm = db.sample().await.unwrap();
    assert_eq!([calm["db_slow_queries"], calm["db_blocked_queries"]], [0.0, 0.0]);
    assert_eq!(calm["db_max_connections"], 50.0);
    assert_eq!(calm["db_connections_percent"], calm["db_connections"] * 2.0);
    assert!(calm["db_connections"] >= 1.0 && calm["db_ping_ms"] > 0.0);

    let mut holders = Vec::new();
    for (lock, blocked) in [
        ("BEGIN; UPDATE players SET cash = 1", "UPDATE players SET cash = 2"),
        ("LOCK TABLES cars WRITE", "SELECT id FROM cars"),
    ] {
        let mut holder = game_session(&server).await;
        let mut waiter = game_session(&server).await;
        holder.query_drop(lock).await.unwrap();
        holders.push(holder);
        tokio::spawn(async move { waiter.query_drop(blocked).await });
    }
    eventually("both are seen", async || {
        let sample = db.sample().await.unwrap();
        [sample["db_slow_queries"], sample["db_blocked_queries"]] == [2.0, 2.0]
    })
    .await;

    server.sql(&format!("REVOKE PROCESS ON *.* FROM {READ_USER}@'127.0.0.1'"));
    let names: Vec<_> = connector(&server).sample().await.unwrap().into_keys().collect();
    let seen = ["db_connections", "db_connections_percent", "db_max_connections", "db_ping_ms"];
    assert_eq!(names, seen);
}

#[tokio::test]
async fn tls_is_verified_and_holds_through_a_tunnel() {
    let server = Server::start_with_tls();
    let folder = tempfile::tempdir().unwrap();
    let trusting =
        config::MariaDb { tls: true, tls_ca: Some(server.ca_file()), ..settings(&server) };
    let cipher = async |config, tunnel: &Option<PathBuf>| {
        MariaDb::new(config, tunnel.clone()).read("SHOW STATUS LIKE 'Ssl_version'", &[]).await
    };

    let tasks = || tokio::runtime::Handle::current().metrics().num_alive_tasks();
    let untrusting = config::MariaDb { tls_ca: None, ..trusting.clone() };
    assert_fails(cipher(untrusting.clone(), &None).await, Reach::NotSent, "`tls_ca`");
    assert_eq!(tasks(), 0, "the driver's clean-up task would panic");

    let tunnel = Some(tunnel(&server, folder.path()));
    assert_fails(cipher(untrusting, &tunnel).await, Reach::NotSent, "`tls_ca`");
    let mut misnamed = trusting.clone();
    misnamed.address.host = "localhost".into();
    assert_fails(cipher(misnamed, &tunnel).await, Reach::NotSent, "not valid for name");
    let missing = Some(folder.path().join("missing"));
    assert_fails(cipher(trusting.clone(), &missing).await, Reach::NotSent, "SSH");

    for route in [&None, &tunnel] {
        assert!(cipher(trusting.clone(), route).await.unwrap().contains("TLSv1"));
        assert!(!cipher(settings(&server), route).await.unwrap().contains("TLSv1"));
    }
    no_connections(&server).await;
    eventually("only the tunnel's listener is left", async || tasks() == 1).await;
    assert_eq!(server.sql("SHOW GLOBAL STATUS LIKE 'Aborted_clients'"), "Aborted_clients\t0");
}
