//! A pack's probes as people review them, and the record of their use.

use picket_api::wire::{Probe, ProbeUse, timestamp};
use picket_config::{Pin, Policy};
use picket_engine::packs::probes::right;
use picket_engine::packs::{ActivePack, Origin};

pub fn probes(active: &ActivePack) -> Vec<Probe> {
    let probes = active.pack.probes.iter().map(|probe| Probe {
        name: probe.name.clone(),
        description: probe.description.clone(),
        kind: probe.source.kind().to_owned(),
        does: active.shown_source(probe, None).in_words(),
        every_ms: probe.every,
        right: right(probe, &active.pack.manifest),
        granted: active.may_ask(&probe.name),
    });
    probes.collect()
}

/// None if all its probes are granted.
pub fn how_to_grant(active: &ActivePack, policy: &Policy) -> Option<String> {
    let Origin::File(path) = &active.pack.origin else { return None };
    let all = probes(active);
    let mut lacking = all.iter().filter(|probe| !probe.granted).peekable();
    lacking.peek()?;
    let name = active.pack.name();
    let then = if policy.pin(path).is_some() {
        let names = lacking.map(|probe| format!("{}{}", Pin::PROBE, probe.name));
        format!("run `picket pack grant {name} {}`", names.collect::<Vec<_>>().join(" "))
    } else {
        let rights: Vec<&str> = all.iter().map(|probe| probe.right.as_str()).collect();
        let path = toml_edit::Value::from(path.to_string_lossy().as_ref());
        format!("put `probes = {rights:?}` in a [[grant]] with `path = {path}`")
    };
    Some(format!("read them with `picket pack inspect {name}`, then {then}"))
}

pub fn probe_use(stored: picket_store::ProbeUse) -> ProbeUse {
    ProbeUse {
        target: stored.target,
        pack: stored.pack,
        probe: stored.probe,
        subject: stored.subject,
        outcome: stored.outcome,
        why: stored.why,
        count: stored.count,
        bytes: stored.bytes,
        first: timestamp(stored.first),
        last: timestamp(stored.last),
    }
}
