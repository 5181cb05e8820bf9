//! Each channel's queue of letters. `notify` decides what goes in it, and when it leaves.

use anyhow::Result;
use picket_core::notice::{Cause, Notice};
use picket_core::time::Millis;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, Transaction, from_json, to_json, to_sql};

/// A redacted notice, and any that were folded into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutboxMessage {
    /// Random, so that a receiver can tell a repeat even after the database was replaced.
    pub key: String,
    pub time: Millis,
    pub notice: Notice,
    pub cause: Cause,
    /// To the dashboard. No log text is in it.
    pub link: Option<String>,
    pub folded: u32,
    /// Of the first that were folded.
    pub folded_titles: Vec<String>,
}

pub struct Queued {
    pub id: i64,
    /// None once the service has rejected it.
    pub due: Option<Millis>,
    pub attempts: u32,
    pub letter: OutboxMessage,
}

/// Where in the outbox a letter belongs.
pub struct Slot<'a> {
    pub channel: &'a str,
    pub lane: &'a str,
    pub strand: &'a str,
}

/// What is ahead of a new letter.
pub struct Crowd {
    pub in_channel: u32,
    pub in_lane: u32,
    pub in_strand: u32,
    pub last_place_in_lane: Millis,
    pub strand_spent_until: Millis,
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
    pub fn next_letter(
        &self,
        channel: &str,
        now: Millis,
        horizon: Millis,
    ) -> Result<Option<Queued>> {
        let condition = "channel = ? AND (due <= ? OR due > ?) ORDER BY place, id";
        first(&self.connection, condition, (channel, to_sql(now), to_sql(horizon)))
    }

    pub fn backlog(&self, channel: &str) -> Result<Backlog> {
        let mut query = self.connection.prepare_cached(
            "SELECT ifnull(sum(notices) FILTER (WHERE due IS NOT NULL), 0),
                    ifnull(sum(notices) FILTER (WHERE due IS NULL), 0),
                    ifnull((SELECT shed FROM channels WHERE name = ?1), 0)
             FROM outbox WHERE channel = ?1",
        )?;
        Ok(query.query_one([channel], |row| {
            let shed = row.get::<_, i64>(2)? as u64;
            Ok(Backlog { waiting: row.get(0)?, rejected: row.get(1)?, shed })
        })?)
    }

    pub fn standing<T: DeserializeOwned>(&self, channel: &str) -> Result<Option<T>> {
        let sql = "SELECT standing FROM channels WHERE name = ?";
        let mut query = self.connection.prepare_cached(sql)?;
        query.query_and_then([channel], |row| from_json(row, "standing"))?.next().transpose()
    }
}

