//! Doubts the engine's lines that may be part of a player's name.
//!
//! FXServer prints a name on its own channel when Steam cannot be asked about that player. A name
//! can hold line breaks and the words that follow it, so nothing shows where it ends.

use picket_rule_sdk::{Context, Hit, Instant, Millis, state};

use super::Line;
use crate::digest::digest;
use crate::registry::Registry;

const OPENING: &str = "Steam authentication for ";
const CHANNEL: &str = "citizen-server-impl";
/// A name has at most this many bytes, and so at most this many line breaks.
const NAME_BYTES: u64 = 200;
/// txAdmin writes its log every 5 seconds, and may do so in the middle of a message.
const SAME_MESSAGE: Millis = 10_000;

pub fn declare(registry: &mut Registry) {
    let lines = registry.lines(OPENING.trim_end());
    registry.watch(lines, |sighting| {
        let Hit { line, time, .. } = *sighting.hit;
        if is_on_channel(&sighting.line) {
            let expires = time.saturating_add(SAME_MESSAGE);
            state::set_until(&key(sighting.context), &(line, time), expires);
        }
        None
    });
}

pub fn may_be_in_a_name(line: &Line, hit: &Hit, context: &Context) -> bool {
    let follows = |(number, time): (u64, Instant)| {
        hit.line.abs_diff(number) <= NAME_BYTES && hit.time.abs_diff(time) <= SAME_MESSAGE
    };
    is_on_channel(line)
        && (line.body.starts_with(OPENING) || state::get(&key(context)).is_some_and(follows))
}

fn is_on_channel(line: &Line) -> bool {
    line.channel.as_ref().is_some_and(|channel| channel.name() == CHANNEL)
}

fn key(context: &Context) -> String {
    format!("named:{:x}", digest(context.source()))
}
