//! Someone's wish to act. It carries no class: the executor alone works that out.

use std::collections::BTreeMap;
use std::fmt;

use crate::finding::{Finding, Proof};
use crate::lines::Written;
use crate::principal::{Actor, Principal, Via};
use crate::time::Millis;

pub type Arguments = BTreeMap<String, String>;

/// An approval quotes only enough lines to recognise the failure. The incident has the whole trace.
const EVIDENCE_LINES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub target: String,
    pub kind: String,
    pub arguments: Arguments,
    pub origin: Origin,
    pub via: Via,
    pub time: Millis,
    pub reason: String,
    pub ask_first: bool,
    /// When the line that led to the request was written.
    pub written: Written,
    pub evidence: Vec<String>,
    /// The number of that line in its stream.
    pub line: Option<u64>,
    pub incident: Option<i64>,
    pub proof: Option<Proof>,
    /// An earlier action that a person may have approved, and that this one repeats.
    pub approved_in: Option<i64>,
    /// In a copy with its secrets masked, the fingerprint of the original.
    pub masked_from: Option<String>,
    /// The action that this one takes back.
    pub undoes: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Operator,
    User {
        name: String,
    },
    /// A watch that the operator wrote into the config.
    Config,
    /// A runner in the config, with the words that an outside task reported.
    Runner,
    Agent,
    Model,
    Pack {
        name: String,
        rule: String,
        /// None for a built-in.
        file: Option<String>,
        /// Which version of that file it was.
        digest: Option<String>,
    },
}

impl Request {
    pub fn new(
        target: &str,
        kind: &str,
        arguments: Arguments,
        origin: Origin,
        now: Millis,
    ) -> Self {
        Self {
            target: target.to_owned(),
            kind: kind.to_owned(),
            arguments,
            via: if origin.is_person() || origin == Origin::Agent {
                Via::Token
            } else {
                Via::Daemon
            },
            origin,
            time: now,
            reason: String::new(),
            ask_first: false,
            written: Written::Live(now),
            evidence: Vec::new(),
            line: None,
            incident: None,
            proof: None,
            approved_in: None,
            masked_from: None,
            undoes: None,
        }
    }

    /// One for each of the finding's proposals.
    pub fn from_finding(target: &str, finding: &Finding, now: Millis) -> Vec<Self> {
        // A line that waited long to be diagnosed tells of a situation that may have passed.
        let time = if let Written::Live(time) = finding.written { time.min(now) } else { now };
        let requests = finding.proposals.iter().map(|proposal| {
            let origin = Origin::Pack {
                name: finding.pack.clone(),
                rule: finding.rule.clone(),
                file: proposal.pack_file.clone(),
                digest: proposal.pack_digest.clone(),
            };
            let evidence = finding.evidence.iter().take(EVIDENCE_LINES);
            Self {
                reason: proposal.reason.clone(),
                ask_first: proposal.ask_first,
                written: finding.written,
                evidence: evidence.map(|quoted| quoted.text.clone()).collect(),
                line: Some(finding.line).filter(|line| *line > 0),
                proof: proposal.proof.clone(),
                ..Self::new(target, &proposal.kind, proposal.arguments.clone(), origin, time)
            }
        });
        requests.collect()
    }

    pub fn principal(&self) -> Principal {
        let actor = match &self.origin {
            Origin::Operator => Actor::Operator,
            Origin::User { name } => Actor::User { name: name.clone() },
            Origin::Config => Actor::Config,
            Origin::Runner => Actor::Runner,
            Origin::Agent => Actor::Agent,
            Origin::Model => Actor::Model,
            Origin::Pack { name, rule, .. } => {
                Actor::Rule { pack: name.clone(), rule: rule.clone() }
            }
        };
        Principal { actor, via: self.via }
    }

    /// False for a recorded copy in which the kind or an argument was masked or cut.
    pub fn is_verbatim(&self) -> bool {
        Self { masked_from: None, ..self.clone() }.fingerprint() == self.fingerprint()
    }

    /// Equal for requests in which the same proposer asks for the same thing, with the same need
    /// for approval.
    pub fn fingerprint(&self) -> String {
        if let Some(original) = &self.masked_from {
            return original.clone();
        }
        let conditions = (self.ask_first, !self.written.is_live());
        let identity =
            (&self.target, &self.kind, &self.arguments, self.origin.proposer(), conditions);
        blake3::hash(&serde_json::to_vec(&identity).expect("plain data")).to_string()
    }
}

impl Origin {
    pub fn is_person(&self) -> bool {
        matches!(self, Self::Operator | Self::User { .. })
    }

    /// The digest of the pack's file, if the request comes from a pack that has one.
    pub fn digest(&self) -> Option<&str> {
        if let Self::Pack { digest, .. } = self { digest.as_deref() } else { None }
    }

    /// Whose allowance a request counts against. A pack's rules share one, and a pack cannot
    /// get a new one by renaming itself.
    pub fn proposer(&self) -> String {
        match self {
            Self::Pack { file: Some(file), .. } => format!("file {file}"),
            Self::Pack { name, .. } => format!("pack {name}"),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("operator"),
            Self::User { name } => f.write_str(name),
            Self::Config => f.write_str("config"),
            Self::Runner => f.write_str("runner"),
            Self::Agent => f.write_str("agent"),
            Self::Model => f.write_str("model"),
            Self::Pack { name, rule, .. } => write!(f, "{name}/{rule}"),
        }
    }
}
