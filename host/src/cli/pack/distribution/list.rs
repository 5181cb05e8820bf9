//! `picket pack list`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use picket_api::wire::Probe;
use picket_config::{Pin, Policy};
use picket_core::diagnostic::Diagnostic;
use picket_core::text::printable;
use picket_engine::loading;
use picket_engine::loading::{IntegrityPolicy, Loader, PackFile, sha256};
use picket_engine::packs::Pack;
use serde::Serialize;

use super::summary::{Asked, Signature, probes_of};
use crate::cli::args::Query;
use crate::cli::style::BOLD;
use crate::cli::write_json;
use crate::distribution::{Classes, asks};

#[derive(Default, Serialize)]
struct Entry {
    /// This is `None` for a dropped file that does not load.
    name: Option<String>,
    version: Option<String>,
    /// `built-in`, `installed` or `dropped`.
    origin: &'static str,
    file: Option<String>,
    source: Option<String>,
    sha256: Option<String>,
    signature: Option<Signature>,
    actions: Vec<Asked>,
    probes: Vec<Probe>,
    trusted: bool,
    previous_version: Option<String>,
    error: Option<Diagnostic>,
}

pub fn run(query: &Query) -> Result<()> {
    let (policy, classes) = super::read_if_configured(&query.config)?;
    let loader = Loader::new()?;
    let mut loaded = loader.builtins()?;
    let builtin = |pack: &Arc<Pack>| Entry {
        name: Some(pack.name().to_owned()),
        version: Some(pack.manifest.version.clone()),
        origin: "built-in",
        actions: Asked::all(&asks(pack), &classes, |_| true),
        probes: probes_of(pack, None),
        trusted: true,
        ..Entry::default()
    };
    let mut entries: Vec<Entry> = loaded.iter().map(builtin).collect();
    for path in files(&policy)? {
        let (mut entry, pack) = of_file(&path, &policy, &classes, &loader);
        if let Some(pack) = pack {
            entry.error = loading::clash(&pack, &loaded, &policy);
            loaded.push(pack);
        }
        entries.push(entry);
    }
    let out = &mut anstream::stdout();
    if query.json {
        for entry in &entries {
            write_json(out, entry)?;
        }
    } else {
        write_table(out, &entries)?;
    }
    Ok(())
}

/// Lists the pack files that are in the packs folder, and those that should be there.
pub fn files(policy: &Policy) -> Result<BTreeSet<PathBuf>> {
    let folder = &policy.folder;
    let present = folder.exists().then(|| loading::list(folder)).transpose();
    let present = present.with_context(|| format!("cannot read {}", folder.display()))?;
    let pinned = policy.lock.pins.iter().map(|pin| folder.join(&pin.file));
    Ok(present.into_iter().flatten().chain(pinned).collect())
}

/// Describes a pack file. It also returns the pack, if the file is allowed to run.
fn of_file(
    path: &Path,
    policy: &Policy,
    classes: &Classes,
    loader: &Loader,
) -> (Entry, Option<Arc<Pack>>) {
    let integrity = IntegrityPolicy::of(path, policy);
    let pin = policy.pin(path);
    let file = match pin {
        Some(pin) if !path.is_file() => Err(pin.missing().in_file(path)),
        _ => PackFile::read(path),
    };
    let copy = integrity.pinned_copy(path);
    let bytes = copy.as_ref().or(file.as_ref().ok()).map(|file| &file.bytes);
    let (digest, signed) = bytes.map(|bytes| (sha256(bytes), integrity.signed(bytes))).unzip();
    let loaded =
        file.and_then(|file| integrity.check(&file).and_then(|_| loader.load(&file, None)));
    let error = loaded.as_ref().err().cloned();
    let pack = loaded.ok();
    let described = match pin {
        Some(pin) => Some((pin.name.clone(), (pin.version.clone(), pin.asks.clone()))),
        None => pack
            .as_ref()
            .map(|pack| (pack.name().to_owned(), (pack.manifest.version.clone(), asks(pack)))),
    };
    let (name, rest) = described.unzip();
    let (version, kinds) = rest.unzip();
    let entry = Entry {
        name,
        version,
        origin: if pin.is_some() { "installed" } else { "dropped" },
        file: Some(path.to_string_lossy().into_owned()),
        source: pin.map(|pin| pin.source.clone()),
        sha256: pin.map(|pin| pin.sha256.clone()).or(digest),
        signature: signed.as_ref().map(Signature::from),
        actions: Asked::by_file(&kinds.unwrap_or_default(), path, policy, classes),
        probes: pack.iter().flat_map(|pack| probes_of(pack, policy.grant(path))).collect(),
        trusted: policy.trusts(path),
        previous_version: pin.and_then(|pin| Some(pin.previous.as_ref()?.version.clone())),
        error,
    };
    (entry, pack)
}

fn write_table(out: &mut impl Write, entries: &[Entry]) -> io::Result<()> {
    let cells = |entry: &Entry| {
        let actions = entry.actions.iter().filter(|action| action.granted);
        let probes = entry.probes.iter().filter(|probe| probe.granted);
        let probes = probes.map(|probe| Pin::PROBE.to_owned() + &probe.name);
        let granted: Vec<String> =
            actions.map(|action| action.kind.clone()).chain(probes).collect();
        [
            entry.name.clone(),
            entry.version.clone(),
            Some(entry.origin.to_owned()),
            entry.signature.as_ref().and_then(|signature| signature.signer.clone()),
            (!granted.is_empty()).then(|| granted.join(",")),
            entry.source.clone().or(entry.file.clone()),
        ]
        .map(|cell| printable(cell.as_deref().unwrap_or("-")).into_owned())
    };
    let head = ["PACK", "VERSION", "ORIGIN", "SIGNER", "GRANTED", "FROM"].map(str::to_owned);
    let rows: Vec<_> = entries.iter().map(cells).collect();
    let width =
        |column: usize| rows.iter().chain([&head]).map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..head.len()).filter_map(width).collect();
    let line = |row: &[String; 6]| {
        let padded = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        padded.collect::<String>().trim_end().to_owned()
    };
    writeln!(out, "{BOLD}{}{BOLD:#}", line(&head))?;
    for row in &rows {
        writeln!(out, "{}", line(row))?;
    }
    for error in entries.iter().flat_map(|entry| &entry.error) {
        writeln!(out, "\n{error}")?;
    }
    Ok(())
}
