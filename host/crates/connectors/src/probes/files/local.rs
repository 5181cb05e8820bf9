//! The files of a root on this machine.
//!
//! Each name is opened in the handle of its folder, and the kernel is told to follow no link. So a
//! link that takes the place of a file or a folder after it was checked leads nowhere.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, Stat, fstat, openat, statat};

use super::tree::{Child, Kind, Node};

/// Without `NONBLOCK`, opening a pipe would wait for a writer.
const READ: OFlags = OFlags::RDONLY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::NONBLOCK)
    .union(OFlags::NOCTTY)
    .union(OFlags::CLOEXEC);

pub struct LocalDisk {
    /// The root, and then each folder on the way to the last that was used.
    open: Mutex<Vec<OpenFolder>>,
    /// These are known by their inodes, which a hard link or another letter case does not change.
    private: Vec<Stat>,
}

struct OpenFolder {
    name: String,
    handle: Arc<OwnedFd>,
}

impl LocalDisk {
    pub fn open(top: &Path, private: &[PathBuf]) -> io::Result<Self> {
        let handle = rustix::fs::open(top, READ | OFlags::DIRECTORY, Mode::empty())?.into();
        Ok(Self {
            open: Mutex::new(vec![OpenFolder { name: String::new(), handle }]),
            private: private.iter().filter_map(|path| rustix::fs::stat(path).ok()).collect(),
        })
    }

    pub fn look(&self, real: &str) -> io::Result<Node> {
        let (folder, name) = split(real);
        Ok(self.node(&statat(self.folder(folder)?, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub fn children(&self, real: &str, most: usize) -> io::Result<Vec<Child>> {
        let folder = self.folder(real)?;
        let mut children = Vec::new();
        for entry in Dir::read_from(&folder)? {
            let entry = entry?;
            let name = entry.file_name();
            if name == c"." || name == c".." {
                continue;
            }
            match statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(stat) => children
                    .push(Child { name: name.to_string_lossy().into(), node: self.node(&stat) }),
                // It was removed a moment ago.
                Err(rustix::io::Errno::NOENT) => {}
                Err(error) => return Err(error.into()),
            }
            if children.len() > most {
                break;
            }
        }
        Ok(children)
    }

    pub fn open_file(&self, real: &str) -> io::Result<File> {
        let (folder, name) = split(real);
        let handle = openat(self.folder(folder)?, name, READ, Mode::empty())?;
        self.expect(&handle, Kind::File)?;
        Ok(handle.into())
    }

    fn folder(&self, real: &str) -> io::Result<Arc<OwnedFd>> {
        let mut open = self.open.lock().unwrap();
        let mut depth = 0;
        for name in real.split('/').filter(|name| !name.is_empty()) {
            if open.get(depth + 1).is_none_or(|folder| folder.name != name) {
                open.truncate(depth + 1);
                let flags = READ | OFlags::DIRECTORY;
                let handle = openat(&open[depth].handle, name, flags, Mode::empty())?;
                self.expect(&handle, Kind::Folder)?;
                open.push(OpenFolder { name: name.to_owned(), handle: handle.into() });
            }
            depth += 1;
        }
        Ok(open[depth].handle.clone())
    }

    fn expect(&self, handle: &OwnedFd, kind: Kind) -> io::Result<()> {
        if self.node(&fstat(handle)?).kind == kind {
            Ok(())
        } else {
            Err(io::Error::other("it was replaced while it was being opened"))
        }
    }

    fn node(&self, stat: &Stat) -> Node {
        let is_same = |other: &Stat| other.st_dev == stat.st_dev && other.st_ino == stat.st_ino;
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            _ if self.private.iter().any(is_same) => Kind::Private,
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Special,
        };
        let modified =
            i128::from(stat.st_mtime) * 1000 + i128::from(stat.st_mtime_nsec) / 1_000_000;
        Node { kind, size: stat.st_size as u64, modified: modified.try_into().unwrap_or(0) }
    }
}

pub fn read_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    let mut filled = 0;
    while filled < length {
        match file.read_at(&mut bytes[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(more) => filled += more,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

fn split(real: &str) -> (&str, &str) {
    real.rsplit_once('/').unwrap_or(("", if real.is_empty() { "." } else { real }))
}
