//! Files and folders that only this user may touch.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::whole_file::{Hidden, PRIVATE};

/// Creates the folder with mode 0700, or checks that nobody else can change what is in it.
pub fn ensure_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let metadata = fs::metadata(path)?;
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user; run Picket as that user"));
    }
    if metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it; run `chmod go-w` on it"));
    }
    Ok(())
}

/// Replaces the file in one step, with mode 0600.
pub fn write(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let fill = |file: &mut File| parts.iter().try_for_each(|part| file.write_all(part));
    Hidden::new(path, PRIVATE, fill)?.replace()
}

/// A private folder of this name in the user's cache.
pub fn cache_folder(name: &str) -> io::Result<PathBuf> {
    let root =
        etcetera::choose_base_strategy().map_err(io::Error::other)?.cache_dir().join("picket");
    let folder = root.join(name);
    for path in [&root, &folder] {
        ensure_folder(path)
            .map_err(|why| io::Error::other(format!("{}: {why}", path.display())))?;
    }
    Ok(folder)
}
