//! Lines and signals in, findings out.
//!
//! Nothing here reads the time or does I/O, so the daemon, `scan`, `watch` and inline tests all
//! decide alike. A line goes through `window` (held until its context is there), core's
//! `records` (unwrapped), `hits` (matched), `dispatch` (shown to its pack) and `merge` (one failure, one finding).

mod candidates;
mod context;
mod diagnoser;
mod dispatch;
mod forms;
mod hits;
mod lifecycle;
mod matched_lines;
mod merge;
mod numbers;
mod reported;
mod sifted_block;
mod slow_lane;
mod stream;
mod timeline;
#[cfg(test)]
mod timing_tests;
mod trace;
mod window;

pub use self::diagnoser::Diagnoser;
pub use self::dispatch::{FaultReport, Outcome};
pub use self::lifecycle::{Judgement, PlacedReport, in_order};
pub use self::merge::{Claim, Held, Hidden, HiddenBy, MergerSnapshot};
pub use self::numbers::{LineNumbers, NumberedRun};
pub use self::sifted_block::SiftedBlock;
pub use self::stream::{Stream, StreamSnapshot};
pub use self::timeline::TimelineSnapshot;
pub use self::trace::Traced;
pub use self::window::{ReadSnapshot, WindowSnapshot};
