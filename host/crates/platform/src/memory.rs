//! The program's allocator.

/// Findings are many small strings, and are often freed by another thread than made them.
pub use mimalloc::MiMalloc as Allocator;

/// Gives what has been freed back to the system. By itself, the allocator does that only while it is
/// busy, so a daemon at rest would keep all that its last large job had used.
pub fn return_unused() {
    mimalloc::collect(true);
}

/// The allocator forbids them to the whole process, and the programs that it starts would inherit that.
pub fn allow_huge_pages() {
    // SAFETY: it takes no pointer. A refusal changes nothing.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 0usize, 0usize, 0usize, 0usize);
    }
}
