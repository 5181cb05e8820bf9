//! Approvals, with who is online.

use picket_api::wire::{Approval, Players, timestamp};
use picket_core::action;
use picket_core::action::State;

use crate::service::TargetReport;

/// None unless the action is pending. What depends on who asks is left empty.
pub fn approval(mut action: action::Action, target: Option<&TargetReport>) -> Option<Approval> {
    let unredacted = action.unredacted.take().filter(|_| action.state == State::Pending)?;
    action.command = unredacted.command;
    let players = target.and_then(|report| report.players.as_ref()).map(|(as_of, all)| Players {
        count: all.len(),
        names: all
            .iter()
            .filter(|player| player.is_named())
            .map(|player| player.name.clone())
            .collect(),
        as_of: timestamp(*as_of),
    });
    let expires = timestamp(action.deadline?);
    Some(Approval {
        action: action.into(),
        expires,
        dry_run: unredacted.dry_run,
        players,
        digest: None,
        objection: None,
    })
}
