//! The one connection that writes.
//!
//! SQLite allows one writer at a time, and makes the others poll for its lock, so a busy one can
//! starve the rest. Picket's threads queue here instead, and are served in the order they came.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::FairMutex;
use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;

use crate::{Store, configure, damage, events, schema};

/// How long a write waits for another process to unlock the database.
pub(crate) const LOCK_WAIT: Duration = Duration::from_secs(5);
/// A write that has queued for all of that time still gets a moment to take the lock.
const LEAST_LOCK_WAIT: Duration = Duration::from_millis(100);

/// A handle on the writing connection. Its clones share that connection.
#[derive(Clone)]
pub struct Writer(Arc<Shared>);

struct Shared {
    path: PathBuf,
    connection: FairMutex<WritingConnection>,
}

struct WritingConnection {
    connection: Connection,
    /// What the connection is set to now, if that is known.
    durability: Option<Durability>,
}

/// Every commit outlasts a crash of Picket. This says what more is asked of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Durability {
    /// It outlasts a power cut too, and all that it deletes is overwritten. An action whose intent
    /// was forgotten could run twice, and its unmasked arguments must not linger in a free page.
    Full,
    /// A power cut may undo it, but all that it deletes is overwritten.
    Normal,
    /// A power cut may undo it, and the pages that it frees stay as they are until the next prune.
    /// This is for lines, which can be read again.
    Bulk,
}

impl Writer {
    /// Creates or upgrades the database. One that it cannot use is left untouched.
    pub fn open(path: &Path) -> Result<Self> {
        let connection =
            connect(path).with_context(|| format!("cannot use the database {}", path.display()))?;
        let connection = FairMutex::new(WritingConnection { connection, durability: None });
        Ok(Self(Arc::new(Shared { path: path.to_owned(), connection })))
    }

    /// A store that reads on a connection of its own, and writes through this one.
    pub fn store(&self, durability: Durability) -> Result<Store> {
        Ok(Store { writer: Some(self.clone()), durability, ..Store::open_reader(self.path())? })
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Waits for its turn. `work` must not write through another handle, which would never get one.
    pub(crate) fn write<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let asked_at = Instant::now();
        let mut turn = self.0.connection.lock();
        // Time in the queue counts, or each write would add its wait to those of all ahead of it.
        let wait = LOCK_WAIT.saturating_sub(asked_at.elapsed()).max(LEAST_LOCK_WAIT);
        turn.connection.busy_timeout(wait)?;
        turn.set_durability(durability)?;
        damage::noting(&turn.connection, || work(&turn.connection))
    }
}

impl WritingConnection {
    fn set_durability(&mut self, durability: Durability) -> Result<()> {
        if self.durability.take() != Some(durability) {
            self.connection.execute_batch(match durability {
                Durability::Full => "PRAGMA synchronous = full; PRAGMA secure_delete = on",
                Durability::Normal => "PRAGMA synchronous = normal; PRAGMA secure_delete = on",
                Durability::Bulk => "PRAGMA synchronous = normal; PRAGMA secure_delete = fast",
            })?;
        }
        self.durability = Some(durability);
        Ok(())
    }
}

fn connect(path: &Path) -> Result<Connection> {
    // The file holds log lines, so it is private. SQLite gives its side files the same mode.
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
    let connection = Connection::open(path)?;
    // Closing a refused database must not move into it what a crash left in its log.
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    schema::check(&connection)?;
    connection.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    connection.pragma_update(None, "auto_vacuum", "incremental")?;
    connection.pragma_update(None, "journal_mode", "wal")?;
    configure(&connection)?;
    schema::migrate(&connection, Some(path))?;
    events::start_epoch(&connection)?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use std::thread;

    use picket_core::ledger::LedgerStore;

    use super::*;
    use crate::Changes;

    /// `synchronous` and `secure_delete`, as the last write left them.
    fn settings(writer: &Writer) -> [i32; 2] {
        let connection = &writer.0.connection.lock().connection;
        ["synchronous", "secure_delete"]
            .map(|name| connection.pragma_query_value(None, name, |row| row.get(0)).unwrap())
    }

    #[test]
    fn the_ledger_is_fully_durable_whatever_was_written_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let writer = Writer::open(&folder.path().join("db")).unwrap();
        let mut store = writer.store(Durability::Normal).unwrap();
        for _ in 0..2 {
            store.commit(&Changes::default(), 0).unwrap();
            assert_eq!(settings(&writer), [1, 2]);
            store.with_ledger(|_| Ok(())).unwrap();
            assert_eq!(settings(&writer), [2, 1]);
            store.transaction(|_| Ok(())).unwrap();
            assert_eq!(settings(&writer), [1, 1]);
        }
    }

    #[test]
    fn a_lock_held_elsewhere_fails_each_queued_write_and_no_read() {
        let folder = tempfile::tempdir().unwrap();
        let writer = Writer::open(&folder.path().join("db")).unwrap();
        let other = Connection::open(writer.path()).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let mut store = writer.store(Durability::Full).unwrap();
                    assert!(store.pending().unwrap().is_empty());
                    let error = store.transaction(|_| Ok(())).unwrap_err();
                    assert_eq!(error.to_string(), "database is locked");
                });
            }
        });
        drop(other);
        writer.store(Durability::Full).unwrap().transaction(|_| Ok(())).unwrap();
    }
}
