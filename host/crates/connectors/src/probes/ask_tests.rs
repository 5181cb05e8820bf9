//! Each kind of probe against a real server, from here and through a real sshd.

use std::net::SocketAddr;
use std::path::Path;

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use picket_config::{Connections, Health};
use picket_core::probe::{Outcome, Reply, Source};
use picket_core::redact::Redactor;
use picket_test_servers::mariadb::{DATABASE, MariaDb, READ_PASSWORD, READ_USER};
use picket_test_servers::sshd::{Sshd, is_running};
use picket_test_servers::tls::TlsServer;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};

use super::ask::MAX_ANSWER_BYTES;
use crate::ssh::tests::{address, config, eventually, relayed};
use crate::{Connectors, SshConfig, game, mariadb};

const SECRET: &str = "hunter2-of-the-probe";

fn target(settings: &Connections) -> Connectors {
    Connectors::new(settings, &Health { every: 1000, machine: false, disk: None }, Path::new("."))
}

fn local() -> Connectors {
    target(&Connections::default())
}

fn remote(ssh: SshConfig) -> Connectors {
    let mut settings = Connections::default();
    settings.insert(ssh);
    target(&settings)
}

async fn ask(set: &Connectors, source: Source) -> Reply {
    set.ask_probe(&source, &Redactor::new([SECRET.into()])).await
}

fn http(url: impl Into<String>) -> Source {
    Source::Http { url: url.into() }
}

fn tcp(address: impl ToString, send: &str) -> Source {
    Source::Tcp { address: address.to_string(), send: send.into() }
}

fn command(argv: &[&str]) -> Source {
    Source::Command { argv: argv.iter().map(|word| word.to_string()).collect() }
}

#[track_caller]
fn text(reply: &Reply) -> &str {
    assert_eq!(reply.outcome, Outcome::Answered, "{}", reply.why);
    str::from_utf8(&reply.data).unwrap()
}

#[track_caller]
fn assert_ends(reply: Reply, outcome: Outcome, words: &str) {
    assert!(reply.outcome == outcome && reply.why.contains(words), "{reply:?}");
}

/// A port of this test's own on which nothing listens.
fn closed_port() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

async fn site() -> SocketAddr {
    // The cut falls within the secret.
    let long = format!("{}\n{SECRET}", "-".repeat(MAX_ANSWER_BYTES - 8));
    let router = Router::new()
        .route("/", get(format!("it is {SECRET} today")))
        .route("/moved", get(Redirect::temporary("/")))
        .route("/long", get(long))
        .route("/never", get(std::future::pending::<()>));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, router).into_future());
    address
}

#[tokio::test]
async fn a_get_is_masked_and_bounded_and_follows_no_redirect() {
    let sshd = Sshd::start();
    let site = site().await;
    let (_held, closed) = closed_port();
    for set in [local(), remote(config(&sshd))] {
        let reply = ask(&set, http(format!("http://{site}/?a=1"))).await;
        assert!(text(&reply).ends_with(" today") && !text(&reply).contains(SECRET));
        assert!(reply.status == Some(200) && reply.is_masked && !reply.is_cut);
        assert_eq!(ask(&set, http(format!("http://{site}/moved"))).await.status, Some(307));
        let long = ask(&set, http(format!("http://{site}/long"))).await;
        assert!(long.is_cut && text(&long).ends_with("-\n"));
        assert_ends(ask(&set, http(format!("http://{closed}"))).await, Outcome::Failed, "connect");
        assert_ends(ask(&set, http("file:///absent")).await, Outcome::Unavailable, "http://");
    }
}

#[tokio::test]
async fn an_exchange_ends_at_a_close_or_a_pause() {
    let sshd = Sshd::start();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            tokio::spawn(async move {
                while let Ok(letter @ b'a'..=b'z') = stream.read_u8().await {
                    stream.write_u8(letter | 0x80).await.unwrap();
                }
            });
        }
    });
    let (_held, closed) = closed_port();
    for set in [local(), remote(config(&sshd))] {
        for send in ["a", "a."] {
            let reply = ask(&set, tcp(server, send)).await;
            assert!(reply.data == [b'a' | 0x80] && !reply.is_cut, "{reply:?}");
        }
        assert_eq!(text(&ask(&set, tcp(server, "")).await), "");
        assert_ends(ask(&set, tcp(server, ".")).await, Outcome::Failed, "without answering");
        assert_ends(ask(&set, tcp(closed, "")).await, Outcome::Failed, "cannot connect");
        assert_ends(ask(&set, tcp("127.0.0.1", "")).await, Outcome::Unavailable, "HOST:PORT");
    }
}

#[tokio::test]
async fn what_never_answers_fails_at_the_deadline_and_a_command_is_killed() {
    let site = site().await;
    let folder = tempfile::tempdir().unwrap();
    let id_file = folder.path().join("id");
    let set = local();
    let sleep = r#"sleep 600 & echo $! > "$0"; wait"#;
    let (page, exchange, program) = tokio::join!(
        ask(&set, http(format!("http://{site}/never"))),
        ask(&set, tcp(site, "GET /")),
        ask(&set, command(&["sh", "-c", sleep, id_file.to_str().unwrap()])),
    );
    for reply in [page, exchange, program] {
        assert_ends(reply, Outcome::Failed, "within 10s");
    }
    let id = std::fs::read_to_string(id_file).unwrap().trim().parse().unwrap();
    eventually("the command's child has ended", async || !is_running(id)).await;
}

