//! What has happened to a target besides its incidents and actions, and how it has measured.

use std::collections::BTreeSet;

use crate::report::Phase;
use crate::time::Millis;

const NAMES_TOLD: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub target: String,
    pub time: Millis,
    pub kind: ChangeKind,
    /// One line for people.
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChangeKind {
    Starting,
    Running,
    Stopping,
    Maintenance,
    Resources,
    Config,
    Pack,
    /// Picket itself started, so it saw nothing just before.
    Picket,
}

/// One reading of one of a target's metrics.
pub struct Sample {
    pub target: String,
    pub metric: &'static str,
    pub time: Millis,
    pub value: f64,
}

impl Change {
    pub fn new(target: &str, time: Millis, kind: ChangeKind, summary: impl Into<String>) -> Self {
        Self { target: target.to_owned(), time, kind, summary: summary.into() }
    }

    pub fn of_phase(target: &str, time: Millis, phase: Phase, note: &str) -> Self {
        let (kind, what) = match phase {
            Phase::Starting => (ChangeKind::Starting, "The server began to start"),
            Phase::Running => (ChangeKind::Running, "The server finished starting"),
            Phase::Stopping => (ChangeKind::Stopping, "The server began a planned stop"),
        };
        let summary = if note.is_empty() { what.to_owned() } else { format!("{what}: {note}") };
        Self::new(target, time, kind, summary)
    }

    /// Compares two lists of running resources. None if they are the same.
    pub fn of_resources(
        target: &str,
        time: Millis,
        before: &BTreeSet<String>,
        after: &BTreeSet<String>,
    ) -> Option<Self> {
        let told = |verb: &str, names: Vec<&str>| {
            let shown = names[..names.len().min(NAMES_TOLD)].join(", ");
            match names.len() {
                0 => None,
                1..=NAMES_TOLD => Some(format!("{shown} {verb}")),
                count => Some(format!("{shown} and {} more {verb}", count - NAMES_TOLD)),
            }
        };
        let parts = [
            told("started", after.difference(before).map(String::as_str).collect()),
            told("stopped", before.difference(after).map(String::as_str).collect()),
        ];
        let summary = parts.into_iter().flatten().reduce(|first, second| first + "; " + &second)?;
        Some(Self::new(target, time, ChangeKind::Resources, summary))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_resources_names_a_few_and_counts_the_rest() {
        let summary = |before: &str, after: &str| {
            let names = |list: &str| list.split(' ').map(str::to_owned).collect();
            Change::of_resources("rp", 0, &names(before), &names(after)).map(|found| found.summary)
        };
        assert_eq!(summary("a b", "b a"), None);
        assert_eq!(summary("a b", "a c").unwrap(), "c started; b stopped");
        assert_eq!(summary("z", "a b c d e f g z").unwrap(), "a, b, c, d, e and 2 more started");
    }
}
