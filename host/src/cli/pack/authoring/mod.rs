//! The commands for writing a pack.

mod build;
mod check;
mod new;
mod test;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use picket_core::diagnostic::Diagnostic;
use picket_core::finding::Severity;
use picket_core::text::printable;
use picket_engine::loading::Loader;

use crate::authoring::{PackSource, Source};
use crate::cli::TROUBLE;
use crate::cli::style::{BOLD, labelled, of, warn};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a pack, in TOML or Rust, with one rule and its tests
    New(new::New),
    /// Run a pack's inline tests in the sandbox
    Test(test::Test),
    /// Warn of patterns that are slow, too broad, or forgeable and acting
    Check(check::Check),
    /// Test a pack, and write it as one self-contained component
    Build(build::Build),
}

#[derive(clap::Args)]
struct Sources {
    /// A .toml or .wasm pack, a Rust crate, or a folder of packs
    #[arg(value_name = "SOURCE", default_value = ".")]
    paths: Vec<PathBuf>,
}

pub fn run(command: &Command) -> Result<ExitCode> {
    match command {
        Command::New(new) => new::run(new),
        Command::Test(test) => test::run(test),
        Command::Check(check) => check::run(check),
        Command::Build(build) => build::run(build),
    }
}

impl Sources {
    /// Calls `judge` on each pack. An error in one pack does not stop the others from being judged.
    fn judge(&self, mut judge: impl FnMut(&PackSource) -> Result<bool>) -> Result<ExitCode> {
        let sources = self.paths.iter().map(|path| Source::all_at(path));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let loader = Loader::new()?;
        let mut status = 0;
        for source in sources.iter().flatten() {
            match source.start(&loader).map_err(Into::into).and_then(|subject| judge(&subject)) {
                Ok(is_good) => status = status.max(u8::from(!is_good)),
                Err(error) => {
                    warn(error.downcast::<Diagnostic>()?);
                    status = TROUBLE;
                }
            }
        }
        Ok(status.into())
    }
}

/// Writes `FILE:LINE: label: message` as a compiler would, then the details and the fix.
fn write_diagnostic(
    out: &mut impl Write,
    severity: Severity,
    label: &str,
    diagnostic: &Diagnostic,
    details: impl IntoIterator<Item = (&'static str, String)>,
) -> io::Result<()> {
    let file = diagnostic.file.as_ref().map(|path| path.to_string_lossy()).unwrap_or_default();
    let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
    let file = printable(&file);
    let label = printable(label);
    let message = printable(&diagnostic.message);
    let style = of(severity);
    writeln!(out, "{BOLD}{file}{line}:{BOLD:#} {style}{label}:{style:#} {message}")?;
    for (label, text) in
        details.into_iter().chain(diagnostic.hint.clone().map(|hint| ("Fix", hint)))
    {
        labelled(out, label, &text)?;
    }
    writeln!(out)
}
