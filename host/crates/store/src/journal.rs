//! The journal. Each entry is saved in the transaction that saves what it led to, so the two cannot
//! disagree after a crash.

use anyhow::Result;
use picket_core::journal::{JournalEvent, SyncPoint};
use picket_core::time::Millis;
use rusqlite::Connection;

use crate::rows::to_json;
use crate::sql::{Sql, to_sql};

const MAX_KEPT: i64 = 200_000;
const MAX_ANSWER_BYTES: i64 = 64 << 20;

/// An empty target stands for all.
pub fn write(
    connection: &Connection,
    target: &str,
    event: &JournalEvent,
    point: Option<SyncPoint>,
    now: Millis,
) -> Result<()> {
    let (sync_point, sync_time) = point.map(|point| (point.name, to_sql(point.time))).unzip();
    let values = (target, to_sql(now), to_json(event), sync_point, sync_time);
    connection.run("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?)", values)?;
    connection
        .run("DELETE FROM journal WHERE id <= ?", [connection.last_insert_rowid() - MAX_KEPT])?;
    Ok(())
}

pub fn prune(connection: &Connection, written_before: Millis) -> Result<()> {
    connection.run("DELETE FROM journal WHERE time < ?", [to_sql(written_before)])?;
    let excess = r#"DELETE FROM journal WHERE id IN (SELECT id FROM (
        SELECT id, sum(octet_length(event)) OVER (ORDER BY id DESC) AS bytes
        FROM journal WHERE event GLOB '{"Answers"*') WHERE bytes > ?)"#;
    connection.run(excess, [MAX_ANSWER_BYTES])?;
    Ok(())
}