#[tokio::test]
async fn a_broken_way_to_a_service_is_not_its_failure() {
    let sshd = Sshd::start_with("AllowTcpForwarding no");
    let site = site().await;
    let (relay, config) = relayed(&sshd);
    let set = remote(config);
    let sources = [http(format!("http://{site}/")), tcp(site, "")];
    for source in sources.clone() {
        assert_ends(ask(&set, source).await, Outcome::Unavailable, "AllowTcpForwarding");
    }
    relay.cut();
    for source in sources.into_iter().chain([command(&["true"])]) {
        assert_ends(ask(&set, source).await, Outcome::Unavailable, "");
    }
}

#[tokio::test]
async fn the_game_is_reached_as_its_connector_reaches_it() {
    let sshd = Sshd::start_with("AllowTcpForwarding no");
    let site = site().await;
    for (tunnel, outcome) in [(false, Outcome::Answered), (true, Outcome::Unavailable)] {
        let mut settings = Connections::default();
        settings.insert(config(&sshd));
        settings.insert(game::config::Game { address: address(site), players_token: None, tunnel });
        assert_eq!(ask(&target(&settings), http("http://{game}/")).await.outcome, outcome);
    }
    assert_ends(ask(&local(), http("http://{game}/")).await, Outcome::Unavailable, "[target.game]");
}

#[tokio::test]
async fn a_command_gets_its_words_as_they_are_and_none_of_our_variables() {
    let sshd = Sshd::start();
    for (set, is_remote) in [(local(), false), (remote(config(&sshd)), true)] {
        let echo = ask(&set, command(&["printf", "%s|", "$HOME; *", "a b"])).await;
        assert_eq!((text(&echo), echo.status), ("$HOME; *|a b|", Some(0)));
        let both = ask(&set, command(&["sh", "-c", "echo bad >&2; printf good; exit 3"])).await;
        assert_eq!((text(&both), both.status), ("good\nbad\n", Some(3)));
        let variables = ask(&set, command(&["env"])).await;
        assert_eq!(text(&variables).contains(&format!(" {}\n", sshd.address().port())), is_remote);
        assert!(!text(&variables).contains("CARGO"));
        let flood = ask(&set, command(&["yes", "again"])).await;
        assert!(flood.is_cut && flood.data.len() <= MAX_ANSWER_BYTES);
        let absent = ask(&set, command(&[SECRET])).await;
        assert!(!absent.why.contains(SECRET));
        assert_ends(absent, Outcome::Unavailable, "install it");
    }
}

#[tokio::test]
async fn a_certificate_is_read_even_if_it_is_expired_or_self_signed() {
    let sshd = Sshd::start();
    // From 2050 on, the time has another encoding.
    for days in [-3, 20, 20_000] {
        let server = TlsServer::start(days);
        for set in [local(), remote(config(&sshd))] {
            let address = server.address().to_string();
            let reply = ask(&set, Source::Certificate { address }).await;
            let expected = format!("Z\ndays_left: {days}\ntrusted: false\nproblem: it");
            assert!(text(&reply).contains(&expected), "{}", text(&reply));
        }
    }
    let plain = Source::Certificate { address: site().await.to_string() };
    assert_ends(ask(&local(), plain).await, Outcome::Failed, "does not speak TLS");
}

#[tokio::test]
async fn a_query_gives_rows_and_cannot_write() {
    let query = |sql: &str| Source::Query { sql: sql.into() };
    assert_ends(ask(&local(), query("SELECT 1")).await, Outcome::Unavailable, "[target.mariadb]");
    let server = MariaDb::start();
    server.sql(
        "CREATE TABLE cars (id INT, name TEXT); INSERT INTO cars VALUES (1, 'a\tb\nc'), (2, NULL)",
    );
    let mut settings = Connections::default();
    settings.insert(mariadb::config::MariaDb {
        address: address(server.address()),
        database: Some(DATABASE.into()),
        read: mariadb::config::Account { user: READ_USER.into(), password: READ_PASSWORD.into() },
        write: None,
        tls: false,
        tls_ca: None,
        tunnel: false,
    });
    let set = target(&settings);
    assert_eq!(text(&ask(&set, query("SELECT * FROM cars")).await), "1\ta\\tb\\nc\n2\tNULL\n");
    assert_eq!(text(&ask(&set, query("SELECT * FROM cars WHERE id = 3")).await), "");
    for sql in ["DELETE FROM cars", "SELECT 1; SELECT 2"] {
        assert_eq!(ask(&set, query(sql)).await.outcome, Outcome::Failed);
    }
    let many = ask(&set, query("SELECT REPEAT('-', 1000) FROM seq_1_to_2000")).await;
    assert!(many.is_cut && text(&many).lines().count() > 1000);
}
