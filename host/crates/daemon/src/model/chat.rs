//! Prompts and replies, in no provider's terms.

use serde_json::Value;

#[derive(Clone, Default)]
pub struct Prompt {
    pub instructions: String,
    pub turns: Vec<Turn>,
    pub schema: Option<Value>,
    pub tools: Vec<Tool>,
    /// The tools stay declared, as earlier turns name them.
    pub must_answer: bool,
}

#[derive(Clone)]
pub enum Turn {
    User(String),
    Model(Vec<ReplyPart>),
    Results(Vec<ToolResult>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReplyPart {
    Text(String),
    Call(ToolCall),
    /// Signed by the provider, which wants it back as it was.
    Thinking(Value),
}

#[derive(Clone)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub input: Value,
}

#[derive(Clone)]
pub struct ToolResult {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

#[derive(Debug, PartialEq)]
pub struct Reply {
    pub parts: Vec<ReplyPart>,
    pub stop: Stop,
    /// Input and output tokens.
    pub usage: Option<(u32, u32)>,
}

#[derive(Debug, PartialEq)]
pub enum Stop {
    Finished,
    CutOff,
    Refused,
    /// By the provider's name for it. Such a reply is not to be used.
    Other(String),
}

/// What the person who asked sees while they wait.
pub enum Progress {
    Text(String),
    Reading(ToolCall),
}

/// Builds from a stream the JSON that the provider would have sent in one piece.
pub trait Assembly: Send {
    /// Gives any new text of the answer.
    fn take(&mut self, event: &Value) -> Option<String>;
    /// None if the stream ended early.
    fn finish(&mut self) -> Option<Value>;
}

impl Reply {
    pub fn text(&self) -> String {
        text_of(&self.parts)
    }
}

pub fn text_of(parts: &[ReplyPart]) -> String {
    parts
        .iter()
        .filter_map(|part| if let ReplyPart::Text(text) = part { Some(&**text) } else { None })
        .collect()
}

pub fn calls_in(parts: &[ReplyPart]) -> impl Iterator<Item = &ToolCall> {
    parts.iter().filter_map(|part| if let ReplyPart::Call(call) = part { Some(call) } else { None })
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn count(value: &Value) -> Option<u32> {
    value.as_u64().map(|number| number.try_into().unwrap_or(u32::MAX))
}

/// A tool's arguments. Broken ones are kept as text, which the tool then refuses.
pub fn arguments(text: &str) -> Value {
    let text = if text.trim().is_empty() { "{}" } else { text };
    let parsed = serde_json::from_str(text).ok().filter(Value::is_object);
    parsed.unwrap_or_else(|| serde_json::json!({ "invalid_json": text }))
}
