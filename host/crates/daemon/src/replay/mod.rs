//! Simulates the daemon's decisions, with no effect on anything. See `docs/replay.md`.
//!
//! The diagnoser and the executor here are the daemon's own, on a scratch store. Nothing in this
//! folder holds a connector, so the permits that the executor gives out are only ever dropped.

mod cursor;
mod difference;
#[cfg(test)]
mod evening_tests;
mod explain;
mod log;
mod retained;
mod simulation;
mod stage;
mod triggers;
mod unwrapping;
mod verdict;

use picket_core::time::Millis;

pub use self::difference::{Difference, more_or_fewer};
pub use self::explain::{Decision, Explained, Explanation, MAX_TEXT_BYTES, Question};
pub use self::log::play_log;
pub use self::retained::{play_retained, play_retained_while};
pub use self::simulation::Simulation;
pub use self::stage::{format_of, stage, stand_in_config};
pub use self::triggers::Triggered;
pub use self::verdict::verdict_of;

/// The input that a replay went through.
#[derive(Clone, Copy)]
pub struct Played {
    pub timing: Timing,
    pub lines: u64,
    /// How many of a log file's lines had a timestamp, whether or not it was used.
    pub stamped: u64,
    /// The longest that a paced hit waited for the end of its trace.
    pub held: Millis,
    pub start: Millis,
    pub end: Millis,
}

impl Played {
    fn new(timing: Timing, start: Millis) -> Self {
        Self { timing, lines: 0, stamped: 0, held: 0, start, end: start }
    }
}

/// Where the lines' times came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Stamped,
    /// One line in each such length of time.
    Paced(Millis),
    /// The daemon noted when they came.
    Recorded,
}
