//! Gives the failures of the whole server one subject, so that they are told and end as one.

use picket_rule_sdk::{Context, Finding, Instant, Millis, state};

use super::{SERVER, console, down};
use crate::line::{Writer, writer};
use crate::rules::phase::{self, Harm};
use crate::sighting::Sighting;

/// The watchdog's warnings of one hang are up to 3.5 minutes apart.
pub const PASSES_AFTER: Millis = 5 * 60_000;
/// The key of the wake-up at which a loop that runs again has recovered.
pub const RESUMED: &str = "resumed";
/// txAdmin may still restart the server in this time.
const RESUMED_FOR: Millis = 15_000;
const STUCK_THREAD: &str = "stuck-thread";

/// How much a finding says of why the server is down. The best supplies the text.
#[derive(Clone, Copy)]
pub enum Account {
    Symptom = 10,
    Event = 20,
    Detail = 30,
    Cause = 40,
}

pub fn ranked(finding: Finding, account: Account) -> Finding {
    finding.rank(account as u64)
}

/// Takes in a failure that the log tells of, and says for how long its incident lasts.
pub fn from_log(sighting: &Sighting, finding: Finding, harm: Harm) -> Finding {
    // A player must not be able to hold up a boot, or to have a real outage listed under a forgery.
    if sighting.line.may_repeat_a_player() {
        return finding.quiet_after(PASSES_AFTER);
    }
    let finding = finding.about(SERVER);
    if !writer::can_prove_recovery(sighting) {
        return finding;
    }
    state::cancel_wake(RESUMED);
    if !phase::note_failure(harm, sighting.hit.time) {
        return finding.quiet_after(PASSES_AFTER);
    }
    console::note_end(&finding, sighting.hit.time);
    finding.until_recovered()
}

pub fn note_stuck_loop(name: &str) {
    let thread = match name {
        "svNetwork" => "network",
        "svSync" => "sync",
        _ => "server",
    };
    state::set(STUCK_THREAD, &thread);
}

/// A loop that was stuck prints a hitch as it runs again.
pub fn note_hitch(sighting: &Sighting, thread: &str) {
    if state::get::<String>(STUCK_THREAD).is_some_and(|stuck| stuck == thread)
        && Writer::of(sighting) == Writer::Engine
    {
        state::delete(STUCK_THREAD);
        state::wake_at(RESUMED, sighting.hit.time.saturating_add(RESUMED_FOR));
    }
}

pub fn on_resumed(context: &Context, now: Instant) {
    if !phase::is_between_runs() {
        down::recover_unless_down(context, now);
    }
}
