//! The ways in which a call to a pack can fail.

use std::time::Duration;

use super::limits;

/// Each message finishes the sentence "The pack ...".
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("ran past its deadline of {} ms", .0.as_millis())]
    Deadline(Duration),
    #[error("has patterns that took too long to match")]
    SlowPatterns,
    #[error("used more than {} MiB of memory", limits::MEMORY_BYTES >> 20)]
    Memory,
    #[error(
        "used the most memory when all packs together needed more than {} MiB",
        limits::TOTAL_MEMORY_BYTES >> 20
    )]
    TotalMemory,
    #[error("stored too much: {0}")]
    State(&'static str),
    #[error("printed more than {} KiB in one call", limits::OUTPUT_BYTES >> 10)]
    Output,
    #[error("gave {0} findings in one call, which is too many")]
    Findings(usize),
    #[error("asked for {0}, which packs cannot have")]
    Forbidden(&'static str),
    #[error("broke the contract: {0}")]
    Contract(String),
    #[error("crashed: {0}")]
    Crash(String),
    /// This one is not the pack's doing, and is not held against it.
    #[error("was taken out of use")]
    Retired,
}

impl Fault {
    /// `said` is the end of the guest's output, which has the message if it panicked.
    pub(super) fn from_trap(error: wasmtime::Error, said: &str) -> Self {
        error.downcast().unwrap_or_else(|error| {
            let cause = error.root_cause();
            Self::Crash(if said.is_empty() {
                cause.to_string()
            } else {
                format!("{said} ({cause})")
            })
        })
    }
}
