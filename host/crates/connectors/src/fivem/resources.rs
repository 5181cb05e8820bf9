//! Whether starting or stopping a resource is allowed, is needed, and has worked.

use std::time::Duration;

use picket_config::Safety;
use picket_core::action::{Action, Observation, Type};
use picket_core::finding::Proof;
use picket_core::time::Millis;
use picket_executor::{
    Approval, CheckResult, Checks, Decision, LifecycleChange, LogWait, Named, Need, Route,
    ServerPart, Subject, Verification,
};

use super::FIVEM;
use crate::{ConnectorKind, Connectors, Failure, Reach};

/// Stopping a resource stops its dependants, and starting it does not bring them back.
const PROTECTED: [&str; 14] = [
    "oxmysql",
    "mysql-async",
    "ghmattimysql",
    "ox_lib",
    "ox_core",
    "es_extended",
    "qb-core",
    "qbx_core",
    "vrp",
    "nd_core",
    "vorp_core",
    "rsg-core",
    "redem_roleplay",
    "monitor",
];

/// `/info.json` lists it whether it runs or not.
const ALWAYS_LISTED: &str = "hardcap";
/// A resource starts while its command runs, so its state is soon known.
const CHECKS: u32 = 10;
const CHECK_EVERY: Duration = Duration::from_millis(500);
/// txAdmin writes its log every 5 seconds, and a large resource starts slowly.
const LOGGED_WITHIN: Millis = 20_000;

const DEPENDANTS_STOP: &str =
    "Stopping a resource also stops those that depend on it, and they stay stopped.";
const PASSED_ON: &str = "txAdmin has passed it on, and the log has yet to show that it ran";
const NOT_SEEN_TO_START: &str = "txAdmin passed it on, but no log that Picket follows shows that \
    it ran. The resource was running before, so that it runs now proves nothing";

struct ResourceChecks {
    name: String,
    /// The action is to leave it running.
    starts: bool,
    /// txAdmin only passes a start on, so the console's answer must be read from the log.
    answers_in_log: bool,
}

pub fn starting(name: &str, route: Route) -> Route {
    let answers_in_log = route.operation.connector() == ConnectorKind::TXADMIN.name();
    Route {
        lifecycle: Some(LifecycleChange::StartPart(part(name))),
        caution: Some(DEPENDANTS_STOP),
        checks: Box::new(ResourceChecks { name: name.to_owned(), starts: true, answers_in_log }),
        ..route
    }
}

pub fn stopping(name: &str, route: Route) -> Route {
    Route {
        lifecycle: Some(LifecycleChange::StopPart(part(name))),
        caution: Some(DEPENDANTS_STOP),
        checks: Box::new(ResourceChecks {
            name: name.to_owned(),
            starts: false,
            answers_in_log: false,
        }),
        ..route
    }
}

/// A plain `stop NAME` or `ensure NAME` says what is wanted of a resource, however it is sent.
pub fn with_meaning_of(command: &str, route: Route) -> Route {
    match command.split_whitespace().collect::<Vec<_>>()[..] {
        [verb, name] if verb.eq_ignore_ascii_case("stop") && Type::Name.allows(name) => {
            stopping(name, route)
        }
        ["ensure" | "start" | "restart", name] if Type::Name.allows(name) => starting(name, route),
        _ => route,
    }
}

fn part(name: &str) -> ServerPart {
    ServerPart { noun: "resource", name: name.to_owned() }
}

impl ResourceChecks {
    fn named(&self) -> Named {
        Named { connector: FIVEM.name(), name: self.name.clone() }
    }

    fn answer_in_log(&self) -> Option<Proof> {
        let name = regex::escape(&self.name);
        let regex = format!(r"^\[ *resources\] Started resource (?i:{name})(?: \(.*\))?$");
        self.answers_in_log.then(|| Proof {
            regex,
            captures: Default::default(),
            within: LOGGED_WITHIN,
        })
    }
}

impl Checks for ResourceChecks {
    fn subject(&self) -> Subject {
        Subject::State(self.named())
    }

