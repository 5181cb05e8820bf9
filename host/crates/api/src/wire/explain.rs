//! The trace of a line.

use std::collections::BTreeMap;

use picket_core::action::Class;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Finding;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainRequest {
    pub text: String,
    pub target: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LineTrace {
    pub target: String,
    /// The counts and the budgets are the daemon's.
    pub live: bool,
    /// As the rules saw them.
    pub lines: Vec<String>,
    pub triggers: Vec<Trigger>,
    pub findings: Vec<ExplainedFinding>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Trigger {
    pub pack: String,
    pub rule: Option<String>,
    pub line: u64,
    pub pattern: String,
    pub outcome: Fate,
    pub note: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExplainedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub shadow: bool,
    pub decisions: Vec<ExplainedDecision>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExplainedDecision {
    pub kind: String,
    pub args: BTreeMap<String, String>,
    pub class: Option<Class>,
    pub command: String,
    pub verdict: Verdict,
    pub why: String,
}

/// The outcome of a match.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Hit,
    Hidden,
    Disabled,
    Counted,
    Waiting,
    Cleared,
    Ignored,
    Excluded,
    Unused,
    Fault,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Run,
    DryRun,
    Ask,
    Escalate,
    Refuse,
    Skip,
    Wait,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["run", "dry-run", "ask", "escalate", "refuse", "skip", "wait"][self as usize]
    }
}

impl Fate {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
