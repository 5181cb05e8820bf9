//! The packs in force, with the operator's choices about each. A reload swaps the whole set.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use picket_core::probe::{Probe, Source};
use picket_core::secret::Secret;

use super::probes::{self, Placeholder};
use super::{Origin, Pack};
use crate::contract::records::Level;
use crate::contract::types::Pairs;
use crate::matcher::{Matcher, Screen};

#[derive(Clone)]
pub struct ActivePack {
    pub pack: Arc<Pack>,
    /// It may hide other packs' findings and cancel retries: it is built in, or the config says so.
    pub trusted: bool,
    /// It holds the rules that the operator accepted, which may silence a fallback.
    pub is_learned: bool,
    /// The built-in whose place it takes.
    pub replaces: Option<String>,
    pub shadow: bool,
    pub disabled_rules: HashSet<String>,
    pub settings: Pairs,
    /// For the targets that have choices of their own about it.
    pub on_targets: BTreeMap<String, OnTarget>,
    /// Only the host reads these, to fill in its probes.
    pub secrets: BTreeMap<String, Secret>,
    /// The names of the probes that it may ask.
    granted_probes: HashSet<String>,
    /// A built-in of fallback rules, which no target can leave out.
    universal: bool,
}

#[derive(Clone, PartialEq)]
pub struct OnTarget {
    pub enabled: bool,
    /// Besides those that are off everywhere.
    pub disabled_rules: HashSet<String>,
    /// All of them, as they are on this target.
    pub settings: Pairs,
}

impl ActivePack {
    /// As the pack would be with no config.
    pub fn new(pack: Arc<Pack>) -> Self {
        let builtin = pack.origin == Origin::Builtin;
        let defaults = pack.manifest.settings.iter();
        Self {
            trusted: builtin,
            is_learned: false,
            replaces: None,
            shadow: false,
            disabled_rules: HashSet::new(),
            settings: defaults
                .map(|setting| (setting.name.clone(), setting.default.clone()))
                .collect(),
            on_targets: BTreeMap::new(),
            secrets: BTreeMap::new(),
            granted_probes: (pack.probes.iter().filter(|_| builtin))
                .map(|probe| probe.name.clone())
                .collect(),
            universal: builtin && pack.manifest.rules.iter().all(|rule| rule.fallback),
            pack,
        }
    }

    /// Stands in for a built-in, also wherever that was wanted.
    pub fn take_place_of(&mut self, builtin: &ActivePack) {
        self.replaces = Some(builtin.pack.name().to_owned());
        self.universal = builtin.universal;
    }

    /// False if the pack has no such setting.
    pub fn set(&mut self, name: &str, value: &str) -> bool {
        let setting = self.settings.iter_mut().find(|(known, _)| known == name);
        setting.map(|(_, current)| value.clone_into(current)).is_some()
    }

    /// A right for another version of a probe gives nothing.
    pub fn grant_probes(&mut self, rights: &[String]) {
        let Pack { probes, manifest, .. } = &*self.pack;
        let granted =
            probes.iter().filter(|probe| rights.contains(&probes::right(probe, manifest)));
        self.granted_probes = granted.map(|probe| probe.name.clone()).collect();
    }

    pub fn may_ask(&self, probe: &str) -> bool {
        self.granted_probes.contains(probe)
    }

    pub fn is_disabled(&self, rule: &str, target: &str) -> bool {
        self.disabled_rules.contains(rule)
            || self.on_targets.get(target).is_some_and(|own| own.disabled_rules.contains(rule))
    }

    pub fn settings_on(&self, target: &str) -> &Pairs {
        self.on_targets.get(target).map_or(&self.settings, |own| &own.settings)
    }

    /// What the probe reaches with the settings in force, on one target or by default. Secrets keep
    /// their placeholders.
    pub fn shown_source(&self, probe: &Probe, target: Option<&str>) -> Source {
        let settings = target.map_or(&self.settings, |target| self.settings_on(target));
        probes::fill(&probe.source, |placeholder| setting_for(settings, placeholder))
    }

    /// The same with its secrets, so it must not be shown. One that is not given is empty.
    pub fn source_to_ask(&self, probe: &Probe, target: &str) -> Source {
        probes::fill(&probe.source, |placeholder| match placeholder {
            Placeholder::Secret(name) => {
                Some(self.secrets.get(name).map_or("", Secret::reveal).to_owned())
            }
            other => setting_for(self.settings_on(target), other),
        })
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.pack.name() == name || self.replaces.as_deref() == Some(name)
    }

