//! Tells when the lines of a followed log were written.
//!
//! Reading a stamp is slow, so it is done only at hits and at the ends of reads, and never while
//! Picket keeps up with the log.

use std::ops::Range;

use picket_core::lines::{LogClock, Written};
use picket_core::time::Millis;

use super::window::Window;

#[derive(Clone, Default)]
pub struct Timeline {
    /// When the last line that was passed was written. It ties the log's stamps to our own clock.
    latest: Option<Millis>,
    /// For the current run of lines that were not live.
    clock: Option<LogClock>,
}

/// What a restart keeps of a [`Timeline`].
pub struct TimelineSnapshot {
    pub latest: Option<Millis>,
}

impl Timeline {
    pub fn snapshot(&self) -> TimelineSnapshot {
        TimelineSnapshot { latest: self.latest }
    }

    pub fn restore(snapshot: TimelineSnapshot) -> Self {
        Self { latest: snapshot.latest, clock: None }
    }

    /// Moves over these undecided lines, which follow those passed before. Gives the last one's time.
    pub fn pass(&mut self, window: &Window, lines: Range<usize>) -> Written {
        let mut written = Written::Unknown;
        for (part, read) in window.reads_of(lines) {
            written = read.written;
            if written.is_live() {
                self.clock = None;
            } else {
                let clock = self.clock.get_or_insert_with(|| {
                    let earlier = &window.text[..part.start];
                    let following = self.latest.and_then(|time| LogClock::following(earlier, time));
                    following.unwrap_or_else(|| LogClock::before(read.came))
                });
                clock.read_latest(&window.text[part]);
                written = clock.written();
            }
            self.latest = written.time();
        }
        written
    }
}
