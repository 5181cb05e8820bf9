//! Decides whether a probe connects from here or from the target's SSH host.

use picket_config::Address;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::ask::{CONNECT_DEADLINE, NoAnswer, too_slow};
use crate::game::config::Game;
use crate::ssh::Ssh;
use crate::{ConnectorKind, Connectors, Failure, SshConfig};

const GAME: &str = "{game}";

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Route<'a> {
    pub address: Address,
    pub through: Option<&'a Ssh>,
}

/// The text with `{game}` filled in.
pub fn with_game(set: &Connectors, text: &str) -> Result<String, NoAnswer> {
    if !text.contains(GAME) {
        return Ok(text.to_owned());
    }
    let game = set.settings.get::<Game>().ok_or_else(|| lacks(ConnectorKind::GAME))?;
    Ok(text.replace(GAME, &game.address.to_string()))
}

pub fn lacks(connector: ConnectorKind) -> NoAnswer {
    NoAnswer::Unavailable(format!("it needs a [target.{}] in the config", connector.name()))
}

/// The target's SSH, if it has one.
pub fn ssh_of(set: &Connectors) -> Result<Option<&Ssh>, NoAnswer> {
    let ssh = set.settings.has::<SshConfig>().then(|| set.ssh()).transpose();
    ssh.map_err(|failure| NoAnswer::Unavailable(failure.to_string()))
}

impl<'a> Route<'a> {
    pub fn parse(
        set: &'a Connectors,
        written: &str,
        default_port: Option<u16>,
    ) -> Result<Self, NoAnswer> {
        let text = with_game(set, written)?;
        let address = Address::parse(&text, default_port).ok_or_else(|| {
            NoAnswer::Unavailable(format!("`{text}` is not an address; write it as HOST:PORT"))
        })?;
        Self::new(set, address, written)
    }

    /// `written` is the text that the address came from, before `{game}` was filled in.
    pub fn new(set: &'a Connectors, address: Address, written: &str) -> Result<Self, NoAnswer> {
        let is_tunnelled = match set.settings.get::<Game>() {
            Some(game) if written.contains(GAME) && game.address == address => game.tunnel,
            _ => address.is_loopback(),
        };
        let through = if is_tunnelled { ssh_of(set)? } else { None };
        Ok(Self { address, through })
    }

    pub async fn connect(&self) -> Result<Box<dyn Stream>, NoAnswer> {
        let address = &self.address;
        if let Some(ssh) = self.through {
            return match ssh.connect_to(address).await {
                Ok(stream) => Ok(Box::new(stream)),
                Err(failure) => Err(self.blame(failure).await),
            };
        }
        let connecting = TcpStream::connect((address.host.as_str(), address.port));
        match timeout(CONNECT_DEADLINE, connecting).await {
            Ok(Ok(stream)) => Ok(Box::new(stream)),
            Ok(Err(error)) => {
                Err(NoAnswer::Failed(format!("cannot connect to {address}: {error}")))
            }
            Err(_) => Err(NoAnswer::Failed(too_slow(
                &format!("cannot connect to {address}"),
                CONNECT_DEADLINE,
            ))),
        }
    }

    /// A service must not be called down when it is only the way to it that is broken.
    pub async fn blame(&self, failure: Failure) -> NoAnswer {
        match self.through {
            Some(ssh) if ssh.is_to_blame_for(&failure).await => {
                NoAnswer::Unavailable(failure.to_string())
            }
            _ => NoAnswer::Failed(failure.message),
        }
    }
}
