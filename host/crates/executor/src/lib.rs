//! Decides which actions run, and keeps their audit.
//!
//! Only this crate can make a `Permit`, and no connector changes anything without one. It is told what
//! happened and the time, and answers with effects for its caller to perform. Each answer comes only
//! after one transaction has saved all that led to it. `docs/actions.md` gives the rules.
//!
//! A request becomes a `plan`, passes the `gate` in `admission`, and then goes through its `lifecycle`.
//!
//! It knows no connector and no database. A [`Catalogue`] says which kinds of action exist and how
//! each is sent, an action's [`Checks`] judge what was seen on the server, and a ledger remembers.

mod admission;
mod catalogue;
mod checks;
mod digest;
mod gate;
mod journal;
mod lifecycle;
mod notices;
mod operation;
mod plan;
mod process;
mod questions;
mod step;
mod stop_markers;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use picket_config::Config;
pub use picket_core::action::Outcome;
use picket_core::action::{Action, ApprovalAnswer, Objection, Observation, Request};
use picket_core::finding::Proof;
use picket_core::journal::JournalEvent;
use picket_core::ledger::LedgerStore;
use picket_core::time::Millis;

pub use self::admission::is_overload;
pub use self::catalogue::{Catalogue, Kind, idle_grants, kinds_of};
pub use self::checks::{
    Approval, CheckResult, Checks, LogWait, Named, Need, Subject, Verification,
};
pub use self::gate::{Decision, has_lost_its_rule};
pub use self::journal::{proposal_sync_point, task_sync_point};
pub use self::notices::{notice_of, shorten_for_buttons, shows_whole_command, stop_asking};
pub use self::operation::{Operation, OperationBody, Permit, describe_words};
pub use self::plan::{Intent, LifecycleChange, Plan, Route, ServerPart};
pub use self::process::{JobStart, LOCAL, start_request};
use self::step::{Lookup, Step};
pub use self::stop_markers::{THE_SERVER, stopped_by};

pub struct Executor<S> {
    /// A simulation has no other connection to it.
    pub store: S,
    pub config: Arc<Config>,
    catalogue: &'static dyn Catalogue,
    /// The actions that wait for an answer to [`Task::Observe`].
    looking: HashMap<i64, Lookup>,
    busy: bool,
    /// Nothing more is started. What is queued waits for the next start.
    pub is_stopping: bool,
    /// For a sweep, which has no targets, and so leaves their actions and proposals to the daemon.
    pub only_jobs: bool,
    /// What packs have proposed waits until it is known which packs are in force.
    pub awaits_packs: bool,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// Picket has started, so whatever was running has been cut off.
    Started,
    /// Time has passed, or packs have proposed something.
    Tick,
    /// The clock was set ahead by this much, or back if it is negative.
    ClockStepped(i64),
    Looked(i64, Observation),
    Finished(i64, Outcome),
    /// Whether the subject reached the wanted state, if the server says.
    Checked(i64, Option<bool>),
    Proved(i64),
    /// The job that asked for this start no longer wants it.
    Withdrawn(i64),
    /// Something other than Picket is starting this target's server.
    ServerStarting(String),
    /// This target's server is up, with these parts running.
    ServerUp(String, Vec<String>),
}

#[derive(Debug)]
pub struct Effect {
    pub action: i64,
    pub target: String,
    pub task: Task,
}

#[derive(Debug)]
pub enum Task {
    /// Answered by [`Event::Looked`].
    Observe(Subject),
    /// Answered by [`Event::Finished`].
    Perform(Permit),
    /// Answered by [`Event::Checked`].
    Check { subject: Named, running: bool },
    /// Answered by [`Event::Proved`], if the line comes.
    AwaitLine(Proof),
    /// The action has moved to a state that people should hear of.
    Tell(Box<Action>),
}

/// Why an approval or a denial was not taken.
#[derive(Debug, thiserror::Error)]
pub enum NotTaken {
    #[error("there is no action {0}; `picket approvals` lists those that wait")]
    Missing(i64),
    #[error("action {} is not waiting for approval: it is {} ({})", .0.id, .0.state.name(), .0.note)]
    Settled(Box<Action>),
    #[error("action {0} is not what you were shown; look at it again before you answer")]
    Changed(i64),
    #[error("{0}")]
    Forbidden(Objection),
}

