//! What a path may reach.
//!
//! A path is followed one name at a time, and never past a link that leads out of the root. So no
//! answer depends on what is outside, not even on whether it exists. A path that is called `real`
//! starts at the root, and has no link in it.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use picket_config::Root;
use picket_core::probe::{Entry, EntryKind};
use picket_core::time::Millis;

use super::Refusal;
use super::local::LocalDisk;
use super::remote::{RemoteDisk, RemoteFile};
use crate::ssh::Ssh;

pub const MAX_PATH_BYTES: usize = 4096;
/// How many questions may wait for an SSH host at once.
const REMOTE_OVERLAP: usize = 64;
const MAX_KNOWN_FOLDERS: usize = 10_000;
const FOLDERS_OF_KEYS: [&str; 2] = [".ssh", ".gnupg"];
pub const PRIVATE: &str = "Picket's own files, and folders of keys, are closed to packs";

pub struct Tree {
    disk: Disk,
    /// The root, with no link in it.
    top: PathBuf,
    private: Vec<PathBuf>,
    /// The real path of each folder that has been passed through.
    folders: Mutex<HashMap<String, String>>,
    /// Held by a listing, since each may take much memory.
    pub listing: tokio::sync::Mutex<()>,
}

enum Disk {
    Local(LocalDisk),
    Remote(RemoteDisk),
}

pub enum OpenFile {
    Local(std::fs::File),
    Remote(RemoteFile),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    Folder,
    /// After `Tree::settle`, one that is broken or leads out.
    Link,
    Special,
    Private,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub kind: Kind,
    pub size: u64,
    pub modified: Millis,
}

pub struct Child {
    pub name: String,
    pub node: Node,
}

pub struct Place {
    pub real: String,
    pub node: Node,
}

impl Tree {
    /// Its methods then block.
    pub fn local(root: &Root) -> io::Result<Self> {
        let top = root.path.canonicalize()?;
        Self::new(Disk::Local(LocalDisk::open(&top, &root.private)?), top, root)
    }

    pub async fn remote(ssh: &Ssh, root: &Root) -> io::Result<Self> {
        let disk = RemoteDisk::open(ssh, &root.path).await?;
        let top = disk.top.clone().into();
        Self::new(Disk::Remote(disk), top, root)
    }

    /// The private paths count on an SSH host too, since that may be this very machine.
    fn new(disk: Disk, top: PathBuf, root: &Root) -> io::Result<Self> {
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let private: Vec<PathBuf> = root.private.iter().map(real).collect();
        if private.iter().any(|path| top.starts_with(path)) {
            return Err(io::Error::other("it is in Picket's state folder"));
        }
        let private = private.iter().filter_map(|path| path.strip_prefix(&top).ok());
        let private = private.map(Path::to_owned).collect();
        Ok(Self { disk, top, private, folders: Mutex::default(), listing: Default::default() })
    }

    pub fn overlap(&self) -> usize {
        match self.disk {
            Disk::Local(_) => 1,
            Disk::Remote(_) => REMOTE_OVERLAP,
        }
    }

    pub fn checked(&self, path: &str) -> Result<String, Refusal> {
        checked(path, matches!(&self.disk, Disk::Remote(disk) if disk.is_windows()))
    }

