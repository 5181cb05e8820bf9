//! `picket pack import-cre`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use picket_core::text::{counted, printable};
use picket_engine::cre;
use picket_engine::cre::{Import, Options, Outcome};
use picket_engine::loading::{Loader, PackFile};
use picket_platform::whole_file::Hidden;

use crate::cli::style::warn;
use crate::cli::write_json;

#[derive(clap::Args)]
pub struct ImportCre {
    /// A YAML file of rules, or a folder to search for them
    path: PathBuf,
    /// The pack to write
    #[arg(short, long, value_name = "FILE.toml")]
    output: PathBuf,
    /// Import only the rules for this application, such as redis; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    application: Vec<String>,
    /// The pack's name [default: the file's, starting with `cre`]
    #[arg(long)]
    name: Option<String>,
    /// The licence to credit, if the rules are not from the public catalogue
    #[arg(long, default_value = "Apache-2.0")]
    license: String,
    /// Print what became of each rule, as one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &ImportCre) -> Result<ExitCode> {
    let path = args.path.display();
    let output = args.output.display();
    ensure!(
        args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")),
        "{output} would not be loaded as a pattern pack: end its name with .toml"
    );
    let name = args.name.clone().unwrap_or_else(|| default_name(&args.output));
    let options = Options { name: &name, license: &args.license, applications: &args.application };
    let Import { toml, outcomes } = cre::import(&args.path, &options)?;
    for outcome in &outcomes {
        report(outcome, args.json)?;
    }
    let imported = outcomes.iter().filter(|outcome| outcome.imported).count();
    match (imported, outcomes.len(), args.application.join(" or ").as_str()) {
        (0, 0, "") => {
            bail!("{path} holds no CRE rules: they are YAML files with a list of `rules`")
        }
        (0, 0, wanted) => bail!("no rule in {path} is for {wanted}"),
        (0, ..) => bail!("no rule in {path} could be converted, so nothing was written"),
        _ => {}
    }
    let pack = PackFile { path: args.output.clone(), bytes: toml.into_bytes() };
    Loader::new()?.load(&pack, None).context("the pack would not load, so nothing was written")?;
    Hidden::shared(&pack.path, &pack.bytes)
        .and_then(Hidden::replace)
        .with_context(|| format!("cannot write {output}"))?;
    if !args.json {
        let rules = counted(imported as u64, "rule");
        let skipped = outcomes.len() - imported;
        let output = output.to_string();
        let output = printable(&output);
        writeln!(io::stdout(), "Imported {rules} into {output}, and skipped {skipped}.")?;
        writeln!(io::stdout(), "Try it: picket scan --packs {output} LOG")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn report(outcome: &Outcome, json: bool) -> io::Result<()> {
    let Outcome { id, file, reason, .. } = outcome;
    match (id, reason) {
        _ if json => write_json(&mut io::stdout(), outcome)?,
        (Some(id), Some(reason)) => warn(format_args!("skipped {id} ({file}): {reason}")),
        (None, Some(reason)) => warn(format_args!("skipped {file}: {reason}")),
        (_, None) => {}
    }
    Ok(())
}

/// Packs in one folder need different names, and `nginx.toml` must not take the built-in's.
fn default_name(output: &Path) -> String {
    let stem = output.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = if stem.starts_with("cre") { stem } else { format!("cre-{stem}") };
    name.chars()
        .map(|symbol| if symbol.is_ascii_alphanumeric() { symbol } else { '-' })
        .take(64)
        .collect()
}
