//! Follows a rule's `all` or `order` through the log, in the host's state.

use picket_rule_sdk::timing::{end_window, join_window};
use picket_rule_sdk::{Instant, Pairs, PatternId, WakeUp, captures, state};

use crate::combination::{Bits, Combination, Progress};
use crate::note::{Note, add_missing};

/// Progress outlasts its wake-up by this much, in case the host is down when that is due.
const OUTLASTS_WAKE_UP: u64 = 7 * 24 * 60 * 60 * 1000;

pub struct Steps {
    pub combination: Combination,
    /// One for each step.
    pub patterns: Vec<PatternId>,
    pub excuses: Vec<PatternId>,
    /// What starts an entry, if the patterns see whole entries rather than lines.
    pub stamped: Option<PatternId>,
}

/// The steps and the excuses that one entry fits.
#[derive(Clone, Copy)]
pub struct Fit(Bits, Bits);

impl Steps {
    /// Also adds what the patterns capture to the fields.
    pub fn fit(&self, text: &str, fields: &mut Pairs) -> Option<Fit> {
        let mut bits = |patterns: &[PatternId]| {
            let mut bits = 0;
            for (bit, &pattern) in patterns.iter().enumerate() {
                if let Some(captured) = captures(pattern, text) {
                    add_missing(fields, captured);
                    bits |= 1 << bit;
                }
            }
            bits
        };
        let steps = bits(&self.patterns);
        let excuses = bits(&self.excuses);
        (steps | excuses != 0).then_some(Fit(steps, excuses))
    }

    /// Gives the notes of each match that is now decided.
    pub fn observe(&self, key: &str, fit: Fit, time: Instant, note: Note) -> Vec<Vec<Note>> {
        let mut progress: Progress<Note> = state::get(key).unwrap_or_default();
        let memory = self.combination.memory();
        // A rule that needs one line and has no excuse does not depend on time.
        let is_near =
            !self.combination.spans_lines() || join_window(key, time, time.saturating_add(memory));
        let runs_backwards = progress.latest() > Some(time.saturating_add(memory));
        let mut met = Vec::new();
        if !is_near || runs_backwards {
            met = self.combination.judge(&mut progress, Instant::MAX).met;
        }
        progress.record(time, fit.0, fit.1, note);
        met.extend(self.judge(key, progress, time));
        met
    }

    pub fn wake_up(&self, wake_up: &WakeUp) -> Vec<Vec<Note>> {
        let now = if wake_up.input_ended { Instant::MAX } else { wake_up.time };
        join_window(&wake_up.key, wake_up.time, wake_up.time);
        self.judge(&wake_up.key, state::get(&wake_up.key).unwrap_or_default(), now)
    }

    fn judge(&self, key: &str, mut progress: Progress<Note>, now: Instant) -> Vec<Vec<Note>> {
        let judgement = self.combination.judge(&mut progress, now);
        let expires = match judgement.undecided_until.filter(|&time| state::wake_at(key, time)) {
            Some(time) => time + OUTLASTS_WAKE_UP,
            None => now.saturating_add(self.combination.memory()),
        };
        if progress.is_empty() {
            end_window(key);
        } else {
            state::set_until(key, &progress, expires);
        }
        judgement.met
    }
}
