//! Says what to send, and takes in what came of it. Each channel has one message out at a time.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use picket_config::{Channel, Config, Service};
use picket_core::action::State;
use picket_core::notice::{Cause, Topic};
use picket_core::outbox::{ChannelHealth, LONGEST_WAIT, OutboxMessage};
use picket_core::text::counted;
use picket_core::time::{DAY, MINUTE, Millis};
use picket_store::{Backlog, Queued, Store, Unsorted};

use super::bot::{self, Editor, View};
use super::{DeliveryOutcome, message, paging, rate_limit, routing, sorting};

/// How long a message may wait. It is long enough to outlast a weekend.
pub const MAX_AGE: Millis = 3 * DAY;
/// How many notices one transaction sorts, so that other writers never wait long.
const SORTED_AT_ONCE: u32 = 100;
/// A message about several targets waits while more notices are being sorted, until it names this many.
const MAX_JOINED: usize = 1000;
const BUSY_WAIT: Millis = 30_000;
const BUSY_ATTEMPTS: u32 = 20;
const EDIT_WAIT: Millis = 2000;

pub struct Outbox {
    pub(super) store: Store,
    /// By channel name.
    in_flight: HashSet<String>,
    /// One for each bot's channel, by its name.
    editors: HashMap<String, Editor>,
    expired_at: Millis,
}

/// A message to send now. Its outcome must come back through [`Outbox::finish`].
pub struct Delivery {
    pub channel: Channel,
    pub queued: Queued,
    /// What a bot shows for it, if that is something to keep up to date.
    pub view: Option<View>,
}

struct Routed<'a> {
    channel: &'a str,
    message: OutboxMessage,
    destination: Destination,
}

enum Destination {
    /// With the incidents that it tells of.
    Queue(Vec<i64>),
    /// The PagerDuty alert of this incident.
    Alert(i64),
}

#[derive(Default)]
pub struct Round {
    pub deliveries: Vec<Delivery>,
    pub channels: Vec<ChannelReport>,
    /// Another round would have work at once.
    pub has_more: bool,
    /// Nothing is in flight or due. What waits for a retry is not due.
    pub is_settled: bool,
}

#[derive(Clone)]
pub struct ChannelReport {
    pub name: String,
    pub kind: &'static str,
    pub health: ChannelHealth,
    pub backlog: Backlog,
}

impl Outbox {
    pub fn new(store: Store) -> Self {
        Self { store, in_flight: HashSet::new(), editors: HashMap::new(), expired_at: 0 }
    }

    /// `players` tells how many are on a target, if that is known. With nothing to do, this only
    /// reads.
    pub fn round(
        &mut self,
        config: &Config,
        players: impl Fn(&str) -> Option<usize>,
        now: Millis,
    ) -> Result<Round> {
        let healths = config.channels.iter().map(|channel| self.health(channel, now));
        let healths = healths.collect::<Result<Vec<_>>>()?;
        let has_more = self.sort_notices(config, players, now)?;
        if self.expired_at.abs_diff(now) >= MINUTE {
            let names: Vec<&str> =
                config.channels.iter().map(|channel| channel.name.as_str()).collect();
            let rooms: Vec<_> = config.channels.iter().filter_map(bot::room).collect();
            self.editors.retain(|name, _| names.contains(&name.as_str()));
            self.store.transaction(|transaction| {
                transaction.expire_posts(now.saturating_sub(MAX_AGE), &rooms)?;
                transaction.expire_messages(now.saturating_sub(MAX_AGE), &names, now)
            })?;
            self.expired_at = now;
        }
        let mut round = Round { has_more, is_settled: !has_more, ..Round::default() };
        for (channel, health) in config.channels.iter().zip(healths) {
            let name = &channel.name;
            let is_free = !self.in_flight.contains(name) && !health.is_backing_off(now);
            if is_free && channel.bot.is_some() {
                let editor = self.editors.entry(name.clone()).or_default();
                editor.queue_edits(&mut self.store, config, channel, &health, now)?;
            }
            if is_free && let Some(mut queued) = self.next_due(channel, now)? {
                round.is_settled = false;
                let may_gain = has_more && (1..MAX_JOINED).contains(&queued.message.also_on.len());
                if !may_gain
                    && !health
                        .is_at_rate_limit(rate_limit::share(channel.service, queued.priority), now)
                {
                    // The attempt is saved first, so that nothing is folded into a message that may
                    // have arrived.
                    queued.attempts += 1;
                    queued.due = Some(now);
                    self.store.transaction(|transaction| transaction.update_message(&queued))?;
                    let view = bot::view_for(&self.store, config, channel, &queued, now)?;
                    round.deliveries.push(Delivery { channel: channel.clone(), queued, view });
                }
            }
            let kind = channel.service.name();
            let backlog = self.store.backlog(name)?;
            round.channels.push(ChannelReport { name: name.clone(), kind, health, backlog });
        }
        self.in_flight
            .extend(round.deliveries.iter().map(|delivery| delivery.channel.name.clone()));
        round.is_settled &= self.in_flight.is_empty();
        Ok(round)
    }

