//! `picket pack test`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_core::finding::Severity;
use picket_core::text::{counted, printable};

use super::{Sources, write_diagnostic};
use crate::authoring::TestRun;
use crate::cli::style::{BOLD, GOOD, of};
use crate::cli::write_json;

#[derive(clap::Args)]
pub struct Test {
    #[command(flatten)]
    sources: Sources,
    /// Print each pack's results as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Test) -> Result<ExitCode> {
    args.sources.judge(|subject| {
        let run = TestRun::of(subject);
        if args.json {
            write_json(&mut io::stdout(), &run)?;
        } else {
            write(&mut anstream::stdout(), &run)?;
        }
        Ok(run.failures.is_empty())
    })
}

pub fn write(out: &mut impl Write, run: &TestRun) -> io::Result<()> {
    for failure in &run.failures {
        let fired =
            failure.fired.iter().map(|finding| format!("{}: {}", finding.rule, finding.summary));
        let fired = fired.reduce(|all, next| format!("{all}\n{next}"));
        let details =
            [("Lines", failure.input.join("\n")), ("Fired", fired.unwrap_or("nothing".to_owned()))];
        let label = format!("test `{}` failed", failure.test);
        write_diagnostic(out, Severity::Error, &label, &failure.diagnostic, details)?;
    }
    let tests = counted(run.tests as u64, "test");
    let (style, result) = match run.tests - run.passed {
        _ if run.tests == 0 => (of(Severity::Warning), "no tests".to_owned()),
        0 => (GOOD, format!("{tests} passed")),
        failed => (of(Severity::Error), format!("{failed} of {tests} failed")),
    };
    let pack = &run.pack;
    let version = printable(&run.version);
    writeln!(out, "{BOLD}{pack}{BOLD:#} {version}: {style}{result}{style:#}")?;
    if !run.untested.is_empty() {
        writeln!(out, "  No test makes these rules fire: {}", run.untested.join(", "))?;
    }
    Ok(())
}
