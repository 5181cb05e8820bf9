//! From an address to an encrypted line whose server has proved its key.

use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use picket_config::Address;
use russh::client::{self, Handle};
use russh::keys::{PublicKey, PublicKeyOrCertificate};

use super::known_hosts::{HostKeyStatus, KnownHost};
use super::{Config, HostKey};
use crate::Failure;

/// For connecting and logging in together.
pub const CONNECT_DEADLINE: Duration = Duration::from_secs(20);
const KEEPALIVE_EVERY: Duration = Duration::from_secs(10);

pub struct Line {
    pub handle: Handle<HostKeyChecker>,
    pub socket: Socket,
}

/// A second handle on russh's socket. Its task has no other sure way to be stopped.
pub struct Socket(TcpStream);

impl Socket {
    pub fn hang_up(&self) {
        // This fails only if it has ended already.
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.hang_up();
    }
}

/// Lets only a known key through.
pub struct HostKeyChecker {
    known: KnownHost,
    offered: Arc<OnceLock<HostKey>>,
}

impl client::Handler for HostKeyChecker {
    type Error = russh::Error;

    async fn check_server_key(
        &mut self,
        offered: &PublicKeyOrCertificate,
    ) -> Result<bool, Self::Error> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = offered else { return Ok(false) };
        let status = self.known.status(key);
        let _ = self.offered.set(HostKey::new(PublicKey::from(key.key_data().clone()), status));
        Ok(status == HostKeyStatus::Known)
    }
}

/// Gives the server's key, and a line only if that key is known.
pub async fn handshake(config: &Config) -> Result<(HostKey, Option<Line>), Failure> {
    let address = &config.address;
    let known = KnownHost::read(config)?;
    let (stream, socket) = dial(address).await.map_err(|error| {
        Failure::not_sent(format!("cannot connect to {address} for SSH: {error}"))
            .hint("check the host and port, that sshd is running, and any firewall between")
    })?;

    let mut settings = client::Config::default();
    settings.preferred.key = known.preferring_its_own(&settings.preferred.key).into();
    settings.keepalive_interval = Some(KEEPALIVE_EVERY);
    settings.keepalive_max = 2;
    // Keepalives cannot end a write that is stuck.
    settings.inactivity_timeout = Some(6 * KEEPALIVE_EVERY);

    let offered = Arc::new(OnceLock::new());
    let gate = HostKeyChecker { known, offered: offered.clone() };
    let connected = client::connect_stream(Arc::new(settings), stream, gate).await;
    let failed = |why: String| {
        Failure::not_sent(format!("the SSH handshake with {address} failed: {why}")).hint(
            "check that this is the SSH port, and that the server has not banned this address",
        )
    };
    match (offered.get().cloned(), connected) {
        (Some(key), _) if key.status != HostKeyStatus::Known => Ok((key, None)),
        (Some(key), Ok(handle)) => Ok((key, Some(Line { handle, socket }))),
        (None, Ok(_)) => Err(failed("it showed no host key".into())),
        (_, Err(error)) => Err(failed(error.to_string())),
    }
}

pub fn too_slow(address: &Address) -> Failure {
    let seconds = CONNECT_DEADLINE.as_secs();
    Failure::not_sent(format!("no SSH connection to {address} within {seconds} s"))
        .hint("check the host and port, and any firewall between")
}

async fn dial(address: &Address) -> std::io::Result<(tokio::net::TcpStream, Socket)> {
    let stream = tokio::net::TcpStream::connect((address.host.as_str(), address.port)).await?;
    stream.set_nodelay(true)?;
    let stream = stream.into_std()?;
    let socket = Socket(stream.try_clone()?);
    Ok((tokio::net::TcpStream::from_std(stream)?, socket))
}
