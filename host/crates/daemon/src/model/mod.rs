//! Asks a language model. See `docs/model.md`.

mod anthropic;
mod ask;
mod budget;
mod chat;
mod gateway;
mod openai;
mod request;
mod schema;
#[cfg(test)]
mod tests;
mod transport;

use serde_json::Value;

pub use self::ask::{Answered, Inquiry, Library};
pub use self::budget::HOUR;
pub use self::chat::{Progress, Tool, ToolCall};
pub use self::gateway::Gateway;
pub use self::transport::Reach;

/// A question with one answer, which must be JSON of this schema.
pub struct Question {
    /// For the record, such as `cluster 7`.
    pub purpose: String,
    pub instructions: String,
    pub text: String,
    pub schema: Value,
}

pub struct ModelReply {
    /// It has been checked against the schema.
    pub json: Value,
    pub model: String,
    /// Its entry in the record of what was sent.
    pub call: i64,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    /// No model is configured, or a budget is spent. Nothing was sent.
    #[error("{0}")]
    NotAsked(String),
    /// It could not be reached, turned the request away, or did not finish.
    #[error("{0}")]
    Unavailable(String, Reach),
    /// A refusal, or a reply that was cut off or invalid. Asking again would cost the same.
    #[error("{0}")]
    Unusable(String),
}
