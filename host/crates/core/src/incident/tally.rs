//! Findings and reports on their way to the incidents.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Findings, IncidentKey, Scale};
use crate::finding::{Finding, Severity};
use crate::lines::StreamName;
use crate::redact::{Level, Redactor};
use crate::report::{Mended, Report};
use crate::time::Millis;

/// The limit for one commit. Nobody could read more matches than this as they scroll by.
const MAX_MATCHES: usize = 200;

/// A finding in brief, to mark its lines for a viewer.
#[derive(Clone)]
pub struct Match {
    pub incident: i64,
    pub target: String,
    pub name: StreamName,
    pub line: u64,
    pub covers: (u64, u64),
    pub pack: String,
    pub rule: String,
    pub severity: Severity,
    pub fallback: bool,
    pub summary: String,
    pub fields: BTreeMap<String, String>,
}

/// What waits to be saved, in order. Findings are counted up, so that a burst costs one write.
#[derive(Default)]
pub struct Tally {
    groups: Vec<FindingGroup>,
    steps: Vec<Step>,
    /// The groups that later findings may still join, which are those that no report has overtaken.
    positions: HashMap<IncidentKey, usize>,
    /// By target, the groups that each recovery would overtake.
    mendable: HashMap<(String, Mended), Vec<usize>>,
    /// Recoveries that no finding has followed, so that repeating them changes nothing.
    mended: HashSet<(String, Mended)>,
    /// The first few.
    matches: Vec<GroupedMatch>,
}

#[derive(Clone)]
pub(super) enum Step {
    /// A position in the groups.
    Findings(usize),
    Report(TargetReport),
    /// The packs have been told that this target's stop or start has overrun.
    Overran(String),
    /// This target has left the config.
    Removed(String),
}

#[derive(Clone)]
pub(super) struct TargetReport {
    pub target: String,
    pub pack: String,
    pub report: Report,
    pub is_from_line: bool,
}

/// Findings of one batch that belong to one incident.
#[derive(Clone)]
pub struct FindingGroup {
    pub key: IncidentKey,
    /// A finding that amends another is not counted.
    pub count: u64,
    pub first_seen: Millis,
    pub last_seen: Millis,
    pub findings: Findings,
    pub scale: Scale,
}

#[derive(Clone)]
struct GroupedMatch {
    group: usize,
    found: Match,
}

impl FindingGroup {
    pub(super) fn of(key: IncidentKey, finding: Finding, now: Millis) -> Self {
        let mut scale = Scale::default();
        scale.add(&finding);
        let count = u64::from(!finding.hints.amends);
        Self { key, count, first_seen: now, last_seen: now, findings: Findings::of(finding), scale }
    }
}

impl Tally {
    pub fn add(&mut self, target: &str, finding: Finding, now: Millis) {
        let key = IncidentKey::of(target, &finding);
        let position = self.positions.get(&key).copied().unwrap_or(self.groups.len());
        if finding.line > 0 && self.matches.len() < MAX_MATCHES {
            self.matches
                .push(GroupedMatch { group: position, found: Match::new(target, &finding) });
        }
        if let Some(group) = self.groups.get_mut(position) {
            group.count += u64::from(!finding.hints.amends);
            group.last_seen = now;
            group.scale.add(&finding);
            group.findings.push(finding);
            return;
        }
        for mended in Mended::all_that_end(&finding) {
            let entry = (target.to_owned(), mended);
            self.mended.remove(&entry);
            self.mendable.entry(entry).or_default().push(position);
        }
        self.positions.insert(key.clone(), position);
        self.groups.push(FindingGroup::of(key, finding, now));
        self.steps.push(Step::Findings(position));
    }

    pub fn report(&mut self, target: &str, pack: String, report: Report, is_from_line: bool) {
        match &report {
            Report::Recovered { what, .. } => {
                let entry = (target.to_owned(), what.clone());
                for position in self.mendable.remove(&entry).unwrap_or_default() {
                    self.positions.remove(&self.groups[position].key);
                }
                if !self.mended.insert(entry) {
                    return;
                }
            }
            Report::Phase { .. } => self.positions.retain(|key, _| key.target != target),
            Report::Progress => {}
        }
        self.steps.push(Step::Report(TargetReport {
            target: target.to_owned(),
            pack,
            report,
            is_from_line,
        }));
    }

    pub fn note_overrun(&mut self, target: &str) {
        self.steps.push(Step::Overran(target.to_owned()));
    }

    pub fn note_removal(&mut self, target: &str) {
        self.steps.push(Step::Removed(target.to_owned()));
    }

    /// A copy without the config's secrets, fit to be stored. The keys by which findings fold and
    /// recover stay as they are, since a password such as `mariadb` must not change those.
    pub fn masked(&self, redactor: &Redactor) -> Self {
        let mut masked = Self {
            groups: self.groups.clone(),
            steps: self.steps.clone(),
            matches: self.matches.clone(),
            ..Self::default()
        };
        for FindingGroup { findings, scale, .. } in &mut masked.groups {
            for finding in
                findings.first.iter_mut().chain(&mut findings.worst).chain([&mut findings.latest])
            {
                redactor.mask_finding(finding);
            }
            scale.resources = scale
                .resources
                .iter()
                .map(|name| redactor.redact(name, Level::ConfiguredOrCut))
                .collect();
        }
        for step in &mut masked.steps {
            match step {
                Step::Report(TargetReport {
                    report: Report::Recovered { summary, .. }, ..
                }) => redactor.mask_each(summary),
                Step::Report(TargetReport { report: Report::Phase { note, .. }, .. }) => {
                    redactor.mask_each([note])
                }
                _ => {}
            }
        }
        masked
    }

    pub fn groups(&self) -> &[FindingGroup] {
        &self.groups
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// `incidents` has the id that each group went to, if it went to one.
    pub(super) fn matches(&self, incidents: &[Option<i64>]) -> Vec<Match> {
        let linked = |GroupedMatch { group, found }: &GroupedMatch| {
            Some(Match { incident: incidents[*group]?, ..found.clone() })
        };
        self.matches.iter().filter_map(linked).collect()
    }

    /// Whether it has anything besides findings.
    pub fn has_reports(&self) -> bool {
        self.steps.len() > self.groups.len()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Match {
    fn new(target: &str, finding: &Finding) -> Self {
        Self {
            incident: 0,
            target: target.to_owned(),
            name: StreamName { source: finding.source.clone(), stream: finding.stream.clone() },
            line: finding.line,
            covers: finding.covers,
            pack: finding.pack.clone(),
            rule: finding.rule.clone(),
            severity: finding.severity,
            fallback: finding.fallback,
            summary: finding.summary.clone(),
            fields: finding.fields.clone(),
        }
    }
}
