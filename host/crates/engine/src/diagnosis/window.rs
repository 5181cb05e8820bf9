//! The lines of one stream that are still needed.

use std::ops::Range;

use picket_core::lines::{Block, Written};
use picket_core::records::{Format, MAX_PASSED_LINES, Outline, Records};
use picket_core::time::Millis;

use crate::packs::Pack;

/// Records can be long, and the context is saved with each commit.
const MAX_CONTEXT_BYTES: usize = 1 << 20;

/// Recent lines, for context, followed by lines that have not been decided yet.
///
/// A hit that waits for its context is not kept as such: its line stays undecided, and is
/// matched again later. So a reload or a restart has no half-done work to hand over.
#[derive(Clone, Default)]
pub struct Window {
    pub text: String,
    /// Where in `text` the undecided lines start.
    pub undecided: usize,
    pub decided_lines: u64,
    broken: Vec<usize>,
    /// The reads that still have undecided lines.
    reads: Vec<Read>,
    /// The writers that were in the middle of a line where `text` starts.
    open_lanes: Vec<u64>,
}

/// How far a window's lines have been decided, and what is still needed of those.
pub struct Progress {
    /// Offsets in the text.
    kept: usize,
    undecided: usize,
    decided_lines: u64,
    open_lanes: Vec<u64>,
}

/// Lines that came together. A restart forgets that they were live, as they no longer are.
#[derive(Clone, Copy)]
pub struct Read {
    end: usize,
    /// When diagnosis got them, from which their waits are timed.
    pub came: Millis,
    pub written: Written,
}

impl Window {
    pub fn append(&mut self, block: Block, written: Written, now: Millis) {
        self.broken.extend(block.broken.iter().map(|start| start + self.text.len()));
        self.text.push_str(&block.text);
        self.reads.push(Read { end: self.text.len(), came: now, written });
    }

    pub fn is_whole(&self, line_start: usize) -> bool {
        self.broken.binary_search(&line_start).is_err()
    }

    pub fn read_at(&self, line_start: usize) -> Read {
        self.reads[self.reads.partition_point(|read| read.end <= line_start)]
    }

    /// Splits undecided lines by the reads that brought them.
    pub fn reads_of(&self, lines: Range<usize>) -> impl Iterator<Item = (Range<usize>, Read)> {
        let mut start = lines.start;
        std::iter::from_fn(move || {
            let read = (start < lines.end).then(|| self.read_at(start))?;
            let part = start..read.end.min(lines.end);
            start = part.end;
            Some((part, read))
        })
    }

    /// When the first undecided line came.
    pub fn waiting_since(&self) -> Option<Millis> {
        Some(self.reads.first()?.came)
    }

    /// The earliest time that a hit on an undecided line can be given.
    pub fn earliest_undecided(&self) -> Option<Millis> {
        self.reads.first().map(|read| read.written.time().unwrap_or(read.came))
    }

    pub fn forget_what_was_live(&mut self) {
        for read in &mut self.reads {
            read.written = Written::Unknown;
        }
    }

    pub fn records(&self, outline: Outline, format: Format) -> Records<'_> {
        Records::outlined(&self.text, outline, format, &self.open_lanes)
    }

    /// For when the lines of its records before this one have been decided.
    pub fn progress(&self, records: &Records, undecided: usize) -> Progress {
        let context = undecided.saturating_sub(Pack::MAX_BEFORE as usize);
        let parts =
            records.first_needed_by(undecided).max(undecided.saturating_sub(MAX_PASSED_LINES));
        let end = records.start(undecided);
        let fits = |&line: &usize| end - records.start(line) <= MAX_CONTEXT_BYTES;
        let kept = (context.min(parts)..undecided).find(fits).unwrap_or(undecided);
        Progress {
            kept: records.start(kept),
            undecided: end,
            decided_lines: self.decided_lines
                + (undecided - records.line_at(self.undecided)) as u64,
            open_lanes: records.open_lanes(kept),
        }
    }

    /// Takes lines as decided, and forgets those too old to be needed.
    pub fn decide(&mut self, progress: Progress) {
        let Progress { kept, undecided, decided_lines, open_lanes } = progress;
        self.decided_lines = decided_lines;
        self.undecided = undecided;
        self.open_lanes = open_lanes;
        self.broken.retain(|&start| start >= undecided);
        self.reads.retain(|read| read.end > undecided);
        self.forget(kept);
    }

    /// Forgets all the decided lines.
    pub fn forget_context(&mut self, format: Format) {
        let records = Records::new(&self.text, format, &self.open_lanes);
        let open_lanes = records.open_lanes(records.line_at(self.undecided));
        drop(records);
        self.open_lanes = open_lanes;
        self.forget(self.undecided);
    }

    fn forget(&mut self, forgotten: usize) {
        self.text.drain(..forgotten);
        self.undecided -= forgotten;
        for start in &mut self.broken {
            *start -= forgotten;
        }
        for read in &mut self.reads {
            read.end -= forgotten;
        }
    }
}

/// What a restart keeps of a [`Window`].
pub struct WindowSnapshot {
    pub text: String,
    pub undecided: usize,
    pub decided_lines: u64,
    /// Where in `text` the lines start that are not whole.
    pub broken: Vec<usize>,
    pub reads: Vec<ReadSnapshot>,
    pub open_lanes: Vec<u64>,
}

pub struct ReadSnapshot {
    pub end: usize,
    pub came: Millis,
}

impl Window {
    pub fn snapshot(&self) -> WindowSnapshot {
        let read = |read: &Read| ReadSnapshot { end: read.end, came: read.came };
        WindowSnapshot {
            text: self.text.clone(),
            undecided: self.undecided,
            decided_lines: self.decided_lines,
            broken: self.broken.clone(),
            reads: self.reads.iter().map(read).collect(),
            open_lanes: self.open_lanes.clone(),
        }
    }

    pub fn restore(snapshot: WindowSnapshot) -> Self {
        let WindowSnapshot { text, undecided, decided_lines, broken, reads, open_lanes } = snapshot;
        let read = |ReadSnapshot { end, came }| Read { end, came, written: Written::Unknown };
        Self {
            text,
            undecided,
            decided_lines,
            broken,
            reads: reads.into_iter().map(read).collect(),
            open_lanes,
        }
    }
}
