//! Takes the envelopes off a log's lines. `docs/log-formats.md` describes each.
//!
//! The lines themselves are never rewritten. [`Records`] is a view of them, which unwraps a line
//! only when it is asked to, or when its envelope may hide something from a search of the raw text.
//! So plain text is not copied, and there is next to no state: the parts of a split line, and each
//! program's trace, wait among the raw lines that are saved with the log's position.

mod docker;
mod fields;
mod format;
mod index;
mod journald;
mod json;
mod lane;
mod layer;
mod level;
mod logfmt;
mod logger;
mod neighbours;
mod outline;
mod prefixes;
mod record;
mod secrets;
mod syslog;
#[cfg(test)]
mod tests;

pub use self::fields::Field;
pub use self::format::{Envelope, Format, MAX_ENVELOPES};
pub use self::index::Records;
pub use self::layer::Layer;
pub(crate) use self::layer::may_be_record;
pub use self::level::Level;
pub use self::neighbours::{Line, MAX_PASSED_LINES, Neighbours};
pub use self::outline::Outline;
pub use self::record::{Limit, Record};
pub use self::secrets::Secrets;

/// A longer record is not unwrapped.
pub const MAX_RECORD_BYTES: usize = 256 * 1024;
/// Nor is one whose JSON is nested deeper than this.
pub const MAX_JSON_DEPTH: usize = 32;

/// Tells a person of this many records that were past those limits.
pub fn refusal(count: u64) -> String {
    format!(
        "read {} as plain text, for being over {} KiB, {MAX_JSON_DEPTH} levels of JSON or {MAX_ENVELOPES} envelopes",
        crate::text::counted(count, "record"),
        MAX_RECORD_BYTES >> 10,
    )
}
