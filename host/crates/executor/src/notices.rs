//! What a person is told of an action that needs them.

use jiff::Timestamp;
use picket_core::action::{Action, State};
use picket_core::finding::Severity;
use picket_core::notice::{Notice, Topic};
use picket_core::text::printable;

use super::Plan;

/// None unless the state that it has just entered calls for a person.
pub fn notice_of(action: &Action, plan: Option<&Plan>) -> Option<Notice> {
    let Action { id, request, subject, note, .. } = action;
    let (event, severity, title, details) = match action.state {
        State::Pending => {
            let title = format!("Approval needed for {}: picket approve {id}", request.kind);
            (Topic::Approval, Severity::Error, title, approval(action, plan))
        }
        State::Escalated => {
            let title =
                format!("Picket has stopped trying to mend {subject}, which needs a person");
            let next = format!(
                "`picket audit` shows each try. Mend the cause, then run {} with `picket act`.",
                request.kind
            );
            (Topic::Escalation, Severity::Critical, title, vec![format!("Why: {note}."), next])
        }
        _ => return None,
    };
    // On one line each, so that a proposer cannot forge another.
    let details = details.iter().map(|detail| printable(detail).into_owned()).collect();
    // A start is routed like its watch's or task's other notices.
    let target = if request.target == super::LOCAL { subject } else { &request.target };
    let target = target.clone();
    let lines = request.evidence.clone();
    Some(Notice { event, severity, target, title, details, lines, owner: None })
}

fn approval(action: &Action, plan: Option<&Plan>) -> Vec<String> {
    let Action { id, request, command, note, .. } = action;
    let expires =
        action.deadline.and_then(|deadline| Timestamp::from_second(deadline as i64 / 1000).ok());
    let details = [
        expires.map(|time| {
            format!(
                "It expires at {time}. `picket approvals` shows anything masked or cut here, \
                 and `picket deny {id}` refuses it."
            )
        }),
        Some(format!("Command: {command}")),
        plan.and_then(|plan| plan.checks().detail_for_approver(&action.seen)),
        Some(format!("Sent to {}", action.via)),
        action.caution.as_ref().map(|caution| format!("Caution: {caution}")),
        Some(format!("Asked by {}, and waits as {note}.", request.origin)),
        (!request.reason.is_empty()).then(|| format!("Reason: {}", request.reason)),
    ];
    details.into_iter().flatten().collect()
}
