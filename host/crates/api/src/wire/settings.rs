//! The forms through which the config is changed. A secret comes in, and never goes out again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SetupChoice, SetupCondition, SetupTrial, Time};

#[derive(Serialize, JsonSchema)]
pub struct Settings {
    /// The config's file.
    pub path: String,
    /// Why nothing can be saved now.
    pub read_only: Option<String>,
    pub targets: Vec<SettingsItem>,
    pub channels: Vec<SettingsItem>,
    pub model: Option<SettingsItem>,
    /// With those that are switched off.
    pub packs: Vec<SettingsItem>,
    /// The targets that are in a dry run.
    pub dry_run: Vec<String>,
    /// The latest 100 changes to settings, packs and users, newest first.
    pub edits: Vec<Edit>,
}

#[derive(Serialize, JsonSchema)]
pub struct SettingsItem {
    pub name: String,
    /// The id of its form.
    pub form: String,
    /// One line for people.
    pub summary: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Edit {
    #[schemars(with = "Time")]
    pub time: Timestamp,
    pub actor: String,
    #[schemars(with = "super::choices::Via")]
    pub via: String,
    /// What they did, such as `removed the channel ops`.
    pub summary: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SettingsForm {
    pub title: String,
    /// Send it back with the answers. It changes with every save of the file.
    pub revision: String,
    /// Why nothing can be saved now.
    pub read_only: Option<String>,
    pub removable: bool,
    pub sections: Vec<SettingsSection>,
    /// What else its part of the config has. That is kept, and can be changed only in the file.
    pub kept: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct SettingsSection {
    pub id: &'static str,
    pub title: &'static str,
    pub about: String,
    pub when: Vec<SetupCondition>,
    pub questions: Vec<SettingsQuestion>,
}

#[derive(Serialize, JsonSchema)]
pub struct SettingsQuestion {
    pub key: String,
    pub label: String,
    pub help: String,
    #[schemars(with = "super::choices::QuestionKind")]
    pub kind: &'static str,
    pub choices: Vec<SetupChoice>,
    /// What the config has, or else a suggestion. It is empty for a secret.
    pub default: String,
    pub optional: bool,
    pub when: Vec<SetupCondition>,
    /// It is a secret, and the config has one.
    pub is_set: bool,
    /// Why it cannot be changed here.
    pub locked: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SettingsRequest {
    pub revision: String,
    /// One that is left out stays as it is, and so does a secret that is empty. Null removes a secret.
    #[serde(default)]
    pub answers: BTreeMap<String, Option<String>>,
    /// From the latest result for this very request, to go ahead in spite of that result.
    pub anyway: Option<String>,
    /// For `trust`: the one that a person has compared with the server's own.
    pub fingerprint: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct SettingsResult {
    pub outcome: SettingsOutcome,
    #[serde(flatten)]
    pub trial: SetupTrial,
    /// With the outcome `warned`. It works for 10 minutes, and until the same change is tested again.
    pub anyway: Option<String>,
    /// The change is saved, and the daemon has taken it up.
    pub running: bool,
    /// Why one that is saved is not running.
    pub problem: Option<String>,
    /// The file's revision now.
    pub revision: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SettingsOutcome {
    /// `objection` says why. Nothing was tested.
    Refused,
    /// The answers are what the config has already.
    Unchanged,
    /// A check has failed or has warned, and nothing was saved.
    Warned,
    /// It was only tested.
    Passed,
    Saved,
}
