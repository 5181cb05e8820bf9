//! Charges a pack for the time that its patterns take.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use picket_platform::clock::Stopwatch;

use super::exclusions::Exclusions;
use crate::packs::{Origin, Pack, PackSet};

/// The time that one pack's patterns may take on one block. Sane patterns take a hundredth of this.
const MATCHING_BUDGET: Duration = Duration::from_millis(500);
/// Anyone who can write into a log can make a line long enough to be slow for a sound pack. So a
/// longer line than this is to blame for the faults that it causes, and has a budget of its own.
pub const ORDINARY_LINE_BYTES: usize = 1024;

/// In nanoseconds, over all the threads that match the block.
#[derive(Default)]
pub struct Spent {
    on_ordinary_lines: AtomicU64,
    on_long_lines: AtomicU64,
}

impl Spent {
    /// If the budget has run out, whether long lines were to blame.
    pub fn overrun(&self) -> Option<bool> {
        let is_own_fault = is_used_up(&self.on_ordinary_lines);
        (is_own_fault || is_used_up(&self.on_long_lines)).then_some(!is_own_fault)
    }
}

fn is_used_up(account: &AtomicU64) -> bool {
    Duration::from_nanos(account.load(Relaxed)) >= MATCHING_BUDGET
}

/// What one thread keeps from line to line.
pub struct Scratch {
    stopwatch: Stopwatch,
    exclusions: Exclusions,
}

impl Scratch {
    pub fn new() -> Self {
        Self { stopwatch: Stopwatch::start(), exclusions: Exclusions::default() }
    }
}

pub struct Matching<'a> {
    pub pack: &'a Pack,
    packs: &'a PackSet,
    pack_index: usize,
    spent: &'a Spent,
    /// The line that the time since the last lap went into.
    is_on_long_line: bool,
    scratch: &'a mut Scratch,
}

impl<'a> Matching<'a> {
    pub fn new(
        packs: &'a PackSet,
        pack_index: usize,
        spent: &'a Spent,
        scratch: &'a mut Scratch,
    ) -> Self {
        let pack = &packs.active[pack_index].pack;
        if pack.origin != Origin::Builtin {
            let _spent_elsewhere = scratch.stopwatch.lap();
        }
        Self { pack, packs, pack_index, spent, is_on_long_line: false, scratch }
    }

    /// Call this before each search. False if there is no time left for such a line.
    pub fn may_search(&mut self, line: &str) -> bool {
        self.charge();
        self.is_on_long_line = line.len() > ORDINARY_LINE_BYTES;
        !is_used_up(self.account())
    }

    pub fn charge(&mut self) {
        if self.pack.origin != Origin::Builtin {
            let lap = self.scratch.stopwatch.lap();
            self.account().fetch_add(lap.as_nanos() as u64, Relaxed);
        }
    }

    fn account(&self) -> &AtomicU64 {
        if self.is_on_long_line { &self.spent.on_long_lines } else { &self.spent.on_ordinary_lines }
    }

    /// An exclusion that there is no time left for counts as matching.
    pub fn excludes(&mut self, none_of: &[u32], text: &str) -> bool {
        if none_of.is_empty() {
            return false;
        }
        let screen = &*self.packs.screen;
        let mut known = self.scratch.exclusions.of(text, screen);
        for &id in none_of {
            let position = self.packs.position_of(self.pack_index, id);
            let excludes = match known.verdict(position, screen) {
                Some(excludes) => excludes,
                None => {
                    let excludes = self.matches(id, text) != Some(false);
                    known = self.scratch.exclusions.of(text, screen);
                    known.remember(position, excludes);
                    excludes
                }
            };
            if excludes {
                return true;
            }
        }
        false
    }

    /// None once the budget is spent.
    pub fn matches(&mut self, id: u32, text: &str) -> Option<bool> {
        let pattern = self.pack.pattern(id);
        if pattern.rules_out(text) {
            return Some(false);
        }
        self.may_search(text).then_some(())?;
        if !pattern.is_compiled() {
            pattern.compiled();
            let _spent_compiling = self.scratch.stopwatch.lap();
        }
        Some(pattern.is_match(text))
    }
}
