//! Chores of this repository: `cargo xtask bundle [COMPONENT]...`.

mod bundle;
mod copies;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.split_first() {
        Some((task, components)) if task == "bundle" => {
            copies::write()?;
            bundle::run(components)
        }
        _ => bail!("usage: cargo xtask bundle [COMPONENT]..."),
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
