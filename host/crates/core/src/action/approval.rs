//! A person's answer to an action that waits, and who may give it.

use std::fmt;

use super::{Action, Origin};
use crate::principal::{Actor, Principal, Via};
use crate::rights::{Rights, UserRole};

/// It carries the person's rights, so that the executor can check them whichever way it came.
#[derive(Clone, Debug)]
pub struct ApprovalAnswer {
    pub action: i64,
    pub approved: bool,
    pub by: Principal,
    pub rights: Rights,
    /// [`Action::approval_digest`] as the person was shown it. With none, the id alone counts.
    pub digest: Option<String>,
}

/// Why this person may not approve this action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Objection {
    NotStaff,
    OwnRequest,
    MaybeOwnRequest,
    NeedsAdmin,
}

impl ApprovalAnswer {
    pub fn of_operator(action: i64, approved: bool) -> Self {
        let by = Principal::operator(Via::Token);
        Self { action, approved, by, rights: Rights::ALL, digest: None }
    }
}

impl Action {
    /// Stands for one question as an approver sees it. Unlike the plan's digest, it covers no
    /// secret, so it is safe to show. The record ties it to that digest, which never changes.
    pub fn approval_digest(&self) -> String {
        let shown = self.unredacted.as_ref().map(|shown| (&shown.command, shown.dry_run));
        // The deadline tells a second question from the first, as when a player is named late.
        let question = (self.id, self.request.time, self.deadline, &self.seen.player_name);
        let form = (question, &self.request.target, &self.via, shown);
        blake3::hash(&serde_json::to_vec(&form).expect("plain data")).to_string()
    }

    pub fn objection_to(
        &self,
        approver: &Principal,
        rights: &Rights,
        separate_approver: bool,
    ) -> Option<Objection> {
        let reaches_picket = self.unredacted.as_ref().is_some_and(|shown| shown.reaches_picket);
        let is_owners = matches!(self.request.origin, Origin::Operator | Origin::Config);
        let is_unnamed = matches!(approver.actor, Actor::DiscordUser { .. });
        if !rights.allow(UserRole::Staff, &self.request.target) {
            Some(Objection::NotStaff)
        } else if separate_approver && self.request.principal().actor == approver.actor {
            Some(Objection::OwnRequest)
        } else if separate_approver && is_unnamed && self.request.origin.is_person() {
            Some(Objection::MaybeOwnRequest)
        } else if reaches_picket && !is_owners && *rights != Rights::ALL {
            Some(Objection::NeedsAdmin)
        } else {
            None
        }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NotStaff => "only this target's staff and admins can answer it",
            Self::OwnRequest => {
                "you asked for this yourself, and `separate_approver` is on, so someone else must \
                 approve it"
            }
            Self::MaybeOwnRequest => {
                "`separate_approver` is on, and Picket cannot tell whether you asked for this; use \
                 the dashboard, or ask the owner to add your Discord id to the channel's `users`"
            }
            Self::NeedsAdmin => {
                "this could read or change Picket's own files, so an admin of all targets must \
                 approve it"
            }
        })
    }
}
