//! What has happened to a target, and the check of its folder.

use jiff::Timestamp;
use picket_core::finding::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Time};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimelineQuery {
    pub target: Option<String>,
    /// How far back to go: "24h" by default, and "7d" at most.
    pub within: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Timeline {
    #[schemars(with = "Time")]
    pub start: Timestamp,
    #[schemars(with = "Time")]
    pub end: Timestamp,
    /// Newest first, and 500 at most. An outage may have begun before `start`.
    pub entries: Vec<TimelineEntry>,
    /// Older entries were left out.
    pub cut: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct TimelineEntry {
    pub target: String,
    #[schemars(with = "Time")]
    pub time: Timestamp,
    pub kind: TimelineKind,
    /// One line. It may quote a log.
    pub summary: String,
    /// For an outage that is over.
    #[schemars(with = "Option<Time>")]
    pub ended: Option<Timestamp>,
    /// For an outage or a note.
    pub severity: Option<Severity>,
    /// The outage or the note itself, or the incident that an action was for.
    pub incident: Option<i64>,
    pub action: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TimelineKind {
    Starting,
    Running,
    Stopping,
    Outage,
    Maintenance,
    Action,
    Resources,
    Note,
    Config,
    Pack,
    Picket,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FolderCheckRequest {
    pub target: String,
}

#[derive(Serialize, JsonSchema)]
pub struct FolderCheck {
    pub target: String,
    /// Null if the target has no `root`, and so cannot be checked.
    pub root: Option<String>,
    /// A check is under way, and `latest` is the one before it.
    pub running: bool,
    pub latest: Option<FolderReport>,
}

#[derive(Serialize, JsonSchema)]
pub struct FolderReport {
    #[schemars(with = "Time")]
    pub began: Timestamp,
    pub duration_ms: u64,
    /// The worst 200.
    pub findings: Vec<Finding>,
    pub count: u64,
    /// Why the folder, or a part of it, was not checked. With any, a `count` of 0 is no good news.
    pub gaps: Vec<String>,
}
