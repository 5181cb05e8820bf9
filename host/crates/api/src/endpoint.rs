//! How a client finds the daemon of a config.

use std::ffi::OsString;
use std::fs;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use picket_config as config;

use super::Role;
use super::rendezvous::{ADDRESS, CONFIG, is_being_swept, is_claimed, pointer_file};

/// How to reach a running daemon.
pub struct DaemonEndpoint {
    pub address: SocketAddr,
    pub token: String,
    /// The most that the client asks to be, whatever the token allows.
    pub role: Role,
}

impl DaemonEndpoint {
    /// For a client that runs as another user than the daemon, and so cannot read its files.
    pub fn from_environment(role: Role) -> Result<Option<Self>> {
        let Some(file) = std::env::var_os("PICKET_TOKEN_FILE").map(PathBuf::from) else {
            return Ok(None);
        };
        let token = fs::read_to_string(&file)
            .with_context(|| format!("cannot read PICKET_TOKEN_FILE, {}", file.display()))?;
        let address =
            std::env::var("PICKET_ADDRESS").unwrap_or_else(|_| config::DEFAULT_LISTEN.to_owned());
        let address = address.parse().context("PICKET_ADDRESS takes an IP address and a port")?;
        Ok(Some(Self { address, token: token.trim().to_owned(), role }))
    }

    pub fn find(config: &Path, role: Role) -> Result<Self> {
        let pointed_to =
            pointer_file(config).and_then(fs::read).map(|bytes| OsString::from_vec(bytes).into());
        let folder =
            match pointed_to.ok().filter(|folder: &PathBuf| is_claimed(folder).unwrap_or(false)) {
                Some(folder) => folder,
                None => config::state_dir(config)?,
            };
        let unreadable =
            || format!("cannot read {}; run this as the daemon's user", folder.display());
        // With no daemon holding the lock, the token could go to whatever has taken the port since.
        if !is_claimed(&folder).with_context(unreadable)? || is_being_swept(&folder) {
            bail!("no daemon is running for {}; start one with `picket run`", config.display());
        }
        let read = |name| fs::read_to_string(folder.join(name)).with_context(unreadable);
        let address = read(ADDRESS)
            .ok()
            .and_then(|text| text.parse().ok())
            .context("the daemon is still starting")?;
        // Two configs can share a state folder, and their targets a name.
        let running = PathBuf::from(OsString::from_vec(fs::read(folder.join(CONFIG))?));
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if real(&running) != real(config) {
            bail!(
                "the daemon on {} runs another config; ask it with --config {}",
                folder.display(),
                running.display()
            );
        }
        Ok(Self { address, token: read(role.token_file())?.trim().to_owned(), role })
    }
}
