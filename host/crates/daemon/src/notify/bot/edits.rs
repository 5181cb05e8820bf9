//! Keeps one message for each incident or approval, by editing it.
//!
//! Posts are compared with what is stored, and not with notices, since counts grow and people
//! decide without any. An edit waits in the outbox as a stub that only names its post, and its text
//! is written as it leaves.

use anyhow::Result;
use picket_config::{Channel, Config};
use picket_core::finding::Severity;
use picket_core::incident::Incident;
use picket_core::notice::{Cause, Topic};
use picket_core::outbox::{ChannelHealth, OutboxMessage, Post};
use picket_core::time::{HOUR, MINUTE, Millis};
use picket_store::{Placement, Queued, Slot, Store, Transaction};

use super::view::{incident_key, leading_incidents, subject_key};
use super::{Subject, View, room};
use crate::notify::rate_limit;

/// The start of a stub's key. The post's id follows.
const EDIT_OF: &str = "edit-";
const LOOK_EVERY: Millis = 500;
const POSTS_AT_ONCE: u32 = 50;
/// A count is brought up to date after a twentieth of the post's age, within these bounds.
const LEAST_COUNT_WAIT: Millis = 10_000;
const LONGEST_COUNT_WAIT: Millis = HOUR;
/// An edit alerts nobody. So a critical incident's reminder is a new post, unless the last one is
/// more recent than this.
const POST_AGAIN_AFTER: Millis = 5 * MINUTE;

/// Goes round one channel's unfinished posts.
#[derive(Default)]
pub struct Editor {
    looked_at: Millis,
    after: i64,
}

impl Editor {
    pub fn queue_edits(
        &mut self,
        store: &mut Store,
        config: &Config,
        channel: &Channel,
        health: &ChannelHealth,
        now: Millis,
    ) -> Result<()> {
        let Some(room) = room(channel).filter(|_| self.looked_at.abs_diff(now) >= LOOK_EVERY)
        else {
            return Ok(());
        };
        self.looked_at = now;
        let posts = store.unfinished_posts(room, self.after, POSTS_AT_ONCE)?;
        self.after = posts.get(POSTS_AT_ONCE as usize - 1).map_or(0, |(sequence, _)| *sequence);
        // Counts use only what is left over, so that they hold up no notice.
        let mut spare = rate_limit::share(channel.service, Severity::Info);
        spare.requests /= 2;
        let mut may_count = !health.is_at_rate_limit(spare, now);
        let mut longest_unedited_first: Vec<Post> =
            posts.into_iter().map(|(_, post)| post).collect();
        longest_unedited_first.sort_by_key(|post| post.edited);
        for post in longest_unedited_first {
            let key = format!("{EDIT_OF}{}", post.id);
            if store.has_message(&channel.name, &key)? {
                continue;
            }
            let view = View::of_post(store, config, channel, post.clone(), now)?;
            let wait = (post.posted.abs_diff(now) / 20).clamp(LEAST_COUNT_WAIT, LONGEST_COUNT_WAIT);
            let is_count_due =
                view.shown.progress != post.shown.progress && post.edited.abs_diff(now) >= wait;
            let priority = if view.has_news() {
                Severity::Error
            } else if is_count_due && may_count {
                may_count = false;
                Severity::Info
            } else {
                continue;
            };
            let slot = Slot { channel: &channel.name, ordering_key: &key, fold_key: EDIT_OF };
            let placement = Placement { priority, place: now, due: now, likeness: None };
            let stub = stub(key.clone(), post.message, now);
            store.transaction(|transaction| {
                transaction.enqueue(&slot, &stub, &placement)?;
                transaction.shed_excess(&channel.name)
            })?;
        }
        Ok(())
    }
}

