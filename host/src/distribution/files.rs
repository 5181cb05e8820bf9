//! Files that belong to whoever owns the config, even under sudo.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use picket_platform::whole_file::{Hidden, PRIVATE, folder_of};
use rustix::fs::{Mode, OFlags, open};

/// A file that is written in full under a hidden name, so that a full disk shows before anything
/// has changed.
pub struct Staged {
    file: Hidden,
    path: PathBuf,
}

impl Staged {
    /// The new file takes the owner of `like`, and those of its permissions that are in `mask`.
    pub fn new(path: &Path, bytes: &[u8], like: &Metadata, mask: u32) -> Result<Self> {
        let stage = || {
            create_folder(folder_of(path), like)?;
            let file = Hidden::new(path, PRIVATE, |file| {
                file.write_all(bytes)?;
                hand_over(file, like, like.mode() & mask)
            })?;
            io::Result::Ok(Self { file, path: path.to_owned() })
        };
        stage().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn commit(self) -> Result<()> {
        self.file.replace().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Each new folder is open to whoever can read `like`. One that is there is left as it is.
fn create_folder(path: &Path, like: &Metadata) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    for path in missing.into_iter().rev().filter(|folder| folder.file_name().is_some()) {
        fs::create_dir(path)?;
        let folder = open(path, OFlags::DIRECTORY | OFlags::NOFOLLOW, Mode::empty())?;
        let readers = like.mode() & 0o044;
        hand_over(&folder.into(), like, 0o700 | readers | (readers >> 2))?;
    }
    Ok(())
}

fn hand_over(file: &File, like: &Metadata, mode: u32) -> io::Result<()> {
    // This matters only under sudo. Other users cannot change a file's owner, and do not need to.
    let _ = fchown(file, Some(like.uid()), Some(like.gid()));
    file.set_permissions(Permissions::from_mode(mode))
}

/// Returns whether anything is at the path, even a dangling link.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
