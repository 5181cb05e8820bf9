//! The files in the state folder by which a daemon and its clients find each other.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use picket_platform::private_files;

pub const LOCK: &str = "lock";
pub const ADDRESS: &str = "address";
/// The address file holds this in place of an address while a sweep holds the lock.
pub const SWEEPING: &str = "sweeping";
pub const CONFIG: &str = "config-path";

/// Names a config's state folder, so that `status` can report a config that no longer parses.
pub fn pointer_file(config: &Path) -> io::Result<PathBuf> {
    let name = blake3::hash(config.as_os_str().as_encoded_bytes());
    Ok(private_files::cache_folder("daemons")?.join(name.to_string()))
}

pub fn is_being_swept(folder: &Path) -> bool {
    fs::read_to_string(folder.join(ADDRESS)).is_ok_and(|address| address == SWEEPING)
}

pub fn is_claimed(folder: &Path) -> io::Result<bool> {
    match File::open(folder.join(LOCK)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        lock => Ok(matches!(lock?.try_lock_shared(), Err(TryLockError::WouldBlock))),
    }
}
