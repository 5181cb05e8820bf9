//! What the commands say about one pack, to people and as JSON.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use picket_api::wire::Probe;
use picket_config::{Grant, Pin, Policy};
use picket_core::action::Class;
use picket_core::text::printable;
use picket_daemon::present;
use picket_engine::loading::{IntegrityPolicy, Loader, PackFile, Signed, key_id};
use picket_engine::packs::{ActivePack, Pack};
use serde::Serialize;

use crate::cli::style::{BOLD, labelled};
use crate::cli::{probes, write_json};
use crate::distribution::{Classes, Installed, Leftovers};

#[derive(Serialize)]
pub struct Asked {
    pub kind: String,
    /// This is `None` for a kind that neither Picket nor the config defines.
    pub class: Option<Class>,
    pub granted: bool,
}

#[derive(Serialize)]
pub struct Signature {
    /// `none`, `trusted`, `unknown-signer` or `bad`.
    pub state: &'static str,
    /// The key's name in the config.
    pub signer: Option<String>,
    key_id: Option<String>,
    error: Option<String>,
}

#[derive(Serialize)]
struct Change<'a> {
    change: &'a str,
    name: &'a str,
    version: &'a str,
    file: String,
    sha256: &'a str,
    signature: Option<Signature>,
    actions: Vec<Asked>,
    probes: Vec<Probe>,
    trusted: bool,
    edit_kept_as: Option<String>,
    withdrew_config_grant: bool,
    config_grant_to_restore: bool,
}

impl Asked {
    pub fn all(
        kinds: &[String],
        classes: &Classes,
        has_grant: impl Fn(&String) -> bool,
    ) -> Vec<Self> {
        let asked = |kind: &String| {
            let class = classes.of(kind);
            Self {
                kind: kind.clone(),
                class,
                granted: class == Some(Class::Safe) && has_grant(kind),
            }
        };
        kinds.iter().filter(|kind| !kind.starts_with(Pin::PROBE)).map(asked).collect()
    }

    pub fn by_file(kinds: &[String], path: &Path, policy: &Policy, classes: &Classes) -> Vec<Self> {
        let grant = policy.grant(path);
        Self::all(kinds, classes, |kind| grant.is_some_and(|grant| grant.actions.contains(kind)))
    }

    pub fn write(out: &mut impl Write, all: &[Self]) -> io::Result<()> {
        if all.is_empty() {
            return labelled(out, "Asks for", "no action");
        }
        let width = all.iter().map(|asked| asked.kind.len()).max().unwrap_or(0);
        for (position, Self { kind, class, granted }) in all.iter().enumerate() {
            let outcome = match class {
                Some(Class::Safe) if *granted => "SAFE   granted: runs without asking",
                Some(Class::Safe) => "SAFE   not granted: waits for approval",
                Some(Class::Risky) => "RISKY  always waits for approval",
                None => "?      no such action here: refused",
            };
            let label = if position == 0 { "Asks for" } else { "" };
            labelled(out, label, &format!("{kind:width$}  {outcome}"))?;
        }
        Ok(())
    }
}

impl From<&Signed> for Signature {
    fn from(signed: &Signed) -> Self {
        let (state, key_id, error) = match signed {
            Signed::No => ("none", None, None),
            Signed::By(signer) => ("trusted", Some(key_id(signer.key.keynum())), None),
            Signed::ByStranger(id) => ("unknown-signer", Some(id.clone()), None),
            Signed::Badly(why) => ("bad", None, Some(why.clone())),
        };
        Self { state, signer: signed.signer().map(|signer| signer.name.clone()), key_id, error }
    }
}

impl Signature {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let text = match (&self.signer, &self.key_id, &self.error) {
            (Some(signer), Some(id), _) => format!("{signer}, with the trusted key {id}"),
            (_, Some(id), _) => format!("claims the key {id}, which is not trusted"),
            (_, _, Some(why)) => format!("BAD: {why}"),
            _ => "none".to_owned(),
        };
        labelled(out, "Signer", &text)
    }
}

