//! What is known of each target as a whole: its phase, its mutes, and which of its parts are down.

use anyhow::Result;
use picket_core::incident::{Lifecycle, Mute, TargetState};
use picket_core::principal::Principal;
use picket_core::time::Millis;
use rusqlite::{Connection, Params, params};

use crate::rows::{from_json, from_queued_json, to_json};
use crate::sql::{Sql, list, to_sql, unsigned};
use crate::transaction::in_transaction;
use crate::{Durability, Store, Transaction, Writer};

/// Something of a target's that can be down.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Connector(String),
    Source(String),
    Check(String),
    /// That of the check with this name.
    Certificate(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outage {
    pub target: String,
    pub part: Part,
}

/// All of one target's parts that are down.
pub struct Outages {
    pub target: String,
    pub parts: Vec<Part>,
}

impl Store {
    pub fn target_state(&self, target: &str) -> Result<TargetState> {
        state(&self.connection, target)
    }

    /// Oldest first.
    pub fn mutes(&self, target: Option<&str>) -> Result<Vec<Mute>> {
        mutes(&self.connection, "?1 IS NULL OR target = ?1", [target])
    }

    pub fn outages(&self) -> Result<Vec<Outage>> {
        let read = self.connection.all("SELECT * FROM outages", [], |row| {
            let target = row.get("target")?;
            Ok(from_queued_json(row, "part").map(|part| Outage { target, part }))
        })?;
        Ok(read.into_iter().flatten().collect())
    }

    /// For targets that left the config while Picket was stopped.
    pub fn forget_outages_except(&self, targets: &[&String]) -> Result<()> {
        let sql = "DELETE FROM outages WHERE target NOT IN (SELECT value FROM json_each(?))";
        self.execute(sql, [list(targets)]).map(drop)
    }
}

impl Writer {
    /// A time that is not in the future ends any maintenance.
    pub fn set_maintenance(
        &self,
        target: &str,
        until: Millis,
        by: Principal,
        now: Millis,
    ) -> Result<TargetState> {
        self.transaction(|transaction| {
            Lifecycle::new(transaction, now).set_maintenance(target, until, by)?;
            state(transaction.0, target)
        })
    }

    /// Gives it with its id, which is that of an equal mute if there already is one.
    pub fn add_mute(&self, mute: &Mute) -> Result<Mute> {
        let Mute { target, rule, resource, by, since, .. } = mute;
        self.transaction(|transaction| {
            let equal = "target = ? AND rule IS ? AND resource IS ? COLLATE NOCASE";
            if let Some(known) = mutes(transaction.0, equal, (target, rule, resource))?.pop() {
                return Ok(known);
            }
            let sql = "INSERT INTO mutes VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id";
            let id = transaction
                .0
                .value(sql, params![target, rule, resource, to_json(by), to_sql(*since)])?;
            Lifecycle::new(transaction, *since).apply_mutes(target)?;
            Ok(Mute { id, ..mute.clone() })
        })
    }

    /// Gives the mute, if there was one with this id.
    pub fn remove_mute(&self, id: i64, now: Millis) -> Result<Option<Mute>> {
        self.transaction(|transaction| {
            let Some(mute) = mutes(transaction.0, "id = ?", [id])?.pop() else { return Ok(None) };
            transaction.0.run("DELETE FROM mutes WHERE id = ?", [id])?;
            Lifecycle::new(transaction, now).apply_mutes(&mute.target)?;
            Ok(Some(mute))
        })
    }

    /// For what a person has decided, which must outlast a power cut.
    pub(crate) fn transaction<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.write(Durability::Full, |connection| in_transaction(connection, work))
    }
}

pub fn state(connection: &Connection, target: &str) -> Result<TargetState> {
    let sql = "SELECT state FROM target_states WHERE target = ?";
    let stored = connection.first(sql, [target], |row| Ok(from_queued_json(row, "state")))?;
    Ok(stored.flatten().unwrap_or_default())
}

pub fn save_state(connection: &Connection, target: &str, state: &TargetState) -> Result<()> {
    let values = (target, state.review_at().is_some(), to_json(state));
    connection.run("REPLACE INTO target_states VALUES (?, ?, ?)", values).map(drop)
}

pub fn mutes(
    connection: &Connection,
    condition: &'static str,
    values: impl Params,
) -> Result<Vec<Mute>> {
    connection.all(&format!("SELECT * FROM mutes WHERE {condition} ORDER BY id"), values, |row| {
        Ok(Mute {
            id: row.get("id")?,
            target: row.get("target")?,
            rule: row.get("rule")?,
            resource: row.get("resource")?,
            by: from_json(row, "made_by")?,
            since: unsigned(row, "since")?,
        })
    })
}

pub fn save_outages(connection: &Connection, Outages { target, parts }: &Outages) -> Result<()> {
    connection.run("DELETE FROM outages WHERE target = ?", [target])?;
    for part in parts {
        connection.run("INSERT INTO outages VALUES (?, ?)", (target, to_json(part)))?;
    }
    Ok(())
}
