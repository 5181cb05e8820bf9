//! `picket alerts --shadow`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanCount;
use picket_api::wire::Shadowed;
use picket_core::text::{counted, printable};

use super::args::Alerts;
use super::explain::action_words;
use super::style::{BOLD, DIM, local};
use super::{style, write_json};

const SHOWN: usize = 30;

pub fn list(args: &Alerts) -> Result<ExitCode> {
    let found = args.query.client()?.shadowed(args.filter.target.clone())?;
    if args.query.json {
        for finding in &found {
            write_json(&mut io::stdout(), finding)?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let out = &mut anstream::stdout().lock();
    let shown = if args.all { usize::MAX } else { SHOWN };
    for finding in found.iter().take(shown) {
        write(out, finding)?;
    }
    match found.len().saturating_sub(shown) {
        _ if found.is_empty() => writeln!(out, "No pack has found anything in shadow.")?,
        0 => {}
        rest => writeln!(
            out,
            "{DIM}and {}; --all lists them{DIM:#}",
            counted(rest as u64, "older one")
        )?,
    }
    Ok(ExitCode::SUCCESS)
}

fn write(out: &mut impl Write, found: &Shadowed) -> io::Result<()> {
    let Shadowed { target, count, last_seen, diagnosis, .. } = found;
    let colour = style::of(diagnosis.severity);
    let label = diagnosis.severity.name().to_uppercase();
    let count = HumanCount(*count);
    let summary = printable(&diagnosis.summary);
    writeln!(out, "{colour}{label} {count}×{colour:#} {BOLD}{summary}{BOLD:#}")?;
    let pack = &diagnosis.pack;
    let rule = &diagnosis.rule;
    let last = local(*last_seen);
    writeln!(out, "  {DIM}{pack}/{rule} on {target}, last at {last}{DIM:#}")?;
    style::evidence(out, &diagnosis.evidence)?;
    for proposal in &diagnosis.actions {
        writeln!(
            out,
            "  Would propose {}",
            printable(&action_words(&proposal.kind, &proposal.args))
        )?;
    }
    writeln!(out)
}
