//! This process's group, session and settings. The first two are 0 if their leader is outside our PID
//! namespace, which rustix's wrappers take to be impossible.

pub fn group() -> u32 {
    // SAFETY: it takes no pointer, and cannot fail.
    unsafe { libc::getpgrp() as u32 }
}

pub fn session() -> u32 {
    // SAFETY: it takes no pointer, and cannot fail for the caller itself.
    unsafe { libc::getsid(0) as u32 }
}

/// The allocator forbids them to the whole process, and the programs that it starts would inherit that.
pub fn allow_huge_pages() {
    // SAFETY: it takes no pointer. A refusal changes nothing.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 0usize, 0usize, 0usize, 0usize);
    }
}
