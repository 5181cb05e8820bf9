//! Adds and removes a pipeline's sources as the config changes.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use picket_config::{Config, Log, SourceId, Target};
use picket_core::journal::JournalEvent;
use picket_core::lines::{self, StreamName};
use picket_core::records::Format;
use picket_engine::diagnosis::{Diagnoser, Stream};
use picket_engine::helpers::Helpers;
use picket_platform::clock;
use picket_sources::{Checkpoint, SourceState};

use super::{Checkpoints, Pipeline};
use crate::service::live::TARGET_BYTES;
use crate::service::status::SourceReport;

pub struct Source {
    pub checkpoint: Option<Checkpoint>,
    pub report: SourceReport,
    pub remote: bool,
    pub format: Format,
    /// Its next lines are being read already.
    pub has_more: bool,
    /// Set while it cannot be read.
    pub failing_since: Option<Instant>,
}

impl Pipeline {
    /// Decides the last lines of the logs that have left the config, and ends the target's
    /// incidents if it has left too.
    pub(super) fn wind_up_what_has_left(&mut self, config: &Config) {
        let target = config.target(&self.target).ok();
        let wanted = self.source_ids(target);
        for id in self.sources.keys().filter(|id| !wanted.contains(id)) {
            self.intake.flush(&id.target, &StreamName::file(&id.name), clock::now());
            self.unsaved.moved.insert(Arc::new(id.clone()));
        }
        if target.is_none() && self.diagnoser().is_some() {
            self.intake.changes.findings.note_removal(&self.target);
        }
    }

    /// Everything must have been committed, since what is removed here is dropped.
    pub(super) fn configure(&mut self) -> Result<Checkpoints> {
        self.take_up_packs();
        let config = self.shared.config();
        let target = config.target(&self.target).ok();
        let wanted = self.source_ids(target);
        for (id, _) in self.sources.extract_if(.., |id, _| !wanted.contains(id)) {
            if let Some(diagnoser) = self.intake.targets.get_mut(&id.target) {
                diagnoser.remove(&StreamName::file(id.name));
            }
        }
        self.retention = config.retention;
        let known = self.intake.targets.remove(&self.target);
        if let Some(target) = target {
            let mut diagnoser = known.map_or_else(|| self.restore_diagnoser(), Ok)?;
            diagnoser.note_change_of_packs(&self.intake.packs, &self.intake.packs);
            diagnoser.wanted_packs.clone_from(&target.packs);
            self.intake.targets.insert(target.name.clone(), diagnoser);
            self.restore_sources(target)?;
            if self.early.is_some() && !self.shared.live.has_lines_of(&self.target) {
                self.restore_live_lines();
            }
            self.journal_sources(self.early.is_some());
        }
        for message in self.early.take().unwrap_or_default() {
            self.handle(message);
        }
        self.end_outages_of_what_has_left();
        self.schedule_probes();
        self.check_new_folder(target.and_then(|target| target.root.clone()));
        self.probe();
        let checkpoint =
            |(id, source): (&SourceId, &Source)| Some((id.clone(), source.checkpoint.clone()?));
        Ok(self.sources.iter().filter_map(checkpoint).collect())
    }

    fn restore_diagnoser(&self) -> Result<Diagnoser> {
        let saved = self.context.store.lock().unwrap().pack_states(&self.target)?;
        let mut diagnoser = Diagnoser::live(&self.target, Some(saved)).with_slow_lanes();
        diagnoser.helpers = Some(Helpers::shared());
        Ok(diagnoser)
    }

    fn restore_sources(&mut self, target: &Target) -> Result<()> {
        for log in &target.logs {
            self.restore_source(&log.name, log, None)?;
        }
        for log in &target.logs {
            let checkpoint = self.sources[&self.source_id(&log.name)].checkpoint.as_ref();
            for name in checkpoint.map(Checkpoint::members).unwrap_or_default() {
                // It may have become a log of its own.
                if target.logs.iter().all(|log| log.name != name) {
                    self.restore_source(&name, log, Some(&log.name))?;
                }
            }
        }
        Ok(())
    }

    /// A log's lines are saved with its stream, so counting back from that gives their numbers.
    fn restore_live_lines(&self) {
        let runs = self.context.store.lock().unwrap().latest_runs(&self.target, TARGET_BYTES);
        let mut lines_before = HashMap::new();
        let mut numbered = Vec::new();
        // Lines that cannot be read are no reason not to start.
        for run in runs.unwrap_or_default() {
            let Some(stream) = self.stream(&run.name.source) else { continue };
            let before = lines_before.entry(run.name.source.clone()).or_insert(stream.lines_read());
            let count = lines::count(&run.text);
            let fits = count <= *before;
            *before = before.saturating_sub(count);
            numbered.extend(fits.then_some((*before, run)));
        }
        numbered.reverse();
        // Sources are saved one after another, so their rows are only nearly in order.
        numbered.sort_by_key(|(_, run)| run.time);
        for (before, run) in numbered {
            self.shared.live.add_lines(&self.target, &run.name, before, &run.text, run.time);
        }
    }

    fn restore_source(&mut self, name: &str, log: &Log, member_of: Option<&str>) -> Result<()> {
        let id = self.source_id(name);
        if !self.sources.contains_key(&id) {
            let progress = self.context.store.lock().unwrap().source_progress(&id)?;
            let (checkpoint, stream) =
                progress.map(|saved| (saved.checkpoint, saved.stream)).unzip();
            self.add_source(id.clone(), Source::new(checkpoint), stream.unwrap_or_default());
        }
        let source = self.sources.get_mut(&id).expect("added above");
        source.remote = log.remote;
        source.format = log.format;
        source.report.member_of = member_of.map(str::to_owned);
        Ok(())
    }

    pub(super) fn add_source(&mut self, id: SourceId, source: Source, stream: Stream) {
        let diagnoser = self.diagnoser_mut().expect("a target comes before its logs");
        diagnoser.restore(StreamName::file(&id.name), stream);
        self.sources.insert(id, source);
    }

    pub(super) fn journal_sources(&mut self, afresh: bool) {
        let sources = self.sources.keys().map(|id| id.name.clone()).collect();
        self.journal(JournalEvent::Following { sources, afresh }, clock::now());
    }

    pub(super) fn source_id(&self, name: &str) -> SourceId {
        SourceId { target: self.target.clone(), name: name.to_owned() }
    }

    /// The target's logs, and the members that those have by now.
    fn source_ids(&self, target: Option<&Target>) -> BTreeSet<SourceId> {
        let logs = target.map_or(&[][..], |target| &target.logs);
        let is_member = |source: &Source| {
            logs.iter().any(|log| source.report.member_of.as_ref() == Some(&log.name))
        };
        let members =
            self.sources.iter().filter(|(_, source)| is_member(source)).map(|(id, _)| id.clone());
        logs.iter().map(|log| self.source_id(&log.name)).chain(members).collect()
    }
}

impl Source {
    pub fn new(checkpoint: Option<Checkpoint>) -> Self {
        let report =
            SourceReport { state: SourceState::Starting, lines: 0, note: None, member_of: None };
        let format = Format::default();
        Self { checkpoint, report, remote: false, format, has_more: false, failing_since: None }
    }
}
