//! Files that appear whole or not at all, since a daemon may be watching their folder.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use tempfile::NamedTempFile;

pub const PRIVATE: u32 = 0o600;
/// Left to the umask, as the reader may be another user.
pub const SHARED: u32 = 0o666;

/// On the disk in full, under a hidden name beside its own. Dropping it deletes it.
pub struct Hidden {
    file: NamedTempFile,
    path: PathBuf,
}

impl Hidden {
    /// `fill` writes the file, and may change its owner and mode.
    pub fn new(
        path: &Path,
        mode: u32,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let mut file = tempfile::Builder::new()
            .prefix(".picket-")
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder_of(path))?;
        fill(file.as_file_mut())?;
        file.as_file().sync_all()?;
        Ok(Self { file, path: path.to_owned() })
    }

    /// For anyone to read, in a folder that is made if it is missing.
    pub fn shared(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        fs::create_dir_all(folder_of(path))?;
        Self::new(path, SHARED, |file| file.write_all(bytes))
    }

    /// For the file that is at `path`, or that a link there leads to, with its owner and mode.
    pub fn in_place_of(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        check_replaceable(path)?;
        let real = path.canonicalize()?;
        let old = real.metadata()?;
        Self::new(&real, PRIVATE, |file| {
            file.write_all(bytes)?;
            let new = file.metadata()?;
            // The unit's sandbox and some file systems refuse even a change to the same owner.
            if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
                fchown(&*file, Some(old.uid()), Some(old.gid()))?;
            }
            file.set_permissions(old.permissions())
        })
    }

    pub fn replace(self) -> io::Result<()> {
        self.file.persist(&self.path)?;
        sync_folder_of(&self.path);
        Ok(())
    }

    /// Fails if the name is taken.
    pub fn create(self) -> io::Result<()> {
        self.file.persist_noclobber(&self.path)?;
        sync_folder_of(&self.path);
        Ok(())
    }
}

/// A rename would get past a file's own mode, so that is asked about too, even for root.
pub fn check_replaceable(path: &Path) -> io::Result<()> {
    let real = path.canonicalize()?;
    if real.metadata()?.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    access(&real, Access::WRITE_OK)?;
    Ok(access(folder_of(&real), Access::WRITE_OK)?)
}

pub fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().unwrap_or(path);
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// Errors are ignored: the file is in place by now, and some file systems cannot sync a folder.
fn sync_folder_of(path: &Path) {
    let _unsupported = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.toml");
    Hidden::shared(&path, b"old").unwrap().create().unwrap();

    assert!(Hidden::shared(&path, b"new").unwrap().create().is_err());
    let half = |file: &mut File| file.write_all(b"ne").and(Err(io::ErrorKind::StorageFull.into()));
    assert!(Hidden::new(&path, PRIVATE, half).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    Hidden::shared(&path, b"new").unwrap().replace().unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
}
