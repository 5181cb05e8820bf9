//! `picket pack build`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use indicatif::HumanBytes;
use picket_core::text::printable;
use picket_engine::loading::{Loader, PackFile};
use picket_platform::whole_file::Hidden;
use serde_json::json;

use crate::authoring::{Source, TestRun};
use crate::cli::write_json;

#[derive(clap::Args)]
pub struct Build {
    /// A .toml pack, a Rust crate, or a component that another tool built
    source: PathBuf,
    /// The file to write, which may be in a running daemon's packs folder
    #[arg(long, short, value_name = "FILE.wasm")]
    output: PathBuf,
    /// Print what was built as a line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Build) -> Result<ExitCode> {
    let output = args.output.to_string_lossy();
    ensure!(
        PackFile::is_component(&args.output),
        "{output} would not be loaded as a component; give -o a name that ends in .wasm"
    );
    let source = Source::at(&args.source).with_context(|| {
        format!("{} is a folder with no Cargo.toml; name one pack", args.source.display())
    })?;
    let subject = source.start(&Loader::new()?)?;
    let run = TestRun::of(&subject);
    if !run.failures.is_empty() {
        super::test::write(&mut anstream::stderr(), &run)?;
        bail!("{output} was not written, since the pack fails its tests");
    }
    Hidden::shared(&args.output, &subject.component)
        .and_then(Hidden::replace)
        .with_context(|| format!("cannot write {output}"))?;

    let bytes = subject.component.len() as u64;
    if args.json {
        let TestRun { pack, version, tests, .. } = run;
        let built = json!({
            "file": output, "pack": pack, "version": version, "tests": tests, "bytes": bytes,
        });
        write_json(&mut io::stdout(), &built)?;
    } else {
        let mut out = anstream::stdout();
        super::test::write(&mut out, &run)?;
        writeln!(out, "Wrote {} ({})", printable(&output), HumanBytes(bytes))?;
    }
    Ok(ExitCode::SUCCESS)
}
