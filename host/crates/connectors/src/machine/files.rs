//! A machine's files, as following a log needs them.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use picket_sources::{FileId, Files, Listed, LocalFile, LocalFiles, OpenFile, Stamp};
use russh_sftp::protocol::FileAttributes;

use super::Machine;
use crate::ssh::{Sftp, SftpFile, Ssh, explained};

pub enum MachineFile {
    Local(LocalFile),
    Remote(SftpFile),
}

impl Files for Machine {
    type File = MachineFile;

    fn has_ids(&self) -> bool {
        matches!(self, Self::Local)
    }

    async fn open(&self, path: &Path) -> io::Result<MachineFile> {
        let Self::Remote(ssh) = self else {
            return LocalFiles.open(path).await.map(MachineFile::Local);
        };
        open_remote(&sftp(ssh).await?, &path.to_string_lossy()).await.map(MachineFile::Remote)
    }

    async fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        let Self::Remote(ssh) = self else { return LocalFiles.stamp(path).await };
        let found = sftp(ssh).await?.stat(&path.to_string_lossy()).await.map_err(explained)?;
        Ok(found.as_ref().map(stamp))
    }

    async fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        let Self::Remote(ssh) = self else { return LocalFiles.list(folder).await };
        // The last slash matters to Windows, where `C:` alone is not the drive's root.
        let name = match folder.to_string_lossy() {
            name if name.is_empty() => ".".into(),
            name => format!("{}/", name.trim_end_matches('/')),
        };
        let entries = sftp(ssh).await?.list(&name).await.map_err(explained)?;
        let files =
            entries.iter().filter(|entry| is_plain(&entry.attrs) && !entry.filename.contains('/'));
        Ok(files
            .map(|entry| Listed {
                path: folder.join(&entry.filename),
                id: None,
                stamp: stamp(&entry.attrs),
            })
            .collect())
    }

    async fn link_target(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let Self::Remote(ssh) = self else { return LocalFiles.link_target(path).await };
        let target = sftp(ssh).await?.link_target(&path.to_string_lossy()).await;
        Ok(target.map_err(explained)?.map(PathBuf::from))
    }
}

impl OpenFile for MachineFile {
    fn id(&self) -> Option<FileId> {
        match self {
            Self::Local(file) => file.id(),
            Self::Remote(_) => None,
        }
    }

    fn blocks_rotation(&self) -> bool {
        matches!(self, Self::Remote(file) if file.sftp.windows)
    }

    async fn stamp(&self) -> io::Result<Stamp> {
        match self {
            Self::Local(file) => file.stamp().await,
            Self::Remote(file) => Ok(stamp(&file.stat().await.map_err(explained)?)),
        }
    }

    async fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        match self {
            Self::Local(file) => file.read_at(offset, length).await,
            Self::Remote(file) => file.read_at(offset, length).await.map_err(explained),
        }
    }
}

pub async fn open_remote(sftp: &Arc<Sftp>, path: &str) -> io::Result<SftpFile> {
    match sftp.stat(path).await.map_err(explained)? {
        None => Err(missing()),
        // Opening a named pipe would block the session, which all logs share.
        Some(found) if !is_plain(&found) => Err(not_plain()),
        Some(_) => sftp.open(path).await.map_err(explained),
    }
}

pub fn is_plain(attributes: &FileAttributes) -> bool {
    attributes.permissions.is_none() || attributes.file_type().is_file()
}

pub fn missing() -> io::Error {
    io::Error::new(ErrorKind::NotFound, "no such file or folder")
}

pub fn not_plain() -> io::Error {
    io::Error::other("it is not a plain file")
}

async fn sftp(ssh: &Ssh) -> io::Result<Arc<Sftp>> {
    ssh.sftp().await.map_err(io::Error::other)
}

fn stamp(attributes: &FileAttributes) -> Stamp {
    Stamp { size: attributes.len(), modified: attributes.modified().unwrap_or(UNIX_EPOCH) }
}
