//! The files that a crate needs from outside its own folder.
//!
//! A package holds only what is in that folder, and a symbolic link breaks a checkout on Windows.
//! So each crate has copies, which a test holds to their originals.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, value};
use walkdir::WalkDir;

use crate::root;

const WIT: &str = "wit/v1.1/pack.wit";
/// Each copy, and its original.
const COPIES: [(&str, &str); 8] = [
    ("host/LICENSE-APACHE", "LICENSE-APACHE"),
    ("host/LICENSE-MIT", "LICENSE-MIT"),
    ("host/crates/engine/wit/pack.wit", WIT),
    ("host/schemas/config.schema.json", "schemas/config.schema.json"),
    ("host/schemas/pack.schema.json", "schemas/pack.schema.json"),
    ("rule-sdk/LICENSE-APACHE", "LICENSE-APACHE"),
    ("rule-sdk/LICENSE-MIT", "LICENSE-MIT"),
    ("rule-sdk/wit/pack.wit", WIT),
];

pub fn write() -> Result<()> {
    for (path, text) in wanted()? {
        // Rewriting an unchanged file would make cargo rebuild its crate.
        if read(path).ok().as_ref() != Some(&text) {
            let path = root().join(path);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, text)?;
        }
    }
    Ok(())
}

/// Each file's text, by its path.
fn wanted() -> Result<BTreeMap<&'static str, String>> {
    let mut files = BTreeMap::from([("host/templates/sdk.json", sdk()?)]);
    for (copy, original) in COPIES {
        files.insert(copy, read(original)?);
    }
    Ok(files)
}

/// The SDK that `picket pack new --rust` puts in a new crate, as one JSON object.
fn sdk() -> Result<String> {
    let mut files = BTreeMap::from([
        ("Cargo.toml".to_owned(), standalone_manifest()?),
        ("README.md".to_owned(), read("rule-sdk/README.md")?),
        ("wit/pack.wit".to_owned(), read(WIT)?),
    ]);
    let folder = root().join("rule-sdk");
    for entry in WalkDir::new(folder.join("src")) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let path = entry.path().strip_prefix(&folder)?.to_string_lossy().replace('\\', "/");
            files.insert(path, fs::read_to_string(entry.path())?);
        }
    }
    Ok(serde_json::to_string_pretty(&files)? + "\n")
}

/// With what it inherits from the workspace written out.
fn standalone_manifest() -> Result<String> {
    let mut manifest: DocumentMut = read("rule-sdk/Cargo.toml")?.parse()?;
    let workspace: DocumentMut = read("Cargo.toml")?.parse()?;
    for key in ["version", "edition", "rust-version", "license"] {
        let inherited = workspace["workspace"]["package"][key].as_str().context(key)?;
        manifest["package"][key] = value(inherited);
    }
    Ok(manifest.to_string())
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(root().join(path)).with_context(|| format!("cannot read {path}"))
}

#[test]
fn each_copy_is_as_its_original() {
    for (path, text) in wanted().unwrap() {
        assert!(read(path).unwrap() == text, "{path} is out of date: run `cargo xtask bundle`");
    }
    assert!(!standalone_manifest().unwrap().contains("workspace"));
}
