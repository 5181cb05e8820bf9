//! Several things that happen close together, with nothing that excuses them.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use picket_rule_sdk::{Instant, Millis};
use serde::{Deserialize, Serialize};

/// One bit for each step, or for each excuse.
pub type Bits = u64;

/// These bound what one key can hold in the pack's state.
pub const MAX_LINES: usize = 500;
const MAX_KEPT: usize = 2 * MAX_LINES;
const MAX_NOTES: usize = 24;

pub struct Combination {
    /// How many lines each step needs.
    pub counts: Vec<usize>,
    /// In order, a line is one step at most. In any order, it is every step that it fits.
    pub ordered: bool,
    pub within: Millis,
    pub excuses: Vec<Period>,
}

/// When an excuse counts, in relation to the lines that met the steps.
pub struct Period {
    /// It starts at this one of those lines, from 0.
    pub from: usize,
    pub shift: i64,
    pub length: i64,
    /// Whether the time from the first line to the last is added to its length.
    pub stretches: bool,
}

/// What has been seen and could still matter, oldest first.
#[derive(Serialize, Deserialize)]
pub struct Progress<T> {
    seen: Vec<Seen<T>>,
    excuses: Vec<(Instant, Bits)>,
}

#[derive(Serialize, Deserialize)]
struct Seen<T> {
    time: Instant,
    /// The steps that it can still be.
    steps: Bits,
    note: Option<T>,
}

pub struct Judgement<T> {
    /// For each time that the combination was met, the notes that were kept of its lines.
    pub met: Vec<Vec<T>>,
    /// When to judge again, since an excuse could still come.
    pub undecided_until: Option<Instant>,
}

/// The lines that meet the steps, oldest first.
type Match = Vec<MatchedLine>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MatchedLine {
    /// The line's position in `seen`.
    at: usize,
    step: usize,
}

impl<T> Default for Progress<T> {
    fn default() -> Self {
        Self { seen: Vec::new(), excuses: Vec::new() }
    }
}

impl<T> Progress<T> {
    pub fn record(&mut self, time: Instant, steps: Bits, excuses: Bits, note: T) {
        // A target's logs are read side by side, so their times may cross by a little.
        let time = self.seen.last().map_or(time, |last| last.time.max(time));
        if steps != 0 {
            self.seen.push(Seen { time, steps, note: Some(note) });
        }
        if excuses != 0 && self.excuses.last() != Some(&(time, excuses)) {
            self.excuses.push((time, excuses));
            self.excuses.drain(..self.excuses.len().saturating_sub(MAX_KEPT));
        }
    }

    pub fn latest(&self) -> Option<Instant> {
        self.seen.last().map(|seen| seen.time)
    }

    pub fn is_empty(&self) -> bool {
        self.seen.is_empty() && self.excuses.is_empty()
    }

    /// Picks the line that is least likely to be missed: the oldest of the commonest kind.
    fn most_redundant(&self, among: impl Iterator<Item = usize>) -> Option<usize> {
        let mut kinds = BTreeMap::new();
        for at in among {
            kinds.entry(self.seen[at].steps).or_insert((0, at)).0 += 1;
        }
        kinds.into_values().max().map(|(_, oldest)| oldest)
    }
}

impl Combination {
    pub fn spans_lines(&self) -> bool {
        self.counts != [1] || !self.excuses.is_empty()
    }

    /// For how long a line can matter.
    pub fn memory(&self) -> Millis {
        let reach = |period: &Period| period.shift.unsigned_abs() + period.length.unsigned_abs();
        2 * self.within + self.excuses.iter().map(reach).max().unwrap_or(0) + 1
    }

