//! Loads packs once, for a command that runs without the daemon.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use picket_config as config;
use picket_config::Config;
use picket_connectors::CONNECTORS;
use picket_core::diagnostic::Diagnostic;
use picket_engine::loading;
use picket_engine::loading::{IntegrityPolicy, Loader, PackFile};
use picket_engine::packs::PackSet;

use super::args::PackChoice;
use super::style::warn;

/// Returns the packs that loaded, and whether all of them did. Failures have already been reported.
pub fn load(choice: &PackChoice) -> Result<(PackSet, bool)> {
    let config = choice
        .config
        .as_deref()
        .map(|path| anyhow::Ok(Config::load(&config::locate(Some(path))?, CONNECTORS)?));
    load_with(choice, config.transpose()?.as_ref())
}

pub fn load_with(choice: &PackChoice, config: Option<&Config>) -> Result<(PackSet, bool)> {
    let (packs, diagnostics) = assemble(choice.folder.as_deref(), !choice.no_builtin, config)?;
    for diagnostic in &diagnostics {
        warn(diagnostic);
    }
    ensure!(!packs.active.is_empty(), "there is no pack to diagnose with");
    Ok((packs, diagnostics.is_empty()))
}

pub fn assemble(
    folder: Option<&Path>,
    builtin: bool,
    config: Option<&Config>,
) -> Result<(PackSet, Vec<Diagnostic>)> {
    let paths = pack_files(folder, config)?;
    let loader = Loader::new()?;
    let builtins = if builtin { loader.builtins()? } else { Vec::new() };
    let mut loaded = Vec::new();
    let mut diagnostics = Vec::new();
    let policy = config.map(|config| config.policy.clone()).unwrap_or_default();
    for path in paths {
        let integrity = IntegrityPolicy::of(&path, &policy);
        let load = |file: PackFile| integrity.check(&file).and_then(|_| loader.load(&file, None));
        match PackFile::read(&path).and_then(load) {
            Ok(pack) => loaded.push(pack),
            Err(diagnostic) => {
                diagnostics.push(diagnostic);
                loaded.extend(integrity.pinned_copy(&path).and_then(|copy| load(copy).ok()));
            }
        }
    }
    let (packs, unheeded) = loading::assemble(&builtins, &loaded, &policy);
    diagnostics.extend(unheeded);
    Ok((packs, diagnostics))
}

fn pack_files(folder: Option<&Path>, config: Option<&Config>) -> Result<Vec<PathBuf>> {
    let configured =
        config.map(|config| config.packs_dir.as_path()).filter(|folder| folder.exists());
    match folder.or(configured) {
        None => Ok(Vec::new()),
        Some(pack) if pack.is_file() => Ok(vec![pack.to_owned()]),
        Some(folder) => loading::list(folder)
            .with_context(|| format!("cannot read the packs folder {}", folder.display())),
    }
}
