//! The SDK as the binary carries it, so that a new crate needs no copy of Picket's source.

use std::collections::BTreeMap;

/// `cargo xtask bundle` writes it. A package cannot include files from outside its own folder.
const SDK: &str = include_str!("../../templates/sdk.json");

/// Each file's text, by its path in the SDK.
pub fn files() -> BTreeMap<String, String> {
    serde_json::from_str(SDK).expect("it was written as JSON")
}
