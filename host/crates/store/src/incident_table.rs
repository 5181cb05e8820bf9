//! The table through which an incident's lifecycle loads and saves.

use anyhow::Result;
use picket_core::finding::Finding;
use picket_core::incident::{
    Disposition, Due, Edit, Findings, Handling, Incident, IncidentKey, IncidentTable, Lifecycle,
    Mute, Resolution, Selection, TargetState,
};
use picket_core::notice::{Cause, Notice};
use picket_core::principal::Principal;
use picket_core::text::printable;
use picket_core::time::Millis;
use picket_core::timeline::Change;
use rusqlite::{Connection, Params, Row, named_params};

use crate::events::{self, EventKind};
use crate::incidents::read_with;
use crate::rows::{from_json, to_json};
use crate::sql::{Sql, only_column, severity, to_sql, unsigned};
use crate::{Transaction, counts, notices, targets, timeline};

const LAST_DUE: &str = "SELECT due_at AS time FROM incidents INDEXED BY incidents_by_due_at
    WHERE (pack, rule) = (?, ?) AND key IS ? AND (resolution IS NULL) = ? AND due_at IS NOT NULL
    AND target != ? ORDER BY due_at DESC LIMIT 1";
const LONGEST_DUE: &str =
    "SELECT due_since AS time FROM incidents INDEXED BY incidents_by_due_since
    WHERE (pack, rule) = (?, ?) AND key IS ? AND (resolution IS NULL) = ? AND due_since IS NOT NULL
    AND target != ? ORDER BY due_since LIMIT 1";
const IS_UNENDED: &str = "SELECT EXISTS (SELECT 1 FROM incidents INDEXED BY incidents_unended
    WHERE (pack, rule) = (?, ?) AND key IS ? AND unended_told_at = ? AND target != ?)";

