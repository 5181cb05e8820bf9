//! Moves the write-ahead log into the database on a thread of its own, so that no commit waits
//! for the disk while it does.

use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;

use super::Store;

/// The log restarts only once all of it has been moved, which busy writers can put off for ever.
/// So at this length, whoever commits moves the little that is left.
pub(super) const MAX_PAGES: u32 = 4000;
const WORTH_MOVING: i64 = 400;
const PAUSE: Duration = Duration::from_millis(20);

pub struct Checkpointer(Option<(SyncSender<()>, JoinHandle<()>)>);

impl Checkpointer {
    pub fn start(database: &Path) -> Result<Self> {
        let store = Store::open_writer(database)?;
        let (nudge, nudges) = sync_channel(1);
        let thread = thread::Builder::new().name("checkpointer".into()).spawn(move || {
            for () in nudges {
                // On a full disk, commits fail too, and that is reported.
                if store.checkpoint("NOOP").is_ok_and(|left| left >= WORTH_MOVING) {
                    let _ = store.checkpoint("PASSIVE");
                }
                thread::sleep(PAUSE);
            }
        })?;
        Ok(Self(Some((nudge, thread))))
    }

    pub fn after_commit(&self) {
        // If the channel is full, it is about to look anyway.
        let _ = self.0.as_ref().map(|(nudge, _)| nudge.try_send(()));
    }
}

impl Drop for Checkpointer {
    /// Or it could be in the way of [`Store::empty_log`].
    fn drop(&mut self) {
        if let Some((nudge, thread)) = self.0.take() {
            drop(nudge);
            let _ = thread.join();
        }
    }
}

impl Store {
    /// For a clean stop, so that the database's own file is all that a backup needs.
    pub fn empty_log(database: &Path) {
        let moved = Self::open_writer(database).and_then(|it| Ok(it.checkpoint("TRUNCATE")?));
        if !matches!(moved, Ok(0)) {
            tracing::warn!("the latest changes stay in {}-wal; keep it too", database.display());
        }
    }

    /// Gives how many pages are still to move.
    fn checkpoint(&self, mode: &str) -> rusqlite::Result<i64> {
        self.connection.query_one(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| {
            Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?)
        })
    }
}
