//! The SDK as the binary carries it, so that a new crate needs no copy of Picket's source.

use toml_edit::{DocumentMut, value};

macro_rules! sources {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../templates/sdk/", $path)))),*]
    };
}

const SOURCES: &[(&str, &str)] = &sources![
    "README.md",
    "src/event.rs",
    "src/finding.rs",
    "src/lib.rs",
    "src/manifest.rs",
    "src/pack.rs",
    "src/state.rs",
    "src/testing/hits.rs",
    "src/testing/host.rs",
    "src/testing/mod.rs",
    "src/timing.rs",
    "src/timing/untimed.rs",
];
const WIT: &str = include_str!("../../wit/v1.1/pack.wit");
/// Under its own name, cargo would leave its folder out of Picket's package.
const MANIFEST: &str = include_str!("../../templates/sdk/manifest.toml");

/// Each file's path in the SDK, and its text.
pub fn files() -> impl Iterator<Item = (&'static str, String)> {
    let sources = SOURCES.iter().map(|(path, text)| (*path, (*text).to_owned()));
    sources.chain([("wit/pack.wit", WIT.to_owned()), ("Cargo.toml", manifest())])
}

/// With what it inherits from Picket's workspace written out.
fn manifest() -> String {
    let mut manifest: DocumentMut = MANIFEST.parse().expect("cargo has read it");
    let package = &mut manifest["package"];
    package["version"] = value(env!("CARGO_PKG_VERSION"));
    package["edition"] = value("2024");
    package["rust-version"] = value(env!("CARGO_PKG_RUST_VERSION"));
    package["license"] = value(env!("CARGO_PKG_LICENSE"));
    manifest.to_string()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn the_copy_is_whole_and_stands_alone() {
        let sdk = Path::new(env!("CARGO_MANIFEST_DIR")).join("templates/sdk");
        for entry in walkdir::WalkDir::new(sdk.join("src")) {
            let path = entry.unwrap().into_path();
            let listed = SOURCES.iter().any(|(listed, _)| sdk.join(listed) == path);
            assert!(listed || path.is_dir(), "add {} to SOURCES", path.display());
        }
        assert!(!manifest().contains("workspace"), "{}", manifest());
    }
}
