//! Watches and tasks.

use anyhow::Result;
use picket_core::job::{Task, Watch};
use picket_core::time::Millis;
use rusqlite::{Connection, Params, Row};

use crate::rows::{from_json, to_json};
use crate::sql::{Sql, to_sql};
use crate::{Store, Transaction};

const MAX_ENDED_TASKS: i64 = 10_000;

impl Store {
    pub fn watches(&self) -> Result<Vec<Watch>> {
        let sql = "SELECT record FROM watches ORDER BY id";
        self.connection.all(sql, [], |row| from_json(row, "record"))
    }

    pub fn task(&self, id: i64) -> Result<Option<Task>> {
        Ok(self.select_tasks("id = ?", [id])?.pop())
    }

    pub fn outside_task(&self, run: &str) -> Result<Option<Task>> {
        Ok(self.select_tasks("run = ?", [run])?.pop())
    }

    pub fn open_tasks(&self) -> Result<Vec<Task>> {
        self.select_tasks("open", [])
    }

    /// Newest first, from just below the id `before`.
    pub fn tasks(&self, before: Option<i64>, limit: u32) -> Result<Vec<Task>> {
        self.select_tasks("id < ? ORDER BY id DESC LIMIT ?", (before.unwrap_or(i64::MAX), limit))
    }

    fn select_tasks(&self, condition: &'static str, values: impl Params) -> Result<Vec<Task>> {
        let read = |row: &Row| Ok(Task { id: row.get("id")?, ..from_json(row, "record")? });
        let sql = format!("SELECT id, record FROM tasks WHERE {condition}");
        self.connection.all(&sql, values, read)
    }
}

impl Transaction<'_> {
    /// None removes it.
    pub fn save_watch(&self, id: &str, watch: Option<&Watch>) -> Result<()> {
        match watch {
            Some(watch) => self.0.run("REPLACE INTO watches VALUES (?, ?)", (id, to_json(watch))),
            None => self.0.run("DELETE FROM watches WHERE id = ?", [id]),
        }?;
        Ok(())
    }

    /// Gives its id, which is new if it had none.
    pub fn save_task(&self, task: &Task) -> Result<i64> {
        let sql = "REPLACE INTO tasks VALUES (?, ?, ?, ?, ?) RETURNING id";
        let id = (task.id != 0).then_some(task.id);
        let run = task.outside.as_ref().map(|outside| &outside.run);
        self.0.value(sql, (id, run, task.is_open(), to_sql(task.updated), to_json(task)))
    }
}

pub fn prune(connection: &Connection, updated_before: Millis) -> Result<()> {
    connection.run(
        "DELETE FROM tasks WHERE NOT open AND (updated < ? OR id IN
         (SELECT id FROM tasks WHERE NOT open ORDER BY id DESC LIMIT -1 OFFSET ?))",
        [to_sql(updated_before), MAX_ENDED_TASKS],
    )?;
    Ok(())
}
