//! What it takes to go on reading a file while others write to it and rename it.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

/// The id stays the same when a file or folder is renamed. A deleted file's id may be reused.
pub fn id(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Fills `bytes` from `offset` on. Several threads may do so at once.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}
