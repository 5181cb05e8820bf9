//! All but lines that the daemon's decisions depended on, so that a replay can repeat them.

use crate::action::{Observation, Outcome, Request};
use crate::principal::Principal;
use crate::probe::Answer;
use crate::time::Millis;

#[derive(Clone)]
pub enum JournalEvent {
    /// The target's logs are now these. `afresh` says that the daemon has just started.
    Following {
        sources: Vec<String>,
        afresh: bool,
    },
    Signal {
        kind: String,
        fields: Vec<(String, String)>,
    },
    Answers {
        answers: Vec<Answer>,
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
        /// None in what an earlier release wrote.
        by: Option<Principal>,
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
