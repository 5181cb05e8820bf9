//! Finds a line's hits the slow, plain way.

use crate::{Hit, Instant, Manifest, PatternId, Trace, captures};

/// The host's limits on a trace.
const MAX_TRACE_LINES: usize = 200;
const MAX_BLANK_RUN: usize = 2;

/// The hits on `lines[index]`.
pub(super) fn hits_at(
    manifest: &Manifest,
    lines: &[String],
    index: usize,
    time: Instant,
) -> Vec<Hit> {
    let before = &lines[..index];
    let text = &lines[index];
    let after = &lines[index + 1..];
    let mut hits = Vec::new();
    for (number, trigger) in manifest.triggers.iter().enumerate() {
        let found = trigger.any_of.iter().find_map(|&id| Some((id, captures(id, text)?)));
        let Some((pattern, groups)) = found else { continue };
        if trigger.none_of.iter().any(|&id| matches(Some(id), text)) {
            continue;
        }
        let trace_length = trigger.trace.map_or(0, |trace| trace_length(trace, after));
        let wanted = trace_length.max(trigger.after as usize);
        hits.push(Hit {
            trigger: number as u32,
            pattern,
            time,
            line: index as u64 + 1,
            text: text.clone(),
            whole: true,
            captures: groups,
            before: before[before.len().saturating_sub(trigger.before as usize)..].to_vec(),
            after: after.iter().take(wanted).cloned().collect(),
            trace_length: trace_length as u32,
        });
    }
    hits
}

fn trace_length(trace: Trace, after: &[String]) -> usize {
    let mut length = 0;
    let mut ended = false;
    for (index, line) in after.iter().take(MAX_TRACE_LINES).enumerate() {
        if line.trim().is_empty() && index - length < MAX_BLANK_RUN {
            continue;
        }
        let going_on = match (length, ended) {
            (0, _) => trace.starts.or(Some(trace.continues)),
            (_, false) => Some(trace.continues),
            (_, true) => trace.resumes,
        };
        ended = match line.trim() {
            "" => break,
            _ if matches(going_on, line) => false,
            _ if length > 0 && !ended && matches(trace.ends, line) => true,
            _ => break,
        };
        length = index + 1;
    }
    length
}

fn matches(pattern: Option<PatternId>, text: &str) -> bool {
    pattern.is_some_and(|id| captures(id, text).is_some())
}