    pub fn finish(
        &mut self,
        delivery: &Delivery,
        outcome: &DeliveryOutcome,
        now: Millis,
    ) -> Result<()> {
        let Delivery { channel, queued, view } = delivery;
        let health = self.store.channel_health(&channel.name)?;
        // A failure under settings that have since been edited says nothing of the new ones.
        let health = health.filter(|health| health.settings == channel.settings_digest());
        self.store.transaction(|transaction| {
            if outcome.has_arrived() {
                transaction.remove_message(queued.id)?;
                if paging::is_closing(channel, &queued.message) {
                    transaction.close_page(&channel.name, &queued.message.key)?;
                }
            }
            if let (Some(view), DeliveryOutcome::Delivered { id, .. }) = (view, outcome) {
                bot::note_shown(transaction, channel, view, id.as_deref(), now)?;
            }
            let Some(mut health) = health else { return Ok(()) };
            health.note(outcome, rate_limit::of(channel.service), now);
            transaction.save_channel_health(&channel.name, &health)?;
            let due = match outcome {
                DeliveryOutcome::PutOff(wait) => Some(now + wait.min(&LONGEST_WAIT)),
                DeliveryOutcome::Busy(_) if queued.attempts < BUSY_ATTEMPTS => {
                    Some(now + BUSY_WAIT)
                }
                DeliveryOutcome::Busy(_) | DeliveryOutcome::Rejected(_) => None,
                _ => return Ok(()),
            };
            transaction.update_message(&Queued { due, message: queued.message.clone(), ..*queued })
        })?;
        self.in_flight.remove(&channel.name);
        Ok(())
    }

    /// New settings start with a clean record, and are offered all that the old ones failed on.
    fn health(&mut self, channel: &Channel, now: Millis) -> Result<ChannelHealth> {
        let settings = channel.settings_digest();
        match self.store.channel_health(&channel.name)? {
            Some(health) if health.settings == settings => Ok(health),
            _ => self.store.transaction(|transaction| {
                let health = ChannelHealth::under(settings);
                transaction.save_channel_health(&channel.name, &health)?;
                transaction.revive_rejected(&channel.name, now)?;
                Ok(health)
            }),
        }
    }

