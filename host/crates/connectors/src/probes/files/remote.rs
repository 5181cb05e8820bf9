//! The files of a root on an SSH host.
//!
//! SFTP cannot open a name in a folder's handle, so a path is checked and then opened. Only someone
//! who can write in the root could change it in between, which no pack can.

use std::io;
use std::path::Path;
use std::sync::Arc;

use futures_util::future::try_join_all;
use russh_sftp::protocol::FileAttributes;

use super::tree::{Child, Kind, Node};
use crate::ssh::{Sftp, SftpFile, Ssh, explained};

/// Every server gives this much in one answer.
const PART_BYTES: usize = 32 << 10;

pub struct RemoteDisk {
    sftp: Arc<Sftp>,
    /// The root, with no link in it.
    pub top: String,
}

pub struct RemoteFile(SftpFile);

impl RemoteDisk {
    pub async fn open(ssh: &Ssh, root: &Path) -> io::Result<Self> {
        let sftp = ssh.sftp().await.map_err(io::Error::other)?;
        // The last slash matters to Windows, where `C:` alone is not the drive's root.
        let written = format!("{}/", root.to_string_lossy().trim_end_matches('/'));
        let disk = Self { top: sftp.real_path(&written).await.map_err(explained)?, sftp };
        if disk.look("").await?.kind != Kind::Folder {
            return Err(io::Error::other("it is not a folder"));
        }
        Ok(disk)
    }

    pub fn is_windows(&self) -> bool {
        self.sftp.windows
    }

    pub async fn look(&self, real: &str) -> io::Result<Node> {
        let _turn = self.sftp.bulk_turn(0).await;
        let found = self.sftp.lstat(&self.whole(real)).await.map_err(explained)?;
        let missing = || io::Error::new(io::ErrorKind::NotFound, "no such file or folder");
        found.as_ref().map(node).ok_or_else(missing)
    }

    pub async fn real_path(&self, link: &str) -> io::Result<String> {
        let _turn = self.sftp.bulk_turn(0).await;
        self.sftp.real_path(&self.whole(link)).await.map_err(explained)
    }

    pub async fn children(&self, real: &str, most: usize) -> io::Result<Vec<Child>> {
        let _turn = self.sftp.bulk_turn(PART_BYTES / 2).await;
        // `.` and `..` are among them.
        let files = self.sftp.list_past(&self.whole(real), most + 2).await.map_err(explained)?;
        let is_name = |name: &str| !matches!(name, "" | "." | "..") && !name.contains('/');
        let files = files.into_iter().filter(|file| is_name(&file.filename));
        Ok(files.map(|file| Child { node: node(&file.attrs), name: file.filename }).collect())
    }

    pub async fn open_file(&self, real: &str) -> io::Result<RemoteFile> {
        let _turn = self.sftp.bulk_turn(0).await;
        self.sftp.open(&self.whole(real)).await.map(RemoteFile).map_err(explained)
    }

    fn whole(&self, real: &str) -> String {
        format!("{}/{real}", self.top.trim_end_matches('/'))
    }
}

impl RemoteFile {
    pub async fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let parts = (0..length).step_by(PART_BYTES).map(|start| async move {
            let length = PART_BYTES.min(length - start);
            let _turn = self.0.sftp.bulk_turn(length).await;
            self.0.read_at(offset + start as u64, length).await
        });
        let mut bytes = Vec::with_capacity(length);
        for part in try_join_all(parts).await.map_err(explained)? {
            bytes.extend_from_slice(&part);
            if part.len() < PART_BYTES {
                break;
            }
        }
        Ok(bytes)
    }
}

/// What a server does not vouch for is never opened, since a pipe would block the whole session.
fn node(attributes: &FileAttributes) -> Node {
    let kind = match attributes.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_symlink() => Kind::Link,
        _ => Kind::Special,
    };
    Node { kind, size: attributes.len(), modified: u64::from(attributes.mtime.unwrap_or(0)) * 1000 }
}
