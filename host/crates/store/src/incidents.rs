//! Loads and saves incidents. `picket_core::incident` decides what becomes of them.

use anyhow::Result;
use picket_core::finding::{Finding, Severity};
use picket_core::incident::{
    Disposition, Handling, Incident, IncidentKey, IncidentState, IncidentTable, Silence,
};
use picket_core::notice::{Cause, Notice};
use picket_core::principal::Principal;
use picket_core::shedding::{self, KeptIncident, MAX_INCIDENTS};
use picket_core::time::Millis;
use rusqlite::{Connection, Row, params};

use crate::events::{self, EventKind};
use crate::rows::{from_json, to_json};
use crate::sql::{Sql, list, only_column, optional_unsigned, severity, to_sql, unsigned};
use crate::transaction::in_transaction;
use crate::{Durability, Store, Transaction, Writer, counts, notices};

/// What is left out narrows nothing.
pub struct IncidentFilter<'a> {
    pub target: Option<&'a str>,
    pub state: Option<IncidentState>,
    pub at_least: Severity,
    /// Only those with lower ids.
    pub before: Option<i64>,
}

impl Store {
    /// Newest first, from just below the id `before`.
    pub fn incidents(
        &self,
        target: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Incident>> {
        let filter = IncidentFilter { target, state: None, at_least: Severity::Info, before };
        self.incidents_matching(&filter, limit, 0)
    }

    /// Newest first. Their states are judged as of `now`.
    pub fn incidents_matching(
        &self,
        filter: &IncidentFilter,
        limit: u32,
        now: Millis,
    ) -> Result<Vec<Incident>> {
        let sql = "SELECT * FROM incidents WHERE (?1 IS NULL OR target = ?1) AND id < ?2
                   AND severity >= ?3 ORDER BY id DESC";
        let values = (filter.target, filter.before.unwrap_or(i64::MAX), filter.at_least as u8);
        let mut found = Vec::new();
        self.connection.scan(sql, values, |row| {
            if found.len() == limit as usize {
                return Ok(false);
            }
            let state = disposition(row)?.state(now);
            if filter.state.is_none_or(|wanted| wanted == state) {
                found.push(read(row)?);
            }
            Ok(true)
        })?;
        Ok(found)
    }

    /// For each target and severity that has any.
    pub fn unresolved_counts(&self) -> Result<Vec<(String, Severity, u32)>> {
        let sql = "SELECT target, severity, count(*) FROM incidents WHERE resolution IS NULL GROUP BY 1, 2";
        self.connection.all(sql, [], |row| Ok((row.get(0)?, severity(row)?, row.get(2)?)))
    }

    /// Of the rules that have a silenced incident on the target.
    pub fn silenced_titles(&self, target: &str, now: Millis) -> Result<Vec<String>> {
        let sql = "SELECT * FROM incidents WHERE target = ? AND silenced_by IS NOT NULL";
        let incidents = self.connection.all(sql, [target], read)?.into_iter();
        let silenced = incidents.filter(|incident| incident.disposition.is_silenced(now));
        Ok(silenced.map(|incident| incident.latest.title).collect())
    }

    pub fn incident(&self, id: i64) -> Result<Option<Incident>> {
        by_id(&self.connection, id)
    }
}

impl Writer {
    /// Gives the incident as it then is.
    pub fn handle_incident(
        &self,
        id: i64,
        handling: Handling,
        by: Principal,
        now: Millis,
    ) -> Result<Option<Incident>> {
        let kind = match handling {
            Handling::Acknowledge => EventKind::IncidentAcknowledged,
            Handling::SilenceUntil(_) => EventKind::IncidentSilenced,
            Handling::Resolve => EventKind::IncidentResolved,
        };
        let handle = |&Transaction(connection): &Transaction| {
            let Some(mut incident) = by_id(connection, id)? else { return Ok(None) };
            if incident.handle(handling, by.clone()) {
                save(connection, &mut incident)?;
                events::write(connection, kind, id, Some(&by), now)?;
            }
            Ok(Some(incident))
        };
        self.write(Durability::Full, |connection| in_transaction(connection, handle))
    }
}

impl IncidentTable for Transaction<'_> {
    fn find_unresolved(
        &self,
        key: &IncidentKey,
        stand_in: &Finding,
        is_wanted: impl Fn(&Incident) -> bool,
    ) -> Result<Option<Incident>> {
        let sql = "SELECT * FROM incidents WHERE (target, pack, rule) = (?, ?, ?) AND key IS ?
                   AND resolution IS NULL ORDER BY last_seen DESC";
        let mut found = None;
        self.0.scan(sql, (&key.target, &key.pack, &key.rule, &key.key), |row| {
            let latest = from_json(row, "latest").unwrap_or_else(|_| stand_in.clone());
            found = Some(read_with(row, latest)?).filter(&is_wanted);
            Ok(found.is_none())
        })?;
        Ok(found)
    }

