//! Watches and tasks.

use anyhow::Result;
use picket_core::job::{Task, Watch};
use picket_core::time::Millis;
use rusqlite::{Connection, Params, Row};

use super::{Store, Transaction, from_json, to_json, to_sql};

const MAX_ENDED_TASKS: i64 = 10_000;

impl Store {
    pub fn watches(&self) -> Result<Vec<Watch>> {
        let mut query = self.connection.prepare_cached("SELECT record FROM watches ORDER BY id")?;
        query.query_and_then([], |row| from_json(row, "record"))?.collect()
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
        self.connection.prepare_cached(&sql)?.query_and_then(values, read)?.collect()
    }
}

impl Transaction<'_> {
    /// None removes it.
    pub fn save_watch(&self, id: &str, watch: Option<&Watch>) -> Result<()> {
        match watch {
            Some(watch) => {
                self.0.execute("REPLACE INTO watches VALUES (?, ?)", (id, to_json(watch)))
            }
            None => self.0.execute("DELETE FROM watches WHERE id = ?", [id]),
        }?;
        Ok(())
    }

    /// Gives its id, which is new if it had none.
    pub fn save_task(&self, task: &Task) -> Result<i64> {
        let mut replace =
            self.0.prepare_cached("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?) RETURNING id")?;
        let (id, run) =
            ((task.id != 0).then_some(task.id), task.outside.as_ref().map(|it| &it.run));
        Ok(replace
            .query_one((id, run, task.is_open(), to_sql(task.updated), to_json(task)), |row| {
                row.get(0)
            })?)
    }
}

pub fn prune(connection: &Connection, updated_before: Millis) -> Result<()> {
    connection.execute(
        "DELETE FROM tasks WHERE NOT open AND (updated < ? OR id IN
         (SELECT id FROM tasks WHERE NOT open ORDER BY id DESC LIMIT -1 OFFSET ?))",
        [to_sql(updated_before), MAX_ENDED_TASKS],
    )?;
    Ok(())
}
