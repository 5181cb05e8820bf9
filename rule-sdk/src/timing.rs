//! Conditions over time, kept in the host's state.
//!
//! Each takes a `key` that names one thing being followed, such as a rule and an address.
//! Keys share one space with [`state`], so give each use its own prefix.
//!
//! In a log with no time stamps, lines count together only while each is within [`NEAR_LINES`] of
//! the one before, and the finding says that the log has none.

pub(crate) mod untimed;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::untimed::{NEAR_LINES, end_window, join_window};
use crate::{Instant, Millis, WakeUp, state};

/// Holds when something happens `count` times within a window.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    /// How many times.
    pub count: u32,
    /// The longest time from the first to the last.
    pub within: Millis,
}

impl Threshold {
    const BUCKETS: u32 = 100;

    /// Counts one occurrence. True when that makes `count`; counting then starts afresh.
    /// For a count over 100, times are kept to a hundredth of the window, rounded down.
    pub fn observe(&self, key: &str, time: Instant) -> bool {
        let width =
            if self.count > Self::BUCKETS { self.within / Millis::from(Self::BUCKETS) } else { 0 };
        let expires = time.saturating_add(self.within);
        let mut buckets: Vec<(Instant, u32)> = stored_if_near(key, time, expires);
        // Times can run backwards, as when old lines are read late.
        buckets.retain(|&(opened, _)| time.abs_diff(opened) <= self.within);
        match buckets.last_mut() {
            Some((opened, count)) if time.abs_diff(*opened) <= width => *count += 1,
            _ => buckets.push((time, 1)),
        }
        let reached = buckets.iter().map(|(_, count)| count).sum::<u32>() >= self.count;
        if reached {
            end_window(key);
        } else {
            state::set_until(key, &buckets, expires);
        }
        reached
    }
}

fn stored_if_near<T: DeserializeOwned>(key: &str, time: Instant, expires: Instant) -> Vec<T> {
    if !join_window(key, time, expires) {
        state::delete(key);
    }
    state::get(key).unwrap_or_default()
}

/// Holds when steps happen in order within a window. Other things may happen between them.
#[derive(Clone, Copy, Debug)]
pub struct Sequence {
    /// How many steps there are.
    pub steps: usize,
    /// The longest time from the first to the last.
    pub within: Millis,
}

#[derive(Clone, Serialize, Deserialize)]
struct Run<T> {
    started: Instant,
    notes: Vec<T>,
}

impl Sequence {
    /// Records one event that could be any of `steps` (from 0), with a note about it.
    /// Gives the notes of every step when the event completes the sequence.
    pub fn observe<T: Clone + Serialize + DeserializeOwned>(
        &self,
        key: &str,
        steps: &[usize],
        time: Instant,
        note: T,
    ) -> Option<Vec<T>> {
        // `runs[n]` is the latest-started run that has done step n: it has the most time left.
        let expires = time.saturating_add(self.within);
        let mut runs: Vec<Option<Run<T>>> = stored_if_near(key, time, expires);
        runs.resize(self.steps, None);
        let mut advanced = false;
        // Backwards, so that one event moves a run by one step only.
        for step in (0..self.steps).rev().filter(|step| steps.contains(step)) {
            let previous = match step {
                0 => Some(Run { started: time, notes: Vec::new() }),
                _ => runs[step - 1].clone(),
            };
            let in_time = |run: &Run<T>| time.abs_diff(run.started) <= self.within;
            if let Some(mut run) = previous.filter(in_time) {
                run.notes.push(note.clone());
                if step + 1 == self.steps {
                    end_window(key);
                    return Some(run.notes);
                }
                runs[step] = Some(run);
                advanced = true;
            }
        }
        if advanced {
            state::set_until(key, &runs, expires);
        }
        None
    }
}

/// Holds when something expected does not happen in time. Needs [`Manifest::wakes`].
///
/// [`Manifest::wakes`]: crate::Manifest::wakes
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    /// How long to wait.
    pub within: Millis,
}

impl Deadline {
    /// A note outlasts its wake-up by this much, in case the host is down when that is due.
    const NOTE_OUTLASTS: Millis = 7 * 24 * 60 * 60 * 1000;

    /// Starts waiting, unless already waiting: for "A with no B".
    pub fn start<T: Serialize + DeserializeOwned>(&self, key: &str, time: Instant, note: &T) {
        if state::get::<T>(key).is_none() {
            self.restart(key, time, note);
        }
    }

