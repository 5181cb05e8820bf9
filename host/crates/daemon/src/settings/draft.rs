//! The config's text with one change in it, which loads and is allowed, but has not been tried.

use std::collections::BTreeMap;

use picket_config::Config;
use picket_connectors::{CONNECTORS, Check};
use picket_core::diagnostic::Diagnostic;
use picket_core::lines;
use picket_core::redact::Level;
use picket_core::text::clipped;
use picket_engine::packs::PackSet;
use toml_edit::Document;

use super::channel_form::DISCORD_BOT;
use super::editor::{Editor, Place};
use super::form::{Filled, Form};
use super::{
    MAX_CONFIG_BYTES, Objection, Source, Subject, allowed, channel_form, dry_run_form, model_form,
    objection, pack_form, paths, secrets, target_form,
};
use crate::checkup::{self, Checks};
use crate::setup::{Kind, SECTIONS};

const MAX_SUMMARY_BYTES: usize = 2000;

/// It has no `Debug`, since it holds secrets.
pub struct Draft {
    pub text: String,
    pub config: Config,
    /// For the record. It has names and choices, but no text that was typed.
    pub summary: String,
    /// It decides who may approve in Discord.
    pub changes_access: bool,
    /// With the name that a new one has been given.
    pub(super) subject: Subject,
    /// The ids of the sections to try.
    pub(super) to_try: Vec<&'static str>,
    /// What is known without connecting to anything.
    pub(super) warnings: Checks,
}

/// Why an edited text cannot be used.
enum Flaw {
    /// With the text.
    DoesNotLoad(Diagnostic, String),
    Refused(Objection),
}

impl Draft {
    /// None if the answers change nothing.
    pub async fn of_answers(
        source: &Source,
        form: &Form,
        answers: &BTreeMap<String, Option<String>>,
        packs: &PackSet,
    ) -> Result<Option<Self>, Objection> {
        let filled = form.fill(answers)?;
        if filled.changes().next().is_none() {
            return Ok(None);
        }
        secrets::check_kept(&filled)?;
        let mut editor = Editor::new(source.document.clone());
        let mut warnings = Checks::new();
        let mut table = Place::default();
        match &form.subject {
            Subject::Target(_) => table = target_form::write(&filled, &mut editor, source, packs),
            Subject::Channel(_) => table = channel_form::write(&filled, &mut editor, source),
            Subject::Model => table = model_form::write(&filled, &mut editor, source),
            Subject::DryRun => dry_run_form::write(&filled, &mut editor, source),
            Subject::Pack { .. } => {
                warnings = pack_form::write(&filled, &mut editor, source, packs)
            }
        }
        let (text, config) = finish(source, editor).map_err(|flaw| match flaw {
            Flaw::Refused(objection) => objection,
            Flaw::DoesNotLoad(Diagnostic { line, message, hint, .. }, text) => {
                let key = line.and_then(|line| question_at(line, &text, &table, &filled));
                objection(key, source.mask(&message), source.mask(&hint.unwrap_or_default()))
            }
        })?;
        secrets::check_model_key(&filled, &source.config, &config)?;
        let subject = match &form.subject {
            Subject::Target(None) => {
                Subject::Target(config.targets.last().map(|new| new.name.clone()))
            }
            Subject::Channel(None) => {
                Subject::Channel(config.channels.last().map(|new| new.name.clone()))
            }
            other => other.clone(),
        };
        if let Subject::Target(Some(name)) = &subject
            && let Ok(target) = config.target(name)
        {
            let old = source.config.target(name).ok();
            let checked = paths::check(old, target, &config, &source.file.path).await;
            checked.map_err(|why| Objection { message: source.mask(&why.message), ..why })?;
        }
        if filled.changes().any(|(field, answer)| field.kind == Kind::Secret && !answer.is_empty())
        {
            let exposure = checkup::file::exposure_with(&text, &source.file.path, &config);
            warnings.extend(exposure.into_iter().map(|check| ("config", check)));
        }
        Ok(Some(Self {
            summary: summary(&filled, &subject),
            changes_access: filled.answer("notify.kind") == Some(DISCORD_BOT),
            to_try: sections_to_try(&filled),
            text,
            config,
            subject,
            warnings,
        }))
    }

