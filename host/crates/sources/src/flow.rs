//! Tells a command's live output from what had piled up: its history, or what it printed while
//! Picket was not reading. Nothing marks a backlog's end but that the output slows.

use picket_core::lines::Written;
use picket_core::time::{MINUTE, Millis};

use super::pace::{Moment, Pace};
use super::{SourceState, Update};

/// Live output comes in pieces smaller than this.
const SMALL_BYTES: usize = 8 << 10;
const QUIET: Millis = 500;
/// A command may need this long to find its history.
const SHORTEST_HISTORY: Millis = 2000;
const LONGEST_HISTORY: Millis = 5 * MINUTE;
/// A log that is never quiet is live after trickling for this long at first.
const FIRST_TRICKLE: Millis = 10_000;
/// After a pause it takes less, since what waits is ready to be read.
const LATER_TRICKLE: Millis = 1000;

pub struct Flow {
    started: Moment,
    is_history: bool,
    backlog: Option<Backlog>,
    /// The backlog is the command's first output, which may come slowly.
    is_first_backlog: bool,
    /// When the command was last known to have nothing more.
    seen_end: Moment,
}

#[derive(Default)]
struct Backlog {
    quiet: Millis,
    /// Time spent waiting for small pieces.
    trickled: Millis,
}

/// One attempt to read.
pub struct ReadAttempt {
    pub asked: Moment,
    pub answered: Moment,
    /// The bytes were there already.
    pub was_waiting: bool,
    pub length: usize,
}

impl Flow {
    pub fn new(now: Moment) -> Self {
        Self {
            started: now,
            is_history: true,
            backlog: Some(Backlog::default()),
            is_first_backlog: true,
            seen_end: now,
        }
    }

    pub fn is_behind(&self) -> bool {
        self.backlog.is_some()
    }

    /// The command's first output has come. However late that is, it may be history.
    pub fn expect_history(&mut self) {
        self.is_first_backlog = true;
        self.expect_backlog();
    }

    /// Nothing is live until the output slows.
    pub fn expect_backlog(&mut self) {
        self.backlog = Some(Backlog::default());
    }

    pub fn update(&self) -> Update {
        let state = if self.is_history { SourceState::Starting } else { SourceState::Reading };
        Update { behind: self.is_behind(), ..Update::of(state) }
    }

    /// Gives when the bytes of this attempt were written.
    pub fn note(&mut self, attempt: &ReadAttempt) -> Written {
        let is_recent = |seen| Pace::default().keeps_up(Some(seen), attempt.answered);
        let found_none = !attempt.was_waiting && attempt.length < SMALL_BYTES;
        if self.backlog.is_none() && is_recent(self.seen_end) {
            if found_none {
                self.seen_end = attempt.asked;
            }
            return Written::Live(attempt.answered.wall);
        }
        let backlog = self.backlog.get_or_insert_default();
        let waited = attempt.answered.steady - attempt.asked.steady;
        if !is_recent(attempt.asked) {
            // Picket was paused, which says nothing of the command.
            *backlog = Backlog::default();
        } else if found_none {
            backlog.trickled += waited;
            backlog.quiet += waited;
        }
        if attempt.length > 0 {
            backlog.quiet = 0;
        }
        let age = attempt.answered.steady - self.started.steady;
        let has_ended = if self.is_history {
            age >= SHORTEST_HISTORY && backlog.quiet >= QUIET
                || backlog.trickled >= FIRST_TRICKLE
                || age >= LONGEST_HISTORY
        } else {
            let trickle = if self.is_first_backlog { FIRST_TRICKLE } else { LATER_TRICKLE };
            backlog.quiet >= QUIET || backlog.trickled >= trickle
        };
        if has_ended {
            self.backlog = None;
            self.is_history = false;
            self.is_first_backlog = false;
            self.seen_end = attempt.asked;
        }
        Written::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Run {
        flow: Flow,
        now: Moment,
    }

    impl Run {
        fn new() -> Self {
            let now = Moment { wall: 0, steady: 0 };
            Self { flow: Flow::new(now), now }
        }

        fn live() -> Self {
            let mut run = Self::new();
            while run.flow.is_behind() {
                run.look(250, 0);
            }
            run
        }

        fn pass(&mut self, time: Millis) {
            self.now = Moment { wall: self.now.wall + time, steady: self.now.steady + time };
        }

        /// Whether what came after this wait is live.
        fn look(&mut self, wait: Millis, length: usize) -> bool {
            let asked = self.now;
            self.pass(wait);
            let attempt = ReadAttempt { asked, answered: self.now, was_waiting: wait == 0, length };
            self.flow.note(&attempt).is_live()
        }
    }

    #[test]
    fn a_trickle_ends_the_history_but_a_slow_download_does_not() {
        let mut run = Run::new();
        assert!((0..1000).all(|_| !run.look(100, 32 << 10)));
        assert_eq!((0..1000).find(|_| run.look(100, 80)), Some(100));
    }

    #[test]
    fn a_first_burst_is_not_live_however_late_and_what_follows_is() {
        let mut run = Run::live();
        run.flow.expect_history();
        assert!((0..30).all(|_| !run.look(100, 80)));
        run.look(250, 0);
        run.look(250, 0);
        assert!(run.look(100, 80));
    }

    #[test]
    fn what_backlogd_up_in_a_pause_is_not_live_and_what_follows_is() {
        let pauses: [fn(&mut Run); 3] = [
            |run| assert!(!run.look(12_000, 80), "stopped while it waited"),
            |run| run.pass(3000),
            |run| run.now.wall += 60_000,
        ];
        for pause in pauses {
            let mut run = Run::live();
            assert!((0..100).all(|_| run.look(200, 80)));
            pause(&mut run);
            assert!(!run.look(1, 80) && !run.look(0, 80) && !run.look(200, 32 << 10));
            assert_eq!((0..100).find(|_| run.look(100, 80)), Some(10));
        }
    }

    #[test]
    fn output_that_is_always_waiting_falls_behind() {
        let mut run = Run::live();
        let is_late = |_: &u32| {
            run.pass(500);
            !run.look(0, 80)
        };
        assert_eq!((0..100).find(is_late), Some(3));
    }
}
