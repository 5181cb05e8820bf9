//! Says what to send, and takes in what came of it. Each channel has one letter out at a time.

use std::collections::HashSet;

use anyhow::Result;
use picket_config::{Channel, Config};
use picket_core::action::State;
use picket_core::notice::{Cause, Topic};
use picket_core::text::counted;
use picket_core::time::{DAY, MINUTE, Millis};
use picket_store::{Backlog, OutboxMessage, Queued, Store, Unsorted};

use super::standing::{ChannelHealth, LONGEST_WAIT};
use super::{DeliveryOutcome, letter, routing, sorting};

/// Long enough for a weekend.
pub const MAX_AGE: Millis = 3 * DAY;
/// In one transaction, so that other writers never wait long.
const SORTED_AT_ONCE: u32 = 100;
const BUSY_WAIT: Millis = 30_000;
const BUSY_ATTEMPTS: u32 = 20;

pub struct Outbox {
    pub(super) store: Store,
    /// By channel name.
    in_flight: HashSet<String>,
    expired_at: Millis,
}

/// A letter to send now. Its verdict must come back through [`Outbox::finish`].
pub struct Delivery {
    pub channel: Channel,
    pub queued: Queued,
}

#[derive(Default)]
pub struct Round {
    pub parcels: Vec<Delivery>,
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
    pub standing: ChannelHealth,
    pub backlog: Backlog,
}

impl Outbox {
    pub fn new(store: Store) -> Self {
        Self { store, in_flight: HashSet::new(), expired_at: 0 }
    }

    /// `players` tells how many are on a target, if that is known. With nothing to do, this only
    /// reads.
    pub fn round(
        &mut self,
        config: &Config,
        players: impl Fn(&str) -> Option<usize>,
        now: Millis,
    ) -> Result<Round> {
        let standings = config.channels.iter().map(|channel| self.standing(channel, now));
        let standings = standings.collect::<Result<Vec<_>>>()?;
        let has_more = self.sort_notices(config, players, now)?;
        if self.expired_at.abs_diff(now) >= MINUTE {
            let names: Vec<&str> = config.channels.iter().map(|it| it.name.as_str()).collect();
            self.store
                .transaction(|it| it.expire_letters(now.saturating_sub(MAX_AGE), &names, now))?;
            self.expired_at = now;
        }
        let mut round = Round { has_more, is_settled: !has_more, ..Round::default() };
        for (channel, standing) in config.channels.iter().zip(standings) {
            let name = &channel.name;
            if !self.in_flight.contains(name)
                && !standing.is_backing_off(now)
                && let Some(mut queued) = self.next_due(name, now)?
            {
                round.is_settled = false;
                if !standing.is_at_rate_limit(channel.service, now) {
                    // Saved first, so that nothing is folded into a letter that may have arrived.
                    (queued.attempts, queued.due) = (queued.attempts + 1, Some(now));
                    self.store.transaction(|ledger| ledger.update_letter(&queued))?;
                    round.parcels.push(Delivery { channel: channel.clone(), queued });
                }
            }
            let (kind, backlog) = (channel.service.name(), self.store.backlog(name)?);
            round.channels.push(ChannelReport { name: name.clone(), kind, standing, backlog });
        }
        self.in_flight.extend(round.parcels.iter().map(|it| it.channel.name.clone()));
        round.is_settled &= self.in_flight.is_empty();
        Ok(round)
    }

    pub fn finish(
        &mut self,
        parcel: &Delivery,
        verdict: &DeliveryOutcome,
        now: Millis,
    ) -> Result<()> {
        let Delivery { channel, queued } = parcel;
        let standing = self.store.standing::<ChannelHealth>(&channel.name)?;
        // A failure under settings that have since been edited says nothing of the new ones.
        let standing = standing.filter(|it| it.settings == channel.settings_digest());
        self.store.transaction(|ledger| {
            if let DeliveryOutcome::Delivered { .. } = verdict {
                ledger.remove_letter(queued.id)?;
            }
            let Some(mut standing) = standing else { return Ok(()) };
            standing.note(verdict, channel.service, now);
            ledger.save_standing(&channel.name, &standing)?;
            let due = match verdict {
                DeliveryOutcome::Busy(_) if queued.attempts < BUSY_ATTEMPTS => {
                    Some(now + BUSY_WAIT)
                }
                DeliveryOutcome::Busy(_) | DeliveryOutcome::Rejected(_) => None,
                _ => return Ok(()),
            };
            ledger.update_letter(&Queued { due, letter: queued.letter.clone(), ..*queued })
        })?;
        self.in_flight.remove(&channel.name);
        Ok(())
    }

    /// New settings start with a clean record, and are offered all that the old ones failed on.
    fn standing(&mut self, channel: &Channel, now: Millis) -> Result<ChannelHealth> {
        let settings = channel.settings_digest();
        match self.store.standing::<ChannelHealth>(&channel.name)? {
            Some(standing) if standing.settings == settings => Ok(standing),
            _ => self.store.transaction(|ledger| {
                let standing = ChannelHealth::under(settings);
                ledger.save_standing(&channel.name, &standing)?;
                ledger.revive_rejected(&channel.name, now)?;
                Ok(standing)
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
        let Some(last) = unsorted.last().map(|it| it.id) else { return Ok(false) };
        let (has_more, mut letters) = (unsorted.len() == SORTED_AT_ONCE as usize, Vec::new());
        for Unsorted { time, mut notice, cause, .. } in unsorted {
            let channels: Vec<_> =
                config.channels.iter().filter(|it| routing::wants(it, &notice)).collect();
            if channels.is_empty() {
                continue;
            }
            if notice.event == Topic::Approval
                && let Some(online) = players(&notice.target)
            {
                notice.details.insert(0, format!("{} online.", counted(online as u64, "player")));
            }
            let mut letter = letter::write(&notice, cause, time, &config.redactor)?;
            letter.link = config.public_url.as_ref().and_then(|it| letter::link(it, &letter));
            letters.push((channels, letter));
        }
        self.store.transaction(|ledger| {
            for (channels, letter) in &letters {
                channels.iter().try_for_each(|it| sorting::sort(ledger, &it.name, letter, now))?;
            }
            ledger.remove_notices(last)
        })?;
        Ok(has_more)
    }

    fn next_due(&mut self, channel: &str, now: Millis) -> Result<Option<Queued>> {
        while let Some(queued) = self.store.next_letter(channel, now, now + LONGEST_WAIT)? {
            if !self.is_moot(&queued.letter, now)? {
                return Ok(Some(queued));
            }
            self.store.transaction(|ledger| ledger.remove_letter(queued.id))?;
        }
        Ok(None)
    }

    fn is_moot(&self, letter: &OutboxMessage, now: Millis) -> Result<bool> {
        Ok(match letter.cause {
            Cause::Action { id } if letter.notice.event == Topic::Approval => {
                let action = self.store.action(id)?;
                !action.is_some_and(|it| it.state == State::Pending && it.deadline > Some(now))
            }
            Cause::Incident { id, .. } if letter.folded == 0 => {
                self.store.incident(id)?.is_some_and(|it| it.silenced_until > now)
            }
            _ => false,
        })
    }
}