/// None if the message is to be sent as it is.
pub fn view_for(
    store: &Store,
    config: &Config,
    channel: &Channel,
    Queued { message, attempts, .. }: &Queued,
    now: Millis,
) -> Result<Option<View>> {
    if channel.bot.is_none() {
        return Ok(None);
    }
    if let Some(post) = edited_post(store, channel, message)? {
        return View::of_post(store, config, channel, post, now)?
            .written(store, config, now)
            .map(Some);
    }
    let Some(mut view) = View::of_new(store, config, channel, message, now)? else {
        return Ok(None);
    };
    if let Subject::Incidents(all) = &view.subject
        && all.iter().any(|incident| incident.last_seen > message.time)
    {
        // It has happened again since the message was written.
        view.shown.progress.clear();
    }
    if *attempts > 1 {
        // Discord may answer with the message of an earlier attempt, which showed something else.
        view.shown.state.clear();
        view.shown.is_final = false;
    }
    view.written(store, config, now).map(Some)
}

/// `id` is that of the message which now shows the view. None if its post cannot be edited.
pub fn note_shown(
    transaction: &Transaction,
    channel: &Channel,
    view: &View,
    id: Option<&str>,
    now: Millis,
) -> Result<()> {
    let Some(room) = room(channel) else { return Ok(()) };
    let Some(id) = id else {
        return view.post.as_ref().map_or(Ok(()), |post| transaction.forget_post(room, post));
    };
    let post = Post {
        id: id.to_owned(),
        subject: subject_key(&view.message),
        message: view.message.clone(),
        shown: view.shown.clone(),
        posted: now,
        edited: now,
    };
    transaction.save_post(room, &post)
}

/// Whether an edit says all that this message would, or it is a stub whose post is gone.
pub fn is_needless(store: &Store, channel: &Channel, message: &OutboxMessage) -> Result<bool> {
    if message.key.starts_with(EDIT_OF) {
        return Ok(edited_post(store, channel, message)?.is_none());
    }
    let posts = earlier_posts(store, channel, message)?;
    Ok(posts.is_some_and(|posts| {
        posts.iter().all(|(incident, post)| {
            if incident.is_open() {
                !must_alert(message, incident, post)
            } else {
                post.shown.is_final
            }
        })
    }))
}

/// News of an end waits for the edit that shows it, so that it is still sent if that fails.
pub fn awaits_edit(store: &Store, channel: &Channel, message: &OutboxMessage) -> Result<bool> {
    let posts = earlier_posts(store, channel, message)?;
    Ok(posts.is_some_and(|posts| posts.iter().all(|(incident, _)| !incident.is_open())))
}

fn must_alert(message: &OutboxMessage, incident: &Incident, post: &Post) -> bool {
    let severity = message.notice.severity;
    let silence = incident.disposition.silence.as_ref();
    !message.cause.is_repeat()
        || severity > post.message.notice.severity
        || silence.is_some_and(|silence| silence.until > post.posted)
        || (severity == Severity::Critical && message.time >= post.message.time + POST_AGAIN_AFTER)
}

/// The latest post of each incident that the message tells of. None unless each has its own.
fn earlier_posts(
    store: &Store,
    channel: &Channel,
    message: &OutboxMessage,
) -> Result<Option<Vec<(Incident, Post)>>> {
    let Some(room) = room(channel) else { return Ok(None) };
    if !matches!(message.notice.event, Topic::Incident | Topic::Recovery)
        || message.cause.is_summary()
    {
        return Ok(None);
    }
    let mut posts = Vec::new();
    for incident in leading_incidents(store, message)? {
        let Some(post) = store.latest_post_about(room, &incident_key(incident.id))? else {
            return Ok(None);
        };
        posts.push((incident, post));
    }
    Ok(Some(posts).filter(|posts| !posts.is_empty()))
}

fn edited_post(store: &Store, channel: &Channel, stub: &OutboxMessage) -> Result<Option<Post>> {
    match room(channel).zip(stub.key.strip_prefix(EDIT_OF)) {
        Some((room, id)) => store.post(room, id),
        None => Ok(None),
    }
}

/// It has no cause, so that nothing which concerns the original can withdraw it.
fn stub(key: String, original: OutboxMessage, time: Millis) -> OutboxMessage {
    let mut stub = OutboxMessage { key, time, cause: Cause::Other, folded: 0, ..original };
    stub.notice.severity = Severity::Info;
    stub.notice.details.clear();
    stub.notice.lines.clear();
    stub
}
