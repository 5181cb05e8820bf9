//! Changes to this machine's files.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use picket_platform::whole_file::{Hidden, PRIVATE, SHARED};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use super::changes::{is_a_folder, name_taken, owner_not_kept};
use super::files::not_plain;

pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let (path, old) = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        _ => (fs::canonicalize(path)?, Some(fs::metadata(path)?)),
    };
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(not_plain());
    }
    let mode = if old.is_some() { PRIVATE } else { SHARED };
    let draft = Hidden::new(&path, mode, |file| {
        file.write_all(content)?;
        let Some(old) = old else { return Ok(()) };
        let new = file.metadata()?;
        if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
            fchown(&*file, Some(old.uid()), Some(old.gid())).map_err(|_| owner_not_kept())?;
        }
        file.set_permissions(old.permissions())
    });
    draft?.replace()
}

pub fn delete(path: &Path) -> io::Result<()> {
    refuse_folder(path)?;
    fs::remove_file(path)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    refuse_folder(from)?;
    let moved = match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // Some file systems lack the flag. A link never replaces anything either.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            fs::hard_link(from, to).and_then(|()| fs::remove_file(from))
        }
        moved => moved.map_err(io::Error::from),
    };
    moved.map_err(
        |error| if error.kind() == ErrorKind::AlreadyExists { name_taken() } else { error },
    )
}

fn refuse_folder(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.is_dir() { Err(is_a_folder()) } else { Ok(()) }
}
