//! The daemon's retained input, in the order in which it came.

use std::path::Path;

use anyhow::{Result, bail};
use picket_core::journal::{JournalEvent, SyncPoint};
use picket_core::lines::{Arrival, Block};
use picket_core::time::Millis;
use rusqlite::{OptionalExtension, Row};

use super::{Store, from_json, to_json, to_sql};

/// How far the daemon may have lagged behind a replay, which takes no time over anything.
const CUE_SLACK: Millis = 5000;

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
        store.connection.execute(
            "CREATE TEMP TABLE input AS SELECT * FROM (
                SELECT time, 1 AS rank, id, target, source, text, arrival AS what, broken,
                    NULL AS cue, NULL AS cued FROM lines
                UNION ALL
                SELECT time, iif(what ->> 'Following' IS NULL, 2, 0), id, target, NULL, NULL, what,
                    NULL, cue, cued FROM journal
            ) AS kept
            WHERE (target = '' OR target IN (SELECT value FROM json_each(?)))
            AND time >= coalesce((SELECT cuts.time FROM cuts WHERE cuts.target = kept.target), 0)
            ORDER BY time, rank, id",
            [to_json(&targets)],
        )?;
        store.connection.execute("CREATE INDEX input_by_cue ON input (cue, cued)", [])?;
        Ok(Self(store))
    }

    /// The time up to which retention has removed some of the target's input.
    pub fn cut(&self, target: &str) -> Result<Option<Millis>> {
        let sql = "SELECT time FROM cuts WHERE target = ?";
        let time = self.0.connection.query_row(sql, [target], |row| row.get::<_, i64>(0));
        Ok(time.optional()?.map(|it| it as Millis))
    }

    pub fn for_each(&self, mut take: impl FnMut(&Recorded) -> Result<()>) -> Result<()> {
        let mut query = self.0.connection.prepare("SELECT rowid, * FROM input ORDER BY rowid")?;
        query.query_and_then([], read)?.try_for_each(|recorded| take(&recorded?))
    }

    /// The first entry for this cue at about its time, at a position or after it.
    pub fn find(&self, cue: &SyncPoint, from: i64) -> Result<Option<(i64, JournalEvent)>> {
        let mut query = self.0.connection.prepare_cached(
            "SELECT rowid, * FROM input INDEXED BY input_by_cue
             WHERE cue = ? AND cued BETWEEN ? AND ? AND rowid >= ? ORDER BY cued, rowid LIMIT 1",
        )?;
        let (earliest, latest) = (cue.time.saturating_sub(CUE_SLACK), cue.time + CUE_SLACK);
        let values = (&cue.name, to_sql(earliest), to_sql(latest), from);
        match query.query_and_then(values, read)?.next().transpose()? {
            Some(Recorded { position, input: Input::Other(what), .. }) => {
                Ok(Some((position, what)))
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
            Input::Lines { source, block, arrival: from_json(row, "what")? }
        }
        None => Input::Other(from_json(row, "what")?),
    };
    let time = row.get::<_, i64>("time")? as Millis;
    Ok(Recorded { position: row.get("rowid")?, time, target: row.get("target")?, input })
}
