//! Unexplained lines on their way to a cluster, and the clusters.

use anyhow::Result;
use picket_core::redact::Redactor;
use picket_core::time::Millis;
use picket_engine::learning::{Cluster, Sighted, Sighting, Sightings};
use rusqlite::{Connection, Params, params};

use crate::rows::{from_json, from_queued_json, to_json};
use crate::sql::{Sql, to_sql};
use crate::{Store, Transaction, incidents};

/// Saving their clusters holds up the pipeline's next commit.
const TAKEN_AT_ONCE: u32 = 200;

/// Gives how many lines were shed for lack of room.
pub fn save(connection: &Connection, sightings: &Sightings, redactor: &Redactor) -> Result<u64> {
    if sightings.is_empty() {
        return Ok(0);
    }
    let waiting: u32 = connection.value("SELECT count(*) FROM sightings", [])?;
    let (admitted, shed) = sightings.admit(waiting as usize);
    for Sighted { sighting, incident } in admitted {
        let mut sighting =
            Sighting { incident: incidents::latest_id(connection, incident)?, ..sighting.clone() };
        redactor.mask_each(sighting.trace.iter_mut().chain([&mut sighting.text]));
        connection.run("INSERT INTO sightings VALUES (NULL, ?)", [to_json(&sighting)])?;
    }
    Ok(shed)
}

impl Store {
    /// They stay until [`Transaction::remove_sightings`]. None stands for a damaged one.
    pub fn oldest_sightings(&self) -> Result<Vec<Option<Sighting>>> {
        let sql = "SELECT sighting FROM sightings ORDER BY id LIMIT ?";
        self.connection.all(sql, [TAKEN_AT_ONCE], |row| Ok(from_queued_json(row, "sighting")))
    }

    pub fn cluster(&self, id: u64) -> Result<Option<Cluster>> {
        Transaction(&self.connection).cluster(id)
    }

    /// Newest first, from just below the id `before`.
    pub fn clusters(&self, before: Option<u64>, limit: u32) -> Result<Vec<Cluster>> {
        select(
            &self.connection,
            "id < ? ORDER BY id DESC LIMIT ?",
            (to_sql(before.unwrap_or(u64::MAX)), limit),
        )
    }

    pub fn clusters_by_last_seen(&self) -> Result<Vec<Cluster>> {
        select(&self.connection, "true ORDER BY last_seen", [])
    }

    /// Those last seen before one time, or with examples from before the other.
    pub fn aged_clusters(
        &self,
        seen_before: Millis,
        examples_before: Millis,
    ) -> Result<Vec<Cluster>> {
        let condition = "last_seen < ? OR (record ->> '$.examples_since' < ?
            AND json_array_length(record, '$.examples') > 0)";
        select(&self.connection, condition, [to_sql(seen_before), to_sql(examples_before)])
    }

    /// The worst, and then the commonest.
    pub fn next_cluster_to_ask(&self, now: Millis) -> Result<Option<Cluster>> {
        let condition =
            "due_until > ?1 AND due_from <= ?1 ORDER BY severity DESC, count DESC LIMIT 1";
        Ok(select(&self.connection, condition, [to_sql(now)])?.pop())
    }
}

impl Transaction<'_> {
    /// Removes the oldest.
    pub fn remove_sightings(&self, count: usize) -> Result<()> {
        self.0.run(
            "DELETE FROM sightings WHERE id IN (SELECT id FROM sightings ORDER BY id LIMIT ?)",
            [count as i64],
        )?;
        Ok(())
    }

    pub fn cluster(&self, id: u64) -> Result<Option<Cluster>> {
        Ok(select(self.0, "id = ?", [to_sql(id)])?.pop())
    }

    pub fn save_cluster(&self, cluster: &Cluster) -> Result<()> {
        let (from, until) =
            cluster.due().map(|(from, until)| (to_sql(from), to_sql(until))).unzip();
        self.0.run(
            "REPLACE INTO clusters VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![
                to_sql(cluster.id),
                cluster.severity as u8,
                to_sql(cluster.count),
                to_sql(cluster.latest.time),
                from,
                until,
                to_json(cluster)
            ],
        )?;
        Ok(())
    }

    pub fn link_incident(&self, incident: i64, cluster: u64) -> Result<()> {
        let sql = "UPDATE incidents SET cluster = ? WHERE id = ?";
        self.0.run(sql, [to_sql(cluster), incident])?;
        Ok(())
    }

    pub fn remove_cluster(&self, id: u64) -> Result<()> {
        self.0.run("UPDATE incidents SET cluster = NULL WHERE cluster = ?", [to_sql(id)])?;
        self.0.run("DELETE FROM clusters WHERE id = ?", [to_sql(id)])?;
        Ok(())
    }
}

fn select(
    connection: &Connection,
    condition: &'static str,
    values: impl Params,
) -> Result<Vec<Cluster>> {
    let sql = format!("SELECT record FROM clusters WHERE {condition}");
    connection.all(&sql, values, |row| from_json(row, "record"))
}
