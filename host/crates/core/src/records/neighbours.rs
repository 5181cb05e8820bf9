//! The lines before and after one line, as its own writer wrote them.

use std::borrow::Cow;

use super::lane::Lane;
use super::{Record, Records};

/// How many lines of other writers are passed over in all, after which a trace is taken to be over.
pub const MAX_PASSED_LINES: usize = 500;
/// How far a writer's next line is looked for, to tell that another's has come inside its trace.
const LOOK_AHEAD: usize = 8;

/// One line of a message.
#[derive(Clone, Copy)]
pub struct Line<'r> {
    /// The position of its raw line.
    pub index: usize,
    /// Its position in its record's message.
    pub part: usize,
    pub text: &'r str,
    /// None for a plain line.
    pub record: Option<&'r Record<'r>>,
}

pub struct Neighbours<'r> {
    records: &'r Records<'r>,
    origin: Line<'r>,
    latest: Line<'r>,
    /// The raw line that was looked at last.
    index: usize,
    is_forward: bool,
    /// Every raw line counts, and counts once.
    is_raw: bool,
    is_indented: bool,
    passed: usize,
    /// How many more raw lines may be looked at.
    reach: usize,
    is_closed: bool,
}

#[derive(PartialEq)]
enum Relation {
    Own,
    /// Another writer's, which may be telling of the same failure.
    Related,
    Foreign,
    /// A record that is complete in itself.
    Barrier,
}

impl<'r> Line<'r> {
    pub fn headed(&self) -> Option<Cow<'r, str>> {
        self.record?.headed_line(self.part)
    }

    fn lane(&self) -> Lane {
        self.record.map_or_else(Lane::default, |record| record.lane)
    }

    fn logged(&self) -> Option<&'r Record<'r>> {
        self.record.filter(|record| record.is_logged())
    }

    fn is_indented(&self) -> bool {
        self.text.starts_with([' ', '\t'])
    }
}

impl<'r> Records<'r> {
    pub fn line(&'r self, index: usize, part: usize) -> Line<'r> {
        let record = self.get(index);
        let text = record.map_or_else(|| self.raw(index), |record| record.line(part));
        Line { index, part, text, record }
    }

    pub fn after(&'r self, line: Line<'r>) -> Neighbours<'r> {
        Neighbours::new(self, line, true, usize::MAX)
    }

    /// Newest first, from among this many raw lines.
    pub fn before(&'r self, line: Line<'r>, reach: usize) -> Neighbours<'r> {
        Neighbours::new(self, line, false, reach)
    }
}

impl<'r> Neighbours<'r> {
    fn new(records: &'r Records<'r>, origin: Line<'r>, is_forward: bool, reach: usize) -> Self {
        Self {
            records,
            origin,
            latest: origin,
            index: origin.index,
            is_forward,
            is_raw: false,
            is_indented: origin.is_indented(),
            passed: 0,
            reach,
            is_closed: false,
        }
    }

    /// Gives one line for each raw line instead, whoever wrote it.
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }

    /// Gives no line at all.
    pub fn none(self) -> Self {
        Self { is_raw: true, is_closed: true, ..self }
    }

    /// Whether no line that is still to be written can be another of these.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn step(&self, index: usize) -> Option<usize> {
        if self.is_forward {
            Some(index + 1).filter(|&next| next < self.records.count())
        } else {
            index.checked_sub(1)
        }
    }

    fn next_in_record(&self) -> Option<Line<'r>> {
        let Line { index, part, record, .. } = self.latest;
        let part = if self.is_forward { part + 1 } else { part.checked_sub(1)? };
        (part < record?.line_count()).then(|| self.records.line(index, part))
    }

    /// The line of this raw line's message that is nearest.
    fn nearest(&self, index: usize) -> Line<'r> {
        let last = self.records.get(index).map_or(0, |record| record.line_count() - 1);
        self.records.line(index, if self.is_forward || self.is_raw { 0 } else { last })
    }

    fn relation(&self, other: Line) -> Relation {
        let own_lane = self.origin.lane();
        let lane = other.lane();
        if self.records.is_joined(other.index) {
            return Relation::Foreign;
        }
        match (self.origin.logged(), other.logged()) {
            (None, Some(_)) => Relation::Foreign,
            (Some(_), _) if lane != own_lane => Relation::Foreign,
            // A program may hand its logger a trace line by line.
            (Some(own), Some(other)) if other.line_count() == 1 && other.level == own.level => {
                Relation::Own
            }
            (Some(_), None) if self.is_forward && other.is_indented() => Relation::Own,
            (Some(_), _) => Relation::Barrier,
            (None, None) if lane == own_lane => Relation::Own,
            (None, None) if lane.is_around(own_lane) && other.is_indented() => {
                // It goes on from the line above it.
                if self.follows_another_writer(other) { Relation::Foreign } else { Relation::Own }
            }
            (None, None) if lane.is_around(own_lane) || own_lane.is_around(lane) => {
                Relation::Related
            }
            (None, None) if lane.is_related_to(own_lane) => Relation::Related,
            (None, None) => Relation::Foreign,
        }
    }

    fn follows_another_writer(&self, line: Line) -> bool {
        if self.is_forward {
            return self.latest.index + 1 != line.index;
        }
        let above = (line.index.saturating_sub(self.reach)..line.index).rev();
        let writer = (above.filter_map(|index| self.records.get(index)))
            .find(|record| record.lane != line.lane() || record.is_logged());
        writer.is_some_and(|record| record.lane != self.origin.lane())
    }

    /// Whether a related line is part of a trace of its own, or has come in the middle of one.
    fn is_in_the_way(&self, related: Line) -> bool {
        let ahead = std::iter::successors(self.step(related.index), |&index| self.step(index));
        let mut ahead = ahead.take(LOOK_AHEAD).map(|index| self.nearest(index));
        related.is_indented()
            || ahead
                .find(|line| line.lane() == self.origin.lane() && line.logged().is_none())
                .is_some_and(|own| self.is_indented || own.is_indented())
    }
}

impl<'r> Iterator for Neighbours<'r> {
    type Item = Line<'r>;

    fn next(&mut self) -> Option<Line<'r>> {
        if !self.is_raw {
            if let Some(line) = self.next_in_record() {
                self.latest = line;
                return Some(line);
            }
            self.is_closed |= self.origin.logged().is_some_and(|record| record.line_count() > 1);
        }
        while !self.is_closed && self.reach > 0 {
            let index = self.step(self.index)?;
            let line = self.nearest(index);
            let relation = if self.is_raw { Relation::Own } else { self.relation(line) };
            if relation == Relation::Own && self.is_forward && self.records.is_unfinished(index) {
                self.is_closed = self.records.count() - index > MAX_PASSED_LINES;
                return None;
            }
            self.index = index;
            self.reach -= 1;
            match relation {
                Relation::Barrier => self.is_closed = true,
                Relation::Own => {
                    self.is_indented = line.is_indented();
                    self.latest = line;
                    return Some(line);
                }
                Relation::Related if !self.is_in_the_way(line) => {
                    self.latest = line;
                    return Some(line);
                }
                Relation::Related | Relation::Foreign => {
                    self.passed += 1;
                    self.is_closed = self.passed == MAX_PASSED_LINES;
                }
            }
        }
        None
    }
}
