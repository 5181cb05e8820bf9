//! What the executor needs remembered. It is a trait so that the executor knows no database.

use std::ops::Range;

use anyhow::Result;

use crate::action::{Action, Request, State};
use crate::journal::{JournalEvent, SyncPoint};
use crate::notice::{Cause, Notice};
use crate::principal::Principal;
use crate::time::Millis;

pub trait LedgerStore {
    /// Saves all that `work` does, or none of it. What it saves outlasts a power cut, since an
    /// action whose intent was forgotten could run twice.
    fn with_ledger<T>(&mut self, work: impl FnOnce(&dyn Ledger) -> Result<T>) -> Result<T>;
}

pub struct NewAuditEntry<'a> {
    pub action: i64,
    pub time: Millis,
    pub event: &'a str,
    pub note: &'a str,
    pub by: &'a Principal,
}

/// One transaction.
pub trait Ledger {
    /// Gives a new action its id.
    fn save(&self, action: &mut Action) -> Result<()>;

    fn write_audit(&self, entry: NewAuditEntry) -> Result<()>;

    fn get(&self, id: i64) -> Result<Option<Action>>;

    /// The actions in this state, oldest first. The state must be an open one.
    fn in_state(&self, state: State) -> Result<Vec<Action>>;

    /// Open ones that have run out, or that are from before the clock was set back.
    fn overdue(&self, now: Millis, clock_slack: Millis) -> Result<Vec<Action>>;

    /// The subject of each action that is running or being verified on the target.
    fn busy_subjects(&self, target: &str) -> Result<Vec<String>>;

    fn has_open(&self) -> Result<bool>;

    fn latest_like(&self, fingerprint: &str) -> Result<Option<Action>>;

    fn latest_on(
        &self,
        target: &str,
        subject: &str,
        state: State,
        until: Millis,
    ) -> Result<Option<Action>>;

    /// The tries on one subject or, with none given, on the whole target.
    fn tries(&self, target: &str, subject: Option<&str>, since: Millis) -> Result<u32>;

    /// Gives each of the target's tries after `since` the time that `moved` makes of its own.
    fn move_tries(
        &self,
        target: &str,
        since: Millis,
        moved: &dyn Fn(Millis) -> Millis,
    ) -> Result<()>;

    /// Those that ran or may yet, or else those that were held back. One that was queued and then
    /// found needless is neither.
    fn requests(
        &self,
        target: &str,
        proposer: &str,
        within: Range<Millis>,
        running: bool,
    ) -> Result<u32>;

    fn waiting(&self, target: &str, proposer: &str, state: State) -> Result<u32>;

    /// For subjects that are mended, or being tried again.
    fn close_escalations(&self, target: &str, is_over: &dyn Fn(&str) -> bool) -> Result<()>;

    fn mark(&self, target: &str, name: &str) -> Result<Option<Millis>>;

    fn marks(&self, target: &str, set_before: Millis) -> Result<Vec<String>>;

    fn cap_marks(&self, latest: Millis) -> Result<()>;

    /// Sets a stop marker. None removes it.
    fn set_mark(&self, target: &str, name: &str, time: Option<Millis>) -> Result<()>;

    fn is_in_maintenance(&self, target: &str, now: Millis) -> Result<bool>;

    /// Removes the oldest, and gives each with its repeats.
    fn take_proposals(&self) -> Result<Vec<(Request, u64)>>;

    /// Tells the incident that the action was proposed for, if any, of the state that it has entered.
    fn tell_incident_of(&self, action: &Action) -> Result<()>;

    /// It is sent only if this transaction commits, and then even across a restart.
    fn notify_of(&self, cause: &Cause, notice: &Notice, now: Millis) -> Result<()>;

    /// An empty target stands for all.
    fn write_journal(
        &self,
        target: &str,
        what: &JournalEvent,
        point: Option<SyncPoint>,
        now: Millis,
    ) -> Result<()>;
}
