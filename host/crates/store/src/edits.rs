//! Who changed the settings, the packs or the users.

use anyhow::Result;
use picket_core::time::Millis;
use rusqlite::Connection;

use crate::Store;
use crate::sql::{Sql, to_sql, unsigned};

const MAX_KEPT: i64 = 20_000;

pub struct Edit {
    pub time: Millis,
    pub actor: String,
    pub via: String,
    pub summary: String,
}

impl Store {
    pub fn add_edit(&self, Edit { time, actor, via, summary }: &Edit) -> Result<()> {
        let values = (to_sql(*time), actor, via, summary);
        self.execute("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?)", values).map(drop)
    }

    /// Newest first.
    pub fn edits(&self, limit: u32) -> Result<Vec<Edit>> {
        self.connection.all("SELECT * FROM edits ORDER BY id DESC LIMIT ?", [limit], |row| {
            Ok(Edit {
                time: unsigned(row, "time")?,
                actor: row.get("actor")?,
                via: row.get("via")?,
                summary: row.get("summary")?,
            })
        })
    }
}

pub fn prune(connection: &Connection, made_before: Millis) -> Result<()> {
    let sql = "DELETE FROM edits WHERE time < ? OR id <= (SELECT max(id) FROM edits) - ?";
    connection.run(sql, [to_sql(made_before), MAX_KEPT]).map(drop)
}