    /// True if more may be waiting.
    fn sort_notices(
        &mut self,
        config: &Config,
        players: impl Fn(&str) -> Option<usize>,
        now: Millis,
    ) -> Result<bool> {
        let unsorted = self.store.unsorted_notices(SORTED_AT_ONCE)?;
        if unsorted.is_empty() {
            return Ok(false);
        }
        let has_more = unsorted.len() >= SORTED_AT_ONCE as usize;
        let ids: Vec<i64> = unsorted.iter().map(|notice| notice.id).collect();
        let mut routed = Vec::new();
        for Unsorted { time, mut notice, cause, .. } in unsorted {
            let takers = config
                .channels
                .iter()
                .filter_map(|channel| Some((channel, routing::event_for(channel, &notice)?)));
            let takers: Vec<_> = takers.collect();
            if takers.is_empty() {
                continue;
            }
            if notice.event == Topic::Approval
                && let Some(online) = players(&notice.target)
            {
                notice.details.insert(0, format!("{} online.", counted(online as u64, "player")));
            }
            let incidents = match cause {
                // The incident gets no notice of its own, and yet its all-clear must follow this one.
                Cause::Action { id } if notice.event == Topic::Escalation => self
                    .store
                    .action(id)?
                    .and_then(|action| action.request.incident)
                    .into_iter()
                    .collect(),
                _ => cause.incidents(),
            };
            let mut message = message::write(&notice, cause, time, &config.redactor)?;
            message.link = config.public_url.as_ref().and_then(|url| message::link(url, &message));
            for (channel, event) in takers {
                message.notice.event = event;
                let route =
                    |message, destination| Routed { channel: &channel.name, message, destination };
                if channel.service == Service::PagerDuty && !incidents.is_empty() {
                    for (incident, trigger) in
                        paging::triggers(&self.store, config, channel, &message, &incidents)?
                    {
                        routed.push(route(trigger, Destination::Alert(incident)));
                    }
                } else {
                    routed.push(route(message.clone(), Destination::Queue(incidents.clone())));
                }
            }
        }
        self.store.transaction(|transaction| {
            for Routed { channel, message, destination } in &routed {
                match destination {
                    Destination::Queue(incidents) => {
                        sorting::sort(transaction, channel, message, incidents, now)?
                    }
                    Destination::Alert(incident) => {
                        paging::queue_trigger(transaction, channel, *incident, message, now)?
                    }
                }
            }
            transaction.remove_notices(&ids)
        })?;
        Ok(has_more)
    }

    fn next_due(&mut self, channel: &Channel, now: Millis) -> Result<Option<Queued>> {
        loop {
            match self.store.next_message(&channel.name, now, now + LONGEST_WAIT)? {
                Some(queued) if self.is_moot(channel, &queued.message, now)? => {
                    self.store.transaction(|transaction| transaction.withdraw_message(queued.id))?
                }
                Some(queued) if bot::awaits_edit(&self.store, channel, &queued.message)? => {
                    let held = Queued { due: Some(now + EDIT_WAIT), ..queued };
                    self.store.transaction(|transaction| transaction.update_message(&held))?
                }
                Some(queued) => return Ok(Some(queued)),
                None if paging::queue_closing(&mut self.store, channel, now)? => {}
                None => return Ok(None),
            }
        }
    }

    fn is_moot(&self, channel: &Channel, message: &OutboxMessage, now: Millis) -> Result<bool> {
        if paging::is_closing(channel, message) {
            return Ok(false);
        }
        if bot::is_needless(&self.store, channel, message)? {
            return Ok(true);
        }
        let channel = &channel.name;
        Ok(match message.cause {
            // Its alarm was shed or withdrawn while it waited.
            _ if message.notice.event == Topic::Recovery
                && self.store.heard(channel, &message.cause.incidents())?.is_none() =>
            {
                true
            }
            _ if message.notice.event == Topic::Digest => {
                self.has_later_digest(channel, message.time)?
            }
            Cause::Action { id } if message.notice.event == Topic::Approval => {
                let action = self.store.action(id)?;
                !action.is_some_and(|action| {
                    action.state == State::Pending && action.deadline > Some(now)
                })
            }
            Cause::Incident { id, .. }
                if message.folded == 0 && message.notice.event != Topic::Boot =>
            {
                self.store
                    .incident(id)?
                    .is_some_and(|incident| incident.disposition.is_silenced(now))
            }
            _ => false,
        })
    }
}
