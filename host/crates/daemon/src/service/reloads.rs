//! What a reload means for each target's timeline.

use std::sync::Arc;

use picket_config::Target;
use picket_core::time::Millis;
use picket_core::timeline::{Change, ChangeKind};
use picket_engine::packs::{ActivePack, PackSet};

use super::shared::InForce;

pub fn changes_between(old: &InForce, new: &InForce, now: Millis) -> Vec<Change> {
    let mut changes = Vec::new();
    for target in &new.config.targets {
        let mut note = |kind, summary: &str| {
            changes.push(Change::new(&target.name, now, kind, summary));
        };
        let (Some(old_packs), Some(new_packs)) = (&old.packs, &new.packs) else {
            note(ChangeKind::Picket, "Picket started");
            continue;
        };
        let Some(before) = old.config.targets.iter().find(|known| known.name == target.name) else {
            note(ChangeKind::Config, "It was added to Picket's config");
            continue;
        };
        if before != target {
            note(ChangeKind::Config, "Its part of Picket's config was changed");
        }
        for summary in
            pack_changes(&target.name, &serving(old_packs, before), &serving(new_packs, target))
        {
            note(ChangeKind::Pack, &summary);
        }
    }
    changes
}

fn serving<'a>(packs: &'a PackSet, target: &Target) -> Vec<&'a ActivePack> {
    packs
        .active
        .iter()
        .filter(|active| active.serves(&target.name, target.packs.as_deref()))
        .collect()
}

fn pack_changes(target: &str, old: &[&ActivePack], new: &[&ActivePack]) -> Vec<String> {
    let mut summaries = Vec::new();
    for active in new {
        let name = active.pack.name();
        let what = match old.iter().find(|known| known.pack.name() == name) {
            None => "was added",
            Some(known) if !Arc::ptr_eq(&known.pack, &active.pack) => "was reloaded",
            Some(known) if !has_same_choices(known, active, target) => "had its settings changed",
            Some(_) => continue,
        };
        summaries.push(format!("The pack {name} {what}"));
    }
    let names = old.iter().map(|known| known.pack.name());
    let gone = names.filter(|name| new.iter().all(|active| active.pack.name() != *name));
    summaries.extend(gone.map(|name| format!("The pack {name} was removed")));
    summaries
}

fn has_same_choices(one: &ActivePack, other: &ActivePack, target: &str) -> bool {
    (one.shadow, one.trusted, &one.settings, &one.disabled_rules)
        == (other.shadow, other.trusted, &other.settings, &other.disabled_rules)
        && one.on_targets.get(target) == other.on_targets.get(target)
}
