//! Folds findings into incidents: one for each target, pack, rule and key.

use std::collections::hash_map::{Entry, HashMap};

use anyhow::Result;
use picket_core::finding::{Finding, Severity};
use picket_core::time::Millis;
use rusqlite::{Connection, OptionalExtension, Row, named_params};

use super::attention::Attention;
use super::{Match, Store, Tally, attention, counts, from_json, to_json, to_sql};

/// After this long with no finding an incident is over, and the next finding opens another.
const OVER_AFTER: Millis = 24 * 60 * 60 * 1000;
/// Going on at once, for one rule on one target. Further keys share an incident, so that a
/// noisy rule cannot push the others' incidents out.
const MAX_PER_RULE: i64 = 1000;
const MAX_KEPT: i64 = 20_000;

pub const INCIDENT_STATES: [&str; 4] = ["open", "acknowledged", "silenced", "resolved"];

pub struct Incident {
    pub id: i64,
    pub target: String,
    /// None if it gathers the keys beyond its rule's limit.
    pub key: Option<String>,
    pub severity: Severity,
    pub count: u64,
    pub first_seen: Millis,
    pub last_seen: Millis,
    pub latest: Finding,
    pub cluster: Option<u64>,
    pub resolved: bool,
    pub silenced_until: Millis,
    pub attention: Attention,
}

impl Incident {
    /// One of [`INCIDENT_STATES`].
    pub fn state(&self, now: Millis) -> &'static str {
        match self.attention.acknowledged {
            _ if self.resolved => "resolved",
            _ if self.silenced_until > now => "silenced",
            true => "acknowledged",
            false => "open",
        }
    }
}