impl IncidentTable for Transaction<'_> {
    fn incident(&self, id: i64) -> Result<Option<Incident>> {
        Ok(select(self.0, "id = ?", [id])?.pop())
    }

    fn newest(&self, key: &IncidentKey) -> Result<Option<Incident>> {
        let condition = "(target, pack, rule) = (?, ?, ?) AND key IS ? ORDER BY id DESC LIMIT 1";
        Ok(select(self.0, condition, (&key.target, &key.pack, &key.rule, &key.key))?.pop())
    }

    fn incidents(&self, selection: Selection) -> Result<Vec<Incident>> {
        let mut found = match selection {
            Selection::OpenOn { target } => {
                select(self.0, "target = ? AND resolution IS NULL", [target])
            }
            Selection::OpenWithKey { target, pack, rule, key } => {
                // The fallbacks that a finding stood for follow its key, after the character 31.
                let condition =
                    "(target, pack, rule) = (?1, ?2, ?3) AND key >= ?4 AND key < ?4 || char(32)
                    AND (key = ?4 OR key >= ?4 || char(31)) AND +resolution IS NULL";
                select(self.0, condition, [target, pack, rule, key])
            }
            Selection::About { target, subject } => select(
                self.0,
                "target = ? AND about = ? AND review_at IS NOT NULL",
                [target, subject],
            ),
            Selection::NewestOf { rule, limit } => {
                let condition = "id IN (SELECT id FROM incidents INDEXED BY incidents_open
                    WHERE (target, pack, rule) = (?, ?, ?) AND resolution IS NULL AND key IS NOT NULL
                    ORDER BY id DESC LIMIT ?)";
                select(self.0, condition, (&rule.target, &rule.pack, &rule.rule, limit))
            }
            Selection::QuietestOf { rule } => {
                let condition = "id = (SELECT id FROM incidents INDEXED BY incidents_open
                    WHERE (target, pack, rule) = (?, ?, ?) AND resolution IS NULL AND key IS NOT NULL
                    ORDER BY last_seen LIMIT 1)";
                select(self.0, condition, (&rule.target, &rule.pack, &rule.rule))
            }
            Selection::ListedUnder { id } => select(self.0, "caused_by = ?", [id]),
            Selection::AwaitingSummary { target } => {
                select(self.0, "target = ? AND awaits_summary", [target])
            }
        }?;
        found.sort_by_key(|incident| incident.id);
        Ok(found)
    }

    fn due_incidents(&self, now: Millis, limit: u32) -> Result<Vec<i64>> {
        let sql = "SELECT id, severity FROM incidents WHERE review_at <= ?1
            UNION SELECT id, severity FROM incidents WHERE last_seen > ?2 AND +review_at IS NOT NULL
            ORDER BY severity DESC, id LIMIT ?3";
        self.0.all(
            sql,
            (to_sql(now), to_sql(now + Lifecycle::<Self>::CLOCK_SLACK), limit),
            only_column,
        )
    }

    fn count_open(&self, rule: &IncidentKey) -> Result<u32> {
        let sql = "SELECT count(*) FROM incidents WHERE (target, pack, rule) = (?, ?, ?) AND resolution IS NULL";
        self.0.value(sql, (&rule.target, &rule.pack, &rule.rule))
    }

    fn due_elsewhere(&self, key: &IncidentKey, is_open: bool) -> Result<Option<Due>> {
        let first = |sql| {
            let values = (&key.pack, &key.rule, &key.key, is_open, &key.target);
            self.0.first(sql, values, |row| unsigned(row, "time"))
        };
        let Some(at) = first(LAST_DUE)? else { return Ok(None) };
        Ok(first(LONGEST_DUE)?.map(|since| Due { since, at }))
    }

    fn is_unended_elsewhere(&self, key: &IncidentKey, told_at: Millis) -> Result<bool> {
        self.0.value(IS_UNENDED, (&key.pack, &key.rule, &key.key, to_sql(told_at), &key.target))
    }

    fn save_incident(&self, incident: &mut Incident, edit: Edit) -> Result<()> {
        let is_new = incident.id == 0;
        if is_new {
            incident.id = insert(self.0, incident)?;
        }
        if let Edit::Found(_) = edit {
            update_findings(self.0, incident)?;
        }
        update_times(self.0, incident)?;
        update_the_rest(self.0, incident)?;
        let time = incident.review_at.unwrap_or(incident.last_seen);
        let event = |kind, by, time| events::write(self.0, kind, incident.id, by, time);
        match edit {
            Edit::Found(count) => {
                counts::add(self.0, incident.id, count, incident.last_seen)?;
                let kind =
                    if is_new { EventKind::IncidentOpened } else { EventKind::IncidentRecurred };
                event(kind, None, incident.last_seen)
            }
            Edit::Handled(Handling::SilenceUntil(_), by) => {
                event(EventKind::IncidentSilenced, Some(by), time)
            }
            Edit::Handled(Handling::Unacknowledge, by) => {
                event(EventKind::IncidentUnacknowledged, Some(by), time)
            }
            Edit::Handled(_, by) => event(EventKind::IncidentAcknowledged, Some(by), time),
            Edit::Ended => match &incident.disposition.resolution {
                Some(Resolution::Person(by)) => event(EventKind::IncidentResolved, Some(by), time),
                _ => event(EventKind::IncidentResolved, Some(&Principal::PICKET), time),
            },
            Edit::Reviewed => Ok(()),
        }
    }

    fn remove_incident(&self, id: i64) -> Result<()> {
        self.0.run("DELETE FROM incidents WHERE id = ?", [id]).map(drop)
    }

    fn target_state(&self, target: &str) -> Result<TargetState> {
        targets::state(self.0, target)
    }

    fn save_target_state(&self, target: &str, state: &TargetState) -> Result<()> {
        targets::save_state(self.0, target, state)
    }

    fn add_to_timeline(&self, change: &Change) -> Result<()> {
        timeline::add(self.0, change)
    }

    fn unsettled_targets(&self) -> Result<Vec<String>> {
        self.0.all("SELECT target FROM target_states WHERE unsettled", [], only_column)
    }

    fn mutes(&self, target: &str) -> Result<Vec<Mute>> {
        targets::mutes(self.0, "target = ?", [target])
    }

    fn queue_notice(&self, cause: &Cause, notice: &Notice, now: Millis) -> Result<()> {
        notices::queue(self.0, cause, notice, now)
    }
}

fn select(
    connection: &Connection,
    condition: &'static str,
    values: impl Params,
) -> Result<Vec<Incident>> {
    connection.all(&format!("SELECT * FROM incidents WHERE {condition}"), values, |row| {
        let finding = |column| {
            let warn = |error| tracing::warn!("{}", printable(&format!("{error:#}")));
            from_json::<Option<Finding>>(row, column).map_err(warn).ok().flatten()
        };
        let latest = finding("latest").map_or_else(|| damaged_finding(row), Ok)?;
        read_with(row, Findings { first: finding("first"), worst: finding("worst"), latest })
    })
}

