//! Changes to files over SFTP.
//!
//! An error's kind tells how far a lost session got: `NotConnected` before the step that makes
//! the change, and `ConnectionAborted` during it.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use russh_sftp::protocol::FileAttributes;

use super::changes::{is_a_folder, name_taken, owner_not_kept};
use super::files::{is_plain, missing, not_plain};
use crate::ssh::{Sftp, SftpError, SftpFile, explained};

pub async fn write(sftp: &Arc<Sftp>, path: &str, content: &[u8]) -> io::Result<()> {
    let (path, old) = match sftp.lstat(path).await.map_err(preparing)? {
        None => (path.to_owned(), None),
        Some(link) if link.file_type().is_symlink() => {
            let old = sftp.stat(path).await.map_err(preparing)?.ok_or_else(missing)?;
            (sftp.real_path(path).await.map_err(preparing)?, Some(old))
        }
        old => (path.to_owned(), old),
    };
    if old.as_ref().is_some_and(|old| !is_plain(old)) {
        return Err(not_plain());
    }
    let draft = format!("{path}.picket-{:08x}", getrandom::u32().map_err(io::Error::other)?);
    let mode = if old.is_some() { 0o600 } else { 0o666 };
    let file = sftp.create(&draft, mode).await.map_err(preparing)?;
    let writing = async {
        if let Some(old) = &old {
            make_like(&file, old).await?;
        }
        file.fill(content).await.map_err(preparing)?;
        match old {
            None => sftp.rename(&draft, &path).await,
            Some(_) if sftp.replaces => sftp.replace(&draft, &path).await,
            Some(_) => swap(sftp, &draft, &path).await,
        }
        .map_err(explained)
    };
    let written = writing.await;
    if written.is_err() {
        let _ = sftp.remove(&draft).await;
    }
    written
}

pub async fn delete(sftp: &Sftp, path: &str) -> io::Result<()> {
    refuse_folder(sftp, path).await?;
    sftp.remove(path).await.map_err(explained)
}

pub async fn rename(sftp: &Sftp, from: &str, to: &str) -> io::Result<()> {
    refuse_folder(sftp, from).await?;
    // Not every server keeps to the protocol here.
    if sftp.lstat(to).await.map_err(preparing)?.is_some() {
        return Err(name_taken());
    }
    sftp.rename(from, to).await.map_err(explained)
}

async fn make_like(file: &SftpFile, old: &FileAttributes) -> io::Result<()> {
    let new = file.stat().await.map_err(preparing)?;
    if (new.uid, new.gid) != (old.uid, old.gid) {
        let owner = FileAttributes { uid: old.uid, gid: old.gid, ..FileAttributes::empty() };
        file.set(owner).await.map_err(|error| match error {
            SftpError::Status(_) => owner_not_kept(),
            error => preparing(error),
        })?;
    }
    let permissions = old.permissions.map(|mode| mode & 0o7777);
    file.set(FileAttributes { permissions, ..FileAttributes::empty() }).await.map_err(preparing)
}

/// For a server that cannot rename over a file. The old content is never without a name.
async fn swap(sftp: &Sftp, draft: &str, path: &str) -> Result<(), SftpError> {
    let aside = format!("{draft}-old");
    sftp.rename(path, &aside).await?;
    let swapped = sftp.rename(draft, path).await;
    match swapped {
        Ok(()) => drop(sftp.remove(&aside).await),
        Err(_) => sftp.rename(&aside, path).await?,
    }
    swapped
}

async fn refuse_folder(sftp: &Sftp, path: &str) -> io::Result<()> {
    let found = sftp.lstat(path).await.map_err(preparing)?.ok_or_else(missing)?;
    if found.file_type().is_dir() { Err(is_a_folder()) } else { Ok(()) }
}

fn preparing(error: SftpError) -> io::Error {
    match explained(error) {
        error if error.kind() == ErrorKind::ConnectionAborted => {
            io::Error::new(ErrorKind::NotConnected, error)
        }
        error => error,
    }
}
