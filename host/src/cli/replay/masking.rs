//! Keeps the config's own secrets out of a listing, since a log can hold them.

use picket_api::wire::Replayed;
use picket_core::redact::{Level, Redactor};

pub fn mask(row: &mut Replayed, redactor: &Redactor) {
    match row {
        Replayed::Incident(incident) => incident.diagnosis.mask(redactor),
        // The executor has masked what was asked for.
        Replayed::Action(action)
        | Replayed::ActionAdded(action)
        | Replayed::ActionRemoved(action) => {
            action.why = redactor.redact(&action.why, Level::ConfiguredOrCut);
            action.note = redactor.redact(&action.note, Level::ConfiguredOrCut);
        }
        Replayed::RuleChanged { .. } | Replayed::Summary(_) => {}
    }
}
