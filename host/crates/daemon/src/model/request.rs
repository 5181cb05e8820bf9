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

/// Before it is JSON, whose escapes would hide a secret from the redactor.
fn redact(prompt: &mut Prompt, redactor: &Redactor) {
    // Every field is named, so that a new one cannot be overlooked.
    let Prompt { instructions, turns, schema, tools, must_answer: _ } = prompt;
    let mask = |text: &mut String| *text = redactor.redact(text, Level::Outgoing);
    mask(instructions);
    let schemas = schema.iter_mut().chain(tools.iter_mut().map(|tool| &mut tool.parameters));
    schemas.for_each(|it| each_string(it, &mask));
    for turn in turns {
        match turn {
            Turn::User(text) => mask(text),
            Turn::Results(results) => results.iter_mut().for_each(|it| mask(&mut it.text)),
            Turn::Model(parts) => parts.iter_mut().for_each(|part| match part {
                ReplyPart::Text(text) => mask(text),
                ReplyPart::Call(call) => each_string(&mut call.input, &mask),
                // It only goes back to the provider that has just written it.
                ReplyPart::Thinking(_) => {}
            }),
        }
    }
}

fn each_string(json: &mut Value, change: &impl Fn(&mut String)) {
    match json {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|it| each_string(it, change)),
        Value::Object(object) => object.values_mut().for_each(|it| each_string(it, change)),
        _ => {}
    }
}
