//! The templates from which unexplained lines get their keys.

use anyhow::Result;
use picket_core::redact::Redactor;
use picket_core::time::Millis;
use picket_engine::templates::{FallbackKeys, MAX_TEMPLATES, UsedTemplates};
use rusqlite::Connection;

use crate::Store;
use crate::rows::{from_queued_json, to_json};
use crate::sql::{Sql, to_sql, unsigned};

impl Store {
    /// They go on as they were at the last commit.
    pub fn fallback_keys(&self, redactor: Redactor) -> Result<FallbackKeys> {
        let sql = "SELECT id, template FROM templates ORDER BY last_seen";
        let saved = self.connection.all(sql, [], |row| {
            let id = unsigned(row, "id")?;
            Ok(from_queued_json(row, "template").map(|template| (id, template)))
        })?;
        Ok(FallbackKeys::restore(saved.into_iter().flatten().collect(), redactor))
    }
}

pub fn save(
    connection: &Connection,
    used: &UsedTemplates,
    redactor: &Redactor,
    now: Millis,
) -> Result<()> {
    for (id, template) in used {
        let template = to_json(template);
        // It may have been mined before one of its words was known to be a secret.
        if !redactor.finds_known_secret_in(&template) {
            let values = (id.cast_signed(), to_sql(now), template);
            connection.run("REPLACE INTO templates VALUES (?, ?, ?)", values)?;
        }
    }
    Ok(())
}

pub fn prune(connection: &Connection, seen_before: Millis) -> Result<()> {
    let sql = "DELETE FROM templates WHERE last_seen < ?
        OR id IN (SELECT id FROM templates ORDER BY last_seen DESC LIMIT -1 OFFSET ?)";
    connection.run(sql, [to_sql(seen_before), MAX_TEMPLATES as i64]).map(drop)
}
