use std::borrow::Cow;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use russh::MethodKind;
use russh::server::{self, Auth, Response};
use tempfile::TempDir;
use tokio::process::Command;

use super::*;

const PASSWORD: &str = "correct horse";

#[tokio::test]
async fn keys_of_each_kind_log_in_and_a_passphrase_is_never_shown() {
    let sshd = Sshd::start();
    let ping = async |path: &std::path::Path, passphrase: Option<&str>| {
        let login = SshLogin::Key { path: path.into(), passphrase: passphrase.map(Into::into) };
        Ssh::new(Config { login, ..config(&sshd) }).ping().await
    };
    for kind in ["ecdsa", "rsa"] {
        ping(&sshd.new_key(kind, kind, ""), None).await.unwrap();
    }
    let locked = sshd.new_key("locked", "ed25519", PASSWORD);
    ping(&locked, Some(PASSWORD)).await.unwrap();
    assert!(ping(&locked, None).await.unwrap_err().message.contains("encrypted"));
    let wrong = ping(&locked, Some("hunter2")).await.unwrap_err().to_string();
    assert!(wrong.contains("does not open") && !wrong.contains("hunter2"), "{wrong}");

    let stranger = Sshd::start();
    let refused = ping(&stranger.key(), None).await.unwrap_err();
    let hint = refused.hint.unwrap();
    assert!(hint.contains("~/.ssh/authorized_keys"), "{hint}");
    assert!(hint.contains(r"C:\ProgramData\ssh\administrators_authorized_keys"), "{hint}");
}

#[tokio::test]
async fn an_agent_logs_in_with_whichever_key_fits() {
    let sshd = Sshd::start();
    let stranger = Sshd::start();
    let socket = sshd.home().join("agent");
    let mut agent = Command::new("ssh-agent");
    let agent = agent.arg("-Da").arg(&socket).stdout(Stdio::null()).kill_on_drop(true);
    let _agent = agent.spawn().unwrap();
    eventually("the agent listens", async || UnixStream::connect(&socket).await.is_ok()).await;
    let config = Config { login: SshLogin::Agent(Some(socket.clone())), ..config(&sshd) };
    assert!(Ssh::new(config.clone()).ping().await.unwrap_err().message.contains("holds no key"));

    let mut add = Command::new("ssh-add");
    add.env("SSH_AUTH_SOCK", &socket).args([stranger.key(), sshd.new_key("rsa", "rsa", "")]);
    assert!(add.output().await.unwrap().status.success());
    Ssh::new(config).ping().await.unwrap();
}

/// A real sshd could check a password only against the machine's own accounts.
#[derive(Clone, Default)]
struct PasswordServer {
    tries: Arc<AtomicUsize>,
}

impl PasswordServer {
    fn judge(&self, password: &[u8]) -> Auth {
        self.tries.fetch_add(1, Ordering::Relaxed);
        if password == PASSWORD.as_bytes() { Auth::Accept } else { Auth::reject() }
    }

    async fn start(&self, method: MethodKind, folder: &TempDir, password: &str) -> Config {
        let key = russh::keys::ssh_key::private::Ed25519Keypair::from_seed(&[1; 32]);
        let mut settings = server::Config::default();
        settings.keys = vec![key.into()];
        settings.methods = [method][..].into();
        settings.auth_rejection_time = Duration::ZERO;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = Config {
            address: address(listener.local_addr().unwrap()),
            user: "game".into(),
            login: SshLogin::Password(password.into()),
            known_hosts: folder.path().join("known_hosts"),
        };
        let settings = Arc::new(settings);
        let handler = self.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let _ = server::run_stream(settings.clone(), stream, handler.clone()).await;
            }
        });
        offered_key(&config).await.unwrap().trust(&config).unwrap();
        config
    }
}

impl server::Handler for PasswordServer {
    type Error = russh::Error;

    async fn auth_password(&mut self, _: &str, password: &str) -> Result<Auth, Self::Error> {
        Ok(self.judge(password.as_bytes()))
    }

    async fn auth_keyboard_interactive<'a>(
        &'a mut self,
        _: &str,
        _: &str,
        response: Option<Response<'a>>,
    ) -> Result<Auth, Self::Error> {
        let answer = response.and_then(|mut answers| answers.next());
        if answer.is_some_and(|answer| self.judge(&answer) == Auth::Accept) {
            return Ok(Auth::Accept);
        }
        // It asks again after a wrong answer, as PAM can.
        let prompts = Cow::Owned(vec![("Password: ".into(), false)]);
        Ok(Auth::Partial { name: "".into(), instructions: "".into(), prompts })
    }
}

#[tokio::test]
async fn a_password_logs_in_and_a_wrong_one_is_tried_once() {
    for method in [MethodKind::Password, MethodKind::KeyboardInteractive] {
        let folder = tempfile::tempdir().unwrap();
        let right = PasswordServer::default().start(method, &folder, PASSWORD).await;
        Ssh::new(right).ping().await.unwrap();

        let server = PasswordServer::default();
        let folder = tempfile::tempdir().unwrap();
        let ssh = Ssh::new(server.start(method, &folder, "hunter2").await);
        for _ in 0..3 {
            let failure = ssh.ping().await.unwrap_err().to_string();
            assert!(failure.contains("refused the password") && !failure.contains("hunter2"));
            tokio::time::sleep(SHORTEST_PAUSE).await;
        }
        assert_eq!(server.tries.load(Ordering::Relaxed), 1);
    }
}

#[tokio::test]
async fn a_server_that_takes_no_passwords_says_what_it_takes() {
    let sshd = Sshd::start();
    let ssh = Ssh::new(Config { login: SshLogin::Password(PASSWORD.into()), ..config(&sshd) });
    assert_eq!(ssh.ping().await.unwrap_err().hint.unwrap(), "it takes only: publickey");
}
