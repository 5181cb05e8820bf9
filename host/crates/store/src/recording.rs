//! The daemon's retained input, in the order in which it came.

use std::path::Path;

use anyhow::{Result, bail};
use picket_core::journal::{JournalEvent, SyncPoint};
use picket_core::lines::{Arrival, Block};
use picket_core::time::Millis;
use rusqlite::Row;

use crate::Store;
use crate::rows::from_json;
use crate::sql::{Sql, list, to_sql, unsigned};

/// How far the daemon may have lagged behind a replay, which takes no time over anything.
const SYNC_SLACK: Millis = 5000;

/// A copy, so that a long replay holds no lock on a running daemon's database.
pub struct Recording(Store);

pub struct Recorded {
    pub position: i64,
    pub time: Millis,
    /// Empty for all.
    pub target: String,
    pub input: Input,
}

pub enum Input {
    Lines { source: String, block: Block, arrival: Arrival },
    Other(JournalEvent),
}

impl Recording {
    /// Each target starts where none of its input is missing.
    pub fn open(database: &Path, targets: &[&str]) -> Result<Self> {
        let store = Store::open_reader(database)?;
        // Within a millisecond, a log is opened before it is read, and read before it is acted on.
        store.connection.run(
            "CREATE TEMP TABLE input AS SELECT * FROM (
                SELECT time, 1 AS rank, id, target, source, text, arrival AS event, broken,
                    NULL AS sync_point, NULL AS sync_time FROM lines
                UNION ALL
                SELECT time, iif(event ->> 'Following' IS NULL, 2, 0), id, target, NULL, NULL, event,
                    NULL, sync_point, sync_time FROM journal
            ) AS kept
            WHERE (target = '' OR target IN (SELECT value FROM json_each(?)))
            AND time >= coalesce((SELECT cuts.time FROM cuts WHERE cuts.target = kept.target), 0)
            ORDER BY time, rank, id",
            [list(targets)],
        )?;
        store
            .connection
            .run("CREATE INDEX input_by_sync_point ON input (sync_point, sync_time)", [])?;
        Ok(Self(store))
    }

    /// The time up to which retention has removed some of the target's input.
    pub fn cut(&self, target: &str) -> Result<Option<Millis>> {
        let sql = "SELECT time FROM cuts WHERE target = ?";
        self.0.connection.first(sql, [target], |row| unsigned(row, "time"))
    }

    pub fn for_each(&self, mut take: impl FnMut(&Recorded) -> Result<()>) -> Result<()> {
        self.0.connection.scan("SELECT rowid, * FROM input ORDER BY rowid", [], |row| {
            take(&read(row)?)?;
            Ok(true)
        })
    }

    /// The first entry for this point at about its time, at a position or after it.
    pub fn find(&self, point: &SyncPoint, from: i64) -> Result<Option<(i64, JournalEvent)>> {
        let sql = "SELECT rowid, * FROM input INDEXED BY input_by_sync_point
             WHERE sync_point = ? AND sync_time BETWEEN ? AND ? AND rowid >= ? ORDER BY sync_time, rowid LIMIT 1";
        let earliest = point.time.saturating_sub(SYNC_SLACK);
        let latest = point.time + SYNC_SLACK;
        let values = (&point.name, to_sql(earliest), to_sql(latest), from);
        match self.0.connection.first(sql, values, read)? {
            Some(Recorded { position, input: Input::Other(event), .. }) => {
                Ok(Some((position, event)))
            }
            Some(_) => bail!("the journal is damaged"),
            None => Ok(None),
        }
    }
}

fn read(row: &Row) -> Result<Recorded> {
    let input = match row.get("source")? {
        Some(source) => {
            let block = Block { text: row.get("text")?, broken: from_json(row, "broken")? };
            Input::Lines { source, block, arrival: from_json(row, "event")? }
        }
        None => Input::Other(from_json(row, "event")?),
    };
    let time = unsigned(row, "time")?;
    Ok(Recorded { position: row.get("rowid")?, time, target: row.get("target")?, input })
}
