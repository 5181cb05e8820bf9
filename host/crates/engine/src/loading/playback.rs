//! What the steps of an inline test gave, and what became of its incidents.

use std::collections::{HashMap, HashSet};

use picket_core::finding::Finding;
use picket_core::report::{Mended, Report};

use crate::diagnosis::{Outcome, PlacedReport};

#[derive(Default)]
pub struct Playback {
    pub findings: Vec<Finding>,
    pub reports: Vec<PlacedReport>,
    history: Vec<(Moment, Happening)>,
}

/// A place in a test's steps. Findings can be held back for merging, so they come out of order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    /// The number of the latest line.
    pub line: u64,
    /// The step's number if it is a wait or a signal, and otherwise 0.
    pub step: usize,
}

/// A position in `reports` or `findings`. At one moment reports come first, so a finding stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Happening {
    Report(usize),
    Finding(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct IncidentId<'a> {
    rule: &'a str,
    key: &'a str,
}

/// The state of a test's incidents after its last step.
#[derive(Default)]
pub(super) struct Incidents<'a> {
    /// With the subject of each.
    open: HashMap<IncidentId<'a>, Option<&'a str>>,
    by_subject: HashMap<&'a str, HashSet<IncidentId<'a>>>,
    all_clears: HashMap<IncidentId<'a>, Option<&'a str>>,
}

impl Playback {
    /// `moment` is None for what lines gave, since each of those names its line.
    pub(super) fn add(&mut self, outcome: Outcome, moment: Option<Moment>) {
        let at = |line| moment.unwrap_or(Moment { line, step: 0 });
        for finding in outcome.findings {
            self.history.push((at(finding.line), Happening::Finding(self.findings.len())));
            self.findings.push(finding);
        }
        for placed in outcome.reports {
            self.history.push((at(placed.line), Happening::Report(self.reports.len())));
            self.reports.push(placed);
        }
    }

    pub(super) fn incidents(&self) -> Incidents<'_> {
        let mut history = self.history.clone();
        history.sort_unstable();
        let mut incidents = Incidents::default();
        for (_, happening) in history {
            match happening {
                Happening::Finding(at) => incidents.raise(&self.findings[at]),
                Happening::Report(at) => incidents.recover(&self.reports[at].report),
            }
        }
        incidents
    }
}

impl<'a> Incidents<'a> {
    pub fn has_ended(&self, finding: &'a Finding) -> bool {
        !self.open.contains_key(&IncidentId::of(finding))
    }

    pub fn all_clear(&self, finding: &'a Finding) -> Option<&'a str> {
        *self.all_clears.get(&IncidentId::of(finding))?
    }

    fn raise(&mut self, finding: &'a Finding) {
        let id = IncidentId::of(finding);
        let subject = finding.hints.about.as_deref();
        self.all_clears.remove(&id);
        self.open.insert(id, subject);
        if let Some(subject) = subject {
            self.by_subject.entry(subject).or_default().insert(id);
        }
    }

    fn recover(&mut self, report: &'a Report) {
        let Report::Recovered { what, summary } = report else { return };
        let mut ended = Vec::new();
        let subject = match what {
            Mended::Incident { rule, key, .. } => {
                let id = IncidentId { rule, key };
                ended.push(id);
                self.open.get(&id).copied().flatten()
            }
            Mended::Subject(subject) => Some(subject.as_str()),
        };
        // Incidents about one subject recover together.
        if let Some(subject) = subject {
            ended.extend(self.by_subject.remove(subject).unwrap_or_default());
        }
        for id in ended {
            if self.open.remove(&id).is_some() {
                self.all_clears.insert(id, summary.as_deref());
            }
        }
    }
}

impl<'a> IncidentId<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self { rule: &finding.rule, key: &finding.key }
    }
}
