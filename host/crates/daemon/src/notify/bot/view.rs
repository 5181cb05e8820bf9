//! What a post should show now: its text and its buttons.

use anyhow::Result;
use picket_config::{Channel, Config};
use picket_core::action::{Action, State};
use picket_core::incident::Incident;
use picket_core::notice::{Cause, Topic};
use picket_core::outbox::{OutboxMessage, Post, Shown};
use picket_core::time::Millis;
use picket_executor::{shorten_for_buttons, shows_whole_command, stop_asking};
use picket_store::Store;
use serde_json::{Value, json};

use super::{room, wording};
use crate::notify::layout::{self, Layout};
use crate::notify::message;

/// A message about more incidents than this is sent as it is, with no buttons.
const MAX_INCIDENTS: usize = 50;
const MAX_CONSEQUENCES: u32 = 100;

/// What a post is about, as it is now.
#[derive(Clone)]
pub enum Subject {
    /// Without those that are listed under another of them.
    Incidents(Vec<Incident>),
    Approval(Box<Action>),
    /// A later post or question has taken its place.
    Replaced,
    /// Retention has removed it.
    Forgotten,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Button {
    /// Each has the digest of the question that the post shows.
    Approve(String),
    Deny(String),
    Acknowledge,
    /// It stays in place once it has been used, so that a second tap cannot land on the next one.
    Acknowledged,
    SilenceForHour,
    SilenceForDay,
}

#[derive(Clone)]
pub struct View {
    /// As it was first sent, or is about to be.
    pub message: OutboxMessage,
    /// The post to edit. None if it is yet to be made.
    pub post: Option<Post>,
    pub subject: Subject,
    pub buttons: Vec<Button>,
    pub shown: Shown,
    /// Picket's own words on how things stand. They hold no log text.
    heading: String,
    /// Empty until [`Self::written`].
    pub text: String,
}

impl Button {
    pub fn id(&self) -> String {
        match self {
            Self::Approve(digest) => format!("approve:{digest}"),
            Self::Deny(digest) => format!("deny:{digest}"),
            Self::Acknowledge | Self::Acknowledged => "acknowledge".to_owned(),
            Self::SilenceForHour => "silence:1h".to_owned(),
            Self::SilenceForDay => "silence:1d".to_owned(),
        }
    }

    pub(super) fn component(&self) -> Value {
        const BLUE: u8 = 1;
        const GREY: u8 = 2;
        const GREEN: u8 = 3;
        const RED: u8 = 4;
        let (label, style) = match self {
            Self::Approve(_) => ("Approve", GREEN),
            Self::Deny(_) => ("Deny", RED),
            Self::Acknowledge | Self::Acknowledged => ("Acknowledge", BLUE),
            Self::SilenceForHour => ("Silence 1 hour", GREY),
            Self::SilenceForDay => ("Silence 1 day", GREY),
        };
        let disabled = *self == Self::Acknowledged;
        json!({ "type": 2, "style": style, "label": label, "custom_id": self.id(), "disabled": disabled })
    }
}

impl View {
    /// None for a message that there is nothing more to say about.
    pub(super) fn of_new(
        store: &Store,
        config: &Config,
        channel: &Channel,
        message: &OutboxMessage,
        now: Millis,
    ) -> Result<Option<Self>> {
        let is_kept = match &message.cause {
            Cause::Action { .. } => message.notice.event == Topic::Approval,
            Cause::Incident { .. } => matches!(message.notice.event, Topic::Incident | Topic::Boot),
            Cause::Other | Cause::Match { .. } => false,
        };
        let subject = if is_kept { subject(store, message)? } else { Subject::Forgotten };
        Ok(match subject {
            Subject::Forgotten => None,
            Subject::Incidents(all) if all.len() > MAX_INCIDENTS => None,
            _ => Some(Self::new(config, channel, message.clone(), None, subject, now)),
        })
    }

    pub fn of_post(
        store: &Store,
        config: &Config,
        channel: &Channel,
        post: Post,
        now: Millis,
    ) -> Result<Self> {
        let latest = match room(channel).zip(post.subject.as_ref()) {
            Some((room, subject)) => store.latest_post_about(room, subject)?,
            None => None,
        };
        let is_replaced = latest.is_some_and(|latest| latest.id != post.id);
        let subject = if is_replaced { Subject::Replaced } else { subject(store, &post.message)? };
        Ok(Self::new(config, channel, post.message.clone(), Some(post), subject, now))
    }

