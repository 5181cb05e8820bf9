//! What a person has typed so far.

use std::collections::BTreeMap;

use picket_core::diagnostic::suggest;
use picket_core::text::clipped;

use super::{Condition, Objection, Question, SECTIONS, Section, YES};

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

pub(super) fn find(key: &str) -> Option<(&'static Section, &'static Question)> {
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

    pub fn set(&mut self, question: &Question, value: &str) {
        self.given.insert(question.key, question.kind.tidy(value));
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

    pub(super) fn check(&self) -> Result<(), Objection> {
        for (_, question) in
            questions().filter(|(section, question)| self.is_asked(section, question))
        {
            let Question { key, kind, is_optional, .. } = *question;
            if let Some((message, hint)) = kind.fault(key, is_optional, self.to(question)) {
                return Err(Objection { question: Some(key), message: message.into(), hint });
            }
        }
        Ok(())
    }

    fn is_asked(&self, section: &Section, question: &Question) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&section.id))
            && self.meet(section.when)
            && self.meet(question.when)
    }
}
