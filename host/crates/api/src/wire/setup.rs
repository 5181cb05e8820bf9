//! The first run. Answers come in, and never go out again.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, JsonSchema)]
pub struct SetupForm {
    /// Where the config will be written.
    pub path: String,
    pub sections: Vec<SetupSection>,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupSection {
    pub id: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub when: Vec<SetupCondition>,
    /// When it has something to test. Null for never.
    pub tested_when: Option<Vec<SetupCondition>>,
    pub questions: Vec<SetupQuestion>,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupQuestion {
    pub key: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    /// `text`, `lines`, `secret`, `choice`, or `switch`, which takes `yes` or `no`.
    #[schemars(with = "super::choices::QuestionKind")]
    pub kind: &'static str,
    pub choices: Vec<SetupChoice>,
    pub default: &'static str,
    pub optional: bool,
    pub when: Vec<SetupCondition>,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupChoice {
    pub value: &'static str,
    pub label: &'static str,
}

/// Holds if that question is asked, and has one of these answers.
#[derive(Serialize, JsonSchema)]
pub struct SetupCondition {
    pub question: &'static str,
    pub answers: &'static [&'static str],
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TestRequest {
    pub answers: BTreeMap<String, String>,
    pub section: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrustRequest {
    pub answers: BTreeMap<String, String>,
    /// The one that a person has compared with the server's own.
    pub fingerprint: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveRequest {
    pub answers: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupTrial {
    pub checks: Vec<SetupCheck>,
    /// A key that must be trusted before any login is sent.
    pub host_key: Option<SetupHostKey>,
    /// Answers to later questions that the test has found out, by key, for a person to confirm.
    pub found: BTreeMap<&'static str, String>,
    /// Why nothing was tested.
    pub objection: Option<SetupObjection>,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupCheck {
    /// What was tried, such as `ssh`, `log` or `model`.
    pub part: &'static str,
    #[schemars(with = "super::choices::Grade")]
    pub grade: &'static str,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupHostKey {
    pub address: String,
    pub algorithm: String,
    pub fingerprint: String,
    pub known_hosts: String,
    /// Run on the server, it prints the fingerprints to compare with.
    pub command: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SetupObjection {
    /// The key of the question at fault.
    pub question: Option<String>,
    pub message: String,
    pub hint: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupSaving {
    pub saved: bool,
    pub objection: Option<SetupObjection>,
}
