//! Redacts JSON string by string, since its escapes would hide a secret.

use serde_json::Value;

use super::{MASK, Redactor, mask_across, names};
use crate::redact::Level;

impl Redactor {
    pub fn outgoing_json(&self, json: Value) -> Value {
        redacted(json, self)
    }
}

fn redacted(json: Value, redactor: &Redactor) -> Value {
    match json {
        Value::String(text) => redactor.redact(&text, Level::Outgoing).into(),
        Value::Array(mut items) => {
            mask_lines_across(&mut items);
            items.into_iter().map(|item| redacted(item, redactor)).collect()
        }
        Value::Object(object) => {
            let entry =
                |(key, value): (String, Value)| match (key.as_str(), redacted(value, redactor)) {
                    ("fields" | "args", Value::Object(pairs)) => (
                        key,
                        pairs
                            .into_iter()
                            .map(|(name, value)| by_name(name, value, redactor))
                            .collect(),
                    ),
                    (_, value) => (key, value),
                };
            object.into_iter().map(entry).collect()
        }
        other => other,
    }
}

/// A line is a string, or a record with a `text`.
fn mask_lines_across(items: &mut [Value]) {
    mask_across(items.iter_mut().filter_map(|item| {
        let line = if item.is_object() { item.get_mut("text")? } else { item };
        if let Value::String(text) = line { Some(text) } else { None }
    }));
}

/// A captured value may show what it is only by its name, as `license` and `password` do.
fn by_name(name: String, value: Value, redactor: &Redactor) -> (String, Value) {
    if names::holds_a_secret(&name) && value.as_str().is_some_and(|text| text.contains(' ')) {
        // Read as a pair, it would end at its first blank.
        return (redactor.redact(&name, Level::Outgoing), MASK.into());
    }
    let pair =
        value.as_str().map(|text| redactor.redact(&format!("{name}:{text}"), Level::Outgoing));
    let masked = pair.and_then(|pair| Some(pair.strip_prefix(&name)?.strip_prefix(':')?.into()));
    (redactor.redact(&name, Level::Outgoing), masked.unwrap_or(value))
}