impl Transaction<'_> {
    pub fn save_standing(&self, channel: &str, standing: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO channels VALUES (?1, 0, ?2) ON CONFLICT DO UPDATE SET standing = ?2";
        self.0.prepare_cached(sql)?.execute((channel, to_json(standing)))?;
        Ok(())
    }

    pub fn crowd(&self, slot: &Slot) -> Result<Crowd> {
        let mut query = self.0.prepare_cached(
            "SELECT (SELECT count(*) FROM outbox WHERE channel = ?1 AND due IS NOT NULL),
                count(*), count(*) FILTER (WHERE strand = ?3), ifnull(max(place), 0),
                ifnull((SELECT spent_until FROM strands WHERE (channel, strand) = (?1, ?3)), 0)
             FROM outbox WHERE (channel, lane) = (?1, ?2) AND due IS NOT NULL",
        )?;
        Ok(query.query_one([slot.channel, slot.lane, slot.strand], |row| {
            Ok(Crowd {
                in_channel: row.get(0)?,
                in_lane: row.get(1)?,
                in_strand: row.get(2)?,
                last_place_in_lane: row.get::<_, i64>(3)? as Millis,
                strand_spent_until: row.get::<_, i64>(4)? as Millis,
            })
        })?)
    }

    pub fn last_in_strand(&self, slot: &Slot) -> Result<Option<Queued>> {
        let condition = "(channel, lane, strand) = (?, ?, ?) ORDER BY id DESC";
        first(self.0, condition, [slot.channel, slot.lane, slot.strand])
    }

    pub fn spend(&self, slot: &Slot, until: Millis) -> Result<()> {
        let mut replace = self.0.prepare_cached("REPLACE INTO strands VALUES (?, ?, ?)")?;
        replace.execute((slot.channel, slot.strand, to_sql(until)))?;
        Ok(())
    }

    pub fn enqueue(
        &self,
        slot: &Slot,
        letter: &OutboxMessage,
        place: Millis,
        due: Millis,
    ) -> Result<()> {
        let sql = "INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 1, 0, ?)";
        let [time, place, due] = [letter.time, place, due].map(to_sql);
        let (severity, letter) = (letter.notice.severity as u8, to_json(letter));
        let values =
            params![slot.channel, slot.lane, slot.strand, time, place, due, severity, letter];
        self.0.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    pub fn update_letter(&self, Queued { id, due, attempts, letter }: &Queued) -> Result<()> {
        let sql = "UPDATE outbox SET (due, attempts, notices, letter) = (?, ?, ?, ?) WHERE id = ?";
        let values = (due.map(to_sql), attempts, letter.folded + 1, to_json(letter), id);
        self.0.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    pub fn remove_letter(&self, id: i64) -> Result<()> {
        self.0.prepare_cached("DELETE FROM outbox WHERE id = ?")?.execute([id])?;
        Ok(())
    }

    /// Makes the lane's held letters due.
    pub fn release_lane(&self, slot: &Slot, now: Millis) -> Result<()> {
        let sql = "UPDATE outbox SET due = ?3 WHERE (channel, lane) = (?1, ?2) AND due > ?3";
        self.0.prepare_cached(sql)?.execute((slot.channel, slot.lane, to_sql(now)))?;
        Ok(())
    }

    pub fn revive_rejected(&self, channel: &str, now: Millis) -> Result<()> {
        let sql = "UPDATE outbox SET due = ? WHERE channel = ? AND due IS NULL";
        self.0.execute(sql, (to_sql(now), channel))?;
        Ok(())
    }

    /// Rejected letters go first, then the fullest lane's mildest and oldest.
    pub fn shed_beyond(&self, channel: &str, most: u32) -> Result<()> {
        let mut count = self.0.prepare_cached("SELECT count(*) FROM outbox WHERE channel = ?")?;
        let excess = count.query_one([channel], |row| row.get::<_, u32>(0))?.saturating_sub(most);
        if excess == 0 {
            return Ok(());
        }
        let condition = "id IN (SELECT id FROM outbox WHERE channel = ?
            ORDER BY due IS NOT NULL, count(*) OVER (PARTITION BY lane) DESC, severity, id LIMIT ?)";
        self.shed(condition, (channel, excess))
    }

    /// Also forgets spent allowances, and channels that are neither `kept` nor owed anything.
    pub fn expire_letters(&self, written_before: Millis, kept: &[&str], now: Millis) -> Result<()> {
        self.shed("time < ?", [to_sql(written_before)])?;
        self.0.execute("DELETE FROM strands WHERE spent_until < ?", [to_sql(now)])?;
        self.0.execute(
            "DELETE FROM channels WHERE name NOT IN (SELECT value FROM json_each(?))
             AND name NOT IN (SELECT channel FROM outbox)",
            [to_json(&kept)],
        )?;
        Ok(())
    }

    fn shed(&self, condition: &'static str, values: impl Params) -> Result<()> {
        let sql = format!("DELETE FROM outbox WHERE {condition} RETURNING notices, channel");
        let mut delete = self.0.prepare_cached(&sql)?;
        let rows = delete.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?;
        for shed in rows.collect::<Result<Vec<(u32, String)>, _>>()? {
            self.0.execute("UPDATE channels SET shed = shed + ? WHERE name = ?", shed)?;
        }
        Ok(())
    }
}

fn first(
    connection: &Connection,
    condition: &'static str,
    values: impl Params,
) -> Result<Option<Queued>> {
    let sql = format!("SELECT id, due, attempts, letter FROM outbox WHERE {condition} LIMIT 1");
    let read = |row: &Row| {
        let due = row.get::<_, Option<i64>>("due")?.map(|due| due as Millis);
        let (id, attempts) = (row.get("id")?, row.get("attempts")?);
        Ok(from_json(row, "letter").map(|letter| Queued { id, due, attempts, letter }))
    };
    connection.prepare_cached(&sql)?.query_row(values, read).optional()?.transpose()
}
