//! Gathers the lines around a hit.

use crate::contract::types::{Trace, Trigger};
use crate::packs::Pack;

/// The most context that is gathered on each side of a hit.
const MAX_BYTES: usize = 64 * 1024;
const MAX_BLANK_RUN: usize = 2;

pub struct After<'a> {
    pub lines: Vec<&'a str>,
    pub trace_length: usize,
    pub rest: Rest,
}

/// Whether lines that have not come yet belong to a hit.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rest {
    #[default]
    None,
    Possible,
    /// Nothing shows that more will come, but its trace could still begin or resume.
    Traceable,
    /// Its trace has begun and not ended, or its last line announces more.
    Expected,
}

pub fn before(earlier: &str, wanted: u32) -> Vec<String> {
    let newest_first = within_bytes(earlier.rsplit_terminator('\n').take(wanted as usize));
    let mut lines: Vec<String> = newest_first.map(str::to_owned).collect();
    lines.reverse();
    lines
}

/// `in_time` is asked before each line of a trace, and ends the trace if it says no.
pub fn after<'a>(
    hit: &str,
    later: &'a str,
    trigger: &Trigger,
    pack: &Pack,
    mut in_time: impl FnMut(&str) -> bool,
) -> After<'a> {
    let mut tracer = trigger.trace.map(|trace| Tracer { trace, pack, ended: false });
    let mut after = After { lines: Vec::new(), trace_length: 0, rest: Rest::None };
    let mut bytes = 0;
    let mut later = later.split_terminator('\n');
    loop {
        let taken = after.lines.len();
        let satisfied = tracer.is_none() && taken >= trigger.after as usize;
        if satisfied || taken == Pack::MAX_AFTER || bytes > MAX_BYTES {
            break;
        }
        let Some(line) = later.next() else {
            let last = after.lines[..after.trace_length].last();
            let announces_more = last.unwrap_or(&hit).trim_end().ends_with([':', '{', '[', '(']);
            after.rest = match tracer {
                Some(tracer) if announces_more || last.is_some() && !tracer.ended => Rest::Expected,
                Some(_) => Rest::Traceable,
                None => Rest::Possible,
            };
            break;
        };
        after.lines.push(line);
        bytes += line.len();
        if line.trim().is_empty() {
            tracer.take_if(|_| taken - after.trace_length >= MAX_BLANK_RUN);
        } else if tracer
            .as_mut()
            .is_some_and(|tracer| in_time(line) && tracer.takes(line, after.trace_length))
        {
            after.trace_length = taken + 1;
            tracer.take_if(|tracer| tracer.ended && tracer.trace.resumes.is_none());
        } else {
            tracer = None;
        }
    }
    after.lines.truncate(after.trace_length.max(trigger.after as usize));
    after
}

struct Tracer<'a> {
    trace: Trace,
    pack: &'a Pack,
    ended: bool,
}

impl Tracer<'_> {
    fn takes(&mut self, line: &str, length: usize) -> bool {
        let matches = |id: Option<u32>| id.is_some_and(|id| self.pack.pattern(id).is_match(line));
        let Trace { starts, continues, ends, resumes } = self.trace;
        let (going_on, ending) = match (length, self.ended) {
            (0, _) => (starts.or(Some(continues)), None),
            (_, false) => (Some(continues), ends),
            (_, true) => (resumes, None),
        };
        self.ended = !matches(going_on);
        !self.ended || matches(ending)
    }
}

fn within_bytes<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
    let mut bytes = 0;
    lines.take_while(move |line| {
        bytes += line.len();
        bytes <= MAX_BYTES
    })
}
