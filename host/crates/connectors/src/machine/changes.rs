//! The `file.*` actions.

use std::io::{self, ErrorKind};

use picket_core::text::{clipped, counted};
use picket_sources::{Files, OpenFile, blocking};

use super::files::open_remote;
use super::{Machine, local_changes, remote_changes};
use crate::ssh::explained;
use crate::{Failure, MAX_OUTPUT_BYTES};

impl Machine {
    pub(crate) async fn read_file(&self, path: &str) -> Result<String, Failure> {
        check(path)?;
        // One byte too many shows that there was more.
        let length = MAX_OUTPUT_BYTES + 1;
        let read = match self {
            Self::Local => async { self.open(path.as_ref()).await?.read_at(0, length).await }.await,
            Self::Remote(ssh) => match open_remote(&ssh.sftp().await?, path).await {
                Ok(file) => file.read_at(0, length).await.map_err(explained),
                Err(error) => Err(error),
            },
        };
        let bytes = read.map_err(|error| failure(&format!("read {path}"), error))?;
        Ok(clipped(String::from_utf8_lossy(&bytes), MAX_OUTPUT_BYTES))
    }

    /// Replaces the file that `path` leads to, keeping its mode and owner, or makes a new one.
    pub(crate) async fn write_file(&self, path: &str, content: &str) -> Result<String, Failure> {
        check(path)?;
        let written = match self {
            Self::Local => {
                let path = path.to_owned();
                let content = content.to_owned();
                blocking(move || local_changes::write(path.as_ref(), content.as_bytes())).await
            }
            Self::Remote(ssh) => {
                remote_changes::write(&ssh.sftp().await?, path, content.as_bytes()).await
            }
        };
        written.map_err(|error| failure(&format!("write {path}"), error))?;
        Ok(format!("wrote {} to {path}", counted(content.len() as u64, "byte")))
    }

    /// Deletes a file or a link, never a folder.
    pub(crate) async fn delete_file(&self, path: &str) -> Result<String, Failure> {
        check(path)?;
        let deleted = match self {
            Self::Local => {
                let path = path.to_owned();
                blocking(move || local_changes::delete(path.as_ref())).await
            }
            Self::Remote(ssh) => remote_changes::delete(&*ssh.sftp().await?, path).await,
        };
        deleted.map_err(|error| failure(&format!("delete {path}"), error))?;
        Ok(format!("deleted {path}"))
    }

    /// Moves a file or a link to a name that is free.
    pub(crate) async fn move_file(&self, from: &str, to: &str) -> Result<String, Failure> {
        check(from).and(check(to))?;
        let moved = match self {
            Self::Local => {
                let from = from.to_owned();
                let to = to.to_owned();
                blocking(move || local_changes::rename(from.as_ref(), to.as_ref())).await
            }
            Self::Remote(ssh) => remote_changes::rename(&*ssh.sftp().await?, from, to).await,
        };
        moved.map_err(|error| failure(&format!("move {from} to {to}"), error))?;
        Ok(format!("moved {from} to {to}"))
    }
}

pub fn is_a_folder() -> io::Error {
    io::Error::other("it is a folder, and Picket changes only files")
}

pub fn name_taken() -> io::Error {
    io::Error::other("something has that name already")
}

/// A file that changed hands might become unreadable to the server that needs it.
pub fn owner_not_kept() -> io::Error {
    io::Error::other("its owner and group could not be kept; act as the user who owns it")
}

/// A server might take a path to end at its NUL.
fn check(path: &str) -> Result<(), Failure> {
    if path.is_empty() || path.contains('\0') {
        Err(Failure::not_sent("a path cannot be empty or contain a NUL character"))
    } else {
        Ok(())
    }
}

fn failure(deed: &str, error: io::Error) -> Failure {
    let message = format!("cannot {deed}: {error}");
    match error.kind() {
        ErrorKind::NotConnected => Failure::not_sent(message),
        ErrorKind::ConnectionAborted => Failure::unknown(format!("{deed} got no answer: {error}"))
            .hint("look at the file before you try again"),
        ErrorKind::PermissionDenied => Failure::rejected(message)
            .hint("give the account that Picket uses access to the file and its folder"),
        _ => Failure::rejected(message),
    }
}
