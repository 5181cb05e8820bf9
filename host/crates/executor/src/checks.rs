//! What only a connector can judge: whether an action is needed, still holds, and has worked.
//!
//! Before an action is sent, a check can only hold it back. None can spare it an approval, a grant
//! or a budget.

use picket_config::Safety;
use picket_core::action::{Action, Observation};
use picket_core::finding::Proof;
use picket_core::time::Millis;

use super::Decision;

pub(super) const CHECK_UNFINISHED: &str = "the check did not finish";

/// What to find out about the server before acting.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Server,
    /// Whether a part of the server is running.
    State(Named),
    /// Who has an id that is given out again. The answer is part of what a person approves, so it
    /// is sought before they are asked.
    Identity(Named),
}

/// Something that this connector can look up.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub connector: &'static str,
    pub name: String,
}

/// An action that a person has approved, and how things stand since.
pub struct Approval<'a> {
    pub then_seen: &'a Observation,
    /// None until just before it runs.
    pub now_seen: Option<&'a Observation>,
    pub server_has_restarted: bool,
    /// It was not the operator's own command.
    pub was_proposed: bool,
}

pub enum Need {
    Needed,
    Needless(&'static str),
    Unknown,
}

/// How to learn whether an action that was sent has worked.
pub enum Verification {
    /// By the line that its proposer named, if it named one.
    ProposersLine,
    Impossible {
        why: &'static str,
    },
    /// By asking the connector whether this has come to be running, or stopped.
    Ask {
        subject: Named,
        running: bool,
        also_in_log: Option<LogWait>,
    },
}

pub struct LogWait {
    pub note: &'static str,
    pub within: Millis,
}

pub enum CheckResult {
    Verified(&'static str),
    Failed(&'static str),
    Unverified(&'static str),
}

/// The defaults suit an action whose connector can tell nothing about it.
pub trait Checks {
    fn subject(&self) -> Subject {
        Subject::Server
    }

    /// Why a person must be asked although the kind is SAFE.
    fn why_protected(&self, _: &Safety) -> Option<String> {
        None
    }

    fn need(&self, _: &Observation) -> Need {
        Need::Unknown
    }

    /// What had to be known and is not, in words that follow "could not check".
    fn open_question(&self, _: &Observation) -> Option<String> {
        None
    }

    /// What an approver should know once a [`Subject::Identity`] has been looked up.
    fn caution_about(&self, _: &Observation) -> Option<String> {
        None
    }

    /// A line for the notice that asks for approval.
    fn detail_for_approver(&self, _: &Observation) -> Option<String> {
        None
    }

    fn against_approved(&self, _: &Approval) -> Option<Decision> {
        None
    }

    fn line_to_await(&self, action: &Action) -> Option<Proof> {
        action.request.proof.clone()
    }

    fn verification(&self, _: &Observation) -> Verification {
        Verification::ProposersLine
    }

    /// Judges the answer to [`Verification::Ask`]. None goes on waiting.
    fn judge(&self, _: &Action, _reached: Option<bool>) -> Option<CheckResult> {
        Some(CheckResult::Unverified(CHECK_UNFINISHED))
    }

    /// Judges an action whose time for verification has run out. None leaves it to the executor.
    fn judge_overdue(&self, _: &Action) -> Option<CheckResult> {
        None
    }
}

pub struct NoChecks;

impl Checks for NoChecks {}
