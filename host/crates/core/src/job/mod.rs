//! Watches and tasks, as plain data. `daemon::jobs` runs them.

mod launch;
mod task;
mod watch;

use std::fmt;

pub use self::launch::{Launch, ProcessIdentity};
pub use self::task::{
    Attempt, AttemptOutcome, Elapsed, Exit, Outside, Retrying, Task, TaskEffect, TaskEvent,
    TaskState,
};
pub use self::watch::{Burst, BurstWindow, Pattern, Watch, WatchState};
use crate::action::Origin;
use crate::notice::Owner;

/// How many of its last lines go with a process's end.
pub const LAST_LINES: usize = 15;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum JobId {
    Watch(String),
    Task(i64),
}

/// What a watch and a task both need, to be started and to be found again.
#[derive(Clone, Debug, PartialEq)]
pub struct JobOwnership {
    /// The origin of the requests that start it.
    pub origin: Origin,
    pub owner: Owner,
    /// Its latest request to the executor.
    pub action: Option<i64>,
    /// The start that a person approved, which covers later ones of the same command.
    pub approval: Option<i64>,
    /// Set for as long as any of its processes may be alive.
    pub process_identity: Option<ProcessIdentity>,
}

impl JobOwnership {
    pub fn new(origin: Origin, owner: Owner) -> Self {
        Self { origin, owner, action: None, approval: None, process_identity: None }
    }
}

/// No configured target has a `/` in its name, so this also serves as the job's target.
impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Watch(id) => write!(f, "watch/{id}"),
            Self::Task(id) => write!(f, "task/{id}"),
        }
    }
}
