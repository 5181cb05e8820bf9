//! The only thing that can be sent, and the only way to make one: through the redactor.

use picket_config::{Llm, Provider};
use picket_core::redact::{Level, Redactor};
use serde_json::Value;

use super::chat::{Prompt, ReplyPart, Turn};
use super::openai::Dialect;
use super::{anthropic, openai};

pub struct Request(String);

impl Request {
    pub fn new(
        llm: &Llm,
        dialect: &Dialect,
        redactor: &Redactor,
        mut prompt: Prompt,
        streamed: bool,
    ) -> Self {
        redact(&mut prompt, redactor);
        let body = match llm.provider {
            Provider::Anthropic => anthropic::body(llm, &prompt, streamed),
            Provider::OpenAi => openai::body(llm, dialect, &prompt, streamed),
        };
        Self(body.to_string())
    }

    pub fn body(&self) -> &str {
        &self.0
    }
}

/// Redacts the prompt before it becomes JSON, whose escapes would hide a secret.
fn redact(prompt: &mut Prompt, redactor: &Redactor) {
    // Every field is named, so that a new one cannot be overlooked.
    let Prompt { instructions, turns, schema, tools, must_answer: _ } = prompt;
    let mask = |text: &mut String| *text = redactor.redact(text, Level::Outgoing);
    mask(instructions);
    let schemas = schema.iter_mut().chain(tools.iter_mut().map(|tool| &mut tool.parameters));
    for schema in schemas {
        each_string(schema, &mask);
    }
    for turn in turns {
        match turn {
            Turn::User(text) => mask(text),
            Turn::Results(results) => {
                for result in results {
                    mask(&mut result.text);
                }
            }
            Turn::Model(parts) => {
                for part in parts {
                    match part {
                        ReplyPart::Text(text) => mask(text),
                        ReplyPart::Call(call) => each_string(&mut call.input, &mask),
                        // It only goes back to the provider that has just written it.
                        ReplyPart::Thinking(_) => {}
                    }
                }
            }
        }
    }
}

fn each_string(json: &mut Value, change: &impl Fn(&mut String)) {
    match json {
        Value::String(text) => change(text),
        Value::Array(items) => {
            for item in items {
                each_string(item, change);
            }
        }
        Value::Object(object) => {
            for value in object.values_mut() {
                each_string(value, change);
            }
        }
        _ => {}
    }
}
