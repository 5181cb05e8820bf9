//! A pack that has passed its tests in the sandbox, and is not installed yet.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use picket_builtin::PATTERNS_COMPONENT;
use picket_config::Pin;
use picket_core::diagnostic::Diagnostic;
use picket_core::text::decode;
use picket_engine::loading::{Loader, PackFile, Signed, sha256};
use picket_engine::packs::Pack;
use picket_engine::packs::probes::right;
use wasmparser::{ComponentTypeRef, Parser, Payload};

use super::Offer;

pub struct Candidate {
    pub offer: Offer,
    pub pack: Arc<Pack>,
    pub signed: Signed,
}

impl Candidate {
    pub fn test(offer: Offer, signed: Signed, loader: &Loader) -> Result<Self, Diagnostic> {
        let path = Path::new("pack").with_extension(extension(&offer.bytes));
        let pack = PackFile::new(&path, offer.bytes.clone())
            .and_then(|file| loader.load(&file, None))
            .map_err(|diagnostic| diagnostic.in_file(Path::new(&offer.source.to_string())))?;
        Ok(Self { offer, pack, signed })
    }

    /// Returns a pin with no grants. The file is named after the pack, never by an address or a
    /// server.
    pub fn pin(&self) -> Pin {
        let Offer { source, bytes, signature } = &self.offer;
        let signer = self.signed.signer();
        Pin {
            name: self.pack.name().to_owned(),
            version: self.pack.manifest.version.clone(),
            file: format!("{}.{}", self.pack.name(), extension(bytes)),
            sha256: sha256(bytes),
            source: source.to_string(),
            source_signer: signer.map(|signer| signer.key.to_base64()),
            signer: signer.map(|signer| signer.key.to_base64()),
            signature: signer.and(signature.as_deref()).and_then(|bytes| decode(bytes).ok()),
            asks: asks(&self.pack),
            granted: Vec::new(),
            lost_grant: false,
            previous: None,
        }
    }
}

/// The kinds of action that it may propose, and its probes, as the lock file has them.
pub fn asks(pack: &Pack) -> Vec<String> {
    let kinds = pack.manifest.rules.iter().flat_map(|rule| &rule.actions).cloned();
    let rights = pack.probes.iter().map(|probe| right(probe, &pack.manifest));
    let all: BTreeSet<_> =
        kinds.chain(rights.map(|right| Pin::PROBE.to_owned() + &right)).collect();
    all.into_iter().collect()
}

pub fn is_component(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0asm")
}

/// Lists what the pack imports from the host. A pattern pack has the imports of the component that
/// runs it.
pub fn imports(bytes: &[u8]) -> Result<Vec<String>> {
    let wasm = if is_component(bytes) { bytes } else { PATTERNS_COMPONENT };
    let mut depth = 0;
    let mut names = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                for import in section {
                    let import = import?;
                    // An imported type gives the pack nothing to call.
                    if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                        names.push(import.name.name.to_owned());
                    }
                }
            }
            _ => {}
        }
    }
    Ok(names)
}

fn extension(bytes: &[u8]) -> &'static str {
    if is_component(bytes) { "wasm" } else { "toml" }
}
