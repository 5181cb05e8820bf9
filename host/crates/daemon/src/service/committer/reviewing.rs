//! Lets time pass for incidents, as far as Picket can see what their targets are doing.

use anyhow::Result;
use picket_core::incident::Incident;
use picket_platform::clock;

use super::Committer;
use crate::service::pipeline::Feedback;

impl Committer {
    pub(super) fn review(&mut self) -> Result<()> {
        let Some(targets) = &self.targets else { return Ok(()) };
        let is_blind_to = |incident: &Incident| {
            // A sweep reads no target's log. A job's name has a slash, and a target's has none.
            let is_unwatched = targets.is_empty() && !incident.target.contains('/');
            let mut sources =
                self.views.get(&incident.target).into_iter().flat_map(|view| &view.sources);
            is_unwatched
                || sources.any(|source| {
                    source.is_unread && source.id.name == incident.findings.latest.source
                })
        };
        for overrun in self.store.review(&is_blind_to, clock::now())? {
            let target = overrun.target.clone();
            if self.overrunning.contains(&target) {
                continue;
            }
            let phases = self.views.get(&target).map_or(0, |view| view.phases);
            if self.pipelines.send(&target, Feedback::Overrun { overrun, phases }) {
                self.overrunning.insert(target);
            } else if !targets.is_empty() {
                self.own_changes.findings.note_overrun(&target);
            }
        }
        Ok(())
    }
}
