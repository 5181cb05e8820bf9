//! The targets on which one version of a pack runs behind the other packs.

use std::collections::BTreeSet;

use picket_core::time::{HOUR, MINUTE, Millis};

/// Telling of it again keeps its incident open.
const TELL_EVERY: Millis = 10 * MINUTE;

#[derive(Clone, Default)]
pub struct SlowTargets {
    pub names: BTreeSet<String>,
    told: Option<Told>,
}

#[derive(Clone)]
struct Told {
    target: String,
    time: Millis,
}

impl SlowTargets {
    /// A pack that is slow is slow on every target, and only one of them should say so.
    pub fn take_turn_to_tell(&mut self, target: &str, now: Millis) -> bool {
        let is_due = self.told.as_ref().is_none_or(|told| {
            now.abs_diff(told.time) >= if told.target == target { TELL_EVERY } else { HOUR }
        });
        if is_due {
            self.told = Some(Told { target: target.to_owned(), time: now });
        }
        is_due
    }
}
