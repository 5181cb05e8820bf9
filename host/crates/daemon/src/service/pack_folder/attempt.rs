//! One try at loading a pack file, with the copies to fall back on.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use picket_core::diagnostic::Diagnostic;
use picket_engine::loading::{IntegrityPolicy, Loader, PackFile, VerifiedDigest, signature_path};
use picket_engine::packs::Pack;
use picket_platform::private_files;

use super::held_grant;

#[derive(Clone)]
pub struct Version {
    pub pack: Arc<Pack>,
    pub verified: VerifiedDigest,
    /// To compare with what its file holds now.
    pub content: blake3::Hash,
}

pub struct Tested {
    pub version: Version,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Attempt {
    pub good: Option<Tested>,
    pub renamed_from: Option<Version>,
    pub diagnostic: Option<Diagnostic>,
}

impl Tested {
    pub fn keep_copy(&self, copy: &Path) -> io::Result<()> {
        match &self.version.verified.signature {
            Some(signature) => private_files::write(&signature_path(copy), &[signature])?,
            None => drop(fs::remove_file(signature_path(copy))),
        }
        private_files::write(copy, &[&self.bytes])
    }
}

/// If this fails, the next look tries again.
pub fn forget_copy(copy: &Path) {
    let _ = fs::remove_file(signature_path(copy));
    let _ = fs::remove_file(held_grant::path_beside(copy));
    let _ = fs::remove_file(copy);
}

/// If the file is bad, this falls back on its pinned version, or else, if no version of it is
/// running, on its last good `copy`. Copies must meet the same integrity policy as the file.
pub fn attempt(
    loader: &Loader,
    path: PathBuf,
    file: Result<PackFile, Diagnostic>,
    integrity: &IntegrityPolicy,
    previous: Option<&Version>,
    copy: &Path,
) -> Attempt {
    let load = |file: PackFile, integrity: &IntegrityPolicy| {
        let verified = integrity.check(&file)?;
        let pack = loader.load(&file, previous.map(|version| &*version.pack))?;
        // Patterns are compiled now, because doing so on first use would hold up every target.
        for pattern in pack.patterns.iter() {
            _ = pattern.compiled();
        }
        let content = blake3::hash(&file.bytes);
        Ok(Tested { version: Version { pack, verified, content }, bytes: file.bytes })
    };
    let (good, diagnostic) = match file.and_then(|file| load(file, integrity)) {
        Ok(good) => (Some(good), None),
        Err(diagnostic) => (None, Some(diagnostic)),
    };
    let good = good.or_else(|| {
        let is_running = previous.is_some_and(|version| integrity.pins(&version.verified));
        load(integrity.pinned_copy(&path).filter(|_| !is_running)?, integrity).ok()
    });
    let kept = previous.is_none().then(|| PackFile::read(copy).ok()).flatten();
    let kept = kept.filter(|kept| good.as_ref().is_none_or(|good| good.bytes != kept.bytes));
    let before =
        kept.and_then(|kept| load(PackFile { path, ..kept }, &integrity.for_copy(copy)).ok());
    match good {
        Some(good) => {
            let is_renamed = |version: &Version| version.pack.name() != good.version.pack.name();
            let renamed_from = before.map(|tested| tested.version).filter(is_renamed);
            Attempt { good: Some(good), renamed_from, diagnostic }
        }
        None => Attempt { good: before, renamed_from: None, diagnostic },
    }
}
