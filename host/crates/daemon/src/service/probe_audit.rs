//! The record of one question that a pack asked.

use picket_core::probe::{Answer, Question};
use picket_core::redact::{Level, Redactor};
use picket_core::text::clipped;
use picket_platform::clock;
use picket_store::ProbeUse;

const AUDITED_BYTES: usize = 1000;

/// `declared` says in words what the probe does when it is asked as declared.
pub fn use_of(target: &str, answer: &Answer, declared: &str, redactor: &Redactor) -> ProbeUse {
    let Answer { ask, reply } = answer;
    let masked = |text: &str| clipped(redactor.redact(text, Level::Secrets), AUDITED_BYTES);
    let subject = match &ask.question {
        Question::AsDeclared => declared.to_owned(),
        Question::List { path, .. } => format!("lists {path:?}"),
        Question::Stat { path } => format!("looks for {path:?}"),
        Question::Read { path, .. } => format!("reads {path:?}"),
    };
    let now = clock::now();
    ProbeUse {
        target: target.to_owned(),
        pack: ask.pack.clone(),
        probe: ask.probe.clone(),
        subject: masked(&subject),
        outcome: reply.outcome.name().to_owned(),
        why: masked(&reply.why),
        count: 1,
        bytes: reply.data.len() as u64,
        first: now,
        last: now,
    }
}
