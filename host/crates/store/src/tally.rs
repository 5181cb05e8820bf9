//! Findings on their way to an incident.

use std::collections::{BTreeMap, HashMap};

use picket_core::finding::{Finding, Severity};
use picket_core::lines::StreamName;
use picket_core::time::Millis;

use super::Incident;
use super::attention::Attention;

/// In one commit. Nobody can read more than this as it goes by.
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
    pub(super) groups: Vec<Incident>,
    positions: HashMap<[String; 4], usize>,
    /// The first few, with the positions of their groups.
    matches: Vec<(usize, Match)>,
}

impl Tally {
    pub fn add(&mut self, target: &str, finding: Finding, now: Millis) {
        let key = finding.incident_key();
        let identity = [target, &finding.pack, &finding.rule, &key].map(str::to_owned);
        let position = *self.positions.entry(identity).or_insert(self.groups.len());
        if finding.line > 0 && self.matches.len() < MAX_MATCHES {
            self.matches.push((position, Match::new(target, &finding)));
        }
        match self.groups.get_mut(position) {
            Some(group) => {
                group.severity = group.severity.max(finding.severity);
                (group.count, group.last_seen, group.latest) = (group.count + 1, now, finding);
            }
            None => self.groups.push(Incident {
                id: 0,
                target: target.to_owned(),
                key: Some(key),
                severity: finding.severity,
                count: 1,
                first_seen: now,
                last_seen: now,
                latest: finding,
                cluster: None,
                resolved: false,
                silenced_until: 0,
                attention: Attention::default(),
            }),
        }
    }

    /// `incidents` has the id that each group went to.
    pub(super) fn matches(&self, incidents: &[i64]) -> Vec<Match> {
        let linked =
            |(group, it): &(usize, Match)| Match { incident: incidents[*group], ..it.clone() };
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
