//! Where a pack comes from.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use picket_engine::loading::{MAX_SIGNATURE_BYTES, MAX_WASM_BYTES, read_signature};
use picket_platform::whole_file::folder_of;
use reqwest::Url;

use super::download;
use super::download::download;

/// This is more symbolic links than the operating system follows.
const MAX_LINKS: usize = 64;

/// A pack's file or address. It has no `Debug`, and displays nothing that could be a secret.
#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Web(Url),
}

/// A fetched pack that has not been checked yet.
pub struct Offer {
    pub source: Source,
    pub bytes: Vec<u8>,
    pub signature: Option<Vec<u8>>,
}

impl Source {
    pub fn parse(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        if lower.contains("://") || lower.starts_with("http:") || lower.starts_with("https:") {
            let url = Url::parse(text).context("that is not a valid address")?;
            ensure!(
                download::is_safe(&url),
                "a pack's address must start with https://; http:// is only for this machine"
            );
            return Ok(Self::Web(url));
        }
        // It may be an address with a token and no scheme, which must not be repeated.
        ensure!(
            Path::new(text).exists() || !text.contains(['?', '@']),
            "there is no such file; an address starts with https://"
        );
        Ok(Self::File(std::path::absolute(text)?))
    }

    /// Fetches the pack with the signature that is named, or else with the one beside it.
    pub fn fetch(&self, signature: Option<&Self>, timeout: Duration) -> Result<Offer> {
        let bytes = self.read(MAX_WASM_BYTES, timeout)?;
        let signature = match (signature, self) {
            (Some(named), _) => Some(
                named
                    .read(MAX_SIGNATURE_BYTES, timeout)
                    .context("cannot get the signature that --signature named")?,
            ),
            (None, Self::File(path)) => read_signature(path)
                .with_context(|| format!("cannot read the signature of {self}"))?,
            (None, Self::Web(url)) => {
                let mut beside = url.clone();
                beside.set_path(&format!("{}.minisig", url.path()));
                download::if_there(&beside, MAX_SIGNATURE_BYTES, timeout)
                    .with_context(|| format!("cannot download the signature of {self}"))?
            }
        };
        Ok(Offer { source: self.clone(), bytes, signature })
    }

    /// Returns the whole address, including any credentials.
    pub fn in_full(&self) -> String {
        match self {
            Self::File(path) => path.to_string_lossy().into_owned(),
            Self::Web(url) => url.to_string(),
        }
    }

    /// Returns whether the path to the file leads through this folder, at any depth or by any link.
    /// If so, whoever can write to the folder decides what is read.
    pub fn is_under(&self, folder: &Path) -> bool {
        let (Self::File(path), Ok(folder)) = (self, folder.canonicalize()) else { return false };
        let mut ways = vec![path.clone()];
        for _ in 0..MAX_LINKS {
            let Some(way) = ways.pop() else { return false };
            for step in way.ancestors().filter(|step| step.file_name().is_some()) {
                let Ok(parent) = folder_of(step).canonicalize() else { continue };
                if parent.starts_with(&folder) {
                    return true;
                }
                ways.extend(step.read_link().map(|target| parent.join(target)));
            }
        }
        true
    }

    fn read(&self, limit: u64, timeout: Duration) -> Result<Vec<u8>> {
        match self {
            Self::File(path) => (File::open(path).map_err(Into::into))
                .and_then(|file| read_at_most(file, limit))
                .with_context(|| format!("cannot read {self}")),
            Self::Web(url) => {
                download(url, limit, timeout).with_context(|| format!("cannot download {self}"))
            }
        }
    }
}

fn read_at_most(file: File, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    download::check_size(bytes.len() as u64, limit)?;
    Ok(bytes)
}

impl fmt::Display for Source {
    /// Some services put the token in the path, so only a pack's file name is shown of that.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let url = match self {
            Self::File(path) => return path.display().fmt(f),
            Self::Web(url) => url,
        };
        let (folders, file) = url.path().rsplit_once('/').unwrap_or_default();
        let origin = url.origin().ascii_serialization();
        let is_pack_file =
            [".toml", ".wasm", ".minisig"].iter().any(|extension| file.ends_with(extension));
        if !is_pack_file {
            write!(f, "{origin}/…")
        } else if folders.is_empty() {
            write!(f, "{origin}/{file}")
        } else {
            write!(f, "{origin}/…/{file}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_alone() {
        for good in ["HTTPS://example.com/a", "http://localhost:1/a", "http://[::1]/a"] {
            assert!(matches!(Source::parse(good), Ok(Source::Web(_))), "{good}");
        }
        for bad in ["http://example.com/", "http://localhost@example.com/", "ftp://localhost/"] {
            assert!(Source::parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn no_part_that_may_be_a_token_is_shown() {
        let shown = |text| {
            Source::parse(text)
                .map_or_else(|error| format!("{error:#}"), |source| source.to_string())
        };
        assert_eq!(
            shown("https://u:KEY@h.example/KEY/a.toml?KEY#KEY"),
            "https://h.example/…/a.toml"
        );
        for text in ["https://h.example/KEY", "h.example/a?KEY", "https://u:KEY@[/", "http://KEY@h"]
        {
            assert!(!shown(text).contains("KEY"), "{text}");
        }
    }
}
