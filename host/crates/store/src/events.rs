//! A log of what has changed, for anything that mirrors this database.
//!
//! An event is written in the transaction that makes the change, and only points to the changed row.
//! A restored backup or a power cut can bring a sequence number round again. Both involve a restart,
//! so each start takes a new random epoch, and the two together name one event for good.

use anyhow::{Context, Result};
use picket_core::principal::Principal;
use picket_core::time::Millis;
use rusqlite::{Connection, Params, Row};

use crate::Store;
use crate::rows::{from_json, to_json};
use crate::sql::{Sql, only_column, to_sql, unsigned};

pub(crate) const MAX_KEPT: i64 = 100_000;
/// The limit is applied once in this many events, so that writing one stays a single statement.
pub(crate) const TRIM_EVERY: i64 = 4096;

#[derive(Debug, PartialEq)]
pub struct Event {
    pub sequence: i64,
    pub epoch: u64,
    pub time: Millis,
    pub kind: EventKind,
    /// The id of the incident, action or audit entry, which retention may since have removed.
    pub subject: i64,
    /// Set if the event is a decision.
    pub by: Option<Principal>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventKind {
    IncidentOpened,
    /// Only the latest for each incident is kept.
    IncidentRecurred,
    IncidentAcknowledged,
    IncidentUnacknowledged,
    IncidentSilenced,
    IncidentResolved,
    /// Only the latest for each action is kept.
    ActionSaved,
    Audited,
}

impl EventKind {
    const ALL: [Self; 8] = [
        Self::IncidentOpened,
        Self::IncidentRecurred,
        Self::IncidentAcknowledged,
        Self::IncidentUnacknowledged,
        Self::IncidentSilenced,
        Self::IncidentResolved,
        Self::ActionSaved,
        Self::Audited,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::IncidentOpened => "incident-opened",
            Self::IncidentRecurred => "incident-recurred",
            Self::IncidentAcknowledged => "incident-acknowledged",
            Self::IncidentUnacknowledged => "incident-unacknowledged",
            Self::IncidentSilenced => "incident-silenced",
            Self::IncidentResolved => "incident-resolved",
            Self::ActionSaved => "action-saved",
            Self::Audited => "audited",
        }
    }
}

impl Store {
    /// Oldest first.
    pub fn events_after(&self, sequence: i64, limit: u32) -> Result<Vec<Event>> {
        let sql = "SELECT * FROM events WHERE sequence > ? ORDER BY sequence LIMIT ?";
        self.connection.all(sql, (sequence, limit), read)
    }

    /// A reader that has not come as far as this sequence number has missed events.
    pub fn events_cut(&self) -> Result<i64> {
        self.connection.value("SELECT ifnull(max(sequence), 0) FROM events_cut", [])
    }
}

/// The epoch belongs to the connection and not to the file, so that a full disk cannot stop a start.
pub fn start_epoch(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch("CREATE TEMP TABLE epoch AS SELECT abs(random() >> 1) AS value")?)
}

pub fn write(
    connection: &Connection,
    kind: EventKind,
    subject: i64,
    by: Option<&Principal>,
    now: Millis,
) -> Result<()> {
    connection.run(
        "REPLACE INTO events VALUES (NULL, (SELECT value FROM temp.epoch), ?, ?, ?, ?)",
        (to_sql(now), kind.name(), subject, by.map(to_json)),
    )?;
    if connection.last_insert_rowid() % TRIM_EVERY == 0 {
        let newest_excess = "SELECT sequence FROM events ORDER BY sequence DESC LIMIT 1 OFFSET ?";
        cut(connection, newest_excess, [MAX_KEPT])?;
    }
    Ok(())
}

pub fn prune(connection: &Connection, written_before: Millis) -> Result<()> {
    // Only a run at the start goes, so that one wrong time cannot take newer events with it.
    let newest_old = "SELECT sequence FROM events WHERE sequence < ifnull(
        (SELECT min(sequence) FROM events WHERE time >= ?), 1 << 62) ORDER BY sequence DESC LIMIT 1";
    cut(connection, newest_old, [to_sql(written_before)])
}

/// Removes the event that the query finds, if any, and all before it.
fn cut(connection: &Connection, query: &str, values: impl Params) -> Result<()> {
    if let Some(last) = connection.first(query, values, only_column::<i64>)? {
        connection.run("REPLACE INTO events_cut VALUES (1, ?)", [last])?;
        connection.run("DELETE FROM events WHERE sequence <= ?", [last])?;
    }
    Ok(())
}

fn read(row: &Row) -> Result<Event> {
    let name = row.get_ref("kind")?.as_str()?;
    let kind = EventKind::ALL.into_iter().find(|kind| kind.name() == name);
    Ok(Event {
        sequence: row.get("sequence")?,
        epoch: unsigned(row, "epoch")?,
        time: unsigned(row, "time")?,
        kind: kind.context("a stored event is damaged")?,
        subject: row.get("subject")?,
        by: from_json(row, "principal")?,
    })
}
