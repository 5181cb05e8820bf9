//! What has become of an incident, in the words that every command uses.

use picket_api::wire::{Incident, Progress};
use picket_core::text::{counted, length_in_words};

/// An incident counts no more resources or players than this.
const MAX_AFFECTED: usize = 200;
const RESOURCES_NAMED: usize = 20;

/// A word or two, for a column.
pub fn state(progress: &Progress) -> &str {
    match progress.resolved_by.as_deref() {
        Some("recovery") => "recovered",
        Some("action") => "mended",
        Some("quiet") => "went quiet",
        None if progress.muted => "muted",
        None if progress.flapping && progress.state == "open" => "flapping",
        _ => &progress.state,
    }
}

/// None while it is open, and for a single finding that only went quiet.
pub fn lasted(progress: &Progress) -> Option<String> {
    let length = progress.duration_ms.filter(|length| *length > 0)?;
    Some(format!("lasted {}", length_in_words(length)))
}

/// How it ended and how long it lasted, as a sentence.
pub fn ending(progress: &Progress) -> Option<String> {
    let how = match progress.resolved_by.as_deref()? {
        "recovery" => "It recovered",
        "action" => "Picket mended it",
        "quiet" => "It stopped happening",
        _ => "A person resolved it",
    };
    let lasted = lasted(progress).map(|lasted| format!(" It {lasted}."));
    Some(format!("{how}.{}", lasted.unwrap_or_default()))
}

/// Whom it hit, such as "14 players; 2 resources: bank, shop". One resource alone is no scale.
pub fn affected(incident: &Incident) -> Option<String> {
    let at_least = |count: usize, noun| {
        let more = if count < MAX_AFFECTED { "" } else { " or more" };
        format!("{}{more}", counted(count as u64, noun))
    };
    let Incident { resources, players, .. } = incident;
    let mut parts = Vec::new();
    if *players > 0 {
        parts.push(at_least(*players, "player"));
    }
    if resources.len() > 1 {
        let named = resources[..resources.len().min(RESOURCES_NAMED)].join(", ");
        let rest = if resources.len() > RESOURCES_NAMED { " and others" } else { "" };
        parts.push(format!("{}: {named}{rest}", at_least(resources.len(), "resource")));
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}
