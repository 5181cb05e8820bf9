//! `picket pack check`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_core::finding::Severity;
use picket_core::text::{clipped, counted};

use super::{Sources, write_diagnostic};
use crate::authoring;
use crate::authoring::Warning;
use crate::cli::style::{BOLD, GOOD, of};
use crate::cli::write_json;

const SHOWN_BYTES: usize = 200;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    sources: Sources,
    /// Exit with 1 if there is a warning
    #[arg(long)]
    strict: bool,
    /// Print every warning as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Check) -> Result<ExitCode> {
    args.sources.judge(|subject| {
        let warnings = authoring::check(subject)?;
        if args.json {
            for warning in &warnings {
                write_json(&mut io::stdout(), warning)?;
            }
        } else {
            write(&mut anstream::stdout(), subject.pack.name(), &warnings)?;
        }
        Ok(warnings.is_empty() || !args.strict)
    })
}

fn write(out: &mut impl Write, pack: &str, warnings: &[Warning]) -> io::Result<()> {
    for Warning { kind, rule, diagnostic, pattern, example, .. } in warnings {
        let details = [("Rule", rule), ("Pattern", pattern), ("Example", example)].into_iter();
        let details =
            details.filter_map(|(label, text)| Some((label, clipped(text.as_ref()?, SHOWN_BYTES))));
        write_diagnostic(out, Severity::Warning, kind, diagnostic, details)?;
    }
    let (style, result) = match warnings.len() {
        0 => (GOOD, "no warnings".to_owned()),
        count => (of(Severity::Warning), counted(count as u64, "warning")),
    };
    writeln!(out, "{BOLD}{pack}{BOLD:#}: {style}{result}{style:#}")
}
