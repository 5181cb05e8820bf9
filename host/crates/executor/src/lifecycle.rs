//! From the queue to an outcome: check that it is needed, act, verify, and try again or stop.

use anyhow::Result;
use picket_core::action::{Action, Class, Observation, Origin, Request, State};
use picket_core::ledger::Ledger;
use picket_core::time::{MINUTE, Millis};

use super::gate::Decision;
use super::plan::{Intent, Plan};
use super::step::{CLOCK_SLACK, Step};
use super::{Outcome, Permit, Subject, Task, marks};

const MAX_AT_ONCE: usize = 4;
const RETRY_AFTER: Millis = 2000;
/// Only a backstop: a check has its own, shorter, deadline.
const CHECK_LIFE: Millis = MINUTE;
const OUTPUT_BYTES: usize = 64 << 10;
const PASSED_ON: &str = "txAdmin has passed it on, and the log has yet to show that it ran";
const NOT_SEEN_TO_START: &str = "txAdmin passed it on, but no log that Picket follows shows that \
    it ran. The resource was running before, so that it runs now proves nothing";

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
        // They stay later than every request that is still open.
        self.ledger.cap_marks(self.horizon())?;
        for mut action in self.own(self.ledger.overdue(self.now, CLOCK_SLACK)?) {
            let awaits_line =
                action.request.proof.is_some() && action.seen.resource_running.is_none();
            match action.state {
                State::Pending => {
                    self.end(&mut action, State::Refused, "nobody approved it in time")?
                }
                State::Queued => {
                    self.end(&mut action, State::Skipped, "it could not start in time")?
                }
                _ if awaits_line => {
                    self.fail(action, "the line that shows success did not come")?
                }
                _ if action.note == PASSED_ON => {
                    self.end(&mut action, State::Unverified, NOT_SEEN_TO_START)?
                }
                _ => self.end(&mut action, State::Unverified, "the check did not finish")?,
            }
        }
        Ok(())
    }

    /// One action at a time on a subject, and a few on a target.
    pub fn start_queued(&mut self) -> Result<()> {
        let queued = self.own(self.ledger.in_state(State::Queued)?);
        for action in &queued {
            let target = &action.request.target;
            let mut busy = self.ledger.busy_subjects(target)?;
            let starting = queued.iter().filter_map(|it| self.looking.get(&it.id));
            busy.extend(
                starting.filter(|(on, _)| on == target).map(|(_, subject)| subject.clone()),
            );
            let is_due = action.not_before <= self.now && action.deadline > Some(self.now);
            // A hung server fills every place, and is just when a person must get through.
            let has_room =
                busy.len() < MAX_AT_ONCE || action.class == Some(Class::Risky) || action.approved;
            if !is_due || !has_room || busy.contains(&action.subject) {
                continue;
            }
            match self.replan(action) {
                Ok(plan) if self.must_wait(action, &plan)? => {}
                Ok(plan) if plan.about() != Subject::Server || is_unattended(action, &plan) => {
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
                for (name, before) in &action.marks_before {
                    self.ledger.set_mark(&action.request.target, name, *before)?;
                }
                return self.fail(action, &why);
            }
            Outcome::Unknown { why } => return self.end(&mut action, State::Unknown, &why),
        }
        let plan = self.replan(&action).ok();
        let answer = plan.as_ref().and_then(|plan| plan.operation.answer_in_log());
        let intent = plan.map_or(Intent::Other, |plan| plan.intent);
        let (resource, running) = match intent {
            Intent::RestartResource(name) => (name, true),
            Intent::StopResource(name) => (name, false),
            Intent::Read | Intent::StartProcess { .. } => {
                return self.end(&mut action, State::Done, "");
            }
            _ => return self.verify_by_log(action),
        };
        if action.seen.resource_running.is_some() {
            self.emit(&action, Task::Check { resource, running })?;
            let Some(answer) = answer.filter(|_| action.seen.resource_running == Some(true)) else {
                return self.enter(&mut action, State::Verifying, "it was sent", Some(CHECK_LIFE));
            };
            self.enter(&mut action, State::Verifying, PASSED_ON, Some(answer.within))?;
            return if action.proved { self.proved(id) } else { Ok(()) };
        }
        let why = "it was sent, but the game's HTTP endpoints do not say whether the resource runs";
        self.end(&mut action, State::Unverified, why)?;
        if action.proved { self.proved(id) } else { Ok(()) }
    }

    pub fn checked(&mut self, id: i64, reached: Option<bool>) -> Result<()> {
        let Some(mut action) = self.in_state(id, State::Verifying)? else { return Ok(()) };
        match reached {
            // It was listed before, too, and stays listed while the server hangs.
            Some(true) | None if action.note == PASSED_ON => Ok(()),
            Some(true) => {
                self.end(&mut action, State::Verified, "the server's resource list shows it")
            }
            Some(false) => {
                self.fail(action, "it was sent, but the server's resource list does not show it")
            }
            None => self.end(
                &mut action,
                State::Unverified,
                "the game's HTTP endpoints stopped answering",
            ),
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

    /// A line that comes after a later action on the same subject is that one's.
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
            Err(mistake) => return self.end(&mut action, State::Refused, &mistake.to_string()),
        };
        let target = action.request.target.clone();
        if self.must_wait(&action, &plan)?
            || self.ledger.busy_subjects(&target)?.contains(&action.subject)
        {
            return Ok(());
        }
        if !action.approved && action.binding != plan.binding() {
            // The audit must name what is sent.
            return self.end(&mut action, State::Skipped, "the config changed while it was queued");
        }
        if let Some(denied) = self.standing_denial(&action)? {
            let why = format!("a person denied it in action {denied}");
            return self.end(&mut action, State::Skipped, &why);
        }
        match self.verdict(&action, &plan, Some(&seen))? {
            Decision::Go => {}
            Decision::Ask(why) => return self.ask_after_look(action, &plan, seen, why),
            verdict => return self.hold_back(&mut action, Some(&plan), verdict),
        }
        action.spent = (!action.approved && plan.intent.is_budgeted()).then_some(self.now);
        action.seen = seen;
        action.marks_before = marks::sending(self.ledger, &target, &plan.intent, self.now)?;
        self.enter(&mut action, State::Running, &format!("sending it to {}", plan.via), None)?;
        self.ledger.close_escalations(&target, &|subject| subject == action.subject)?;
        let proof = match action.seen.resource_running {
            // The server's own list is better evidence than a line.
            Some(false) => None,
            Some(true) => plan.operation.answer_in_log(),
            None => action.request.proof.clone().or_else(|| plan.operation.answer_in_log()),
        };
        if let Some(proof) = proof {
            self.emit(&action, Task::AwaitLine(proof))?;
        }
        self.emit(&action, Task::Perform(Permit { operation: plan.operation }))
    }

    fn must_wait(&self, action: &Action, plan: &Plan) -> Result<bool> {
        Ok(self.is_stopping
            || self.awaits_packs && matches!(action.request.origin, Origin::Pack { .. })
            || is_unattended(action, plan)
                && marks::is_starting(self.ledger, &action.request.target, self.now)?)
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
            action.exact.clone().filter(|_| action.is_automatic() && action.spent.is_some());
        self.end(&mut action, State::Failed, why)?;
        if let Some(exact) = again {
            let request = Request { arguments: exact.arguments, time: self.now, ..action.request };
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
                times.extend(marks::settled_at(ledger, &action.request.target)?);
            }
        }
    }
    Ok(times.into_iter().filter(|time| *time > now).min())
}

fn is_unattended(action: &Action, plan: &Plan) -> bool {
    action.is_automatic() && plan.intent.is_budgeted() && plan.class == Class::Safe
}
