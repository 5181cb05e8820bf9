//! What a target is doing, as far as that bears on what people are told.

use std::collections::BTreeMap;

use crate::finding::{Finding, Severity};
use crate::principal::Principal;
use crate::report::Phase;
use crate::time::Millis;

/// The subjects by which a finding says that a planned stop, or only maintenance, would explain it.
const STOP: &str = "stop";
const MAINTENANCE: &str = "maintenance";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TargetState {
    /// None until a pack has reported one.
    pub phase: Option<ReportedPhase>,
    pub restart: Option<Restart>,
    pub maintenance: Option<Maintenance>,
    /// Lasting findings that a stop explains. They become incidents if they outlast it.
    pub excused: Vec<Finding>,
    /// They stay excused until then, since ports can open well after the log has gone quiet.
    pub excused_until: Millis,
    /// How bad each of the last boot's incidents was, by its fingerprint. None before the first boot.
    pub last_boot: Option<BTreeMap<String, Severity>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReportedPhase {
    pub phase: Phase,
    pub note: String,
    pub since: Millis,
}

/// The time from a stop or a start until the target has been running for a moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Restart {
    /// The pack that reports the phases.
    pub pack: String,
    /// What was said of the stop, or else of the start.
    pub note: String,
    pub is_planned: bool,
    pub since: Millis,
    /// It has overrun if the target is not running by then.
    pub deadline: Millis,
    /// When the latest start began.
    pub started: Option<Millis>,
    pub starts: u32,
    /// Set once the target is running.
    pub ends: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Maintenance {
    pub since: Millis,
    pub until: Millis,
    pub by: Principal,
}

impl TargetState {
    /// When the next of its waits runs out.
    pub fn review_at(&self) -> Option<Millis> {
        match (&self.maintenance, &self.restart) {
            (Some(maintenance), _) => Some(maintenance.until),
            (None, Some(restart)) => Some(restart.ends.unwrap_or(restart.deadline)),
            (None, None) => (!self.excused.is_empty()).then_some(self.excused_until),
        }
    }

    /// Whether the finding is only what a planned stop or maintenance would lead to.
    pub(super) fn excuses(&self, finding: &Finding) -> bool {
        let names = |subject| finding.hints.caused_by.iter().any(|cause| cause == subject);
        let is_excused =
            |earlier: &Finding| (&earlier.pack, &earlier.rule) == (&finding.pack, &finding.rule);
        // An outage that begins once the target is running again is a new one.
        let is_new_outage = |restart: &Restart| {
            restart.ends.is_some()
                && finding.hints.until_recovered
                && !self.excused.iter().any(is_excused)
        };
        let restart = self.restart.as_ref();
        let is_planned =
            restart.is_some_and(|restart| restart.is_planned && !is_new_outage(restart));
        (is_planned && names(STOP))
            || (self.maintenance.is_some() && (names(STOP) || names(MAINTENANCE)))
    }

    /// Whether the finding is left to the summary.
    pub(super) fn defers(&self, finding: &Finding) -> bool {
        let is_stopping =
            self.phase.as_ref().is_some_and(|reported| reported.phase == Phase::Stopping);
        let is_ordinary = match finding.severity {
            Severity::Critical => false,
            // This is how a pack says who stopped the server.
            Severity::Info if is_stopping => false,
            _ => finding.line > 0,
        };
        self.excuses(finding)
            || (is_ordinary && (self.restart.is_some() || self.maintenance.is_some()))
    }

    /// Moves every wait back by as much as its start now lies ahead.
    pub(super) fn follow_clock_back(&mut self, now: Millis, longest_excuse: Millis) {
        if let Some(maintenance) = &mut self.maintenance {
            let step = maintenance.since.saturating_sub(now);
            maintenance.since -= step;
            maintenance.until = maintenance.until.saturating_sub(step);
        }
        if let Some(restart) = &mut self.restart {
            let step = restart.since.saturating_sub(now);
            let times = [&mut restart.since, &mut restart.deadline];
            for time in times.into_iter().chain(&mut restart.started).chain(&mut restart.ends) {
                *time = time.saturating_sub(step);
            }
        }
        self.excused_until = self.excused_until.min(now + longest_excuse);
    }
}
