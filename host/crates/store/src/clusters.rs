//! Unexplained lines on their way to a cluster, and the clusters.

use std::collections::HashMap;

use anyhow::Result;
use picket_core::finding::Finding;
use picket_core::time::Millis;
use picket_engine::learning::{Cluster, Sighting};
use rusqlite::{Connection, Params};

use super::{Store, Transaction, from_json, from_queued_json, incidents, to_json, to_sql};

const MAX_WAITING: usize = 20_000;
/// Saving their clusters holds up the pipeline's next commit.
const TAKEN_AT_ONCE: u32 = 200;

/// Sightings that wait to be saved, with lines of one shape counted up.
#[derive(Default)]
pub struct Sightings {
    unsaved: Vec<Sighting>,
    /// The pack, rule and key of each.
    findings: Vec<[String; 3]>,
    positions: HashMap<(String, Vec<u8>), usize>,
    shed: u64,
}

impl Sightings {
    pub fn add(&mut self, target: &str, finding: &Finding, now: Millis) {
        let sighting = finding.fallback.then(|| Sighting::of(target, finding, now));
        let Some(sighting) = sighting.flatten() else { return };
        // Anything coarser would hide from the miner the variants that a draft has to cover.
        let mut shape = sighting.text.replace(|it: char| it.is_ascii_digit(), "0").into_bytes();
        shape.dedup_by(|next, last| (*next, *last) == (b'0', b'0'));
        let identity = (target.to_owned(), shape);
        if let Some(&position) = self.positions.get(&identity) {
            self.unsaved[position].count += 1;
        } else if self.unsaved.len() == MAX_WAITING {
            self.shed += 1;
        } else {
            self.findings
                .push([&finding.pack, &finding.rule, &finding.incident_key()].map(String::clone));
            self.positions.insert(identity, self.unsaved.len());
            self.unsaved.push(sighting);
        }
    }
}

/// Gives how many lines were shed for lack of room.
pub fn save(connection: &Connection, sightings: &Sightings) -> Result<u64> {
    if sightings.unsaved.is_empty() {
        return Ok(0);
    }
    let waiting: u32 =
        connection.query_one("SELECT count(*) FROM sightings", [], |row| row.get(0))?;
    let room = MAX_WAITING.saturating_sub(waiting as usize).min(sightings.unsaved.len());
    let (kept, shed) = sightings.unsaved.split_at(room);
    let mut insert = connection.prepare_cached("INSERT INTO sightings VALUES (NULL, ?)")?;
    for (sighting, finding) in kept.iter().zip(&sightings.findings) {
        let incident = incidents::latest_id(connection, &sighting.target, finding)?;
        insert.execute([to_json(&Sighting { incident, ..sighting.clone() })])?;
    }
    Ok(sightings.shed + shed.iter().map(|sighting| sighting.count).sum::<u64>())
}

impl Store {
    /// They stay until [`Transaction::remove_sightings`]. None stands for a damaged one.
    pub fn oldest_sightings(&self) -> Result<Vec<Option<Sighting>>> {
        let sql = "SELECT sighting FROM sightings ORDER BY id LIMIT ?";
        let mut query = self.connection.prepare_cached(sql)?;
        query
            .query_and_then([TAKEN_AT_ONCE], |row| Ok(from_queued_json(row, "sighting")))?
            .collect()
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
        self.0.execute(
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
        let [id, count, last_seen] = [cluster.id, cluster.count, cluster.latest.time].map(to_sql);
        let mut replace =
            self.0.prepare_cached("REPLACE INTO clusters VALUES (?, ?, ?, ?, ?, ?, ?)")?;
        replace.execute((
            id,
            cluster.severity as u8,
            count,
            last_seen,
            from,
            until,
            to_json(cluster),
        ))?;
        Ok(())
    }

    pub fn link_incident(&self, incident: i64, cluster: u64) -> Result<()> {
        let mut update = self.0.prepare_cached("UPDATE incidents SET cluster = ? WHERE id = ?")?;
        update.execute([to_sql(cluster), incident])?;
        Ok(())
    }

    pub fn remove_cluster(&self, id: u64) -> Result<()> {
        self.0.execute("UPDATE incidents SET cluster = NULL WHERE cluster = ?", [to_sql(id)])?;
        self.0.execute("DELETE FROM clusters WHERE id = ?", [to_sql(id)])?;
        Ok(())
    }
}

fn select(
    connection: &Connection,
    condition: &'static str,
    values: impl Params,
) -> Result<Vec<Cluster>> {
    let mut query =
        connection.prepare_cached(&format!("SELECT record FROM clusters WHERE {condition}"))?;
    query.query_and_then(values, |row| from_json(row, "record"))?.collect()
}
