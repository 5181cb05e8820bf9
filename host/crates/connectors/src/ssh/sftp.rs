//! The connection's SFTP session, with handles that close themselves.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use picket_sources::has_drive_letter;
use russh::ChannelMsg;
use russh_sftp::client::RawSftpSession;
pub use russh_sftp::client::error::Error as SftpError;
use russh_sftp::extensions::{FSYNC, Statvfs};
use russh_sftp::protocol::{File, FileAttributes, OpenFlags, Packet, StatusCode};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Session;
use super::connection::ANSWER_DEADLINE;

const POSIX_RENAME: &str = "posix-rename@openssh.com";
/// The most that every server must take in one request.
const WRITE_BYTES: usize = 32_000;
const MAX_FOLDER_ENTRIES: usize = 100_000;
/// A server answers in order, so this is the most bulk work that a log's read can wait behind.
const BULK_BYTES: usize = 512 << 10;
/// What a request counts as, however little it asks for.
const REQUEST_BYTES: usize = 8 << 10;

type Result<T> = std::result::Result<T, SftpError>;

pub struct Sftp {
    raw: RawSftpSession,
    broken: AtomicBool,
    pub windows: bool,
    /// Whether it can rename over an existing file.
    pub replaces: bool,
    syncs: bool,
    bulk: Semaphore,
}

/// An open file or folder.
pub struct SftpFile {
    pub sftp: Arc<Sftp>,
    handle: Option<String>,
}

impl Sftp {
    pub(super) async fn start(mut session: Session) -> Option<Self> {
        session.request_subsystem(true, "sftp").await.ok()?;
        loop {
            match session.wait().await? {
                ChannelMsg::Success => break,
                ChannelMsg::Failure | ChannelMsg::Close => return None,
                _ => {}
            }
        }
        let raw = RawSftpSession::new(session.into_stream());
        raw.set_timeout(ANSWER_DEADLINE.as_secs());
        let extensions = raw.init().await.ok()?.extensions;
        let [replaces, syncs] = [POSIX_RENAME, FSYNC].map(|name| extensions.contains_key(name));
        let home = raw.realpath(".").await.map(|reply| reply.files).unwrap_or_default();
        let windows = home.iter().any(|home| has_drive_letter(&home.filename));
        let bulk = Semaphore::new(BULK_BYTES);
        Some(Self { raw, broken: AtomicBool::new(false), windows, replaces, syncs, bulk })
    }

    /// Hold this during each request of many, whose answer has up to this many bytes.
    pub async fn bulk_turn(&self, bytes: usize) -> SemaphorePermit<'_> {
        let share = bytes.clamp(REQUEST_BYTES, BULK_BYTES) as u32;
        self.bulk.acquire_many(share).await.expect("the semaphore is never closed")
    }

    pub(super) fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    /// None if nothing is there.
    pub async fn stat(&self, path: &str) -> Result<Option<FileAttributes>> {
        self.if_there(self.raw.stat(self.path(path)).await.map(|reply| reply.attrs))
    }

    /// Like `stat`, but of a link itself.
    pub async fn lstat(&self, path: &str) -> Result<Option<FileAttributes>> {
        self.if_there(self.raw.lstat(self.path(path)).await.map(|reply| reply.attrs))
    }

    pub async fn real_path(&self, path: &str) -> Result<String> {
        let names = self.checked(self.raw.realpath(self.path(path)).await)?.files;
        names.into_iter().next().map(|name| name.filename).ok_or(SftpError::UnexpectedPacket)
    }

    /// None unless the path is a symbolic link. Servers differ in how they refuse any other.
    pub async fn link_target(&self, path: &str) -> Result<Option<String>> {
        match self.checked(self.raw.readlink(self.path(path)).await) {
            Err(SftpError::Status(_)) => Ok(None),
            names => Ok(names?.files.into_iter().next().map(|name| name.filename)),
        }
    }

    pub async fn disk(&self, path: &str) -> Result<Statvfs> {
        self.checked(self.raw.statvfs(self.path(path)).await)
    }

    pub async fn remove(&self, path: &str) -> Result<()> {
        self.checked(self.raw.remove(self.path(path)).await).map(drop)
    }

    /// The protocol has this fail if `to` exists.
    pub async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.checked(self.raw.rename(self.path(from), self.path(to)).await).map(drop)
    }

    /// Renames over `to` in one step, on a server that `replaces`.
    pub async fn replace(&self, from: &str, to: &str) -> Result<()> {
        let paths = russh_sftp::ser::to_bytes(&(self.path(from), self.path(to)))?;
        match self.checked(self.raw.extended(POSIX_RENAME, paths.to_vec()).await)? {
            Packet::Status(status) if status.status_code == StatusCode::Ok => Ok(()),
            Packet::Status(status) => Err(status.into()),
            _ => Err(SftpError::UnexpectedPacket),
        }
    }

    pub async fn open(self: &Arc<Self>, path: &str) -> Result<SftpFile> {
        self.handle(path, Some((OpenFlags::READ, FileAttributes::empty()))).await
    }

    /// Makes a file where there is none.
    pub async fn create(self: &Arc<Self>, path: &str, mode: u32) -> Result<SftpFile> {
        let flags = OpenFlags::WRITE | OpenFlags::CREATE | OpenFlags::EXCLUDE;
        let attributes = FileAttributes { permissions: Some(mode), ..FileAttributes::empty() };
        self.handle(path, Some((flags, attributes))).await
    }

    pub async fn list(self: &Arc<Self>, path: &str) -> Result<Vec<File>> {
        let entries = self.list_past(path, MAX_FOLDER_ENTRIES).await?;
        if entries.len() > MAX_FOLDER_ENTRIES {
            return Err(SftpError::Limited(format!("{path} has too many files to list")));
        }
        Ok(entries)
    }

    /// Stops once it has more than `most`.
    pub async fn list_past(self: &Arc<Self>, path: &str, most: usize) -> Result<Vec<File>> {
        let folder = self.handle(path, None).await?;
        let mut entries = Vec::new();
        while let Some(more) = self.until_end(self.raw.readdir(folder.handle()).await)? {
            entries.extend(more.files);
            if entries.len() > most {
                break;
            }
        }
        Ok(entries)
    }

    /// Opens a file, or with no flags a folder.
    async fn handle(
        self: &Arc<Self>,
        path: &str,
        flags: Option<(OpenFlags, FileAttributes)>,
    ) -> Result<SftpFile> {
        let sftp = self.clone();
        let path = self.path(path);
        // In a task, so that a handle which comes after its caller has gone is closed again.
        let opening = tokio::spawn(async move {
            let opened = match flags {
                Some((flags, attributes)) => sftp.raw.open(path, flags, attributes).await,
                None => sftp.raw.opendir(path).await,
            };
            Ok(SftpFile { handle: Some(sftp.checked(opened)?.handle), sftp })
        });
        opening.await.map_err(|error| SftpError::IO(error.to_string()))?
    }

    /// Windows spells `C:/logs` as `/C:/logs`.
    fn path(&self, path: &str) -> String {
        if self.windows && has_drive_letter(path) {
            format!("/{}", path.trim_start_matches('/').replace('\\', "/"))
        } else {
            path.to_owned()
        }
    }

    /// After anything but an answer, the connection starts a new session.
    fn checked<T>(&self, result: Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(|error| !matches!(error, SftpError::Status(_))) {
            self.broken.store(true, Ordering::Relaxed);
        }
        result
    }

    fn if_there<T>(&self, result: Result<T>) -> Result<Option<T>> {
        none_on(StatusCode::NoSuchFile, self.checked(result))
    }

    fn until_end<T>(&self, result: Result<T>) -> Result<Option<T>> {
        none_on(StatusCode::Eof, self.checked(result))
    }
}

