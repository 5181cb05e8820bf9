//! `[target.ssh]`.

use std::path::{Path, PathBuf};

use picket_config::{Address, Document, Spanned, TargetReader};
use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::Deserialize;

const SSH_PORT: u16 = 22;

#[derive(Clone, Debug, PartialEq)]
pub struct Ssh {
    pub address: Address,
    pub user: String,
    pub login: SshLogin,
    pub known_hosts: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SshLogin {
    Key {
        path: PathBuf,
        passphrase: Option<Secret>,
    },
    /// The agent's socket, if not the one in `SSH_AUTH_SOCK`.
    Agent(Option<PathBuf>),
    Password(Secret),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenSsh {
    /// A host, and a port if it is not 22.
    address: Spanned<String>,
    /// The account to log in to.
    user: String,
    /// The file of a private key.
    key: Option<PathBuf>,
    /// The key's passphrase.
    passphrase: Option<Spanned<Secret>>,
    /// In place of a key. With neither, Picket asks the SSH agent.
    password: Option<Spanned<Secret>>,
    /// The SSH agent's socket: `SSH_AUTH_SOCK` by default.
    agent_socket: Option<PathBuf>,
    /// The file of host keys: `~/.ssh/known_hosts` by default.
    known_hosts: Option<PathBuf>,
}

impl WrittenSsh {
    pub fn check(self, document: &Document) -> Result<Ssh, Diagnostic> {
        let logins = [self.key.is_some(), self.password.is_some(), self.agent_socket.is_some()];
        if logins.into_iter().filter(|given| *given).count() > 1 {
            let hint = "keep one of `key`, `password` and `agent_socket`; a key's own password is \
                        its `passphrase`";
            return Err(document.error_at(&self.address, "this SSH has two ways to log in", hint));
        }
        let login = match (self.key, self.passphrase, self.password) {
            (Some(key), passphrase, _) => SshLogin::Key {
                path: document.resolve(&key),
                passphrase: passphrase.map(Spanned::into_inner),
            },
            (None, Some(passphrase), _) => {
                let hint = "add `key`, or call it `password`";
                return Err(document.error_at(&passphrase, "a passphrase needs a key", hint));
            }
            (None, None, Some(password)) => SshLogin::Password(password.into_inner()),
            (None, None, None) => {
                SshLogin::Agent(self.agent_socket.map(|path| document.resolve(&path)))
            }
        };
        let known_hosts = self.known_hosts.as_deref().unwrap_or(Path::new("~/.ssh/known_hosts"));
        Ok(Ssh {
            address: Address::check(&self.address, SSH_PORT, document)?,
            user: self.user,
            login,
            known_hosts: document.resolve(known_hosts),
        })
    }
}

/// Reads another connector's `tunnel` key.
pub fn check_tunnel(
    written: Option<Spanned<bool>>,
    target: &TargetReader,
) -> Result<bool, Diagnostic> {
    match written.filter(|tunnel| *tunnel.get_ref()) {
        Some(written) if !target.connections.has::<Ssh>() => {
            let hint = "add a [target.ssh], or remove `tunnel`";
            Err(target.document.error_at(&written, "a tunnel needs SSH", hint))
        }
        written => Ok(written.is_some()),
    }
}
