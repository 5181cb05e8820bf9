use picket_test_servers::fxserver::{FxServer, PASSWORD, Resource};

use super::*;
use crate::Grade;

const BRIEF: Duration = Duration::from_millis(50);

fn rcon_at(server: SocketAddr, password: &str) -> Rcon {
    let address = picket_config::Address { host: server.ip().to_string(), port: server.port() };
    // No folder can be made there, so the budget is kept in memory.
    Rcon::new(config::Rcon { address, password: password.into() }, Path::new("/dev/null"))
}

fn pair() -> (FxServer, Rcon) {
    let server = FxServer::start();
    let rcon = rcon_at(server.address(), PASSWORD);
    (server, rcon)
}

fn grades(checks: Vec<Check>) -> Vec<Grade> {
    checks.iter().map(|check| check.grade).collect()
}

#[tokio::test]
async fn a_command_runs_and_shows_in_the_log() {
    let (server, rcon) = pair();
    let log = tempfile::NamedTempFile::new().unwrap();
    server.log_to(log.path());
    server.set_resource("shop", Resource::Stopped);
    server.set_resource("bank", Resource::Failing);

    assert_eq!(rcon.send("ensure shop").await.unwrap(), "Started resource shop");
    assert_eq!(server.resource("shop"), Some(Resource::Running));
    rcon.send("ensure bank").await.unwrap_err();
    let log = std::fs::read_to_string(log.path()).unwrap();
    assert!(log.contains("\n[      rcon/resources] Started resource shop\n"), "{log}");
    assert!(log.ends_with("\n[rcon/citizen-server-] Couldn't start resource bank.\n"), "{log}");
}

#[tokio::test]
async fn a_password_inside_a_resources_name_hides_no_failure() {
    let server = FxServer::start();
    server.set_password("bad");
    server.set_resource("badges", Resource::Failing);
    let failure = rcon_at(server.address(), "bad").send("ensure badges").await.unwrap_err();
    assert!(failure.message.ends_with("Couldn't start resource [secret]ges."), "{failure}");
}

#[tokio::test]
async fn the_servers_complaints_are_rejections_with_hints() {
    let (server, rcon) = pair();
    server.set_resource("chat", Resource::Stopped);
    server.set_resource("bank", Resource::Failing);
    server.set_resource("core", Resource::Unstoppable);
    for (command, hint) in [
        ("stop core", "log"),
        ("frobnicate", "spelling"),
        ("say hello", "chat resource"),
        ("ensure a b", "arguments"),
        ("ensure nothing", "refresh"),
        ("stop [nothing]", "refresh"),
        ("ensure \"bank\"", "log"),
        ("restart chat", "ensure"),
    ] {
        let failure = rcon.send(command).await.unwrap_err();
        assert_eq!(failure.reach, Reach::Rejected, "{command}");
        assert!(failure.hint.unwrap().contains(hint), "{command}");
    }
    for (password, message) in [("another", "refused the RCON password"), ("", "RCON is off")] {
        server.set_password(password);
        let failure = rcon.send("refresh").await.unwrap_err();
        assert_eq!(failure.reach, Reach::Rejected);
        assert!(failure.message.contains(message), "{failure}");
    }
}

#[tokio::test]
async fn what_the_protocol_would_mangle_is_not_sent() {
    let (server, rcon) = pair();
    for command in ["say a\nquit", "say a\rquit", "say a\0b", " ", &"x".repeat(2048)] {
        assert_eq!(rcon.send(command).await.unwrap_err().reach, Reach::NotSent);
    }
    let failure = rcon_at(server.address(), "open sesame").send("refresh").await.unwrap_err();
    assert_eq!(failure.reach, Reach::NotSent);
    assert!(!failure.to_string().contains("sesame"));
    rcon.ping().await.unwrap();
    assert_eq!(server.rcon_datagrams(), 0);
}

#[tokio::test]
async fn silence_is_unknown_and_nothing_is_sent_again() {
    let (server, mut rcon) = pair();
    server.drop_replies(true);
    rcon.patience.command = BRIEF;
    rcon.patience.info = BRIEF;
    assert_eq!(rcon.send("stop chat").await.unwrap_err().reach, Reach::Unknown);
    assert!(rcon.ping().await.unwrap_err().message.contains("does not answer"));

    // Its answer shows that the server has read all that came before.
    server.drop_replies(false);
    rcon_at(server.address(), PASSWORD).ping().await.unwrap();
    assert_eq!(server.commands(), ["stop chat"]);
}

