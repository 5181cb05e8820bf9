//! Holds the latest findings back, so that one which amends another can take its place.

use std::collections::VecDeque;

use picket_core::finding::Finding;
use picket_core::probe::quoted_path;

/// More than one block of a log is likely to give before its questions are answered.
const MAX_HELD: usize = 4096;

#[derive(Default)]
pub struct Amendments {
    held: VecDeque<Finding>,
}

#[derive(Clone, Copy)]
pub enum Origin {
    /// It amends the latest finding of its kind.
    Log,
    /// Answers come in the order of their questions, so it amends the first that is not yet amended.
    Answer,
}

impl Amendments {
    /// Gives back a finding that has been held long enough.
    pub fn add(&mut self, finding: Finding, origin: Origin) -> Option<Finding> {
        match self.amended_by(&finding, origin) {
            Some(position) => amend(&mut self.held[position], finding),
            None => self.held.push_back(finding),
        }
        if self.held.len() > MAX_HELD { self.held.pop_front() } else { None }
    }

    pub fn take_all(&mut self) -> Vec<Finding> {
        self.held.drain(..).collect()
    }

    fn amended_by(&self, finding: &Finding, origin: Origin) -> Option<usize> {
        if !finding.hints.amends {
            return None;
        }
        let is_alike = |held: &Finding| {
            held.key == finding.key && held.rule == finding.rule && held.pack == finding.pack
        };
        let first = match origin {
            Origin::Log => None,
            Origin::Answer => {
                self.held.iter().position(|held| !held.hints.amends && is_alike(held))
            }
        };
        first.or_else(|| self.held.iter().rposition(is_alike))
    }
}

/// Whether no line of a log led to it.
pub fn is_of_folder(finding: &Finding) -> bool {
    finding.source.is_empty() || quoted_path(&finding.source).is_some()
}

/// An answer has no line of its own, so the finding stays at the line that it was found on.
fn amend(held: &mut Finding, amendment: Finding) {
    let earlier = std::mem::replace(held, amendment);
    if is_of_folder(&earlier) || !is_of_folder(held) {
        return;
    }
    let is_of_log = |source: &Option<String>| source.as_deref().and_then(quoted_path).is_none();
    if !held.evidence.iter().any(|quote| is_of_log(&quote.source)) {
        let lines = earlier.evidence.into_iter().filter(|quote| is_of_log(&quote.source));
        held.evidence.splice(..0, lines);
    }
    held.source = earlier.source;
    held.stream = earlier.stream;
    held.line = earlier.line;
    held.covers = earlier.covers;
    held.time = earlier.time;
}
