//! Decides whether an action may run. It is asked on arrival, and again just before running.

use std::path::Path;

use picket_config::{Config, Safety};
use picket_core::action::{Action, Class, Observation, Origin, State};
use picket_core::text::{counted, length_of_time};
use picket_core::time::Millis;

use super::plan::{Intent, Plan};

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
    /// Picket was told to stop the resource, or the server.
    pub resource_stopped: bool,
    pub server_stopped: bool,
    pub server_started: Option<Millis>,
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
    pub safety: &'a Safety,
    pub history: History,
    /// How things stand just before running. None on arrival.
    pub now_seen: Option<&'a Observation>,
}

impl Case<'_> {
    pub fn verdict(&self) -> Decision {
        if !self.action.request.written.is_live() {
            return skip(
                "Picket did not see this happen: its line was already in the log when Picket read \
                 that far, or lines may have been missed since",
            );
        }
        if !self.action.approved && self.has_lost_its_rule() {
            return skip(
                "the rule that proposed it has since been replaced, removed or turned off",
            );
        }
        let objection = match self.action.approved {
            true => self.against_approved(),
            false => self.against_unasked(),
        };
        match objection {
            Some(Decision::Ask(why)) if !self.safety.approvals => {
                refuse(format!("{why}, and approvals are off"))
            }
            Some(verdict) => verdict,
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
        let (then, now) = (&action.seen, self.now_seen.unwrap_or(&action.seen));
        let restarted = history.server_started.is_some_and(|at| at > action.request.time);
        let is_proposal = action.request.origin != Origin::Operator;
        Some(match plan.intent {
            _ if !self.safety.approvals => refuse("approvals were turned off before it ran"),
            _ if action.binding != plan.binding() => {
                refuse("the config has changed what it would do; ask again")
            }
            Intent::StartServer if restarted => {
                skip("the server has been started since it was asked for")
            }
            Intent::RemovePlayer(_) if restarted => {
                refuse("the server has restarted since, so that id may be another player's")
            }
            Intent::RemovePlayer(_) => {
                return self.now_seen.and_then(|now| against_removal(then, now));
            }
            Intent::RestartResource(_) if is_proposal && now.resource_running == Some(true) => {
                match then.resource_running {
                    Some(false) => skip("the resource has started since it was asked for"),
                    None if then.unchecked.is_some() => skip("the resource is running"),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// Starting a process is RISKY, so it needs a person's word: typed, configured or given before.
    fn against_start(&self, listed: bool, is_shell: bool) -> Option<&'static str> {
        match self.action.request.origin {
            _ if self.history.approved_before && self.safety.approvals => None,
            _ if self.safety.ask_for_everything => Some("`ask_for_everything` is on"),
            Origin::Operator | Origin::Config | Origin::Runner => None,
            Origin::Agent if listed => None,
            _ if is_shell => Some("the command has shell syntax"),
            _ => Some("the command and its folder are not on the allow-list"),
        }
    }

    fn against_unasked(&self) -> Option<Decision> {
        if let Intent::StartProcess { listed, is_shell } = self.plan.intent {
            return self.against_start(listed, is_shell).map(|why| Decision::Ask(why.into()));
        }
        if let Some(why) = self.reason_to_ask() {
            return Some(Decision::Ask(why));
        }
        match (self.changes(), self.action.is_automatic()) {
            (false, _) => None,
            (true, false) => self.spent_budget().map(Decision::Ask),
            (true, true) => self.not_needed().map(skip).or_else(|| {
                if let Some(why) = self.missing_check().filter(|_| !self.history.escalated) {
                    return Some(Decision::Ask(why));
                }
                // Only once it is known to be needed, unless a person has been told already.
                let spent = self.spent_budget().filter(|_| self.now_seen.is_some());
                let why = spent.or(self.history.escalated.then(|| "it is still failing".into()))?;
                Some(Decision::End(State::Escalated, why))
            }),
        }
    }

    fn reason_to_ask(&self) -> Option<String> {
        let request = &self.action.request;
        Some(match &self.plan.intent {
            _ if self.plan.class == Class::Risky => format!("`{}` is RISKY", request.kind),
            _ if self.safety.ask_for_everything => "`ask_for_everything` is on".to_owned(),
            Intent::RestartResource(name) if self.safety.protects(name) => {
                format!("{name} is a protected resource")
            }
            _ if !self.is_granted() => {
                format!("{} has no grant for `{}`", request.origin, request.kind)
            }
            _ if request.ask_first => "its proposer wants a person to check it".to_owned(),
            _ => return None,
        })
    }

    fn has_lost_its_rule(&self) -> bool {
        let request = &self.action.request;
        let (Origin::Pack { name, rule, file, digest }, Some(running)) =
            (&request.origin, &self.config.policy.running)
        else {
            return false;
        };
        !running.iter().any(|pack| {
            pack.name == *name
                && pack.file == *file
                && (digest.is_none() || pack.digest == *digest)
                && pack.targets.contains(&request.target)
                && !pack.disabled_rules.contains(rule)
        })
    }

    fn is_granted(&self) -> bool {
        let request = &self.action.request;
        match &request.origin {
            Origin::Operator | Origin::Pack { file: None, .. } => true,
            Origin::Pack { file: Some(file), .. } => (self.config.policy.grant(Path::new(file)))
                .is_some_and(|grant| grant.actions.contains(&request.kind)),
            Origin::Agent => self.config.agent.actions.contains(&request.kind),
            Origin::Model => {
                self.config.llm.as_ref().is_some_and(|llm| llm.actions.contains(&request.kind))
            }
            Origin::Config | Origin::Runner => false,
        }
    }

    fn not_needed(&self) -> Option<&'static str> {
        let (history, unseen) = (&self.history, Observation::default());
        let seen = self.now_seen.unwrap_or(&unseen);
        let mended = history.verified.is_some_and(|at| at > self.action.request.time);
        Some(match seen.resource_running {
            _ if history.unknown >= Some(self.action.request.time) => {
                "it repeats an action whose outcome is not known"
            }
            _ if history.server_stopped => "Picket was told to stop the server",
            _ if history.resource_stopped => "Picket was told to stop this resource",
            _ if seen.server_online == Some(false) => "txAdmin says that the server is not up yet",
            Some(true) => "the resource is running",
            None if mended && self.now_seen.is_some() => "an earlier try has mended it",
            _ => return None,
        })
    }

    /// Not knowing is never permission.
    fn missing_check(&self) -> Option<String> {
        let seen = self.now_seen?;
        let question = match &self.plan.intent {
            Intent::RestartResource(name) if seen.resource_running.is_none() => {
                format!("whether {name} is running")
            }
            _ if seen.unchecked.is_some() => "whether the server is up".to_owned(),
            _ => return None,
        };
        Some(format!("Picket could not check {question}: {}", seen.why_unchecked()))
    }

    fn spent_budget(&self) -> Option<String> {
        let (History { tries, target_tries, .. }, safety) = (self.history, self.safety);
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

/// A kick or a ban is sent only to the player whom its approver was shown.
fn against_removal(then: &Observation, now: &Observation) -> Option<Decision> {
    Some(match (then.player_online, now.player_online) {
        (_, Some(false)) => skip("that player is not online"),
        (_, None) => refuse(format!(
            "Picket could not check who has that id now, so it sent nothing: {}",
            now.why_unchecked()
        )),
        (None, Some(true)) => {
            Decision::Ask("Picket has only now learned who has that id, so check the name".into())
        }
        (Some(true), Some(true)) if then.is_same_player(now) => return None,
        (Some(_), Some(true)) => refuse("that id is now another player's"),
    })
}

fn skip(why: impl Into<String>) -> Decision {
    Decision::End(State::Skipped, why.into())
}

fn refuse(why: impl Into<String>) -> Decision {
    Decision::End(State::Refused, why.into())
}
