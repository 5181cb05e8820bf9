//! What is kept of a run of findings.

use std::collections::BTreeSet;

use super::short_hash;
use crate::finding::{Finding, Severity};
use crate::text::clipped;

/// Of resources, and of players. Any more are not told apart.
pub(super) const MAX_AFFECTED: usize = 200;
const NAME_BYTES: usize = 80;

/// The first, the worst and the latest. Most incidents have one finding, so none is kept twice.
#[derive(Clone, Debug, PartialEq)]
pub struct Findings {
    /// None if it is the latest.
    pub first: Option<Finding>,
    /// None if it is the latest.
    pub worst: Option<Finding>,
    pub latest: Finding,
}

/// Whom the findings were about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scale {
    pub resources: BTreeSet<String>,
    /// Hashes of their names, since they are only counted.
    pub players: BTreeSet<String>,
}

impl Findings {
    pub fn of(finding: Finding) -> Self {
        Self { first: None, worst: None, latest: finding }
    }

    pub fn first(&self) -> &Finding {
        self.first.as_ref().unwrap_or(&self.latest)
    }

    /// The latest of those with the highest severity and rank.
    pub fn worst(&self) -> &Finding {
        self.worst.as_ref().unwrap_or(&self.latest)
    }

    pub(super) fn push(&mut self, finding: Finding) {
        let is_worst = weight(&finding) >= weight(self.worst());
        let before = std::mem::replace(&mut self.latest, finding);
        self.first.get_or_insert_with(|| before.clone());
        self.worst = if is_worst { None } else { self.worst.take().or(Some(before)) };
    }

    pub(super) fn extend(&mut self, later: &Self) {
        for finding in later.worst.iter().chain([&later.latest]) {
            self.push(finding.clone());
        }
    }
}

pub(super) fn weight(finding: &Finding) -> (Severity, u64) {
    (finding.severity, finding.hints.rank)
}

impl Scale {
    pub(super) fn add(&mut self, finding: &Finding) {
        if let Some(resource) = finding.fields.get("resource")
            && self.resources.len() < MAX_AFFECTED
            && !self.resources.contains(resource)
        {
            self.resources.insert(clipped(resource, NAME_BYTES));
        }
        if let Some(player) = finding.fields.get("player")
            && self.players.len() < MAX_AFFECTED
        {
            self.players.insert(short_hash(player));
        }
    }

    pub(super) fn extend(&mut self, other: &Self) {
        for (ours, theirs) in
            [(&mut self.resources, &other.resources), (&mut self.players, &other.players)]
        {
            for name in theirs {
                if ours.len() < MAX_AFFECTED {
                    ours.insert(name.clone());
                }
            }
        }
    }
}
