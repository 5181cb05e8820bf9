//! One transaction of the executor, and what its parts share.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use picket_config::{Config, Safety};
use picket_core::action::{Action, Arguments, Observation, Request, State};
use picket_core::diagnostic::Diagnostic;
use picket_core::ledger::{Ledger, NewAuditEntry};
use picket_core::notice::Cause;
use picket_core::principal::Principal;
use picket_core::redact::Level;
use picket_core::text::clipped;
use picket_core::time::{MINUTE, Millis};

use super::gate::{Case, Decision, History};
use super::plan::Plan;
use super::{Catalogue, Effect, LOCAL, Task, notice_of, process, stop_markers};

const NOTE_BYTES: usize = 2000;
/// A clock that is set back further than this ends waits and holds, rather than prolonging them.
pub const CLOCK_SLACK: Millis = MINUTE;

/// The time up to now over which something is counted.
pub fn recent(length: Millis, now: Millis) -> Range<Millis> {
    now.saturating_sub(length)..now + CLOCK_SLACK
}

/// What an action is about to act on, while the server is being looked at.
#[derive(Clone)]
pub struct Lookup {
    pub target: String,
    pub subject: String,
}

pub struct Step<'a> {
    pub ledger: &'a dyn Ledger,
    pub config: &'a Config,
    pub catalogue: &'a dyn Catalogue,
    pub now: Millis,
    pub is_stopping: bool,
    pub only_jobs: bool,
    pub awaits_packs: bool,
    pub looking: HashMap<i64, Lookup>,
    pub effects: Vec<Effect>,
}

impl Step<'_> {
    /// Any later time was recorded before the clock was set back.
    pub fn horizon(&self) -> Millis {
        self.now + CLOCK_SLACK
    }

    /// Keeps each try as old as it really is, so that setting the clock renews no budget.
    pub fn clock_stepped(&self, step: i64) -> Result<()> {
        let before = self.now.saturating_add_signed(-step);
        for target in &self.config.targets {
            let since = before.saturating_sub(target.safety.window);
            self.ledger
                .move_tries(&target.name, since, &|spent| spent.saturating_add_signed(step))?;
        }
        Ok(())
    }

    /// Keeps the actions that this executor looks after, which in a sweep are only the starts of jobs.
    pub fn own(&self, mut actions: Vec<Action>) -> Vec<Action> {
        actions.retain(|action| !self.only_jobs || action.request.target == LOCAL);
        actions
    }

    pub fn plan(&self, request: &Request, arguments: &Arguments) -> Result<Plan, Diagnostic> {
        match request.target.as_str() {
            LOCAL => process::plan(self.config, request, arguments),
            name => Plan::new(self.catalogue, self.config.target(name)?, &request.kind, arguments),
        }
    }

    /// Plans an open action afresh, under the config as it is now.
    pub fn replan(&self, action: &Action) -> Result<Plan, Diagnostic> {
        let unredacted = action
            .unredacted
            .as_ref()
            .ok_or_else(|| Diagnostic::new("it has ended", "ask again"))?;
        self.plan(&action.request, &unredacted.arguments)
    }

    pub fn safety(&self, action: &Action) -> Safety {
        self.config.safety_of(&action.request.target).clone()
    }

    pub fn decision(
        &self,
        action: &Action,
        plan: &Plan,
        now_seen: Option<&Observation>,
    ) -> Result<Decision> {
        let target = &action.request.target;
        let safety = &self.safety(action);
        // A proposal can itself be from before the clock was set back.
        let until = self.horizon().max(action.request.time + CLOCK_SLACK);
        // Tries that seem to lie ahead were made before the clock was set back. They count from now.
        self.ledger.move_tries(target, self.now, &|_| self.now)?;
        let tries =
            |subject| self.ledger.tries(target, subject, self.now.saturating_sub(safety.window));
        let last = |state| {
            let latest = self.ledger.latest_on(target, &action.subject, state, until)?;
            anyhow::Ok(latest.map(|action| action.updated))
        };
        let earlier =
            action.request.approved_in.map(|id| self.ledger.get(id)).transpose()?.flatten();
        let history = History {
            approved_before: earlier.is_some_and(|earlier| {
                earlier.approved
                    && plan.is_as_recorded(&earlier, &self.config.redactor)
                    && earlier.fingerprint == action.fingerprint
            }),
            tries: tries(Some(action.subject.as_str()))?,
            target_tries: tries(None)?,
            escalated: self.open_escalation(action)?.is_some(),
            in_maintenance: self.ledger.is_in_maintenance(target, self.now)?,
            verified: last(State::Verified)?,
            unknown: last(State::Unknown)?,
            ..stop_markers::history(self.ledger, target, plan.route.lifecycle.as_ref())?
        };
        let Self { config, catalogue, .. } = *self;
        Ok(Case { action, plan, config, catalogue, safety, history, now_seen }.decision())
    }

    pub fn open_escalation(&self, action: &Action) -> Result<Option<Action>> {
        let target = &action.request.target;
        let subject = &action.subject;
        let latest = self.ledger.latest_on(target, subject, State::Escalated, self.horizon())?;
        Ok(latest.filter(|escalation| escalation.deadline.is_some_and(|until| until > self.now)))
    }

    /// Every change of state goes through here, so each has its line in the audit.
    pub fn enter(
        &mut self,
        action: &mut Action,
        state: State,
        note: &str,
        lasts: Option<Millis>,
    ) -> Result<()> {
        let by = match &action.decided_by {
            _ if action.id == 0 => action.request.principal(),
            Some(decider) if action.state == State::Pending => decider.clone(),
            _ => Principal::PICKET,
        };
        action.state = state;
        action.updated = self.now;
        action.note = self.redacted(note, NOTE_BYTES);
        action.deadline = lasts.map(|lasts| self.now + lasts);
        action.unredacted.take_if(|_| !state.is_open());
        self.ledger.save(action)?;
        let event = match state {
            State::Queued if action.approved => "approved",
            State::Running => "intent",
            _ => state.name(),
        };
        let note = &action.note;
        self.ledger.write_audit(NewAuditEntry {
            action: action.id,
            time: self.now,
            event,
            note,
            by: &by,
        })?;
        self.ledger.tell_incident_of(action)?;
        let plan = if state == State::Pending { self.replan(action).ok() } else { None };
        if let Some(notice) = notice_of(action, plan.as_ref()) {
            self.ledger.notify_of(&Cause::Action { id: action.id }, &notice, self.now)?;
        }
        if !state.is_open() || state == State::Pending {
            self.emit(action, Task::Tell(Box::new(action.clone())))?;
        }
        Ok(())
    }

    pub fn end(&mut self, action: &mut Action, state: State, note: &str) -> Result<()> {
        self.enter(action, state, note, None)
    }

    pub fn emit(&mut self, action: &Action, task: Task) -> Result<()> {
        self.journal_task(action, &task)?;
        self.effects.push(Effect {
            action: action.id,
            target: action.request.target.clone(),
            task,
        });
        Ok(())
    }

    pub fn look(&mut self, action: &Action, plan: &Plan) -> Result<()> {
        let lookup =
            Lookup { target: action.request.target.clone(), subject: action.subject.clone() };
        if self.looking.insert(action.id, lookup).is_none() {
            self.emit(action, Task::Observe(plan.checks().subject()))?;
        }
        Ok(())
    }

    /// The text is cut only after it is redacted, since half a secret would not be recognised.
    pub fn redacted(&self, text: &str, bytes: usize) -> String {
        clipped(self.config.redactor.redact(text, Level::Secrets), bytes)
    }
}
