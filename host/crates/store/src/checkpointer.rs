//! Moves the write-ahead log into the database on a thread of its own, so that no commit waits
//! for the disk while it does. Its connection changes no row, and never takes the writer's lock.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};

use crate::{Durability, Writer};

/// The log restarts only once all of it has been moved, which a busy writer can put off for ever.
/// So at this length, the writer moves the little that is left.
pub(crate) const MAX_PAGES: u32 = 4000;
const WORTH_MOVING: i64 = 400;
const PAUSE: Duration = Duration::from_millis(20);

pub struct Checkpointer(Option<Running>);

struct Running {
    nudge: SyncSender<()>,
    thread: JoinHandle<()>,
}

impl Checkpointer {
    pub fn start(writer: &Writer) -> Result<Self> {
        let connection =
            Connection::open_with_flags(writer.path(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.pragma_update(None, "synchronous", "normal")?;
        let (nudge, nudges) = sync_channel(1);
        let thread = thread::Builder::new().name("checkpointer".into()).spawn(move || {
            for () in nudges {
                // On a full disk, commits fail too, and that is reported.
                if checkpoint(&connection, "NOOP").is_ok_and(|left| left >= WORTH_MOVING) {
                    let _ = checkpoint(&connection, "PASSIVE");
                }
                thread::sleep(PAUSE);
            }
        })?;
        Ok(Self(Some(Running { nudge, thread })))
    }

    pub fn after_commit(&self) {
        if let Some(running) = &self.0 {
            // If the channel is full, the thread is about to look anyway.
            let _ = running.nudge.try_send(());
        }
    }
}

impl Drop for Checkpointer {
    /// Waits for the thread, since a checkpoint under way would make [`Writer::empty_log`] fail.
    fn drop(&mut self) {
        if let Some(Running { nudge, thread }) = self.0.take() {
            drop(nudge);
            let _ = thread.join();
        }
    }
}

impl Writer {
    /// Call this at a clean stop, so that the database's own file is all that a backup needs.
    pub fn empty_log(&self) {
        let left = self.write(Durability::Bulk, |connection| checkpoint(connection, "TRUNCATE"));
        if !matches!(left, Ok(0)) {
            tracing::warn!("the latest changes stay in {}-wal; keep it too", self.path().display());
        }
    }
}

/// Gives how many pages are still to move.
fn checkpoint(connection: &Connection, mode: &str) -> Result<i64> {
    Ok(connection.query_one(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| {
        Ok(row.get::<_, i64>("log")? - row.get::<_, i64>("checkpointed")?)
    })?)
}