/// The pack's probes under its default settings. `grant` is the one for its file.
pub fn probes_of(pack: &Arc<Pack>, grant: Option<&Grant>) -> Vec<Probe> {
    let mut active = ActivePack::new(pack.clone());
    if let Some(grant) = grant {
        active.grant_probes(&grant.probes);
    }
    present::probes(&active)
}

/// The lock has only their names, so the pack is loaded.
fn installed_probes(pin: &Pin, installed: &Installed) -> Result<Vec<Probe>> {
    let path = installed.path_of(pin);
    let has_probes = pin.asks.iter().any(|right| right.starts_with(Pin::PROBE));
    let Some(bytes) = installed.bytes_of(pin).ok().filter(|_| has_probes) else {
        return Ok(Vec::new());
    };
    let pack = Loader::new()?.load(&PackFile { path: path.clone(), bytes }, None)?;
    Ok(probes_of(&pack, installed.policy.grant(&path)))
}

/// Reports the state of a pack after a change. `change` is a word such as `installed`.
pub fn report(
    change: &str,
    pin: &Pin,
    left: Leftovers,
    installed: &Installed,
    classes: &Classes,
    json: bool,
) -> Result<()> {
    let path = installed.path_of(pin);
    let policy = &installed.policy;
    let out = &mut anstream::stdout();
    let stays = policy.pin(&path).is_some();
    let signed =
        installed.bytes_of(pin).ok().map(|bytes| IntegrityPolicy::of(&path, policy).signed(&bytes));
    let report = Change {
        change,
        name: &pin.name,
        version: &pin.version,
        file: path.to_string_lossy().into_owned(),
        sha256: &pin.sha256,
        signature: signed.as_ref().map(Signature::from),
        actions: Asked::by_file(&pin.asks, &path, policy, classes),
        probes: if stays { installed_probes(pin, installed)? } else { Vec::new() },
        trusted: policy.trusts(&path),
        edit_kept_as: left.edit.map(|path| path.to_string_lossy().into_owned()),
        withdrew_config_grant: left.withdrew_written_grant,
        config_grant_to_restore: left.grant_to_restore,
    };
    if json {
        return Ok(write_json(out, &report)?);
    }
    let name = &pin.name;
    let version = printable(&pin.version);
    writeln!(out, "{BOLD}{name} {version}{BOLD:#}: {}", change.replace('-', " "))?;
    if stays {
        labelled(out, "File", &report.file)?;
        labelled(out, "SHA-256", report.sha256)?;
        if let Some(signature) = &report.signature {
            signature.write(out)?;
        }
        Asked::write(out, &report.actions)?;
        for probe in &report.probes {
            probes::write(out, probe)?;
        }
    }
    if report.trusted {
        writeln!(
            out,
            "The config trusts it: it can hide other packs' findings, and cancel retries."
        )?;
    }
    let is_open = |asked: &&Asked| stays && asked.class == Some(Class::Safe) && !asked.granted;
    if let Some(Asked { kind, .. }) = report.actions.iter().find(is_open) {
        writeln!(out, "To let it act without asking: picket pack grant {name} {kind}")?;
    }
    let lacking = report.probes.iter().filter(|probe| !probe.granted);
    let lacking: String = lacking.map(|probe| format!(" {}{}", Pin::PROBE, probe.name)).collect();
    if !lacking.is_empty() {
        writeln!(out, "To let it ask its probes: picket pack grant {name}{lacking}")?;
    }
    if let Some(edit) = &report.edit_kept_as {
        writeln!(out, "The edited file is kept as {}.", printable(edit))?;
    }
    if report.withdrew_config_grant {
        writeln!(out, "The config's [[grant]] for the file that has gone is now a comment.")?;
    }
    if report.config_grant_to_restore {
        let file = &pin.file;
        let config = installed.config.display();
        writeln!(
            out,
            "The [[grant]] for {file} is still a comment. To restore it, uncomment it in {config}."
        )?;
    }
    Ok(())
}
