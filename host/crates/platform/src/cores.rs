//! How much of the machine may be kept busy.

use std::num::NonZeroUsize;

/// Each thread that diagnoses may need its own instance of every pack.
const MAX_BY_DEFAULT: usize = 8;
const MAX: usize = 64;
pub const VARIABLE: &str = "PICKET_THREADS";

#[derive(Debug)]
pub struct BadThreads;

impl std::fmt::Display for BadThreads {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{VARIABLE} must be a number from 1 to {MAX}; unset it to use every core")
    }
}

impl std::error::Error for BadThreads {}

/// What the operator has asked for, if anything.
pub fn chosen_threads() -> Result<Option<usize>, BadThreads> {
    let Some(value) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let number = value.to_str().and_then(|text| text.trim().parse().ok());
    number.filter(|threads| (1..=MAX).contains(threads)).map(Some).ok_or(BadThreads)
}

/// By default, one for each core that this process may use.
pub fn threads() -> usize {
    chosen_threads().ok().flatten().unwrap_or_else(|| {
        std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_BY_DEFAULT)
    })
}
