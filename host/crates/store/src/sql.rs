//! The few ways in which statements are run. Each is cached, and each reports damage as such.

use anyhow::{Context, Result};
use picket_core::finding::Severity;
use picket_core::rights::Targets;
use picket_core::time::Millis;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Row};

use crate::damage;

pub trait Sql {
    /// Gives how many rows it changed.
    fn run(&self, sql: &str, values: impl Params) -> Result<usize>;

    /// Passes each row to `take`, for as long as that gives true.
    fn scan(
        &self,
        sql: &str,
        values: impl Params,
        take: impl FnMut(&Row) -> Result<bool>,
    ) -> Result<()>;

    fn all<T>(
        &self,
        sql: &str,
        values: impl Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.scan(sql, values, |row| {
            all.push(read(row)?);
            Ok(true)
        })?;
        Ok(all)
    }

    fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.scan(sql, values, |row| {
            first = Some(read(row)?);
            Ok(false)
        })?;
        Ok(first)
    }

    /// For a statement that always gives a row.
    fn one<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<T> {
        self.all(sql, values, read)?.pop().context("the database gave no answer")
    }

    /// For a statement that always gives a single value.
    fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<T> {
        self.one(sql, values, only_column)
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, values: impl Params) -> Result<usize> {
        damage::noting(self, || Ok(self.prepare_cached(sql)?.execute(values)?))
    }

    fn scan(
        &self,
        sql: &str,
        values: impl Params,
        mut take: impl FnMut(&Row) -> Result<bool>,
    ) -> Result<()> {
        damage::noting(self, || {
            let mut statement = self.prepare_cached(sql)?;
            let mut rows = statement.query(values)?;
            while let Some(row) = rows.next()? {
                if !take(row)? {
                    break;
                }
            }
            Ok(())
        })
    }
}

pub fn only_column<T: FromSql>(row: &Row) -> Result<T> {
    Ok(row.get(0)?)
}

/// SQLite's integers are signed, and a pack can name any time.
pub fn to_sql(time: Millis) -> i64 {
    time.try_into().unwrap_or(i64::MAX)
}

pub fn unsigned(row: &Row, column: &str) -> Result<u64> {
    Ok(row.get::<_, i64>(column)? as u64)
}

pub fn optional_unsigned(row: &Row, column: &str) -> Result<Option<u64>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(|number| number as u64))
}

/// A `severity` column counts from 0 for info.
pub fn severity(row: &Row) -> Result<Severity> {
    severity_in(row, "severity")
}

pub fn severity_in(row: &Row, column: &str) -> Result<Severity> {
    let known = Severity::ALL.get(row.get::<_, u32>(column)? as usize);
    Ok(known.copied().unwrap_or(Severity::Critical))
}

/// A list as one parameter, for `json_each`.
pub fn list(items: &[impl serde::Serialize]) -> String {
    serde_json::to_string(items).expect("a list of plain values")
}

/// A parameter for `?1 IS NULL OR target IN (SELECT value FROM json_each(?1))`.
pub fn names_of(targets: &Targets) -> Option<String> {
    targets.names().map(|names| list(&Vec::from_iter(names)))
}
