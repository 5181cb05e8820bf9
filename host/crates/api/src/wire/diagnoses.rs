//! Findings, and what they share with incidents.

use std::collections::BTreeMap;

use picket_core::finding;
use picket_core::finding::Severity;
use picket_core::redact::{Level, Redactor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a finding and an incident both tell.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub pack: String,
    pub rule: String,
    pub title: String,
    pub severity: Severity,
    pub fallback: bool,
    pub summary: String,
    pub cause: Option<String>,
    pub advice: Option<String>,
    pub fields: BTreeMap<String, String>,
    pub source: String,
    pub stream: Option<String>,
    pub worth_retrying: Option<bool>,
    pub actions: Vec<Proposal>,
    pub evidence: Vec<Evidence>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub kind: String,
    pub args: BTreeMap<String, String>,
    pub reason: String,
    pub ask_first: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub source: String,
    /// Its number in its file, from 1, if that is known.
    pub line: Option<u64>,
    pub text: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub line: Option<u64>,
    pub first_line: Option<u64>,
    pub last_line: Option<u64>,
    pub key: String,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
}

impl Diagnosis {
    /// Takes out the config's own secrets, since a log can hold them. Only free text is masked, so
    /// that no password can spoil a name.
    pub fn mask(&mut self, redactor: &Redactor) {
        let Self { summary, cause, advice, fields, actions, evidence, .. } = self;
        let proposed = actions
            .iter_mut()
            .flat_map(|proposal| proposal.args.values_mut().chain([&mut proposal.reason]));
        let told = [summary].into_iter().chain(cause).chain(advice).chain(fields.values_mut());
        for text in told.chain(proposed).chain(evidence.iter_mut().map(|quoted| &mut quoted.text)) {
            *text = redactor.redact(text, Level::ConfiguredOrCut);
        }
    }
}

impl From<finding::Finding> for Finding {
    fn from(finding: finding::Finding) -> Self {
        let numbered = |line: u64| (line > 0).then_some(line);
        let action = |proposal: finding::Proposal| Proposal {
            kind: proposal.kind,
            args: proposal.arguments,
            reason: proposal.reason,
            ask_first: proposal.ask_first,
        };
        let evidence = |quoted: finding::Evidence| Evidence {
            source: quoted.source.unwrap_or_else(|| finding.source.clone()),
            line: quoted.numbering.shown(quoted.line),
            text: quoted.text,
        };
        Self {
            line: numbered(finding.line),
            first_line: numbered(finding.covers.0),
            last_line: numbered(finding.covers.1),
            key: finding.key,
            diagnosis: Diagnosis {
                evidence: finding.evidence.into_iter().map(evidence).collect(),
                pack: finding.pack,
                rule: finding.rule,
                title: finding.title,
                severity: finding.severity,
                fallback: finding.fallback,
                summary: finding.summary,
                cause: finding.cause,
                advice: finding.advice,
                fields: finding.fields,
                source: finding.source,
                stream: Some(finding.stream).filter(|stream| !stream.is_empty()),
                worth_retrying: finding.worth_retrying,
                actions: finding.proposals.into_iter().map(action).collect(),
            },
        }
    }
}
