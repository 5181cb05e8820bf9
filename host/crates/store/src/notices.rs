//! Notices, from the transaction that caused them until they are sorted into the outbox.

use anyhow::Result;
use picket_core::notice::{Cause, Notice};
use picket_core::shedding::MAX_UNSORTED_NOTICES;
use picket_core::time::Millis;
use rusqlite::Connection;

use crate::rows::{from_json, to_json};
use crate::sql::{Sql, list, to_sql, unsigned};
use crate::{Store, Transaction};

/// The limit is applied once in this many notices, so that queueing one stays a single statement.
const TRIM_EVERY: i64 = 1000;

pub struct Unsorted {
    pub id: i64,
    pub time: Millis,
    pub notice: Notice,
    pub cause: Cause,
}

impl Transaction<'_> {
    /// It is sent only if this transaction commits, and then even across a restart.
    pub fn notify(&self, notice: &Notice, now: Millis) -> Result<()> {
        queue(self.0, &Cause::Other, notice, now)
    }

    pub fn remove_notices(&self, ids: &[i64]) -> Result<()> {
        self.0
            .run("DELETE FROM notices WHERE id IN (SELECT value FROM json_each(?))", [list(ids)])
            .map(drop)
    }
}

impl Store {
    /// So many of the oldest, and as many of the critical ones that are behind them. Oldest first.
    pub fn unsorted_notices(&self, limit: u32) -> Result<Vec<Unsorted>> {
        let sql = "SELECT * FROM notices WHERE id IN (SELECT id FROM notices ORDER BY id LIMIT ?1)
            OR id IN (SELECT id FROM notices WHERE priority = 3 ORDER BY id LIMIT ?1) ORDER BY id";
        self.connection.all(sql, [limit], |row| {
            Ok(Unsorted {
                id: row.get("id")?,
                time: unsigned(row, "time")?,
                notice: from_json(row, "notice")?,
                cause: from_json(row, "cause")?,
            })
        })
    }
}

pub fn queue(connection: &Connection, cause: &Cause, notice: &Notice, now: Millis) -> Result<()> {
    let values = (to_sql(now), to_json(notice), to_json(cause), notice.priority() as u8);
    connection.run("INSERT INTO notices VALUES (NULL, ?, ?, ?, ?)", values)?;
    if connection.last_insert_rowid() % TRIM_EVERY != 0 {
        return Ok(());
    }
    let excess = "DELETE FROM notices WHERE id IN
        (SELECT id FROM notices ORDER BY priority DESC, id DESC LIMIT -1 OFFSET ?)";
    let shed = connection.run(excess, [MAX_UNSORTED_NOTICES])?;
    if shed > 0 {
        connection.run("UPDATE channels SET shed = shed + ?", [shed as i64])?;
    }
    Ok(())
}
