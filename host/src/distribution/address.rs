//! Where updates come from, in full. Any part may be a token, so it is kept out of the lock.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Source;

pub struct Address {
    pub source: Source,
    /// This is `None` if the signature is beside the source.
    pub signature: Option<Source>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    source: String,
    signature: Option<String>,
}

impl Address {
    pub fn parse(source: &str, signature: Option<&str>) -> Result<Self> {
        let signature = signature.map(Source::parse).transpose()?;
        Ok(Self { source: Source::parse(source)?, signature })
    }

    /// Returns `None` with no reason on failure, since the parser's error would quote the text.
    pub(super) fn from_text(text: &str) -> Option<Self> {
        let Written { source, signature } = toml::from_str(text).ok()?;
        let restore = |text: String| {
            if text.starts_with('/') {
                Some(Source::File(text.into()))
            } else {
                Source::parse(&text).ok()
            }
        };
        let signature = match signature {
            Some(text) => Some(restore(text)?),
            None => None,
        };
        Some(Self { source: restore(source)?, signature })
    }

    pub(super) fn text(&self) -> String {
        let source = self.source.in_full();
        let signature = self.signature.as_ref().map(Source::in_full);
        toml::to_string(&Written { source, signature }).expect("strings are valid TOML")
    }
}
