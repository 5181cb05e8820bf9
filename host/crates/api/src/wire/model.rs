//! Questions to the model, and the record of its calls.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Time;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskRequest {
    pub question: String,
    pub conversation: Option<i64>,
    /// With no `conversation`, go on with the latest.
    #[serde(default, rename = "continue")]
    pub resume: bool,
}

/// A line of the streamed answer. The last is `answer` or `error`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum AskEvent {
    Start {
        model: String,
    },
    Text {
        text: String,
    },
    Tool {
        name: String,
        input: Value,
    },
    Answer {
        answer: String,
        model: String,
        conversation: i64,
        calls: Vec<i64>,
    },
    Error {
        error: String,
    },
    /// Sent during a silence. It also stands for a newer daemon's events.
    #[serde(other)]
    Waiting,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ModelStatus {
    pub provider: String,
    pub model: String,
    pub hour: ModelBudget,
    pub day: ModelBudget,
    pub last_error: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ModelBudget {
    pub calls: u64,
    pub max_calls: u64,
    pub tokens: u64,
    pub max_tokens: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ModelCall {
    pub id: i64,
    #[schemars(with = "Time")]
    pub time: Timestamp,
    pub purpose: String,
    pub model: String,
    #[schemars(with = "super::choices::CallOutcome")]
    pub outcome: String,
    pub tokens: u64,
    pub input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub error: Option<String>,
    /// The body, byte for byte. A list leaves out these two.
    pub request: Option<String>,
    pub reply: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ModelCalls {
    pub calls: Vec<ModelCall>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelCallsQuery {
    pub before: Option<i64>,
    pub limit: Option<u32>,
}
