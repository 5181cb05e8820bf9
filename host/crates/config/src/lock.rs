//! The lock file: each installed pack's digest and grants. `docs/installing-packs.md` has its format.
//!
//! It lies beside the config, since it confers trust. With the grants in it, one rename changes
//! a pack's pin and its grants together.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use picket_core::diagnostic::Diagnostic;
use picket_core::text::{clipped, is_name, read_up_to};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 8 << 20;
const HEADER: &str =
    "# Written by `picket pack`. It grants actions, so guard it like the config.\n";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock {
    pub path: PathBuf,
    pub pins: Vec<Pin>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub name: String,
    pub version: String,
    /// Its name in the packs folder.
    pub file: String,
    pub sha256: String,
    /// A path, or an address's host and file name.
    pub source: String,
    /// The public key that updates need. It outlasts an edit, which `signer` does not.
    pub source_signer: Option<String>,
    /// The public key that made `signature`.
    pub signer: Option<String>,
    pub signature: Option<String>,
    /// Kinds of action, and probes.
    pub asks: Vec<String>,
    pub granted: Vec<String>,
    /// The config's `[[grant]]` for it became a comment when it was replaced.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lost_grant: bool,
    pub previous: Option<Box<Pin>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    version: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pack: Vec<Pin>,
}

impl Pin {
    /// What a probe starts with in `asks` and `granted`. No kind of action has a colon.
    pub const PROBE: &str = "probe:";
}

impl Lock {
    pub fn beside(config: &Path) -> Result<Self, Diagnostic> {
        let path = config.with_extension("lock");
        let pins = match File::open(&path).and_then(|file| read_up_to(file, MAX_BYTES)) {
            Ok(Some(text)) => parse(&text).map_err(|diagnostic| diagnostic.in_file(&path))?,
            Ok(None) => return Err(damaged("it is over 8 MiB").in_file(&path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Diagnostic::unreadable(&path, &error)),
        };
        Ok(Self { path, pins })
    }

    pub fn text(&self) -> String {
        let mut pack = self.pins.clone();
        pack.sort_by(|a, b| a.name.cmp(&b.name));
        let written = toml::to_string(&Written { version: FORMAT, pack });
        HEADER.to_owned() + &written.expect("strings and tables are valid TOML")
    }

    /// The pins stay, so that no other file can take an installed pack's place.
    pub(super) fn withdraw_grants(&mut self) {
        for pin in &mut self.pins {
            pin.granted.clear();
        }
    }

    pub fn named(&self, name: &str) -> Option<&Pin> {
        self.pins.iter().find(|pin| pin.name == name)
    }

    /// Holds the bytes of every version in the lock.
    pub fn copies(&self) -> PathBuf {
        self.path.with_extension("installed")
    }

    pub fn copy_of(&self, pin: &Pin) -> PathBuf {
        self.copies().join(format!("{}-{}", pin.sha256, pin.file))
    }
}

impl Pin {
    /// Itself, and the version before it.
    pub fn versions(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |pin| pin.previous.as_deref())
    }

    pub fn missing(&self) -> Diagnostic {
        let name = &self.name;
        Diagnostic::new(
            format!("`{name}` is installed, but its file has gone"),
            format!("run `picket pack restore {name}`, or `picket pack remove {name}`"),
        )
    }

    /// The name, the file and the digest are checked because they become parts of paths.
    fn is_well_formed(&self) -> bool {
        let is_hex = self.sha256.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        is_name(&self.name)
            && !self.name.starts_with('.')
            && matches!(self.file.strip_prefix(&self.name), Some(".toml" | ".wasm"))
            && self.sha256.len() == 64
            && is_hex
    }
}

fn damaged(why: &str) -> Diagnostic {
    Diagnostic::new(
        format!("the lock file is damaged: {}", clipped(why, 200)),
        "restore it from a backup, or delete it and install each pack again",
    )
}

fn parse(text: &str) -> Result<Vec<Pin>, Diagnostic> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = toml::from_str(text).map_err(|error| damaged(error.message()))?;
    if version != FORMAT {
        let message =
            format!("the lock file has version {version}, and this Picket reads {FORMAT}");
        return Err(Diagnostic::new(message, "upgrade Picket"));
    }
    let Written { pack: pins, .. } =
        toml::from_str(text).map_err(|error| damaged(error.message()))?;
    let mut names = HashSet::new();
    for pin in &pins {
        if !pin.versions().all(Pin::is_well_formed) {
            return Err(damaged(&format!("`{}` has a wrong name, file or digest", pin.name)));
        }
        if !names.insert(&pin.name) {
            return Err(damaged(&format!("`{}` is in it twice", pin.name)));
        }
    }
    Ok(pins)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The format is frozen: every later Picket must read this.
    const FIRST: &str = r#"version = 1

[[pack]]
name = "shop"
version = "2"
file = "shop.wasm"
sha256 = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
source = "https://example.com/shop.wasm"
source_signer = "RW"
signer = "RW"
signature = "text"
asks = ["resource.restart"]
granted = ["resource.restart"]

[pack.previous]
name = "shop"
version = "1"
file = "shop.toml"
sha256 = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
source = "/shop.toml"
asks = []
granted = []
lost_grant = true
"#;

    #[test]
    fn the_first_format_is_read_and_written_unchanged() {
        let pins = parse(&FIRST.replace('\n', "\r\n")).unwrap();
        assert_eq!(Lock { pins, ..Lock::default() }.text(), [HEADER, FIRST].concat());
    }

    #[test]
    fn a_lock_that_cannot_be_relied_on_is_refused() {
        let twice = FIRST.to_owned() + FIRST.trim_start_matches("version = 1");
        for (text, why) in [
            (String::new(), "missing field"),
            (FIRST.replacen("1", "2", 1), "has version 2"),
            (FIRST.replace("\"shop.toml", "\"../shop.toml"), "wrong name, file or digest"),
            (FIRST.replace("aaaa\"", "\""), "wrong name, file or digest"),
            (FIRST.replace("signer", "singer"), "unknown field"),
            (twice, "twice"),
        ] {
            assert!(parse(&text).unwrap_err().message.contains(why), "{text}");
        }
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(200))]

        #[test]
        fn a_packs_own_words_stay_values(version in r#"[\x00-\x7f"'\\\n]{0,40}"#) {
            let pins = vec![Pin { version, ..parse(FIRST).unwrap().remove(0) }];
            let lock = Lock { pins, ..Lock::default() };
            prop_assert_eq!(parse(&lock.text()).unwrap(), lock.pins);
        }
    }
}
