//! `picket pack new`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use picket_core::text::printable;
use picket_engine::loading::Loader;

use crate::authoring::Scaffold;
use crate::cli::style::{BOLD, warn};

#[derive(clap::Args)]
pub struct New {
    /// The pack's name, perhaps after a folder: `shop` makes shop.toml, or the crate shop/
    #[arg(value_name = "NAME")]
    path: PathBuf,
    /// Make a Rust crate, with a copy of the SDK, in place of a TOML file
    #[arg(long)]
    rust: bool,
}

pub fn run(args: &New) -> Result<ExitCode> {
    let create = if args.rust { Scaffold::rust_crate } else { Scaffold::pattern_pack };
    let Scaffold { name, path } = create(&args.path)?;
    let edit = if args.rust { path.join("src/lib.rs") } else { path.clone() };
    let path = path.to_string_lossy();
    let word = printable(&shlex::try_quote(&path)?).into_owned();

    let mut out = anstream::stdout().lock();
    let edit = printable(&edit.to_string_lossy()).into_owned();
    writeln!(out, "Created the pack {BOLD}{name}{BOLD:#}. Write its rules in {edit}, and then:\n")?;
    writeln!(out, "  picket pack test {word}\n  picket pack check {word}")?;
    if args.rust {
        writeln!(out, "  picket pack build {word} -o packs/{name}.wasm")?;
    } else {
        writeln!(out, "  picket scan --packs {word} LOG")?;
    }
    if Loader::new()?.builtins()?.iter().any(|builtin| builtin.name() == name) {
        warn(format_args!(
            "`{name}` is also the name of a built-in pack; rename yours, or give it a [[grant]] \
             with `replaces = \"{name}\"` in the config"
        ));
    }
    Ok(ExitCode::SUCCESS)
}
