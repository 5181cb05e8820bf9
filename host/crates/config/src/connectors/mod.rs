//! How to reach a target.

pub(super) mod written;

use std::fmt;
use std::path::PathBuf;

use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::host_of;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connections {
    pub ssh: Option<Ssh>,
    pub rcon: Option<Rcon>,
    pub game: Option<Game>,
    pub txadmin: Option<TxAdmin>,
    pub mariadb: Option<MariaDb>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// A name or an IP address, without brackets.
    pub host: String,
    pub port: u16,
}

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

#[derive(Clone, Debug, PartialEq)]
pub struct Rcon {
    pub address: Address,
    pub password: Secret,
}

/// The JSON endpoints on the game's port.
#[derive(Clone, Debug, PartialEq)]
pub struct Game {
    pub address: Address,
    /// The server's `sv_playersToken`, without which current builds name no player.
    pub players_token: Option<Secret>,
    pub tunnel: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TxAdmin {
    /// HTTP or HTTPS, with no login or query. Its path ends in `/`.
    pub url: Url,
    pub user: String,
    pub password: Secret,
    /// The panel's `TXHOST_API_TOKEN`, with which v8 tells whether the server is up.
    pub status_token: Option<Secret>,
    pub tunnel: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MariaDb {
    pub address: Address,
    pub database: Option<String>,
    pub read: Account,
    pub write: Option<Account>,
    pub tls: bool,
    /// Trusted beside the public authorities.
    pub tls_ca: Option<PathBuf>,
    pub tunnel: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Account {
    /// The account's name.
    pub user: String,
    /// Its password.
    pub password: Secret,
}

impl TxAdmin {
    pub fn address(&self) -> Address {
        Address {
            host: host_of(&self.url).to_owned(),
            port: self.url.port_or_known_default().unwrap_or_default(),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}
