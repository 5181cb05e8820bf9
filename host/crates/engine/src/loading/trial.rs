//! Which packs are in shadow. A grant goes by path and a table by name, so a pack must not get
//! out from under its table by renaming itself.

use std::sync::Arc;

use picket_config::{PackChoices, Policy};
use picket_core::diagnostic::Diagnostic;

use crate::packs::{ActivePack, Origin, Pack};

/// Whether `[packs.NAME]` is about this pack. A table that holds a pack back also matches its
/// file's name.
pub fn is_about(name: &str, choices: &PackChoices, pack: &Pack) -> bool {
    pack.name() == name || ((choices.shadow || !choices.enabled) && has_stem(pack, name))
}

/// Activates a file's pack, in shadow if it may be on trial. None if it would then silence a
/// built-in.
pub fn activate(
    pack: &Arc<Pack>,
    builtins: &[Arc<Pack>],
    loaded: &[Arc<Pack>],
    policy: &Policy,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<ActivePack> {
    let name = pack.name();
    let mut active = ActivePack::new(pack.clone());
    let mut trials = policy.packs.iter().filter(|(_, choices)| choices.shadow);
    active.shadow = trials.clone().any(|(table, choices)| is_about(table, choices, pack));

    let has_table = policy.packs.keys().any(|table| table == name || has_stem(pack, table));
    let is_astray = |(table, choices): &(&String, &PackChoices)| {
        // The table's file may still be loading, or may have an error in it.
        let has_file = |kind| policy.folder.join(format!("{table}.{kind}")).is_file();
        !builtins.iter().chain(loaded).any(|other| is_about(table, choices, other))
            && !["toml", "wasm"].into_iter().any(has_file)
    };
    if !has_table && let Some((table, _)) = trials.find(is_astray) {
        active.shadow = true;
        diagnostics.push(Diagnostic::new(
            format!(
                "`{name}` is kept in shadow: [packs.{table}] has `shadow = true` and matches no \
                 pack, so it may be this one, renamed"
            ),
            format!("correct or remove [packs.{table}], or add a [packs.{name}] table"),
        ));
    }
    let is_asked_for = policy.packs.get(name).is_some_and(|choices| choices.shadow);
    if active.shadow && !is_asked_for && builtins.iter().any(|builtin| builtin.name() == name) {
        diagnostics.push(Diagnostic::new(
            format!("a pack in shadow has the name of the built-in `{name}`, so it is left out"),
            "rename it, or take it out of shadow",
        ));
        return None;
    }
    Some(active)
}

fn has_stem(pack: &Pack, stem: &str) -> bool {
    matches!(&pack.origin, Origin::File(path) if path.file_stem().is_some_and(|found| found == stem))
}
