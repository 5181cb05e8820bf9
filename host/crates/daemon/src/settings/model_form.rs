//! The form of the model.

use super::editor::{Editor, Place};
use super::form::{Filled, Form, Part};
use super::{Source, Subject};
use crate::setup::Kind::{Choice, Switch, Text};
use crate::setup::{Question, YES, ask};

const PROVIDERS: &[(&str, &str)] =
    &[("anthropic", "Anthropic"), ("openai-compatible", "OpenAI-compatible")];
const FURTHER: &[Question] = &[
    ask("model.anthropic_name", Text, "Model name")
        .at("model.model")
        .help("Leave it empty for the usual one.")
        .optional()
        .when(&[("model.provider", &["anthropic"])]),
    ask("model.explain", Switch, "Explain unknown failures")
        .help("Without this, it only answers your questions.")
        .default(YES),
];

pub fn read(source: &Source) -> Form {
    let llm = source.config.llm.as_ref();
    let parts = vec![Part::of_setup("model", FURTHER)];
    let mut form = Form::new(Subject::Model, llm.map(|_| Place::of("llm")), parts);
    let provider = form.field_mut("model.provider");
    provider.kind = Choice(PROVIDERS);
    provider.value = llm.map(|llm| llm.provider).unwrap_or_default().name().to_owned();
    provider.place = None;
    form.field_mut("model.explain").if_absent = YES;
    form.read_values(source, &["provider"]);
    if llm.is_some_and(|llm| !llm.actions.is_empty()) {
        form.lock(&["model.provider", "model.base_url"], "its `actions` may run unasked");
    }
    form
}

/// Gives the model's table.
pub fn write(filled: &Filled, editor: &mut Editor, source: &Source) -> Place {
    let table = Place::of("llm");
    if let Some(provider) = filled.answer("model.provider")
        && filled.has_changed("model.provider")
    {
        editor.set(&table.key("provider"), provider);
    }
    filled.write_values(&table, editor, source);
    table
}
