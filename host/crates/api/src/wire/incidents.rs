//! Incidents, in full and as lists show them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use picket_core::finding::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Diagnosis, Evidence, Time};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Incident {
    pub id: i64,
    pub target: String,
    pub count: u64,
    #[schemars(with = "Time")]
    pub first_seen: Timestamp,
    #[schemars(with = "Time")]
    pub last_seen: Timestamp,
    pub key: Option<String>,
    #[serde(flatten)]
    pub progress: Progress,
    /// The action that mended it.
    pub mended_by: Option<i64>,
    /// What its pack said when it recovered.
    pub all_clear: Option<String>,
    /// The resources that its findings named, 200 at most.
    pub resources: Vec<String>,
    /// How many different players its findings named, counted up to 200.
    pub players: usize,
    /// For an unexplained line, the cluster that it went to.
    pub cluster: Option<u64>,
    /// From its worst finding, or the latest of those that are equally bad.
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// Its first finding, if that says something other than the worst does.
    pub first: Option<Occurrence>,
    /// Its latest finding, likewise.
    pub latest: Option<Occurrence>,
}

/// What has become of an incident.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    #[schemars(with = "super::choices::IncidentState")]
    pub state: String,
    #[schemars(with = "Option<Time>")]
    pub silenced_until: Option<Timestamp>,
    /// It is `silenced` because a mute covers it.
    pub muted: bool,
    /// It keeps recovering and coming back, or did so until it ended.
    pub flapping: bool,
    /// What ended it: `recovery`, `action`, `quiet` or `person`.
    #[schemars(with = "Option<super::choices::Resolution>")]
    pub resolved_by: Option<String>,
    #[schemars(with = "Option<Time>")]
    pub resolved_at: Option<Timestamp>,
    /// How long it lasted, once it has ended. The quiet that ended it does not count.
    pub duration_ms: Option<u64>,
    /// The incident that explains it, under which it is listed and not told.
    pub caused_by: Option<i64>,
}

/// One of an incident's findings.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Occurrence {
    pub severity: Severity,
    pub summary: String,
    pub evidence: Vec<Evidence>,
}

/// As much of an incident as a line in a list shows.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Headline {
    pub id: i64,
    pub target: String,
    pub severity: Severity,
    pub summary: String,
    pub pack: String,
    pub rule: String,
    pub fallback: bool,
    pub count: u64,
    #[schemars(with = "Time")]
    pub last_seen: Timestamp,
    #[serde(flatten)]
    pub progress: Progress,
}

/// An incident, with those that are listed under it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    #[serde(flatten)]
    pub headline: Headline,
    /// The worst of them.
    pub consequences: Vec<Headline>,
    pub consequence_count: usize,
}

/// Consequences are only listed under their causes, and are in neither count.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct IncidentOverview {
    /// How many are open or acknowledged.
    pub open: u64,
    /// How many more have not ended, but are silenced or muted.
    pub silenced: u64,
    /// The worst 10 of the open ones.
    pub worst: Vec<Trouble>,
    /// The last 3 that ended within a day.
    pub ended: Vec<Trouble>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Incidents {
    pub incidents: Vec<Incident>,
    /// The `cursor` of the next page, if there is one.
    pub next: Option<String>,
    /// How many fit, on all pages together. Null unless it was asked for.
    pub total: Option<usize>,
}

/// The latest come first in both.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IncidentOrder {
    FirstSeen,
    LastSeen,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IncidentsQuery {
    pub target: Option<String>,
    #[schemars(with = "Option<super::choices::IncidentState>")]
    pub state: Option<String>,
    /// With false, those in any state but `resolved`.
    pub resolved: Option<bool>,
    pub min_severity: Option<Severity>,
    /// `RULE` in any pack, or `PACK/RULE`.
    pub rule: Option<String>,
    /// Words that must all be in its text, in any letter case.
    pub q: Option<String>,
    /// Those that were seen, or still open, at or after this time: RFC 3339, or a length such as "2h".
    pub since: Option<String>,
    /// Only the consequences of this incident.
    pub caused_by: Option<i64>,
    /// With false, those that have a `caused_by` are left out.
    pub consequences: Option<bool>,
    /// `first-seen` unless given.
    pub order: Option<IncidentOrder>,
    /// With true, the answer has a `total`.
    pub total: Option<bool>,
    /// The `next` of the page before, in the same order.
    pub cursor: Option<String>,
    /// Only those with lower ids.
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Silence {
    /// Such as "2h". "0s" ends a silence.
    pub duration: String,
}

impl Progress {
    pub fn has_ended(&self) -> bool {
        self.resolved_by.is_some()
    }

    pub fn is_silenced(&self) -> bool {
        self.state == "silenced"
    }
}

impl Headline {
    /// What is open and worst sorts first, then what is silenced, and then what ended last.
    fn place(&self) -> impl Ord + use<> {
        let Self { progress, .. } = self;
        let severity = (!progress.has_ended()).then_some(self.severity);
        let time = progress.resolved_at.unwrap_or(self.last_seen);
        (progress.has_ended(), progress.is_silenced(), Reverse((severity, time, self.id)))
    }
}

impl From<&Incident> for Headline {
    fn from(incident: &Incident) -> Self {
        let diagnosis = &incident.diagnosis;
        Self {
            id: incident.id,
            target: incident.target.clone(),
            severity: diagnosis.severity,
            summary: diagnosis.summary.clone(),
            pack: diagnosis.pack.clone(),
            rule: diagnosis.rule.clone(),
            fallback: diagnosis.fallback,
            count: incident.count,
            last_seen: incident.last_seen,
            progress: incident.progress.clone(),
        }
    }
}

impl Trouble {
    /// Puts each consequence under its cause, and what is open and worst first. One whose cause is
    /// not among them stands alone.
    pub fn arrange(incidents: &[Incident]) -> Vec<Self> {
        let mut headlines: Vec<Headline> = incidents.iter().map(Headline::from).collect();
        headlines.sort_by_key(Headline::place);
        let causes = headlines.iter().filter(|headline| headline.progress.caused_by.is_none());
        let causes: HashSet<i64> = causes.map(|headline| headline.id).collect();
        let mut under: HashMap<i64, Vec<Headline>> = HashMap::new();
        let mut leaders = Vec::new();
        for headline in headlines {
            match headline.progress.caused_by.filter(|cause| causes.contains(cause)) {
                Some(cause) => under.entry(cause).or_default().push(headline),
                None => leaders.push(headline),
            }
        }
        let trouble = |headline: Headline| {
            let consequences = under.remove(&headline.id).unwrap_or_default();
            Self { headline, consequence_count: consequences.len(), consequences }
        };
        leaders.into_iter().map(trouble).collect()
    }
}
