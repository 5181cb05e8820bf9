//! Something that a person or an agent should be told. Plain data, not yet redacted.

use serde::{Deserialize, Serialize};

use crate::finding::Severity;

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub event: Topic,
    pub severity: Severity,
    /// A target's name, `watch/ID`, or `task/ID`.
    pub target: String,
    /// One line.
    pub title: String,
    /// Paragraphs, the most useful first.
    pub details: Vec<String>,
    /// Log lines, oldest first.
    pub lines: Vec<String>,
    /// Whose watch or task it is about.
    pub owner: Option<Owner>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Incident,
    /// An incident is over.
    Recovery,
    /// What is new at a server's start.
    Boot,
    /// The last day in brief.
    Digest,
    Approval,
    Escalation,
    /// A model has said what an unexplained failure may be.
    Explanation,
    /// A watch's pattern matched.
    Match,
    /// A watched process ended, or could not start.
    Exit,
    /// A task's attempt failed, and another is scheduled.
    Retry,
    TaskFailed,
    /// A task completed, or was killed.
    TaskEnded,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owner {
    /// It was asked for with the agent's token.
    pub agent: bool,
    pub session_key: Option<String>,
    /// The channels that it named, if any.
    pub channels: Vec<String>,
}

impl Cause {
    /// What a summary of several incidents has for a rule. A real rule's name has a slash.
    pub const SUMMARY: &str = "summary";

    pub fn is_summary(&self) -> bool {
        matches!(self, Self::Incident { rule: Some(rule), .. } if rule == Self::SUMMARY)
    }

    pub fn is_repeat(&self) -> bool {
        matches!(self, Self::Incident { is_repeat: true, .. })
    }

    /// All the incidents that the notice tells of.
    pub fn incidents(&self) -> Vec<i64> {
        match self {
            Self::Incident { id, others, .. } => [&[*id], &others[..]].concat(),
            _ => Vec::new(),
        }
    }
}

impl Notice {
    /// What it is sent and shed by. An approval counts as critical, since it expires.
    pub fn priority(&self) -> Severity {
        if self.event == Topic::Approval { Severity::Critical } else { self.severity }
    }
}

/// What a notice is about, where that bears on its delivery.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cause {
    #[default]
    Other,
    Incident {
        id: i64,
        /// As `PACK/RULE`. None if it is unexplained.
        rule: Option<String>,
        /// The further incidents that the notice tells of.
        others: Vec<i64>,
        /// Equal for the same news on different targets.
        likeness: Option<String>,
        /// It only says that the trouble has grown, or goes on.
        is_repeat: bool,
    },
    Action {
        id: i64,
    },
    /// A watch's.
    Match {
        label: String,
    },
}
