//! Other processes, as Linux's `/proc` shows them.
//!
//! `sysinfo` cannot do this. It gives no process group, and it gives a start only in whole seconds
//! on the wall clock, which moves when the clock is set. That could not tell a process from a later
//! one with its id.

use std::fs;

pub struct Process {
    pub id: u32,
    pub group: u32,
    pub session: u32,
    /// The id of the boot, and the clock ticks from then until it started.
    pub birth: String,
    is_zombie: bool,
}

impl Process {
    /// `boot` is what [`boot_id`] gives.
    pub fn read(id: u32, boot: &str) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The process's name, in brackets, can hold anything, so fields are counted from its end.
        let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
        Some(Self {
            id,
            group: fields.get(2)?.parse().ok()?,
            session: fields.get(3)?.parse().ok()?,
            birth: format!("{boot} {}", fields.get(19)?),
            is_zombie: fields[0] == "Z",
        })
    }

    /// Whether it was started with this `NAME=value`. It is false for another user's process.
    pub fn has_variable(&self, variable: &str) -> bool {
        let environment = fs::read(format!("/proc/{}/environ", self.id)).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|entry| entry == variable.as_bytes())
    }
}

/// All but zombies. None if they cannot be listed.
pub fn living() -> Option<Vec<Process>> {
    let boot = boot_id();
    let read =
        |entry: fs::DirEntry| Process::read(entry.file_name().to_str()?.parse().ok()?, &boot);
    let all = fs::read_dir("/proc").ok()?.flatten().filter_map(read);
    Some(all.filter(|process| !process.is_zombie).collect())
}

pub fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}