    /// Whether it runs for a target that asked for these packs, or for all.
    pub fn serves(&self, target: &str, wanted: Option<&[String]>) -> bool {
        self.is_among(wanted) && self.on_targets.get(target).is_none_or(|own| own.enabled)
    }

    /// The same, leaving aside whether the target turns it off by name.
    pub fn is_among(&self, wanted: Option<&[String]>) -> bool {
        self.universal || wanted.is_none_or(|names| names.iter().any(|name| self.answers_to(name)))
    }
}

fn setting_for(settings: &Pairs, placeholder: Placeholder) -> Option<String> {
    Some(settings.iter().find(|(name, _)| Placeholder::Setting(name) == placeholder)?.1.clone())
}

/// One of a trigger's patterns. They sort in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    /// The pack's position in `PackSet::active`.
    pub pack_index: usize,
    pub trigger: usize,
    /// A position in the trigger's `any_of`.
    pub choice: usize,
}

#[derive(Clone)]
pub struct PackSet {
    /// Where two packs tie for a line, the earlier wins.
    pub active: Vec<ActivePack>,
    /// Those that have loaded, but that the config turns off.
    pub switched_off: Vec<ActivePack>,
    pub matcher: Arc<Matcher<Candidate>>,
    /// It knows the exclusions, each by [its position](Self::position_of).
    pub screen: Arc<Screen>,
    /// For each pack, how many patterns the packs before it have.
    patterns_before: Vec<usize>,
    /// The patterns that are tried on each record that their triggers select, and on no plain line.
    pub for_each_record: Vec<Candidate>,
    /// One of those triggers selects records that have no level.
    pub wants_every_record: bool,
}

impl PackSet {
    /// Whether this is the built-in pack of fallback rules, or has taken its place.
    pub fn is_universal(&self, name: &str) -> bool {
        self.active.iter().any(|active| active.universal && active.pack.name() == name)
    }

    pub fn new(active: Vec<ActivePack>) -> Self {
        let mut patterns = Vec::new();
        let mut for_each_record = Vec::new();
        let mut wants_every_record = false;
        let mut exclusions = Vec::new();
        let mut patterns_before = Vec::new();
        for (position, ActivePack { pack, .. }) in active.iter().enumerate() {
            let before = exclusions.len();
            patterns_before.push(before);
            exclusions.resize(before + pack.patterns.len(), None);
            for (trigger, declared) in pack.manifest.triggers.iter().enumerate() {
                for &id in &declared.none_of {
                    exclusions[before + id as usize] = Some(pack.pattern(id));
                }
                let selection = pack.selection(trigger).filter(|selection| selection.each_record);
                wants_every_record |= selection.is_some_and(|selection| {
                    selection.levels.is_empty() || selection.levels.contains(&Level::None)
                });
                for (choice, &id) in declared.any_of.iter().enumerate() {
                    let candidate = Candidate { pack_index: position, trigger, choice };
                    if selection.is_some() {
                        for_each_record.push(candidate);
                    } else {
                        patterns.push((candidate, pack.pattern(id)));
                    }
                }
            }
        }
        let matcher = Arc::new(Matcher::new(patterns));
        let screen = Arc::new(Screen::new(exclusions.into_iter()));
        Self {
            matcher,
            screen,
            patterns_before,
            active,
            switched_off: Vec::new(),
            for_each_record,
            wants_every_record,
        }
    }

    /// With those that are switched off.
    pub fn loaded(&self) -> impl Iterator<Item = &ActivePack> + Clone {
        self.active.iter().chain(&self.switched_off)
    }

    /// A pattern's position among those of all the packs.
    pub fn position_of(&self, pack_index: usize, pattern: u32) -> usize {
        self.patterns_before[pack_index] + pattern as usize
    }

    /// See [`Pack::twin`].
    pub fn twin(&self) -> Self {
        let twin = |active: &ActivePack| ActivePack {
            pack: Arc::new(active.pack.twin()),
            ..active.clone()
        };
        Self::new(self.active.iter().map(twin).collect())
    }
}
