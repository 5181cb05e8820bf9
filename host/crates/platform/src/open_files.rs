//! What it takes to go on reading a file while others write to it and rename it.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Children inherit the limit, and some programs visit every descriptor up to it when they start.
const ENOUGH: u64 = 65_536;

/// How many files and sockets this process may have open.
pub fn limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// Raises that as far as the system allows. The usual 1,024 is too few for a thousand logs.
pub fn raise_limit() {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(ENOUGH, |maximum| maximum.min(ENOUGH));
    if wanted > limit() {
        // After a refusal the old limit holds, and whoever needs more says so.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// The id stays the same when a file or folder is renamed. A deleted file's id may be reused.
pub fn id(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Fills `bytes` from `offset` on. Several threads may do so at once.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// False if it may be on a network, or behind another program.
#[cfg(target_os = "linux")]
pub fn is_on_local_disk(file: &File) -> bool {
    const EXT4: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const ZFS: u32 = 0x2fc1_2fc1;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794c_7630;
    rustix::fs::fstatfs(file).is_ok_and(|system| {
        matches!(system.f_type as u32, EXT4 | XFS | BTRFS | ZFS | TMPFS | OVERLAY)
    })
}

#[cfg(not(target_os = "linux"))]
pub fn is_on_local_disk(_: &File) -> bool {
    false
}
