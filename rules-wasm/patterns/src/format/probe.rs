//! The tables that declare a probe, and that ask one.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Extract, Text};
use crate::spanned::Spanned;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// Letters, digits, `-`, `_` and `.`.
    pub name: Text,
    /// Why the pack needs it. The operator reads this before granting it.
    pub description: String,
    /// A URL to GET.
    pub http: Option<String>,
    /// A `HOST:PORT` to connect to.
    pub tcp: Option<String>,
    /// The text to send over `tcp`.
    pub send: Option<Text>,
    /// A `HOST:PORT` whose TLS certificate is read.
    pub certificate: Option<String>,
    /// SQL for the target's read-only database account.
    pub query: Option<String>,
    /// A program and its arguments, to run on the target's machine.
    pub argv: Option<Vec<String>>,
    /// Reads the file under the target's `root` that a rule's `ask` names.
    #[serde(default)]
    pub files: bool,
    /// Picket asks it by itself this often, such as "30s".
    pub every: Option<Text>,
    /// Regexes that give fields from the answer's lines.
    #[serde(default)]
    pub extract: Vec<Spanned<Extract>>,
    /// Further fields, each of which is one field as a percentage of another.
    #[serde(default)]
    pub percent: BTreeMap<String, Percent>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Percent {
    /// The field that has the part.
    pub part: Text,
    /// The field that has the whole, or `settings.name`.
    pub of: Text,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields, expecting = "expected a probe's name or { probe, path }")]
pub enum Ask {
    Named(String),
    File {
        /// The probe's name.
        probe: String,
        /// For a probe of `files`: a template for the file's path under `root`.
        path: Option<String>,
    },
}
