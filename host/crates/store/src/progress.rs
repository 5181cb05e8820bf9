//! How far each source has been read, and what packs remember.

use std::collections::HashMap;

use anyhow::Result;
use picket_config::SourceId;
use picket_core::text::printable;
use picket_core::time::Millis;
use picket_engine::diagnosis::Stream;
use picket_engine::sandbox::{Entry, PackState};
use picket_sources::Checkpoint;
use rusqlite::{Connection, params};

use super::{Changes, Store, from_json, to_json, to_sql};

/// Both are stored as JSON, so a field that either gains needs `#[serde(default)]`.
pub struct SourceProgress {
    pub checkpoint: Checkpoint,
    pub stream: Stream,
}

impl Store {
    /// What cannot be read starts afresh, since a log must not go unwatched for that.
    pub fn source_progress(&self, id: &SourceId) -> Result<Option<SourceProgress>> {
        let mut query = self
            .connection
            .prepare_cached("SELECT * FROM sources WHERE target = ? AND name = ?")?;
        let mut rows = query.query([&id.target, &id.name])?;
        let Some(row) = rows.next()? else { return Ok(None) };
        let warn = |error: anyhow::Error, so: &str| {
            let about = format!("{}: {}: {error:#}", id.target, id.name);
            tracing::warn!("{}; {so}", printable(&about));
        };
        let stream = from_json(row, "stream")
            .map_err(|error| warn(error, "lines that were still waiting are not diagnosed"))
            .unwrap_or_default();
        let checkpoint = from_json(row, "checkpoint")
            .map_err(|error| warn(error, "reading starts at the log's end"));
        Ok(Some(match checkpoint {
            Ok(checkpoint) => SourceProgress { checkpoint, stream },
            Err(()) => {
                SourceProgress { checkpoint: Checkpoint::damaged(), stream: Stream::default() }
            }
        }))
    }

    /// How many gaps each source has ever had, if any.
    pub fn source_gaps(&self) -> Result<HashMap<SourceId, u64>> {
        let mut query = self.connection.prepare_cached(
            "SELECT target, name, gaps FROM (
                 SELECT *, iif(json_valid(checkpoint), checkpoint ->> 'gaps', 0) AS gaps FROM sources
             ) WHERE typeof(gaps) = 'integer' AND gaps > 0",
        )?;
        let rows = query.query_map([], |row| {
            let id = SourceId { target: row.get("target")?, name: row.get("name")? };
            Ok((id, row.get::<_, i64>("gaps")? as u64))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Forgets the sources and packs that are no longer in use, once their rows are old.
    /// Each of those in use is given with its target.
    pub fn forget_unused(
        &self,
        sources: &[[&str; 2]],
        packs: &[[&str; 2]],
        saved_before: Millis,
    ) -> Result<()> {
        for (table, name, in_use) in [("sources", "name", sources), ("pack_state", "pack", packs)] {
            let delete = format!(
                "DELETE FROM {table} WHERE saved < ?
                 AND (target, {name}) NOT IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))"
            );
            self.execute(&delete, (to_sql(saved_before), to_json(&in_use)))?;
        }
        Ok(())
    }

    /// Forgets the text that those in use would have forgotten by themselves.
    pub fn forget_unused_text(
        &self,
        sources: &[[&str; 2]],
        lines_before: Millis,
        now: Millis,
    ) -> Result<()> {
        self.execute(
            "UPDATE sources SET stream = ?1 WHERE saved < ?2 AND stream != ?1
             AND (target, name) NOT IN (SELECT value ->> 0, value ->> 1 FROM json_each(?3))",
            (to_json(&Stream::default()), to_sql(lines_before), to_json(&sources)),
        )?;
        let expired = "DELETE FROM pack_state WHERE expires < ? AND wake IS NULL";
        self.execute(expired, [to_sql(now)])?;
        Ok(())
    }

    /// By pack.
    pub fn pack_states(&self, target: &str) -> Result<HashMap<String, PackState>> {
        let mut query =
            self.connection.prepare_cached("SELECT * FROM pack_state WHERE target = ?")?;
        let (mut rows, mut by_pack) = (query.query([target])?, HashMap::<String, Vec<_>>::new());
        while let Some(row) = rows.next()? {
            let time =
                |column| anyhow::Ok(row.get::<_, Option<i64>>(column)?.map(|it| it as Millis));
            let entry = Entry {
                value: row.get("value")?,
                expires: time("expires")?,
                wake: time("wake")?,
                unseen_until: time("unseen_until")?,
                // Nobody was watching since it was saved.
                wake_is_live: false,
            };
            by_pack.entry(row.get("pack")?).or_default().push((row.get("key")?, entry));
        }
        Ok(by_pack.into_iter().map(|(pack, entries)| (pack, PackState::durable(entries))).collect())
    }
}

pub fn save(connection: &Connection, changes: &Changes, now: Millis) -> Result<()> {
    let mut put_source =
        connection.prepare_cached("REPLACE INTO sources VALUES (?, ?, ?, ?, ?)")?;
    for (id, SourceProgress { checkpoint, stream }) in &changes.sources {
        put_source.execute((
            &id.target,
            &id.name,
            to_json(checkpoint),
            to_json(stream),
            to_sql(now),
        ))?;
    }
    let mut put =
        connection.prepare_cached("REPLACE INTO pack_state VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut delete = connection
        .prepare_cached("DELETE FROM pack_state WHERE (target, pack, key) = (?, ?, ?)")?;
    for (target, pack, key, entry) in &changes.pack_state {
        let [expires, wake, unseen_until] =
            [entry.expires, entry.wake, entry.unseen_until].map(|time| time.map(to_sql));
        match *entry == Entry::default() {
            true => delete.execute([target, pack, key])?,
            false => put.execute(params![
                target,
                pack,
                key,
                entry.value,
                expires,
                wake,
                unseen_until,
                to_sql(now)
            ])?,
        };
    }
    Ok(())
}
