//! Clusters of unexplained lines.

use jiff::Timestamp;
use picket_core::finding::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Cluster {
    pub id: u64,
    #[schemars(with = "super::choices::ClusterState")]
    pub state: String,
    pub template: String,
    pub count: u64,
    pub severity: Severity,
    #[schemars(with = "Time")]
    pub first_seen: Timestamp,
    #[schemars(with = "Time")]
    pub last_seen: Timestamp,
    pub targets: Vec<String>,
    pub examples: Vec<String>,
    #[schemars(with = "super::choices::Inquiry")]
    pub inquiry: String,
    /// Why the last call gave no answer. An earlier `answer` stays.
    pub note: Option<String>,
    pub answer: Option<ModelAnswer>,
    /// The rule that was last drafted for a person to accept. A rule for noise is never one.
    pub draft: Option<Draft>,
    /// The rule that accepting the draft, or marking it as noise, put in the packs folder.
    pub rule: Option<ClusterRule>,
    /// Why marking it as noise made no rule, so that its lines still raise incidents.
    pub why_no_rule: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClusterRule {
    pub id: String,
    pub pattern: String,
    /// How many retained lines it matched when it was made.
    pub matched: u64,
    /// It only keeps the lines from counting as failures.
    pub noise: bool,
    /// It is at work now, on each target that has had these lines.
    pub running: bool,
    /// Why it is not.
    pub problem: Option<String>,
}

/// A model wrote all of its text.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ModelAnswer {
    pub model: String,
    pub call: i64,
    pub title: String,
    pub cause: String,
    pub advice: String,
    pub evidence: Vec<String>,
    pub actions: Vec<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    pub rule: String,
    pub pattern: String,
    pub toml: String,
    /// Retained lines that it was tried on.
    pub lines: u64,
    pub matched: u64,
    pub objection: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Clusters {
    pub clusters: Vec<Cluster>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClustersQuery {
    pub before: Option<u64>,
    pub limit: Option<u32>,
}
