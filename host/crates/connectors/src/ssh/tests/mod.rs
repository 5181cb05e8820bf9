mod host_keys;
mod logins;

use std::net::SocketAddr;
use std::os::unix::fs::MetadataExt;

use picket_config::Address;
use picket_test_servers::relay::Relay;
use picket_test_servers::sshd::Sshd;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, UnixStream};

use super::*;
use crate::{Grade, Reach, SshLogin};

pub fn address(address: SocketAddr) -> Address {
    Address { host: address.ip().to_string(), port: address.port() }
}

pub fn config(sshd: &Sshd) -> Config {
    Config {
        address: address(sshd.address()),
        user: sshd.user(),
        login: SshLogin::Key { path: sshd.key(), passphrase: None },
        known_hosts: sshd.known_hosts(),
    }
}

pub fn relayed(sshd: &Sshd) -> (Relay, Config) {
    let relay = Relay::start(sshd.address());
    sshd.trust_at(relay.address());
    let config = Config { address: address(relay.address()), ..config(sshd) };
    (relay, config)
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds().await {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[tokio::test]
async fn callers_share_one_connection_which_comes_back_after_a_cut() {
    let sshd = Sshd::start();
    let (relay, config) = relayed(&sshd);
    let ssh = Ssh::new(config);
    let all = futures_util::future::try_join_all((0..20).map(|_| ssh.sftp())).await.unwrap();
    assert!(all.iter().all(|connection| Arc::ptr_eq(connection, &all[0])));
    assert_eq!(relay.accepted_connections(), 1);

    relay.cut();
    assert_eq!(ssh.ping().await.unwrap_err().reach, Reach::NotSent);
    relay.restore();
    eventually("it is back", async || ssh.ping().await.is_ok()).await;
    assert!(ssh.sftp().await.unwrap().stat(".").await.unwrap().is_some());
}

#[tokio::test]
async fn closing_or_dropping_ends_the_connection_even_with_channels_open() {
    let sshd = Sshd::start();
    let (relay, config) = relayed(&sshd);
    for close in [true, false] {
        let ssh = Ssh::new(config.clone());
        let _channels = (ssh.sftp().await.unwrap(), ssh.session().await.unwrap());
        assert_eq!(relay.open_connections(), 1);
        let kept = close.then_some(ssh);
        if let Some(ssh) = &kept {
            ssh.clone().close().await;
            assert!(ssh.ping().await.unwrap_err().message.contains("was closed"));
        }
        eventually("it has ended", async || relay.open_connections() == 0).await;
        eventually("sshd has let go", async || sshd.processes().is_empty()).await;
    }
}

#[tokio::test]
async fn dropping_ends_a_connection_that_is_still_being_made() {
    let sshd = Sshd::start();
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let ssh = Ssh::new(Config { address: address(silent.local_addr().unwrap()), ..config(&sshd) });
    let (mut peer, _) = tokio::select! {
        accepted = silent.accept() => accepted.unwrap(),
        _ = ssh.ping() => panic!("nothing has answered"),
    };
    peer.write_all(b"SSH-2.0-silent\r\n").await.unwrap();
    // Past its greeting, and so into the key exchange.
    peer.read_exact(&mut [0; 100]).await.unwrap();
    drop(ssh);
    let ended =
        tokio::time::timeout(handshake::CONNECT_DEADLINE / 2, peer.read_to_end(&mut Vec::new()))
            .await
            .is_ok();
    assert!(ended);
}

#[test]
fn pauses_grow_to_a_cap_and_refused_logins_stay_rare() {
    assert!(pause(0, false) < pause(3, false));
    assert!((15..=30).contains(&pause(u32::MAX, false).as_secs()));
    let fifth_login_after: Duration = (0..4).map(|failures| pause(failures, true)).sum();
    assert!(fifth_login_after > Duration::from_secs(600));
}

#[tokio::test]
async fn a_tunnel_is_private_forwards_and_ends_when_dropped() {
    let sshd = Sshd::start();
    let service = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (relay, config) = relayed(&sshd);
    let ssh = Ssh::new(config);
    let tunnel = ssh.tunnel(address(service.local_addr().unwrap())).unwrap();
    let folder = tunnel.socket().parent().unwrap().to_owned();
    assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o700);

    relay.cut();
    assert!(UnixStream::connect(tunnel.socket()).await.unwrap().read_u8().await.is_err());
    assert!(tunnel.last_failure().is_some());
    relay.restore();
    eventually("it is back", async || ssh.ping().await.is_ok()).await;

    let mut near = UnixStream::connect(tunnel.socket()).await.unwrap();
    let (mut far, _) = service.accept().await.unwrap();
    near.write_u8(1).await.unwrap();
    far.write_u8(2).await.unwrap();
    assert_eq!((far.read_u8().await.unwrap(), near.read_u8().await.unwrap()), (1, 2));
    assert_eq!(tunnel.last_failure(), None);

    drop(tunnel);
    assert!(near.read_u8().await.is_err() && far.read_u8().await.is_err());
    assert!(!folder.exists());
}

#[tokio::test]
async fn a_tunnel_says_why_it_failed() {
    // Bound but not listening, so it refuses, and no other test can take the port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for (settings, why) in [("", "cannot connect to"), ("AllowTcpForwarding no", "does not allow")]
    {
        let sshd = Sshd::start_with(settings);
        let tunnel = Ssh::new(config(&sshd)).tunnel(address(closed.local_addr().unwrap())).unwrap();
        assert!(UnixStream::connect(tunnel.socket()).await.unwrap().read_u8().await.is_err());
        let failure = tunnel.last_failure().unwrap();
        assert!(failure.message.contains(why), "{failure}");
    }
}

#[tokio::test]
async fn the_checkup_says_how_to_mend_missing_sftp() {
    let healthy = Sshd::start();
    let lacking = Sshd::start_with("");
    let checks = Ssh::new(config(&healthy)).checkup().await;
    assert_eq!(checks.iter().map(|check| check.grade).collect::<Vec<_>>(), [Grade::Ok; 3]);
    let checks = Ssh::new(config(&lacking)).checkup().await;
    assert_eq!(checks[1].grade, Grade::Failed);
    assert!(checks[1].hint.as_ref().unwrap().contains("Subsystem sftp"), "{checks:?}");
}
