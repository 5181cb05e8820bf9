//! Keeps one failure to one finding, by remembering the later lines that the last one covered.
//!
//! A line that came too late for that finding is not claimed, so its rule looks back instead.

use picket_rule_sdk::{Millis, state};

use crate::digest::digest;
use crate::sighting::Sighting;

/// Claimed lines have been read already, so their hits follow at once and a claim can be short.
const KEPT_FOR: Millis = 10 * 60 * 1000;

/// Claims this many lines after the hit.
pub fn claim(sighting: &Sighting, count: u32) {
    if count == 0 {
        return;
    }
    let hit = sighting.hit;
    let lines = (hit.line + 1..).zip(&hit.after).take(count as usize);
    // Line numbers start again when a log is rotated, so a line is known by its text as well.
    let claimed: Vec<u64> = lines.map(digest).collect();
    state::set_until(&key(sighting), &claimed, hit.time.saturating_add(KEPT_FOR));
}

pub fn is_claimed(sighting: &Sighting) -> bool {
    let hit = sighting.hit;
    state::get::<Vec<u64>>(&key(sighting))
        .is_some_and(|claimed| claimed.contains(&digest((hit.line, &hit.text))))
}

fn key(sighting: &Sighting) -> String {
    let context = sighting.context;
    format!("claimed:{:x}", digest((context.source(), context.stream())))
}
