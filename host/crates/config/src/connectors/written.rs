//! The connectors' tables as the operator writes them.

use std::path::{Path, PathBuf};

use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::{Account, Address, Game, MariaDb, Rcon, Ssh, SshLogin, TxAdmin};
use crate::document::Document;
use crate::spanned::Spanned;

const SSH_PORT: u16 = 22;
const GAME_PORT: u16 = 30120;
const MARIADB_PORT: u16 = 3306;

type Checked<T> = Result<T, Diagnostic>;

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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenRcon {
    /// A host, and a port if it is not 30120.
    address: Spanned<String>,
    /// The server's `rcon_password`.
    password: Spanned<Secret>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenGame {
    /// A host, and a port if it is not 30120.
    address: Spanned<String>,
    /// The server's `sv_playersToken`, without which current builds name no player.
    players_token: Option<Spanned<Secret>>,
    /// Connect through the target's SSH, to the address as seen from there.
    tunnel: Option<Spanned<bool>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenTxAdmin {
    /// The panel, such as `http://127.0.0.1:40120`.
    url: Spanned<String>,
    /// An admin's name.
    user: String,
    /// That admin's password.
    password: Secret,
    /// The panel's `TXHOST_API_TOKEN`, on v8.
    status_token: Option<Secret>,
    /// The folder of `fxserver.log` and `server.log`.
    pub logs_dir: Option<Spanned<String>>,
    /// Connect through the target's SSH, to the address as seen from there.
    tunnel: Option<Spanned<bool>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenMariaDb {
    /// A host, and a port if it is not 3306.
    address: Spanned<String>,
    /// The database to use.
    database: Option<String>,
    /// The account for reading.
    read: Account,
    /// The account for changes.
    write: Option<Account>,
    /// Require TLS.
    #[serde(default)]
    tls: bool,
    /// A file of further authorities to trust. It implies `tls`.
    tls_ca: Option<PathBuf>,
    /// Connect through the target's SSH, to the address as seen from there.
    tunnel: Option<Spanned<bool>>,
}

impl WrittenSsh {
    pub fn check(self, document: &Document) -> Checked<Ssh> {
        let logins = [self.key.is_some(), self.password.is_some(), self.agent_socket.is_some()];
        if logins.into_iter().filter(|given| *given).count() > 1 {
            let hint = "keep one of `key`, `password` and `agent_socket`; a key's own password is \
                        its `passphrase`";
            return Err(document.mistake(&self.address, "this SSH has two ways to log in", hint));
        }
        let login = match (self.key, self.passphrase, self.password) {
            (Some(key), passphrase, _) => SshLogin::Key {
                path: document.resolve(&key),
                passphrase: passphrase.map(Spanned::into_inner),
            },
            (None, Some(passphrase), _) => {
                let hint = "add `key`, or call it `password`";
                return Err(document.mistake(&passphrase, "a passphrase needs a key", hint));
            }
            (None, None, Some(password)) => SshLogin::Password(password.into_inner()),
            (None, None, None) => {
                SshLogin::Agent(self.agent_socket.map(|it| document.resolve(&it)))
            }
        };
        let known_hosts = self.known_hosts.as_deref().unwrap_or(Path::new("~/.ssh/known_hosts"));
        Ok(Ssh {
            address: address(&self.address, SSH_PORT, document)?,
            user: self.user,
            login,
            known_hosts: document.resolve(known_hosts),
        })
    }
}

impl WrittenRcon {
    pub fn check(self, document: &Document) -> Checked<Rcon> {
        let password = self.password.get_ref().reveal();
        // The rest of it would be sent as a command, and printed on the console.
        if password.is_empty()
            || password.contains(|it: char| it.is_whitespace() || it.is_control())
        {
            let message = "RCON cannot use a password that is empty or has a space or line break";
            let hint = "check for a stray one, or set another rcon_password in server.cfg";
            return Err(document.mistake(&self.password, message, hint));
        }
        let address = address(&self.address, GAME_PORT, document)?;
        Ok(Rcon { address, password: self.password.into_inner() })
    }
}

impl WrittenGame {
    pub fn check(self, has_ssh: bool, document: &Document) -> Checked<Game> {
        if let Some(written) = &self.players_token {
            let token = written.get_ref().reveal();
            if token.is_empty() || token.trim() != token || token.contains(char::is_control) {
                let message = "this token is empty, or has a line break or a space at one end";
                return Err(document.mistake(
                    written,
                    message,
                    "copy sv_playersToken from server.cfg",
                ));
            }
        }
        Ok(Game {
            players_token: self.players_token.map(Spanned::into_inner),
            address: address(&self.address, GAME_PORT, document)?,
            tunnel: tunnel(self.tunnel, has_ssh, document)?,
        })
    }
}

impl WrittenTxAdmin {
    pub fn check(self, has_ssh: bool, document: &Document) -> Checked<TxAdmin> {
        let url = site(self.url.get_ref()).ok_or_else(|| {
            let hint = r#"write it as "http://127.0.0.1:40120", with no login in it"#;
            document.mistake(&self.url, "this is not the address of a panel", hint)
        })?;
        Ok(TxAdmin {
            url,
            user: self.user,
            password: self.password,
            status_token: self.status_token,
            tunnel: tunnel(self.tunnel, has_ssh, document)?,
        })
    }
}

impl WrittenMariaDb {
    pub fn check(self, has_ssh: bool, document: &Document) -> Checked<MariaDb> {
        Ok(MariaDb {
            address: address(&self.address, MARIADB_PORT, document)?,
            database: self.database,
            read: self.read,
            write: self.write,
            tls: self.tls || self.tls_ca.is_some(),
            tls_ca: self.tls_ca.map(|path| document.resolve(&path)),
            tunnel: tunnel(self.tunnel, has_ssh, document)?,
        })
    }
}

fn address(written: &Spanned<String>, default_port: u16, document: &Document) -> Checked<Address> {
    let url = Url::parse(&format!("tcp://{}", written.get_ref().trim())).ok();
    let address = url.filter(|url| is_bare(url) && url.path().is_empty()).and_then(|url| {
        let host = url.host_str()?.trim_matches(['[', ']']).to_lowercase();
        Some(Address { host, port: url.port().unwrap_or(default_port) })
    });
    address.filter(|it| it.port != 0).ok_or_else(|| {
        let hint = format!(
            r#"give only a host and perhaps a port, as in "example.com:{default_port}" or "[::1]""#
        );
        document.mistake(written, "this is not an address", hint)
    })
}

/// An HTTP address that other paths can be joined to.
pub fn site(written: &str) -> Option<Url> {
    let url = Url::parse(&format!("{}/", written.trim().trim_end_matches('/'))).ok()?;
    (matches!(url.scheme(), "http" | "https") && is_bare(&url)).then_some(url)
}

fn is_bare(url: &Url) -> bool {
    url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none()
}

fn tunnel(written: Option<Spanned<bool>>, has_ssh: bool, document: &Document) -> Checked<bool> {
    match written.filter(|it| *it.get_ref()) {
        Some(written) if !has_ssh => {
            let hint = "add a [target.ssh], or remove `tunnel`";
            Err(document.mistake(&written, "a tunnel needs SSH", hint))
        }
        written => Ok(written.is_some()),
    }
}
