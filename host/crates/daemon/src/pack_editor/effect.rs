//! Plays the retained log through the packs in force, with and without a draft.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_api::wire::{ChangedFinding, PackEffect};
use picket_config::Config;
use picket_core::incident::{Incident, IncidentKey};
use picket_core::redact::Level;
use picket_core::text::clipped;
use picket_engine::loading;
use picket_engine::packs::{ActivePack, Pack, PackSet};
use picket_store::Recording;

use crate::replay::{Simulation, play_retained_while};

const PLAY_FOR: Duration = Duration::from_secs(20);
const MAX_LISTED: usize = 50;
const MAX_EXAMPLE_BYTES: usize = 1000;

/// Plays the targets of `config`. It blocks, and must not be called inside a runtime.
pub fn effect_of(
    draft: &Arc<Pack>,
    in_force: &PackSet,
    mut config: Config,
    database: &Path,
) -> Result<PackEffect> {
    let nothing =
        |why: &str| Ok(PackEffect { gaps: vec![why.to_owned()], ..PackEffect::default() });
    let (alone, _) = loading::assemble(&[], std::slice::from_ref(draft), &config.policy);
    let Some(mut edited) = alone.active.into_iter().next() else {
        return nothing("the config turns this pack off");
    };
    let is_its = |active: &ActivePack| active.pack.origin == draft.origin;
    let mut before = in_force.active.clone();
    // What a pack in shadow finds raises no incident, so there would be nothing to compare.
    for active in before.iter_mut().filter(|active| is_its(active)) {
        active.shadow = false;
    }
    let mut after = before.clone();
    let place = after.iter().position(is_its).unwrap_or(after.len());
    after.retain(|active| !is_its(active));
    edited.shadow = false;
    after.insert(place, edited);

    let versions = Vec::from_iter(before.iter().chain(&after).filter(|active| is_its(active)));
    config.targets.retain(|target| {
        versions.iter().any(|active| active.serves(&target.name, target.packs.as_deref()))
    });
    if config.targets.is_empty() {
        return nothing("no target that was asked about uses this pack");
    }
    let names: Vec<&str> = config.targets.iter().map(|target| target.name.as_str()).collect();
    let recording = Recording::open(database, &names)?;
    let simulate = |active| Simulation::new(PackSet::new(active).twin(), &config);
    let mut sides = [simulate(before)?, simulate(after)?];
    let give_up = Instant::now() + PLAY_FOR;
    let mut is_cut = false;
    let played = play_retained_while(&recording, &mut sides, || {
        is_cut = Instant::now() >= give_up;
        !is_cut
    })?;
    // The newest line is often the very one that the draft was written for.
    sides.iter_mut().try_for_each(Simulation::flush)?;
    let mut effect = difference(&mut sides, &config)?;
    effect.lines = played.lines;
    if is_cut {
        effect.gaps.push("the newest lines were not played in time; try one target alone".into());
    } else if played.lines == 0 {
        effect.gaps.push("Picket has retained no lines to play".into());
    }
    Ok(effect)
}

fn difference(sides: &mut [Simulation; 2], config: &Config) -> Result<PackEffect> {
    let mut found: HashMap<IncidentKey, ChangedFinding> = HashMap::new();
    for (side, is_after) in sides.iter_mut().zip([false, true]) {
        side.store().each_incident(|incident| {
            let counts = found.get(&incident.identity()).map(|known| (known.before, known.after));
            let (before, after) = counts.unwrap_or_default();
            let mut finding = ChangedFinding { before, after, ..described(&incident, config) };
            *(if is_after { &mut finding.after } else { &mut finding.before }) += incident.count;
            found.insert(incident.identity(), finding);
            Ok(())
        })?;
    }
    let mut changed = Vec::from_iter(found.into_values().filter(|one| one.before != one.after));
    changed.sort_by_cached_key(|one| {
        (Reverse(one.before.abs_diff(one.after)), one.target.clone(), one.summary.clone())
    });
    let count = changed.len();
    let (mut newly_found, mut no_longer_found): (Vec<_>, Vec<_>) =
        changed.into_iter().partition(|one| one.after > one.before);
    newly_found.truncate(MAX_LISTED);
    no_longer_found.truncate(MAX_LISTED);
    let left_out = count - newly_found.len() - no_longer_found.len();
    Ok(PackEffect { newly_found, no_longer_found, left_out, ..PackEffect::default() })
}

fn described(incident: &Incident, config: &Config) -> ChangedFinding {
    let finding = incident.worst();
    let mask = |text: &str| config.redactor.redact(text, Level::ConfiguredOrCut);
    let own = finding.evidence.iter().find(|quoted| quoted.line == finding.line);
    let example = own.or(finding.evidence.first());
    ChangedFinding {
        target: incident.target.clone(),
        pack: finding.pack.clone(),
        rule: finding.rule.clone(),
        severity: incident.severity,
        summary: mask(&finding.summary),
        example: example.map(|quoted| clipped(mask(&quoted.text), MAX_EXAMPLE_BYTES)),
        before: 0,
        after: 0,
    }
}
