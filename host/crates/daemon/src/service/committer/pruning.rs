//! Keeps the database bounded, and has the pipelines forget what is as old.

use std::time::Instant;

use anyhow::Result;
use picket_core::time::{DAY, Millis};
use picket_platform::clock;

use super::Committer;
use crate::service::pipeline::Feedback;

/// How long a log or a pack that has left the config can come back to where it was.
const KEEP_UNUSED: Millis = 30 * DAY;

impl Committer {
    pub(super) fn is_time_to_prune(&mut self) -> bool {
        let steps = self.pulse.look().clock_steps;
        // The retention clock must follow a step back, or what is written now would seem old later.
        self.must_prune |= std::mem::replace(&mut self.clock_steps, steps) != steps;
        self.must_prune || self.pruned_at.elapsed() >= self.shared.config().retention.prune_every()
    }

    pub(super) fn prune(&mut self) -> Result<()> {
        let retention = self.shared.config().retention;
        let ran = self.pruned_at.elapsed().as_millis() as Millis;
        let now = self.store.advance_retention_clock(ran, clock::now())?;
        self.pruned_at = Instant::now();
        let lines_came_before = now.saturating_sub(retention.lines);
        // Before the targets are set up, and in a sweep, nothing is known to be unused.
        if let Some(targets) = self.targets.as_ref().filter(|targets| !targets.is_empty())
            && let Some(packs) = self.shared.packs()
        {
            for target in targets {
                self.pipelines.send(target, Feedback::Prune { lines_came_before, now });
            }
            let sources = self.views.values().flat_map(|view| &view.sources);
            let sources: Vec<_> =
                sources.map(|source| [&source.id.target[..], &source.id.name]).collect();
            let names = || packs.active.iter().map(|active| active.pack.name());
            let packs: Vec<_> =
                targets.iter().flat_map(|target| names().map(move |name| [target, name])).collect();
            self.store.forget_unused(&sources, &packs, now.saturating_sub(KEEP_UNUSED))?;
            self.store.forget_unused_text(&sources, lines_came_before, now)?;
            self.store.forget_outages_except(&self.views.keys().collect::<Vec<_>>())?;
        }
        self.store.prune(now, retention)?;
        self.must_prune = false;
        Ok(())
    }
}
