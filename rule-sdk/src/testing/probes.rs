//! Holds a pack's probes, its questions and the answers that it is being given, one set per thread.

use std::cell::RefCell;

use crate::Lookup;
use crate::probe::{Answer, Entry, EntryKind, Outcome, Probe, Question};

/// A question that a pack has asked.
#[derive(Clone, Debug, PartialEq)]
pub struct Asked {
    /// The probe's name.
    pub probe: String,
    /// What it asked.
    pub question: Question,
    /// The tag that it gave.
    pub tag: String,
}

thread_local! {
    pub(super) static DECLARED: RefCell<Vec<Probe>> = RefCell::default();
    pub(super) static ASKED: RefCell<Vec<Asked>> = RefCell::default();
    /// One for each event of the current batch, or none.
    pub(super) static ANSWERS: RefCell<Vec<Answer>> = RefCell::default();
}

impl Asked {
    /// The question that the host asks by itself, for a probe that has a schedule.
    pub fn scheduled(probe: &str) -> Self {
        Self { probe: probe.to_owned(), question: Question::AsDeclared, tag: String::new() }
    }

    /// A good answer with this data. Change its fields for any other.
    pub fn answered(&self, data: impl Into<Vec<u8>>) -> Answer {
        Answer {
            probe: self.probe.clone(),
            tag: self.tag.clone(),
            path: self.question.path().to_owned(),
            outcome: Outcome::Answered,
            why: String::new(),
            status: None,
            took: 0,
            data: data.into(),
            entries: Vec::new(),
            is_cut: false,
            is_masked: false,
        }
    }
}

/// The answer that a step of an inline test gives. The WIT lists its fields.
pub(super) fn from_step(fields: &[(String, String)]) -> Answer {
    let name = fields.value("probe").unwrap_or_default();
    let fits = |asked: &Asked| {
        asked.probe == name && fields.value("path").is_none_or(|path| path == asked.question.path())
    };
    let asked = ASKED.with_borrow_mut(|waiting| {
        waiting.iter().position(fits).map(|position| waiting.remove(position))
    });
    let is_scheduled = DECLARED
        .with_borrow(|all| all.iter().any(|probe| probe.name == name && probe.every.is_some()));
    assert!(asked.is_some() || is_scheduled, "the probe `{name}` was not asked");
    let entries = fields.value("entries").unwrap_or_default().lines().map(|path| Entry {
        path: path.trim_end_matches('/').to_owned(),
        kind: if path.ends_with('/') { EntryKind::Folder } else { EntryKind::File },
        size: 0,
        modified: 0,
    });
    Answer {
        outcome: match fields.value("outcome") {
            None | Some("answered") => Outcome::Answered,
            Some("missing") => Outcome::Missing,
            Some("failed") => Outcome::Failed,
            Some("unavailable") => Outcome::Unavailable,
            Some(other) => panic!("an answer has the unknown outcome `{other}`"),
        },
        why: fields.value("why").unwrap_or_default().to_owned(),
        status: fields.value("status").map(|status| status.parse().expect("a status is a number")),
        entries: entries.collect(),
        ..asked
            .unwrap_or_else(|| Asked::scheduled(name))
            .answered(fields.value("text").unwrap_or_default())
    }
}

pub(crate) fn declare(probe: &Probe) {
    DECLARED.with_borrow_mut(|declared| declared.push(probe.clone()));
}

pub(crate) fn ask(_event: u32, probe: &str, question: &Question, tag: &str) {
    let is_declared =
        DECLARED.with_borrow(|declared| declared.iter().any(|known| known.name == probe));
    assert!(is_declared, "the probe `{probe}` was not declared");
    let asked = Asked { probe: probe.to_owned(), question: question.clone(), tag: tag.to_owned() };
    ASKED.with_borrow_mut(|waiting| waiting.push(asked));
}

pub(crate) fn answer_of(event: u32) -> Option<Answer> {
    ANSWERS.with_borrow(|answers| answers.get(event as usize).cloned())
}
