//! From the queue to an outcome: check that it is needed, act, verify, and try again or stop.

use anyhow::Result;
use picket_core::action::{Action, Class, Observation, Origin, Request, State};
use picket_core::ledger::Ledger;
use picket_core::time::{MINUTE, Millis};

use super::checks::{CHECK_UNFINISHED, NoChecks};
use super::gate::Decision;
use super::plan::{Intent, Plan};
use super::step::{CLOCK_SLACK, Step};
use super::{CheckResult, Checks, Outcome, Permit, Subject, Task, Verification, stop_markers};

const MAX_AT_ONCE: usize = 4;
const RETRY_AFTER: Millis = 2000;
/// This is only a backstop, since each connector's check has a shorter deadline of its own.
const CHECK_LIFE: Millis = MINUTE;
const OUTPUT_BYTES: usize = 64 << 10;

impl Step<'_> {
    pub fn recover(&mut self) -> Result<()> {
        self.looking.clear();
        for mut action in self.own(self.ledger.in_state(State::Running)?) {
            self.end(&mut action, State::Unknown, "Picket stopped while it was running")?;
        }
        for mut action in self.own(self.ledger.in_state(State::Verifying)?) {
            self.end(&mut action, State::Unverified, "Picket stopped before it could verify it")?;
        }
        Ok(())
    }

    pub fn end_overdue(&mut self) -> Result<()> {
        // Markers from before the clock was set back stay later than every open request.
        self.ledger.cap_marks(self.horizon())?;
        for mut action in self.own(self.ledger.overdue(self.now, CLOCK_SLACK)?) {
            match action.state {
                State::Pending => {
                    self.end(&mut action, State::Refused, "nobody approved it in time")?
                }
                State::Queued => {
                    self.end(&mut action, State::Skipped, "it could not start in time")?
                }
                _ => {
                    let result = self.judge_overdue(&action);
                    self.conclude(action, result)?;
                }
            }
        }
        Ok(())
    }

    fn judge_overdue(&self, action: &Action) -> CheckResult {
        let checks = self.checks_of(action);
        if action.request.proof.is_some()
            && !matches!(checks.verification(&action.seen), Verification::Ask { .. })
        {
            return CheckResult::Failed("the line that shows success did not come");
        }
        checks.judge_overdue(action).unwrap_or(CheckResult::Unverified(CHECK_UNFINISHED))
    }

    /// An action that the config no longer has a plan for has no checks either.
    fn checks_of(&self, action: &Action) -> Box<dyn Checks> {
        self.replan(action).map_or(Box::new(NoChecks), |plan| plan.route.checks)
    }

    fn conclude(&mut self, mut action: Action, result: CheckResult) -> Result<()> {
        match result {
            CheckResult::Verified(why) => self.end(&mut action, State::Verified, why),
            CheckResult::Unverified(why) => self.end(&mut action, State::Unverified, why),
            CheckResult::Failed(why) => self.fail(action, why),
        }
    }

    /// One action at a time on a subject, and a few on a target.
    pub fn start_queued(&mut self) -> Result<()> {
        let queued = self.own(self.ledger.in_state(State::Queued)?);
        for action in &queued {
            let target = &action.request.target;
            let mut busy = self.ledger.busy_subjects(target)?;
            let starting = queued.iter().filter_map(|other| self.looking.get(&other.id));
            busy.extend(
                starting
                    .filter(|lookup| lookup.target == *target)
                    .map(|lookup| lookup.subject.clone()),
            );
            let is_due = action.not_before <= self.now && action.deadline > Some(self.now);
            // A hung server fills every slot, which is just when a person's command must get through.
            let has_room =
                busy.len() < MAX_AT_ONCE || action.class == Some(Class::Risky) || action.approved;
            if !is_due || !has_room || busy.contains(&action.subject) {
                continue;
            }
            match self.replan(action) {
                Ok(plan) if self.must_wait(action, &plan)? => {}
                Ok(plan)
                    if plan.checks().subject() != Subject::Server
                        || is_unattended(action, &plan) =>
                {
                    self.look(action, &plan)?;
                }
                _ => self.start(action.clone(), Observation::default())?,
            }
        }
        Ok(())
    }

    pub fn looked(&mut self, id: i64, seen: Observation) -> Result<()> {
        let was_asked = self.looking.remove(&id).is_some();
        let seen = self.without_secrets(seen);
        let Some(mut action) = self.ledger.get(id)?.filter(|_| was_asked) else { return Ok(()) };
        match action.state {
            State::Pending => {
                action.seen = seen;
                self.ledger.save(&mut action)
            }
            State::Queued => self.start(action, seen),
            _ => Ok(()),
        }
    }

    pub fn finished(&mut self, id: i64, outcome: Outcome) -> Result<()> {
        let Some(mut action) = self.in_state(id, State::Running)? else { return Ok(()) };
        match outcome {
            Outcome::Done { output } => action.output = self.redacted(&output, OUTPUT_BYTES),
            Outcome::Unverified { why } => return self.end(&mut action, State::Unverified, &why),
            Outcome::Failed { why } => {
                for (name, before) in &action.stop_markers_before {
                    self.ledger.set_mark(&action.request.target, name, *before)?;
                }
                return self.fail(action, &why);
            }
            Outcome::Unknown { why } => return self.end(&mut action, State::Unknown, &why),
        }
        let Ok(plan) = self.replan(&action) else { return self.verify_by_log(action) };
        if plan.intent != Intent::Change {
            return self.end(&mut action, State::Done, "");
        }
        match plan.checks().verification(&action.seen) {
            Verification::ProposersLine => return self.verify_by_log(action),
            Verification::Impossible { why } => self.end(&mut action, State::Unverified, why)?,
            Verification::Ask { subject, running, also_in_log } => {
                self.emit(&action, Task::Check { subject, running })?;
                let Some(wait) = also_in_log else {
                    return self.enter(
                        &mut action,
                        State::Verifying,
                        "it was sent",
                        Some(CHECK_LIFE),
                    );
                };
                self.enter(&mut action, State::Verifying, wait.note, Some(wait.within))?;
            }
        }
        if action.proved { self.proved(id) } else { Ok(()) }
    }

    pub fn checked(&mut self, id: i64, reached: Option<bool>) -> Result<()> {
        let Some(action) = self.in_state(id, State::Verifying)? else { return Ok(()) };
        match self.checks_of(&action).judge(&action, reached) {
            Some(result) => self.conclude(action, result),
            None => Ok(()),
        }
    }

    /// The line may come before the connector's answer, or after the action was left unverified.
    pub fn proved(&mut self, id: i64) -> Result<()> {
        let Some(mut action) = self.ledger.get(id)? else { return Ok(()) };
        match action.state {
            State::Running => {
                action.proved = true;
                self.ledger.save(&mut action)
            }
            State::Unverified if self.was_sent_again(&action)? => Ok(()),
            State::Verifying | State::Unverified => {
                self.end(&mut action, State::Verified, "the log shows that it worked")
            }
            _ => Ok(()),
        }
    }

    /// Once a later action has been sent on the same subject, a line can no longer prove this one.
    fn was_sent_again(&self, action: &Action) -> Result<bool> {
        for state in [State::Running, State::Verifying, State::Verified, State::Unverified] {
            let target = &action.request.target;
            let latest = self.ledger.latest_on(target, &action.subject, state, self.horizon())?;
            if latest.is_some_and(|later| later.id > action.id) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The one place where a permit is made.
    fn start(&mut self, mut action: Action, seen: Observation) -> Result<()> {
        let plan = match self.replan(&action) {
            Ok(plan) => plan,
            Err(diagnostic) => {
                return self.end(&mut action, State::Refused, &diagnostic.to_string());
            }
        };
        let target = action.request.target.clone();
        if self.must_wait(&action, &plan)?
            || self.ledger.busy_subjects(&target)?.contains(&action.subject)
        {
            return Ok(());
        }
        if !action.approved && !plan.is_as_recorded(&action, &self.config.redactor) {
            // The audit must name what is sent.
            return self.end(&mut action, State::Skipped, "the config changed while it was queued");
        }
        if let Some(denied) = self.recent_denial(&action)? {
            let why = format!("a person denied it in action {denied}");
            return self.end(&mut action, State::Skipped, &why);
        }
        match self.decision(&action, &plan, Some(&seen))? {
            Decision::Go => {}
            Decision::Ask(why) => return self.ask_after_look(action, &plan, seen, why),
            decision => return self.hold_back(&mut action, Some(&plan), decision),
        }
        action.spent = (!action.approved && plan.intent == Intent::Change).then_some(self.now);
        action.seen = seen;
        action.stop_markers_before =
            stop_markers::sending(self.ledger, &target, plan.route.lifecycle.as_ref(), self.now)?;
        self.enter(
            &mut action,
            State::Running,
            &format!("sending it to {}", plan.route.via),
            None,
        )?;
        self.ledger.close_escalations(&target, &|subject| subject == action.subject)?;
        if let Some(proof) = plan.checks().line_to_await(&action) {
            self.emit(&action, Task::AwaitLine(proof))?;
        }
        self.emit(&action, Task::Perform(Permit { operation: plan.route.operation }))
    }

    fn must_wait(&self, action: &Action, plan: &Plan) -> Result<bool> {
        Ok(self.is_stopping
            || self.awaits_packs && matches!(action.request.origin, Origin::Pack { .. })
            || is_unattended(action, plan)
                && stop_markers::is_starting(self.ledger, &action.request.target, self.now)?)
    }

    fn verify_by_log(&mut self, mut action: Action) -> Result<()> {
        match action.request.proof.as_ref().map(|proof| proof.within) {
            Some(within) => {
                self.enter(&mut action, State::Verifying, "it ran", Some(within))?;
                if action.proved { self.proved(action.id) } else { Ok(()) }
            }
            None if action.is_automatic() => self.end(
                &mut action,
                State::Unverified,
                "it ran, and nothing says how to verify it",
            ),
            None => self.end(&mut action, State::Done, ""),
        }
    }

    /// The next try is a new request, so it meets the gate and the budget like any other.
    fn fail(&mut self, mut action: Action, why: &str) -> Result<()> {
        // What a person typed or approved runs once.
        let again =
            action.unredacted.clone().filter(|_| action.is_automatic() && action.spent.is_some());
        self.end(&mut action, State::Failed, why)?;
        if let Some(unredacted) = again {
            let request =
                Request { arguments: unredacted.arguments, time: self.now, ..action.request };
            self.admit(request, 0, self.now + RETRY_AFTER)?;
        }
        Ok(())
    }

    fn in_state(&self, id: i64, state: State) -> Result<Option<Action>> {
        Ok(self.ledger.get(id)?.filter(|action| action.state == state))
    }
}

pub fn next_due(ledger: &dyn Ledger, now: Millis) -> Result<Option<Millis>> {
    let mut times = Vec::new();
    for state in [State::Pending, State::Queued, State::Verifying] {
        for action in ledger.in_state(state)? {
            times.extend(action.deadline.into_iter().chain([action.not_before]));
            if state == State::Queued {
                times.extend(stop_markers::settled_at(ledger, &action.request.target)?);
            }
        }
    }
    Ok(times.into_iter().filter(|time| *time > now).min())
}

fn is_unattended(action: &Action, plan: &Plan) -> bool {
    action.is_automatic() && plan.intent == Intent::Change && plan.class == Class::Safe
}
