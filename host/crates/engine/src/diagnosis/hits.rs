//! Runs the regexes on a candidate line, and makes its hits.

use std::ops::Range;
use std::time::Duration;

use picket_platform::clock::Stopwatch;

use super::context;
use super::context::Rest;
use super::window::Window;
use crate::contract::types::{Hit, Trigger};
use crate::packs::{Candidate, Origin, Pack, PackSet};

/// The most hits that one pack gets from one line. Any more are shed.
const MAX_HITS_PER_LINE: usize = 64;
/// The time that one pack's patterns may take on one block. Sane patterns take a hundredth of this.
const MATCHING_BUDGET: Duration = Duration::from_millis(500);
/// Anyone who can write into a log can make a line long enough to be slow for a sound pack. So a
/// longer line than this is to blame for the faults that it causes, and has a budget of its own.
pub const ORDINARY_LINE_BYTES: usize = 1024;

/// Finds the hits of one block, and stops matching for a pack whose patterns are too slow.
pub struct HitFinder<'a> {
    packs: &'a PackSet,
    serving: &'a [bool],
    spent: Vec<Spent>,
    stopwatch: Stopwatch,
}

#[derive(Clone, Copy, Default)]
struct Spent {
    on_ordinary_lines: Duration,
    on_long_lines: Duration,
}

/// A line's hits, each with its pack's position in the set. Their time is not set yet.
pub struct LineHits {
    pub hits: Vec<(usize, Hit)>,
    /// The longest wait for more lines that any of the hits asks for.
    pub rest: Rest,
}

impl<'a> HitFinder<'a> {
    pub fn new(packs: &'a PackSet, serving: &'a [bool]) -> Self {
        Self {
            packs,
            serving,
            spent: vec![Spent::default(); serving.len()],
            stopwatch: Stopwatch::start(),
        }
    }

    pub fn on_line(
        &mut self,
        window: &Window,
        line: Range<usize>,
        candidates: &[Candidate],
    ) -> LineHits {
        let mut found = LineHits { hits: Vec::new(), rest: Rest::None };
        for candidates in candidates.chunk_by(|a, b| a.pack_index == b.pack_index) {
            let position = candidates[0].pack_index;
            if !self.serving[position] {
                continue;
            }
            let pack = &*self.packs.active[position].pack;
            let _spent_elsewhere = self.stopwatch.lap();
            let spent = &mut self.spent[position];
            let mut matching =
                Matching { pack, spent, is_on_long_line: false, stopwatch: &mut self.stopwatch };
            let hits = candidates
                .chunk_by(|a, b| a.trigger == b.trigger)
                .filter_map(|choices| matching.hit(window, line.clone(), choices));
            for (earlier, (hit, rest)) in hits.enumerate() {
                if earlier == MAX_HITS_PER_LINE {
                    pack.record_shed();
                    break;
                }
                found.rest = found.rest.max(rest);
                found.hits.push((position, hit));
            }
            matching.charge();
        }
        found
    }

    /// The packs that ran out of time, each with whether long lines were to blame.
    pub fn too_slow(&self) -> impl Iterator<Item = (usize, bool)> {
        self.spent.iter().enumerate().filter_map(|(position, spent)| {
            let is_own_fault = spent.on_ordinary_lines >= MATCHING_BUDGET;
            (is_own_fault || spent.on_long_lines >= MATCHING_BUDGET)
                .then_some((position, !is_own_fault))
        })
    }
}

struct Matching<'a> {
    pack: &'a Pack,
    spent: &'a mut Spent,
    /// The line that the time since the last lap went into.
    is_on_long_line: bool,
    stopwatch: &'a mut Stopwatch,
}

impl Matching<'_> {
    /// Call this before each search. False if there is no time left for such a line.
    fn may_search(&mut self, line: &str) -> bool {
        self.charge();
        self.is_on_long_line = line.len() > ORDINARY_LINE_BYTES;
        *self.account() < MATCHING_BUDGET
    }

    fn charge(&mut self) {
        if self.pack.origin != Origin::Builtin {
            let lap = self.stopwatch.lap();
            *self.account() += lap;
        }
    }

    fn account(&mut self) -> &mut Duration {
        if self.is_on_long_line {
            &mut self.spent.on_long_lines
        } else {
            &mut self.spent.on_ordinary_lines
        }
    }

    /// None once the budget is spent.
    fn matches(&mut self, id: u32, text: &str) -> Option<bool> {
        let pattern = self.pack.pattern(id);
        if pattern.rules_out(text) {
            return Some(false);
        }
        self.may_search(text).then_some(())?;
        if !pattern.is_compiled() {
            pattern.compiled();
            let _spent_compiling = self.stopwatch.lap();
        }
        Some(pattern.is_match(text))
    }

    fn hit(
        &mut self,
        window: &Window,
        line: Range<usize>,
        choices: &[Candidate],
    ) -> Option<(Hit, Rest)> {
        let pack = self.pack;
        let text = &window.text[line.clone()];
        let trigger: &Trigger = &pack.manifest.triggers[choices[0].trigger];
        let mut patterns = choices.iter().map(|candidate| trigger.any_of[candidate.choice]);
        let pattern = patterns.find(|&id| self.matches(id, text) == Some(true))?;
        if trigger.none_of.iter().any(|&id| self.matches(id, text) != Some(false)) {
            return None;
        }
        let later = &window.text[line.end + 1..];
        let after = context::after(text, later, trigger, pack, |line| self.may_search(line));
        let hit = Hit {
            trigger: choices[0].trigger as u32,
            pattern,
            time: 0,
            line: 0,
            text: text.to_owned(),
            whole: window.is_whole(line.start),
            captures: pack.pattern(pattern).groups(text),
            before: context::before(&window.text[..line.start], trigger.before),
            after: after.lines.into_iter().map(str::to_owned).collect(),
            trace_length: after.trace_length as u32,
        };
        Some((hit, after.rest))
    }
}