    fn new(
        config: &Config,
        channel: &Channel,
        message: OutboxMessage,
        post: Option<Post>,
        subject: Subject,
        now: Millis,
    ) -> Self {
        let mut heading = wording::heading(&subject, now);
        let mut buttons = Vec::new();
        let mut progress = Vec::new();
        let mut is_final = true;
        match &subject {
            Subject::Incidents(incidents) => {
                is_final = !incidents.iter().any(Incident::is_open);
                buttons = incident_buttons(incidents, now);
                if is_about_one(&message) {
                    progress.extend(incidents.iter().map(|incident| {
                        let worst = incident.worst();
                        json!([incident.count, worst.summary, worst.cause, worst.advice])
                    }));
                }
            }
            Subject::Approval(action) => {
                is_final = !action.state.is_open();
                if action.state == State::Pending {
                    let shown = as_shown(&message, config);
                    let paragraphs = Layout::in_style(wording::style(), &shown).paragraphs;
                    if shows_whole_command(action, &paragraphs) {
                        buttons.push(Button::Approve(action.approval_digest()));
                    } else {
                        heading = wording::not_whole(action.id);
                    }
                    buttons.push(Button::Deny(action.approval_digest()));
                }
            }
            Subject::Replaced | Subject::Forgotten => {}
        }
        if channel.bot.as_ref().is_none_or(|bot| bot.lists_nobody()) {
            buttons.clear();
        }
        let components: Vec<_> = buttons.iter().map(Button::component).collect();
        let state = digest(&json!([heading, components]));
        let shown = Shown { state, progress: digest(&progress.into()), is_final };
        Self { message, post, subject, buttons, shown, heading, text: String::new() }
    }

    /// Adds the text. That costs more than the rest, so it waits until there is something to send.
    pub(super) fn written(mut self, store: &Store, config: &Config, now: Millis) -> Result<Self> {
        let mut message = self.message.clone();
        match &self.subject {
            Subject::Incidents(incidents) if self.post.is_some() && is_about_one(&message) => {
                let consequences = store.worst_consequences(incidents[0].id, MAX_CONSEQUENCES)?;
                let notice = incidents[0].current_notice(&consequences, now);
                let fresh = message::write(&notice, message.cause, now, &config.redactor)?;
                message = OutboxMessage { link: message.link, ..fresh };
            }
            Subject::Approval(action) if action.state != State::Pending => {
                stop_asking(&mut message.notice);
            }
            Subject::Replaced => {
                message.notice.details.clear();
                message.notice.lines.clear();
            }
            _ => {}
        }
        let shown = if self.buttons.is_empty() {
            message::masked_again(&message, &config.redactor)
        } else {
            as_shown(&message, config)
        };
        let block = layout::text_in(wording::style(), &shown);
        self.text = format!("{}\n{block}", self.heading).trim_start().to_owned();
        Ok(self)
    }

    /// Whether it says something new of how things stand, and not only of how often.
    pub(super) fn has_news(&self) -> bool {
        self.post.as_ref().is_none_or(|post| {
            (&post.shown.state, post.shown.is_final) != (&self.shown.state, self.shown.is_final)
        })
    }
}

/// For [`Post::subject`].
pub(super) fn subject_key(message: &OutboxMessage) -> Option<String> {
    match &message.cause {
        Cause::Incident { id, .. } if is_about_one(message) => Some(incident_key(*id)),
        Cause::Action { id } => Some(format!("action {id}")),
        _ => None,
    }
}

pub(super) fn incident_key(id: i64) -> String {
    format!("incident {id}")
}

/// The incidents that a message tells of, without those that are listed under another of them.
pub(super) fn leading_incidents(store: &Store, message: &OutboxMessage) -> Result<Vec<Incident>> {
    let mut ids = message.cause.incidents();
    if is_about_one(message) {
        ids.truncate(1);
    }
    ids.sort_unstable();
    ids.dedup();
    let mut incidents = Vec::new();
    for &id in &ids {
        incidents.extend(store.incident(id)?);
    }
    incidents.retain(|incident| incident.caused_by.is_none_or(|cause| !ids.contains(&cause)));
    Ok(incidents)
}

fn is_about_one(message: &OutboxMessage) -> bool {
    message.folded == 0 && !message.cause.is_summary()
}

fn subject(store: &Store, message: &OutboxMessage) -> Result<Subject> {
    if let Cause::Action { id } = message.cause {
        return Ok(match store.action(id)? {
            // It has been put to people again, so this message may not show what would be approved.
            Some(action) if action.state == State::Pending && action.updated != message.time => {
                Subject::Replaced
            }
            Some(action) => Subject::Approval(Box::new(action)),
            None => Subject::Forgotten,
        });
    }
    let incidents = leading_incidents(store, message)?;
    Ok(if incidents.is_empty() { Subject::Forgotten } else { Subject::Incidents(incidents) })
}

/// As it is shown above buttons.
fn as_shown(message: &OutboxMessage, config: &Config) -> OutboxMessage {
    let mut shown = message::masked_again(message, &config.redactor);
    if shown.notice.event == Topic::Approval {
        shorten_for_buttons(&mut shown.notice);
    }
    shown
}

fn incident_buttons(incidents: &[Incident], now: Millis) -> Vec<Button> {
    let is_loud =
        |incident: &&Incident| incident.is_open() && !incident.disposition.is_silenced(now);
    let mut loud = incidents.iter().filter(is_loud).peekable();
    if loud.peek().is_none() {
        return Vec::new();
    }
    let is_taken = loud.all(|incident| incident.disposition.acknowledged_by.is_some());
    let first = if is_taken { Button::Acknowledged } else { Button::Acknowledge };
    vec![first, Button::SilenceForHour, Button::SilenceForDay]
}

fn digest(value: &Value) -> String {
    blake3::hash(value.to_string().as_bytes()).to_hex()[..16].to_owned()
}
