//! Keeps the config's own secrets out of a listing, since a log can hold them.

use picket_api::wire::Replayed;
use picket_core::redact::{Level, Redactor};

pub fn mask(row: &mut Replayed, redactor: &Redactor) {
    match row {
        Replayed::Incident(it) => it.diagnosis.mask(redactor),
        // The executor has masked what was asked for.
        Replayed::Action(it) | Replayed::ActionAdded(it) | Replayed::ActionRemoved(it) => {
            (it.why, it.note) = (
                redactor.redact(&it.why, Level::ConfiguredOrCut),
                redactor.redact(&it.note, Level::ConfiguredOrCut),
            );
        }
        Replayed::RuleChanged { .. } | Replayed::Summary(_) => {}
    }
}
