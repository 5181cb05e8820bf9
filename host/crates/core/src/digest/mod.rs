//! The daily digest: when one is due, and what it says.

mod report;
mod schedule;

pub use self::report::{Digest, IncidentInPeriod};
pub use self::schedule::{DigestMark, DigestStep, TimeOfDay};
