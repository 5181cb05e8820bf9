//! What instances may use. `docs/limits.md` lists these.

use std::sync::Arc;
use std::time::Duration;

use picket_core::probe::Answer;

use super::{Attachments, Wrapping};
use crate::contract::types::{Batch, Event};

/// Over all of an instance's memories and tables. Wasmtime's own limiter caps each separately.
pub const MEMORY_BYTES: usize = 128 << 20;
/// Over all the instances of all packs.
pub const TOTAL_MEMORY_BYTES: usize = 512 << 20;
/// An instance of up to this size is never stopped for the sake of the total.
pub const ASSURED_MEMORY_BYTES: usize = 32 << 20;
/// What the host will copy out of the guest for one call or result.
pub const TRANSFER_BYTES: usize = 32 << 20;
pub const OUTPUT_BYTES: usize = 256 << 10;
pub const SEARCH_BYTES: usize = 64 << 10;
pub const RANDOM_BYTES: u64 = 64 << 10;
/// Of a key, a summary or any other one line that a pack reports. The rest is cut.
pub const LINE_BYTES: usize = 1000;
pub const PROBES: usize = 32;
/// Of all the text in one probe's declaration.
pub const PROBE_BYTES: usize = 4000;
/// In one call.
pub const QUESTIONS: usize = 20_000;
pub const QUESTION_BYTES: usize = 4000;
pub const HANDLES: usize = 1000;

pub fn start_deadline(source: Option<&str>) -> Duration {
    Duration::from_millis(1000 + source.map_or(0, str::len) as u64 / 1024)
}

/// One for each trigger that a pack may have.
pub const SELECTIONS: usize = 10_000;
pub const SELECTION_BYTES: usize = 2000;

pub fn call_deadline(batch: &Batch, attachments: &Attachments) -> Duration {
    let per_line = Duration::from_micros(50);
    let per_event = |event: &Event| {
        let Event::Hit(hit) = event else { return Duration::from_millis(1) };
        let lines = || hit.before.iter().chain([&hit.text]).chain(&hit.after);
        let by_length = Duration::from_micros(lines().map(String::len).sum::<usize>() as u64);
        Duration::from_micros(500) + per_line * lines().count() as u32 + by_length
    };
    let per_answer = |answer: &Arc<Answer>| {
        Duration::from_micros((answer.reply.data.len() + 100 * answer.reply.entries.len()) as u64)
    };
    // Each line may be searched in a second form, and the record's fields may be read.
    let per_wrapping = |wrapping: &Arc<Wrapping>| {
        let layers = wrapping.record.iter().flat_map(|record| &record.layers);
        let bytes: usize = layers.map(|layer| layer.text.len()).sum();
        per_line * wrapping.lines.len() as u32 + Duration::from_micros(500 + 2 * bytes as u64)
    };
    Duration::from_millis(50)
        + batch.events.iter().map(per_event).sum()
        + attachments.answers.iter().map(per_answer).sum()
        + attachments.wrappings.iter().flatten().map(per_wrapping).sum()
}

pub fn findings(batch: &Batch) -> usize {
    256 + 16 * batch.events.len()
}
