//! Some lines of one log, each of which is unwrapped at most once.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use super::{Envelope, Format, Layer, Limit, MAX_RECORD_BYTES, Outline, Record};
use crate::lines::MAX_CONTEXT_BEFORE;

/// How many writers may be in the middle of a line at once.
const MAX_OPEN_LINES: usize = 16;
/// No syslog header is shorter.
const CONTINUATION_MARGIN: &str = "                    ";
/// How far from a line another can be that tells what it is. All of these are kept as context.
const NEAR_LINES: usize = MAX_CONTEXT_BEFORE as usize;

pub struct Records<'a> {
    text: &'a str,
    format: Format,
    /// Where each line starts, and then where the last ends.
    starts: Vec<usize>,
    slots: Vec<OnceLock<Slot<'a>>>,
    hiding: Vec<usize>,
    split_lines: Vec<SplitLine>,
    /// For each line, the tentative envelope that it bears out. Most blocks never need it.
    evidence: OnceLock<Vec<OnceLock<Option<Envelope>>>>,
}

enum Slot<'a> {
    Plain,
    Record(Box<Record<'a>>),
    /// Its text is in the record of a later line.
    Joined,
}

/// A line that its collector wrote in parts.
struct SplitLine {
    lane: u64,
    /// Those of its first and its latest part. None if its parts so far came before these lines.
    lines: Option<Range<usize>>,
    /// An earlier part is not in `text`.
    is_headless: bool,
    is_open: bool,
    text: String,
}

impl<'a> Records<'a> {
    /// Each line ends with `\n`. `open_lanes` is what [`Self::open_lanes`] gave for the first.
    pub fn new(text: &'a str, format: Format, open_lanes: &[u64]) -> Self {
        Self::outlined(text, Outline::of(text, format), format, open_lanes)
    }

    /// The same, for a text that has been outlined already.
    pub fn outlined(text: &'a str, outline: Outline, format: Format, open_lanes: &[u64]) -> Self {
        let Outline { starts, suspects } = outline;
        let mut records = Self {
            text,
            format,
            slots: std::iter::repeat_with(OnceLock::new).take(starts.len() - 1).collect(),
            starts,
            hiding: Vec::new(),
            split_lines: Vec::new(),
            evidence: OnceLock::new(),
        };
        records.unwrap_suspects(suspects, open_lanes);
        records
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Where the line starts in the text. The one after the last starts at its end.
    pub fn start(&self, line: usize) -> usize {
        self.starts[line]
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    pub fn raw(&self, line: usize) -> &'a str {
        &self.text[self.starts[line]..self.starts[line + 1] - 1]
    }

    /// None for a plain line, and for one that [is joined](Self::is_joined).
    pub fn get(&self, line: usize) -> Option<&Record<'a>> {
        match self.slots[line].get_or_init(|| self.unwrap(line)) {
            Slot::Record(record) => Some(record),
            Slot::Plain | Slot::Joined => None,
        }
    }

    /// Whether it is a part of a longer line. The record of the last part has the text of all.
    pub fn is_joined(&self, line: usize) -> bool {
        matches!(self.slots[line].get(), Some(Slot::Joined))
    }

    /// Whether it is the latest part of a line whose end has not come.
    pub fn is_unfinished(&self, line: usize) -> bool {
        let ends_here = |lines: &Range<usize>| lines.end == line + 1;
        let mut open = self.split_lines.iter().rev().take_while(|split| split.is_open);
        open.any(|split| split.lines.as_ref().is_some_and(ends_here))
    }

    /// In order, the lines whose records have a level, passed a limit, or hold text that a search of
    /// the raw line would not find.
    pub fn hiding(&self) -> &[usize] {
        &self.hiding
    }

    /// The first line that the records from this line on are made from.
    pub fn first_needed_by(&self, line: usize) -> usize {
        let needed = self.split_lines.iter().filter_map(|split| {
            split.lines.as_ref().filter(|lines| split.is_open || lines.end > line)
        });
        needed.map(|lines| lines.start).fold(line, usize::min)
    }

    /// The writers that are in the middle of a line just before this one.
    pub fn open_lanes(&self, line: usize) -> Vec<u64> {
        let spans = |split: &&SplitLine| match &split.lines {
            Some(lines) => {
                (split.is_headless || lines.start < line) && (split.is_open || lines.end > line)
            }
            None => true,
        };
        let mut lanes: Vec<u64> =
            self.split_lines.iter().filter(spans).map(|split| split.lane).collect();
        lanes.sort_unstable();
        lanes.dedup();
        lanes.truncate(MAX_OPEN_LINES);
        lanes
    }