impl SftpFile {
    pub async fn stat(&self) -> Result<FileAttributes> {
        Ok(self.sftp.checked(self.sftp.raw.fstat(self.handle()).await)?.attrs)
    }

    pub async fn set(&self, attributes: FileAttributes) -> Result<()> {
        self.sftp.checked(self.sftp.raw.fsetstat(self.handle(), attributes).await).map(drop)
    }

    /// Gives fewer bytes only at the end of the file, which a server's short answer need not be.
    pub async fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let at = offset + bytes.len() as u64;
            let wanted = length - bytes.len();
            match self.sftp.until_end(self.sftp.raw.read(self.handle(), at, wanted as u32).await)? {
                Some(read) if !read.data.is_empty() => bytes.extend(read.data.iter().take(wanted)),
                _ => break,
            }
        }
        Ok(bytes)
    }

    /// Writes the whole content, and closes the file.
    pub async fn fill(mut self, content: &[u8]) -> Result<()> {
        let sftp = self.sftp.clone();
        let mut offset = 0;
        for part in content.chunks(WRITE_BYTES) {
            sftp.checked(sftp.raw.write(self.handle(), offset, part.to_vec()).await)?;
            offset += part.len() as u64;
        }
        if sftp.syncs {
            sftp.checked(sftp.raw.fsync(self.handle()).await)?;
        }
        sftp.checked(sftp.raw.close(self.handle.take().unwrap_or_default()).await).map(drop)
    }

    fn handle(&self) -> &str {
        self.handle.as_deref().unwrap_or_default()
    }
}

impl Drop for SftpFile {
    fn drop(&mut self) {
        if let (Some(handle), Ok(runtime)) = (self.handle.take(), Handle::try_current()) {
            let sftp = self.sftp.clone();
            runtime.spawn(async move { sftp.raw.close(handle).await });
        }
    }
}

fn none_on<T>(code: StatusCode, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(SftpError::Status(status)) if status.status_code == code => Ok(None),
        result => result.map(Some),
    }
}

/// The kind is `ConnectionAborted` if the server gave no answer.
pub fn explained(error: SftpError) -> io::Error {
    let (kind, text) = match error {
        SftpError::Status(status) => match status.status_code {
            StatusCode::NoSuchFile => (ErrorKind::NotFound, "no such file or folder".into()),
            StatusCode::PermissionDenied => {
                (ErrorKind::PermissionDenied, "permission denied".into())
            }
            _ => (ErrorKind::Other, format!("the server answered {:?}", status.error_message)),
        },
        SftpError::Limited(why) => (ErrorKind::Other, why),
        SftpError::Timeout => (ErrorKind::ConnectionAborted, "SFTP did not answer in time".into()),
        _ => (ErrorKind::ConnectionAborted, "the SFTP session was lost".into()),
    };
    io::Error::new(kind, text)
}
