//! Notices, from the transaction that caused them until the courier has sorted them.

use anyhow::Result;
use picket_core::notice::{Cause, Notice};
use picket_core::time::Millis;
use rusqlite::Row;

use super::{Store, Transaction, from_json, to_json, to_sql};

const MAX_UNSORTED: i64 = 50_000;

pub struct Unsorted {
    pub id: i64,
    pub time: Millis,
    pub notice: Notice,
    pub cause: Cause,
}

impl Transaction<'_> {
    /// It is sent only if this transaction commits, and then even across a restart.
    pub fn notify(&self, notice: &Notice, now: Millis) -> Result<()> {
        self.queue_notice(&Cause::Other, notice, now)
    }

    pub(crate) fn queue_notice(&self, cause: &Cause, notice: &Notice, now: Millis) -> Result<()> {
        let mut insert = self.0.prepare_cached("INSERT INTO notices VALUES (NULL, ?, ?, ?)")?;
        let id = insert.insert((to_sql(now), to_json(notice), to_json(cause)))?;
        let shed = self.remove_notices(id - MAX_UNSORTED)?;
        if shed > 0 {
            self.0.execute("UPDATE channels SET shed = shed + ?", [shed as i64])?;
        }
        Ok(())
    }

    pub fn remove_notices(&self, up_to: i64) -> Result<usize> {
        Ok(self.0.prepare_cached("DELETE FROM notices WHERE id <= ?")?.execute([up_to])?)
    }
}

impl Store {
    /// Oldest first.
    pub fn unsorted_notices(&self, limit: u32) -> Result<Vec<Unsorted>> {
        let read = |row: &Row| {
            Ok(Unsorted {
                id: row.get("id")?,
                time: row.get::<_, i64>("time")? as Millis,
                notice: from_json(row, "notice")?,
                cause: from_json(row, "cause")?,
            })
        };
        let sql = "SELECT * FROM notices ORDER BY id LIMIT ?";
        self.connection.prepare_cached(sql)?.query_and_then([limit], read)?.collect()
    }
}
