//! Actions, approvals and the audit.

use std::collections::BTreeMap;

use jiff::Timestamp;
use picket_core::action;
use picket_core::action::Class;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Time, timestamp};

/// It has no class and no origin: the executor works out the one, and the token tells the other.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionRequest {
    pub target: String,
    pub kind: String,
    #[serde(default)]
    pub args: BTreeMap<String, String>,
    pub reason: Option<String>,
}

/// What an action and its entries in the audit both tell.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct What {
    pub target: String,
    pub kind: String,
    pub args: BTreeMap<String, String>,
    pub class: Option<Class>,
    pub origin: String,
    pub pack_file: Option<String>,
    pub reason: String,
    pub incident: Option<i64>,
    pub command: String,
    pub via: String,
    pub repeats: u64,
    /// The name of the player that it kicks or bans.
    pub player: Option<String>,
    /// The action that it takes back.
    pub undoes: Option<i64>,
}

impl What {
    /// A request that was never planned has no command.
    pub fn command_or_kind(&self) -> &str {
        if self.command.is_empty() { &self.kind } else { &self.command }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub id: i64,
    #[schemars(with = "super::choices::ActionState")]
    pub state: String,
    pub open: bool,
    pub note: String,
    #[serde(flatten)]
    pub what: What,
    pub caution: Option<String>,
    pub evidence: Vec<String>,
    pub output: String,
    #[schemars(with = "Time")]
    pub created: Timestamp,
    #[schemars(with = "Time")]
    pub updated: Timestamp,
    /// What would take it back, for as long as that is on offer.
    pub undo: Option<Offer>,
}

/// An action that a person can ask for without naming it. It meets the gate like any other.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    pub kind: String,
    pub args: BTreeMap<String, String>,
    pub class: Class,
    pub command: String,
    pub caution: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Actions {
    pub actions: Vec<Action>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionsQuery {
    pub target: Option<String>,
    pub incident: Option<i64>,
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    /// With its command unabridged.
    #[serde(flatten)]
    pub action: Action,
    #[schemars(with = "Time")]
    pub expires: Timestamp,
    /// It was asked for during a dry run, so approving it sends nothing.
    pub dry_run: bool,
    /// None if the game's endpoints have not answered.
    pub players: Option<Players>,
    /// Send it with the answer, which then holds only for what is shown here. Null for a viewer.
    pub digest: Option<String>,
    /// Why the caller may not approve it.
    pub objection: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerRequest {
    /// The approval's, as it was shown.
    pub digest: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Players {
    pub count: usize,
    pub names: Vec<String>,
    #[schemars(with = "Time")]
    pub as_of: Timestamp,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Approvals {
    pub approvals: Vec<Approval>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AuditEntry {
    pub id: i64,
    #[schemars(with = "Time")]
    pub time: Timestamp,
    pub action: i64,
    #[schemars(with = "super::choices::AuditEvent")]
    pub event: String,
    pub note: String,
    /// Who or what took this step: a user's name, `operator`, `picket`, or another origin.
    pub actor: String,
    /// How that reached Picket, such as `token` or `dashboard`.
    #[schemars(with = "super::choices::Via")]
    pub actor_via: String,
    #[serde(flatten)]
    pub what: What,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub entries: Vec<AuditEntry>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    pub target: Option<String>,
    pub action: Option<i64>,
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Kind {
    pub kind: String,
    pub class: Class,
    pub args: Vec<Parameter>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Parameter {
    pub name: String,
    pub takes: String,
    pub default: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Kinds {
    pub kinds: Vec<Kind>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KindsQuery {
    pub target: String,
}

impl From<&action::Action> for What {
    fn from(action: &action::Action) -> Self {
        let request = &action.request;
        Self {
            target: request.target.clone(),
            kind: request.kind.clone(),
            args: request.arguments.clone(),
            class: action.class,
            origin: request.origin.to_string(),
            pack_file: match &request.origin {
                action::Origin::Pack { file, .. } => file.clone(),
                _ => None,
            },
            reason: request.reason.clone(),
            incident: request.incident,
            command: action.command.clone(),
            via: action.via.clone(),
            repeats: action.repeats,
            player: action.seen.player_name.clone(),
            undoes: request.undoes,
        }
    }
}

impl From<action::Action> for Action {
    fn from(action: action::Action) -> Self {
        Self {
            id: action.id,
            state: action.state.name().to_owned(),
            open: action.state.is_open(),
            what: What::from(&action),
            note: action.note,
            caution: action.caution,
            evidence: action.request.evidence,
            output: action.output,
            created: timestamp(action.request.time),
            updated: timestamp(action.updated),
            undo: None,
        }
    }
}

impl From<action::AuditEntry> for AuditEntry {
    fn from(entry: action::AuditEntry) -> Self {
        Self {
            id: entry.id,
            time: timestamp(entry.time),
            action: entry.action.id,
            event: entry.event,
            note: entry.note,
            actor: entry.by.actor.to_string(),
            actor_via: entry.by.via.name().to_owned(),
            what: What::from(&entry.action),
        }
    }
}

impl Kind {
    pub fn new(name: &str, class: Class, parameters: &[action::Parameter]) -> Self {
        let parameter = |declared: &action::Parameter| Parameter {
            name: declared.name.clone(),
            takes: declared.takes.describe(),
            default: declared.default.map(str::to_owned),
        };
        Self { kind: name.to_owned(), class, args: parameters.iter().map(parameter).collect() }
    }
}
