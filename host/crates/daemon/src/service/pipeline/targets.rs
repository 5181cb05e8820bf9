//! Adds and removes the pipeline's targets and sources as the config changes.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use picket_config::{Config, SourceId};
use picket_core::journal::JournalEvent;
use picket_core::lines::StreamName;
use picket_engine::diagnosis::Diagnoser;
use picket_platform::clock;
use picket_sources::{Checkpoint, SourceState};

use super::{Pipeline, Source};
use crate::service::status::SourceReport;

impl Pipeline {
    /// Decides the last lines of the logs that have left the config, and ends the incidents of the
    /// targets that have.
    pub(super) fn wind_up_what_has_left(&mut self, config: &Config) {
        let wanted = source_ids(config);
        let leaving: Vec<SourceId> =
            self.sources.keys().filter(|id| !wanted.contains(id)).cloned().collect();
        for id in leaving {
            self.intake.flush(&id.target, &StreamName::file(&id.name), clock::now());
            self.moved.insert(Arc::new(id));
        }
        for target in self.intake.targets.keys().filter(|target| config.target(target).is_err()) {
            self.intake.changes.findings.note_removal(target);
        }
    }

    /// Everything must have been committed, since what is removed here is dropped.
    pub(super) fn configure(&mut self, config: &Config) -> Result<HashMap<SourceId, Checkpoint>> {
        let wanted = source_ids(config);
        for (id, _) in self.sources.extract_if(.., |id, _| !wanted.contains(id)) {
            self.intake
                .targets
                .entry(id.target)
                .and_modify(|diagnoser| diagnoser.remove(&StreamName::file(id.name)));
        }
        let mut before = std::mem::take(&mut self.intake.targets);
        for target in &config.targets {
            let mut diagnoser = match before.remove(&target.name) {
                Some(diagnoser) => diagnoser,
                None => Diagnoser::live(&target.name, Some(self.store.pack_states(&target.name)?)),
            };
            diagnoser.note_change_of_packs(&self.intake.packs, &self.intake.packs);
            diagnoser.wanted_packs.clone_from(&target.packs);
            self.intake.targets.insert(target.name.clone(), diagnoser);
        }
        for id in wanted {
            if self.sources.contains_key(&id) {
                continue;
            }
            let (checkpoint, stream) = self
                .store
                .source_progress(&id)?
                .map(|progress| (progress.checkpoint, progress.stream))
                .unzip();
            let diagnoser = self.intake.targets.get_mut(&id.target).expect("added above");
            diagnoser.restore(StreamName::file(&id.name), stream.unwrap_or_default());
            self.sources.insert(
                id,
                Source {
                    checkpoint,
                    failing_since: None,
                    remote: false,
                    report: SourceReport { state: SourceState::Starting, lines: 0 },
                },
            );
        }
        for (id, log) in config.logs() {
            self.sources.entry(id).and_modify(|source| source.remote = log.remote);
        }
        self.retention = config.retention;
        self.must_prune = true;
        for target in &config.targets {
            let sources = target.logs.iter().map(|log| log.name.clone()).collect();
            let afresh = self.early.is_some();
            self.journal(&target.name, JournalEvent::Following { sources, afresh }, clock::now());
        }
        self.shared.update_status(|status| status.sources = Some(self.source_reports()));
        let checkpoint =
            |(id, source): (&SourceId, &Source)| Some((id.clone(), source.checkpoint.clone()?));
        Ok(self.sources.iter().filter_map(checkpoint).collect())
    }
}

fn source_ids(config: &Config) -> BTreeSet<SourceId> {
    config.logs().map(|(id, _)| id).collect()
}
