//! An action's story in one word, with the executor's own reason.

use picket_api::wire::Verdict;
use picket_core::action::State;
use picket_store::Story;

/// An action that was put to a person counts as asked, whatever their answer was.
pub fn verdict_of(Story { action, entries }: &Story) -> (Verdict, String) {
    let note = |wanted: &str| {
        entries.iter().find(|(event, _)| event == wanted).map(|(_, note)| note.clone())
    };
    if let Some(why) = note(State::Pending.name()) {
        return (Verdict::Ask, why);
    }
    match action.state {
        State::DryRun => (Verdict::DryRun, action.note.clone()),
        State::Escalated => (Verdict::Escalate, action.note.clone()),
        State::Refused => (Verdict::Refuse, action.note.clone()),
        State::Skipped => (Verdict::Skip, action.note.clone()),
        State::Queued => {
            (Verdict::Wait, "the server is starting, or an earlier action is under way".into())
        }
        _ => (Verdict::Run, note(State::Queued.name()).unwrap_or_default()),
    }
}
