//! The subjects that a resource's trouble is about, and the starts that end it.

use picket_rule_sdk::{Finding, Millis, state};

use super::cascade;
use super::obstacle::{Obstacle, Reason};
use crate::line::{Writer, writer};
use crate::rules::phase::boot;
use crate::sighting::Sighting;

const KEPT_FOR: Millis = 7 * 24 * 60 * 60 * 1000;
/// A script's error comes no longer than this before the line of its resource's start.
const SAME_START: Millis = 2 * 60_000;
const TYPO_ENDS_AFTER: Millis = 10 * 60_000;
const MAX_WAITING: usize = 40;

pub fn running(resource: &str) -> String {
    format!("resource:{resource}")
}

pub fn scripts(resource: &str) -> String {
    format!("scripts:{resource}")
}

/// The subjects whose trouble would break a call into this resource.
pub fn provided_by(resource: &str) -> Vec<String> {
    let root = cascade::root_of(resource).filter(|root| root.culprit() != resource);
    let root = root.map(|root| running(root.culprit()));
    [running(resource), scripts(resource)].into_iter().chain(root).collect()
}

/// Makes a failed start last until the resource at its root starts.
pub fn until_started(sighting: &Sighting, finding: Finding, root: &Obstacle) -> Finding {
    let finding = finding.about(running(root.culprit()));
    if root.reason == Reason::NotFound && !boot::is_under_way() {
        // Outside a boot the name was typed at the console, and may never start.
        return finding.quiet_after(TYPO_ENDS_AFTER);
    }
    if sighting.line.is_from_script() || !has_channels(sighting) {
        return finding;
    }
    if let Some(dependency) = root.dependency() {
        let mut waiting: Vec<String> = state::get(&waiting_key(dependency)).unwrap_or_default();
        if !waiting.contains(&root.resource) && waiting.len() < MAX_WAITING {
            waiting.push(root.resource.clone());
        }
        let expires = sighting.hit.time.saturating_add(KEPT_FOR);
        state::set_until(&waiting_key(dependency), &waiting, expires);
    }
    finding.until_recovered()
}

/// Makes a script's failure to load last until its resource starts without one.
pub fn until_loaded(sighting: &Sighting, finding: Finding, resource: &str) -> Finding {
    // The error comes on its resource's own channel. Another may be repeating a player.
    let line = &sighting.line;
    let is_own = line.script().is_some_and(|printer| resource.starts_with(printer));
    if !is_own && line.may_repeat_a_player() {
        return finding;
    }
    let now = sighting.hit.time;
    state::set_until(&unloaded_key(resource), &now, now.saturating_add(SAME_START));
    let finding = finding.about(scripts(resource));
    if has_channels(sighting) { finding.until_recovered() } else { finding }
}

fn has_channels(sighting: &Sighting) -> bool {
    sighting.line.channel.is_some() && writer::can_prove_recovery(sighting)
}

pub fn started(sighting: &Sighting, resource: &str) {
    if Writer::of(sighting) != Writer::Engine {
        return;
    }
    let context = sighting.context;
    let summary = format!("{resource} is running again");
    context.recover_subject(&running(resource), Some(&summary));
    state::delete(&waiting_key(resource));
    // A dependency that was dropped from the manifest, or is provided by another, never starts.
    if let Some(root) = cascade::root_of(resource)
        && let Some(dependency) = root.dependency()
        && was_last_to_wait(sighting, resource, dependency)
    {
        context.recover_subject(&running(dependency), Some(&summary));
    }

    let failed_at = state::get::<u64>(&unloaded_key(resource));
    state::delete(&unloaded_key(resource));
    if failed_at.is_none_or(|time| time.abs_diff(sighting.hit.time) > SAME_START) {
        let summary = format!("{resource} has started with all its scripts");
        context.recover_subject(&scripts(resource), Some(&summary));
    }
}

/// An error from before the stop is not of the next start.
pub fn stopped(sighting: &Sighting, resource: &str) {
    if Writer::of(sighting) == Writer::Engine {
        state::delete(&unloaded_key(resource));
    }
}

fn was_last_to_wait(sighting: &Sighting, resource: &str, dependency: &str) -> bool {
    let key = waiting_key(dependency);
    let Some(mut waiting) = state::get::<Vec<String>>(&key) else { return false };
    waiting.retain(|other| other != resource);
    if waiting.is_empty() {
        state::delete(&key);
    } else {
        state::set_until(&key, &waiting, sighting.hit.time.saturating_add(KEPT_FOR));
    }
    waiting.is_empty()
}

fn waiting_key(dependency: &str) -> String {
    format!("waiting:{dependency}")
}

fn unloaded_key(resource: &str) -> String {
    format!("unloaded:{resource}")
}