    /// Starts waiting afresh: for a heartbeat.
    pub fn restart<T: Serialize>(&self, key: &str, time: Instant, note: &T) {
        let due = time.saturating_add(self.within);
        if state::wake_at(key, due) {
            join_window(key, time, due);
            state::set_until(key, note, due.saturating_add(Self::NOTE_OUTLASTS));
        }
    }

    /// Stops waiting, because the expected thing happened.
    pub fn meet(key: &str) {
        state::cancel_wake(key);
        end_window(key);
    }

    /// Takes the note of the deadline that this wake-up says was missed.
    pub fn missed<T: DeserializeOwned>(wake_up: &WakeUp) -> Option<T> {
        let note = state::get(&wake_up.key);
        // A wait that ran its course took its time, whenever its line was written.
        if wake_up.input_ended {
            join_window(&wake_up.key, wake_up.time, wake_up.time);
        }
        end_window(&wake_up.key);
        note
    }
}

/// Holds when a sampled condition has been true for a time.
#[derive(Clone, Copy, Debug)]
pub struct Sustained {
    /// How long every sample must have met the condition.
    pub lasting: Millis,
}

impl Sustained {
    /// A stretch with no sample for this long is forgotten.
    const FORGOTTEN_AFTER: Millis = 24 * 60 * 60 * 1000;

    /// Records a sample. True once per unbroken stretch, when it has lasted long enough.
    pub fn observe(&self, key: &str, time: Instant, condition: bool) -> bool {
        if !condition {
            state::delete(key);
            return false;
        }
        let (since, reported): (Instant, bool) = state::get(key).unwrap_or((time, false));
        let lasted = time.saturating_sub(since) >= self.lasting;
        let expires = time.saturating_add(Self::FORGOTTEN_AFTER);
        state::set_until(key, &(since, reported || lasted), expires);
        lasted && !reported
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_slides_and_starts_afresh() {
        let threshold = Threshold { count: 3, within: 10 };
        let fired = [0, 6, 12, 13, 14, 15, 16].map(|time| threshold.observe("k", time));
        assert_eq!(fired, [false, false, false, true, false, false, true]);
    }

    #[test]
    fn a_line_from_long_before_the_others_is_not_within_their_window() {
        let threshold = Threshold { count: 3, within: 10 };
        assert_eq!([1000, 1001, 5].map(|time| threshold.observe("k", time)), [false; 3]);
        let sequence = Sequence { steps: 2, within: 10 };
        assert_eq!(sequence.observe("s", &[0], 1000, ()), None);
        assert_eq!(sequence.observe("s", &[1], 5, ()), None);
    }

    #[test]
    fn a_large_threshold_counts_exactly_in_little_state() {
        let threshold = Threshold { count: 10_000, within: 60_000 };
        assert!((1..10_000).all(|time| !threshold.observe("k", time * 5)));
        assert!(state::get::<Vec<(Instant, u32)>>("k").unwrap().len() <= 101);
        assert!(threshold.observe("k", 50_000));
    }

    #[test]
    fn a_sequence_uses_the_latest_start_and_needs_its_order() {
        let sequence = Sequence { steps: 3, within: 10 };
        let events = [(1, 0), (0, 1), (2, 2), (1, 3), (0, 9), (1, 10)];
        for (step, time) in events {
            assert_eq!(sequence.observe("k", &[step], time, time), None);
        }
        assert_eq!(sequence.observe("k", &[2], 15, 15u64), Some(vec![9, 10, 15]));
        assert_eq!(sequence.observe("k", &[2], 16, 16u64), None);
    }

    #[test]
    fn one_event_is_one_step() {
        let sequence = Sequence { steps: 2, within: 10 };
        assert_eq!(sequence.observe("k", &[0, 1], 0, 'a'), None);
        assert_eq!(sequence.observe("k", &[0, 1], 1, 'b'), Some(vec!['a', 'b']));
    }

    #[test]
    fn a_sustained_condition_fires_once_per_stretch() {
        let sustained = Sustained { lasting: 10 };
        let samples = [(0, true), (10, true), (20, true), (21, false), (22, true), (32, true)];
        let fired = samples.map(|(time, high)| sustained.observe("k", time, high));
        assert_eq!(fired, [false, true, false, false, false, true]);
    }
}
