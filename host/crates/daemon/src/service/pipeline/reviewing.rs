//! Lets time pass for incidents, as far as Picket can see what their targets are doing.

use std::time::Duration;

use anyhow::Result;
use picket_config::SourceId;
use picket_core::incident::{Incident, Overrun};
use picket_core::journal::JournalEvent;
use picket_core::lines::StreamName;
use picket_core::time::{MINUTE, Millis};
use picket_platform::clock;

use super::Pipeline;
use super::intake::OVERRAN;

/// After Picket's own start, the logs and the packs have this long to show that a server is back.
const CATCH_UP: Duration = Duration::from_secs(30);
/// A stop that has lasted this long is told even while its target's logs are still being read.
const LONGEST_DOUBT: Millis = 10 * MINUTE;

impl Pipeline {
    /// Call this when everything has been committed.
    pub(super) fn review(&mut self) -> Result<()> {
        if self.early.is_some() {
            return Ok(());
        }
        let now = clock::now();
        let targets = &self.intake.targets;
        let is_unread = |target: &str, source: &str| {
            let stream = targets
                .get(target)
                .and_then(|diagnoser| diagnoser.stream(&StreamName::file(source)));
            stream.is_some_and(|stream| stream.is_behind() || stream.is_cut_off())
        };
        let is_blind_to = |incident: &Incident| {
            // A sweep reads no target's log. A job's name has a slash, and a target's has none.
            let is_unwatched = targets.is_empty() && !incident.target.contains('/');
            is_unwatched || is_unread(&incident.target, &incident.findings.latest.source)
        };
        for overrun in self.store.review(&is_blind_to, now)? {
            if !self.may_have_come_back(&overrun) {
                let target = overrun.target.clone();
                let fields = self.intake.tell_of_overrun(overrun, now);
                self.journal(
                    &target,
                    JournalEvent::Signal { kind: OVERRAN.to_owned(), fields },
                    now,
                );
                self.urgent = true;
            }
        }
        Ok(())
    }

    /// Tells the executor and the probes of the phases that packs have reported.
    pub(super) fn pass_on_phases(&mut self) {
        for change in std::mem::take(&mut self.intake.phases) {
            if let Some(report) = self.shared.status().targets.get(&change.target) {
                report.look_now.send_replace(());
            }
            if let Some(event) = change.event() {
                self.executor.tell(event);
            }
        }
    }

    fn may_have_come_back(&self, overrun: &Overrun) -> bool {
        let Some(diagnoser) = self.intake.targets.get(&overrun.target) else {
            return self.intake.targets.is_empty();
        };
        let is_behind = |id: &SourceId| {
            let stream = diagnoser.stream(&StreamName::file(&id.name));
            id.target == overrun.target
                && stream.is_some_and(|stream| stream.is_behind() && !stream.is_cut_off())
        };
        self.started.elapsed() < CATCH_UP
            || (overrun.length < LONGEST_DOUBT && self.sources.keys().any(is_behind))
    }
}
