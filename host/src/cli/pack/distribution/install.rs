//! `picket pack install` and `picket pack update`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use picket_config::Pin;
use picket_core::time;
use picket_core::time::Millis;
use picket_engine::loading::{Loader, sha256};

use super::consent::Consent;
use super::summary::{probes_of, report};
use crate::cli::args::Query;
use crate::cli::{TROUBLE, warn};
use crate::distribution::review::Concern;
use crate::distribution::{Address, Candidate, Classes, Installed, Offer, Source, review};

#[derive(clap::Args)]
pub struct Install {
    /// A .toml or .wasm file, or its https:// address
    source: String,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Update {
    /// The installed pack [default: every one]
    name: Option<String>,
    /// A file or an https:// address [default: where it came from]
    source: Option<String>,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    /// Let it run this SAFE kind of action without asking, or ask this probe, as in probe:info
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    grant: Vec<String>,
    /// Refuse it unless it has this digest
    #[arg(long, value_name = "HEX", value_parser = digest)]
    sha256: Option<String>,
    /// Its signature's file or address [default: as before, or SOURCE.minisig]
    #[arg(long, value_name = "SOURCE")]
    signature: Option<String>,
    /// Go ahead in spite of this
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    allow: Vec<Concern>,
    /// The longest that a download may take
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = time::parse_length)]
    timeout: Millis,
    #[command(flatten)]
    query: Query,
}

struct Installer<'a> {
    options: &'a Options,
    installed: Installed,
    classes: Classes,
    loader: Loader,
}

pub fn install(args: &Install) -> Result<()> {
    let mut installer = Installer::new(&args.options)?;
    let address = Address::parse(&args.source, args.options.signature.as_deref())?;
    let offer = installer.fetch(&address)?;
    // Installing the same pack again succeeds, so that a script can repeat the command.
    let pins = &installer.installed.policy.lock.pins;
    let sha256 = sha256(&offer.bytes);
    let same = pins.iter().find(|pin| pin.sha256 == sha256).cloned();
    installer.take(offer, address, same.as_ref())
}

pub fn update(args: &Update) -> Result<ExitCode> {
    let mut installer = Installer::new(&args.options)?;
    if let Some(name) = &args.name {
        let pin = installer.installed.named(name)?;
        return installer.update(&pin, args.source.as_deref()).map(|()| ExitCode::SUCCESS);
    }
    let Options { grant, sha256, signature, allow, query, .. } = &args.options;
    ensure!(
        grant.is_empty() && allow.is_empty() && sha256.is_none() && signature.is_none(),
        "--grant, --allow, --sha256 and --signature are for one pack; name it"
    );
    let pins = installer.installed.policy.lock.pins.clone();
    let mut status = ExitCode::SUCCESS;
    if pins.is_empty() && !query.json {
        writeln!(io::stdout(), "No pack is installed.")?;
    }
    for pin in &pins {
        if let Err(error) = installer.update(pin, None) {
            warn(format_args!("{}: {error:#}", pin.name));
            status = TROUBLE.into();
        }
    }
    Ok(status)
}

impl<'a> Installer<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        let (installed, classes) = super::open(&options.query.config)?;
        Ok(Self { options, installed, classes, loader: Loader::new()? })
    }

    fn fetch(&self, address: &Address) -> Result<Offer> {
        address
            .source
            .fetch(address.signature.as_ref(), Duration::from_millis(self.options.timeout))
    }

    fn update(&mut self, old: &Pin, named: Option<&str>) -> Result<()> {
        let mut address = match named {
            Some(source) => Address::parse(source, None)?,
            None => self.installed.address_of(old)?,
        };
        if let Some(signature) = &self.options.signature {
            address.signature = Some(Source::parse(signature)?);
        }
        let offer = self.fetch(&address)?;
        let source = &address.source;
        // Without this check, whoever can write to the folder would get the grants at the next
        // update.
        ensure!(
            named.is_some()
                || !source.is_under(&self.installed.policy.folder)
                || sha256(&offer.bytes) == old.sha256,
            "{source} has been edited; if the edit is yours, run `picket pack update {} {source}`",
            old.name
        );
        self.take(offer, address, Some(old))
    }

    fn take(&mut self, mut offer: Offer, address: Address, old: Option<&Pin>) -> Result<()> {
        let options = self.options;
        let policy = &self.installed.policy;
        let digest = sha256(&offer.bytes);
        let same = old.filter(|old| old.sha256 == digest);
        if offer.signature.is_none() {
            offer.signature = same.and_then(|old| old.signature.clone()).map(String::into_bytes);
        }
        let signed = review::check_offer(&offer, options.sha256.as_deref(), policy)?;
        let candidate = Candidate::test(offer, signed, &self.loader)?;
        let mut new = candidate.pin();
        let Candidate { offer, signed, .. } = &candidate;
        review::check_required(&new, signed, policy)?;
        review::check_place(&new, old, policy, &self.loader)?;
        let consent = Consent {
            grants: &options.grant,
            allowed: &options.allow,
            classes: &self.classes,
            probes: &probes_of(&candidate.pack, None),
            may_ask: !options.query.json,
        };
        let is_edit = offer.source.is_under(&policy.folder);
        let concerns = review::concerns(&new, signed, old, is_edit, policy);
        new.granted = consent.settle(&new, signed, old, concerns)?;
        new.previous = match same {
            Some(old) => old.previous.clone(),
            None => old.map(|old| self.installed.as_previous(old, &new)),
        };
        // After an edit is adopted, updates still come from the same source and the same signer.
        let address = match old.filter(|old| is_edit && old.source != new.source) {
            Some(old) => {
                new.source = old.source.clone();
                new.source_signer = old.source_signer.clone();
                self.installed.address_of(old).ok()
            }
            None => Some(address),
        };
        let change = match (old, same) {
            (None, _) => "installed",
            (_, None) => "updated",
            _ => "up-to-date",
        };
        let left = self.installed.put(old, &new, &offer.bytes, address.as_ref())?;
        report(change, &new, left, &self.installed, &self.classes, options.query.json)
    }
}

fn digest(text: &str) -> Result<String, &'static str> {
    let hex = text.trim().to_lowercase().replace("sha256:", "");
    let is_digest = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_digest.then_some(hex).ok_or("give the 64 digits that `sha256sum` prints")
}
