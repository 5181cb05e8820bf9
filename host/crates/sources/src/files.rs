//! The little that following a log needs from a file system.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use picket_core::time::Millis;
use picket_platform::open_files;
use regex::Regex;

/// Stays the same when a file is renamed.
pub type FileId = u64;

pub trait Files: Send + Sync {
    type File: OpenFile;

    /// Whether its files have a `FileId`. SFTP gives none.
    fn has_ids(&self) -> bool;
    fn open(&self, path: &Path) -> impl Future<Output = io::Result<Self::File>> + Send;
    /// None if nothing is there.
    fn stamp(&self, path: &Path) -> impl Future<Output = io::Result<Option<Stamp>>> + Send;
    fn list(&self, folder: &Path) -> impl Future<Output = io::Result<Vec<Listed>>> + Send;
    /// None unless the path is a symbolic link. What it leads to need not be there.
    fn link_target(&self, path: &Path) -> impl Future<Output = io::Result<Option<PathBuf>>> + Send;
}

/// What expanding a wildcard needs too.
pub trait Folders: Files + Clone {
    /// Those with these names. A link to a folder counts as that folder.
    fn entries(
        &self,
        folder: &Path,
        names: &Regex,
    ) -> impl Future<Output = io::Result<Vec<FolderEntry>>> + Send;
}

pub enum FolderEntry {
    File(Listed),
    /// It has the link's path, and the id and stamp of the file that it leads to.
    Link {
        file: Listed,
        target: PathBuf,
    },
    Folder(PathBuf),
}

impl FolderEntry {
    pub fn into_folder(self) -> Option<PathBuf> {
        if let Self::Folder(path) = self { Some(path) } else { None }
    }
}

pub trait OpenFile: Send + Sync {
    /// None where the file system has no such thing.
    fn id(&self) -> Option<FileId>;
    /// Whether it cannot be renamed while open, as on Windows.
    fn blocks_rotation(&self) -> bool {
        false
    }
    /// Whether a look at its stamp is too quick to be worth another thread, and can never hang.
    fn is_on_local_disk(&self) -> bool {
        false
    }
    /// Whether it reads as more than its stamp says, and cheaply only from start to end.
    fn is_compressed(&self) -> bool {
        false
    }
    fn stamp(&self) -> impl Future<Output = io::Result<Stamp>> + Send;
    fn size(&self) -> impl Future<Output = io::Result<u64>> + Send {
        async { Ok(self.stamp().await?.size) }
    }
    /// Gives fewer bytes only at the end of the file.
    fn read_at(
        &self,
        offset: u64,
        length: usize,
    ) -> impl Future<Output = io::Result<Vec<u8>>> + Send;
}

#[derive(Clone)]
pub struct Listed {
    pub path: PathBuf,
    pub id: Option<FileId>,
    pub stamp: Stamp,
}

/// Changes when a file is written to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub size: u64,
    pub modified: SystemTime,
}

impl Stamp {
    /// When it was last changed, on its own machine's clock.
    pub fn millis(self) -> Millis {
        self.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis
    }

    /// Zero if its time is in the future.
    pub fn age(self) -> Millis {
        self.modified.elapsed().unwrap_or_default().as_millis() as Millis
    }

    /// Only for a path on a local disk, since it blocks. None if it cannot be had.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        Self::of(&fs::metadata(path).ok()?).ok()
    }

    fn of(metadata: &fs::Metadata) -> io::Result<Self> {
        Ok(Self { size: metadata.len(), modified: metadata.modified()? })
    }
}

