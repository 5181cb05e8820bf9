//! Matches a window's undecided lines, on several threads if there are many, and gives them in order.
//!
//! A line's hits depend only on the window, so they are the same whichever thread finds them.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use picket_core::records::{Limit, MAX_PASSED_LINES, Records};

use super::candidates::CandidateLines;
use super::context::{Rest, Wait};
use super::hits::{FoundHit, HitFinder, LineHits, Spent};
use super::window::Window;
use crate::helpers::Helpers;
use crate::matcher::Sifted;
use crate::packs::PackSet;

/// With fewer literals and records than this in a part, handing it over costs more than it saves.
const LEAST_WORK: usize = 64;
const MAX_PARTS: usize = 16;
/// Work that is done ahead stops when a part's hits hold this much text.
const MAX_AHEAD_BYTES: usize = 1 << 20;

pub struct MatchedLines<'a> {
    pub packs: &'a PackSet,
    /// One for each pack. None for a pack that is not served.
    pub spent: &'a [Option<Spent>],
    pub window: &'a Window,
    pub records: &'a Records<'a>,
    pub sifted: &'a Sifted,
    /// The running number of the first of the records.
    pub first_number: u64,
}

/// A line that has hits, must wait, or has passed a limit.
pub struct MatchedLine {
    pub index: usize,
    pub found: LineHits,
    pub limit: Option<Limit>,
}

/// Some neighbouring lines.
struct Part {
    lines: Range<usize>,
    ahead: OnceLock<Mutex<Ahead>>,
}

/// What was matched before its turn.
#[derive(Default)]
struct Ahead {
    matched: Vec<MatchedLine>,
    rest: Range<usize>,
}

impl MatchedLines<'_> {
    /// Gives what `take` broke off with, if it did.
    pub fn for_each<T>(
        &self,
        lines: Range<usize>,
        helpers: Option<&Helpers>,
        mut take: impl FnMut(MatchedLine) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let work = if self.packs.wants_every_record {
            lines.len()
        } else {
            self.sifted.count() + self.records.hiding().len()
        };
        let count = (work / LEAST_WORK).min(MAX_PARTS).min(lines.len());
        let Some(helpers) = helpers.filter(|helpers| count > 1 && helpers.threads() > 1) else {
            return self.within(lines).try_for_each(take);
        };
        let start = |part: usize| lines.start + lines.len() * part / count;
        let parts: Vec<Part> = (0..count)
            .map(|part| Part { lines: start(part)..start(part + 1), ahead: OnceLock::new() })
            .collect();
        // The first part that nobody has begun.
        let next = AtomicUsize::new(0);
        let work_ahead = || {
            let part = parts.get(next.fetch_add(1, Relaxed));
            part.map(|part| part.ahead.get_or_init(|| self.ahead(part.lines.clone()).into()))
                .is_some()
        };
        let in_order = || {
            let flow = parts.iter().enumerate().try_for_each(|(position, part)| {
                if next.compare_exchange(position, position + 1, Relaxed, Relaxed).is_ok() {
                    return self.within(part.lines.clone()).try_for_each(&mut take);
                }
                while part.ahead.get().is_none() && work_ahead() {}
                // This waits for a helper that is on it, and does the work if that has panicked.
                let ahead = part.ahead.get_or_init(|| self.ahead(part.lines.clone()).into());
                let Ahead { matched, rest } = std::mem::take(&mut *ahead.lock().unwrap());
                matched.into_iter().chain(self.within(rest)).try_for_each(&mut take)
            });
            next.store(count, Relaxed);
            flow
        };
        helpers.beside(count - 1, || while work_ahead() {}, in_order)
    }

    fn ahead(&self, lines: Range<usize>) -> Ahead {
        let mut ahead = Ahead { matched: Vec::new(), rest: lines.end..lines.end };
        let mut bytes = 0;
        for line in self.within(lines) {
            bytes += line.found.hits.iter().map(FoundHit::bytes).sum::<usize>();
            let next = line.index + 1;
            ahead.matched.push(line);
            if bytes >= MAX_AHEAD_BYTES {
                ahead.rest.start = next;
                break;
            }
        }
        ahead
    }

    fn within(&self, lines: Range<usize>) -> impl Iterator<Item = MatchedLine> {
        let Self { packs, spent, window, records, sifted, first_number } = *self;
        let mut finder = None;
        let mut lines = CandidateLines::new(packs, records, &window.text, sifted, lines);
        std::iter::from_fn(move || {
            loop {
                let (index, candidates) = lines.next_line()?;
                let finder = finder
                    .get_or_insert_with(|| HitFinder::new(packs, spent, records, first_number));
                let mut found =
                    finder.on_line(index, window.is_whole(records.start(index)), &candidates);
                if records.is_unfinished(index) && records.count() - index <= MAX_PASSED_LINES {
                    found.wait = found.wait.max(Wait { rest: Rest::Expected, latest: index });
                }
                let limit = records.get(index).and_then(|record| record.limit);
                if !found.hits.is_empty() || found.wait.rest != Rest::None || limit.is_some() {
                    return Some(MatchedLine { index, found, limit });
                }
            }
        })
    }
}
