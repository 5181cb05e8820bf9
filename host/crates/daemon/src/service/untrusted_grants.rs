//! Remembers which grants gave no trust when Picket last ran.
//!
//! A reload refuses an edit that would give trust only by deleting a grant's keys. With this, the
//! same edit gives none if it is made while Picket is stopped.

use std::fs;
use std::path::{Path, PathBuf};

use picket_config::Policy;
use picket_platform::private_files;

/// The packs' paths. There are none before the first start.
pub fn recall(file: &Path) -> Vec<PathBuf> {
    let saved = fs::read(file).unwrap_or_default();
    serde_json::from_slice(&saved).unwrap_or_default()
}

pub fn remember(file: &Path, policy: &Policy) {
    let untrusted = policy.written_grants.iter().filter(|grant| !grant.trust);
    let packs: Vec<PathBuf> = untrusted.map(|grant| grant.path.clone()).collect();
    if packs == recall(file) {
        return;
    }
    let write = || anyhow::Ok(private_files::write(file, &[&serde_json::to_vec(&packs)?])?);
    if let Err(error) = write() {
        tracing::warn!("cannot write {}: {error}", file.display());
    }
}