    /// For a path that has been checked.
    pub async fn find(&self, path: &str) -> Result<Place, Refusal> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let found = async { self.step(&self.folder(folder).await?, name).await };
        match found.await {
            Err(Refusal::Missing) if path.contains(char::REPLACEMENT_CHARACTER) => {
                Err(Refusal::Forbidden("a name that is not UTF-8 can be listed, but not opened"))
            }
            found => found,
        }
    }

    /// Says what a pack may know of this node, and follows it if it is a link that stays inside.
    pub async fn settle(&self, real: String, node: Node) -> io::Result<Place> {
        let place = self.guarded(real, node);
        if place.node.kind != Kind::Link {
            return Ok(place);
        }
        match self.follow(&place.real).await {
            Err(error) if is_lost(&error) => Err(error),
            target => Ok(target.ok().flatten().unwrap_or(place)),
        }
    }

    /// It may give a few more than `most`.
    pub async fn children(&self, real: &str, most: usize) -> io::Result<Vec<Child>> {
        match &self.disk {
            Disk::Local(disk) => disk.children(real, most),
            Disk::Remote(disk) => disk.children(real, most).await,
        }
    }

    pub async fn open(&self, real: &str) -> io::Result<OpenFile> {
        match &self.disk {
            Disk::Local(disk) => disk.open_file(real).map(OpenFile::Local),
            Disk::Remote(disk) => disk.open_file(real).await.map(OpenFile::Remote),
        }
    }

    async fn folder(&self, path: &str) -> Result<String, Refusal> {
        let known = |path: &str| self.folders.lock().unwrap().get(path).cloned();
        if let Some(real) = known(path) {
            return Ok(real);
        }
        let mut real = String::new();
        for prefix in prefixes(path) {
            if let Some(found) = known(prefix) {
                real = found;
                continue;
            }
            let place = self.step(&real, name_of(prefix)).await?;
            match place.node.kind {
                Kind::Folder => real = place.real,
                Kind::File | Kind::Special => return Err(Refusal::Missing),
                closed => return Err(closed.refusal()),
            }
            let mut folders = self.folders.lock().unwrap();
            if folders.len() >= MAX_KNOWN_FOLDERS {
                folders.clear();
            }
            folders.insert(prefix.to_owned(), real.clone());
        }
        Ok(real)
    }

    async fn step(&self, folder: &str, name: &str) -> Result<Place, Refusal> {
        let real = joined(folder, name);
        let node = self.look(&real).await?;
        Ok(self.settle(real, node).await?)
    }

    /// None if it leads out. The system only suggests where it leads, and that way is then checked.
    async fn follow(&self, link: &str) -> io::Result<Option<Place>> {
        let target = match &self.disk {
            Disk::Local(_) => self.top.join(link).canonicalize()?,
            Disk::Remote(disk) => disk.real_path(link).await?.into(),
        };
        let inside = target.strip_prefix(&self.top).ok().and_then(Path::to_str);
        let Some(real) = inside.and_then(|path| self.checked(path).ok()) else { return Ok(None) };
        let mut place = Place { real: String::new(), node: self.look("").await? };
        for prefix in prefixes(&real) {
            if place.node.kind != Kind::Folder {
                return Ok((place.node.kind == Kind::Private).then_some(place));
            }
            place = self.guarded(prefix.to_owned(), self.look(prefix).await?);
        }
        Ok(Some(place))
    }

    async fn look(&self, real: &str) -> io::Result<Node> {
        match &self.disk {
            Disk::Local(disk) => disk.look(real),
            Disk::Remote(disk) => disk.look(real).await,
        }
    }

    fn guarded(&self, real: String, mut node: Node) -> Place {
        let name = name_of(&real);
        if FOLDERS_OF_KEYS.iter().any(|folder| folder.eq_ignore_ascii_case(name))
            || self.private.iter().any(|path| path.as_os_str() == real.as_str())
        {
            node.kind = Kind::Private;
        }
        Place { real, node }
    }
}

impl OpenFile {
    /// Gives fewer bytes only at the end of the file.
    pub async fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        match self {
            Self::Local(file) => super::local::read_at(file, offset, length),
            Self::Remote(file) => file.read_at(offset, length).await,
        }
    }
}

impl Kind {
    /// For a node that is not of the kind that the question needs.
    pub fn refusal(self) -> Refusal {
        Refusal::Forbidden(match self {
            Self::File => "it is a file",
            Self::Folder => "it is a folder",
            Self::Link => "a link on this path is broken, or leads out of the root",
            Self::Special => "it is a pipe, a socket or a device",
            Self::Private => PRIVATE,
        })
    }
}

impl Node {
    pub fn entry(self, path: String) -> Entry {
        let Self { size, modified, .. } = self;
        match self.kind {
            Kind::File => Entry { path, kind: EntryKind::File, size, modified },
            Kind::Folder => Entry { path, kind: EntryKind::Folder, size: 0, modified },
            _ => Entry { path, kind: EntryKind::Other, size: 0, modified: 0 },
        }
    }
}

/// Gives the path without any `.` or spare `/`.
pub fn checked(path: &str, is_on_windows: bool) -> Result<String, Refusal> {
    if path.len() > MAX_PATH_BYTES {
        return Err(Refusal::PastLimit("the path is over 4,096 bytes"));
    }
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let why = if path.starts_with('/') || has_drive {
        "a path must start at the root, with no `/` or drive before it"
    } else if path.contains(['\\', '\0']) {
        "a path may not have a backslash or a NUL; write `/` between its names"
    } else if names.contains(&"..") {
        "a path may not have `..` in it"
    } else if is_on_windows && names.iter().any(|name| is_special_on_windows(name)) {
        "Windows would take this path for a device, or for another file"
    } else {
        return Ok(names.join("/"));
    };
    Err(Refusal::Forbidden(why))
}

/// Windows drops a name's last dots and blanks, and has devices in every folder.
fn is_special_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = (stem.starts_with("COM") || stem.starts_with("LPT"))
        && matches!(stem.as_bytes(), [_, _, _, b'0'..=b'9']);
    is_port
        || ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"].contains(&stem.as_str())
        || name.ends_with(['.', ' '])
        || name.contains([':', '*', '?', '<', '>', '"'])
}

/// Whether the host has stopped answering, which says nothing about the path.
pub fn is_lost(error: &io::Error) -> bool {
    error.kind() == ErrorKind::ConnectionAborted
}

pub fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `a`, `a/b` and `a/b/c`, for the last of these.
fn prefixes(path: &str) -> Vec<&str> {
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    ends.filter(|&end| end > 0).map(|end| &path[..end]).collect()
}
