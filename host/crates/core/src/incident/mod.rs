//! Incidents: the findings of one rule with one key on one target, for as long as they keep coming.
//!
//! A batch's findings are counted up in a `tally`. `folding` adds each group of them to an incident,
//! `attention` says whether that is news, and `wording` makes the notice. What people have said about
//! an incident is its `disposition`, from which alone its state is computed.

mod attention;
mod disposition;
mod folding;
mod tally;
#[cfg(test)]
mod tests;
mod wording;

pub use self::attention::{Attention, Told};
pub use self::disposition::{Disposition, Handling, IncidentState, Resolution, Silence};
pub use self::folding::{Folded, IncidentTable, OVER_AFTER, fold};
pub use self::tally::{FindingGroup, Match, Tally};
use crate::finding::{Finding, Severity};
use crate::principal::Principal;
use crate::time::Millis;

#[derive(Clone, Debug, PartialEq)]
pub struct Incident {
    /// 0 until it is saved.
    pub id: i64,
    pub target: String,
    /// None if it gathers the keys beyond its rule's limit.
    pub key: Option<String>,
    /// The worst so far.
    pub severity: Severity,
    pub count: u64,
    pub first_seen: Millis,
    pub last_seen: Millis,
    pub latest: Finding,
    /// Where its latest unexplained line went.
    pub cluster: Option<u64>,
    pub disposition: Disposition,
    pub attention: Attention,
}

/// Findings that agree in all of this belong to one incident.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IncidentKey {
    pub target: String,
    pub pack: String,
    pub rule: String,
    /// None stands for all the keys beyond the rule's limit.
    pub key: Option<String>,
}

impl IncidentKey {
    pub fn of(target: &str, finding: &Finding) -> Self {
        Self {
            target: target.to_owned(),
            pack: finding.pack.clone(),
            rule: finding.rule.clone(),
            key: Some(finding.incident_key()),
        }
    }
}

impl Incident {
    pub fn state(&self, now: Millis) -> IncidentState {
        self.disposition.state(now)
    }

    /// False if nothing changed, since a resolved incident stays as it was.
    pub fn handle(&mut self, handling: Handling, by: Principal) -> bool {
        if self.disposition.is_resolved() {
            return false;
        }
        match handling {
            Handling::Acknowledge => self.disposition.acknowledged_by = Some(by),
            Handling::SilenceUntil(until) => {
                self.disposition.silence = Some(Silence { until, by });
                // An incident that outlasts its silence must be heard of again.
                self.disposition.acknowledged_by = None;
                self.attention.reminders = 0;
            }
            Handling::Resolve => self.disposition.resolution = Some(Resolution::Person(by)),
        }
        true
    }
}
