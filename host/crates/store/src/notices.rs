//! Notices, from the transaction that caused them until they are sorted into the outbox.

use anyhow::Result;
use picket_core::notice::{Cause, Notice};
use picket_core::shedding;
use picket_core::time::Millis;
use rusqlite::Connection;

use crate::rows::{from_json, to_json};
use crate::sql::{Sql, to_sql, unsigned};
use crate::{Store, Transaction};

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

    pub fn remove_notices(&self, up_to: i64) -> Result<usize> {
        self.0.run("DELETE FROM notices WHERE id <= ?", [up_to])
    }
}

impl Store {
    /// Oldest first.
    pub fn unsorted_notices(&self, limit: u32) -> Result<Vec<Unsorted>> {
        self.connection.all("SELECT * FROM notices ORDER BY id LIMIT ?", [limit], |row| {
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
    let values = (to_sql(now), to_json(notice), to_json(cause));
    connection.run("INSERT INTO notices VALUES (NULL, ?, ?, ?)", values)?;
    let last_shed = shedding::last_notice_to_shed(connection.last_insert_rowid());
    let shed = Transaction(connection).remove_notices(last_shed)?;
    if shed > 0 {
        connection.run("UPDATE channels SET shed = shed + ?", [shed as i64])?;
    }
    Ok(())
}
