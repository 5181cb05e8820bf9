//! Incidents, for those who read them. `picket_core::incident` decides what becomes of them.

use anyhow::Result;
use picket_core::finding::Severity;
use picket_core::incident::{
    Disposition, Findings, Handling, Incident, IncidentKey, IncidentState, Lifecycle, Silence,
    TargetState,
};
use picket_core::principal::Principal;
use picket_core::rights::Targets;
use picket_core::shedding::{self, KeptIncident, MAX_INCIDENTS};
use picket_core::time::Millis;
use rusqlite::{Connection, Params, Row};

use crate::rows::{Stored, from_json};
use crate::sql::{Sql, list, names_of, only_column, optional_unsigned, severity, to_sql, unsigned};
use crate::{Store, Writer};

/// What is left out narrows nothing.
#[derive(Clone, Copy)]
pub struct IncidentFilter<'a> {
    pub targets: &'a Targets,
    pub state: Option<IncidentState>,
    pub at_least: Severity,
    /// `RULE` in any pack, or `PACK/RULE`.
    pub rule: Option<&'a str>,
    /// Only those with lower ids.
    pub before: Option<i64>,
    pub is_resolved: Option<bool>,
    /// Only those that were seen, or still open, at this time or later.
    pub since: Option<Millis>,
    pub caused_by: Option<i64>,
    pub with_consequences: bool,
}

/// Enough of an incident to put it in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IncidentPlace {
    pub last_seen: Millis,
    pub id: i64,
}

/// Enough of one that has not ended to tell how much it matters.
pub struct OpenIncident {
    pub place: IncidentPlace,
    pub target: String,
    pub severity: Severity,
    pub is_consequence: bool,
    /// It is acknowledged, silenced or muted.
    pub is_handled: bool,
    /// It is flapping, and is well at the moment.
    pub is_clear: bool,
}

/// How many incidents of a target and a severity have not ended. Consequences are not counted.
pub struct UnresolvedCount {
    pub target: String,
    pub severity: Severity,
    pub count: u32,
    /// Those of them that are silenced or muted.
    pub silenced: u32,
}

impl IncidentFilter<'_> {
    pub const ALL: Self = Self {
        targets: &Targets::All,
        state: None,
        at_least: Severity::Info,
        rule: None,
        before: None,
        is_resolved: None,
        since: None,
        caused_by: None,
        with_consequences: true,
    };
}

