//! Which packs send requests or commands of their own, and so must not be aimed or fed from here.
//!
//! A grant holds on every target, and a session can approve what a pack proposes. So a proposal that
//! names a command counts as much as a granted probe.

use std::collections::BTreeSet;

use picket_config::{Config, Grant};
use picket_connectors::KINDS;
use picket_core::action::Class;
use picket_core::probe::Source;
use picket_engine::packs::probes::{Placeholder, right};
use picket_engine::packs::{ActivePack, Origin, Pack, PackSet};

/// RISKY kinds whose operation is Picket's own, with no command, path or text of the proposer's.
const FIXED_KINDS: [&str; 4] = ["resource.stop", "server.start", "server.stop", "server.restart"];

/// Where a pack's requests go, besides the target's SSH host.
pub struct Reach {
    pub game: bool,
    pub database: bool,
}

/// Whether a pack that was written in a browser may propose this.
pub fn may_propose(kind: &str) -> bool {
    FIXED_KINDS.contains(&kind)
        || KINDS.iter().any(|known| known.name == kind && known.class == Class::Safe)
}

pub fn proposals_of(pack: &Pack) -> BTreeSet<&str> {
    pack.manifest.rules.iter().flat_map(|rule| &rule.actions).map(String::as_str).collect()
}

/// With each one's name.
pub fn reaching<'a>(
    config: &'a Config,
    packs: &'a PackSet,
) -> impl Iterator<Item = (&'a str, Reach)> {
    packs.loaded().filter_map(|active| Some((active.pack.name(), Reach::of(active, config)?)))
}

pub fn why_setting_is_locked(active: &ActivePack, name: &str, config: &Config) -> Option<String> {
    let pack = &active.pack;
    let mut placeholders = pack.probes.iter().flat_map(|probe| Placeholder::all_in(&probe.source));
    // Nothing outside the pack shows which settings reach an action's arguments.
    let may_feed_action = pack.origin != Origin::Builtin
        && (!proposals_of(pack).into_iter().all(may_propose)
            || grant_of(pack, config).is_some_and(|grant| !grant.actions.is_empty()));
    if placeholders.any(|found| found == Placeholder::Setting(name)) {
        Some("it decides what a probe sends, or where".to_owned())
    } else {
        may_feed_action.then(|| "the pack could put it into an action".to_owned())
    }
}

impl Reach {
    /// None for a built-in, and for a pack that sends nothing of its own.
    pub fn of(active: &ActivePack, config: &Config) -> Option<Self> {
        let pack = &active.pack;
        pack.origin.file()?;
        let rights = grant_of(pack, config).map_or(&[][..], |grant| &grant.probes);
        let probes =
            pack.probes.iter().filter(|probe| rights.contains(&right(probe, &pack.manifest)));
        let sources = probes.map(|probe| &probe.source).filter(|source| **source != Source::Files);
        let sources: Vec<&Source> = sources.collect();
        // An action that the config defines belongs to one target, whose form it locks by itself.
        let is_built_in = |kind: &&str| KINDS.iter().any(|known| known.name == *kind);
        let kinds = proposals_of(pack).into_iter().filter(is_built_in);
        let kinds: Vec<&str> = kinds.filter(|kind| !may_propose(kind)).collect();
        let proposes = |start: &str| kinds.iter().any(|kind| kind.starts_with(start));
        let names_game =
            |source: &&Source| Placeholder::all_in(source).contains(&Placeholder::Game);
        (!sources.is_empty() || !kinds.is_empty()).then(|| Self {
            game: proposes("rcon.") || sources.iter().any(names_game),
            database: proposes("db.")
                || sources.iter().any(|source| matches!(source, Source::Query { .. })),
        })
    }
}

fn grant_of<'a>(pack: &Pack, config: &'a Config) -> Option<&'a Grant> {
    let Origin::File(path) = &pack.origin else { return None };
    config.policy.grant(path)
}
