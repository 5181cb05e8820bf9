//! What packs in shadow have found. It is kept apart from the incidents, so nothing follows from it.

use anyhow::Result;
use picket_core::finding::Finding;
use picket_core::time::Millis;
use rusqlite::{Connection, Row};

use super::{Incident, Store, Tally, from_json, to_json, to_sql};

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
    pub fn shadowed(&self, target: Option<&str>) -> Result<Vec<Shadowed>> {
        let read = |row: &Row| {
            let number = |column| anyhow::Ok(row.get::<_, i64>(column)? as u64);
            Ok(Shadowed {
                target: row.get("target")?,
                count: number("count")?,
                first_seen: number("first_seen")?,
                last_seen: number("last_seen")?,
                latest: from_json(row, "latest")?,
            })
        };
        let sql = "SELECT * FROM shadow WHERE ?1 IS NULL OR target = ?1 ORDER BY last_seen DESC";
        self.connection.prepare_cached(sql)?.query_and_then([target], read)?.collect()
    }
}

pub fn save(connection: &Connection, tally: &Tally) -> Result<()> {
    if tally.is_empty() {
        return Ok(());
    }
    let mut upsert = connection.prepare_cached(
        "INSERT INTO shadow VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
         ON CONFLICT DO UPDATE SET (count, last_seen, latest) = (count + ?5, ?7, ?8)",
    )?;
    for Incident { target, count, first_seen, last_seen, latest, .. } in &tally.groups {
        let (Finding { pack, rule, key, .. }, count) = (latest, *count as i64);
        let (first, last) = (to_sql(*first_seen), to_sql(*last_seen));
        upsert.execute((target, pack, rule, key, count, first, last, to_json(latest)))?;
    }
    let excess = "DELETE FROM shadow WHERE id IN
        (SELECT id FROM shadow ORDER BY last_seen DESC LIMIT -1 OFFSET ?)";
    connection.prepare_cached(excess)?.execute([MAX_KEPT])?;
    Ok(())
}

pub fn prune(connection: &Connection, seen_before: Millis) -> Result<()> {
    connection.execute("DELETE FROM shadow WHERE last_seen < ?", [to_sql(seen_before)])?;
    Ok(())
}
