//! `picket pack rollback`, `restore`, `remove`, `grant` and `revoke`.

use anyhow::{Context, Result, ensure};
use picket_config::Pin;
use picket_engine::loading::{Loader, PackFile, Signed};

use super::summary::report;
use crate::cli::args::Query;
use crate::distribution::{Leftovers, review};

#[derive(clap::Args)]
pub struct Chosen {
    /// The installed pack
    name: String,
    #[command(flatten)]
    query: Query,
}

#[derive(clap::Args)]
pub struct Kinds {
    #[command(flatten)]
    pack: Chosen,
    /// Kinds of action, such as resource.restart, or probes, such as probe:info
    #[arg(value_name = "KIND", required = true, value_delimiter = ',')]
    kinds: Vec<String>,
}

pub fn rollback(Chosen { name, query }: &Chosen) -> Result<()> {
    let (mut installed, classes) = super::open(&query.config)?;
    let now = installed.named(name)?;
    let before = now.previous.as_deref().with_context(|| {
        format!("{name} has no earlier version; to undo an edit, run `picket pack restore {name}`")
    })?;
    // Once a source has signed a version, its later versions must still be signed.
    let signs_now = now.source_signer.clone().filter(|_| now.source == before.source);
    let back = Pin {
        source_signer: before.source_signer.clone().or(signs_now),
        lost_grant: false,
        previous: Some(installed.as_previous(&now, before)),
        ..before.clone()
    };
    let file = PackFile { path: installed.path_of(&back), bytes: installed.bytes_of(&back)? };
    let policy = &installed.policy;
    let loader = Loader::new()?;
    let signature = back.signature.as_deref().map(str::as_bytes);
    let signed = Signed::check(&file.bytes, signature, &policy.signatures.keys);
    review::check_required(&back, &signed, policy)?;
    review::check_place(&back, Some(&now), policy, &loader)?;
    loader.load(&file, None)?;
    let grant_to_restore = before.lost_grant && policy.written_grant(&file.path).is_none();
    let left = installed.put(Some(&now), &back, &file.bytes, None)?;
    let left = Leftovers { grant_to_restore, ..left };
    report("rolled-back", &back, left, &installed, &classes, query.json)
}

pub fn restore(Chosen { name, query }: &Chosen) -> Result<()> {
    let (mut installed, classes) = super::open(&query.config)?;
    let pin = installed.named(name)?;
    let bytes = installed.bytes_of(&pin)?;
    let left = installed.put(Some(&pin), &pin, &bytes, None)?;
    report("restored", &pin, left, &installed, &classes, query.json)
}

pub fn remove(Chosen { name, query }: &Chosen) -> Result<()> {
    let (mut installed, classes) = super::open(&query.config)?;
    let pin = installed.named(name)?;
    let left = installed.remove(&pin)?;
    report("removed", &pin, left, &installed, &classes, query.json)
}

pub fn grant(Kinds { pack: Chosen { name, query }, kinds }: &Kinds) -> Result<()> {
    let (mut installed, classes) = super::open(&query.config)?;
    let mut pin = installed.named(name)?;
    for kind in kinds {
        review::check_grant(kind, &pin, &classes)?;
    }
    let is_granted = |kind: &&String| review::names(kinds, kind) || pin.granted.contains(kind);
    pin.granted = pin.asks.iter().filter(is_granted).cloned().collect();
    installed.regrant(&pin)?;
    report("granted", &pin, Leftovers::default(), &installed, &classes, query.json)
}

pub fn revoke(Kinds { pack: Chosen { name, query }, kinds }: &Kinds) -> Result<()> {
    let (mut installed, classes) = super::open(&query.config)?;
    let mut pin = installed.named(name)?;
    let written = installed.policy.written_grant(&installed.path_of(&pin));
    let written = written.into_iter().flat_map(|grant| {
        let probes = grant.probes.iter().map(|probe| Pin::PROBE.to_owned() + probe);
        probes.chain(grant.actions.clone())
    });
    let written: Vec<String> = written.collect();
    for kind in kinds {
        let is_named = |right: &String| review::names(std::slice::from_ref(kind), right);
        ensure!(
            !written.iter().any(is_named),
            "`{kind}` is granted by a [[grant]] in {}; delete it there",
            installed.config.display()
        );
        ensure!(
            pin.versions().any(|version| version.asks.iter().any(is_named)),
            "{name} does not ask for `{kind}`"
        );
    }
    // The grant is also removed from the earlier version, so that a rollback does not bring it
    // back.
    for granted in [&mut pin.granted]
        .into_iter()
        .chain(pin.previous.as_mut().map(|previous| &mut previous.granted))
    {
        granted.retain(|kind| !review::names(kinds, kind));
    }
    installed.regrant(&pin)?;
    report("revoked", &pin, Leftovers::default(), &installed, &classes, query.json)
}
