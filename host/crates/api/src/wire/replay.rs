//! What `picket replay --json` prints, and what packs in shadow have found.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Diagnosis, Time, Verdict, What};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Replayed {
    Incident(ReplayedIncident),
    Action(ReplayedAction),
    ActionAdded(ReplayedAction),
    ActionRemoved(ReplayedAction),
    /// Each number is how many more there are.
    RuleChanged {
        target: String,
        pack: String,
        rule: String,
        incidents: i64,
        findings: i64,
    },
    Summary(ReplaySummary),
}

#[derive(Serialize)]
pub struct Moment {
    /// Since the input's start.
    pub elapsed_ms: u64,
    /// None for a log file, whose stamps may have no date or zone.
    pub time: Option<Timestamp>,
}

#[derive(Serialize)]
pub struct ReplayedIncident {
    pub id: i64,
    pub target: String,
    pub count: u64,
    pub first_seen: Moment,
    pub last_seen: Moment,
    /// Of its latest finding, in a log file.
    pub line: Option<u64>,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
}

#[derive(Serialize)]
pub struct ReplayedAction {
    #[serde(flatten)]
    pub what: What,
    pub verdict: Verdict,
    pub why: String,
    /// As the audit would have them.
    pub events: Vec<String>,
    pub state: String,
    pub note: String,
    #[serde(flatten)]
    pub at: Moment,
    /// In a log file.
    pub line: Option<u64>,
    pub evidence: Vec<String>,
}

#[derive(Serialize)]
pub struct ReplaySummary {
    pub summary: String,
    pub lines: u64,
    /// `timestamps`, `paced` or `recorded`.
    pub clock: &'static str,
    pub elapsed_ms: u64,
    /// With `--against`, these two are how many more there are.
    pub incidents: i64,
    pub verdicts: BTreeMap<Verdict, i64>,
    /// The targets whose start retention has removed, with where each now starts.
    pub cut: BTreeMap<String, Timestamp>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Shadowed {
    pub target: String,
    pub count: u64,
    #[schemars(with = "Time")]
    pub first_seen: Timestamp,
    #[schemars(with = "Time")]
    pub last_seen: Timestamp,
    pub key: String,
    /// From its latest finding.
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Shadow {
    pub findings: Vec<Shadowed>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShadowQuery {
    pub target: Option<String>,
}
