//! A pack's rights as an admin reviews them, and its text as they edit it.

use picket_api::wire::{PackReview, PackText, ProbeUse, RequestedAction};
use picket_config::{Config, Pin};
use picket_connectors::{KINDS, kinds_of};
use picket_core::action::Class;
use picket_core::redact::Level;
use picket_engine::packs::{ActivePack, Origin};

use crate::pack_editor::{Folder, template};
use crate::settings::{SavedFile, Subject, grants, proposals_of};

pub fn pack_review(
    active: &ActivePack,
    enabled: bool,
    probe_uses: Vec<ProbeUse>,
    config: &Config,
) -> PackReview {
    let manifest = &active.pack.manifest;
    let name = &manifest.name;
    let policy = &config.policy;
    let path = if let Origin::File(path) = &active.pack.origin { Some(path) } else { None };
    let pin = path.and_then(|path| policy.pin(path));
    let granted = path.and_then(|path| policy.grant(path)).map_or(&[][..], |grant| &grant.actions);
    let action = |kind: &str| {
        let known = KINDS.iter().cloned().chain(config.targets.iter().flat_map(kinds_of));
        let classes = known.filter(|known| known.name == kind).map(|known| known.class);
        let class = classes.min_by_key(|class| *class == Class::Risky);
        let is_given = path.is_none() || granted.iter().any(|given| given == kind);
        RequestedAction {
            kind: kind.to_owned(),
            class,
            granted: is_given && class == Some(Class::Safe),
        }
    };
    let actions: Vec<RequestedAction> =
        proposals_of(&active.pack).into_iter().map(action).collect();
    let safe = actions.iter().filter(|action| action.class == Some(Class::Safe));
    let lacks_any = safe.clone().any(|action| !action.granted);
    let safe: Vec<&str> = safe.map(|action| action.kind.as_str()).collect();
    let for_actions = path.filter(|_| lacks_any).map(|path| match pin {
        Some(_) => format!("run `picket pack grant {name} {}`", safe.join(" ")),
        None => {
            let path = toml_edit::Value::from(path.to_string_lossy().as_ref());
            format!("put `actions = {safe:?}` in a [[grant]] with `path = {path}`")
        }
    });
    let mut probes = super::probes(active);
    for probe in &mut probes {
        probe.does = config.redactor.redact(&probe.does, Level::Configured);
    }
    let in_lock = |Pin { granted, .. }: &Pin| {
        let rights = Vec::from_iter(granted.iter().filter_map(|right| right.split('@').next()));
        (!rights.is_empty())
            .then(|| format!("run `picket pack revoke {name} {}`", rights.join(" ")))
    };
    let written =
        policy.written_grants.iter().filter(|grant| path.is_some_and(|path| grant.is_for(path)));
    PackReview {
        name: name.clone(),
        version: manifest.version.clone(),
        description: manifest.description.clone(),
        file: path.and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned())),
        form: Subject::Pack { name: name.clone(), target: None }.to_string(),
        enabled,
        shadow: active.shadow,
        installed: pin.is_some(),
        trusted: active.trusted,
        replaces: active.replaces.clone(),
        how_to_grant: for_actions.into_iter().chain(super::how_to_grant(active, policy)).collect(),
        how_to_revoke: pin.and_then(in_lock),
        revocable: written.flat_map(grants::rights_in).collect(),
        actions,
        probes,
        probe_uses,
    }
}

pub fn pack_text(file: &SavedFile, folder: &Folder) -> PackText {
    let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
    PackText {
        file: file.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        exists: file.exists(),
        text: if file.exists() { folder.mask(&file.text) } else { template(&stem) },
        revision: file.revision.clone(),
        read_only: folder.why_read_only(file),
    }
}