impl Store {
    /// Newest first, from just below the id `before`.
    pub fn incidents(
        &self,
        target: Option<&str>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Incident>> {
        let targets = &target.map_or(Targets::All, Targets::one);
        let filter = IncidentFilter { targets, before, ..IncidentFilter::ALL };
        self.incidents_matching(&filter, limit, 0)
    }

    /// Newest first. Their states are judged as of `now`.
    pub fn incidents_matching(
        &self,
        filter: &IncidentFilter,
        limit: u32,
        now: Millis,
    ) -> Result<Vec<Incident>> {
        self.select_matching("*", filter, limit, now, read)
    }

    /// Of all that match, newest first.
    pub fn incident_places(
        &self,
        filter: &IncidentFilter,
        now: Millis,
    ) -> Result<Vec<IncidentPlace>> {
        self.select_matching("id, last_seen", filter, u32::MAX, now, place)
    }

    fn select_matching<T>(
        &self,
        columns: &'static str,
        filter: &IncidentFilter,
        limit: u32,
        now: Millis,
        read: fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let sql = format!(
            "SELECT {columns} FROM incidents
             WHERE (?1 IS NULL OR target IN (SELECT value FROM json_each(?1))) AND id < ?2
             AND severity >= ?3 AND (?4 IS NULL OR (resolution IS NOT NULL) = ?4)
             AND (?5 IS NULL OR resolution IS NULL OR last_seen >= ?5 OR resolved_at >= ?5)
             AND (?6 IS NULL OR caused_by = ?6) AND (?7 OR caused_by IS NULL)
             AND (?8 IS NULL OR ?8 IN (rule, pack || '/' || rule))
             AND (?9 IS NULL OR ?9 = CASE
                 WHEN resolution IS NOT NULL THEN 'resolved'
                 WHEN muted OR silenced_until > ?10 THEN 'silenced'
                 WHEN acknowledged_by IS NOT NULL THEN 'acknowledged'
                 ELSE 'open' END)
             ORDER BY id DESC LIMIT ?11"
        );
        let values = (
            names_of(filter.targets),
            filter.before.unwrap_or(i64::MAX),
            filter.at_least as u8,
            filter.is_resolved,
            filter.since.map(to_sql),
            filter.caused_by,
            filter.with_consequences,
            filter.rule,
            filter.state.map(IncidentState::name),
            to_sql(now),
            limit,
        );
        self.connection.all(&sql, values, read)
    }

    /// `may_fit` is given all of its stored text, in which findings are JSON. That spares parsing
    /// an incident that cannot have what is looked for.
    pub fn incident_if(&self, id: i64, may_fit: impl Fn(&str) -> bool) -> Result<Option<Incident>> {
        let sql =
            "SELECT concat_ws(' ', target, pack || '/' || rule, first, worst, latest, scale, course)
            FROM incidents WHERE id = ?";
        let fits =
            self.connection.first(sql, [id], |row| Ok(may_fit(row.get_ref(0)?.as_str()?)))?;
        if fits == Some(true) { self.incident(id) } else { Ok(None) }
    }

    pub fn open_incidents(&self, targets: &Targets, now: Millis) -> Result<Vec<OpenIncident>> {
        let sql = "SELECT id, last_seen, target, severity, caused_by IS NOT NULL,
                muted OR silenced_until > ?2 OR acknowledged_by IS NOT NULL,
                iif(json_valid(course), course ->> '$.flapping.recovered', NULL) IS NOT NULL
            FROM incidents INDEXED BY incidents_open
            WHERE resolution IS NULL AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))";
        self.connection.all(sql, (names_of(targets), to_sql(now)), |row| {
            Ok(OpenIncident {
                place: place(row)?,
                target: row.get(2)?,
                severity: severity(row)?,
                is_consequence: row.get(4)?,
                is_handled: row.get(5)?,
                is_clear: row.get(6)?,
            })
        })
    }

    /// For each target and severity that has any.
    pub fn unresolved_counts(&self, now: Millis) -> Result<Vec<UnresolvedCount>> {
        let sql = "SELECT target, severity, count(*) AS count, sum(muted OR silenced_until > ?) AS silenced
            FROM incidents INDEXED BY incidents_open WHERE resolution IS NULL AND caused_by IS NULL GROUP BY 1, 2";
        self.connection.all(sql, [to_sql(now)], |row| {
            Ok(UnresolvedCount {
                target: row.get("target")?,
                severity: severity(row)?,
                count: row.get("count")?,
                silenced: row.get("silenced")?,
            })
        })
    }

    /// Of those that are neither silenced nor consequences.
    pub fn worst_open(&self, targets: &Targets, limit: u32, now: Millis) -> Result<Vec<Incident>> {
        let sql = "SELECT * FROM incidents INDEXED BY incidents_open
            WHERE resolution IS NULL AND caused_by IS NULL AND NOT muted AND silenced_until <= ?2
            AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
            ORDER BY severity DESC, last_seen DESC, id DESC LIMIT ?3";
        self.readable(sql, (names_of(targets), to_sql(now), limit))
    }

    /// The latest first, with no consequences.
    pub fn lately_ended(
        &self,
        targets: &Targets,
        since: Millis,
        limit: u32,
    ) -> Result<Vec<Incident>> {
        let sql = "SELECT * FROM incidents WHERE resolved_at >= ?2 AND caused_by IS NULL
            AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
            ORDER BY resolved_at DESC, id DESC LIMIT ?3";
        self.readable(sql, (names_of(targets), to_sql(since), limit))
    }

    pub fn worst_consequences(&self, id: i64, limit: u32) -> Result<Vec<Incident>> {
        let sql = "SELECT * FROM incidents WHERE caused_by = ?
            ORDER BY resolution IS NOT NULL, severity DESC, last_seen DESC, id DESC LIMIT ?";
        self.readable(sql, (id, limit))
    }

    pub fn count_consequences(&self, id: i64) -> Result<u32> {
        self.connection.value("SELECT count(*) FROM incidents WHERE caused_by = ?", [id])
    }

    /// A damaged row is passed over, so that it cannot take the whole status with it.
    pub(crate) fn readable(&self, sql: &str, values: impl Params) -> Result<Vec<Incident>> {
        let rows = self.connection.all(sql, values, |row| Ok(read(row).ok()))?;
        Ok(rows.into_iter().flatten().collect())
    }

    /// Of the rules that have a silenced incident on the target.
    pub fn silenced_titles(&self, target: &str, now: Millis) -> Result<Vec<String>> {
        let sql =
            "SELECT * FROM incidents WHERE target = ? AND silenced_until > ? GROUP BY pack, rule";
        let silenced = self.connection.all(sql, (target, to_sql(now)), read)?;
        Ok(silenced.iter().map(|incident| incident.worst().title.clone()).collect())
    }

    pub fn incident(&self, id: i64) -> Result<Option<Incident>> {
        self.connection.first("SELECT * FROM incidents WHERE id = ?", [id], read)
    }

    /// When an incident or a target next needs a review.
    pub fn next_review(&self) -> Result<Option<Millis>> {
        let sql = "SELECT min(review_at) AS time FROM incidents WHERE review_at IS NOT NULL";
        let incidents = self.connection.one(sql, [], |row| optional_unsigned(row, "time"))?;
        let targets =
            self.connection.all("SELECT state FROM target_states WHERE unsettled", [], |row| {
                Ok(from_json::<TargetState>(row, "state")?.review_at())
            })?;
        Ok(targets.into_iter().flatten().chain(incidents).min())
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
        self.transaction(|transaction| Lifecycle::new(transaction, now).handle(id, handling, &by))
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
        let kept = connection.all(
            "SELECT id, severity, last_seen, resolution IS NULL AS open FROM incidents",
            [],
            |row| {
                Ok(KeptIncident {
                    id: only_column(row)?,
                    is_open: row.get("open")?,
                    severity: severity(row)?,
                    last_seen: unsigned(row, "last_seen")?,
                })
            },
        )?;
        let shed = list(&shedding::incidents_to_shed(kept, MAX_INCIDENTS));
        connection
            .run("DELETE FROM incidents WHERE id IN (SELECT value FROM json_each(?))", [shed])?;
    }
    Ok(())
}

