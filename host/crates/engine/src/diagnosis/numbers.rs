//! Turns a stream's running numbers into those of its files.
//!
//! A pack may quote a line long after it was read, so this outlasts the lines themselves.

use picket_core::lines::Numbering;

/// Each rotation starts a run, and so does each turn between a file and the one before it.
const MAX_RUNS: usize = 128;

#[derive(Clone, Default)]
pub struct LineNumbers {
    /// Oldest first.
    pub runs: Vec<NumberedRun>,
}

/// Lines whose numbers follow on.
#[derive(Clone, Copy)]
pub struct NumberedRun {
    /// The running number of the first.
    pub start: u64,
    pub numbering: Numbering,
}

impl LineNumbers {
    /// Says how the lines from this running number on are numbered.
    pub(super) fn note(&mut self, start: u64, numbering: Numbering) {
        if self.of(start) != numbering {
            self.runs.push(NumberedRun { start, numbering });
            self.runs.drain(..self.runs.len().saturating_sub(MAX_RUNS));
        }
    }

    pub(super) fn of(&self, line: u64) -> Numbering {
        let run = self.runs.iter().rfind(|run| run.start <= line);
        run.map_or(Numbering::Unknown, |run| run.numbering.after(line - run.start))
    }
}

#[cfg(test)]
mod tests {
    use Numbering::{InFile, Unknown};

    use super::*;

    #[test]
    fn a_line_keeps_its_number_until_its_run_is_forgotten() {
        let mut numbers = LineNumbers::default();
        for line in 10..1000 {
            numbers.note(line, InFile(5000 + line));
        }
        numbers.note(1000, Unknown);
        numbers.note(1005, InFile(1));
        let found = [9, 10, 999, 1004, 1006].map(|line| numbers.of(line));
        assert_eq!(found, [Unknown, InFile(5010), InFile(5999), Unknown, InFile(2)]);
        for line in 2000..2000 + MAX_RUNS as u64 {
            numbers.note(line, InFile(1));
        }
        assert_eq!([1006, 2000].map(|line| numbers.of(line)), [Unknown, InFile(1)]);
    }
}
