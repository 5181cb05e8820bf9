//! The size of the file system that holds a path.
//!
//! `sysinfo` cannot do this. It leaves out some file systems, and does not say how much is kept for
//! root, without which its figures differ from those of `df`.

pub struct Disk {
    pub block_bytes: u64,
    pub blocks: u64,
    pub free: u64,
    /// Free to users other than root.
    pub available: u64,
}

impl Disk {
    pub fn holding(path: &str) -> Option<Self> {
        let stats = rustix::fs::statvfs(path).ok()?;
        Some(Self {
            block_bytes: stats.f_frsize,
            blocks: stats.f_blocks,
            free: stats.f_bfree,
            available: stats.f_bavail,
        })
    }
}