    /// While a line is open any other may be its next part, so all are then unwrapped.
    fn unwrap_suspects(&mut self, suspects: Vec<usize>, open_lanes: &[u64]) {
        let mut open: Vec<SplitLine> =
            open_lanes.iter().copied().map(SplitLine::headless).collect();
        let mut suspects = suspects.into_iter();
        let mut next = 0;
        while let Some(line) = if open.is_empty() {
            suspects.find(|&line| line >= next)
        } else {
            (next < self.count()).then_some(next)
        } {
            next = line + 1;
            let mut record = self.outermost(line);
            let lane = record.lane.id();
            let earlier = open.iter().position(|split| split.lane == lane);
            if record.layers.is_empty() || earlier.is_none() && !record.is_part {
                let slot = self.complete(line, record);
                self.fill(line, slot);
                continue;
            }
            let mut split =
                earlier.map_or_else(|| SplitLine::new(lane), |index| open.remove(index));
            split.text.push_str(&record.message);
            split.lines.get_or_insert(line..line).end = line + 1;
            self.slots[line] = Slot::Joined.into();
            if record.is_part && split.text.len() <= MAX_RECORD_BYTES && open.len() < MAX_OPEN_LINES
            {
                open.push(split);
                continue;
            }
            if record.is_part && open.len() < MAX_OPEN_LINES {
                open.push(SplitLine::headless(lane));
            }
            record.limit = (split.text.len() > MAX_RECORD_BYTES).then_some(Limit::Size);
            self.join(SplitLine { is_open: false, ..split }, record);
        }
        for split in open {
            match split.lines.clone() {
                Some(lines) => self.join(split, self.outermost(lines.end - 1)),
                None => self.split_lines.push(split),
            }
        }
        self.hiding.sort();
    }

    fn join(&mut self, mut split: SplitLine, mut last_part: Record<'a>) {
        let line = split.lines.as_ref().map_or(0, |lines| lines.end - 1);
        last_part.message = Cow::Owned(std::mem::take(&mut split.text));
        last_part.is_broken |= split.is_headless || last_part.limit.is_some();
        self.slots[line] = self.complete(line, last_part).into();
        self.hiding.push(line);
        self.split_lines.push(split);
    }

    fn fill(&mut self, line: usize, slot: Slot<'a>) {
        if let Slot::Record(record) = &slot
            && (record.level.is_some() || record.limit.is_some() || !record.is_verbatim())
        {
            self.hiding.push(line);
        }
        self.slots[line] = slot.into();
    }

    fn unwrap(&self, line: usize) -> Slot<'a> {
        self.complete(line, self.outermost(line))
    }

    fn outermost(&self, line: usize) -> Record<'a> {
        let mut record = Record::bare(self.raw(line));
        record.peel(self.format, &|envelope| self.is_borne_out(envelope, line));
        record
    }

    fn complete(&self, line: usize, mut record: Record<'a>) -> Slot<'a> {
        if !record.layers.is_empty() {
            record.peel_inner(self.format, &|envelope| self.is_borne_out(envelope, line));
        } else if let Some(continuation) = self.continuation(line) {
            record = continuation;
        }
        record.finish().map_or(Slot::Plain, |record| Slot::Record(Box::new(record)))
    }

    fn continuation(&self, line: usize) -> Option<Record<'a>> {
        let has_margin = |line: usize| self.raw(line).starts_with(CONTINUATION_MARGIN);
        if !has_margin(line) {
            return None;
        }
        let first = (line.saturating_sub(NEAR_LINES)..line).rfind(|&line| !has_margin(line))?;
        self.get(first)?.continued_by(self.raw(line))
    }

    fn is_borne_out(&self, envelope: Envelope, line: usize) -> bool {
        let evidence = self.evidence.get_or_init(|| vec![OnceLock::new(); self.count()]);
        let mut near = line.saturating_sub(NEAR_LINES)..self.count().min(line + NEAR_LINES + 1);
        near.any(|line| *evidence[line].get_or_init(|| self.evidence_in(line)) == Some(envelope))
    }

    /// A line can show a tentative prefix to be a runner's, since a logger tags only a message's
    /// first line, and no whole record. So does concurrently's `[0]`.
    fn evidence_in(&self, line: usize) -> Option<Envelope> {
        let mut record = Record::bare(self.raw(line));
        record.peel(self.format, &|_| true).then_some(())?;
        record.peel_inner(self.format, &|_| true);
        let is_first_command =
            |layer: &Layer| layer.envelope == Envelope::Concurrently && !layer.is_tentative;
        if record.layers.iter().any(is_first_command) {
            return Some(Envelope::Concurrently);
        }
        let envelope = record.layers.iter().find(|layer| layer.is_tentative)?.envelope;
        let text = record.message.trim_start_matches([' ', '\t']);
        // A table pads its columns too, but mostly those of numbers.
        let is_indented = (record.message.starts_with("  ") || record.message.starts_with('\t'))
            && text.starts_with(|first: char| first.is_alphabetic() || "^~/".contains(first))
            && !text.contains(" | ");
        (is_indented || record.is_logged()).then_some(envelope)
    }
}

impl SplitLine {
    fn new(lane: u64) -> Self {
        Self { lane, lines: None, is_headless: false, is_open: true, text: String::new() }
    }

    fn headless(lane: u64) -> Self {
        Self { is_headless: true, ..Self::new(lane) }
    }
}