impl Store {
    /// Newest first, from just below the id `before`.
    pub fn incidents(
        &self,
        target: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Incident>> {
        self.incidents_in_state(target, None, Severity::Info, before, limit)
    }

    /// Likewise, but only those that are in this state at this time, and this severe.
    pub fn incidents_in_state(
        &self,
        target: Option<&str>,
        state: Option<(&str, Millis)>,
        at_least: Severity,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Incident>> {
        let mut query = self.connection.prepare_cached(
            "SELECT * FROM incidents WHERE (?1 IS NULL OR target = ?1) AND id < ?2 AND severity >= ?6
             AND (?4 IS NULL OR ?4 = CASE WHEN resolved THEN 'resolved' WHEN silenced_until > ?5 THEN 'silenced'
             WHEN attention ->> 'acknowledged' THEN 'acknowledged' ELSE 'open' END)
             ORDER BY id DESC LIMIT ?3",
        )?;
        let (state, now) = state.map(|(state, now)| (state, to_sql(now))).unzip();
        query
            .query_and_then(
                (target, before.unwrap_or(i64::MAX), limit, state, now, at_least as u8),
                read,
            )?
            .collect()
    }

    /// For each target and severity that has any.
    pub fn unresolved_counts(&self) -> Result<Vec<(String, Severity, u32)>> {
        let mut query = self.connection.prepare_cached(
            "SELECT target, severity, count(*) FROM incidents WHERE NOT resolved GROUP BY 1, 2",
        )?;
        let count = |row: &Row| Ok((row.get(0)?, severity(row)?, row.get(2)?));
        query.query_and_then([], count)?.collect()
    }

    /// Of the rules that have a silenced incident on the target.
    pub fn silenced_titles(&self, target: &str, now: Millis) -> Result<Vec<String>> {
        let mut query = self.connection.prepare_cached(
            "SELECT latest ->> 'title' FROM incidents WHERE target = ? AND silenced_until > ?",
        )?;
        Ok(query.query_map((target, to_sql(now)), |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn incident(&self, id: i64) -> Result<Option<Incident>> {
        by_id(&self.connection, id)
    }
}

/// Gives the incidents that this opened, and the tally's matches.
pub fn fold(connection: &Connection, tally: &Tally) -> Result<(Vec<Incident>, Vec<Match>)> {
    let (mut opened, mut ids) = (Vec::new(), Vec::new());
    // Counted once for each rule, as a flood of keys would otherwise count for every one.
    let mut of_rule = HashMap::new();
    for group in &tally.groups {
        let mut key = group.key.as_deref();
        let mut extended = extend(connection, group, key)?;
        if extended.is_none() {
            let count = match of_rule.entry((&group.target, &group.latest.pack, &group.latest.rule))
            {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(going_on(connection, group)?),
            };
            if *count >= MAX_PER_RULE {
                key = None;
                extended = extend(connection, group, key)?;
            }
            *count += i64::from(extended.is_none());
        }
        let id = match extended {
            Some(id) => id,
            None => opened.push_mut(open(connection, group, key)?).id,
        };
        counts::add(connection, id, group.count, group.last_seen)?;
        ids.push(id);
    }
    Ok((opened, tally.matches(&ids)))
}

fn open(connection: &Connection, group: &Incident, key: Option<&str>) -> Result<Incident> {
    let Incident { target, severity, count, first_seen, last_seen, latest, .. } = group;
    let (identity, times) =
        ((&latest.pack, &latest.rule), (to_sql(*first_seen), to_sql(*last_seen)));
    let id = connection
        .prepare_cached(
            "INSERT INTO incidents
                 (target, pack, rule, key, severity, count, first_seen, last_seen, latest)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?
        .insert((
            target,
            identity.0,
            identity.1,
            key,
            *severity as u8,
            *count as i64,
            times.0,
            times.1,
            to_json(latest),
        ))?;
    announce(connection, id, 0)
}

/// The newest with this pack, rule and key.
pub fn latest_id(
    connection: &Connection,
    target: &str,
    identity: &[String; 3],
) -> Result<Option<i64>> {
    let mut find = connection.prepare_cached(
        "SELECT max(id) FROM incidents WHERE (target, pack, rule, key) = (?, ?, ?, ?)",
    )?;
    Ok(find.query_one([target, &identity[0], &identity[1], &identity[2]], |row| row.get(0))?)
}

/// Adds the group to the incident that is going on under this key, if one is, and gives its id.
fn extend(connection: &Connection, group: &Incident, key: Option<&str>) -> Result<Option<i64>> {
    let mut find = connection.prepare_cached(
        "SELECT id, last_seen FROM incidents WHERE (target, pack, rule) = (?, ?, ?) AND key IS ?
         AND NOT resolved AND (last_seen > ? OR silenced_until > ?) ORDER BY last_seen DESC",
    )?;
    let (Finding { pack, rule, .. }, now) = (&group.latest, to_sql(group.first_seen));
    let identity = (&group.target, pack, rule, key, over_before(group), now);
    let found = find.query_row(identity, |row| <(i64, i64)>::try_from(row)).optional()?;
    let Some((id, last_seen)) = found else {
        return Ok(None);
    };
    let mut update = connection.prepare_cached(
        "UPDATE incidents SET severity = max(severity, :severity), count = count + :count,
         last_seen = :last_seen, latest = :latest WHERE id = :id",
    )?;
    update.execute(named_params! {
        ":id": id,
        ":severity": group.severity as u8,
        ":count": group.count as i64,
        ":last_seen": to_sql(group.last_seen),
        ":latest": to_json(&group.latest),
    })?;
    announce(connection, id, group.first_seen.saturating_sub(last_seen as Millis))?;
    Ok(Some(id))
}

fn announce(connection: &Connection, id: i64, quiet: Millis) -> Result<Incident> {
    let mut incident = by_id(connection, id)?.expect("it was just written");
    attention::consider(connection, &mut incident, quiet)?;
    Ok(incident)
}

fn going_on(connection: &Connection, group: &Incident) -> Result<i64> {
    let mut count = connection.prepare_cached(
        "SELECT count(*) FROM incidents WHERE (target, pack, rule) = (?, ?, ?) AND last_seen > ?
         AND NOT resolved",
    )?;
    let identity = (&group.target, &group.latest.pack, &group.latest.rule, over_before(group));
    Ok(count.query_row(identity, |row| row.get(0))?)
}

fn over_before(group: &Incident) -> i64 {
    to_sql(group.first_seen) - to_sql(OVER_AFTER)
}

/// Past the limit, the mildest and then the oldest go first.
pub fn prune(connection: &Connection, seen_before: Millis) -> Result<()> {
    connection.execute("DELETE FROM incidents WHERE last_seen < ?", [to_sql(seen_before)])?;
    connection.execute(
        "DELETE FROM incidents WHERE id IN
         (SELECT id FROM incidents ORDER BY severity DESC, last_seen DESC LIMIT -1 OFFSET ?)",
        [MAX_KEPT],
    )?;
    Ok(())
}

pub fn by_id(connection: &Connection, id: i64) -> Result<Option<Incident>> {
    connection
        .prepare_cached("SELECT * FROM incidents WHERE id = ?")?
        .query_and_then([id], read)?
        .next()
        .transpose()
}

fn read(row: &Row) -> Result<Incident> {
    let number = |column| anyhow::Ok(row.get::<_, i64>(column)? as u64);
    Ok(Incident {
        id: row.get("id")?,
        target: row.get("target")?,
        key: row.get("key")?,
        severity: severity(row)?,
        count: number("count")?,
        first_seen: number("first_seen")?,
        last_seen: number("last_seen")?,
        latest: from_json(row, "latest")?,
        cluster: row.get::<_, Option<i64>>("cluster")?.map(|id| id as u64),
        resolved: row.get("resolved")?,
        silenced_until: number("silenced_until")?,
        attention: from_json(row, "attention")?,
    })
}

fn severity(row: &Row) -> Result<Severity> {
    let known = Severity::ALL.get(row.get::<_, u32>("severity")? as usize);
    Ok(known.copied().unwrap_or(Severity::Critical))
}

#[cfg(test)]
mod tests;
