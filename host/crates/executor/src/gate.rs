//! Decides whether an action may run. It is asked on arrival, and again just before running.

use std::path::Path;

use picket_config::{Config, RunningPack, Safety};
use picket_core::action::{Action, Class, Observation, Origin, Request, State};
use picket_core::text::{counted, length_of_time};
use picket_core::time::Millis;

use super::{Approval, Catalogue, Intent, LifecycleChange, Need, Plan};

#[derive(Debug, PartialEq)]
pub enum Decision {
    Go,
    Ask(String),
    End(State, String),
}

/// What has happened on the target that bears on one action.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// Within the window, on its subject and on the whole target.
    pub tries: u32,
    pub target_tries: u32,
    /// Picket has given up on the subject, and its failures have not let up since.
    pub escalated: bool,
    /// If Picket was told to stop the part that this would start, the noun for that part.
    pub part_stopped: Option<&'static str>,
    /// Picket was told to stop the server.
    pub server_stopped: bool,
    pub server_started: Option<Millis>,
    /// A person is working on the target.
    pub in_maintenance: bool,
    /// When an action on the subject was last seen to work.
    pub verified: Option<Millis>,
    /// When one last ended with an unknown outcome.
    pub unknown: Option<Millis>,
    /// A person approved this very request before, as an earlier start of its job.
    pub approved_before: bool,
}

pub struct Case<'a> {
    pub action: &'a Action,
    pub plan: &'a Plan,
    pub config: &'a Config,
    pub catalogue: &'a dyn Catalogue,
    pub safety: &'a Safety,
    pub history: History,
    /// How things stand just before running. None on arrival.
    pub now_seen: Option<&'a Observation>,
}

/// Whether a pack proposed it, by a rule that no longer runs on its target in that version.
pub fn has_lost_its_rule(request: &Request, running: &[RunningPack]) -> bool {
    let Origin::Pack { name, rule, file, digest } = &request.origin else { return false };
    !running.iter().any(|pack| {
        pack.name == *name
            && pack.file == *file
            && (digest.is_none() || pack.digest == *digest)
            && pack.targets.contains(&request.target)
            && !pack.disabled_rules.contains(rule)
            && pack.disabled_on.get(&request.target).is_none_or(|off| !off.contains(rule))
    })
}

