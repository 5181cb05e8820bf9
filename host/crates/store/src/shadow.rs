//! What packs in shadow have found. It is kept apart from the incidents, so nothing follows from it.

use anyhow::Result;
use picket_core::finding::Finding;
use picket_core::incident::{FindingGroup, Tally};
use picket_core::rights::Targets;
use picket_core::time::Millis;
use rusqlite::{Connection, Row, params};

use crate::Store;
use crate::rows::{from_json, to_json};
use crate::sql::{Sql, names_of, to_sql, unsigned};

const MAX_KEPT: i64 = 2000;

/// The findings of one rule with one key.
pub struct Shadowed {
    pub target: String,
    pub count: u64,
    pub first_seen: Millis,
    pub last_seen: Millis,
    pub latest: Finding,
}

impl Store {
    /// Latest first.
    pub fn shadowed(&self, targets: &Targets) -> Result<Vec<Shadowed>> {
        let read = |row: &Row| {
            Ok(Shadowed {
                target: row.get("target")?,
                count: unsigned(row, "count")?,
                first_seen: unsigned(row, "first_seen")?,
                last_seen: unsigned(row, "last_seen")?,
                latest: from_json(row, "latest")?,
            })
        };
        let sql = "SELECT * FROM shadow
            WHERE ?1 IS NULL OR target IN (SELECT value FROM json_each(?1)) ORDER BY last_seen DESC";
        self.connection.all(sql, [names_of(targets)], read)
    }
}

pub fn save(connection: &Connection, tally: &Tally) -> Result<()> {
    if tally.is_empty() {
        return Ok(());
    }
    let sql = "INSERT INTO shadow VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
         ON CONFLICT DO UPDATE SET (count, last_seen, latest) = (count + ?5, ?7, ?8)";
    for FindingGroup { key, count, first_seen, last_seen, findings, .. } in tally.groups() {
        let latest = &findings.latest;
        let values = params![
            key.target,
            key.pack,
            key.rule,
            latest.key,
            to_sql(*count),
            to_sql(*first_seen),
            to_sql(*last_seen),
            to_json(latest)
        ];
        connection.run(sql, values)?;
    }
    let excess = "DELETE FROM shadow WHERE id IN
        (SELECT id FROM shadow ORDER BY last_seen DESC LIMIT -1 OFFSET ?)";
    connection.run(excess, [MAX_KEPT])?;
    Ok(())
}

pub fn prune(connection: &Connection, seen_before: Millis) -> Result<()> {
    connection.run("DELETE FROM shadow WHERE last_seen < ?", [to_sql(seen_before)])?;
    Ok(())
}
