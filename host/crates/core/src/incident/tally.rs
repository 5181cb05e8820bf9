//! Findings on their way to an incident.

use std::collections::{BTreeMap, HashMap};

use super::IncidentKey;
use crate::finding::{Finding, Severity};
use crate::lines::StreamName;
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

/// Findings that wait to be saved, already counted up, so that a burst costs one write.
#[derive(Default)]
pub struct Tally {
    groups: Vec<FindingGroup>,
    positions: HashMap<IncidentKey, usize>,
    /// The first few.
    matches: Vec<GroupedMatch>,
}

/// The findings of one batch that belong to one incident.
pub struct FindingGroup {
    pub key: IncidentKey,
    /// The worst of them.
    pub severity: Severity,
    pub count: u64,
    pub first_seen: Millis,
    pub last_seen: Millis,
    pub latest: Finding,
}

struct GroupedMatch {
    group: usize,
    found: Match,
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
            group.severity = group.severity.max(finding.severity);
            group.count += 1;
            group.last_seen = now;
            group.latest = finding;
        } else {
            self.positions.insert(key.clone(), position);
            self.groups.push(FindingGroup {
                key,
                severity: finding.severity,
                count: 1,
                first_seen: now,
                last_seen: now,
                latest: finding,
            });
        }
    }

    pub fn groups(&self) -> &[FindingGroup] {
        &self.groups
    }

    /// `incidents` has the id that each group went to.
    pub(super) fn matches(&self, incidents: &[i64]) -> Vec<Match> {
        let linked = |GroupedMatch { group, found }: &GroupedMatch| Match {
            incident: incidents[*group],
            ..found.clone()
        };
        self.matches.iter().map(linked).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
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
