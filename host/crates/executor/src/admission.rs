//! Records each request, and each person's decision on one.

use anyhow::Result;
use picket_core::action::{
    Action, ApprovalAnswer, Arguments, Class, Objection, Observation, Origin, Request, State,
    UnredactedRequest,
};
use picket_core::journal::JournalEvent;
use picket_core::redact::{MASK, STAND_INS, names_a_secret};
use picket_core::time::{MINUTE, Millis};

use super::gate::Decision;
use super::plan::Plan;
use super::step::{Step, recent};
use super::{LOCAL, NotTaken, Operation, Subject, stop_markers};

/// These limits are for each proposer on each target, so that no proposer can crowd out another. The operator
/// has ten times as many.
const MAX_OPEN: u32 = 20;
const MAX_RECENT: u32 = 100;
const RECENT: Millis = 10 * MINUTE;
/// After this long in the queue, the situation that called for an action may have passed.
const QUEUE_LIFE: Millis = 5 * MINUTE;
const APPROVED_LIFE: Millis = 2 * MINUTE;

const NAME_BYTES: usize = 100;
const LINE_BYTES: usize = 1000;
const MAX_ARGUMENTS: usize = 32;

const MASKED: &str = "Part of the command matches a secret in the config, and is masked here. It will be sent unmasked.";

const OVERLOAD: &str = "overload/";

/// Whether it was refused only because its proposer had asked for too much.
pub fn is_overload(action: &Action) -> bool {
    action.fingerprint.starts_with(OVERLOAD)
}

/// Text that was read through Picket and is written back has lost what was masked or cut in it.
/// That is no refusal, as ordinary code can hold the same text.
fn copied_masks(operation: &Operation) -> Option<String> {
    let text = operation.written_text.as_ref()?;
    let found: Vec<&str> = STAND_INS.into_iter().filter(|mask| text.contains(mask)).collect();
    (!found.is_empty()).then(|| {
        format!(
            "It writes `{}` as plain text, which Picket shows in place of what it hides. If that \
             was copied from a read, approving it destroys the real value.",
            found.join("`, `")
        )
    })
}

