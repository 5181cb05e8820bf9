//! The lines of one stream that are still needed.

use std::ops::Range;

use memchr::memrchr_iter;
use picket_core::lines::{Block, Written};
use picket_core::time::Millis;

use crate::packs::Pack;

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

    /// When the first and the last undecided line came.
    pub fn waiting_since(&self) -> Option<(Millis, Millis)> {
        Some((self.reads.first()?.came, self.reads.last()?.came))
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

    /// Takes the lines before `offset` as decided, and forgets those too old to be context.
    pub fn decide_up_to(&mut self, offset: usize, decided_lines: u64) {
        self.decided_lines = decided_lines;
        self.undecided = offset;
        self.broken.retain(|&start| start >= offset);
        self.reads.retain(|read| read.end > offset);
        self.keep_context(Pack::MAX_BEFORE as usize);
    }

    /// Forgets all but this many of the decided lines.
    pub fn keep_context(&mut self, lines: usize) {
        let mut line_ends = memrchr_iter(b'\n', &self.text.as_bytes()[..self.undecided]);
        let forgotten = line_ends.nth(lines).map_or(0, |end| end + 1);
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
        }
    }

    pub fn restore(snapshot: WindowSnapshot) -> Self {
        let WindowSnapshot { text, undecided, decided_lines, broken, reads } = snapshot;
        let read = |ReadSnapshot { end, came }| Read { end, came, written: Written::Unknown };
        Self {
            text,
            undecided,
            decided_lines,
            broken,
            reads: reads.into_iter().map(read).collect(),
        }
    }
}
