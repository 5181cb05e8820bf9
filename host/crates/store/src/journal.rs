//! All but lines that the daemon's decisions depended on. Each entry is saved in the transaction
//! that saves what it led to, so the two cannot disagree after a crash.

use anyhow::Result;
use picket_core::action::{Observation, Outcome, Request};
use picket_core::time::Millis;
use picket_engine::contract::types::Pairs;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Ledger, to_json, to_sql};

const MAX_KEPT: i64 = 200_000;

/// Its fields have names, so that a stored variant can gain more.
#[derive(Clone, Serialize, Deserialize)]
pub enum JournalEvent {
    /// The target's logs are now these. `afresh` says that the daemon has just started.
    Following {
        sources: Vec<String>,
        afresh: bool,
    },
    Signal {
        kind: String,
        fields: Pairs,
    },
    /// A wait ran out. It shows that the daemon was still up.
    Alive,
    Started,
    Stopping,
    /// The executor took up a pack's proposal, which stood for this many.
    Took {
        count: u64,
    },
    /// With its secrets masked, as in the audit.
    Submitted {
        request: Box<Request>,
    },
    Decided {
        fingerprint: String,
        approved: bool,
    },
    /// The executor turned to a connector. One of the next three answers, unless the daemon died.
    Asked {
        action: i64,
    },
    Looked {
        action: i64,
        seen: Observation,
    },
    Finished {
        action: i64,
        outcome: Outcome,
    },
    Checked {
        action: i64,
        reached: Option<bool>,
    },
    /// These resources were running, and that changed what the executor knew.
    ServerUp {
        running: Vec<String>,
    },
}

/// A point that a replay can come to by itself, and when it was reached.
pub struct SyncPoint {
    pub name: String,
    pub time: Millis,
}

impl Ledger<'_> {
    /// An empty target stands for all.
    pub fn write_journal(
        &self,
        target: &str,
        what: &JournalEvent,
        cue: Option<SyncPoint>,
        now: Millis,
    ) -> Result<()> {
        let (name, cued) = cue.map(|cue| (cue.name, to_sql(cue.time))).unzip();
        let mut insert =
            self.0.prepare_cached("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?)")?;
        let id = insert.insert((target, to_sql(now), to_json(what), name, cued))?;
        self.0.prepare_cached("DELETE FROM journal WHERE id <= ?")?.execute([id - MAX_KEPT])?;
        Ok(())
    }
}

pub fn prune(connection: &Connection, written_before: Millis) -> Result<()> {
    connection.execute("DELETE FROM journal WHERE time < ?", [to_sql(written_before)])?;
    Ok(())
}
