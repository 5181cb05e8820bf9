//! Loads the packs of `--against` as if they were in place, since grants go by path.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use picket_config::{Config, Policy};
use picket_core::diagnostic::Diagnostic;
use picket_engine::loading;
use picket_engine::loading::{Loader, PackFile};
use picket_engine::packs::{Origin, Pack, PackSet};

use crate::cli::args::PackChoice;
use crate::cli::style::warn;

/// The two sides of a comparison.
pub struct Edited {
    pub before: PackSet,
    pub after: PackSet,
    /// Whether every choice in the config was applied. Those that were not have been reported.
    pub all_heeded: bool,
    pub notes: Vec<String>,
}

/// A pack of `--against`, with the origin of the one whose place it takes.
struct Placed {
    pack: Arc<Pack>,
    is_changed: bool,
}

impl Edited {
    /// A folder takes the place of the packs folder. A file takes that of one pack, or joins them.
    /// `config` has the targets that are replayed, and is `given` unless it is a stand-in.
    pub fn load(
        against: &Path,
        current: &PackSet,
        choice: &PackChoice,
        config: &Config,
        given: bool,
    ) -> Result<Self> {
        let paths = if against.is_file() {
            vec![against.to_owned()]
        } else {
            loading::list(against).with_context(|| {
                format!(
                    "cannot read the packs folder {}; name a local file or folder",
                    against.display()
                )
            })?
        };
        let loader = Loader::new()?;
        let policy = &config.policy;
        let folder = choice.folder.as_deref().or(given.then_some(&config.packs_dir));
        let mut old = if choice.no_builtin { Vec::new() } else { loader.builtins()? };
        let packs = current.active.iter().map(|active| active.pack.clone());
        old.extend(packs.filter(|pack| pack.origin != Origin::Builtin));

        let mut copies = Vec::new();
        for path in &paths {
            let file = PackFile::read(path)?;
            let mut pack = loader.load(&file, None)?.twin();
            pack.origin = origin(path, pack.name(), &old, folder, policy);
            let in_place = folder.and(file_of(&pack)).and_then(|path| std::fs::read(path).ok());
            let is_changed = in_place.is_none_or(|bytes| bytes[..] != file.bytes[..]);
            copies.push(Placed { pack: Arc::new(pack), is_changed });
        }
        let mut notes = Vec::new();
        let mut new = edit(&old, &copies, against);
        let lacked = old.iter().filter(|pack| !new.iter().any(|new| is_same_place(pack, new)));
        let lacked = lacked.map(|pack| pack.name()).collect::<Vec<_>>().join(", ");
        if !lacked.is_empty() {
            notes.push(format!(
                "{} lacks these packs, so they count as removed: {lacked}. To change one pack \
                 alone, name its file.",
                against.display()
            ));
        }
        new.sort_by_key(|pack| file_of(pack).cloned());

        // An edit has a visible effect only outside shadow mode. If nothing was edited, leaving
        // shadow mode is the difference to show.
        copies.retain(|copy| copy.is_changed || against.is_file());
        let mut old_policy = policy.clone();
        let mut new_policy = policy.clone();
        for Placed { pack, is_changed } in &copies {
            let name = pack.name();
            let versions = old.iter().filter(|other| is_same_place(other, pack)).chain([pack]);
            let mut was_in_shadow = false;
            for version in versions {
                was_in_shadow |= lift_shadow(&mut new_policy, version);
                if *is_changed {
                    lift_shadow(&mut old_policy, version);
                }
            }
            notes.extend(was_in_shadow.then(|| {
                if *is_changed {
                    format!("`{name}` is in shadow, and is compared as if it were not.")
                } else {
                    format!("This is what taking `{name}` out of shadow would change.")
                }
            }));
            notes.extend((pack.origin == Origin::Builtin).then(|| {
                format!(
                    "The copy of `{name}` has the built-in's place and trust. Live, it needs a \
                     [[grant]] with `replaces = \"{name}\"` and its `actions`."
                )
            }));
        }
        let (before, _) = set(&old, old_policy);
        let (after, diagnostics) = set(&new, new_policy);
        for diagnostic in &diagnostics {
            warn(diagnostic);
        }
        for copy in &copies {
            ensure_it_runs(&copy.pack, &after, config)?;
        }
        Ok(Self { before, after, all_heeded: diagnostics.is_empty(), notes })
    }
}

