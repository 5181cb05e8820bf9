//! Keeps the config's own secrets out of a listing, since a log can hold them.

use picket_api::wire::Replayed;
use picket_core::redact::Redactor;

pub fn mask(row: &mut Replayed, redactor: &Redactor) {
    match row {
        Replayed::Incident(it) => it.diagnosis.mask(redactor),
        // The executor has masked what was asked for.
        Replayed::Action(it) | Replayed::ActionAdded(it) | Replayed::ActionRemoved(it) => {
            (it.why, it.note) = (redactor.known(&it.why), redactor.known(&it.note));
        }
        Replayed::RuleChanged { .. } | Replayed::Summary(_) => {}
    }
}