    /// Takes out every match that is decided by `now`. A line serves a step only once.
    pub fn judge<T: Clone>(&self, progress: &mut Progress<T>, now: Instant) -> Judgement<T> {
        let mut met = Vec::new();
        let waiting = loop {
            let Some(lines) = self.earliest(&progress.seen) else {
                progress.seen.retain(|seen| now.saturating_sub(seen.time) <= self.within);
                break None;
            };
            let times: Vec<Instant> =
                lines.iter().map(|line| progress.seen[line.at].time).collect();
            let periods = || self.excuses.iter().map(|period| period.around(&times));
            let excused = periods().enumerate().position(|(excuse, (start, end))| {
                let counts = |&(time, bits): &(Instant, Bits)| {
                    bits >> excuse & 1 == 1 && (start..=end).contains(&(time as i64))
                };
                progress.excuses.iter().any(counts)
            });
            // Another line may yet come with the very time at which the period ends.
            let decided_at = periods().map(|(_, end)| (end + 1).max(0) as Instant).max();
            if times[times.len() - 1] - times[0] > self.within {
                progress.seen[lines[0].at].steps &= !(1 << lines[0].step);
            } else if let Some(excuse) = excused {
                let MatchedLine { at, step } = lines[self.excuses[excuse].from];
                progress.seen[at].steps &= !(1 << step);
            } else if let Some(time) = decided_at.filter(|&time| now < time) {
                break Some((time, lines));
            } else {
                met.push(self.take(&lines, &mut progress.seen));
            }
            progress.seen.retain(|seen| seen.steps != 0);
        };
        progress.excuses.retain(|(time, _)| now.saturating_sub(*time) <= 2 * self.memory());
        let (undecided_until, needed) = waiting.unzip();
        self.shed(progress, &needed.unwrap_or_default());
        Judgement { met, undecided_until }
    }

    fn earliest<T>(&self, seen: &[Seen<T>]) -> Option<Match> {
        let mut lines = Match::new();
        for (step, &count) in self.counts.iter().enumerate() {
            let from = lines.last().filter(|_| self.ordered).map_or(0, |last| last.at + 1);
            let mut fitting = (from..seen.len()).filter(|&at| seen[at].steps >> step & 1 == 1);
            for _ in 0..count {
                lines.push(MatchedLine { at: fitting.next()?, step });
            }
        }
        lines.sort_unstable();
        Some(lines)
    }

    fn take<T: Clone>(&self, lines: &Match, seen: &mut [Seen<T>]) -> Vec<T> {
        for &MatchedLine { at, step } in lines {
            seen[at].steps &= if self.ordered { 0 } else { !(1 << step) };
        }
        lines
            .chunk_by(|a, b| a.at == b.at)
            .filter_map(|same| seen[same[0].at].note.clone())
            .collect()
    }

    /// Keeps a flood of one step from pushing out the others, or the match that is waiting.
    fn shed<T>(&self, progress: &mut Progress<T>, needed: &Match) {
        let length = progress.seen.len();
        let spare = |at: &usize| needed.binary_search_by_key(at, |line| line.at).is_err();
        let has_note = |at: &usize| progress.seen[*at].note.is_some();
        if (0..length).filter(has_note).count() > MAX_NOTES {
            let at = progress.most_redundant((0..length).filter(has_note).filter(spare));
            progress.seen[at.unwrap_or(length - 1)].note = None;
        }
        let alike = |at: &usize| progress.seen[*at].steps == progress.seen[length - 1].steps;
        let mut repeats = (0..length).rev().take_while(alike).filter(spare);
        let surplus = if length > MAX_KEPT {
            progress.most_redundant((0..length).filter(spare))
        } else {
            repeats.nth(self.counts.iter().sum())
        };
        if let Some(at) = surplus {
            progress.seen.remove(at);
        }
    }
}

impl Period {
    fn around(&self, times: &[Instant]) -> (i64, i64) {
        let start = times[self.from] as i64 + self.shift;
        let taken = if self.stretches { times[times.len() - 1] - times[0] } else { 0 };
        (start, start + (self.length + taken as i64).max(0))
    }
}
