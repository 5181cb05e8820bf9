//! Records what a pack says of incidents and phases, one list per thread.

use std::cell::RefCell;

use crate::Phase;

/// What a pack has said besides its findings.
#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// From [`Context::recover`](crate::Context::recover).
    Recovered {
        /// The incident's rule.
        rule: String,
        /// The incident's key.
        key: String,
        /// The all-clear's title.
        summary: Option<String>,
    },
    /// From [`Context::recover_subject`](crate::Context::recover_subject).
    SubjectRecovered {
        /// What is well again.
        subject: String,
        /// The all-clear's title.
        summary: Option<String>,
    },
    /// From [`Context::set_phase`](crate::Context::set_phase).
    Phase {
        /// What the target is doing.
        phase: Phase,
        /// The words that came with it.
        note: String,
    },
    /// From [`Context::note_progress`](crate::Context::note_progress).
    Progress,
}

pub(super) struct Recorded {
    /// The position in its batch of the event that led to it.
    pub event: u32,
    pub report: Report,
}

thread_local! {
    pub(super) static REPORTS: RefCell<Vec<Recorded>> = RefCell::default();
}

pub(crate) fn recover(event: u32, rule: &str, key: &str, summary: Option<&str>) {
    let summary = summary.map(str::to_owned);
    record(event, Report::Recovered { rule: rule.to_owned(), key: key.to_owned(), summary });
}

pub(crate) fn recover_subject(event: u32, subject: &str, summary: Option<&str>) {
    let summary = summary.map(str::to_owned);
    record(event, Report::SubjectRecovered { subject: subject.to_owned(), summary });
}

pub(crate) fn set_phase(event: u32, phase: Phase, note: &str) {
    record(event, Report::Phase { phase, note: note.to_owned() });
}

pub(crate) fn note_progress(event: u32) {
    record(event, Report::Progress);
}

fn record(event: u32, report: Report) {
    REPORTS.with_borrow_mut(|reports| reports.push(Recorded { event, report }));
}
