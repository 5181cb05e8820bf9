//! What became of a request.

use serde::{Deserialize, Serialize};

use super::{Arguments, Request};
use crate::principal::Principal;
use crate::time::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Safe,
    Risky,
}

/// The first four are open. `docs/actions.md` explains each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Pending,
    Queued,
    Running,
    Verifying,
    Done,
    Verified,
    Unverified,
    Failed,
    Unknown,
    Refused,
    Skipped,
    Escalated,
    DryRun,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// 0 until it is saved.
    pub id: i64,
    /// The request with its secrets masked. Only `unredacted` holds them.
    pub request: Request,
    /// Dropped once the action has ended.
    pub unredacted: Option<UnredactedRequest>,
    pub fingerprint: String,
    /// A digest of the operation, its destination and whether it is a dry run. An approval holds
    /// only for this digest.
    pub plan_digest: String,
    /// None if the request was not understood.
    pub class: Option<Class>,
    /// What it acts on. Tries are counted for each subject.
    pub subject: String,
    pub command: String,
    /// The connector and address that the command goes to.
    pub via: String,
    pub caution: Option<String>,
    pub state: State,
    /// Why it is in that state.
    pub note: String,
    pub output: String,
    pub updated: Millis,
    /// When an open state runs out, or an escalation or a denial stops holding.
    pub deadline: Option<Millis>,
    pub not_before: Millis,
    /// When it was tried, if that counts against the budget.
    pub spent: Option<Millis>,
    pub approved: bool,
    /// Whoever approved or denied it.
    pub decided_by: Option<Principal>,
    /// What was observed when approval was asked for, or later when the action started.
    pub seen: Observation,
    /// The earlier values of the stop markers that it set, to be restored if it fails.
    pub stop_markers_before: Vec<(String, Option<Millis>)>,
    /// The log has shown the line that proves that it worked.
    pub proved: bool,
    /// Further requests that were folded into this one.
    pub repeats: u64,
}

/// The unmasked values that are needed to approve the action and to run it.
#[derive(Clone, Debug, PartialEq)]
pub struct UnredactedRequest {
    pub arguments: Arguments,
    pub command: String,
    pub dry_run: bool,
    /// It works on any file, or runs any program, on the machine that Picket runs on.
    pub reaches_picket: bool,
}

/// What the server reported. A field is None if the server did not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    pub resource_running: Option<bool>,
    pub player_online: Option<bool>,
    pub player_name: Option<String>,
    /// A digest of the player's licence. Unlike a name, nobody else can choose it.
    pub player_licence: Option<String>,
    pub server_online: Option<bool>,
    /// Why something that the server was asked is not known.
    pub unchecked: Option<String>,
}

impl Observation {
    pub fn why_unchecked(&self) -> &str {
        self.unchecked.as_deref().unwrap_or("the server does not say")
    }

    /// Call this only for two observations of a player who was online.
    pub fn is_same_player(&self, other: &Self) -> bool {
        match (&self.player_licence, &other.player_licence) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.player_name == other.player_name,
        }
    }
}

/// A connector's answer.
#[derive(Clone, Debug)]
pub enum Outcome {
    Done {
        output: String,
    },
    /// The other side took it on, but its effect has not been seen.
    Unverified {
        why: String,
    },
    /// It never left, or the other side said that it failed.
    Failed {
        why: String,
    },
    /// It may have taken effect.
    Unknown {
        why: String,
    },
}

pub struct AuditEntry {
    pub id: i64,
    pub time: Millis,
    /// `approved`, `intent`, `dismissed`, or the state that the action entered.
    pub event: String,
    pub note: String,
    /// Who or what brought it about.
    pub by: Principal,
    pub action: Action,
}

impl Action {
    /// Nobody typed it or approved it.
    pub fn is_automatic(&self) -> bool {
        !self.approved && !self.request.origin.is_person()
    }
}

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Queued | Self::Running | Self::Verifying)
    }

    /// Whether it was handed to a connector, whatever came of that.
    pub fn was_tried(self) -> bool {
        use State::{Done, Failed, Running, Unknown, Unverified, Verified, Verifying};
        matches!(self, Running | Verifying | Done | Verified | Unverified | Failed | Unknown)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Verifying => "verifying",
            Self::Done => "done",
            Self::Verified => "verified",
            Self::Unverified => "unverified",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Refused => "refused",
            Self::Skipped => "skipped",
            Self::Escalated => "escalated",
            Self::DryRun => "dry-run",
        }
    }
}
