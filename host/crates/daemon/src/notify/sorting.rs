//! Puts a letter in a channel's queue, so that no source of noise can mute another.
//!
//! A *strand* is letters that are alike, such as one rule's on one target. Past its allowance,
//! the next letter is held, and those after it fold into that one. A *lane* is letters whose
//! order matters, such as one watch's. A crowded lane's newcomers let other lanes go first.

use anyhow::Result;
use picket_core::notice::{Cause, Topic};
use picket_core::time::{MINUTE, Millis};
use picket_store::{OutboxMessage, Slot, Transaction};

pub const MAX_LETTERS: u32 = 1000;
/// While a channel is down, more than this fold whatever their allowance.
const MAX_IN_STRAND: u32 = 20;
const CROWDED_LANE: u32 = 10;
const CROWDING_DELAY: Millis = MINUTE;
/// Behind this many, an approval might expire unseen.
const CROWDED_CHANNEL: u32 = 20;
const MAX_FOLDED_TITLES: usize = 50;

/// So many letters at once, and then one for each interval.
struct Allowance {
    burst: u64,
    interval: Millis,
}

pub fn sort(
    ledger: &Transaction,
    channel: &str,
    letter: &OutboxMessage,
    now: Millis,
) -> Result<()> {
    let (lane, allowance) = (lane(letter), allowance(letter));
    let notice = &letter.notice;
    // With the severity, so that nothing is hidden inside something milder.
    let label = if let Cause::Match { label } = &letter.cause { Some(label) } else { None };
    let likeness = (&lane, label, &notice.target, notice.event, notice.severity, &notice.owner);
    let slot = Slot { channel, lane: &lane, strand: &serde_json::to_string(&likeness)? };
    let crowd = ledger.crowd(&slot)?;
    let mut due = now;
    if let Some(Allowance { burst, interval }) = allowance {
        if let Some(mut last) = ledger.last_in_strand(&slot)?
            && last.attempts == 0
            && (last.due > Some(now) || crowd.in_strand >= MAX_IN_STRAND)
        {
            last.letter.folded += 1;
            if last.letter.folded_titles.len() < MAX_FOLDED_TITLES {
                last.letter.folded_titles.push(notice.title.clone());
            }
            return ledger.update_letter(&last);
        }
        // The upper bound matters only if the clock was set back.
        let spent_until = crowd.strand_spent_until.clamp(now, now + burst * interval);
        due = due.max(spent_until.saturating_sub((burst - 1) * interval));
        ledger.spend(&slot, spent_until + interval)?;
    }
    if notice.event == Topic::Exit && due == now {
        // The matches before an exit are what explains it.
        ledger.release_lane(&slot, now)?;
    }
    let place = match crowd.last_place_in_lane.max(now) {
        _ if allowance.is_none()
            && crowd.in_channel >= CROWDED_CHANNEL
            && crowd.in_lane < CROWDED_LANE =>
        {
            0
        }
        place if crowd.in_lane >= CROWDED_LANE => place + CROWDING_DELAY,
        place => place,
    };
    ledger.enqueue(&slot, letter, place, due)?;
    ledger.shed_beyond(channel, MAX_LETTERS)
}

fn lane(OutboxMessage { notice, cause, .. }: &OutboxMessage) -> String {
    let target = &notice.target;
    match cause {
        Cause::Incident { rule, .. } => {
            format!("{target} {} {}", rule.as_deref().unwrap_or("unexplained"), notice.severity)
        }
        Cause::Action { .. } => format!("{target} {:?}", notice.event),
        // Each task is a target of its own, and there may be thousands.
        Cause::Other if target.starts_with("task/") => "tasks".to_owned(),
        Cause::Other | Cause::Match { .. } => target.clone(),
    }
}

/// None for those that each need an answer. The executor bounds how many there are.
fn allowance(letter: &OutboxMessage) -> Option<Allowance> {
    match letter.cause {
        Cause::Action { .. } => None,
        Cause::Incident { rule: None, .. } => Some(Allowance { burst: 3, interval: 5 * MINUTE }),
        Cause::Incident { .. } => Some(Allowance { burst: 10, interval: MINUTE }),
        Cause::Other | Cause::Match { .. } => Some(Allowance { burst: 10, interval: 10_000 }),
    }
}
