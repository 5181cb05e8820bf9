//! `picket pack inspect`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use picket_api::wire::Probe;
use picket_builtin::{BUILTIN_COMPONENTS, BUILTIN_PATTERN_PACKS};
use picket_config::Policy;
use picket_core::text::{clipped, counted, is_name, printable};
use picket_engine::loading::{IntegrityPolicy, Loader, PackFile, Signed, sha256};
use picket_engine::packs::{Origin, Pack};
use serde::Serialize;

use super::summary::{Asked, Signature, probes_of};
use crate::cli::args::Query;
use crate::cli::style::{BOLD, DIM, labelled};
use crate::cli::{probes, warn, write_json};
use crate::distribution::{Candidate, Source, asks, imports, is_component};

const TIMEOUT: Duration = Duration::from_secs(120);
const TITLE_BYTES: usize = 200;
const TEXT_BYTES: usize = 2000;

#[derive(clap::Args)]
pub struct Inspect {
    /// A file, an https:// address, or a name from `picket pack list`
    pack: String,
    #[command(flatten)]
    query: Query,
}

struct InspectedPack {
    pack: Arc<Pack>,
    bytes: Vec<u8>,
    signed: Signed,
    /// This is `None` for a built-in pack.
    source: Option<Source>,
}

#[derive(Serialize)]
struct Inspection<'a> {
    name: &'a str,
    version: &'a str,
    description: &'a str,
    source: Option<String>,
    /// `component` or `patterns`.
    kind: &'static str,
    bytes: usize,
    sha256: String,
    signature: Signature,
    actions: Vec<Asked>,
    probes: Vec<Probe>,
    imports: Vec<String>,
    rules: Vec<Rule<'a>>,
    /// The pack's settings, with their default values.
    settings: BTreeMap<&'a str, &'a str>,
    metadata: BTreeMap<&'a str, &'a str>,
    tests: usize,
}

#[derive(Serialize)]
struct Rule<'a> {
    id: &'a str,
    title: &'a str,
    fallback: bool,
    actions: &'a [String],
}

