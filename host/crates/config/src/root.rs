//! The folder whose files packs may ask about.

use std::path::{Path, PathBuf};

use picket_core::diagnostic::Diagnostic;

use super::document::Document;
use super::logs::locate;
use super::spanned::Spanned;

#[derive(Clone, Debug, PartialEq)]
pub struct Root {
    /// For people. It starts with the SSH host, if there is one.
    pub name: String,
    pub path: PathBuf,
    /// Reached over the target's SSH.
    pub remote: bool,
    /// Picket's own config and state folder, which stay closed even if they lie under `path`.
    pub private: Vec<PathBuf>,
}

impl Root {
    pub fn local(path: &Path, private: Vec<PathBuf>) -> Self {
        Self { name: path.to_string_lossy().into(), path: path.to_owned(), remote: false, private }
    }
}

pub fn check(
    written: &Spanned<String>,
    host: Option<&str>,
    private: &[PathBuf],
    document: &Document,
) -> Result<Root, Diagnostic> {
    let hint = "name the server's folder itself, or remove `root`";
    // An empty variable must not open the config's folder, or the SSH user's home.
    if written.get_ref().trim().is_empty() {
        return Err(document.error_at(written, "this names no folder", hint));
    }
    if written.get_ref().contains(['*', '?']) {
        return Err(document.error_at(written, "wildcards are not expanded", hint));
    }
    let (name, path) = locate(written.get_ref(), host, document);
    Ok(Root { name, path, remote: host.is_some(), private: private.to_vec() })
}
