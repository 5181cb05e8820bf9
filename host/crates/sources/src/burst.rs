//! Holds back what a command prints in one go, to see whether it is old text printed again.
//!
//! `tail -F` starts over when its file is edited, and a wrapper may reconnect and ask for history.
//! The oldest lines come first, and Picket may never have seen them, so a burst is judged whole.

use std::collections::VecDeque;
use std::time::Duration;

use picket_core::lines::{ClockLag, Written};
use picket_core::time::Millis;

use super::reader::Lines;
use super::recent::{Fingerprint, fingerprint};

/// A pause of this length ends a burst.
pub const BURST_PAUSE: Duration = Duration::from_millis(50);
/// A busy command never pauses, and its lines must not wait for longer than this.
const LONGEST_HOLD: Millis = 250;
/// So much at once is being copied from a file.
const HISTORY_BYTES: usize = 1 << 20;
const REMEMBERED_LINES: usize = 16;
/// How many of the backlog's last lines must come again to show a reprint.
const BACKLOG_LINES: usize = 3;

#[derive(Default)]
pub struct Burst {
    held: Vec<Lines>,
    held_bytes: usize,
    /// On the steady clock.
    began: Option<Millis>,
    last_lines: VecDeque<Fingerprint>,
    /// How many of the last lines must come again to show a reprint. After a live burst it is one
    /// more than that had, so that an error which merely recurs stays live.
    telling_lines: usize,
    clock: ClockLag,
}

pub struct Released {
    pub blocks: Vec<Lines>,
    /// More old lines may follow.
    pub is_reprint: bool,
}

impl Burst {
    pub fn is_holding(&self) -> bool {
        self.began.is_some()
    }

    pub fn hold(&mut self, lines: Lines, now: Millis) {
        if !lines.is_empty() {
            self.began.get_or_insert(now);
            self.held_bytes += lines.block.text.len();
            self.held.push(lines);
        }
    }

    pub fn is_due(&self, now: Millis) -> bool {
        self.held_bytes >= HISTORY_BYTES
            || self.began.is_some_and(|began| now - began >= LONGEST_HOLD)
    }

    pub fn release(&mut self, wall: Millis) -> Released {
        let mut blocks = std::mem::take(&mut self.held);
        let is_large = std::mem::take(&mut self.held_bytes) >= HISTORY_BYTES;
        self.began = None;
        let lines = || blocks.iter().flat_map(|lines| lines.block.text.lines());
        let new: Vec<_> = lines().filter_map(|line| fingerprint(line.as_bytes())).collect();
        let is_repeat = self.is_repeated_in(&new);
        let is_reprint = is_repeat || is_large || lines().any(is_from_tail);
        if is_reprint {
            for lines in &mut blocks {
                lines.written = Written::Unknown;
            }
        }
        if !new.is_empty() {
            let is_live = blocks.iter().any(|lines| lines.written.is_live());
            if !is_repeat {
                self.telling_lines = if is_live { new.len() + 1 } else { BACKLOG_LINES };
            }
            self.last_lines.extend(&new[new.len().saturating_sub(REMEMBERED_LINES)..]);
            self.last_lines.drain(..self.last_lines.len().saturating_sub(REMEMBERED_LINES));
        }
        self.judge_stamps(&mut blocks, wall);
        Released { blocks, is_reprint }
    }

    fn judge_stamps(&mut self, blocks: &mut [Lines], now: Millis) {
        let text: String = blocks.iter().map(|lines| lines.block.text.as_str()).collect();
        if !blocks.iter().any(|lines| lines.written.is_live()) {
            return self.clock.note_earlier(&text, None, now);
        }
        if self.clock.old_lines(&text, now).is_some() {
            for lines in blocks {
                lines.written = Written::Unknown;
            }
        }
        self.clock.note_arrived(&text, now);
    }

    fn is_repeated_in(&mut self, new: &[Fingerprint]) -> bool {
        let last = self.last_lines.make_contiguous();
        let telling = &last[last.len().saturating_sub(self.telling_lines)..];
        // One line over and over is only a heartbeat.
        telling.iter().any(|&line| line != telling[0])
            && new.windows(telling.len()).any(|run| run == telling)
    }
}

/// `tail` speaks, in the user's language, when its file has been truncated, replaced or removed.
fn is_from_tail(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    first_word == "tail:" || first_word.starts_with('/') && first_word.ends_with("/tail:")
}

#[cfg(test)]
mod tests {
    use picket_core::lines::Splitter;

    use super::*;

    /// Whether the last of these bursts is live. The first is history.
    fn ends_live(bursts: &[&str]) -> bool {
        let mut burst = Burst::default();
        let mut is_live = false;
        for (index, text) in bursts.iter().enumerate() {
            let written = if index == 0 { Written::Unknown } else { Written::Live(0) };
            for line in text.split(',') {
                let block = Splitter::default().push(format!("{line}\n").as_bytes());
                burst.hold(Lines { written, ..Lines::unknown(block) }, 0);
            }
            is_live = burst.release(0).blocks.iter().any(|lines| lines.written.is_live());
        }
        is_live
    }

    #[test]
    fn lines_that_are_printed_again_are_not_live_nor_are_the_unseen_ones_before_them() {
        assert!(!ends_live(&["a,b", "unseen,a,b"]));
        assert!(!ends_live(&["a", "b", "c", "unseen,a,b,c,d"]));
        assert!(!ends_live(&["a", "b", "a,b", "a,b"]));
        assert!(!ends_live(&["a", "unseen,tail: app.log: file truncated"]));
        assert!(!ends_live(&["a", "/usr/bin/tail: 'app.log' wurde ersetzt,unseen"]));
    }

    #[test]
    fn a_burst_with_an_old_stamp_is_not_live_and_one_from_another_zone_is() {
        let history = "1969-12-31 19:00:00 up";
        assert!(!ends_live(&[history, "unstamped,1969-12-31 18:30:00 down"]));
        assert!(ends_live(&[history, "1969-12-31 19:00:00 down"]));
    }

    #[test]
    fn an_error_that_recurs_and_a_second_boot_are_live() {
        assert!(ends_live(&["error", "error", "error,error"]));
        assert!(ends_live(&["a", "error,trace", "error,trace", "error,trace"]));
        assert!(ends_live(&["boot,ready", "beat", "boot,error,ready"]));
        assert!(ends_live(&["a", "detail: none"]));
    }
}
