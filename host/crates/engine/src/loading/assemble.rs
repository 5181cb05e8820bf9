//! Applies the operator's choices to the loaded packs. Trust comes from here alone.

use std::sync::Arc;

use picket_config::{Config, Grant, PackChoices, Pin, Policy, RunningPack, TargetChoices};
use picket_core::diagnostic::{Diagnostic, suggest};

use super::trial;
use crate::learning::LEARNED_FILE;
use crate::packs::probes::Placeholder;
use crate::packs::{ActivePack, OnTarget, Origin, Pack, PackSet};

/// Why this pack cannot run under its name beside the built-ins and the `others`.
pub fn clash<'a>(
    pack: &Pack,
    others: impl IntoIterator<Item = &'a Arc<Pack>>,
    policy: &Policy,
) -> Option<Diagnostic> {
    let Origin::File(path) = &pack.origin else { return None };
    let name = pack.name();
    if let Some(Pin { file, .. }) = reserved_for(pack, policy) {
        let message = format!("`{name}` is the name of the installed {file}");
        let hint = "give this pack another name, or delete its file";
        return Some(Diagnostic::new(message, hint).in_file(path));
    }
    let replaces = policy.grant(path).and_then(|grant| grant.replaces.as_deref());
    let rivals =
        others.into_iter().filter(|other| other.name() == name && other.origin != pack.origin);
    let mut rivals = rivals.filter(|other| reserved_for(other, policy).is_none());
    let diagnostic = rivals.find_map(|rival| match &rival.origin {
        Origin::Builtin if replaces == Some(name) => None,
        Origin::Builtin => Some(Diagnostic::new(
            format!("`{name}` is the name of a built-in pack"),
            format!("rename it, or give it a [[grant]] with `replaces = \"{name}\"` in the config"),
        )),
        Origin::File(other) => Some(Diagnostic::new(
            format!("{} is also named `{name}`", other.display()),
            "rename one",
        )),
    });
    diagnostic.map(|diagnostic| diagnostic.in_file(path))
}

/// The pin that keeps this pack's name for another file of the same folder.
fn reserved_for<'a>(pack: &Pack, policy: &'a Policy) -> Option<&'a Pin> {
    let Origin::File(path) = &pack.origin else { return None };
    let pin = policy.lock.named(pack.name())?;
    (policy.is_in_folder(path) && !path.ends_with(&pin.file)).then_some(pin)
}

/// The set, and whatever in the packs or the policy could not be honoured.
pub fn assemble(
    builtins: &[Arc<Pack>],
    loaded: &[Arc<Pack>],
    policy: &Policy,
) -> (PackSet, Vec<Diagnostic>) {
    let mut active: Vec<ActivePack> = builtins.iter().cloned().map(ActivePack::new).collect();
    let mut diagnostics = Vec::new();
    for (position, pack) in loaded.iter().enumerate() {
        if let Some(clash) = clash(pack, builtins.iter().chain(&loaded[..position]), policy) {
            diagnostics.push(clash);
        } else if let Origin::File(path) = &pack.origin
            && let Some(mut entry) =
                trial::activate(pack, builtins, loaded, policy, &mut diagnostics)
        {
            entry.trusted = policy.trusts(path);
            entry.grant_probes(policy.grant(path).map_or(&[], |grant| &grant.probes));
            entry.is_learned = path.ends_with(LEARNED_FILE) && policy.pin(path).is_none();
            diagnostics.extend(admit(&mut active, entry, policy.grant(path)).err());
        }
    }
    let mut switched_off = Vec::new();
    for (name, choices) in &policy.packs {
        let by_file =
            || active.iter().position(|entry| trial::is_about(name, choices, &entry.pack));
        match active.iter().position(|entry| entry.answers_to(name)).or_else(by_file) {
            Some(position) if choices.enabled => {
                diagnostics.extend(apply(choices, &mut active[position]))
            }
            Some(position) => switched_off.push(active.remove(position)),
            None => diagnostics.push(Diagnostic::new(
                format!("the config has [packs.{name}], but no such pack is loaded"),
                suggest(name, active.iter().map(|entry| entry.pack.name())),
            )),
        }
    }
    for (target, packs) in &policy.on_targets {
        for (name, choices) in packs {
            let mut loaded = active.iter_mut().chain(&mut switched_off);
            if let Some(entry) = loaded.find(|entry| entry.answers_to(name)) {
                diagnostics.extend(apply_on(target, choices, entry));
            }
        }
    }
    let mut set = PackSet::new(active);
    set.switched_off = switched_off;
    (set, diagnostics)
}

/// The packs whose proposals may run, which are those not in shadow.
pub fn running(config: &Config, set: &PackSet) -> Vec<RunningPack> {
    let describe = |active: &ActivePack| {
        let served = config
            .targets
            .iter()
            .filter(|target| active.serves(&target.name, target.packs.as_deref()));
        RunningPack {
            name: active.pack.name().to_owned(),
            file: active.pack.origin.file(),
            digest: active.pack.digest.clone(),
            targets: served.map(|target| target.name.clone()).collect(),
            disabled_rules: active.disabled_rules.clone(),
            disabled_on: (active.on_targets.iter())
                .map(|(target, own)| (target.clone(), own.disabled_rules.clone()))
                .collect(),
        }
    };
    set.active.iter().filter(|active| !active.shadow).map(describe).collect()
}

