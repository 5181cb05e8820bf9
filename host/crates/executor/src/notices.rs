//! What a person is told of an action that needs them.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use picket_core::action::{Action, Origin, State};
use picket_core::finding::Severity;
use picket_core::notice::{Notice, Topic};
use picket_core::redact::MASK;
use picket_core::text::{clipped, length_in_words, printable, with_nothing_hidden};
use picket_core::time::{HOUR, Millis};

use super::{Intent, LifecycleChange, Plan};

/// The reason comes before the command, so it must not be able to push that out of the message.
const REASON_BYTES: usize = 240;
const TITLE_COMMAND_BYTES: usize = 60;
const COMMAND: &str = "Command: ";
const CAUTION: &str = "Caution: ";
const APPROVAL_NEEDED: &str = "Approval needed to ";
const EXPIRES: &str = "It expires at ";
const ASKS_BECAUSE: &str = "Picket asks you first because ";
const WOULD_GO: &str = "It would go to ";
const TO_ALLOW: &str = "To allow it: ";
const TO_REFUSE: &str = "To refuse it: ";
const TO_SEE: &str = "To see anything masked or cut here: picket approvals";

/// None unless the state that it has just entered calls for a person.
pub fn notice_of(action: &Action, plan: Option<&Plan>) -> Option<Notice> {
    let Action { request, subject, .. } = action;
    let (event, severity, title, details) = match action.state {
        State::Pending => {
            let title = format!("{APPROVAL_NEEDED}{}", deed(action, plan));
            (Topic::Approval, Severity::Error, title, approval(action, plan))
        }
        State::Escalated => {
            let title = format!("Picket has stopped trying to mend {subject}, and needs your help");
            (Topic::Escalation, Severity::Critical, title, escalation(action))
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

/// Whether these paragraphs of its notice, as a person will see them, give the whole command and
/// any caution, with nothing masked, cut or hidden.
pub fn shows_whole_command(action: &Action, paragraphs: &[String]) -> bool {
    let Some(unredacted) = &action.unredacted else { return false };
    let command = &unredacted.command;
    let has = |lead: &str, text: &str| paragraphs.contains(&format!("{lead}{text}"));
    !command.contains(MASK)
        && with_nothing_hidden(command) == *command
        && has(COMMAND, command)
        && action.caution.as_ref().is_none_or(|caution| has(CAUTION, caution))
}

/// Beside buttons, one way to answer in a terminal is enough. It stays, since they may not work.
pub fn shorten_for_buttons(approval: &mut Notice) {
    drop_paragraphs(approval, &[TO_REFUSE, TO_SEE]);
}

/// Turns an approval's notice into a record of what was asked.
pub fn stop_asking(approval: &mut Notice) {
    approval.severity = Severity::Info;
    approval.title = approval.title.replacen(APPROVAL_NEEDED, "A request to ", 1);
    drop_paragraphs(approval, &[TO_ALLOW, TO_REFUSE, TO_SEE, WOULD_GO, EXPIRES, ASKS_BECAUSE]);
}

fn drop_paragraphs(notice: &mut Notice, leads: &[&str]) {
    notice.details.retain(|paragraph| !leads.iter().any(|lead| paragraph.starts_with(lead)));
}

/// Such as "restart the resource shop".
fn deed(action: &Action, plan: Option<&Plan>) -> String {
    let Action { request, subject, command, .. } = action;
    if plan.is_some_and(|plan| matches!(plan.intent, Intent::StartProcess { .. })) {
        return format!("start {subject}");
    }
    if let Some(deed) = plan.and_then(|plan| plan.route.deed) {
        return deed.to_owned();
    }
    let kind = request.kind.rsplit_once('.').map(|(_, verb)| verb);
    let verb = kind.filter(|verb| matches!(*verb, "start" | "stop" | "restart"));
    match verb.zip(plan.and_then(|plan| plan.route.lifecycle.as_ref())) {
        Some((verb, LifecycleChange::StartPart(part) | LifecycleChange::StopPart(part))) => {
            format!("{verb} the {} {subject}", part.noun)
        }
        Some((verb, _)) => format!("{verb} {subject}"),
        None if command.len() <= TITLE_COMMAND_BYTES => format!("run `{}`", printable(command)),
        None => format!("run the {} command below", request.kind),
    }
}

fn approval(action: &Action, plan: Option<&Plan>) -> Vec<String> {
    let Action { id, command, note, via, .. } = action;
    let details = [
        Some(who_and_why(action)),
        plan.and_then(|plan| plan.checks().detail_for_approver(&action.seen)),
        Some(format!("{COMMAND}{command}")),
        Some(format!("{TO_ALLOW}picket approve {id}")),
        Some(format!("{TO_REFUSE}picket deny {id}")),
        Some(format!("{WOULD_GO}{via}.")),
        action.caution.as_ref().map(|caution| format!("{CAUTION}{caution}")),
        action.deadline.and_then(|deadline| expiry(action.updated, deadline, TimeZone::system())),
        Some(format!("{ASKS_BECAUSE}{note}.")),
        Some(TO_SEE.to_owned()),
    ];
    details.into_iter().flatten().collect()
}

fn who_and_why(Action { request, .. }: &Action) -> String {
    let who = match &request.origin {
        Origin::Operator => "The operator".to_owned(),
        Origin::User { name } => name.clone(),
        Origin::Config => "A watch in the config".to_owned(),
        Origin::Runner => "A task's runner".to_owned(),
        Origin::Agent => "An agent".to_owned(),
        Origin::Model => "The model".to_owned(),
        rule @ Origin::Pack { .. } => format!("The rule {rule}"),
    };
    match request.reason.as_str() {
        "" => format!("{who} asks for this, and gives no reason."),
        reason => format!("{who} asks for this, and says: {}", clipped(reason, REASON_BYTES)),
    }
}

/// It gives the time of day, since the notice may be read long after it was written.
fn expiry(asked: Millis, deadline: Millis, zone: TimeZone) -> Option<String> {
    let length = deadline.saturating_sub(asked);
    let local =
        Timestamp::from_millisecond(deadline.try_into().ok()?).ok()?.to_zoned_datetime(zone);
    let format = if length < 12 * HOUR { "%H:%M %Z" } else { "%H:%M %Z on %-d %B" };
    Some(format!(
        "{EXPIRES}{}, {} after it was asked for.",
        local.strftime(format),
        length_in_words(length)
    ))
}

fn escalation(Action { request, command, note, .. }: &Action) -> Vec<String> {
    let details = [
        (!request.reason.is_empty()).then(|| format!("The trouble: {}", request.reason)),
        Some(format!("Picket will not run `{command}` again for now, because {note}.")),
        Some(format!("Fix the cause, and then run {} yourself with `picket act`.", request.kind)),
        Some("To see each try: picket audit".to_owned()),
    ];
    details.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use picket_core::time::{DAY, MINUTE};

    use super::*;

    #[test]
    fn an_expiry_is_in_local_time_and_has_a_date_if_it_is_far_off() {
        let expiry = |length| expiry(0, length, TimeZone::posix("CET-1").unwrap()).unwrap();
        assert_eq!(
            expiry(15 * MINUTE),
            "It expires at 01:15 CET, 15 minutes after it was asked for."
        );
        assert_eq!(
            expiry(DAY),
            "It expires at 01:00 CET on 2 January, 1 day after it was asked for."
        );
    }
}