/// As in `C:/txData`, `C:\txData`, or SFTP's `/C:/txData`.
pub fn has_drive_letter(path: &str) -> bool {
    let path = path.strip_prefix('/').unwrap_or(path).as_bytes();
    matches!(path, [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Spells a Windows path so that `Path` can tell its folder from its name.
pub fn with_slashes(path: PathBuf) -> PathBuf {
    match path.to_str() {
        Some(text) if has_drive_letter(text) => text.replace('\\', "/").into(),
        _ => path,
    }
}

#[derive(Clone)]
pub struct LocalFiles;

pub struct LocalFile {
    file: Arc<File>,
    id: FileId,
    is_on_local_disk: bool,
}

impl Files for LocalFiles {
    type File = LocalFile;

    fn has_ids(&self) -> bool {
        true
    }

    async fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        let path = path.to_owned();
        blocking(move || match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            // A network file system may answer from its cache until the file is opened.
            Ok(cached) if cached.is_file() => {
                let fresh = File::open(&path).and_then(|file| file.metadata());
                Stamp::of(&fresh.unwrap_or(cached)).map(Some)
            }
            metadata => Stamp::of(&metadata?).map(Some),
        })
        .await
    }

    async fn open(&self, path: &Path) -> io::Result<LocalFile> {
        let path = path.to_owned();
        blocking(move || {
            // Opening a named pipe would block for good.
            if !fs::metadata(&path)?.is_file() {
                return Err(io::Error::other("it is not a plain file"));
            }
            let file = File::open(path)?;
            Ok(LocalFile {
                id: open_files::id(&file.metadata()?),
                is_on_local_disk: open_files::is_on_local_disk(&file),
                file: Arc::new(file),
            })
        })
        .await
    }

    async fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        // An entry may vanish between being listed and being looked at.
        let listed = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let metadata = entry.metadata().ok()?;
            let stamp = Stamp::of(&metadata).ok()?;
            metadata.is_file().then_some(Listed {
                path: entry.path(),
                id: Some(open_files::id(&metadata)),
                stamp,
            })
        };
        let folder = folder.to_owned();
        blocking(move || Ok(fs::read_dir(folder)?.filter_map(listed).collect())).await
    }

    async fn link_target(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        Ok(tokio::fs::read_link(path).await.ok())
    }
}

impl Folders for LocalFiles {
    async fn entries(&self, folder: &Path, names: &Regex) -> io::Result<Vec<FolderEntry>> {
        let names = names.clone();
        let entry = move |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok().filter(|entry| {
                entry.file_name().to_str().is_some_and(|name| names.is_match(name))
            })?;
            let path = entry.path();
            let metadata = fs::metadata(&path).ok()?;
            if !metadata.is_file() {
                return metadata.is_dir().then_some(FolderEntry::Folder(path));
            }
            let id = Some(open_files::id(&metadata));
            let file = Listed { path, id, stamp: Stamp::of(&metadata).ok()? };
            Some(if entry.file_type().ok()?.is_symlink() {
                FolderEntry::Link { target: fs::read_link(&file.path).ok()?, file }
            } else {
                FolderEntry::File(file)
            })
        };
        let folder = folder.to_owned();
        blocking(move || Ok(fs::read_dir(folder)?.filter_map(entry).collect())).await
    }
}

impl OpenFile for LocalFile {
    fn id(&self) -> Option<FileId> {
        Some(self.id)
    }

    fn is_on_local_disk(&self) -> bool {
        self.is_on_local_disk
    }

    async fn stamp(&self) -> io::Result<Stamp> {
        if self.is_on_local_disk {
            return Stamp::of(&self.file.metadata()?);
        }
        let file = self.file.clone();
        blocking(move || Stamp::of(&file.metadata()?)).await
    }

    async fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let file = self.file.clone();
        blocking(move || {
            let available = file.metadata()?.len().saturating_sub(offset);
            let mut bytes = vec![0; available.min(length as u64) as usize];
            match open_files::read_exact_at(&file, &mut bytes, offset) {
                // It was truncated just now.
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(Vec::new()),
                read => read.map(|()| bytes),
            }
        })
        .await
    }
}

pub async fn blocking<T: Send + 'static>(
    job: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(job).await?
}
