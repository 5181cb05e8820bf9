//! A machine's files, as following a log needs them.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use futures_util::future::try_join_all;
use picket_sources::{
    FileId, Files, FolderEntry, Folders, Listed, LocalFile, LocalFiles, OpenFile, Stamp,
};
use regex::Regex;
use russh_sftp::protocol::{File, FileAttributes};

use super::Machine;
use crate::ssh::{Sftp, SftpFile, Ssh, explained};

const LINKS_AT_ONCE: usize = 64;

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
        let entries = list_remote(ssh, folder).await?;
        let files = entries.iter().filter(|entry| is_plain(&entry.attrs));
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

impl Folders for Machine {
    async fn entries(&self, folder: &Path, names: &Regex) -> io::Result<Vec<FolderEntry>> {
        let Self::Remote(ssh) = self else { return LocalFiles.entries(folder, names).await };
        let mut listed = list_remote(ssh, folder).await?;
        listed.retain(|entry| names.is_match(&entry.filename));
        let sftp = sftp(ssh).await?;
        let mut entries = Vec::new();
        for some in listed.chunks(LINKS_AT_ONCE) {
            let found = some.iter().map(|entry| remote_entry(&sftp, folder, entry));
            entries.extend(try_join_all(found).await?.into_iter().flatten());
        }
        Ok(entries)
    }
}

async fn list_remote(ssh: &Ssh, folder: &Path) -> io::Result<Vec<File>> {
    // The last slash matters to Windows, where `C:` alone is not the drive's root.
    let name = match folder.to_string_lossy() {
        name if name.is_empty() => ".".into(),
        name => format!("{}/", name.trim_end_matches('/')),
    };
    let mut entries = sftp(ssh).await?.list(&name).await.map_err(explained)?;
    entries
        .retain(|entry| !entry.filename.contains('/') && !matches!(&*entry.filename, "." | ".."));
    Ok(entries)
}

/// None for what is neither a file nor a folder, and for a link that leads nowhere.
async fn remote_entry(sftp: &Sftp, folder: &Path, entry: &File) -> io::Result<Option<FolderEntry>> {
    let path = folder.join(&entry.filename);
    let mut attributes = entry.attrs.clone();
    let mut target = None;
    if attributes.permissions.is_some() && attributes.file_type().is_symlink() {
        let name = path.to_string_lossy();
        match tokio::try_join!(sftp.stat(&name), sftp.link_target(&name)).map_err(explained) {
            Ok((Some(found), leads_to)) => {
                attributes = found;
                target = leads_to;
            }
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => return Err(error),
            _ => return Ok(None),
        }
    }
    if !is_plain(&attributes) {
        return Ok(attributes.file_type().is_dir().then_some(FolderEntry::Folder(path)));
    }
    let file = Listed { path, id: None, stamp: stamp(&attributes) };
    Ok(Some(match target {
        Some(target) => FolderEntry::Link { file, target: target.into() },
        None => FolderEntry::File(file),
    }))
}

impl OpenFile for MachineFile {
    fn id(&self) -> Option<FileId> {
        match self {
            Self::Local(file) => file.id(),
            Self::Remote(_) => None,
        }
    }

    fn is_on_local_disk(&self) -> bool {
        matches!(self, Self::Local(file) if file.is_on_local_disk())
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
