//! Where lines come from, and how they came.

use serde::{Deserialize, Serialize};

use super::Written;
use crate::time::Millis;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamName {
    pub source: String,
    /// `stdout` or `stderr` for a process; otherwise empty.
    pub stream: String,
}

impl StreamName {
    pub fn file(source: impl Into<String>) -> Self {
        Self { source: source.into(), stream: String::new() }
    }
}

/// How a run of lines came.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Arrival {
    /// As far as the source knows, which reads no stamps.
    pub written: Written,
    /// More was waiting to be read.
    pub behind: bool,
    /// The source was failing, or had not connected yet.
    pub cut_off: bool,
    pub remote: bool,
}

impl Arrival {
    /// For lines that were written just now, here.
    pub fn live(now: Millis) -> Self {
        Self { written: Written::Live(now), ..Self::default() }
    }
}
