//! This process's group and session. They are 0 if their leader is outside our PID
//! namespace, which rustix's wrappers take to be impossible.

pub fn group() -> u32 {
    // SAFETY: it takes no pointer, and cannot fail.
    unsafe { libc::getpgrp() as u32 }
}

pub fn session() -> u32 {
    // SAFETY: it takes no pointer, and cannot fail for the caller itself.
    unsafe { libc::getsid(0) as u32 }
}
