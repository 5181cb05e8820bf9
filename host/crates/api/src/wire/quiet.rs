//! What keeps a target quiet: its phase, maintenance and mutes.

use jiff::Timestamp;
use picket_core::incident;
use picket_core::principal::Principal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Time, timestamp};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TargetState {
    pub target: String,
    /// Null until a pack has reported one.
    pub phase: Option<Phase>,
    pub maintenance: Option<Maintenance>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Phase {
    #[schemars(with = "super::choices::PhaseName")]
    pub name: String,
    /// Such as "stopped by Ana". It may be empty.
    pub note: String,
    #[schemars(with = "Time")]
    pub since: Timestamp,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Maintenance {
    #[schemars(with = "Time")]
    pub since: Timestamp,
    #[schemars(with = "Time")]
    pub until: Timestamp,
    pub by: Decider,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MaintenanceRequest {
    pub target: String,
    /// Such as "30m", and a day at most. "0s" ends it.
    pub duration: String,
}

/// Who made a decision.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Decider {
    /// A user's name, or such as `operator`.
    pub actor: String,
    /// Such as `token` or `dashboard`.
    #[schemars(with = "super::choices::Via")]
    pub via: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Mute {
    pub id: i64,
    pub target: String,
    /// `RULE` in any pack, or `PACK/RULE`.
    pub rule: Option<String>,
    pub resource: Option<String>,
    #[schemars(with = "Time")]
    pub since: Timestamp,
    pub by: Decider,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Mutes {
    pub mutes: Vec<Mute>,
}

/// It has either `incident`, or `target` with `rule`, `resource` or both.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MuteRequest {
    /// Mutes this incident's rule on its target, and only for its resource if it has just one.
    pub incident: Option<i64>,
    /// With `incident`, mutes all of its rule, or all of its resource.
    pub whole: Option<Whole>,
    pub target: Option<String>,
    pub rule: Option<String>,
    pub resource: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Whole {
    Rule,
    Resource,
}

impl From<Principal> for Decider {
    fn from(Principal { actor, via }: Principal) -> Self {
        Self { actor: actor.to_string(), via: via.name().to_owned() }
    }
}

impl From<incident::Maintenance> for Maintenance {
    fn from(incident::Maintenance { since, until, by }: incident::Maintenance) -> Self {
        Self { since: timestamp(since), until: timestamp(until), by: by.into() }
    }
}
