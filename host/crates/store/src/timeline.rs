//! What happened to targets within a span of time. Each list has the newest first.

use std::ops::RangeInclusive;

use anyhow::Result;
use picket_core::action::Action;
use picket_core::incident::Incident;
use picket_core::rights::Targets;
use picket_core::time::Millis;
use picket_core::timeline::Change;
use rusqlite::Connection;

use crate::rows::{from_json, to_json};
use crate::sql::{Sql, list, names_of, to_sql, unsigned};
use crate::{Store, ledger};

/// For each target, so that one that keeps restarting cannot push out another's.
const MAX_KEPT: i64 = 2000;

pub struct Span<'a> {
    pub targets: &'a Targets,
    pub times: RangeInclusive<Millis>,
    pub limit: u32,
}

impl Span<'_> {
    fn values(&self) -> (Option<String>, i64, i64, u32) {
        (names_of(self.targets), to_sql(*self.times.start()), to_sql(*self.times.end()), self.limit)
    }
}

impl Store {
    pub fn changes_in(&self, span: &Span) -> Result<Vec<Change>> {
        let sql = "SELECT * FROM timeline
            WHERE (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
            AND time BETWEEN ?2 AND ?3 ORDER BY time DESC, id DESC LIMIT ?4";
        self.connection.all(sql, span.values(), |row| {
            Ok(Change {
                target: row.get("target")?,
                time: unsigned(row, "time")?,
                kind: from_json(row, "kind")?,
                summary: row.get("summary")?,
            })
        })
    }

    /// Each with when it was sent.
    pub fn actions_sent_in(
        &self,
        span: &Span,
        except_kinds: &[&str],
    ) -> Result<Vec<(Millis, Action)>> {
        let sql = "SELECT actions.id AS id, record, time
            FROM actions CROSS JOIN audit ON action = actions.id AND event = 'intent'
            WHERE updated >= ?2 AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
            AND time BETWEEN ?2 AND ?3
            AND record ->> '$.request.kind' NOT IN (SELECT value FROM json_each(?5))
            ORDER BY time DESC, actions.id DESC LIMIT ?4";
        let (targets, from, to, limit) = span.values();
        self.connection.all(sql, (targets, from, to, limit, list(except_kinds)), |row| {
            Ok((unsigned(row, "time")?, ledger::read(row)?))
        })
    }

    /// The critical incidents, and the errors that last until they recover, which overlap the span.
    /// Consequences are left out.
    pub fn outages_in(&self, span: &Span) -> Result<Vec<Incident>> {
        let sql = "SELECT * FROM incidents
            WHERE severity >= 2 AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
            AND first_seen <= ?3 AND caused_by IS NULL
            AND (resolution IS NULL OR iif(resolution = '\"quiet\"', last_seen, ifnull(resolved_at, last_seen)) >= ?2)
            AND (severity = 3 OR iif(json_valid(latest), latest ->> '$.hints.until_recovered', FALSE))
            ORDER BY first_seen DESC, id DESC LIMIT ?4";
        self.readable(sql, span.values())
    }

    /// The incidents that their packs mean as background, such as a list of changed files.
    pub fn notes_in(&self, span: &Span) -> Result<Vec<Incident>> {
        let sql = "SELECT * FROM incidents
            WHERE severity = 0 AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
            AND first_seen BETWEEN ?2 AND ?3
            AND iif(json_valid(latest), latest ->> '$.hints.background', FALSE)
            ORDER BY first_seen DESC, id DESC LIMIT ?4";
        self.readable(sql, span.values())
    }
}

/// Its summary must be masked already.
pub fn add(connection: &Connection, Change { target, time, kind, summary }: &Change) -> Result<()> {
    let values = (target, to_sql(*time), to_json(kind), summary);
    connection.run("INSERT INTO timeline VALUES (NULL, ?, ?, ?, ?)", values)?;
    let excess = "DELETE FROM timeline WHERE target = ?1 AND id <=
        (SELECT id FROM timeline WHERE target = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
    connection.run(excess, (target, MAX_KEPT)).map(drop)
}

pub fn prune(connection: &Connection, happened_before: Millis) -> Result<()> {
    connection.run("DELETE FROM timeline WHERE time < ?", [to_sql(happened_before)]).map(drop)
}

#[cfg(test)]
mod tests {
    use picket_core::redact::Redactor;
    use picket_core::timeline::ChangeKind;

    use super::*;
    use crate::Changes;

    #[test]
    fn each_target_keeps_its_own_latest_changes_and_no_secret() {
        let redactor = Redactor::new(["known-early".into()]);
        let mut store = Store::scratch().unwrap().masking(redactor.clone());
        let change = |target, time, text| Change::new(target, time, ChangeKind::Stopping, text);
        let mut timeline = vec![change("calm", 0, "known-early known-late")];
        timeline.extend((0..=MAX_KEPT as Millis).map(|time| change("busy", time, "")));
        store.commit(&Changes { timeline, ..Changes::default() }, 0).unwrap();
        let kept = |target| {
            let span = Span { targets: &Targets::one(target), times: 0..=9999, limit: 9999 };
            store.changes_in(&span).unwrap()
        };
        assert_eq!((kept("busy").len(), kept("busy").pop().unwrap().time), (MAX_KEPT as usize, 1));
        assert_eq!(kept("calm")[0].summary, "[secret] known-late");
        redactor.learn(&Redactor::new(["known-late".into()]));
        store.scrub().unwrap();
        assert_eq!(kept("calm")[0].summary, "[secret] [secret]");
    }
}
