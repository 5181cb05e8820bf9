//! All that is known of one incident.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Activity, Decider, Headline, Incident, Offer, TimelineEntry};

#[derive(Serialize, JsonSchema)]
pub struct Story {
    pub incident: Incident,
    /// Its findings over time, for at least the last hour and at most the last 7 days.
    pub activity: Activity,
    /// The incident that explains it.
    pub cause: Option<Headline>,
    /// The worst 20 of those that it explains.
    pub consequences: Vec<Headline>,
    pub consequence_count: usize,
    /// The last 20 changes to its target in the 30 minutes before it began, newest first.
    pub before: Vec<TimelineEntry>,
    /// What its pack quoted from files under the target's `root`.
    pub source_lines: Vec<SourceLine>,
    /// The latest 100 that were asked for on its account, newest first.
    pub actions: Vec<Action>,
    /// Empty once it has ended.
    pub fixes: Vec<Fix>,
    pub acknowledged_by: Option<Decider>,
    pub silenced_by: Option<Decider>,
    /// The person who resolved it, if one did.
    pub closed_by: Option<Decider>,
}

#[derive(Serialize, JsonSchema)]
pub struct SourceLine {
    /// From the target's `root`.
    pub file: String,
    pub line: Option<u64>,
    pub text: String,
}

/// An action that the incident's rule proposed, or that was tried for it.
#[derive(Serialize, JsonSchema)]
pub struct Fix {
    #[serde(flatten)]
    pub offer: Offer,
    pub reason: String,
    /// The latest action that asked for the same.
    pub action: Option<i64>,
    /// Send it to ask for this fix. It works once. Null if there is an objection.
    pub digest: Option<String>,
    /// Why the caller cannot ask for it now.
    pub objection: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FixRequest {
    /// That of one of the story's `fixes`.
    pub digest: String,
}