/// Packs that the config names, but that are not there.
pub fn unknown_packs(config: &Config, set: &PackSet) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for target in &config.targets {
        for name in target
            .packs
            .iter()
            .flatten()
            .filter(|name| !set.active.iter().any(|active| active.answers_to(name)))
        {
            let message = format!(
                "target `{}` asks for the pack `{name}`, which is not running",
                target.name
            );
            diagnostics.push(Diagnostic::new(
                message,
                suggest(name, set.active.iter().map(|active| active.pack.name())),
            ));
        }
    }
    let policy = &config.policy;
    for (target, packs) in &policy.on_targets {
        for name in packs.keys().filter(|name| !set.loaded().any(|entry| entry.answers_to(name))) {
            diagnostics.push(Diagnostic::new(
                format!("target `{target}` has [target.pack.{name}], but no such pack is loaded"),
                suggest(name, set.loaded().map(|entry| entry.pack.name())),
            ));
        }
    }
    let missing = policy.lock.pins.iter().filter(|pin| !policy.folder.join(&pin.file).is_file());
    diagnostics.extend(missing.map(|pin| pin.missing().in_file(&policy.folder.join(&pin.file))));
    for grant in policy.written_grants.iter().filter(|grant| !grant.path.exists()) {
        let message = "it has a grant, but there is no such file";
        diagnostics.push(
            Diagnostic::new(message, "correct the grant's `path`, or remove it")
                .in_file(&grant.path),
        );
    }
    diagnostics
}

fn admit(
    active: &mut Vec<ActivePack>,
    mut entry: ActivePack,
    grant: Option<&Grant>,
) -> Result<(), Diagnostic> {
    let Some(name) = grant.and_then(|grant| grant.replaces.as_deref()) else {
        active.push(entry);
        return Ok(());
    };
    let is_builtin = |other: &ActivePack| other.pack.origin == Origin::Builtin;
    if let Some(builtin) =
        active.iter_mut().find(|other| is_builtin(other) && other.pack.name() == name)
    {
        entry.take_place_of(builtin);
        // While it is on trial under a name of its own, the built-in carries on.
        if entry.shadow && entry.pack.name() != name {
            active.push(entry);
        } else {
            *builtin = entry;
        }
        return Ok(());
    }
    active.push(entry);
    let names = active.iter().filter(|other| is_builtin(other)).map(|other| other.pack.name());
    Err(Diagnostic::new(
        format!("there is no built-in pack `{name}` to replace"),
        suggest(name, names),
    ))
}

fn apply(choices: &PackChoices, active: &mut ActivePack) -> Vec<Diagnostic> {
    let pack = active.pack.clone();
    let mut diagnostics = Vec::new();
    let mut unknown = |what: &str, name: &str, known: Vec<&str>| {
        let message =
            format!("the config names the {what} `{name}`, which `{}` lacks", pack.name());
        diagnostics.push(Diagnostic::new(message, suggest(name, known)));
    };
    active.shadow |= choices.shadow;
    for id in &choices.disabled_rules {
        active.disabled_rules.insert(id.clone());
        if pack.rule(id).is_none() {
            unknown("rule", id, pack.manifest.rules.iter().map(|rule| rule.id.as_str()).collect());
        }
    }
    for (name, value) in &choices.settings {
        if !active.set(name, &value.to_string()) {
            unknown(
                "setting",
                name,
                pack.manifest.settings.iter().map(|setting| setting.name.as_str()).collect(),
            );
        }
    }
    let placeholders = pack.probes.iter().flat_map(|probe| Placeholder::all_in(&probe.source));
    let secrets: Vec<&str> = placeholders
        .filter_map(|found| if let Placeholder::Secret(name) = found { Some(name) } else { None })
        .collect();
    for name in choices.secrets.keys().filter(|name| !secrets.contains(&name.as_str())) {
        unknown("secret", name, secrets.clone());
    }
    active.secrets.clone_from(&choices.secrets);
    diagnostics
}

/// Call this after [`apply`], as a target's settings start from those for all.
fn apply_on(target: &str, choices: &TargetChoices, active: &mut ActivePack) -> Vec<Diagnostic> {
    let TargetChoices { enabled, disabled_rules, settings } = choices.clone();
    let mut own = active.clone();
    own.settings.clone_from(active.settings_on(target));
    let diagnostics =
        apply(&PackChoices { disabled_rules, settings, ..PackChoices::default() }, &mut own);
    // A pack that replaces a built-in answers to two names, and so can have two tables.
    let known = active.on_targets.entry(target.to_owned()).or_insert_with(|| OnTarget {
        enabled,
        disabled_rules: Default::default(),
        settings: Vec::new(),
    });
    known.enabled &= enabled;
    known.disabled_rules.extend(choices.disabled_rules.iter().cloned());
    known.settings = own.settings;
    diagnostics
}
