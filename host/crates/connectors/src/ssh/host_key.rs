//! The first-trust step: look at a server's key, then record it.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};

use russh::keys::{HashAlg, PublicKey};

use super::Config;
use super::handshake::{CONNECT_DEADLINE, handshake, too_slow};
use super::known_hosts::{HostKeyStatus, KnownHost, host_name};
use crate::Failure;

#[derive(Clone, Debug)]
pub struct HostKey {
    /// As `ssh-keygen -l` prints it: `SHA256:…`.
    pub fingerprint: String,
    pub algorithm: String,
    pub status: HostKeyStatus,
    key: PublicKey,
}

/// Asks the server for its key. It sends no user name and no credentials.
pub async fn offered_key(config: &Config) -> Result<HostKey, Failure> {
    let shaken = tokio::time::timeout(CONNECT_DEADLINE, handshake(config)).await;
    Ok(shaken.map_err(|_| too_slow(&config.address))??.0)
}

impl HostKey {
    pub(super) fn new(key: PublicKey, status: HostKeyStatus) -> Self {
        let fingerprint = key.fingerprint(HashAlg::Sha256).to_string();
        Self { fingerprint, algorithm: key.algorithm().to_string(), status, key }
    }

    /// Adds the key of an unknown host to known_hosts. It never replaces a key.
    pub fn trust(&self, config: &Config) -> Result<(), Failure> {
        // The file may have changed while a person was comparing fingerprints.
        match KnownHost::read(config)?.status(&self.key) {
            HostKeyStatus::Known => Ok(()),
            HostKeyStatus::Unknown => self.append(config).map_err(|error| {
                let path = config.known_hosts.display();
                Failure::not_sent(format!("cannot add the host key to {path}: {error}"))
                    .hint("make it writable, or set `known_hosts` to another file")
            }),
            status => Err(Self { status, ..self.clone() }.refusal(config)),
        }
    }

    /// Why a key that is not known stops the connection.
    pub fn refusal(&self, config: &Config) -> Failure {
        let address = &config.address;
        let file = config.known_hosts.display();
        let key = format!("{} {}", self.algorithm, self.fingerprint);
        let (message, hint) = match self.status {
            HostKeyStatus::Revoked => (
                format!("the host key of {address} is marked as revoked in {file}: {key}"),
                "give the server a new host key".into(),
            ),
            HostKeyStatus::Changed => (
                format!(
                    "the host key of {address} differs from the one in {file}: it is now {key}"
                ),
                format!(
                    "someone may be posing as the server; if you know that its key was replaced, \
                     run `ssh-keygen -R '{}' -f '{file}'`, then `picket trust TARGET`",
                    host_name(address)
                ),
            ),
            HostKeyStatus::Unknown | HostKeyStatus::Known => (
                format!("the host key of {address} is not trusted yet: {key}"),
                "run `picket trust TARGET`".into(),
            ),
        };
        Failure::not_sent(message).hint(hint)
    }

    fn append(&self, config: &Config) -> io::Result<()> {
        let name = host_name(&config.address);
        if name
            .contains(|character: char| character.is_whitespace() || "*?,!#|@".contains(character))
        {
            return Err(io::Error::other(format!("{name:?} is not the name of one host")));
        }
        if let Some(folder) = config.known_hosts.parent() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        let mut options = OpenOptions::new();
        options.read(true).append(true).create(true).mode(0o600);
        let mut file = options.open(&config.known_hosts)?;
        let mut old = Vec::new();
        file.read_to_end(&mut old)?;
        let gap = if old.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
        let key = self.key.to_openssh().map_err(io::Error::other)?;
        // One write, so that it cannot interleave with another program's.
        file.write_all(format!("{gap}{name} {key}\n").as_bytes())?;
        file.sync_data()
    }
}