impl Case<'_> {
    pub fn decision(&self) -> Decision {
        if !self.action.request.written.is_live() {
            return Decision::skip(
                "Picket did not see this happen: its line was already in the log when Picket read \
                 that far, or lines may have been missed since",
            );
        }
        if !self.action.approved && self.has_lost_its_rule() {
            return Decision::skip(
                "the rule that proposed it has since been replaced, removed or turned off",
            );
        }
        let objection =
            if self.action.approved { self.against_approved() } else { self.against_unasked() };
        match objection {
            Some(Decision::Ask(why)) if !self.safety.approvals => {
                Decision::refuse(format!("{why}, and approvals are off"))
            }
            Some(decision) => decision,
            None if self.safety.dry_run && self.now_seen.is_some() && self.changes() => {
                Decision::End(State::DryRun, "not sent, as `dry_run` is on".into())
            }
            None => Decision::Go,
        }
    }

    fn changes(&self) -> bool {
        self.plan.intent != Intent::Read
    }

    /// An approval holds for what the person saw, and for nothing else.
    fn against_approved(&self) -> Option<Decision> {
        let Self { action, plan, history, .. } = self;
        let server_has_restarted =
            history.server_started.is_some_and(|at| at > action.request.time);
        if !self.safety.approvals {
            Some(Decision::refuse("approvals were turned off before it ran"))
        } else if !plan.is_as_recorded(action, &self.config.redactor) {
            Some(Decision::refuse("the config has changed what it would do; ask again"))
        } else if server_has_restarted && plan.route.lifecycle == Some(LifecycleChange::StartServer)
        {
            Some(Decision::skip("the server has been started since it was asked for"))
        } else {
            plan.checks().against_approved(&Approval {
                then_seen: &action.seen,
                now_seen: self.now_seen,
                server_has_restarted,
                was_proposed: !action.request.origin.is_person(),
            })
        }
    }

    /// Starting a process is RISKY, so it needs a person's word: typed, configured or given before.
    fn against_start(&self, listed: bool, is_shell: bool) -> Option<&'static str> {
        match self.action.request.origin {
            _ if self.history.approved_before && self.safety.approvals => None,
            _ if self.safety.ask_for_everything => Some("`ask_for_everything` is on"),
            Origin::Operator | Origin::User { .. } | Origin::Config | Origin::Runner => None,
            Origin::Agent if listed => None,
            _ if is_shell => Some("the command has shell syntax"),
            _ => Some("the command and its folder are not on the allow-list"),
        }
    }

    fn against_unasked(&self) -> Option<Decision> {
        if let Intent::StartProcess { listed, is_shell } = self.plan.intent {
            return self.against_start(listed, is_shell).map(|why| Decision::Ask(why.into()));
        }
        // A browser can choose the model and approve, so it could otherwise name any command.
        if self.action.request.origin == Origin::Model && self.plan.class == Class::Risky {
            return Some(Decision::refuse("a model can propose only SAFE actions"));
        }
        if let Some(decision) = self.against_maintenance() {
            return Some(decision);
        }
        if let Some(why) = self.reason_to_ask() {
            return Some(Decision::Ask(why));
        }
        if !self.changes() {
            return None;
        }
        if !self.action.is_automatic() {
            return self.spent_budget().map(Decision::Ask);
        }
        if let Some(why) = self.not_needed() {
            return Some(Decision::skip(why));
        }
        if let Some(why) = self.missing_check().filter(|_| !self.history.escalated) {
            return Some(Decision::Ask(why));
        }
        // It escalates only once it is known to be needed, unless a person has been told already.
        let spent = self.spent_budget().filter(|_| self.now_seen.is_some());
        let why = spent.or(self.history.escalated.then(|| "it is still failing".into()))?;
        Some(Decision::End(State::Escalated, why))
    }

    /// What fails while a person works on the target is theirs to mend, so they are not even asked.
    /// An agent may be helping them, so its request becomes a question.
    fn against_maintenance(&self) -> Option<Decision> {
        const WHY: &str = "the target is in maintenance";
        if !(self.history.in_maintenance && self.action.is_automatic() && self.changes()) {
            None
        } else if self.action.request.origin == Origin::Agent {
            Some(Decision::Ask(self.reason_to_ask().unwrap_or_else(|| WHY.to_owned())))
        } else {
            Some(Decision::skip(WHY))
        }
    }

    fn reason_to_ask(&self) -> Option<String> {
        let request = &self.action.request;
        if self.plan.class == Class::Risky {
            Some(format!("`{}` is RISKY", request.kind))
        } else if self.safety.ask_for_everything {
            Some("`ask_for_everything` is on".to_owned())
        } else if let Some(why) = self.plan.checks().why_protected(self.safety) {
            Some(why)
        } else if !self.is_granted() {
            Some(format!("{} has no grant for `{}`", request.origin, request.kind))
        } else {
            request.ask_first.then(|| "its proposer wants a person to check it".to_owned())
        }
    }

    fn has_lost_its_rule(&self) -> bool {
        let running = self.config.policy.running.as_ref();
        running.is_some_and(|running| has_lost_its_rule(&self.action.request, running))
    }

    fn is_granted(&self) -> bool {
        let request = &self.action.request;
        match &request.origin {
            Origin::Operator | Origin::User { .. } | Origin::Pack { file: None, .. } => true,
            Origin::Pack { file: Some(file), .. } => (self.config.policy.grant(Path::new(file)))
                .is_some_and(|grant| grant.actions.contains(&request.kind)),
            Origin::Agent => self.config.agent.actions.contains(&request.kind),
            Origin::Model => {
                self.config.llm.as_ref().is_some_and(|llm| llm.actions.contains(&request.kind))
            }
            Origin::Config | Origin::Runner => false,
        }
    }

    fn not_needed(&self) -> Option<String> {
        let history = &self.history;
        let asked_at = self.action.request.time;
        if history.unknown >= Some(asked_at) {
            return Some("it repeats an action whose outcome is not known".to_owned());
        }
        if history.server_stopped {
            return Some("Picket was told to stop the server".to_owned());
        }
        if let Some(noun) = history.part_stopped {
            return Some(format!("Picket was told to stop this {noun}"));
        }
        let seen = self.now_seen?;
        let why = self.catalogue.why_not_ready(seen).or(match self.plan.checks().need(seen) {
            Need::Needless(why) => Some(why),
            Need::Unknown if history.verified > Some(asked_at) => {
                Some("an earlier try has mended it")
            }
            Need::Unknown | Need::Needed => None,
        });
        why.map(str::to_owned)
    }

    /// Not knowing is never permission.
    fn missing_check(&self) -> Option<String> {
        let seen = self.now_seen?;
        let about_server =
            || seen.unchecked.as_ref().map(|_| "whether the server is up".to_owned());
        let question = self.plan.checks().open_question(seen).or_else(about_server)?;
        Some(format!("Picket could not check {question}: {}", seen.why_unchecked()))
    }

    fn spent_budget(&self) -> Option<String> {
        let History { tries, target_tries, .. } = self.history;
        let safety = self.safety;
        let window = length_of_time(safety.window);
        if tries >= safety.tries {
            Some(format!(
                "{} was tried {} in {window}",
                self.plan.subject,
                counted(tries.into(), "time")
            ))
        } else if target_tries >= safety.target_tries {
            Some(format!(
                "{} ran unasked on this target in {window}",
                counted(target_tries.into(), "action")
            ))
        } else {
            None
        }
    }
}

impl Decision {
    pub fn skip(why: impl Into<String>) -> Self {
        Self::End(State::Skipped, why.into())
    }

    pub fn refuse(why: impl Into<String>) -> Self {
        Self::End(State::Refused, why.into())
    }
}
