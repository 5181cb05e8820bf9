//! Clusters of unexplained lines.

use jiff::Timestamp;
use picket_core::finding::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Cluster {
    pub id: u64,
    /// `open`, `noise` or `learned`.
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
    /// `unasked`, `asking`, `answered` or `unanswered`.
    pub inquiry: String,
    /// Why the last call gave no answer.
    pub note: Option<String>,
    pub answer: Option<ModelAnswer>,
    pub draft: Option<Draft>,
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
