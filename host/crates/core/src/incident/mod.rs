//! Incidents: the findings of one rule with one key on one target, from the first until it is over.
//!
//! A batch's findings and reports are put in order in a [`Tally`]. The [`Lifecycle`] folds them into
//! incidents, and reviews each incident whenever it changes and at the time that it last asked for.
//! A review looks only at what is stored, so a restart in the middle of a wait loses nothing.
//!
//! `docs/incidents.md` gives the rules in an owner's words. They are tested on the real tables, in the
//! store's `lifecycle_tests`.

mod attention;
mod course;
mod disposition;
mod findings;
mod lifecycle;
mod mute;
mod table;
mod tally;
mod target_state;
mod wording;

pub use self::attention::{Attention, Due, Told, Unheard};
pub use self::course::{Course, Fix, Flapping, Previous};
pub use self::disposition::{Disposition, Handling, IncidentState, Resolution, Silence};
pub use self::findings::{Findings, Scale};
pub use self::lifecycle::{Folded, Lifecycle, Overrun};
pub use self::mute::Mute;
pub use self::table::{Edit, IncidentTable, Selection};
pub use self::tally::{FindingGroup, Match, Tally};
pub use self::target_state::{Maintenance, ReportedPhase, Restart, TargetState};
use crate::finding::{Finding, IncidentHints, Severity};
use crate::notice::{Cause, Notice};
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
    pub findings: Findings,
    pub scale: Scale,
    /// Where its latest unexplained line went.
    pub cluster: Option<u64>,
    /// The incident under which it is listed. That one is never itself listed under another.
    pub caused_by: Option<i64>,
    pub disposition: Disposition,
    pub attention: Attention,
    pub course: Course,
    /// When it next needs a review. None once nothing more can happen to it.
    pub review_at: Option<Millis>,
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

    pub fn is_open(&self) -> bool {
        !self.disposition.is_resolved()
    }

    /// The finding that supplies its text.
    pub fn worst(&self) -> &Finding {
        self.findings.worst()
    }

    /// The worst finding decides, so that a mild repeat cannot cut a lasting outage short.
    pub fn hints(&self) -> &IncidentHints {
        &self.worst().hints
    }

    /// Whether it waits for a recovery, so that quiet does not end it.
    pub fn is_lasting(&self) -> bool {
        self.hints().until_recovered || self.findings.latest.hints.until_recovered
    }

    /// Whether a pack raised it on hearing how this action had ended.
    pub fn tells_of_action(&self, action: i64) -> bool {
        let latest = &self.findings.latest;
        latest.line == 0 && latest.fields.get("action") == Some(&action.to_string())
    }

    /// What a message that is kept up to date says of it now.
    pub fn current_notice(&self, consequences: &[Incident], now: Millis) -> Notice {
        match self.disposition.resolution {
            // One that has only gone quiet may still need its advice.
            None | Some(Resolution::Quiet) => self.first_notice(consequences, now).1,
            Some(_) => wording::in_hindsight(self, consequences),
        }
    }

    /// Tells of it as it is now, to people who have had no notice of it by itself.
    pub fn first_notice(&self, consequences: &[Incident], now: Millis) -> (Cause, Notice) {
        wording::alarm(self, attention::News::Opened, consequences, now)
    }

    pub fn identity(&self) -> IncidentKey {
        IncidentKey { key: self.key.clone(), ..IncidentKey::of(&self.target, self.worst()) }
    }

    /// Equal for the same failure on any target and at any time. It holds no log text.
    fn fingerprint(&self) -> String {
        let worst = self.worst();
        short_hash(
            &serde_json::to_string(&(&worst.pack, &worst.rule, &self.key)).expect("plain data"),
        )
    }
}

fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}
