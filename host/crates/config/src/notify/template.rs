//! A webhook's own body. Its shape is a table in the config, and a notice's values only ever fill
//! that table's strings, so no text can add a key or end a string.

use std::sync::LazyLock;

use picket_core::diagnostic::{Diagnostic, suggest};
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::{Document, Spanned};

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{(?<name>[\w.-]+)\}").expect("a valid regex"));

#[derive(Clone, Debug, PartialEq)]
pub struct BodyTemplate(pub(super) Value);

impl BodyTemplate {
    /// What may stand in braces.
    pub const NAMES: [&str; 18] = [
        "headline",
        "text",
        "markdown",
        "id",
        "time",
        "event",
        "severity",
        "target",
        "also_on",
        "title",
        "details",
        "lines",
        "incident",
        "incidents",
        "action",
        "link",
        "folded",
        "folded_titles",
    ];

    pub(super) fn check(
        written: &Spanned<Map<String, Value>>,
        document: &Document,
    ) -> Result<Self, Diagnostic> {
        let mut shape = Value::Object(written.get_ref().clone());
        let mut names = Vec::new();
        each_string(&mut shape, &mut |text| {
            let found = PLACEHOLDER.captures_iter(text).filter_map(|found| found.name("name"));
            names.extend(found.map(|name| name.as_str().to_owned()));
            text.into()
        });
        if let Some(unknown) = names.iter().find(|name| !Self::NAMES.contains(&name.as_str())) {
            let message = format!("a notice has no `{unknown}`");
            return Err(document.error_at(written, message, suggest(unknown, Self::NAMES)));
        }
        if names.is_empty() {
            let hint = r#"name a part of it in single braces, as in text = "{text}""#;
            return Err(document.error_at(written, "this body has nothing of the notice", hint));
        }
        Ok(Self(shape))
    }

    /// `values` is an object with each of [`Self::NAMES`]. A string that is only a placeholder
    /// becomes that value, with its own type.
    pub fn fill(&self, values: &Value) -> Value {
        let mut body = self.0.clone();
        each_string(&mut body, &mut |text| {
            let inside = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            if let Some(value) = inside.and_then(|name| values.get(name)) {
                return value.clone();
            }
            let replacement = |found: &Captures| match found.name("name") {
                Some(name) => as_text(&values[name.as_str()]),
                None => found[0][..1].to_owned(),
            };
            PLACEHOLDER.replace_all(text, replacement).into()
        });
        body
    }
}

fn each_string(value: &mut Value, replace: &mut impl FnMut(&str) -> Value) {
    match value {
        Value::String(text) => *value = replace(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, replace)),
        Value::Object(table) => table.values_mut().for_each(|item| each_string(item, replace)),
        _ => {}
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}
