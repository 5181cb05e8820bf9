//! Finds the lines on which some pattern is worth running.

use std::borrow::Cow;
use std::ops::Range;

use picket_core::records::{Record, Records};

use crate::matcher::{Search, Sifted};
use crate::packs::{Candidate, PackSet};

/// Goes through the lines where the matcher saw a literal, and those whose envelopes may hide one.
pub struct CandidateLines<'a> {
    packs: &'a PackSet,
    records: &'a Records<'a>,
    search: Search<'a, Candidate>,
    /// The lines that have not been passed.
    lines: Range<usize>,
    /// Those of them whose envelopes may hide a literal.
    hiding: &'a [usize],
}

impl<'a> CandidateLines<'a> {
    /// `text` is that of the records, and `sifted` tells of it.
    pub fn new(
        packs: &'a PackSet,
        records: &'a Records<'a>,
        text: &'a str,
        sifted: &'a Sifted,
        lines: Range<usize>,
    ) -> Self {
        let bytes = records.start(lines.start)..records.start(lines.end);
        let search = packs.matcher.search_sifted(text, sifted, bytes);
        let before = |first| records.hiding().partition_point(|&line| line < first);
        let hiding = &records.hiding()[before(lines.start)..before(lines.end)];
        Self { packs, records, search, lines, hiding }
    }

    /// A line's position, and its candidates in order.
    pub fn next_line(&mut self) -> Option<(usize, Cow<'_, [Candidate]>)> {
        let Self { packs, records, .. } = *self;
        let sifted = self.search.peek().map(|inside| records.line_at(inside));
        let hiding = if packs.wants_every_record {
            self.lines.clone().next()
        } else {
            self.hiding.first().copied()
        };
        let index = sifted.into_iter().chain(hiding).min()?;
        self.lines.start = index + 1;
        while self.hiding.first().is_some_and(|&line| line <= index) {
            self.hiding = &self.hiding[1..];
        }
        let in_raw = if sifted == Some(index) { self.search.next_line()?.1 } else { &[] };
        let candidates = match records.get(index) {
            Some(record) => of_record(packs, record, in_raw).into(),
            None if records.is_joined(index) => Cow::Borrowed(&[][..]),
            None => in_raw.into(),
        };
        Some((index, candidates))
    }
}

fn of_record(packs: &PackSet, record: &Record, in_raw: &[Candidate]) -> Vec<Candidate> {
    let mut candidates = in_raw.to_vec();
    if !record.is_verbatim() || record.has_tags() {
        for part in 0..record.line_count() {
            let line = record.headed_line(part).unwrap_or(record.line(part).into());
            packs.matcher.add_candidates(&line, &mut candidates);
        }
        for layer in record.layers.iter().skip(1) {
            packs.matcher.add_candidates(&layer.text, &mut candidates);
        }
    }
    if record.level.is_some() || packs.wants_every_record {
        candidates.extend(&packs.for_each_record);
    }
    candidates.sort_unstable();
    candidates.dedup();
    candidates
}
