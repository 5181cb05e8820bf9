//! Gets the operator's word on a pack: from flags, or by asking in a terminal.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use picket_api::wire::Probe;
use picket_config::Pin;
use picket_core::action::Class;
use picket_core::text::printable;
use picket_engine::loading::Signed;

use super::summary::{Asked, Signature};
use crate::cli::probes;
use crate::distribution::Classes;
use crate::distribution::review::{Concern, check_grant, names};

pub struct Consent<'a> {
    pub grants: &'a [String],
    pub allowed: &'a [Concern],
    pub classes: &'a Classes,
    pub probes: &'a [Probe],
    pub may_ask: bool,
}

impl Consent<'_> {
    /// The kinds that the new version is granted, or why it is refused.
    pub fn settle(
        &self,
        new: &Pin,
        signed: &Signed,
        old: Option<&Pin>,
        mut concerns: Vec<(Concern, String)>,
    ) -> Result<Vec<String>> {
        for kind in self.grants {
            check_grant(kind, new, self.classes)?;
        }
        let is_new = |kind: &&String| old.is_none_or(|old| !old.asks.contains(kind));
        let unanswered: Vec<&String> =
            new.asks.iter().filter(is_new).filter(|kind| !names(self.grants, kind)).collect();
        concerns.retain(|(concern, _)| {
            !self.allowed.contains(concern)
                && (*concern != Concern::MoreActions || !unanswered.is_empty())
        });
        let in_terminal = self.may_ask && io::stdin().is_terminal() && io::stderr().is_terminal();
        if concerns.iter().any(|(concern, _)| !in_terminal || *concern != Concern::MoreActions) {
            bail!(refusal(new, old, &concerns));
        }
        let had = |kind: &String| old.is_some_and(|old| old.granted.contains(kind));
        let mut granted: Vec<String> =
            new.asks.iter().filter(|kind| had(kind) || names(self.grants, kind)).cloned().collect();
        let is_open = |kind: &&String| {
            self.grants.is_empty()
                && (kind.starts_with(Pin::PROBE) || self.classes.of(kind) == Some(Class::Safe))
        };
        let open: Vec<&String> = unanswered.into_iter().filter(is_open).collect();
        if !in_terminal || (open.is_empty() && concerns.is_empty()) {
            return Ok(granted);
        }

        let out = &mut anstream::stderr();
        writeln!(out, "{} {} has passed its tests.", new.name, printable(&new.version))?;
        Signature::from(signed).write(out)?;
        Asked::write(out, &Asked::all(&new.asks, self.classes, |kind| granted.contains(kind)))?;
        for (_, why) in &concerns {
            ensure!(ask(&format!("Update, though {why}?"))?, "nothing was changed");
        }
        for kind in open {
            let right = kind.strip_prefix(Pin::PROBE);
            let question = match self.probes.iter().find(|probe| right == Some(&probe.right)) {
                Some(probe) => {
                    probes::write(out, probe)?;
                    format!("Let it ask the probe {}?", probe.name)
                }
                None => format!("Let it run {kind} without asking?"),
            };
            granted.extend(ask(&question)?.then(|| kind.clone()));
        }
        granted.sort();
        Ok(granted)
    }
}

fn refusal(pin: &Pin, old: Option<&Pin>, concerns: &[(Concern, String)]) -> String {
    let reasons: Vec<&str> = concerns.iter().map(|(_, why)| why.as_str()).collect();
    let values = concerns.iter().filter_map(|(concern, _)| concern.to_possible_value());
    let names: Vec<String> = values.map(|value| value.get_name().to_owned()).collect();
    let trust = if concerns.iter().any(|(concern, _)| *concern == Concern::UnknownSigner) {
        "to trust its author, add their public key to [signatures.keys]; otherwise, "
    } else {
        ""
    };
    let again =
        old.map_or("install it".to_owned(), |old| format!("run `pack update {}`", old.name));
    format!(
        "{} {} is refused: {} (hint: {trust}if you expected that, {again} with --allow {})",
        pin.name,
        pin.version,
        reasons.join("; "),
        names.join(",")
    )
}

fn ask(question: &str) -> io::Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
