//! The alerts that are open at a paging service, one for each incident.
//!
//! An alert's key is also the ordering key of its messages in the outbox.

use anyhow::Result;

use crate::sql::{Sql, only_column};
use crate::{Store, Transaction};

/// Beyond this the oldest are forgotten, as when a channel has refused every message for months.
const MAX_PAGES: i64 = 10_000;

impl Store {
    /// The key of an alert whose incident is over, and that has no message waiting to leave. Nor
    /// has it one with the fold key `closing`, which the service may have rejected.
    pub fn page_to_close(&self, channel: &str, closing: &str) -> Result<Option<String>> {
        let sql = "SELECT key FROM pages WHERE channel = ?1
            AND NOT EXISTS (SELECT 1 FROM incidents WHERE id = pages.incident AND resolution IS NULL)
            AND NOT EXISTS (SELECT 1 FROM outbox WHERE (channel, ordering_key) = (?1, pages.key)
                AND (due IS NOT NULL OR fold_key = ?2))
            LIMIT 1";
        self.connection.first(sql, [channel, closing], only_column)
    }
}

impl Transaction<'_> {
    /// Gives the key of the incident's alert, which is `new_key` if it had none.
    pub fn open_page(&self, channel: &str, incident: i64, new_key: &str) -> Result<String> {
        let sql = "INSERT INTO pages VALUES (NULL, ?, ?, ?)
            ON CONFLICT DO UPDATE SET key = key RETURNING key";
        let key = self.0.value(sql, (channel, incident, new_key))?;
        let excess = "DELETE FROM pages WHERE id <= (SELECT id FROM pages ORDER BY id DESC LIMIT 1 OFFSET ?)";
        self.0.run(excess, [MAX_PAGES])?;
        Ok(key)
    }

    /// Its rejected messages go too, as they would open the alert again if they were revived.
    pub fn close_page(&self, channel: &str, key: &str) -> Result<()> {
        self.0.run("DELETE FROM outbox WHERE (channel, ordering_key) = (?, ?)", [channel, key])?;
        self.0.run("DELETE FROM pages WHERE (channel, key) = (?, ?)", [channel, key])?;
        Ok(())
    }
}
