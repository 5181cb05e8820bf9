//! What a person has typed so far.

use std::collections::{BTreeMap, HashSet};

use picket_core::diagnostic::suggest;
use picket_core::text::clipped;

use super::{Condition, Kind, NO, Objection, Question, SECTIONS, Section, YES};

/// Keeps the config well under the size that the loader reads, however it is escaped.
const MAX_BYTES: usize = 4 << 10;

/// It has no `Debug`, since it holds secrets.
#[derive(Clone, Default)]
pub struct Answers {
    given: BTreeMap<&'static str, String>,
    /// The sections that count, if not all.
    only: Option<Vec<&'static str>>,
}

fn questions() -> impl Iterator<Item = (&'static Section, &'static Question)> {
    SECTIONS
        .iter()
        .flat_map(|section| section.questions.iter().map(move |question| (section, question)))
}

fn find(key: &str) -> Option<(&'static Section, &'static Question)> {
    questions().find(|(_, question)| question.key == key)
}

impl Answers {
    pub fn from_keys(given: impl IntoIterator<Item = (String, String)>) -> Result<Self, Objection> {
        let mut answers = Self::default();
        for (key, value) in given {
            let (_, question) = find(&key).ok_or_else(|| {
                let key = clipped(key.as_str(), 64);
                let hint = suggest(&key, questions().map(|(_, question)| question.key));
                Objection::new(format!("there is no question `{key}`"), hint)
            })?;
            answers.set(question, &value);
        }
        Ok(answers)
    }

    /// Drops the blanks that come with pasting, except from a secret, which may have its own.
    pub fn set(&mut self, question: &Question, value: &str) {
        let mut seen = HashSet::new();
        let value = match question.kind {
            Kind::Secret => value.to_owned(),
            Kind::Lines => {
                let lines = value.lines().map(str::trim);
                Vec::from_iter(lines.filter(|line| !line.is_empty() && seen.insert(*line)))
                    .join("\n")
            }
            _ => value.trim().to_owned(),
        };
        self.given.insert(question.key, value);
    }

    /// Offers what a test has found, unless the person has answered already.
    pub fn offer(&mut self, key: &'static str, value: &str) {
        self.given.entry(key).or_insert_with(|| value.to_owned());
    }

    /// What was typed, or else the default.
    pub fn to(&self, question: &Question) -> &str {
        self.given.get(question.key).map_or(question.default, String::as_str)
    }

    pub fn meet(&self, conditions: &[Condition]) -> bool {
        conditions
            .iter()
            .all(|(key, values)| self.get(key).is_some_and(|answer| values.contains(&answer)))
    }

    /// None if it is blank, or if other answers leave the question out.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let (section, question) = find(key).expect("the key of a question");
        Some(self.to(question))
            .filter(|answer| !answer.is_empty() && self.is_asked(section, question))
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.get(key) == Some(YES)
    }

    /// So that one section can be tested while another is half done.
    pub(super) fn within(&self, sections: Vec<&'static str>) -> Self {
        Self { given: self.given.clone(), only: Some(sections) }
    }

    /// Finds what the config's loader could not put in a person's terms.
    pub(super) fn check(&self) -> Result<(), Objection> {
        for (_, question) in
            questions().filter(|(section, question)| self.is_asked(section, question))
        {
            let answer = self.to(question);
            let choices = match question.kind {
                Kind::Switch => vec![YES, NO],
                Kind::Choice(choices) => choices.iter().map(|(value, _)| *value).collect(),
                _ => vec![answer],
            };
            let (message, hint) = if answer.len() > MAX_BYTES {
                ("this is over 4 KiB", "check what was pasted".to_owned())
            } else if !choices.contains(&answer) {
                ("this is not one of the choices", suggest(answer, choices))
            } else if answer.is_empty() && !question.is_optional {
                ("this needs an answer", "fill it in".to_owned())
            } else if question.key == "ssh.key" && answer.contains("PRIVATE KEY") {
                ("this is the key itself", "give the path of its file".to_owned())
            } else {
                continue;
            };
            return Err(Objection { question: Some(question.key), message: message.into(), hint });
        }
        Ok(())
    }

    fn is_asked(&self, section: &Section, question: &Question) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&section.id))
            && self.meet(section.when)
            && self.meet(question.when)
    }
}
