//! Writes a rule's finding from its templates.

use std::borrow::Cow;

use picket_rule_sdk::{Context, Finding, Lookup, Millis, Pairs, PatternId, Proposal, Severity};

use crate::template::{Choices, Template, shape};

/// Placeholders that every rule has.
pub const BUILT_IN_NAMES: [&str; 3] = ["@line", "@shape", "@target"];
pub const SETTING_PREFIX: &str = "settings.";

/// Keys name stored state, so a long capture must not make a long key.
const KEY_BYTES: usize = 200;

pub struct Report {
    pub rule: String,
    pub severity: Severity,
    pub summary: Choices,
    pub cause: Choices,
    pub advice: Choices,
    pub key: Choices,
    pub worth_retrying: Option<bool>,
    pub actions: Vec<Action>,
}

pub struct Action {
    pub kind: String,
    pub arguments: Vec<(String, Template)>,
    pub reason: Choices,
    pub ask_first: bool,
    pub verify: Option<Verify>,
}

pub struct Verify {
    pub pattern: PatternId,
    /// The pattern's named groups, which must equal the finding's fields of the same names.
    pub groups: Vec<String>,
    pub within: Millis,
}

/// What templates can draw on.
pub struct Facts<'a> {
    pub fields: &'a Pairs,
    pub line: &'a str,
    /// False if any line behind the fields was cut, when they may be cut too.
    pub whole: bool,
}

impl<'a> Facts<'a> {
    fn value(&self, name: &str, context: &'a Context) -> Option<Cow<'a, str>> {
        match name {
            "@line" => Some(self.line.trim().into()),
            "@shape" => Some(shape(self.line).into()),
            "@target" => Some(context.target().into()),
            _ => match name.strip_prefix(SETTING_PREFIX) {
                Some(setting) => context.setting(setting).map(Cow::from),
                None => self.fields.value(name).map(Cow::from),
            },
        }
    }
}

impl Report {
    pub fn key(&self, facts: &Facts, context: &Context) -> String {
        let mut key = self.key.render(&|name| facts.value(name, context)).unwrap_or_default();
        key.truncate(key.floor_char_boundary(KEY_BYTES));
        key
    }

    pub fn finding(&self, facts: &Facts, context: &Context) -> Finding {
        let render = |choices: &Choices| choices.render(&|name| facts.value(name, context));
        let summary = render(&self.summary).unwrap_or_default();
        let propose = |action: &Action| action.proposal(facts, &summary, context);
        Finding {
            cause: render(&self.cause),
            advice: render(&self.advice),
            fields: facts.fields.clone(),
            key: self.key(facts, context),
            worth_retrying: self.worth_retrying,
            proposals: self.actions.iter().filter_map(propose).collect(),
            ..Finding::new(&self.rule, self.severity, &summary)
        }
    }
}

impl Action {
    /// None if an argument has a gap: half an argument must never be acted on.
    fn proposal(&self, facts: &Facts, summary: &str, context: &Context) -> Option<Proposal> {
        let values = |name: &str| facts.value(name, context);
        let reason = self.reason.render(&values).unwrap_or_else(|| summary.to_owned());
        let mut proposal =
            Proposal::new(&self.kind, reason).ask_first(self.ask_first || !facts.whole);
        for (name, template) in &self.arguments {
            proposal = proposal.argument(name, template.render(&values)?);
        }
        if let Some(Verify { pattern, groups, within }) = &self.verify {
            let known = groups
                .iter()
                .filter_map(|group| Some((group.as_str(), facts.fields.value(group)?)));
            proposal = proposal.proved_by(*pattern, known, *within);
        }
        Some(proposal)
    }
}
