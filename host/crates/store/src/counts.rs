//! How many findings each incident had in each minute.

use anyhow::Result;
use picket_core::rights::Targets;
use picket_core::time::{DAY, MINUTE, Millis};
use rusqlite::Connection;

use crate::Store;
use crate::sql::{Sql, names_of, to_sql, unsigned};

pub const COUNTS_KEPT_FOR: Millis = 7 * DAY;
const MAX_ROWS: i64 = 500_000;

/// Whose findings to count. What is left out narrows nothing.
pub struct Counted {
    pub incident: Option<i64>,
    pub targets: Targets,
    pub rule: Option<String>,
}

impl Store {
    /// `start` and `step` are whole minutes.
    pub fn counts(
        &self,
        of: &Counted,
        start: Millis,
        step: Millis,
        steps: u64,
    ) -> Result<Vec<u64>> {
        let sql = "SELECT (minute - ?1) / ?2 AS step, sum(counts.count) AS total
             FROM incidents CROSS JOIN counts ON incident = id AND minute >= ?1
             WHERE last_seen >= ?1 AND (?3 IS NULL OR id = ?3)
             AND (?4 IS NULL OR target IN (SELECT value FROM json_each(?4)))
             AND (?5 IS NULL OR rule = ?5) GROUP BY step";
        let values = (to_sql(start), to_sql(step), of.incident, names_of(&of.targets), &of.rule);
        let mut counts = vec![0; steps as usize];
        self.connection.scan(sql, values, |row| {
            if let Some(count) = counts.get_mut(unsigned(row, "step")? as usize) {
                *count = unsigned(row, "total")?;
            }
            Ok(true)
        })?;
        Ok(counts)
    }
}

pub fn add(connection: &Connection, incident: i64, count: u64, time: Millis) -> Result<()> {
    let sql = "INSERT INTO counts VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?3";
    connection.run(sql, (incident, to_sql(time - time % MINUTE), count as i64))?;
    Ok(())
}

pub fn prune(connection: &Connection, now: Millis) -> Result<()> {
    connection.run(
        "DELETE FROM counts WHERE minute < ?
         OR minute < (SELECT minute FROM counts ORDER BY minute DESC LIMIT 1 OFFSET ?)",
        [to_sql(now.saturating_sub(COUNTS_KEPT_FOR)), MAX_ROWS],
    )?;
    Ok(())
}
