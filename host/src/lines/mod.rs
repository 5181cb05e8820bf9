//! Bytes in, clean lines out.

mod log_clock;
mod misreading;
mod splitter;
mod written;

pub use self::log_clock::LogClock;
pub use self::splitter::Splitter;
pub use self::written::Written;

/// How much a source reads at a time.
pub const READ_BYTES: usize = 64 * 1024;

/// Lines kept in one buffer, so that the matcher can search them all at once.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Each line ends with `\n`, and has no ANSI codes.
    pub text: String,
    /// Where in `text` the lines start that were cut, or whose start or end was not seen.
    pub broken: Vec<usize>,
}

pub fn count(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}
