use std::fs;
use std::process::Command;

use russh::keys::PublicKey;

use super::super::known_hosts::{KnownHost, host_name};
use super::*;

#[tokio::test]
async fn an_unknown_host_gets_no_login_until_it_is_trusted() {
    let sshd = Sshd::start();
    let config = Config { known_hosts: sshd.home().join("new/known_hosts"), ..config(&sshd) };
    let ssh = Ssh::new(config.clone());
    let failure = ssh.ping().await.unwrap_err();
    let key = offered_key(&config).await.unwrap();
    assert_eq!((key.status, key.algorithm.as_str()), (HostKeyStatus::Unknown, "ssh-ed25519"));
    assert!(failure.message.contains(&key.fingerprint), "{failure}");
    assert_eq!(failure.hint.unwrap(), "run `picket trust TARGET`");
    assert!(!config.known_hosts.exists());

    key.trust(&config).unwrap();
    assert_eq!(offered_key(&config).await.unwrap().status, HostKeyStatus::Known);
    assert!(!sshd.log().contains(&format!(" {} ", sshd.user())), "{}", sshd.log());
    eventually("it logs in", async || ssh.ping().await.is_ok()).await;

    let listed = Command::new("ssh-keygen").arg("-lf").arg(&config.known_hosts).output().unwrap();
    assert!(String::from_utf8_lossy(&listed.stdout).contains(&key.fingerprint));
}

#[tokio::test]
async fn trusting_keeps_a_last_line_that_lacks_its_end() {
    let sshd = Sshd::start();
    let config = config(&sshd);
    let other = format!("other {}", sshd.host_key("ecdsa"));
    fs::write(&config.known_hosts, &other).unwrap();
    offered_key(&config).await.unwrap().trust(&config).unwrap();
    let added = format!("{} {}", host_name(&config.address), sshd.host_key("ed25519"));
    assert_eq!(fs::read_to_string(&config.known_hosts).unwrap(), format!("{other}\n{added}\n"));
}

#[tokio::test]
async fn a_changed_or_revoked_key_is_refused_and_cannot_be_trusted() {
    let sshd = Sshd::start();
    let config = config(&sshd);
    let name = host_name(&config.address);
    let own = sshd.host_key("ed25519");
    let other = fs::read_to_string(sshd.key().with_extension("pub")).unwrap();
    for (text, status, word) in [
        (format!("{name} {other}"), HostKeyStatus::Changed, "differs"),
        (format!("{name} {own}\n@revoked * {own}\n"), HostKeyStatus::Revoked, "revoked"),
    ] {
        fs::write(&config.known_hosts, &text).unwrap();
        assert!(Ssh::new(config.clone()).ping().await.unwrap_err().message.contains(word));
        let key = offered_key(&config).await.unwrap();
        assert_eq!(key.status, status);
        assert!(key.trust(&config).is_err());
        assert_eq!(fs::read_to_string(&config.known_hosts).unwrap(), text);
    }
}

#[tokio::test]
async fn a_host_known_by_a_hashed_name_and_another_algorithm_is_accepted() {
    let sshd = Sshd::start();
    let config = config(&sshd);
    let line = format!("{} {}\n", host_name(&config.address), sshd.host_key("ecdsa"));
    fs::write(&config.known_hosts, line).unwrap();
    Command::new("ssh-keygen").arg("-Hf").arg(&config.known_hosts).output().unwrap();
    let hashed = fs::read_to_string(&config.known_hosts).unwrap();
    assert!(hashed.starts_with("|1|"));
    fs::write(&config.known_hosts, hashed.replace('\n', "\r\n")).unwrap();
    Ssh::new(config).ping().await.unwrap();
}

#[test]
fn lines_apply_only_to_the_hosts_that_they_name() {
    let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";
    for (line, status) in [
        ("broken\n\ta,Game.Test\tKEY a comment", HostKeyStatus::Known),
        ("*.te?t KEY", HostKeyStatus::Known),
        ("*.test,!game.* KEY", HostKeyStatus::Unknown),
        ("[game.test]:2222,game.tes,gameXtest KEY", HostKeyStatus::Unknown),
        ("# game.test KEY\n#,game.test KEY", HostKeyStatus::Unknown),
        ("@cert-authority game.test KEY", HostKeyStatus::Unknown),
        ("game.test ssh-future AAAA", HostKeyStatus::Changed),
    ] {
        let host = KnownHost::parse(&line.replace("KEY", key), "game.test");
        assert_eq!(host.status(&PublicKey::from_openssh(key).unwrap()), status, "{line}");
    }
}
