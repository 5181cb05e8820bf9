//! What a digest is made of, and how far each channel's digests have come.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use picket_core::digest::{Digest, DigestMark, IncidentInPeriod};
use picket_core::time::{MINUTE, Millis};

use crate::sql::{Sql, optional_unsigned, to_sql, unsigned};
use crate::{Store, Transaction, incidents, ledger};

impl Store {
    /// By channel.
    pub fn digest_marks(&self) -> Result<BTreeMap<String, DigestMark>> {
        let marks = self.connection.all("SELECT * FROM digests", [], |row| {
            let since = unsigned(row, "since")?;
            let scheduled = optional_unsigned(row, "scheduled")?;
            Ok((row.get("channel")?, DigestMark { since, scheduled }))
        })?;
        Ok(marks.into_iter().collect())
    }

    /// A damaged row is left out, so that it cannot stop every digest.
    pub fn digest(&self, period: Range<Millis>, covers: impl Fn(&str) -> bool) -> Result<Digest> {
        let start = to_sql(period.start);
        let first_minute = to_sql(period.start - period.start % MINUTE);
        let mut digest = Digest::new(period);
        let sql = "SELECT *,
                first_seen >= ?1 AND NOT EXISTS (
                    SELECT 1 FROM incidents AS earlier
                    WHERE (earlier.target, earlier.pack, earlier.rule) = (this.target, this.pack, this.rule)
                    AND earlier.key IS this.key AND earlier.id < this.id
                ) AS is_new,
                iif(first_seen >= ?1, count, (
                    SELECT coalesce(sum(counts.count), 0) FROM counts WHERE incident = this.id AND minute >= ?2
                )) AS in_period
            FROM incidents AS this
            WHERE resolution IS NULL OR last_seen >= ?1 OR resolved_at >= ?1 ORDER BY id";
        self.connection.scan(sql, [start, first_minute], |row| {
            if covers(row.get_ref("target")?.as_str()?)
                && let Ok(incident) = incidents::read(row)
            {
                let is_new = row.get("is_new")?;
                let count = unsigned(row, "in_period")?;
                digest.add_incident(IncidentInPeriod { incident, is_new, count });
            }
            Ok(true)
        })?;
        let sql = "SELECT id, target, record FROM actions WHERE open OR updated >= ?";
        self.connection.scan(sql, [start], |row| {
            if covers(row.get_ref("target")?.as_str()?)
                && let Ok(action) = ledger::read(row)
            {
                digest.add_action(&action);
            }
            Ok(true)
        })?;
        Ok(digest)
    }
}

impl Transaction<'_> {
    pub fn save_digest_mark(&self, channel: &str, mark: DigestMark) -> Result<()> {
        let values = (channel, to_sql(mark.since), mark.scheduled.map(to_sql));
        self.0.run("REPLACE INTO digests VALUES (?, ?, ?)", values).map(drop)
    }

    pub fn remove_digest_mark(&self, channel: &str) -> Result<()> {
        self.0.run("DELETE FROM digests WHERE channel = ?", [channel]).map(drop)
    }
}