    fn count_unresolved(&self, rule: &IncidentKey, seen_since: Millis) -> Result<u32> {
        let sql = "SELECT count(*) FROM incidents WHERE (target, pack, rule) = (?, ?, ?)
                   AND last_seen >= ? AND resolution IS NULL";
        self.0.value(sql, (&rule.target, &rule.pack, &rule.rule, to_sql(seen_since)))
    }

    fn save_incident(&self, incident: &mut Incident, gained: u64) -> Result<()> {
        let kind =
            if incident.id == 0 { EventKind::IncidentOpened } else { EventKind::IncidentRecurred };
        save(self.0, incident)?;
        counts::add(self.0, incident.id, gained, incident.last_seen)?;
        events::write(self.0, kind, incident.id, None, incident.last_seen)
    }

    fn queue_notice(&self, cause: &Cause, notice: &Notice, now: Millis) -> Result<()> {
        notices::queue(self.0, cause, notice, now)
    }
}

/// The newest under this key.
pub fn latest_id(connection: &Connection, key: &IncidentKey) -> Result<Option<i64>> {
    let sql = "SELECT max(id) FROM incidents WHERE (target, pack, rule, key) = (?, ?, ?, ?)";
    connection.value(sql, (&key.target, &key.pack, &key.rule, &key.key))
}

pub fn prune(connection: &Connection, seen_before: Millis) -> Result<()> {
    connection.run("DELETE FROM incidents WHERE last_seen < ?", [to_sql(seen_before)])?;
    if connection.value::<u32>("SELECT count(*) FROM incidents", [])? as usize > MAX_INCIDENTS {
        let kept = connection.all("SELECT id, severity, last_seen FROM incidents", [], |row| {
            Ok(KeptIncident {
                id: only_column(row)?,
                severity: severity(row)?,
                last_seen: unsigned(row, "last_seen")?,
            })
        })?;
        let shed = list(&shedding::incidents_to_shed(kept, MAX_INCIDENTS));
        connection
            .run("DELETE FROM incidents WHERE id IN (SELECT value FROM json_each(?))", [shed])?;
    }
    Ok(())
}

fn by_id(connection: &Connection, id: i64) -> Result<Option<Incident>> {
    connection.first("SELECT * FROM incidents WHERE id = ?", [id], read)
}

fn save(connection: &Connection, incident: &mut Incident) -> Result<()> {
    let Disposition { acknowledged_by, silence, resolution } = &incident.disposition;
    connection.run(
        "INSERT INTO incidents (id, target, pack, rule, key, first_seen, severity, count, last_seen,
             latest, attention, acknowledged_by, silenced_until, silenced_by, resolution)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
         ON CONFLICT DO UPDATE SET (severity, count, last_seen, latest, attention, acknowledged_by,
             silenced_until, silenced_by, resolution) = (?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)",
        params![
            (incident.id != 0).then_some(incident.id),
            incident.target,
            incident.latest.pack,
            incident.latest.rule,
            incident.key,
            to_sql(incident.first_seen),
            incident.severity as u8,
            to_sql(incident.count),
            to_sql(incident.last_seen),
            to_json(&incident.latest),
            to_json(&incident.attention),
            acknowledged_by.as_ref().map(to_json),
            silence.as_ref().map_or(0, |silence| to_sql(silence.until)),
            silence.as_ref().map(|silence| to_json(&silence.by)),
            resolution.as_ref().map(to_json),
        ],
    )?;
    if incident.id == 0 {
        incident.id = connection.last_insert_rowid();
    }
    Ok(())
}

pub fn read(row: &Row) -> Result<Incident> {
    read_with(row, from_json(row, "latest")?)
}

fn read_with(row: &Row, latest: Finding) -> Result<Incident> {
    Ok(Incident {
        id: row.get("id")?,
        target: row.get("target")?,
        key: row.get("key")?,
        severity: severity(row)?,
        count: unsigned(row, "count")?,
        first_seen: unsigned(row, "first_seen")?,
        last_seen: unsigned(row, "last_seen")?,
        latest,
        cluster: optional_unsigned(row, "cluster")?,
        disposition: disposition(row)?,
        attention: from_json(row, "attention")?,
    })
}

fn disposition(row: &Row) -> Result<Disposition> {
    let until = unsigned(row, "silenced_until")?;
    let silenced_by: Option<Principal> = from_json(row, "silenced_by")?;
    Ok(Disposition {
        acknowledged_by: from_json(row, "acknowledged_by")?,
        silence: silenced_by.map(|by| Silence { until, by }),
        resolution: from_json(row, "resolution")?,
    })
}
