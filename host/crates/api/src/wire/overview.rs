//! How each target is doing, and what needs a person.

use jiff::Timestamp;
use picket_core::finding::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Headline, Time};

/// The worst come first. Only `well` is good news.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    Critical,
    Failing,
    Unknown,
    Warning,
    Stopped,
    Starting,
    Maintenance,
    Well,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TargetCondition {
    pub target: String,
    pub condition: Condition,
    /// One line. It may quote a log.
    pub reason: String,
    /// The incident that the reason comes from, which may be acknowledged, silenced or muted.
    pub incident: Option<Headline>,
    /// How many of its warnings, errors and criticals have not ended, without consequences.
    pub open: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Need {
    /// It stays the same for as long as this is listed, and no other has it.
    pub key: String,
    pub kind: NeedKind,
    pub severity: Severity,
    /// A target, or `watch/ID`. Null for what concerns Picket itself.
    pub target: Option<String>,
    pub title: String,
    /// The cause, or what to do.
    pub detail: Option<String>,
    pub incident: Option<i64>,
    pub action: Option<i64>,
    #[schemars(with = "Option<Time>")]
    pub since: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NeedKind {
    Incident,
    Approval,
    Escalation,
    UnknownOutcome,
    Connector,
    Log,
    Watch,
    Pack,
    Error,
    Channel,
    Heartbeat,
}

impl Condition {
    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::Failing => "failing",
            Self::Unknown => "unknown",
            Self::Warning => "warning",
            Self::Stopped => "stopped",
            Self::Starting => "starting",
            Self::Maintenance => "maintenance",
            Self::Well => "well",
        }
    }
}
