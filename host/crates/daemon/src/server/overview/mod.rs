//! How each target is doing, and what needs a person. The dashboard and `picket status` only show it.

mod conditions;
mod needs;

use anyhow::Result;
use picket_api::wire::{self, Condition, Status};
use picket_config::Config;
use picket_connectors::is_safe_read;
use picket_core::action::Action;
use picket_core::finding::Severity;
use picket_core::job::{Watch, WatchState};
use picket_core::rights::Targets;
use picket_executor::LOCAL;
use picket_platform::clock;
use picket_store::{OpenIncident, Store};

use crate::present;

/// What is known of the caller's targets. Only `status` also has the others.
struct Situation<'a> {
    status: &'a Status,
    /// Picket has started reading, and can save what it finds.
    is_working: bool,
    targets: &'a Targets,
    store: &'a Store,
    config: &'a Config,
    /// Every incident that has not ended, the most pressing first.
    open: Vec<OpenIncident>,
    /// Changes that may or may not have happened, newest first.
    unknown: Vec<Action>,
    watches: Result<Vec<Watch>>,
}

/// Fills in the conditions and the needs, for these targets.
pub fn judge(
    status: Status,
    is_working: bool,
    targets: &Targets,
    store: &Store,
    config: &Config,
) -> Result<Status> {
    let now = clock::now();
    let mut open = store.open_incidents(targets, now)?;
    open.sort_unstable_by_key(|incident| {
        let OpenIncident { is_consequence, is_handled, place, .. } = *incident;
        std::cmp::Reverse((weight(incident), !is_consequence, !is_handled, place))
    });
    let watches = if *targets == Targets::All { store.watches() } else { Ok(Vec::new()) };
    let unknown = Vec::new();
    let mut situation =
        Situation { status: &status, is_working, targets, store, config, open, unknown, watches };
    let mut unknown = store.unknown_outcomes(now)?;
    // A job tells of its own start, and a read that was lost changed nothing.
    unknown.retain(|Action { request, .. }| {
        request.target != LOCAL
            && !is_safe_read(&request.kind)
            && situation.still_matters(&request.target, request.incident)
    });
    situation.unknown = unknown;

    let conditions = situation.conditions();
    let (needs, needs_left_out) = situation.needs()?;
    let watches = situation.watches.as_deref().unwrap_or_default();
    let is_running = |watch: &Watch| watch.state == WatchState::Running;
    let all_well = is_working
        && needs.is_empty()
        && (!conditions.is_empty() || watches.iter().any(is_running))
        && conditions.iter().all(|target| target.condition == Condition::Well)
        && watches.iter().all(|watch| is_running(watch) || watch.is_stopped)
        && situation.open.iter().all(|incident| incident.severity == Severity::Info);
    Ok(Status { all_well, conditions, needs, needs_left_out, ..status })
}

/// One that keeps coming back is only a warning while it is away.
fn weight(incident: &OpenIncident) -> Severity {
    if incident.is_clear { incident.severity.min(Severity::Warning) } else { incident.severity }
}

impl Situation<'_> {
    /// Whether an action is on one of the caller's targets, and any incident that it was for goes on.
    fn still_matters(&self, target: &str, incident: Option<i64>) -> bool {
        self.targets.include(target)
            && self.config.target(target).is_ok()
            && incident.is_none_or(|id| self.open.iter().any(|open| open.place.id == id))
    }

    fn escalations(&self) -> impl Iterator<Item = &wire::Action> {
        let all = self.status.escalations.iter();
        all.filter(|action| self.still_matters(&action.what.target, action.what.incident))
    }

    /// None if its record is damaged, which must not take the whole status with it.
    fn incident(&self, open: &OpenIncident) -> Option<picket_core::incident::Incident> {
        self.store.incident(open.place.id).ok().flatten()
    }

    fn shown(&self, incident: picket_core::incident::Incident) -> wire::Incident {
        present::incident(incident, &self.config.redactor)
    }

    /// Why the target is not expected to answer, if it is not.
    fn pause(&self, target: &str) -> Option<(Condition, String)> {
        let state = self.status.target_states.iter().find(|state| state.target == target)?;
        if state.maintenance.is_some() {
            return Some((Condition::Maintenance, "It is in maintenance".to_owned()));
        }
        let with_note = |words: &str, note: &str| {
            if note.is_empty() { words.to_owned() } else { format!("{words}: {note}") }
        };
        let is_server = |stopped: &wire::Stopped| {
            stopped.target == target && stopped.subject == picket_executor::THE_SERVER
        };
        match state.phase.as_ref().map(|phase| (phase.name.as_str(), &phase.note)) {
            Some(("starting", note)) => {
                Some((Condition::Starting, with_note("It is starting", note)))
            }
            Some(("stopping", note)) => {
                Some((Condition::Stopped, with_note("It was stopped on purpose", note)))
            }
            _ if self.status.stopped.iter().any(is_server) => {
                Some((Condition::Stopped, "Picket was told to stop it".to_owned()))
            }
            _ => None,
        }
    }
}

fn damaged(open: &OpenIncident) -> String {
    format!("Incident {} is open, and Picket's record of it is damaged", open.place.id)
}

/// None if it answers, or was only tried on the off chance.
fn connector_trouble(connector: &wire::Connector) -> Option<(Condition, String)> {
    let name = connector.name.strip_prefix("check: ").map(|check| format!("the check {check}"));
    let name = name.unwrap_or_else(|| format!("the {} connector", connector.name));
    match connector.state.as_str() {
        "up" | "absent" => None,
        "down" => Some((Condition::Failing, format!("Picket gets no good answer from {name}"))),
        _ => Some((Condition::Unknown, format!("Picket has had no answer yet from {name}"))),
    }
}

/// None if it is being read.
fn log_trouble(source: &wire::Source) -> Option<String> {
    let name = &source.name;
    Some(match (source.state.as_str(), &source.note) {
        ("reading", _) => return None,
        ("waiting", Some(note)) => format!("Nothing is read from {name}, as {note}"),
        ("waiting", None) => format!("The log {name} is not there"),
        ("failing", _) => format!("Picket cannot read {name}"),
        _ => format!("Picket has not opened {name} yet"),
    })
}
