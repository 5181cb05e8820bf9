//! Each channel's queue of messages. The daemon's `notify` decides what goes in, and when it leaves.

use anyhow::Result;
use picket_core::finding::Severity;
use picket_core::outbox::{ChannelHealth, OutboxMessage};
use picket_core::shedding::{self, MAX_MESSAGES, WaitingMessage};
use picket_core::time::Millis;
use rusqlite::{Connection, Params, params};

use crate::rows::{from_json, to_json};
use crate::sql::{Sql, list, optional_unsigned, severity_in, to_sql, unsigned};
use crate::{Store, Transaction};

pub struct Queued {
    pub id: i64,
    /// None once the service has rejected it.
    pub due: Option<Millis>,
    pub attempts: u32,
    pub priority: Severity,
    pub message: OutboxMessage,
}

/// Where in the outbox a message belongs.
pub struct Slot<'a> {
    pub channel: &'a str,
    /// Messages that share this keep their order.
    pub ordering_key: &'a str,
    /// Messages that share this may fold into one.
    pub fold_key: &'a str,
}

/// When a message may leave.
pub struct Placement<'a> {
    /// The highest goes first.
    pub priority: Severity,
    /// Among those, the lowest goes first.
    pub place: Millis,
    pub due: Millis,
    pub likeness: Option<&'a str>,
}

/// What a channel has been given of some incidents.
#[derive(Clone, Copy)]
pub struct Heard {
    pub last_message: i64,
    /// The highest of any of those messages.
    pub priority: Severity,
}

/// What is ahead of a new message.
pub struct Crowd {
    pub in_channel: u32,
    /// How many have its ordering key.
    pub in_order: u32,
    /// The place of the last of those.
    pub last_place: Millis,
    /// How many have its fold key.
    pub alike: u32,
    /// How far ahead that key's allowance is spent.
    pub spent_until: Millis,
}

/// In notices, however they are folded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Backlog {
    pub waiting: u32,
    pub rejected: u32,
    pub shed: u64,
}

impl Store {
    /// The first that is due. One due after `horizon` is from before the clock was set back.
    pub fn next_message(
        &self,
        channel: &str,
        now: Millis,
        horizon: Millis,
    ) -> Result<Option<Queued>> {
        let condition = "channel = ? AND (due <= ? OR due > ?)
            AND NOT EXISTS (SELECT 1 FROM outbox AS earlier WHERE earlier.id = outbox.after)
            ORDER BY priority DESC, place, id";
        first(&self.connection, condition, (channel, to_sql(now), to_sql(horizon)))
    }

    /// None if no notice of any of these incidents has reached the channel, or is on its way.
    pub fn heard(&self, channel: &str, incidents: &[i64]) -> Result<Option<Heard>> {
        Transaction(&self.connection).heard(channel, incidents)
    }

    /// A message that the service has rejected counts too.
    pub fn has_message(&self, channel: &str, ordering_key: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM outbox WHERE (channel, ordering_key) = (?, ?))";
        self.connection.value(sql, [channel, ordering_key])
    }

    pub fn backlog(&self, channel: &str) -> Result<Backlog> {
        let sql = "SELECT ifnull(sum(notices) FILTER (WHERE due IS NOT NULL), 0) AS waiting,
                ifnull(sum(notices) FILTER (WHERE due IS NULL), 0) AS rejected,
                ifnull((SELECT shed FROM channels WHERE name = ?1), 0) AS shed
            FROM outbox WHERE channel = ?1";
        self.connection.one(sql, [channel], |row| {
            Ok(Backlog {
                waiting: row.get("waiting")?,
                rejected: row.get("rejected")?,
                shed: unsigned(row, "shed")?,
            })
        })
    }

    pub fn channel_health(&self, channel: &str) -> Result<Option<ChannelHealth>> {
        let sql = "SELECT health FROM channels WHERE name = ?";
        self.connection.first(sql, [channel], |row| from_json(row, "health"))
    }
}