    pub fn of_removal(source: &Source, form: &Form) -> Result<Self, Objection> {
        let table = form.table.as_ref().filter(|_| form.is_removable()).ok_or_else(|| {
            objection(
                None,
                "there is nothing here to remove",
                "name a target, a channel or the model",
            )
        })?;
        if let Subject::Target(Some(name)) = &form.subject
            && let Some(channel) = (source.config.channels.iter())
                .find(|channel| channel.targets.iter().flatten().any(|target| target == name))
        {
            let message = format!("the channel {} names this target", channel.name);
            return Err(objection(None, message, "change or remove that channel first"));
        }
        let mut editor = Editor::new(source.document.clone());
        editor.remove(table);
        let mut warnings = Checks::new();
        if !form.kept.is_empty() {
            let message = format!(
                "this also removes what only the config's file can bring back: {}",
                form.kept.join(", ")
            );
            warnings.push(("config", Check::warning(message, "keep a copy of the file")));
        }
        let (text, config) = finish(source, editor).map_err(|flaw| match flaw {
            Flaw::Refused(objection) => objection,
            Flaw::DoesNotLoad(diagnostic, _) => {
                let message = source.mask(&diagnostic.message);
                let message = format!("the rest of the config would then have an error: {message}");
                objection(None, message, "change what refers to this first")
            }
        })?;
        Ok(Self {
            text,
            config,
            summary: format!("removed {}", form.subject.in_words()),
            changes_access: false,
            subject: form.subject.clone(),
            to_try: Vec::new(),
            warnings,
        })
    }

    /// Takes out the secrets of the old config and of the new.
    pub(super) fn mask(&self, source: &Source, text: &str) -> String {
        self.config.redactor.redact(&source.mask(text), Level::ConfiguredOrCut)
    }
}

fn finish(source: &Source, editor: Editor) -> Result<(String, Config), Flaw> {
    let refuse =
        |message: String| Err(Flaw::Refused(objection(None, message, "edit the config's file")));
    let meant = editor.document.clone();
    let mut text = editor.into_text();
    let written = Document::parse(text.clone()).ok();
    let Some(written) =
        written.filter(|written| allowed::is_same(written.as_item(), meant.as_item()))
    else {
        return refuse("this change cannot be fitted into the file as that is laid out".into());
    };
    if let Some(key) = allowed::forbidden_change(source.document.as_item(), written.as_item()) {
        return refuse(format!("`{}` cannot be changed here", source.mask(&key)));
    }
    // The daemon takes an empty file for one that an editor has yet to write.
    if written.is_empty() {
        text.push_str("\n[safety]\n");
    }
    if !source.file.text.ends_with('\n') && text.ends_with('\n') {
        text.pop();
    }
    if text.len() as u64 > MAX_CONFIG_BYTES {
        return refuse("the config would be over 1 MiB".into());
    }
    match Config::from_text(&source.file.path, &text, CONNECTORS) {
        Ok(config) => Ok((text, config)),
        Err(diagnostic) => Err(Flaw::DoesNotLoad(diagnostic, text)),
    }
}

/// An inline table has several on one line, so those that have changed come first.
fn question_at<'a>(line: u32, text: &str, table: &Place, filled: &'a Filled) -> Option<&'a str> {
    let document = Document::parse(text).ok()?;
    let asked = filled.form.fields().filter(|field| filled.answer(&field.key).is_some());
    let mut fields = filled.changes().map(|(field, _)| field).chain(asked);
    let found = fields.find(|field| {
        let item = field.place.and_then(|place| table.keys(place).find(document.as_item()));
        let span = item.and_then(toml_edit::Item::span);
        span.is_some_and(|span| lines::count(&text[..span.start]) + 1 == u64::from(line))
    });
    found.map(|field| field.key.as_str())
}

fn sections_to_try(filled: &Filled) -> Vec<&'static str> {
    let changed = filled.changes().map(|(field, _)| field).chain(filled.dropped());
    let changed: Vec<&str> = changed.filter_map(|field| field.key.split('.').next()).collect();
    match filled.form.subject {
        Subject::Channel(_) => vec!["notify"],
        Subject::Model => vec!["model"],
        Subject::DryRun | Subject::Pack { .. } => Vec::new(),
        Subject::Target(_) => {
            let in_use = SECTIONS.iter().filter(|section| {
                filled.meets(section.when)
                    && section.tested_when.is_some_and(|when| filled.meets(when))
            });
            // Logs, the root and tunnels all go through SSH.
            let ids = in_use.map(|section| section.id);
            ids.filter(|id| changed.contains(id) || changed.contains(&"ssh")).collect()
        }
    }
}

fn summary(filled: &Filled, subject: &Subject) -> String {
    if filled.form.table.is_none() {
        return format!("added {}", subject.in_words());
    }
    let changes = filled.changes().map(|(field, answer)| match field.kind {
        Kind::Switch | Kind::Choice(_) => format!("{} = {answer}", field.key),
        Kind::Text | Kind::Lines | Kind::Secret => field.key.clone(),
    });
    let changes = Vec::from_iter(changes).join(", ");
    clipped(format!("changed {}: {changes}", subject.in_words()), MAX_SUMMARY_BYTES)
}
