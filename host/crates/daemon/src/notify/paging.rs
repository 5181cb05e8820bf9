//! Keeps one PagerDuty alert for each incident, from its first notice until it ends.
//!
//! All-clears cannot close alerts, since many incidents end without one: by a person's word, under
//! a silence, or by going quiet. So the open alerts are compared with the incidents instead. Nor
//! are messages folded, since an alert that stood for two incidents could not end with either.
//! Every message about an alert has that alert's key as its own.

use anyhow::Result;
use picket_config::{Channel, Config, Service};
use picket_core::finding::Severity;
use picket_core::incident::Incident;
use picket_core::notice::{Cause, Notice, Topic};
use picket_core::outbox::OutboxMessage;
use picket_core::time::Millis;
use picket_store::{Placement, Slot, Store, Transaction};

use super::message;

/// The fold keys, which here only tell the two kinds of message apart.
const TRIGGER: &str = "trigger";
const CLOSING: &str = "resolve";

/// What to send for a message about these incidents, each with the incident whose alert it is for.
/// One that is already over wakes nobody.
pub fn triggers(
    store: &Store,
    config: &Config,
    channel: &Channel,
    message: &OutboxMessage,
    incidents: &[i64],
) -> Result<Vec<(i64, OutboxMessage)>> {
    let open = |id: i64| anyhow::Ok(store.incident(id)?.filter(Incident::is_open));
    if !message.cause.is_summary() {
        // The others are consequences of the first.
        let lead = open(incidents[0])?;
        return Ok(Vec::from_iter(lead.map(|lead| (lead.id, message.clone()))));
    }
    let mut triggers = Vec::new();
    for &id in incidents {
        if let Some(incident) = open(id)?
            && incident.severity >= channel.min_severity.max(Severity::Warning)
        {
            let (cause, notice) = incident.first_notice(&[], message.time);
            let mut own = message::write(&notice, cause, message.time, &config.redactor)?;
            own.link = config.public_url.as_ref().and_then(|url| message::link(url, &own));
            triggers.push((id, own));
        }
    }
    Ok(triggers)
}

pub fn queue_trigger(
    transaction: &Transaction,
    channel: &str,
    incident: i64,
    message: &OutboxMessage,
    now: Millis,
) -> Result<()> {
    let key = transaction.open_page(channel, incident, &message.key)?;
    let message = OutboxMessage { key, ..message.clone() };
    queue(transaction, channel, &message, TRIGGER, message.notice.priority(), now)?;
    transaction.shed_excess(channel)
}

/// Call this when the channel has nothing else to send. True if it found an alert to close.
///
/// The alert is remembered until PagerDuty has taken this message, so one that is shed or that
/// expires is written again.
pub fn queue_closing(store: &mut Store, channel: &Channel, now: Millis) -> Result<bool> {
    if channel.service != Service::PagerDuty {
        return Ok(false);
    }
    let Some(key) = store.page_to_close(&channel.name, CLOSING)? else { return Ok(false) };
    let message = closing(key, now);
    store.transaction(|transaction| {
        queue(transaction, &channel.name, &message, CLOSING, Severity::Error, now)
    })?;
    Ok(true)
}

/// PagerDuty reads only its key.
pub fn closing(key: String, time: Millis) -> OutboxMessage {
    let notice = Notice {
        event: Topic::Recovery,
        severity: Severity::Info,
        target: "picket".to_owned(),
        title: "An alert is over".to_owned(),
        details: Vec::new(),
        lines: Vec::new(),
        owner: None,
    };
    OutboxMessage {
        key,
        time,
        notice,
        cause: Cause::Other,
        link: None,
        folded: 0,
        folded_titles: Vec::new(),
        also_on: Vec::new(),
    }
}

pub fn is_closing(channel: &Channel, message: &OutboxMessage) -> bool {
    channel.service == Service::PagerDuty && message.notice.event == Topic::Recovery
}

fn queue(
    transaction: &Transaction,
    channel: &str,
    message: &OutboxMessage,
    fold_key: &str,
    priority: Severity,
    now: Millis,
) -> Result<()> {
    let slot = Slot { channel, ordering_key: &message.key, fold_key };
    let placement = Placement { priority, place: now, due: now, likeness: None };
    transaction.enqueue(&slot, message, &placement).map(drop)
}
