//! The audit of probes.

use anyhow::Result;
use picket_core::rights::Targets;
use picket_core::time::Millis;
use rusqlite::{Connection, Row, params};

use crate::Store;
use crate::sql::{Sql, names_of, to_sql, unsigned};

/// For each probe on each target, so that no pack can push out another's record.
const MAX_KEPT: i64 = 20_000;

/// The questions of one probe about one subject that ended in the same way. Its texts are masked.
pub struct ProbeUse {
    pub target: String,
    pub pack: String,
    pub probe: String,
    pub subject: String,
    pub outcome: String,
    pub why: String,
    pub count: u64,
    pub bytes: u64,
    pub first: Millis,
    pub last: Millis,
}

impl Store {
    /// Latest first.
    pub fn probe_uses(&self, targets: &Targets, limit: u32) -> Result<Vec<ProbeUse>> {
        let read = |row: &Row| {
            Ok(ProbeUse {
                target: row.get("target")?,
                pack: row.get("pack")?,
                probe: row.get("probe")?,
                subject: row.get("subject")?,
                outcome: row.get("outcome")?,
                why: row.get("why")?,
                count: unsigned(row, "count")?,
                bytes: unsigned(row, "bytes")?,
                first: unsigned(row, "first")?,
                last: unsigned(row, "last")?,
            })
        };
        let sql = "SELECT * FROM probe_uses
            WHERE ?1 IS NULL OR target IN (SELECT value FROM json_each(?1))
            ORDER BY last DESC LIMIT ?2";
        self.connection.all(sql, params![names_of(targets), limit], read)
    }
}

pub fn save(connection: &Connection, uses: &[ProbeUse]) -> Result<()> {
    let sql = "INSERT INTO probe_uses VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
         ON CONFLICT DO UPDATE SET (why, count, bytes, last) = (?6, count + ?7, bytes + ?8, ?10)";
    for ProbeUse { target, pack, probe, subject, outcome, why, count, bytes, first, last } in uses {
        let [count, bytes, first, last] = [*count, *bytes, *first, *last].map(to_sql);
        let values = params![target, pack, probe, subject, outcome, why, count, bytes, first, last];
        connection.run(sql, values)?;
    }
    Ok(())
}

pub fn prune(connection: &Connection, asked_before: Millis) -> Result<()> {
    let sql = "DELETE FROM probe_uses WHERE (target, pack, probe, subject, outcome) IN (
        SELECT target, pack, probe, subject, outcome FROM (
            SELECT *, row_number() OVER (PARTITION BY target, pack, probe ORDER BY last DESC) AS place
            FROM probe_uses)
        WHERE place > ? OR last < ?)";
    connection.run(sql, [MAX_KEPT, to_sql(asked_before)])?;
    Ok(())
}