impl<S: LedgerStore> Executor<S> {
    pub fn new(store: S, config: Arc<Config>, catalogue: &'static dyn Catalogue) -> Self {
        Self {
            store,
            config,
            catalogue,
            looking: HashMap::new(),
            busy: true,
            is_stopping: false,
            only_jobs: false,
            awaits_packs: false,
        }
    }

    /// Whether [`Event::Tick`] may have work even if nothing else happens.
    pub fn is_busy(&self) -> bool {
        self.busy
    }

    pub fn handle(&mut self, event: Event, now: Millis) -> Result<Vec<Effect>> {
        let ((), effects) = self.step(now, |step| {
            step.journal_event(&event)?;
            match event {
                Event::Started => step.recover(),
                Event::Tick => Ok(()),
                Event::ClockStepped(by) => step.clock_stepped(by),
                Event::Looked(id, seen) => step.looked(id, seen),
                Event::Finished(id, outcome) => step.finished(id, outcome),
                Event::Checked(id, reached) => step.checked(id, reached),
                Event::Proved(id) => step.proved(id),
                Event::Withdrawn(id) => step.withdraw(id),
                Event::ServerStarting(target) => {
                    stop_markers::server_starting(step.ledger, &target, now)
                }
                Event::ServerUp(target, running) => {
                    if stop_markers::server_up(step.ledger, &target, &running, now)? {
                        step.journal(Some(&target), JournalEvent::ServerUp { running }, None)?;
                    }
                    Ok(())
                }
            }
        })?;
        Ok(effects)
    }

    /// Gives the id of the action that records it.
    pub fn submit(&mut self, request: Request, now: Millis) -> Result<(i64, Vec<Effect>)> {
        self.step(now, |step| step.submit(request))
    }

    /// A pack's proposal that does not come through the store.
    pub fn propose(&mut self, request: Request, repeats: u64, now: Millis) -> Result<Vec<Effect>> {
        Ok(self.step(now, |step| step.admit(request, repeats, now))?.1)
    }

    /// When [`Event::Tick`] next has work, if nothing else happens.
    pub fn next_due(&mut self, now: Millis) -> Result<Option<Millis>> {
        self.store.with_ledger(|ledger| lifecycle::next_due(ledger, now))
    }

    /// Only for a person's decision.
    pub fn decide(
        &mut self,
        answer: ApprovalAnswer,
        now: Millis,
    ) -> Result<(Result<i64, NotTaken>, Vec<Effect>)> {
        self.step(now, |step| step.decide(answer))
    }

    fn step<T>(
        &mut self,
        now: Millis,
        work: impl FnOnce(&mut Step) -> Result<T>,
    ) -> Result<(T, Vec<Effect>)> {
        let (result, effects, looking, busy) = self.store.with_ledger(|ledger| {
            let mut step = Step {
                ledger,
                config: &self.config,
                catalogue: self.catalogue,
                now,
                is_stopping: self.is_stopping,
                only_jobs: self.only_jobs,
                awaits_packs: self.awaits_packs,
                looking: self.looking.clone(),
                effects: Vec::new(),
            };
            if step.is_stopping {
                step.journal(None, JournalEvent::Stopping, None)?;
            }
            step.end_overdue()?;
            let result = work(&mut step)?;
            let leaves_them = step.only_jobs || step.awaits_packs;
            let proposals = if leaves_them { Vec::new() } else { ledger.take_proposals()? };
            let more_may_wait = !proposals.is_empty();
            for (request, repeats) in proposals {
                let what = JournalEvent::Took { count: 1 + repeats };
                let sync_point = proposal_sync_point(&request);
                step.journal(Some(&request.target), what, Some(sync_point))?;
                step.admit(request, repeats, now)?;
            }
            step.start_queued()?;
            Ok((result, step.effects, step.looking, more_may_wait || ledger.has_open()?))
        })?;
        self.looking = looking;
        self.busy = busy;
        Ok((result, effects))
    }
}

#[cfg(test)]
mod tests;
