//! The executor's memory: actions, their audit, and marks on targets.

use std::ops::Range;

use anyhow::Result;
use picket_core::action::{Action, AuditEntry, Request, State};
use picket_core::incident::Lifecycle;
use picket_core::journal::{JournalEvent, SyncPoint};
use picket_core::ledger::{Ledger, LedgerStore, NewAuditEntry};
use picket_core::notice::{Cause, Notice};
use picket_core::rights::Targets;
use picket_core::time::{DAY, Millis};
use rusqlite::{Connection, Params, Row, params};

use crate::events::{self, EventKind};
use crate::rows::{from_json, to_json};
use crate::sql::{Sql, names_of, only_column, to_sql, unsigned};
use crate::{Durability, Store, Transaction, journal, notices, proposals, targets};

/// Of routine actions, and of all the others.
const MAX_KEPT: i64 = 50_000;

impl Store {
    pub fn action(&self, id: i64) -> Result<Option<Action>> {
        Transaction(&self.connection).get(id)
    }

    /// Newest first, from just below the id `before`.
    pub fn actions(
        &self,
        targets: &Targets,
        incident: Option<i64>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Action>> {
        let condition = match incident {
            Some(_) => {
                "record ->> '$.request.incident' = ?2
                 AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
                 AND id < ?3 ORDER BY id DESC LIMIT ?4"
            }
            None => {
                "(?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
                 AND id < ?3 ORDER BY id DESC LIMIT ?4"
            }
        };
        Transaction(&self.connection)
            .select(condition, (names_of(targets), incident, before.unwrap_or(i64::MAX), limit))
    }

    pub fn pending(&self) -> Result<Vec<Action>> {
        Transaction(&self.connection).in_state(State::Pending)
    }

    /// Those that Picket has given up on, until they are mended, taken over, or a day old.
    pub fn escalations(&self, now: Millis) -> Result<Vec<Action>> {
        Transaction(&self.connection)
            .select("state = 'escalated' AND deadline > ?", [to_sql(now.saturating_sub(DAY))])
    }

    /// Whether another action has changed its subject since, or may yet.
    pub fn is_overtaken(&self, action: &Action) -> Result<bool> {
        let condition = "(target, subject) = (?1, ?2) AND (id > ?3 OR id < ?3 AND updated > ?4)
            AND state NOT IN ('failed', 'refused', 'skipped', 'escalated', 'dry-run')";
        let values = (&action.request.target, &action.subject, action.id, to_sql(action.updated));
        Ok(Transaction(&self.connection).count(condition, values)? > 0)
    }

    /// As target and name.
    pub fn all_marks(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT target, name FROM marks";
        self.connection.all(sql, [], |row| Ok(row.try_into()?))
    }

    /// Newest first, from just below the id `before`.
    pub fn audit(
        &self,
        targets: &Targets,
        action: Option<i64>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<AuditEntry>> {
        let sql = "SELECT audit.id AS entry, time, event, note, principal, actions.id AS id, record
             FROM audit JOIN actions ON actions.id = action
             WHERE (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
             AND (?2 IS NULL OR action = ?2) AND audit.id < ?3
             ORDER BY audit.id DESC LIMIT ?4";
        let entry = |row: &Row| {
            Ok(AuditEntry {
                id: row.get("entry")?,
                time: unsigned(row, "time")?,
                event: row.get("event")?,
                note: row.get("note")?,
                by: from_json(row, "principal")?,
                action: read(row)?,
            })
        };
        self.connection.all(
            sql,
            (names_of(targets), action, before.unwrap_or(i64::MAX), limit),
            entry,
        )
    }
}

impl LedgerStore for Store {
    fn with_ledger<T>(&mut self, work: impl FnOnce(&dyn Ledger) -> Result<T>) -> Result<T> {
        self.transaction_with(Durability::Full, |transaction| work(transaction))
    }
}

impl Ledger for Transaction<'_> {
    fn save(&self, action: &mut Action) -> Result<()> {
        let sql = "INSERT INTO actions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
             ON CONFLICT DO UPDATE SET
             (state, open, updated, deadline, spent, record) = (?6, ?7, ?9, ?10, ?11, ?12)
             RETURNING id";
        let values = params![
            (action.id != 0).then_some(action.id),
            action.request.target,
            action.request.origin.proposer(),
            action.fingerprint,
            action.subject,
            action.state.name(),
            action.state.is_open(),
            to_sql(action.request.time),
            to_sql(action.updated),
            action.deadline.map(to_sql),
            action.spent.map(to_sql),
            to_json(&*action),
        ];
        action.id = self.0.value(sql, values)?;
        events::write(self.0, EventKind::ActionSaved, action.id, None, action.updated)
    }

    fn write_audit(&self, entry: NewAuditEntry) -> Result<()> {
        let sql = "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)";
        self.0.run(
            sql,
            (entry.action, to_sql(entry.time), entry.event, entry.note, to_json(entry.by)),
        )?;
        let id = self.0.last_insert_rowid();
        events::write(self.0, EventKind::Audited, id, Some(entry.by), entry.time)
    }

    fn get(&self, id: i64) -> Result<Option<Action>> {
        Ok(self.select("id = ?", [id])?.pop())
    }

    fn in_state(&self, state: State) -> Result<Vec<Action>> {
        self.select("open AND state = ? ORDER BY id", [state.name()])
    }

    fn overdue(&self, now: Millis, clock_slack: Millis) -> Result<Vec<Action>> {
        let condition = "open AND deadline IS NOT NULL AND (deadline <= ? OR updated > ?)";
        self.select(condition, [to_sql(now), to_sql(now + clock_slack)])
    }

    fn busy_subjects(&self, target: &str) -> Result<Vec<String>> {
        let sql = "SELECT subject FROM actions INDEXED BY actions_open
             WHERE open AND state IN ('running', 'verifying') AND target = ?";
        self.0.all(sql, [target], only_column)
    }

    fn has_open(&self) -> Result<bool> {
        Ok(self.count("open", [])? > 0)
    }

    fn latest_like(&self, fingerprint: &str) -> Result<Option<Action>> {
        Ok(self.select("fingerprint = ? ORDER BY id DESC LIMIT 1", [fingerprint])?.pop())
    }

    fn latest_on(
        &self,
        target: &str,
        subject: &str,
        state: State,
        until: Millis,
    ) -> Result<Option<Action>> {
        let condition =
            "(target, subject, state) = (?, ?, ?) AND updated <= ? ORDER BY updated DESC LIMIT 1";
        Ok(self.select(condition, (target, subject, state.name(), to_sql(until)))?.pop())
    }

    fn tries(&self, target: &str, subject: Option<&str>, since: Millis) -> Result<u32> {
        let condition = "target = ?1 AND spent > ?2 AND (?3 IS NULL OR subject = ?3)";
        self.count(condition, (target, to_sql(since), subject))
    }

    fn move_tries(
        &self,
        target: &str,
        since: Millis,
        moved: &dyn Fn(Millis) -> Millis,
    ) -> Result<()> {
        for action in self.select("target = ? AND spent > ?", (target, to_sql(since)))? {
            self.save(&mut Action { spent: action.spent.map(&moved), ..action })?;
        }
        Ok(())
    }

    fn requests(
        &self,
        target: &str,
        proposer: &str,
        within: Range<Millis>,
        running: bool,
    ) -> Result<u32> {
        let condition = "(target, proposer) = (?1, ?2) AND created > ?3 AND created < ?5
            AND (state IN ('pending', 'refused', 'skipped')) != ?4
            AND NOT (state = 'skipped' AND EXISTS (SELECT 1 FROM audit WHERE action = actions.id AND event = 'queued'))";
        self.count(condition, (target, proposer, to_sql(within.start), running, to_sql(within.end)))
    }

    fn waiting(&self, target: &str, proposer: &str, state: State) -> Result<u32> {
        self.count(
            "open AND (state, +target, +proposer) = (?, ?, ?)",
            (state.name(), target, proposer),
        )
    }

    fn close_escalations(&self, target: &str, is_over: &dyn Fn(&str) -> bool) -> Result<()> {
        let escalations =
            self.select("state = 'escalated' AND deadline IS NOT NULL AND +target = ?", [target])?;
        for escalation in escalations {
            if is_over(&escalation.subject) {
                self.save(&mut Action { deadline: None, ..escalation })?;
            }
        }
        Ok(())
    }

    fn mark(&self, target: &str, name: &str) -> Result<Option<Millis>> {
        let sql = "SELECT time FROM marks WHERE (target, name) = (?, ?)";
        self.0.first(sql, [target, name], |row| unsigned(row, "time"))
    }

    fn marks(&self, target: &str, set_before: Millis) -> Result<Vec<String>> {
        let sql = "SELECT name FROM marks WHERE target = ? AND time < ?";
        self.0.all(sql, (target, to_sql(set_before)), only_column)
    }

    fn cap_marks(&self, latest: Millis) -> Result<()> {
        let sql = "UPDATE marks SET time = ?1 WHERE time > ?1";
        self.0.run(sql, [to_sql(latest)])?;
        Ok(())
    }

    fn set_mark(&self, target: &str, name: &str, time: Option<Millis>) -> Result<()> {
        match time.map(to_sql) {
            Some(time) => self.0.run("REPLACE INTO marks VALUES (?, ?, ?)", (target, name, time)),
            None => self.0.run("DELETE FROM marks WHERE (target, name) = (?, ?)", [target, name]),
        }?;
        Ok(())
    }

    fn take_proposals(&self) -> Result<Vec<(Request, u64)>> {
        proposals::take(self.0)
    }

    fn is_in_maintenance(&self, target: &str, now: Millis) -> Result<bool> {
        let state = targets::state(self.0, target)?;
        Ok(state.maintenance.is_some_and(|maintenance| now < maintenance.until))
    }

    fn tell_incident_of(&self, action: &Action) -> Result<()> {
        Lifecycle::new(self, action.updated).note_action(action)
    }

    fn notify_of(&self, cause: &Cause, notice: &Notice, now: Millis) -> Result<()> {
        notices::queue(self.0, cause, notice, now)
    }

    fn write_journal(
        &self,
        target: &str,
        event: &JournalEvent,
        point: Option<SyncPoint>,
        now: Millis,
    ) -> Result<()> {
        journal::write(self.0, target, event, point, now)
    }
}

impl Transaction<'_> {
    fn select(&self, condition: &'static str, values: impl Params) -> Result<Vec<Action>> {
        let sql = format!("SELECT id, record FROM actions WHERE {condition}");
        self.0.all(&sql, values, read)
    }

    fn count(&self, condition: &'static str, values: impl Params) -> Result<u32> {
        let sql = format!("SELECT count(*) FROM actions WHERE {condition}");
        self.0.value(&sql, values)
    }
}

/// Refusals, reads and unasked starts have a limit of their own, so that a flood of them cannot
/// push out a change to a target.
pub fn prune(connection: &Connection, updated_before: Millis) -> Result<()> {
    connection
        .run("DELETE FROM actions WHERE NOT open AND updated < ?", [to_sql(updated_before)])?;
    for routine in [true, false] {
        connection.run(
            "DELETE FROM actions WHERE id IN (SELECT id FROM actions
             WHERE NOT open AND (spent IS NULL AND state != 'escalated' AND NOT record ->> 'approved') = ?
             ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (routine, MAX_KEPT),
        )?;
    }
    Ok(())
}

pub fn read(row: &Row) -> Result<Action> {
    Ok(Action { id: row.get("id")?, ..from_json(row, "record")? })
}
