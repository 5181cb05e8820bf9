//! The tables that end a rule's incident, or that vary its finding.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Scalar, Text, Texts};
use crate::spanned::Spanned;

/// Names of fields, each with a regex for its whole value.
pub type FieldPatterns = BTreeMap<String, Spanned<Scalar>>;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Ending {
    /// Regexes for the line. Each starts with `^`, and captures the fields of the rule's key.
    pub pattern: Option<Spanned<Texts>>,
    /// Regexes for lines to leave out, besides those of the pack's `exclude`.
    pub exclude: Option<Spanned<Texts>>,
    /// In place of `pattern`: an event of this kind, such as `connector-up`.
    pub signal: Option<Text>,
    /// Fields, each with a regex that its whole value must match.
    #[serde(default)]
    pub when: FieldPatterns,
    /// Fields, each with a regex that its whole value must not match.
    #[serde(default)]
    pub unless: FieldPatterns,
    /// A template for the key of the incident to end: the rule's `key` by default.
    pub key: Option<Spanned<Texts>>,
    /// A template for the all-clear's title: the rule's `all_clear` by default.
    pub all_clear: Option<Spanned<Texts>>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// Fields, each with a regex that its whole value must match.
    #[serde(default)]
    pub when: FieldPatterns,
    /// Fields, each with a regex that its whole value must not match.
    #[serde(default)]
    pub unless: FieldPatterns,
    /// In place of the rule's `severity`.
    #[cfg_attr(test, schemars(extend("enum" = ["info", "warning", "error", "critical"])))]
    pub severity: Option<Text>,
    /// In place of the rule's `summary`.
    pub summary: Option<Spanned<Texts>>,
    /// In place of the rule's `cause`.
    pub cause: Option<Spanned<Texts>>,
    /// In place of the rule's `advice`.
    pub advice: Option<Spanned<Texts>>,
    /// In place of the rule's `about`.
    pub about: Option<Spanned<Texts>>,
    /// In place of the rule's `caused_by`.
    pub caused_by: Option<Spanned<Texts>>,
    /// In place of the rule's `until_recovered` and `quiet_after`.
    pub until_recovered: Option<Spanned<bool>>,
    /// In place of the rule's `quiet_after` and `until_recovered`.
    pub quiet_after: Option<Text>,
    /// In place of the rule's `wait`.
    pub wait: Option<Text>,
    /// In place of the rule's `rank`.
    pub rank: Option<u32>,
}