impl Step<'_> {
    /// Journals and admits a request that does not come from a pack.
    pub fn submit(&mut self, request: Request) -> Result<i64> {
        let plan = self.plan(&request, &request.arguments);
        let masked = self.draft(&request, plan.as_ref().ok()).request;
        self.journal(
            Some(&request.target),
            JournalEvent::Submitted { request: Box::new(masked) },
            None,
        )?;
        self.admit(request, 0, self.now)
    }

    /// Gives the id of the action that records it, which is an earlier one for a repeat.
    pub fn admit(&mut self, mut request: Request, repeats: u64, not_before: Millis) -> Result<i64> {
        let plan = self.plan(&request, &request.arguments);
        if request.target != LOCAL && self.config.target(&request.target).is_err() {
            // Unknown targets share one allowance, or each made-up name would get its own.
            request.target.clear();
        }
        let mut action = self.draft(&request, plan.as_ref().ok());
        action.repeats = repeats;
        action.not_before = not_before;
        let decision = match &plan {
            Ok(plan) => self.decision(&action, plan, None)?,
            Err(diagnostic) => Decision::End(State::Refused, diagnostic.to_string()),
        };
        if let Some(id) = self.fold(&action, plan.as_ref().ok(), &decision)? {
            return Ok(id);
        }
        if let Some(why) = self.overload(&request, &decision)? {
            // All of a proposer's excess requests fold into one refusal, whatever they asked for.
            let excess =
                Request::new(&request.target, "", Arguments::new(), request.origin, self.now);
            action.fingerprint =
                format!("{OVERLOAD}{}/{}", excess.fingerprint(), decision == Decision::Go);
            let decision = Decision::End(State::Refused, why.to_owned());
            return match self.fold(&action, plan.as_ref().ok(), &decision)? {
                Some(id) => Ok(id),
                None => self.end(&mut action, State::Refused, why).map(|()| action.id),
            };
        }
        match (decision, plan) {
            (Decision::Go, _) => {
                let why = match (action.class, &request.origin, request.approved_in) {
                    (Some(Class::Safe), ..) => "it is SAFE".to_owned(),
                    (_, _, Some(id)) => format!("it repeats action {id}, which was approved"),
                    (_, Origin::Agent, _) => "it is on the allow-list".to_owned(),
                    (_, Origin::Runner, _) => {
                        "a runner in the config retries an outside task".to_owned()
                    }
                    (_, Origin::User { name }, _) => format!("it is {name}'s own command"),
                    _ => "it is the operator's own command".to_owned(),
                };
                let lasts = (request.time + QUEUE_LIFE).saturating_sub(self.now);
                self.enter(&mut action, State::Queued, &why, Some(lasts.min(QUEUE_LIFE)))?;
            }
            (Decision::Ask(_), Ok(plan))
                if matches!(plan.checks().subject(), Subject::Identity(_)) =>
            {
                let why = "Picket first finds out who has that id, and then asks";
                self.enter(&mut action, State::Queued, why, Some(QUEUE_LIFE))?;
            }
            (decision, plan) => self.hold_back(&mut action, plan.ok().as_ref(), decision)?,
        }
        Ok(action.id)
    }

    /// Carries out any decision but `Go`.
    pub fn hold_back(
        &mut self,
        action: &mut Action,
        plan: Option<&Plan>,
        decision: Decision,
    ) -> Result<()> {
        let safety = self.safety(action);
        match decision {
            Decision::Go => Ok(()),
            Decision::Ask(why) => {
                self.enter(action, State::Pending, &why, Some(safety.approval_expires))?;
                match plan {
                    Some(plan) if plan.checks().subject() != Subject::Server => {
                        self.look(action, plan)
                    }
                    _ => Ok(()),
                }
            }
            Decision::End(State::Escalated, why) => match self.open_escalation(action)? {
                Some(told) => self.end(
                    action,
                    State::Skipped,
                    &format!("a person was told in action {}", told.id),
                ),
                None => self.enter(action, State::Escalated, &why, Some(safety.window)),
            },
            Decision::End(state, why) => self.end(action, state, &why),
        }
    }

    pub fn decide(&mut self, answer: ApprovalAnswer) -> Result<Result<i64, NotTaken>> {
        let ApprovalAnswer { action: id, approved, by, rights, digest } = answer;
        // Nothing is told of an action on another target, not even that it exists.
        let found = self.ledger.get(id)?;
        let mut action = match found.filter(|found| rights.targets.include(&found.request.target)) {
            Some(action) if action.state == State::Pending => action,
            Some(action) => return Ok(Err(NotTaken::Settled(Box::new(action)))),
            None => return Ok(Err(NotTaken::Missing(id))),
        };
        let safety = self.safety(&action);
        // Any of the target's staff may deny, as that only keeps things as they are.
        let objection = action.objection_to(&by, &rights, safety.separate_approver);
        if let Some(objection) = objection.filter(|why| approved || *why == Objection::NotStaff) {
            return Ok(Err(NotTaken::Forbidden(objection)));
        }
        if digest.is_some_and(|shown| shown != action.approval_digest()) {
            return Ok(Err(NotTaken::Changed(id)));
        }
        let fingerprint = action.request.fingerprint();
        let decided = JournalEvent::Decided { fingerprint, approved, by: Some(by.clone()) };
        self.journal(Some(&action.request.target), decided, None)?;
        let who = by.actor.in_words();
        action.decided_by = Some(by);
        if approved {
            action.approved = true;
            let note = format!("{who} approved it");
            self.enter(&mut action, State::Queued, &note, Some(APPROVED_LIFE))?;
        } else {
            // The same proposal is not put to them again for a while.
            let note = format!("{who} denied it");
            self.enter(&mut action, State::Refused, &note, Some(safety.window))?;
        }
        Ok(Ok(id))
    }

    pub fn withdraw(&mut self, id: i64) -> Result<()> {
        let waiting = self
            .ledger
            .get(id)?
            .filter(|action| matches!(action.state, State::Pending | State::Queued));
        waiting.map_or(Ok(()), |mut action| {
            self.end(&mut action, State::Skipped, "it is no longer wanted")
        })
    }

    fn draft(&self, request: &Request, plan: Option<&Plan>) -> Action {
        let line = |text: &String| self.redacted(text, LINE_BYTES);
        let argument = |(name, value): (&String, &String)| {
            let value = if names_a_secret(name) {
                MASK.to_owned()
            } else {
                self.redacted(value, LINE_BYTES)
            };
            (self.redacted(name, NAME_BYTES), value)
        };
        let redactor = &self.config.redactor;
        let shown = plan.map(|plan| plan.command_for_approver(redactor)).unwrap_or_default();
        let copied = plan.and_then(|plan| copied_masks(&plan.route.operation));
        let cautions = [
            copied.as_deref(),
            plan.and_then(|plan| plan.route.caution),
            plan.filter(|plan| plan.route.operation.description() != shown).map(|_| MASKED),
        ];
        Action {
            id: 0,
            request: Request {
                // It is planned again from this, and a known kind is no secret.
                kind: plan.map_or_else(
                    || self.redacted(&request.kind, NAME_BYTES),
                    |_| request.kind.clone(),
                ),
                arguments: request.arguments.iter().take(MAX_ARGUMENTS).map(argument).collect(),
                masked_from: Some(request.fingerprint()),
                reason: line(&request.reason),
                evidence: request.evidence.iter().map(line).collect(),
                ..request.clone()
            },
            unredacted: plan.map(|plan| UnredactedRequest {
                arguments: request.arguments.clone(),
                command: shown,
                dry_run: plan.dry_run,
                reaches_picket: plan.route.reaches_picket,
            }),
            fingerprint: request.fingerprint(),
            plan_digest: plan.map(Plan::digest).unwrap_or_default(),
            class: plan.map(|plan| plan.class),
            subject: plan.map(|plan| line(&plan.subject)).unwrap_or_default(),
            command: plan.map(|plan| plan.command_for_audit(redactor)).unwrap_or_default(),
            via: plan.map(|plan| plan.route.via.clone()).unwrap_or_default(),
            caution: cautions.into_iter().flatten().map(str::to_owned).reduce(|a, b| a + " " + &b),
            state: State::Queued,
            note: String::new(),
            output: String::new(),
            updated: self.now,
            deadline: None,
            not_before: self.now,
            spent: None,
            approved: false,
            decided_by: None,
            seen: Observation::default(),
            stop_markers_before: Vec::new(),
            proved: false,
            repeats: 0,
        }
    }

    /// Counts the request against an earlier one that already stands for it, if there is one.
    fn fold(
        &mut self,
        action: &Action,
        plan: Option<&Plan>,
        decision: &Decision,
    ) -> Result<Option<i64>> {
        let is_typed = action.request.origin.is_person();
        // An approval from before a restart may no longer hold.
        let started =
            stop_markers::history(self.ledger, &action.request.target, None)?.server_started;
        let stands_for_it = |earlier: &Action| match (earlier.state, decision) {
            (State::Pending, Decision::Ask(_)) => {
                plan.is_some_and(|plan| plan.is_as_recorded(earlier, &self.config.redactor))
                    && started <= Some(earlier.request.time)
            }
            (State::Refused, Decision::Ask(_)) => {
                !is_typed && earlier.deadline > Some(self.now) && earlier.updated <= self.horizon()
            }
            (State::Queued, Decision::Go) => {
                !is_typed && earlier.request.origin.digest() == action.request.origin.digest()
            }
            (State::Queued, Decision::Ask(_)) => !is_typed && !earlier.approved,
            (state, Decision::End(wanted, why)) => {
                state == *wanted
                    && earlier.note == *why
                    && earlier.updated.abs_diff(self.now) < RECENT
            }
            _ => false,
        };
        let earlier = match decision {
            Decision::End(State::Escalated, _) => self.open_escalation(action)?.map(|told| {
                Action { deadline: Some(self.now + self.safety(action).window), ..told }
            }),
            _ => self.ledger.latest_like(&action.fingerprint)?.filter(stands_for_it),
        };
        let Some(mut earlier) = earlier else { return Ok(None) };
        earlier.repeats += 1 + action.repeats;
        self.ledger.save(&mut earlier)?;
        Ok(Some(earlier.id))
    }

    /// What would run, and what would not, have separate allowances, so that waiting approvals
    /// and refusals never hold up a repair.
    pub fn overload(&self, request: &Request, decision: &Decision) -> Result<Option<&'static str>> {
        let target = &request.target;
        let proposer = &request.origin.proposer();
        let scale = if matches!(request.origin, Origin::Operator | Origin::Config | Origin::Runner)
        {
            10
        } else {
            1
        };
        let within = recent(RECENT, self.now);
        let runs = *decision == Decision::Go;
        let waiting = match decision {
            Decision::End(..) => 0,
            _ => self.ledger.waiting(
                target,
                proposer,
                if runs { State::Queued } else { State::Pending },
            )?,
        };
        Ok(if waiting >= MAX_OPEN * scale {
            Some("its proposer has too many actions waiting; approve or deny some")
        } else if self.ledger.requests(target, proposer, within, runs)? >= MAX_RECENT * scale {
            Some("its proposer has asked too often in the last 10 minutes")
        } else {
            None
        })
    }
}