/// The place of the pack with the same file name, or else the same name, or else one in the packs
/// folder. Under a built-in's name, it has that one's place unless a grant there replaces it.
fn origin(
    path: &Path,
    name: &str,
    current: &[Arc<Pack>],
    folder: Option<&Path>,
    policy: &Policy,
) -> Origin {
    let files = || current.iter().filter_map(|pack| Some((pack.name(), file_of(pack)?)));
    let same_name = files().find(|(known, _)| *known == name);
    let same_file = files().find(|(_, file)| file.file_name() == path.file_name());
    let place = match same_file.or(same_name) {
        Some((_, file)) => file.clone(),
        None => {
            folder.zip(path.file_name()).map_or(path.to_owned(), |(folder, file)| folder.join(file))
        }
    };
    let is_builtin =
        current.iter().any(|pack| pack.origin == Origin::Builtin && pack.name() == name);
    let replaces = policy.grant(&place).and_then(|grant| grant.replaces.as_deref());
    if is_builtin && replaces != Some(name) { Origin::Builtin } else { Origin::File(place) }
}

/// The packs after the edit. The built-ins keep their order, which breaks ties.
fn edit(old: &[Arc<Pack>], copies: &[Placed], against: &Path) -> Vec<Arc<Pack>> {
    let stays = |pack: &&Arc<Pack>| against.is_file() || pack.origin == Origin::Builtin;
    let mut packs: Vec<Arc<Pack>> = old.iter().filter(stays).cloned().collect();
    for Placed { pack, .. } in copies {
        let is_old = |pack: &Arc<Pack>| old.iter().any(|old| Arc::ptr_eq(old, pack));
        match packs.iter_mut().find(|other| is_same_place(other, pack) && is_old(other)) {
            Some(replaced) => *replaced = pack.clone(),
            None => packs.push(pack.clone()),
        }
    }
    packs
}

/// Takes the pack out of shadow mode, and returns whether it was in it.
fn lift_shadow(policy: &mut Policy, pack: &Pack) -> bool {
    let replaces = file_of(pack).and_then(|file| policy.grant(file)?.replaces.clone());
    let mut lifted = false;
    for (name, choices) in &mut policy.packs {
        if loading::is_about(name, choices, pack) || replaces.as_ref() == Some(name) {
            lifted |= std::mem::take(&mut choices.shadow);
        }
    }
    lifted
}

/// Builds a pack set that has its own sandbox instances.
fn set(packs: &[Arc<Pack>], mut policy: Policy) -> (PackSet, Vec<Diagnostic>) {
    // A choice about a pack that is not there has been reported, or is part of the edit.
    policy
        .packs
        .retain(|name, choices| packs.iter().any(|pack| loading::is_about(name, choices, pack)));
    let twins = packs.iter().map(|pack| Arc::new(pack.twin()));
    let (builtins, files): (Vec<_>, Vec<_>) =
        twins.partition(|pack| pack.origin == Origin::Builtin);
    loading::assemble(&builtins, &files, &policy)
}

/// Fails unless the edited pack runs. Otherwise an edit that was never tried would be reported as
/// "no difference".
fn ensure_it_runs(pack: &Pack, packs: &PackSet, config: &Config) -> Result<()> {
    let name = pack.name();
    let is_same = |other: &Pack| other.origin == pack.origin && other.name() == name;
    let Some(active) = packs.active.iter().find(|active| is_same(&active.pack)) else {
        bail!(
            "`{name}` would not run, so nothing can be compared: the config has `enabled = false` \
             for it, or another pack has its name or its place"
        );
    };
    let targets: Vec<&str> = config.targets.iter().map(|target| target.name.as_str()).collect();
    ensure!(
        config.targets.iter().any(|target| active.serves(&target.name, target.packs.as_deref())),
        "`{name}` would not run, so nothing can be compared: add it to the `packs` of {}",
        targets.join(" or ")
    );
    Ok(())
}

fn is_same_place(one: &Pack, other: &Pack) -> bool {
    one.origin == other.origin && (one.origin != Origin::Builtin || one.name() == other.name())
}

fn file_of(pack: &Pack) -> Option<&PathBuf> {
    match &pack.origin {
        Origin::File(path) => Some(path),
        Origin::Builtin => None,
    }
}
