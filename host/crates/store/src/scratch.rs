//! A database for a simulation, which nothing else can see and which leaves nothing behind.

use anyhow::Result;
use picket_core::action::Action;
use picket_core::incident::Incident;
use picket_core::time::Millis;
use rusqlite::types::Value;
use rusqlite::{Connection, Params, params_from_iter};

use crate::rows::from_json;
use crate::sql::{Sql, to_sql};
use crate::{Store, events, incidents, ledger, schema};

/// An action with its entries in the audit, each as event and note.
pub struct Story {
    pub action: Action,
    pub entries: Vec<(String, String)>,
}

pub enum Order {
    Time,
    /// As [`Story::place`] sorts.
    Place,
}

impl Story {
    /// What led to it, whatever the packs: its target, and its line or else its time.
    pub fn place(&self) -> (String, Option<u64>, Millis) {
        let request = &self.action.request;
        (request.target.clone(), request.line, request.line.map_or(request.time, |_| 0))
    }
}

const STORIES: &str =
    "SELECT id, record, (SELECT json_group_array(json_array(event, note) ORDER BY audit.id)
    FROM audit WHERE action = actions.id) AS entries FROM actions";

impl Store {
    /// It is held in memory while it is small, and then in a file that has no name.
    pub fn scratch() -> Result<Self> {
        let connection = Connection::open("")?;
        connection.pragma_update(None, "journal_mode", "memory")?;
        schema::migrate(&connection, None)?;
        events::start_epoch(&connection)?;
        Self::on(connection)
    }

    /// Copies what the executor knows of a target, as far as that can still bear on a decision.
    pub fn copy_ledger(&self, live: &Self, target: &str, since: Millis) -> Result<()> {
        const BEARING: &str = "target = ?1 AND (open OR updated > ?2 OR deadline > ?2)";
        let _snapshot = live.connection.unchecked_transaction()?;
        let values = (target, to_sql(since));
        self.copy(live, "actions", BEARING, values)?;
        let of_those = format!("action IN (SELECT id FROM actions WHERE {BEARING})");
        self.copy(live, "audit", &of_those, values)?;
        self.copy(live, "marks", "target = ?", [target])
    }

    pub fn story(&self, id: i64) -> Result<Story> {
        self.connection.one(&format!("{STORIES} WHERE id = ?"), [id], story)
    }

    /// The actions are read as they are asked for.
    pub fn with_stories<T>(
        &self,
        order: Order,
        take: impl FnOnce(&mut dyn Iterator<Item = Result<Story>>) -> Result<T>,
    ) -> Result<T> {
        let order = match order {
            Order::Time => "id",
            Order::Place => "target, record ->> '$.request.line', created, id",
        };
        let mut query = self.connection.prepare(&format!("{STORIES} ORDER BY {order}"))?;
        take(&mut query.query_and_then([], story)?)
    }

    /// The worst first, and the unexplained last.
    pub fn each_incident(&self, mut take: impl FnMut(Incident) -> Result<()>) -> Result<()> {
        let sql = "SELECT * FROM incidents ORDER BY latest ->> 'fallback', severity DESC, id";
        self.connection.scan(sql, [], |row| {
            take(incidents::read(row)?)?;
            Ok(true)
        })
    }

    fn copy(&self, from: &Self, table: &str, condition: &str, values: impl Params) -> Result<()> {
        from.connection.scan(&format!("SELECT * FROM {table} WHERE {condition}"), values, |row| {
            let columns = row.as_ref().column_count();
            let values: Vec<Value> =
                (0..columns).map(|at| row.get(at)).collect::<Result<_, _>>()?;
            let insert = format!("INSERT INTO {table} VALUES ({})", vec!["?"; columns].join(", "));
            self.connection.run(&insert, params_from_iter(values))?;
            Ok(true)
        })
    }
}

fn story(row: &rusqlite::Row) -> Result<Story> {
    Ok(Story { action: ledger::read(row)?, entries: from_json(row, "entries")? })
}
