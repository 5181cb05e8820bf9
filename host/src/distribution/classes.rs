//! The class of each kind of action, for showing. The executor still decides for itself.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use picket_connectors::KINDS;
use picket_core::action::Class;
use picket_core::text::decode;
use serde::Deserialize;

/// Just the config's `[[target.action]]` tables, which take no variables to read.
#[derive(Default, Deserialize)]
pub struct Classes {
    #[serde(default)]
    target: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    #[serde(default)]
    action: Vec<Defined>,
}

#[derive(Deserialize)]
struct Defined {
    name: String,
    #[serde(default)]
    safe: bool,
}

impl Classes {
    pub fn read(config: &Path) -> Result<Self> {
        // The parser's message would quote the line, which may hold a secret.
        toml::from_str(&decode(&fs::read(config)?)?).ok().with_context(|| {
            format!("cannot read the targets in {}; run `picket doctor`", config.display())
        })
    }

    /// A defined action counts as SAFE if any target marks it as safe.
    pub fn of(&self, kind: &str) -> Option<Class> {
        let defined = self
            .target
            .iter()
            .flat_map(|target| &target.action)
            .filter(|action| action.name == kind);
        let safe = defined.map(|action| action.safe).max();
        let ours = KINDS.iter().find(|known| known.name == kind).map(|known| known.class);
        ours.or(safe.map(|safe| if safe { Class::Safe } else { Class::Risky }))
    }
}
