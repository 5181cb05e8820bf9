//! Finds the lines that were read before and have been appended again, as by `cat old >> log`.
//!
//! Programs repeat themselves too, so it takes a long stretch that comes all at once, or the
//! opening of one of the log's files. Each run prints much what the last one did, so of the earlier
//! files only the openings count, and not at the start of a new one.

use std::collections::{HashSet, VecDeque};
use std::ops::Range;

use super::recent::{Fingerprint, fingerprint};

/// So many lines in the same order are a copy, if most of them differ from each other.
const STRETCH_LINES: usize = 10;
/// So many different lines are enough if a file began with them.
const FEWEST_OPENING_LINES: usize = 3;
const OPENING_LINES: usize = 256;
const MAX_OPENINGS: usize = 4;
/// Between this many of the current file's last stretches are remembered, and twice as many.
const STRETCHES: usize = 14_000;

#[derive(Default)]
pub struct Repeats {
    opening: Opening,
    earlier_openings: VecDeque<Opening>,
    last_lines: VecDeque<Fingerprint>,
    newer_stretches: HashSet<u64>,
    older_stretches: HashSet<u64>,
}

#[derive(Default)]
struct Opening {
    lines: Vec<Fingerprint>,
    /// The file went on past these lines.
    is_cut: bool,
}

impl Repeats {
    pub fn start_file(&mut self) {
        let Self { opening, mut earlier_openings, .. } = std::mem::take(self);
        if opening.lines.len() >= FEWEST_OPENING_LINES {
            earlier_openings.push_front(opening);
            earlier_openings.truncate(MAX_OPENINGS);
        }
        self.earlier_openings = earlier_openings;
    }

    /// The next lines to be remembered do not follow the last.
    pub fn skip(&mut self) {
        self.opening.is_cut = true;
        self.last_lines.clear();
    }

    pub fn remember(&mut self, text: &str) {
        for line in text.split_terminator('\n').filter_map(telling) {
            if self.last_lines.back() == Some(&line) {
                continue;
            }
            self.opening.is_cut |= self.opening.lines.len() == OPENING_LINES;
            if !self.opening.is_cut {
                self.opening.lines.push(line);
            }
            self.last_lines.push_back(line);
            if self.last_lines.len() == STRETCH_LINES {
                if self.newer_stretches.len() == STRETCHES {
                    std::mem::swap(&mut self.newer_stretches, &mut self.older_stretches);
                    self.newer_stretches.clear();
                }
                self.newer_stretches.insert(hash(&self.last_lines));
                self.last_lines.pop_front();
            }
        }
    }

    /// The stretches of these lines that are copies, in the order of their starts.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut lines = Vec::new();
        let mut starts = Vec::new();
        let mut count = 0;
        for line in text.split_terminator('\n') {
            if let Some(line) = telling(line).filter(|line| lines.last() != Some(line)) {
                lines.push(line);
                starts.push(count);
            }
            count += 1;
        }
        starts.push(count);
        let is_file_start = self.opening.lines.is_empty();
        let copy_at = |first: usize| {
            let length = self.copied(&lines[first..]);
            (length > 0).then(|| starts[first]..starts[first + length])
        };
        (usize::from(is_file_start)..lines.len()).filter_map(copy_at).collect()
    }

    /// How many of these lines, from the first on, are known to be a copy.
    fn copied(&self, lines: &[Fingerprint]) -> usize {
        let is_stretch = lines.get(..STRETCH_LINES).is_some_and(|stretch| {
            let hash = hash(stretch);
            (self.newer_stretches.contains(&hash) || self.older_stretches.contains(&hash))
                && has_distinct(stretch, STRETCH_LINES / 2 + 1)
        });
        let openings = self.earlier_openings.iter().chain([&self.opening]);
        let of_opening = openings.map(|opening| opening.copied(lines)).max().unwrap_or(0);
        of_opening.max(if is_stretch { STRETCH_LINES } else { 0 })
    }
}

impl Opening {
    fn copied(&self, lines: &[Fingerprint]) -> usize {
        let same = self.lines.iter().zip(lines).take_while(|(old, new)| old == new).count();
        if !has_distinct(&lines[..same], FEWEST_OPENING_LINES) {
            0
        } else if same == self.lines.len() && self.is_cut {
            // The rest of that file is not remembered, so the copy may end anywhere.
            lines.len()
        } else {
            same
        }
    }
}

/// None for a line that is blank or part of a trace, since an error recurs with all of its trace.
fn telling(line: &str) -> Option<Fingerprint> {
    let after_tag = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let message = after_tag.map_or(line, |(_, rest)| rest.strip_prefix(' ').unwrap_or(rest));
    let is_trace = message.starts_with([' ', '\t', '>', '#']) || message.starts_with("at ");
    if is_trace { None } else { fingerprint(line.as_bytes()) }
}

fn has_distinct(lines: &[Fingerprint], wanted: usize) -> bool {
    let is_first = |&index: &usize| !lines[..index].contains(&lines[index]);
    (0..lines.len()).filter(is_first).nth(wanted - 1).is_some()
}

fn hash<'a>(lines: impl IntoIterator<Item = &'a Fingerprint>) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    lines.into_iter().fold(0, |hash, line| (hash.rotate_left(23) ^ line).wrapping_mul(ODD))
}
