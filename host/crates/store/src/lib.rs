//! The daemon's database: one SQLite file.
//!
//! A batch's offsets, pack state, findings and proposals commit in one transaction, and effects follow
//! it. So a crash neither loses a line nor counts one twice. All of Picket's SQL is here.

mod attention;
mod checkpointer;
mod clusters;
mod counts;
mod incidents;
mod jobs;
mod journal;
mod ledger;
mod lines;
mod model;
mod notices;
mod outbox;
mod progress;
mod proposals;
mod recording;
mod retention_clock;
mod schema;
mod scratch;
mod shadow;
mod tally;

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use picket_config::{Retention, SourceId};
use picket_core::journal::JournalEvent;
use picket_core::text::printable;
use picket_core::time::Millis;
use picket_engine::sandbox::Entry;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::attention::Handling;
pub use self::checkpointer::Checkpointer;
use self::clusters::Sightings;
pub use self::counts::{COUNTS_KEPT_FOR, Counted};
pub use self::incidents::{INCIDENT_STATES, Incident};
pub use self::ledger::Transaction;
use self::lines::NewLines;
pub use self::model::{CallEnding, Exchange, ModelCall};
pub use self::notices::Unsorted;
pub use self::outbox::{Backlog, OutboxMessage, Queued, Slot};
pub use self::progress::SourceProgress;
use self::proposals::Proposals;
pub use self::recording::{Input, Recorded, Recording};
pub use self::scratch::{Order, Story};
pub use self::shadow::Shadowed;
pub use self::tally::{Match, Tally};

pub struct Store {
    connection: Connection,
}

/// What a run of lines led to. It is saved whole or not at all, which is why a crash can
/// neither lose a line nor count it twice.
#[derive(Default)]
pub struct Changes {
    pub sources: Vec<(SourceId, SourceProgress)>,
    /// As target, pack, key and entry.
    pub pack_state: Vec<(String, String, String, Entry)>,
    pub findings: Tally,
    pub proposals: Proposals,
    pub lines: NewLines,
    pub sightings: Sightings,
    pub shadowed: Tally,
    /// With their targets and times.
    pub journal: Vec<(String, Millis, JournalEvent)>,
}

pub struct Committed {
    pub opened: Vec<Incident>,
    pub matches: Vec<Match>,
    /// Proposals that found no room.
    pub shed: u64,
    /// Unexplained lines that found none.
    pub unclustered: u64,
}

impl Store {
    /// Creates or upgrades the database. One that it cannot use is left untouched.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            // It holds log lines. SQLite gives its side files the same mode.
            OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
            let mut connection = Connection::open(path)?;
            // Or closing a refused one would move into it what a crash left in its log.
            connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            schema::check(&connection)?;
            connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
            connection.pragma_update(None, "auto_vacuum", "incremental")?;
            connection.pragma_update(None, "journal_mode", "wal")?;
            // A power cut may then undo the last commits, but only whole ones: they are read again.
            connection.pragma_update(None, "synchronous", "normal")?;
            schema::migrate(&mut connection)?;
            Self::on(connection)
        };
        open().with_context(|| format!("cannot use the database {}", path.display()))
    }

    /// Another connection to an open database, whose reads never hold up a writer.
    pub fn open_reader(path: &Path) -> Result<Self> {
        Self::on(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?)
    }

    /// Another connection to an open database.
    pub fn open_writer(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.pragma_update(None, "synchronous", "normal")?;
        Self::on(connection)
    }

    /// Another connection to an open database, whose commits outlast a power cut. An action
    /// whose intent was forgotten could run twice.
    pub fn open_for_audit(path: &Path) -> Result<Self> {
        let store = Self::open_writer(path)?;
        store.connection.pragma_update(None, "synchronous", "full")?;
        // An ended action's unmasked arguments must not linger in a free page until it is pruned.
        store.connection.pragma_update(None, "secure_delete", true)?;
        Ok(store)
    }

    pub fn commit(&mut self, changes: &Changes, now: Millis) -> Result<Committed> {
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        progress::save(&transaction, changes, now)?;
        lines::save(&transaction, &changes.lines)?;
        for (target, time, what) in &changes.journal {
            journal::write(&transaction, target, what, None, *time)?;
        }
        shadow::save(&transaction, &changes.shadowed)?;
        let (opened, matches) = incidents::fold(&transaction, &changes.findings)?;
        let shed = proposals::save(&transaction, &changes.proposals)?;
        let unclustered = clusters::save(&transaction, &changes.sightings)?;
        transaction.commit()?;
        Ok(Committed { opened, matches, shed, unclustered })
    }

    /// Keeps the file bounded. `now` is by the retention clock.
    pub fn prune(&mut self, now: Millis, keep: Retention) -> Result<()> {
        incidents::prune(&self.connection, now.saturating_sub(keep.incidents))?;
        counts::prune(&self.connection, now)?;
        jobs::prune(&self.connection, now.saturating_sub(keep.incidents))?;
        lines::prune(&self.connection, now.saturating_sub(keep.lines))?;
        journal::prune(&self.connection, now.saturating_sub(keep.lines))?;
        shadow::prune(&self.connection, now.saturating_sub(keep.incidents))?;
        model::prune(&self.connection, now.saturating_sub(keep.incidents))?;
        ledger::prune(&self.connection, now.saturating_sub(keep.audit))?;
        // It frees one page for each row that is fetched.
        self.connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    fn on(mut connection: Connection) -> Result<Self> {
        connection.busy_handler(Some(wait_for_lock))?;
        connection.pragma_update(None, "wal_autocheckpoint", checkpointer::MAX_PAGES)?;
        connection.pragma_update(None, "foreign_keys", true)?;
        // Or what retention has removed could still be read from the file.
        connection.pragma_update(None, "secure_delete", "fast")?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(Self { connection })
    }
}

/// For about five seconds. SQLite's own waits soon grow to 100 ms, long after the lock is free.
fn wait_for_lock(tries: i32) -> bool {
    std::thread::sleep(Duration::from_micros(if tries < 100 { 200 } else { 2000 }));
    tries < 2500
}

/// SQLite's integers are signed, and a pack can name any time.
fn to_sql(time: Millis) -> i64 {
    time.try_into().unwrap_or(i64::MAX)
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values are plain data")
}

fn from_json<T: DeserializeOwned>(row: &rusqlite::Row, column: &str) -> Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .with_context(|| format!("a stored {column} is damaged"))
}

/// For a row of a queue, which would otherwise block all those behind it for good.
fn from_queued_json<T: DeserializeOwned>(row: &rusqlite::Row, column: &str) -> Option<T> {
    let warn = |error| tracing::warn!("{}; it is dropped", printable(&format!("{error:#}")));
    from_json(row, column).map_err(warn).ok()
}
