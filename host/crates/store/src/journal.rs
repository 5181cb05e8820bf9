//! The journal. Each entry is saved in the transaction that saves what it led to, so the two cannot
//! disagree after a crash.

use anyhow::Result;
use picket_core::journal::{JournalEvent, SyncPoint};
use picket_core::time::Millis;
use rusqlite::Connection;

use super::{to_json, to_sql};

const MAX_KEPT: i64 = 200_000;

/// An empty target stands for all.
pub fn write(
    connection: &Connection,
    target: &str,
    what: &JournalEvent,
    cue: Option<SyncPoint>,
    now: Millis,
) -> Result<()> {
    let (name, cued) = cue.map(|cue| (cue.name, to_sql(cue.time))).unzip();
    let mut insert =
        connection.prepare_cached("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?)")?;
    let id = insert.insert((target, to_sql(now), to_json(what), name, cued))?;
    connection.prepare_cached("DELETE FROM journal WHERE id <= ?")?.execute([id - MAX_KEPT])?;
    Ok(())
}

pub fn prune(connection: &Connection, written_before: Millis) -> Result<()> {
    connection.execute("DELETE FROM journal WHERE time < ?", [to_sql(written_before)])?;
    Ok(())
}
