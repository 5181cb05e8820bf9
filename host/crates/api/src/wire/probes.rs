//! Packs' probes, and the record of what they asked.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    pub name: String,
    /// The pack's own reason for it.
    pub description: String,
    #[schemars(with = "super::choices::ProbeKind")]
    pub kind: String,
    /// What it does, in full.
    pub does: String,
    /// None if it is asked only on demand.
    pub every_ms: Option<u64>,
    /// What a `[[grant]]` lists in `probes` to allow it.
    pub right: String,
    pub granted: bool,
}

/// The questions of one probe about one subject that ended in the same way.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProbeUse {
    pub target: String,
    pub pack: String,
    pub probe: String,
    /// What was done, such as `read server.cfg`.
    pub subject: String,
    #[schemars(with = "super::choices::ProbeOutcome")]
    pub outcome: String,
    /// The latest reason, if it was not answered.
    pub why: String,
    pub count: u64,
    pub bytes: u64,
    #[schemars(with = "Time")]
    pub first: Timestamp,
    #[schemars(with = "Time")]
    pub last: Timestamp,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProbeUses {
    pub uses: Vec<ProbeUse>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeUsesQuery {
    pub target: Option<String>,
    pub limit: Option<u32>,
}
