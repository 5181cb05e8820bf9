//! What a file's bytes must be before they may run: its pin, and its signature.

use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{SHA256, digest};
use picket_config::{Policy, TrustedKey};
use picket_core::diagnostic::Diagnostic;

use super::{PackFile, Signed, read_signature};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IntegrityPolicy {
    pinned: Option<Pinned>,
    signature: Option<Vec<u8>>,
    keys: Vec<TrustedKey>,
    must_be_signed: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct Pinned {
    name: String,
    sha256: String,
    copy: PathBuf,
}

/// What is known of bytes that have passed their `IntegrityPolicy`.
#[derive(Clone)]
pub struct VerifiedDigest {
    pub sha256: String,
    pub signature: Option<Vec<u8>>,
    signed: Signed,
}

pub fn sha256(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl IntegrityPolicy {
    /// The policy for this file. Only files in the config's own packs folder have any requirements.
    pub fn of(path: &Path, policy: &Policy) -> Self {
        if policy.folder.as_os_str().is_empty() || !policy.is_in_folder(path) {
            return Self::default();
        }
        let pin = policy.pin(path);
        let name = path.file_name().unwrap_or_default();
        Self {
            pinned: pin.map(|pin| Pinned {
                name: pin.name.clone(),
                sha256: pin.sha256.clone(),
                copy: policy.lock.copy_of(pin),
            }),
            signature: match pin {
                Some(pin) => pin.signature.clone().map(String::into_bytes),
                None => signature_beside(path),
            },
            keys: policy.signatures.keys.clone(),
            must_be_signed: policy.signatures.are_required_of(&name.to_string_lossy()),
        }
    }

    /// A copy of an earlier version has its own signature.
    pub fn for_copy(&self, copy: &Path) -> Self {
        match self.pinned {
            Some(_) => self.clone(),
            None => Self { signature: signature_beside(copy), ..self.clone() },
        }
    }

    pub fn signed(&self, bytes: &[u8]) -> Signed {
        Signed::check(bytes, self.signature.as_deref(), &self.keys)
    }

    pub fn check(&self, file: &PackFile) -> Result<VerifiedDigest, Diagnostic> {
        let path = file.path.display();
        let sha256 = sha256(&file.bytes);
        let refuse =
            |message: &str, hint: &str| Err(Diagnostic::new(message, hint).in_file(&file.path));
        if let Some(Pinned { name, .. }) =
            self.pinned.as_ref().filter(|pinned| pinned.sha256 != sha256)
        {
            return refuse(
                "it is not what was installed, so the pinned version is used instead",
                &format!(
                    "keep the edit with `picket pack update {name} {path}`, \
                     or undo it with `picket pack restore {name}`"
                ),
            );
        }
        let exempt = "or add the file's name to `exempt` in [signatures]";
        match self.signed(&file.bytes) {
            Signed::Badly(why) => refuse(&why, "get it again, or if you edited it, sign it again"),
            Signed::No if self.must_be_signed => refuse(
                "it is not signed, and signatures are required",
                &format!("sign it, {exempt}"),
            ),
            Signed::ByStranger(id) if self.must_be_signed => refuse(
                &format!("it is signed by the key {id}, which is not trusted"),
                &format!("add that key to [signatures.keys], {exempt}"),
            ),
            signed => Ok(VerifiedDigest { sha256, signature: self.signature.clone(), signed }),
        }
    }

    /// Whether a version that passed an earlier policy is still signed well enough to keep running.
    pub fn may_go_on(&self, verified: &VerifiedDigest) -> bool {
        let is_trusted =
            |signer: &TrustedKey| self.keys.iter().any(|trusted| trusted.key == signer.key);
        !self.must_be_signed || verified.signed.signer().is_some_and(is_trusted)
    }

    pub fn pins(&self, verified: &VerifiedDigest) -> bool {
        self.pinned.as_ref().is_some_and(|pinned| pinned.sha256 == verified.sha256)
    }

    /// What was installed at this path. It has yet to be checked.
    pub fn pinned_copy(&self, path: &Path) -> Option<PackFile> {
        let copy = PackFile::read(&self.pinned.as_ref()?.copy).ok()?;
        Some(PackFile { path: path.to_owned(), ..copy })
    }
}

/// Reads the signature file beside a pack. One that cannot be read counts as a bad signature.
fn signature_beside(path: &Path) -> Option<Vec<u8>> {
    read_signature(path).unwrap_or(Some(Vec::new()))
}
