//! What the daemon is doing.

use std::collections::BTreeMap;

use picket_core::diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Action, Channel, Heartbeat, IncidentOverview, ModelStatus, Need, TargetCondition, TargetState,
};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub version: String,
    pub ready: bool,
    pub banner: Option<String>,
    pub public_url: Option<String>,
    pub targets: Vec<String>,
    /// Something is watched, all of it is known to be well, and nothing needs a person.
    pub all_well: bool,
    /// One for each target, the worst first.
    pub conditions: Vec<TargetCondition>,
    /// What needs a person now, the most pressing first.
    pub needs: Vec<Need>,
    /// How many more incidents and unknown outcomes do.
    pub needs_left_out: usize,
    pub incidents: IncidentOverview,
    /// One for each target.
    pub target_states: Vec<TargetState>,
    /// How many mutes there are.
    pub mutes: usize,
    pub sources: Vec<Source>,
    pub connectors: Vec<Connector>,
    pub channels: Vec<Channel>,
    /// None if the config has none.
    pub heartbeat: Option<Heartbeat>,
    pub model: Option<ModelStatus>,
    /// How many approvals are waiting.
    pub approvals: usize,
    pub escalations: Vec<Action>,
    pub stopped: Vec<Stopped>,
    /// False while the audit cannot be written.
    pub can_act: bool,
    pub dry_run: Vec<String>,
    pub shed_proposals: u64,
    pub unclustered: u64,
    /// Those that were too large or too deep to unwrap, and were read as plain text.
    #[serde(default)]
    pub refused_records: u64,
    pub packs: Vec<Pack>,
    /// Null for a user who is limited to targets.
    pub packs_folder: Option<PacksFolder>,
    pub loading: Vec<String>,
    pub errors: Vec<Diagnostic>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PacksFolder {
    pub path: String,
    pub exists: bool,
}

/// What Picket was told to stop, and so leaves alone.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Stopped {
    pub target: String,
    pub subject: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub target: String,
    pub name: String,
    #[schemars(with = "super::choices::SourceState")]
    pub state: String,
    pub error: Option<String>,
    pub lines: u64,
    /// How often lines may have been lost, since the log was first followed.
    #[serde(default)]
    pub gaps: u64,
    /// A few words on how it stands, such as how many files match.
    #[serde(default)]
    pub note: Option<String>,
    /// Of a pattern's files or a label's containers, those being read. One that is failing is
    /// listed as a source instead.
    #[serde(default)]
    pub members: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Connector {
    pub target: String,
    pub name: String,
    #[schemars(with = "super::choices::ConnectorState")]
    pub state: String,
    pub error: Option<String>,
    pub metrics: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pack {
    pub name: String,
    pub version: String,
    /// None for a built-in.
    pub file: Option<String>,
    pub trusted: bool,
    pub replaces: Option<String>,
    pub shadow: bool,
    /// The kinds of action that its rules may propose.
    pub requests: Vec<String>,
    /// Those of them that it may run unasked.
    pub grants: Vec<String>,
    pub probes: Vec<super::Probe>,
    /// What to do, if any of its probes is not granted.
    pub how_to_grant: Option<String>,
    #[schemars(with = "super::choices::PackState")]
    pub state: String,
    /// The targets on which it is in quarantine.
    pub quarantined_on: Vec<String>,
    /// The targets on which it is in the slow lane, and so runs behind the other packs.
    pub slow_on: Vec<String>,
    pub rules: usize,
    pub events: u64,
    pub busy_ms: u64,
    pub shed: u64,
    pub faults: u64,
    pub last_fault: Option<String>,
}
