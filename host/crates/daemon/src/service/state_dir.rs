//! The state folder, and one daemon's claim on it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use picket_api::Role;
use picket_api::rendezvous::{
    ADDRESS, CONFIG, LOCK, SWEEPING, is_being_swept, is_claimed, pointer_file,
};
use picket_core::secret::new_token;
use picket_platform::private_files;

use super::Scope;

const CLAIM_WAIT: Duration = Duration::from_millis(500);
const CLIENT_WAIT: Duration = Duration::from_secs(10);

/// This file tells a sweep that a daemon is waiting for the folder.
const WANTED: &str = "wanted";
const SHORTEST_TOKEN: usize = 32;

/// The state folder, locked for as long as this lives.
pub struct StateDir {
    folder: PathBuf,
    _lock: File,
}

impl StateDir {
    /// Waits for a sweep to finish, but not for another daemon.
    pub fn claim(folder: &Path) -> Result<Self> {
        let mut has_said = false;
        loop {
            let was_swept = is_being_swept(folder);
            if let Some(state_dir) = Self::claim_if_free(folder, Scope::Everything)? {
                return Ok(state_dir);
            }
            if !was_swept && !is_being_swept(folder) {
                bail!(
                    "another Picket is running on {}; stop it, or set another `state_dir`",
                    folder.display()
                );
            }
            private_files::write(&folder.join(WANTED), &[])?;
            if !std::mem::replace(&mut has_said, true) {
                tracing::info!("waiting for `picket task sweep` to finish");
            }
        }
    }

    pub fn claim_if_free(folder: &Path, scope: Scope) -> Result<Option<Self>> {
        let lock =
            private_files::ensure_folder(folder).and_then(|()| File::create(folder.join(LOCK)));
        let lock =
            lock.with_context(|| format!("cannot use the state folder {}", folder.display()))?;
        // A client holds the lock too, to see whether it is free. A slow one is waited for.
        let started = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => {
                    let _absent = fs::remove_file(folder.join(WANTED));
                    // Until there is a new one, a stale address must not be taken for ours.
                    let address = if scope == Scope::Tasks { SWEEPING } else { "" };
                    private_files::write(&folder.join(ADDRESS), &[address.as_bytes()])?;
                    return Ok(Some(Self { folder: folder.to_owned(), _lock: lock }));
                }
                Err(TryLockError::WouldBlock) => {
                    let patience = if is_claimed(folder)? { CLAIM_WAIT } else { CLIENT_WAIT };
                    if started.elapsed() >= patience {
                        return Ok(None);
                    }
                    sleep(Duration::from_millis(25));
                }
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.folder.join(WANTED).exists()
    }

    pub fn database(&self) -> PathBuf {
        Self::database_in(&self.folder)
    }

    pub fn database_in(folder: &Path) -> PathBuf {
        folder.join("picket.db")
    }

    pub fn sessions(&self) -> PathBuf {
        self.folder.join("sessions")
    }

    pub fn users(&self) -> PathBuf {
        self.folder.join("users.json")
    }

    pub fn untrusted_grants(&self) -> PathBuf {
        self.folder.join("untrusted-grants")
    }

    /// Holds a copy of each pack file's last good version.
    pub fn last_good_packs(&self) -> io::Result<PathBuf> {
        let folder = self.folder.join("last-good");
        private_files::ensure_folder(&folder).map(|()| folder)
    }

    /// A token for the API. One that is missing, short or readable by others is replaced.
    pub fn token(&self, role: Role) -> Result<String> {
        let path = self.folder.join(role.token_file());
        let is_private =
            fs::metadata(&path).is_ok_and(|metadata| metadata.permissions().mode() & 0o077 == 0);
        let kept = fs::read_to_string(&path).unwrap_or_default();
        if is_private && kept.trim().len() >= SHORTEST_TOKEN {
            return Ok(kept.trim().to_owned());
        }
        let token = new_token()?;
        private_files::write(&path, &[token.as_bytes(), b"\n"])?;
        Ok(token)
    }

    /// Tells clients of this config where the API listens, and gives that address.
    pub fn announce(&self, mut address: SocketAddr, config: &Path) -> Result<SocketAddr> {
        match address {
            _ if !address.ip().is_unspecified() => {}
            SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        }
        private_files::write(&self.folder.join(CONFIG), &[config.as_os_str().as_encoded_bytes()])?;
        private_files::write(&self.folder.join(ADDRESS), &[address.to_string().as_bytes()])?;
        let folder = self.folder.as_os_str().as_encoded_bytes();
        if let Err(error) =
            pointer_file(config).and_then(|path| private_files::write(&path, &[folder]))
        {
            tracing::debug!("clients will find this daemon only while its config parses: {error}");
        }
        Ok(address)
    }
}

impl Drop for StateDir {
    /// Clears the address, so that no client sends its token to whatever takes the port next.
    fn drop(&mut self) {
        let _ = fs::write(self.folder.join(ADDRESS), "");
    }
}
