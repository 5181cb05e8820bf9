//! `[signatures]`: whose packs the operator trusts.

use std::collections::BTreeMap;

use minisign::PublicKey;
use picket_core::diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::Deserialize;

use super::document::Document;
use super::spanned::Spanned;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signatures {
    pub required: bool,
    pub keys: Vec<TrustedKey>,
    /// Names of files in the packs folder that need no signature.
    pub exempt: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TrustedKey {
    /// The operator's name for it.
    pub name: String,
    pub key: PublicKey,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WrittenSignatures {
    /// Each file in the packs folder needs a trusted signature.
    required: bool,
    /// Trusted minisign public keys, under names of your choice.
    keys: BTreeMap<String, Spanned<String>>,
    /// Names of files in the packs folder that need no signature.
    exempt: Vec<Spanned<String>>,
}

impl Signatures {
    pub(super) fn narrow_to(&mut self, other: &Self) {
        self.keys.retain(|held| other.keys.iter().any(|written| written.key == held.key));
        if other.required {
            let were_required = std::mem::replace(&mut self.required, true);
            let stays = |name: &&String| !were_required || self.exempt.contains(name);
            self.exempt = other.exempt.iter().filter(stays).cloned().collect();
        }
    }

    pub fn are_required_of(&self, file_name: &str) -> bool {
        self.required && self.exempt.iter().all(|exempt| exempt != file_name)
    }
}

impl WrittenSignatures {
    pub fn check(self, document: &Document) -> Result<Signatures, Diagnostic> {
        let key = |(name, text): (String, Spanned<String>)| {
            // The whole text of a .pub file is accepted too, and its key is on the last line.
            let line = text.get_ref().trim().lines().last().unwrap_or_default().trim();
            let key = PublicKey::from_base64(line).ok().filter(|_| line.starts_with("RW"));
            key.map(|key| TrustedKey { name, key }).ok_or_else(|| {
                let hint = "copy the line of the .pub file that starts with RW";
                document.error_at(&text, "this is not a minisign public key", hint)
            })
        };
        if let Some(path) = self.exempt.iter().find(|name| name.get_ref().contains('/')) {
            let hint = r#"give the name of a file in the packs folder, as in "learned.toml""#;
            return Err(document.error_at(path, "this is a path", hint));
        }
        Ok(Signatures {
            required: self.required,
            keys: self.keys.into_iter().map(key).collect::<Result<_, _>>()?,
            exempt: self.exempt.into_iter().map(Spanned::into_inner).collect(),
        })
    }
}
