//! Puts a message in a channel's queue, so that no source of noise can mute another.
//!
//! Messages that are alike, such as one rule's on one target, share a *fold key*. Past that key's
//! allowance, the next message is held, and those after it fold into that one. Messages whose order
//! matters, such as one watch's, share an *ordering key*. When many wait under one, its newcomers
//! let other messages go first. The same news from several targets becomes one message.

use anyhow::Result;
use picket_core::finding::Severity;
use picket_core::notice::{Cause, Topic};
use picket_core::outbox::OutboxMessage;
use picket_core::time::{MINUTE, Millis};
use picket_store::{Heard, Placement, Queued, Slot, Transaction};
use serde::Serialize;

/// While a channel is down, more than this fold whatever their allowance.
const MAX_ALIKE: u32 = 20;
const CROWDED_ORDER: u32 = 10;
const CROWDING_DELAY: Millis = MINUTE;
/// An approval goes first once this many messages wait, as it might otherwise expire unseen.
const CROWDED_CHANNEL: u32 = 20;
/// Other targets share a message only if their news came within this time of it.
const SAME_NEWS: Millis = MINUTE;
const MAX_FOLDED_TITLES: usize = 50;
const MAX_FOLDED_INCIDENTS: usize = 1000;

/// So many messages at once, and then one for each interval.
struct Allowance {
    burst: u64,
    interval: Millis,
}

/// `incidents` are those that the message tells of.
pub fn sort(
    transaction: &Transaction,
    channel: &str,
    message: &OutboxMessage,
    incidents: &[i64],
    now: Millis,
) -> Result<()> {
    if message.notice.event != Topic::Recovery {
        let id = queue(transaction, channel, message, None, now)?;
        transaction.note_heard(channel, incidents, id, message.notice.priority())?;
    } else if let Some(heard) = transaction.heard(channel, incidents)? {
        let id = queue(transaction, channel, message, Some(heard), now)?;
        transaction.keep_after(id, heard.last_message)?;
    }
    transaction.shed_excess(channel)
}

/// Gives the id of the message that now carries it.
fn queue(
    transaction: &Transaction,
    channel: &str,
    message: &OutboxMessage,
    heard: Option<Heard>,
    now: Millis,
) -> Result<i64> {
    let notice = &message.notice;
    let likeness = if let Cause::Incident { likeness, .. } = &message.cause {
        likeness.as_deref()
    } else {
        None
    };
    if let Some(likeness) = likeness
        && let Some(mut same) = transaction.untried_like(channel, likeness)?
        && same.message.notice.target != notice.target
        && !same.message.also_on.contains(&notice.target)
        && same.message.time.abs_diff(message.time) <= SAME_NEWS
        // Joining an earlier message must not put this news ahead of what came before it.
        && !transaction.has_later_news(channel, same.id, likeness, &notice.target)?
    {
        same.message.also_on.push(notice.target.clone());
        return fold_into(transaction, same, message);
    }
    // An all-clear is as urgent as its alarm, or a later alarm could pass it and seem to be over.
    let priority = heard.map_or(notice.priority(), |heard| heard.priority);
    let ordering_key = ordering_key(message, priority);
    let allowance = allowance(message);
    let slot =
        Slot { channel, ordering_key: &ordering_key, fold_key: &fold_key(message, &ordering_key)? };
    let crowd = transaction.crowd(&slot)?;
    let mut due = now;
    if let Some(Allowance { burst, interval }) = allowance {
        if let Some(mut last) = transaction.last_alike(&slot)?
            && last.attempts == 0
            && (last.due > Some(now) || crowd.alike >= MAX_ALIKE)
        {
            if last.message.folded_titles.len() < MAX_FOLDED_TITLES {
                last.message.folded_titles.push(notice.title.clone());
            }
            return fold_into(transaction, last, message);
        }
        // The upper bound matters only if the clock was set back.
        let spent_until = crowd.spent_until.clamp(now, now + burst * interval);
        due = due.max(spent_until.saturating_sub((burst - 1) * interval));
        transaction.spend(&slot, spent_until + interval)?;
    }
    if notice.event == Topic::Exit && due == now {
        // The matches before an exit are what explains it.
        transaction.release_held(&slot, now)?;
    }
    let last_place = crowd.last_place.max(now);
    let place = if crowd.in_order >= CROWDED_ORDER {
        last_place + CROWDING_DELAY
    } else if allowance.is_none() && crowd.in_channel >= CROWDED_CHANNEL {
        0
    } else {
        last_place
    };
    // Other targets' notices must not wait for this one's allowance.
    let likeness = likeness.filter(|_| due == now);
    transaction.enqueue(&slot, message, &Placement { priority, place, due, likeness })
}

fn fold_into(
    transaction: &Transaction,
    mut queued: Queued,
    message: &OutboxMessage,
) -> Result<i64> {
    queued.message.folded += 1;
    if let Cause::Incident { others, is_repeat, .. } = &mut queued.message.cause {
        *is_repeat &= message.cause.is_repeat();
        others.extend(message.cause.incidents());
        others.truncate(MAX_FOLDED_INCIDENTS);
    }
    transaction.update_message(&queued)?;
    Ok(queued.id)
}

/// The parts of an owner that tell messages apart.
#[derive(Serialize)]
struct OwnerKey<'a> {
    agent: bool,
    session_key: Option<&'a str>,
    channels: &'a [String],
}

/// The key includes the severity, so that no message is folded into a milder one.
fn fold_key(message: &OutboxMessage, ordering_key: &str) -> Result<String> {
    let notice = &message.notice;
    let label = if let Cause::Match { label } = &message.cause { Some(label) } else { None };
    let owner = notice.owner.as_ref().map(|owner| OwnerKey {
        agent: owner.agent,
        session_key: owner.session_key.as_deref(),
        channels: &owner.channels,
    });
    let parts = (ordering_key, label, &notice.target, notice.event, notice.severity, owner);
    Ok(serde_json::to_string(&parts)?)
}

fn ordering_key(OutboxMessage { notice, cause, .. }: &OutboxMessage, priority: Severity) -> String {
    let target = &notice.target;
    match cause {
        Cause::Incident { rule, .. } => {
            format!("{target} {} {priority}", rule.as_deref().unwrap_or("unexplained"))
        }
        Cause::Action { .. } => format!("{target} {:?}", notice.event),
        // Each task is a target of its own, and there may be thousands.
        Cause::Other if target.starts_with("task/") => "tasks".to_owned(),
        Cause::Other | Cause::Match { .. } => target.clone(),
    }
}

/// None for those that each need an answer. The executor bounds how many there are.
fn allowance(message: &OutboxMessage) -> Option<Allowance> {
    match message.cause {
        Cause::Action { .. } => None,
        Cause::Incident { rule: None, .. } => Some(Allowance { burst: 3, interval: 5 * MINUTE }),
        Cause::Incident { .. } => Some(Allowance { burst: 10, interval: MINUTE }),
        Cause::Other | Cause::Match { .. } => Some(Allowance { burst: 10, interval: 10_000 }),
    }
}