impl Transaction<'_> {
    pub fn save_channel_health(&self, channel: &str, health: &ChannelHealth) -> Result<()> {
        let sql = "INSERT INTO channels VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET health = ?2";
        self.0.run(sql, (channel, to_json(health)))?;
        Ok(())
    }

    pub fn crowd(&self, slot: &Slot) -> Result<Crowd> {
        let sql = "SELECT count(*) AS in_order, ifnull(max(place), 0) AS last_place,
                count(*) FILTER (WHERE fold_key = ?3) AS alike,
                (SELECT count(*) FROM outbox WHERE channel = ?1 AND due IS NOT NULL) AS in_channel,
                ifnull((SELECT spent_until FROM allowances WHERE (channel, fold_key) = (?1, ?3)), 0)
                    AS spent_until
            FROM outbox WHERE (channel, ordering_key) = (?1, ?2) AND due IS NOT NULL";
        self.0.one(sql, [slot.channel, slot.ordering_key, slot.fold_key], |row| {
            Ok(Crowd {
                in_channel: row.get("in_channel")?,
                in_order: row.get("in_order")?,
                last_place: unsigned(row, "last_place")?,
                alike: row.get("alike")?,
                spent_until: unsigned(row, "spent_until")?,
            })
        })
    }

    /// The newest with the slot's fold key.
    pub fn last_alike(&self, slot: &Slot) -> Result<Option<Queued>> {
        let condition = "(channel, ordering_key, fold_key) = (?, ?, ?) ORDER BY id DESC";
        first(self.0, condition, [slot.channel, slot.ordering_key, slot.fold_key])
    }

    pub fn spend(&self, slot: &Slot, until: Millis) -> Result<()> {
        self.0.run(
            "REPLACE INTO allowances VALUES (?, ?, ?)",
            (slot.channel, slot.fold_key, to_sql(until)),
        )?;
        Ok(())
    }

    /// The newest with this likeness that has not been tried yet.
    pub fn untried_like(&self, channel: &str, likeness: &str) -> Result<Option<Queued>> {
        let condition = "channel = ? AND likeness = ? AND attempts = 0 ORDER BY id DESC";
        first(self.0, condition, [channel, likeness])
    }

    /// Whether a message behind this one tells of the same failure on this target. A likeness starts
    /// with a word that stands for the failure.
    pub fn has_later_news(
        &self,
        channel: &str,
        id: i64,
        likeness: &str,
        target: &str,
    ) -> Result<bool> {
        let failure = likeness.split(' ').next().unwrap_or(likeness);
        let condition =
            "id > ?1 AND +channel = ?2 AND json_valid(message) AND instr(message -> '$.cause', ?3)
            AND (message ->> '$.notice.target' = ?4
                OR ?4 IN (SELECT value FROM json_each(message, '$.also_on')))";
        Ok(first(self.0, condition, (id, channel, failure, target))?.is_some())
    }

    /// Gives its id. The messages that it must follow take on its priority, so that they keep their order.
    pub fn enqueue(
        &self,
        slot: &Slot,
        message: &OutboxMessage,
        placement: &Placement,
    ) -> Result<i64> {
        let Placement { priority, place, due, likeness } = *placement;
        let promote = "UPDATE outbox SET priority = ?3 WHERE (channel, ordering_key) = (?1, ?2) AND priority < ?3";
        self.0.run(promote, (slot.channel, slot.ordering_key, priority as u8))?;
        self.0.value(
            "INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 1, 0, ?, ?, NULL) RETURNING id",
            params![
                slot.channel,
                slot.ordering_key,
                slot.fold_key,
                to_sql(message.time),
                to_sql(place),
                to_sql(due),
                priority as u8,
                to_json(message),
                likeness,
            ],
        )
    }

    pub fn update_message(&self, queued: &Queued) -> Result<()> {
        let Queued { id, due, attempts, message, .. } = queued;
        let sql = "UPDATE outbox SET (due, attempts, notices, message) = (?, ?, ?, ?) WHERE id = ?";
        self.0.run(sql, (due.map(to_sql), attempts, message.folded + 1, to_json(message), id))?;
        Ok(())
    }

    /// Makes one message wait for another, unless it already waits for a later one.
    pub fn keep_after(&self, id: i64, earlier: i64) -> Result<()> {
        self.0
            .run("UPDATE outbox SET after = max(ifnull(after, 0), ?) WHERE id = ?", [earlier, id])
            .map(drop)
    }

    /// For one that has been delivered.
    pub fn remove_message(&self, id: i64) -> Result<()> {
        self.0.run("DELETE FROM outbox WHERE id = ?", [id])?;
        Ok(())
    }

    /// For one that will never be delivered.
    pub fn withdraw_message(&self, id: i64) -> Result<()> {
        self.0.run("DELETE FROM heard WHERE first_message = ?", [id])?;
        self.remove_message(id)
    }

    pub fn note_heard(
        &self,
        channel: &str,
        incidents: &[i64],
        message: i64,
        priority: Severity,
    ) -> Result<()> {
        let sql = "INSERT INTO heard SELECT id, ?1, ?2, ?2, ?3 FROM incidents
            WHERE id IN (SELECT value FROM json_each(?4))
            ON CONFLICT DO UPDATE SET (last_message, priority) = (?2, max(priority, ?3))";
        self.0.run(sql, (channel, message, priority as u8, list(incidents))).map(drop)
    }

    pub fn heard(&self, channel: &str, incidents: &[i64]) -> Result<Option<Heard>> {
        let sql = "SELECT max(last_message) AS last_message, max(priority) AS priority FROM heard
            WHERE channel = ? AND incident IN (SELECT value FROM json_each(?)) HAVING count(*) > 0";
        self.0.first(sql, (channel, list(incidents)), |row| {
            Ok(Heard {
                last_message: row.get("last_message")?,
                priority: severity_in(row, "priority")?,
            })
        })
    }

    /// Makes the held messages with the slot's ordering key due.
    pub fn release_held(&self, slot: &Slot, now: Millis) -> Result<()> {
        let sql =
            "UPDATE outbox SET due = ?3 WHERE (channel, ordering_key) = (?1, ?2) AND due > ?3";
        self.0.run(sql, (slot.channel, slot.ordering_key, to_sql(now)))?;
        Ok(())
    }

    pub fn revive_rejected(&self, channel: &str, now: Millis) -> Result<()> {
        self.0.run(
            "UPDATE outbox SET due = ? WHERE channel = ? AND due IS NULL",
            (to_sql(now), channel),
        )?;
        Ok(())
    }

    pub fn shed_excess(&self, channel: &str) -> Result<()> {
        let count: u32 =
            self.0.value("SELECT count(*) FROM outbox WHERE channel = ?", [channel])?;
        if count as usize <= MAX_MESSAGES {
            return Ok(());
        }
        let sql = "SELECT id, ordering_key, priority, due FROM outbox WHERE channel = ?";
        let waiting = self.0.all(sql, [channel], |row| {
            Ok(WaitingMessage {
                id: row.get("id")?,
                ordering_key: row.get("ordering_key")?,
                priority: severity_in(row, "priority")?,
                is_rejected: optional_unsigned(row, "due")?.is_none(),
            })
        })?;
        let ids = shedding::messages_to_shed(&waiting, MAX_MESSAGES);
        self.shed("id IN (SELECT value FROM json_each(?))", [list(&ids)])
    }

    /// Also forgets spent allowances, and channels that are neither `kept` nor owed anything.
    pub fn expire_messages(
        &self,
        written_before: Millis,
        kept: &[&str],
        now: Millis,
    ) -> Result<()> {
        self.shed("time < ?", [to_sql(written_before)])?;
        self.0.run("DELETE FROM allowances WHERE spent_until < ?", [to_sql(now)])?;
        self.0.run(
            "DELETE FROM channels WHERE name NOT IN (SELECT value FROM json_each(?))
             AND name NOT IN (SELECT channel FROM outbox)",
            [list(kept)],
        )?;
        Ok(())
    }

    /// Removes messages, and counts their notices against their channels.
    fn shed(&self, condition: &'static str, values: impl Params) -> Result<()> {
        let sql = format!("SELECT id, notices, channel FROM outbox WHERE {condition}");
        for (id, notices, channel) in
            self.0.all(&sql, values, |row| Ok(<(i64, u32, String)>::try_from(row)?))?
        {
            self.withdraw_message(id)?;
            self.0.run("UPDATE channels SET shed = shed + ? WHERE name = ?", (notices, channel))?;
        }
        Ok(())
    }
}

fn first(
    connection: &Connection,
    condition: &'static str,
    values: impl Params,
) -> Result<Option<Queued>> {
    let sql = format!(
        "SELECT id, due, attempts, priority, message FROM outbox WHERE {condition} LIMIT 1"
    );
    connection.first(&sql, values, |row| {
        Ok(Queued {
            id: row.get("id")?,
            due: optional_unsigned(row, "due")?,
            attempts: row.get("attempts")?,
            priority: severity_in(row, "priority")?,
            message: from_json(row, "message")?,
        })
    })
}