fn damaged_finding(row: &Row) -> Result<Finding> {
    let summary = "Picket's record of this finding is damaged";
    Ok(Finding::bare(row.get("pack")?, row.get("rule")?, severity(row)?, summary.to_owned()))
}

fn insert(connection: &Connection, incident: &Incident) -> Result<i64> {
    let Incident { target, key, findings, .. } = incident;
    let sql = "INSERT INTO incidents (target, pack, rule, key, severity, count, first_seen, last_seen, latest)
        VALUES (?, ?, ?, ?, 0, 0, 0, 0, '') RETURNING id";
    connection.value(sql, (target, &findings.latest.pack, &findings.latest.rule, key))
}

/// These are the large columns, so they are written only when they change.
fn update_findings(connection: &Connection, incident: &Incident) -> Result<()> {
    let Findings { first, worst, latest } = &incident.findings;
    let sql = "UPDATE incidents SET (severity, count, first, worst, latest, scale, about)
        = (:severity, :count, :first, :worst, :latest, :scale, :about) WHERE id = :id";
    let values = named_params! {
        ":id": incident.id,
        ":severity": incident.severity as u8,
        ":count": to_sql(incident.count),
        ":first": first.as_ref().map(to_json),
        ":worst": worst.as_ref().map(to_json),
        ":latest": to_json(latest),
        ":scale": to_json(&incident.scale),
        ":about": incident.hints().about,
    };
    connection.run(sql, values).map(drop)
}

fn update_times(connection: &Connection, incident: &Incident) -> Result<()> {
    let due = incident.due_notice();
    let sql = "UPDATE incidents SET (first_seen, last_seen, attention, course, review_at, due_since, due_at)
        = (:first_seen, :last_seen, :attention, :course, :review_at, :due_since, :due_at) WHERE id = :id";
    let values = named_params! {
        ":id": incident.id,
        ":first_seen": to_sql(incident.first_seen),
        ":last_seen": to_sql(incident.last_seen),
        ":attention": to_json(&incident.attention),
        ":course": to_json(&incident.course),
        ":review_at": incident.review_at.map(to_sql),
        ":due_since": due.map(|due| to_sql(due.since)),
        ":due_at": due.map(|due| to_sql(due.at)),
    };
    connection.run(sql, values).map(drop)
}

/// These seldom change, and SQLite rewrites the indexes of a column that is set to what it was.
fn update_the_rest(connection: &Connection, incident: &Incident) -> Result<()> {
    let Disposition { acknowledged_by, silence, is_muted, resolution, resolved_at } =
        &incident.disposition;
    let sql = "UPDATE incidents SET (caused_by, awaits_summary, unended_told_at, acknowledged_by,
            silenced_until, silenced_by, muted, resolution, resolved_at) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
        WHERE id = ?1 AND (caused_by, awaits_summary, unended_told_at, acknowledged_by,
            silenced_until, silenced_by, muted, resolution, resolved_at) IS NOT (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)";
    let values = (
        incident.id,
        incident.caused_by,
        incident.attention.awaits_summary,
        incident.unended_told_at().map(to_sql),
        acknowledged_by.as_ref().map(to_json),
        silence.as_ref().map_or(0, |silence| to_sql(silence.until)),
        silence.as_ref().map(|silence| to_json(&silence.by)),
        is_muted,
        resolution.as_ref().map(to_json),
        resolved_at.map(to_sql),
    );
    connection.run(sql, values).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    #[test]
    fn a_look_at_other_targets_is_one_step_into_an_index_and_is_compiled_once() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("picket.db")).unwrap();
        for (sql, last_term) in
            [(LAST_DUE, "<expr>=?"), (LONGEST_DUE, "<expr>=?"), (IS_UNENDED, "unended_told_at=?")]
        {
            let explain = format!("EXPLAIN QUERY PLAN {sql}");
            let steps = store
                .connection
                .all(&explain, ("p", "r", "k", 1, "t"), |row| Ok(row.get::<_, String>("detail")?));
            let plan = steps.unwrap().join("\n");
            assert!(
                plan.contains(&format!("pack=? AND rule=? AND key=? AND {last_term}")),
                "{plan}"
            );
            assert!(!plan.contains("TEMP B-TREE"), "{plan}");
            let mut statement = store.connection.prepare(sql).unwrap();
            for number in 0..3 {
                statement.exists(("p", "r", "k", number, "t")).unwrap();
            }
            assert_eq!(statement.get_status(rusqlite::StatementStatus::RePrepare), 0);
        }
    }
}