/// The row starts with `id` and `last_seen`.
fn place(row: &Row) -> Result<IncidentPlace> {
    Ok(IncidentPlace { id: row.get(0)?, last_seen: row.get::<_, i64>(1)? as Millis })
}

pub fn read(row: &Row) -> Result<Incident> {
    let findings = Findings {
        first: from_json(row, "first")?,
        worst: from_json(row, "worst")?,
        latest: from_json(row, "latest")?,
    };
    read_with(row, findings)
}

pub fn read_with(row: &Row, findings: Findings) -> Result<Incident> {
    Ok(Incident {
        id: row.get("id")?,
        target: row.get("target")?,
        key: row.get("key")?,
        severity: severity(row)?,
        count: unsigned(row, "count")?,
        first_seen: unsigned(row, "first_seen")?,
        last_seen: unsigned(row, "last_seen")?,
        findings,
        scale: or_default(row, "scale"),
        cluster: optional_unsigned(row, "cluster")?,
        caused_by: row.get("caused_by")?,
        disposition: disposition(row)?,
        attention: or_default(row, "attention"),
        course: or_default(row, "course"),
        review_at: optional_unsigned(row, "review_at")?,
    })
}

/// For a column that may be NULL, and whose loss costs at most a repeated notice.
fn or_default<T: Stored + Default>(row: &Row, column: &str) -> T {
    from_json::<Option<T>>(row, column).ok().flatten().unwrap_or_default()
}

fn disposition(row: &Row) -> Result<Disposition> {
    let until = unsigned(row, "silenced_until")?;
    let silenced_by: Option<Principal> = from_json(row, "silenced_by")?;
    Ok(Disposition {
        acknowledged_by: from_json(row, "acknowledged_by")?,
        silence: silenced_by.map(|by| Silence { until, by }),
        is_muted: row.get("muted")?,
        resolution: from_json(row, "resolution")?,
        resolved_at: optional_unsigned(row, "resolved_at")?,
    })
}