    fn why_protected(&self, safety: &Safety) -> Option<String> {
        let is_listed = PROTECTED.iter().any(|name| name.eq_ignore_ascii_case(&self.name));
        let is_protected = safety.protects(&self.name) || safety.protects_defaults && is_listed;
        is_protected.then(|| format!("{} is a protected resource", self.name))
    }

    fn need(&self, seen: &Observation) -> Need {
        match seen.resource_running {
            Some(true) if self.starts => Need::Needless("the resource is running"),
            Some(_) => Need::Needed,
            None => Need::Unknown,
        }
    }

    fn open_question(&self, seen: &Observation) -> Option<String> {
        seen.resource_running.is_none().then(|| format!("whether {} is running", self.name))
    }

    fn against_approved(&self, approval: &Approval) -> Option<Decision> {
        let then = approval.then_seen;
        let runs_now = approval.now_seen.unwrap_or(then).resource_running == Some(true);
        if !(self.starts && approval.was_proposed && runs_now) {
            return None;
        }
        match then.resource_running {
            Some(false) => Some(Decision::skip("the resource has started since it was asked for")),
            None if then.unchecked.is_some() => Some(Decision::skip("the resource is running")),
            _ => None,
        }
    }

    fn line_to_await(&self, action: &Action) -> Option<Proof> {
        match action.seen.resource_running {
            // The server's own list is better evidence than a line.
            Some(false) => None,
            Some(true) => self.answer_in_log(),
            None => action.request.proof.clone().or_else(|| self.answer_in_log()),
        }
    }

    fn verification(&self, seen: &Observation) -> Verification {
        let Some(was_running) = seen.resource_running else {
            let why =
                "it was sent, but the game's HTTP endpoints do not say whether the resource runs";
            return Verification::Impossible { why };
        };
        let wait = LogWait { note: PASSED_ON, within: LOGGED_WITHIN };
        let also_in_log = (was_running && self.answers_in_log).then_some(wait);
        Verification::Ask { subject: self.named(), running: self.starts, also_in_log }
    }

    fn judge(&self, action: &Action, reached: Option<bool>) -> Option<CheckResult> {
        Some(match reached {
            // It was listed before, too, and stays listed while the server hangs.
            Some(true) | None if action.note == PASSED_ON => return None,
            Some(true) => CheckResult::Verified("the server's resource list shows it"),
            Some(false) => {
                CheckResult::Failed("it was sent, but the server's resource list does not show it")
            }
            None => CheckResult::Unverified("the game's HTTP endpoints stopped answering"),
        })
    }

    fn judge_overdue(&self, action: &Action) -> Option<CheckResult> {
        (action.note == PASSED_ON).then_some(CheckResult::Unverified(NOT_SEEN_TO_START))
    }
}

pub async fn look(set: &Connectors, resource: &str) -> Observation {
    match is_running(set, resource).await {
        Ok(running) => Observation { resource_running: Some(running), ..Observation::default() },
        Err(failure) => {
            Observation { unchecked: Some(failure.to_string()), ..Observation::default() }
        }
    }
}

/// Whether the resource comes to be running or not, as wanted. None if the server does not say.
pub async fn reaches(set: &Connectors, resource: &str, running: bool) -> Option<bool> {
    let mut reached = None;
    let checks = async {
        while reached != Some(true) {
            tokio::time::sleep(CHECK_EVERY).await;
            reached = is_running(set, resource)
                .await
                .ok()
                .map(|is_running| is_running == running)
                .or(reached);
        }
    };
    let _ran_out = tokio::time::timeout(CHECK_EVERY * CHECKS, checks).await;
    reached
}

async fn is_running(set: &Connectors, resource: &str) -> Result<bool, Failure> {
    if resource.eq_ignore_ascii_case(ALWAYS_LISTED) {
        return Err(Failure::rejected("the game port lists it whether it runs or not"));
    }
    let listed = async { set.game()?.resources().await }.await.map_err(|failure| {
        if set.is_guessed(ConnectorKind::GAME) && failure.reach == Reach::NotSent {
            failure.hint("give the game's HTTP port in a [target.game]")
        } else {
            set.cause(ConnectorKind::GAME, failure)
        }
    })?;
    Ok(listed.iter().any(|name| name.eq_ignore_ascii_case(resource)))
}
