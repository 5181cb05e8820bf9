//! Proves who Picket is to the server.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use picket_core::secret::Secret;
use russh::MethodKind;
use russh::client::{AuthResult, Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{self, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKey};
use tokio::net::UnixStream;

use super::Config;
use super::config::SshLogin;
use super::handshake::HostKeyChecker;
use crate::Failure;

const MAX_KEY_BYTES: u64 = 1 << 20;

/// sshd hangs up after six tries.
const MAX_AGENT_KEYS: usize = 6;
/// PAM may send rounds with no question in them.
const MAX_DIALOGUE_ROUNDS: usize = 5;

/// Why there is no connection.
pub struct Setback {
    pub failure: Failure,
    /// The server counted a failed login, so trying again soon could get Picket banned.
    pub login_refused: bool,
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self { failure, login_refused: false }
    }
}

/// Gathered before connecting, so that a mistake on this side never troubles the server.
pub enum Credentials<'a> {
    Key(Arc<PrivateKey>, &'a Path),
    Agent(AgentClient<UnixStream>, Vec<PublicKey>),
    Password(&'a Secret),
}

impl<'a> Credentials<'a> {
    pub async fn gather(login: &'a SshLogin) -> Result<Self, Failure> {
        match login {
            SshLogin::Key { path, passphrase } => {
                Ok(Self::Key(Arc::new(load_key(path, passphrase.clone()).await?), path))
            }
            SshLogin::Agent(socket) => Self::ask_agent(socket.clone()).await,
            SshLogin::Password(password) => Ok(Self::Password(password)),
        }
    }

    async fn ask_agent(socket: Option<PathBuf>) -> Result<Self, Failure> {
        let failed = |why: &dyn Display| {
            Failure::not_sent(format!("cannot use the SSH agent: {why}"))
                .hint("start ssh-agent and run `ssh-add`, or log in with a key file")
        };
        let socket = socket.or_else(|| std::env::var_os("SSH_AUTH_SOCK").map(PathBuf::from));
        let socket = socket.ok_or_else(|| failed(&"SSH_AUTH_SOCK is not set"))?;
        let connected = AgentClient::connect_uds(&socket).await;
        let mut agent = connected.map_err(|why| failed(&format!("{}: {why}", socket.display())))?;
        let identities = agent.request_identities().await.map_err(|why| failed(&why))?;
        let plain = identities.into_iter().filter_map(|identity| match identity {
            AgentIdentity::PublicKey { key, .. } => Some(key),
            _ => None,
        });
        let keys: Vec<_> = plain.take(MAX_AGENT_KEYS).collect();
        if keys.is_empty() { Err(failed(&"it holds no key")) } else { Ok(Self::Agent(agent, keys)) }
    }

    pub async fn present(
        self,
        handle: &mut Handle<HostKeyChecker>,
        config: &Config,
    ) -> Result<(), Setback> {
        let user = &config.user;
        let address = &config.address;
        let broke = |why: &dyn Display| {
            Failure::not_sent(format!("the SSH login to {address} broke off: {why}"))
        };
        let refused = |what: &str, hint: String| Setback {
            failure: Failure::not_sent(format!("{address} refused {what} for user {user}"))
                .hint(hint),
            login_refused: true,
        };
        // Asking first spares the server a failed login with each method that it does not take.
        let methods = match handle.authenticate_none(user).await.map_err(|why| broke(&why))? {
            AuthResult::Success => return Ok(()),
            _ if handle.is_closed() => return Err(broke(&"the server hung up").into()),
            AuthResult::Failure { remaining_methods, .. } => remaining_methods,
        };
        let names: Vec<&str> = methods.iter().map(<&str>::from).collect();
        let unwanted = |what| refused(what, format!("it takes only: {}", names.join(", ")));
        let authorise = |key: &dyn Display| {
            format!(
                "check the user name, and add {key} to that user's ~/.ssh/authorized_keys, or for an \
                 administrator on Windows to C:\\ProgramData\\ssh\\administrators_authorized_keys"
            )
        };
        match self {
            Self::Key(..) | Self::Agent(..) if !methods.contains(&MethodKind::PublicKey) => {
                Err(unwanted("a login by key"))
            }
            Self::Key(key, path) => {
                let hash = signature_hash(handle, key.public_key()).await;
                let key = PrivateKeyWithHashAlg::new(key, hash);
                match handle.authenticate_publickey(user, key).await.map_err(|why| broke(&why))? {
                    AuthResult::Success => Ok(()),
                    // russh reports a cut connection as a refusal with no methods left.
                    AuthResult::Failure { remaining_methods, .. }
                        if remaining_methods.is_empty() && handle.is_closed() =>
                    {
                        Err(broke(&"the server hung up").into())
                    }
                    AuthResult::Failure { partial_success: true, .. } => Err(refused(
                        "a login by key alone",
                        "Picket cannot give a second factor; exempt this user from it".into(),
                    )),
                    AuthResult::Failure { .. } => {
                        let public = format!("the public half of {}", path.display());
                        Err(refused("the key", authorise(&public)))
                    }
                }
            }
            Self::Agent(mut agent, keys) => {
                let mut any_refused = false;
                for key in keys {
                    let hash = signature_hash(handle, &key).await;
                    match handle.authenticate_publickey_with(user, key, hash, &mut agent).await {
                        Ok(AuthResult::Success) => return Ok(()),
                        Ok(_) if !handle.is_closed() => any_refused = true,
                        _ => {}
                    }
                }
                Err(if any_refused {
                    refused("the agent's keys", authorise(&"a key from `ssh-add -L`"))
                } else {
                    broke(&"the agent did not sign, or the server hung up").into()
                })
            }
            Self::Password(password) => {
                let accepted = if methods.contains(&MethodKind::Password) {
                    let answer = handle.authenticate_password(user, password.reveal()).await;
                    answer.map(|answer| answer.success())
                } else if methods.contains(&MethodKind::KeyboardInteractive) {
                    answer_prompts(handle, user, password).await
                } else {
                    return Err(unwanted("a login by password"));
                };
                // Some servers refuse a password by hanging up, so that counts as a refusal too.
                match accepted {
                    Ok(true) => Ok(()),
                    _ => Err(refused("the password", "check the user name and password".into())),
                }
            }
        }
    }
}

/// Gives the password once, to one hidden prompt. Anything more is a second factor or a retry.
async fn answer_prompts(
    handle: &mut Handle<HostKeyChecker>,
    user: &str,
    password: &Secret,
) -> Result<bool, russh::Error> {
    let mut said = handle.authenticate_keyboard_interactive_start(user, None).await?;
    let mut unused = Some(password);
    for _ in 0..MAX_DIALOGUE_ROUNDS {
        let Dialogue::InfoRequest { prompts, .. } = &said else { break };
        let answers = match &prompts[..] {
            [] => Vec::new(),
            [prompt] if !prompt.echo => match unused.take() {
                Some(password) => vec![password.reveal().to_owned()],
                None => break,
            },
            _ => break,
        };
        said = handle.authenticate_keyboard_interactive_respond(answers).await?;
    }
    Ok(matches!(said, Dialogue::Success))
}

async fn signature_hash(handle: &Handle<HostKeyChecker>, key: &PublicKey) -> Option<HashAlg> {
    if !key.algorithm().is_rsa() {
        return None;
    }
    handle.best_supported_rsa_hash().await.ok().flatten().unwrap_or(Some(HashAlg::Sha256))
}

/// A browser can name the path, which could be that of a device or a pipe that never ends.
async fn read_key(path: &Path) -> std::io::Result<String> {
    let file = tokio::fs::metadata(path).await?;
    if !file.is_file() || file.len() > MAX_KEY_BYTES {
        return Err(std::io::Error::other("it is not a plain file of up to 1 MiB"));
    }
    tokio::fs::read_to_string(path).await
}

async fn load_key(path: &Path, passphrase: Option<Secret>) -> Result<PrivateKey, Failure> {
    let failed = |why: &dyn Display, hint: &str| {
        Failure::not_sent(format!("cannot use the SSH key {}: {why}", path.display())).hint(hint)
    };
    let text = read_key(path).await;
    let text = text.map_err(|why| failed(&why, "check the path, and that Picket may read it"))?;
    let has_passphrase = passphrase.is_some();
    // Decrypting is slow by design.
    let decoding = tokio::task::spawn_blocking(move || {
        keys::decode_secret_key(&text, passphrase.as_ref().map(Secret::reveal))
            // A passphrase that the key does not need is no reason to fail.
            .or_else(|_| keys::decode_secret_key(&text, None))
    });
    match decoding.await {
        Ok(Ok(key)) => Ok(key),
        Ok(Err(keys::Error::KeyIsEncrypted)) if !has_passphrase => {
            Err(failed(&"it is encrypted", "set `passphrase`, or log in with an agent"))
        }
        Ok(Err(keys::Error::KeyIsEncrypted)) => {
            Err(failed(&"the passphrase does not open it", "check `passphrase`"))
        }
        _ => Err(failed(
            &"it is not a private key that Picket can open",
            "give an Ed25519, ECDSA or RSA private key (not the .pub file), and its passphrase",
        )),
    }
}

#[cfg(test)]
#[tokio::test]
async fn only_a_small_plain_file_is_read_as_a_key() {
    let folder = tempfile::tempdir().unwrap();
    let [huge, socket] = ["huge", "socket"].map(|name| folder.path().join(name));
    std::fs::File::create(&huge).unwrap().set_len(MAX_KEY_BYTES + 1).unwrap();
    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    for path in [huge, socket] {
        let message = load_key(&path, None).await.unwrap_err().message;
        assert!(message.ends_with("it is not a plain file of up to 1 MiB"), "{message}");
    }
}