#[tokio::test]
async fn a_late_reply_is_not_taken_for_the_next() {
    let server = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let mut rcon = rcon_at(server.local_addr().unwrap(), PASSWORD);
    rcon.patience.command = BRIEF;
    rcon.send("first").await.unwrap_err();
    rcon.patience.command = Duration::from_secs(30);
    let answer_both = async {
        let (_, first) = server.recv_from(&mut [0; 64]).await.unwrap();
        let (_, second) = server.recv_from(&mut [0; 64]).await.unwrap();
        server.send_to(b"\xff\xff\xff\xffprint one", first).await.unwrap();
        server.send_to(b"\xff\xff\xff\xffprint two", second).await.unwrap();
    };
    assert_eq!(tokio::join!(rcon.send("second"), answer_both).0.unwrap(), "two");
}

#[tokio::test]
async fn a_closed_port_means_not_sent() {
    // Connected to itself, it keeps the port from other tests and refuses everyone else.
    let holder = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let address = holder.local_addr().unwrap();
    holder.connect(address).await.unwrap();
    let rcon = rcon_at(address, PASSWORD);
    assert_eq!(rcon.send("refresh").await.unwrap_err().reach, Reach::NotSent);
    assert_eq!(grades(rcon.checkup().await), [Grade::Failed]);
}

#[tokio::test]
async fn the_budget_outlasts_the_connector_and_spares_exempt_addresses() {
    let (server, exempt) = pair();
    server.limit_rate(true);
    let mut refused = 0;
    for _ in 0..10 {
        let mut rcon = rcon_at(server.address(), PASSWORD);
        rcon.is_exempt = |_| false;
        rcon.patience.turn = Duration::ZERO;
        if let Err(failure) = rcon.send("refresh").await {
            assert_eq!(failure.reach, Reach::NotSent);
            refused += 1;
        }
        rcon.ping().await.unwrap();
    }
    assert!(refused > 0);
    assert_eq!(server.rcon_datagrams(), 10 - refused);

    server.limit_rate(false);
    let exempt = Rcon { patience: Patience { turn: Duration::ZERO, ..exempt.patience }, ..exempt };
    for _ in 0..10 {
        exempt.send("refresh").await.unwrap();
    }
}

#[tokio::test]
async fn a_ping_counts_players_without_the_password() {
    let server = FxServer::start();
    server.add_player(7, "Alice");
    let metrics = rcon_at(server.address(), "wrong").ping().await.unwrap();
    assert_eq!(metrics, Metrics::from([("players", 1.0), ("player_slots", 48.0)]));
    assert_eq!(server.rcon_datagrams(), 0);
}

#[tokio::test]
async fn a_checkup_proves_the_password_with_one_command() {
    let (server, rcon) = pair();
    assert_eq!(grades(rcon.checkup().await), [Grade::Ok, Grade::Ok]);
    assert_eq!((server.password_checks(), server.rcon_datagrams()), (1, 1));
    server.set_password("another");
    assert_eq!(grades(rcon.checkup().await), [Grade::Ok, Grade::Failed]);
}

#[tokio::test]
async fn a_probe_proves_the_password_once_and_again_after_an_outage_or_a_refusal() {
    let (server, mut rcon) = pair();
    rcon.patience.info = Duration::from_secs(30);
    for _ in 0..3 {
        rcon.probe().await.unwrap();
    }
    assert_eq!(server.password_checks(), 1);
    server.set_password("another");
    rcon.send("refresh").await.unwrap_err();
    assert!(rcon.probe().await.unwrap_err().message.contains("refused the RCON password"));
    server.set_password(PASSWORD);
    rcon.probe().await.unwrap();

    server.set_online(false);
    rcon.patience.info = BRIEF;
    rcon.probe().await.unwrap_err();
    server.set_password("");
    server.set_online(true);
    rcon.patience.info = Duration::from_secs(30);
    assert!(rcon.probe().await.unwrap_err().message.contains("RCON is off"));
}

#[test]
fn only_a_public_address_earns_a_warning() {
    assert_eq!(exposure([203, 0, 113, 7].into()).unwrap().grade, Grade::Warning);
    assert_eq!(exposure([100, 64, 0, 7].into()), None);
}