pub fn run(args: &Inspect) -> Result<ExitCode> {
    let (policy, classes) = super::read_if_configured(&args.query.config)?;
    let loader = Loader::new()?;
    let InspectedPack { pack, bytes, signed, source } =
        if is_name(&args.pack) && !Path::new(&args.pack).is_file() {
            named(&args.pack, &policy, &loader)?
        } else {
            at(&Source::parse(&args.pack)?, &policy, &loader)?
        };
    let manifest = &pack.manifest;
    let kinds = asks(&pack);
    let is_as_pinned = |path| policy.pin(path).is_none_or(|pin| pin.sha256 == sha256(&bytes));
    let rules = manifest.rules.iter();
    let inspection = Inspection {
        name: &manifest.name,
        version: &manifest.version,
        description: &manifest.description,
        source: source.as_ref().map(Source::to_string),
        kind: if is_component(&bytes) { "component" } else { "patterns" },
        bytes: bytes.len(),
        sha256: sha256(&bytes),
        signature: Signature::from(&signed),
        actions: match &source {
            Some(Source::File(path)) if is_as_pinned(path) => {
                Asked::by_file(&kinds, path, &policy, &classes)
            }
            _ => Asked::all(&kinds, &classes, |_| pack.origin == Origin::Builtin),
        },
        probes: match &source {
            Some(Source::File(path)) if is_as_pinned(path) => probes_of(&pack, policy.grant(path)),
            _ => probes_of(&pack, None),
        },
        imports: imports(&bytes)?,
        rules: rules
            .map(|rule| Rule {
                id: &rule.id,
                title: &rule.title,
                fallback: rule.fallback,
                actions: &rule.actions,
            })
            .collect(),
        settings: manifest
            .settings
            .iter()
            .map(|setting| (&*setting.name, &*setting.default))
            .collect(),
        metadata: manifest.metadata.iter().map(|(key, value)| (&**key, &**value)).collect(),
        tests: manifest.tests.len(),
    };
    let out = &mut anstream::stdout();
    if args.query.json {
        write_json(out, &inspection)?;
    } else {
        inspection.write(out)?;
    }
    Ok(if matches!(signed, Signed::Badly(_)) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn at(source: &Source, policy: &Policy, loader: &Loader) -> Result<InspectedPack> {
    let offer = source.fetch(None, TIMEOUT)?;
    let signed = match source {
        Source::File(path) if policy.pin(path).is_some() => {
            let integrity = IntegrityPolicy::of(path, policy);
            let _ =
                integrity.check(&PackFile::read(path)?).inspect_err(|diagnostic| warn(diagnostic));
            integrity.signed(&offer.bytes)
        }
        _ => Signed::check(&offer.bytes, offer.signature.as_deref(), &policy.signatures.keys),
    };
    let Candidate { offer, pack, signed } = Candidate::test(offer, signed, loader)?;
    Ok(InspectedPack { pack, bytes: offer.bytes, signed, source: Some(offer.source) })
}

/// A file comes before the built-in that it may replace.
fn named(name: &str, policy: &Policy, loader: &Loader) -> Result<InspectedPack> {
    if let Some(pin) = policy.lock.named(name) {
        return at(&Source::File(policy.folder.join(&pin.file)), policy, loader);
    }
    for path in super::list::files(policy)?.into_iter().filter(|path| policy.pin(path).is_none()) {
        let is_its_file = path.file_name().is_some_and(|file| file == name);
        let subject = at(&Source::File(path), policy, loader);
        if is_its_file || subject.as_ref().is_ok_and(|subject| subject.pack.name() == name) {
            return subject;
        }
    }
    let bytes = BUILTIN_COMPONENTS.into_iter().chain(BUILTIN_PATTERN_PACKS.map(str::as_bytes));
    match loader.builtins()?.into_iter().zip(bytes).find(|(pack, _)| pack.name() == name) {
        Some((pack, bytes)) => {
            Ok(InspectedPack { pack, bytes: bytes.into(), signed: Signed::No, source: None })
        }
        None => bail!("there is no file or pack `{name}`; `picket pack list` shows the packs"),
    }
}

impl Inspection<'_> {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let pairs = |pairs: &BTreeMap<&str, &str>| {
            let lines = pairs.iter().map(|(key, value)| format!("{key} = {value}"));
            clipped(lines.collect::<Vec<_>>().join("\n"), TEXT_BYTES)
        };
        writeln!(out, "{BOLD}{} {}{BOLD:#}", self.name, printable(self.version))?;
        labelled(out, "About", &clipped(self.description, TEXT_BYTES))?;
        labelled(out, "Says", &pairs(&self.metadata))?;
        labelled(out, "From", self.source.as_deref().unwrap_or("built in"))?;
        let size = counted(self.bytes as u64, "byte");
        let tests = counted(self.tests as u64, "test");
        labelled(out, "Kind", &format!("{}, {size}, {tests}", self.kind))?;
        labelled(out, "SHA-256", &self.sha256)?;
        self.signature.write(out)?;
        Asked::write(out, &self.actions)?;
        for probe in &self.probes {
            probes::write(out, probe)?;
        }
        labelled(out, "Imports", &self.imports.join("\n"))?;
        labelled(out, "Settings", &pairs(&self.settings))?;
        writeln!(out, "\n{BOLD}{}{BOLD:#}", counted(self.rules.len() as u64, "rule"))?;
        let width = self.rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
        for Rule { id, title, fallback, actions } in &self.rules {
            let notes = fallback
                .then_some("fallback")
                .into_iter()
                .chain(actions.iter().map(|kind| &**kind));
            let notes: String = notes.map(|note| format!(" [{note}]")).collect();
            writeln!(
                out,
                "  {id:width$}  {}{DIM}{notes}{DIM:#}",
                printable(&clipped(*title, TITLE_BYTES))
            )?;
        }
        Ok(())
    }
}
