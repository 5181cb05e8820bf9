//! Learns from the game port that the server is running, when the log has shown no boot.

use picket_rule_sdk::{Context, Instant, Millis, state};

use super::status::{Stage, Status};

/// The key of the wake-up at which a server that answers again counts as running.
pub const BACK: &str = "answers-again";
/// The port opens early in a boot, and txAdmin writes its log every 5 seconds.
const WAIT_FOR_LOG: Millis = 15_000;
/// A server that was really stopping would have gone by then.
const STILL_ANSWERING: Millis = 60_000;

/// For how long the port must keep answering, unless the log is still to tell how the boot ends.
fn patience(status: &Status) -> Option<Millis> {
    match &status.stage {
        Stage::Stopping { notice, .. } => Some(STILL_ANSWERING.saturating_add(*notice)),
        Stage::Ended { .. } => Some(STILL_ANSWERING),
        Stage::Starting(boot) if !boot.has_started_one => Some(STILL_ANSWERING),
        Stage::Starting(_) | Stage::Unknown | Stage::Running => None,
    }
}

pub fn answered(context: &Context, now: Instant) {
    let mut status = Status::load();
    let Some(patience) = patience(&status) else { return };
    match status.answering_since {
        Some(since) if now.abs_diff(since) >= patience => status.run(context, now),
        Some(_) => {}
        None => {
            status.answering_since = Some(now);
            status.save();
        }
    }
}

pub fn came_back(now: Instant) {
    if matches!(Status::load().stage, Stage::Stopping { .. } | Stage::Ended { .. }) {
        state::wake_at(BACK, now.saturating_add(WAIT_FOR_LOG));
    }
}

pub fn went_down() {
    state::cancel_wake(BACK);
    let mut status = Status::load();
    if status.answering_since.take().is_some() {
        status.save();
    }
}

/// Any change of stage would have withdrawn this wake-up.
pub fn on_wake_up(context: &Context, now: Instant) {
    Status::load().run(context, now);
}
