//! Where the config and the state folder are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use picket_core::diagnostic::Diagnostic;
use serde::Deserialize;
use url::Url;

use super::document::Document;
use super::policy;

/// The absolute path of the config: the one given, or else the user's own.
pub fn locate(given: Option<&Path>) -> Result<PathBuf> {
    let path = match given {
        Some(path) => path.to_owned(),
        None => (etcetera::choose_base_strategy().context("name a config with --config")?)
            .config_dir()
            .join("picket/config.toml"),
    };
    Ok(policy::in_real_folder(&std::path::absolute(path)?))
}

/// Reads `state_dir` alone, for a client that may lack the variables that the rest needs.
pub fn state_dir(path: &Path) -> Result<PathBuf, Diagnostic> {
    #[derive(Deserialize)]
    struct Written {
        state_dir: Option<PathBuf>,
    }
    let document = Document::read(path)?;
    let written: Written = document.parse(|key| key == "state_dir")?;
    state_dir_or_default(written.state_dir, &document)
}

pub(super) fn state_dir_or_default(
    written: Option<PathBuf>,
    document: &Document,
) -> Result<PathBuf, Diagnostic> {
    match (written, etcetera::choose_base_strategy()) {
        (Some(path), _) => Ok(document.resolve(&path)),
        (None, Ok(folders)) => Ok(folders.data_dir().join("picket")),
        (None, Err(_)) => Err(Diagnostic::new("this user has no home folder", "set `state_dir`")),
    }
}

/// Without the brackets of an IPv6 address.
pub fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}
