//! Diagnoses what the followers read, and saves the results.

mod intake;
mod saving;
mod targets;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_config::{Config, Retention, SourceId};
use picket_connectors::ConnectorKind;
use picket_core::journal::JournalEvent;
use picket_core::lines;
use picket_core::lines::{Arrival, StreamName};
use picket_core::text::printable;
use picket_core::time::Millis;
use picket_engine::contract::types::Pairs;
use picket_engine::diagnosis::Stream;
use picket_engine::packs::PackSet;
use picket_platform::clock;
use picket_platform::clock::StepWatch;
use picket_sources::{Checkpoint, SourceState, Update};
use picket_store::{Checkpointer, Store};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

pub use self::intake::Intake;
use super::acting;
use super::acting::ExecutorHandle;
use super::board::{DaemonStatus, SourceReport};
use super::live::Live;
use super::proofs::Proofs;

/// Under load, reads are gathered for this long into one commit.
const GATHER: Duration = Duration::from_millis(20);
/// Progress that led to no finding is saved this often. A crash only means reading it again.
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// A source that has been failing for this long is worth telling of.
const OUTAGE: Duration = Duration::from_secs(10);
/// A tick this late means that Picket was paused, or was waiting for the database.
const STALL: Millis = 250;
/// After this long, the whole machine may have been paused.
const LONG_STALL: Millis = 5000;

pub enum Message {
    Source(Arc<SourceId>, Box<Update>),
    Packs(Arc<PackSet>),
    /// The followers of any sources that this removes must have stopped already.
    /// The reply tells where each source should carry on.
    Configure(Arc<Config>, oneshot::Sender<HashMap<SourceId, Checkpoint>>),
    Signal {
        target: String,
        kind: &'static str,
        fields: Pairs,
    },
}

impl Message {
    pub fn signal(
        target: &str,
        kind: &'static str,
        fields: impl IntoIterator<Item = (&'static str, String)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self::Signal { target: target.to_owned(), kind, fields }
    }
}

pub struct Pipeline {
    store: Store,
    checkpointer: Checkpointer,
    board: Arc<Mutex<DaemonStatus>>,
    live: Arc<Live>,
    intake: Intake,
    sources: BTreeMap<SourceId, Source>,
    retention: Retention,
    desk: ExecutorHandle,
    /// Those that came before the targets were first set up.
    early_signals: Option<Vec<(String, &'static str, Pairs)>>,
    /// Sources that have moved since the last commit.
    moved: BTreeSet<Arc<SourceId>>,
    /// There is something that someone may be waiting to see.
    urgent: bool,
    saved_at: Instant,
    pruned_at: Instant,
    must_prune: bool,
    clock_watch: StepWatch,
}

struct Source {
    checkpoint: Option<Checkpoint>,
    report: SourceReport,
    remote: bool,
    /// Since when it has not been read, and whether the packs have been told.
    outage: Option<(Instant, bool)>,
}

impl Pipeline {
    pub fn new(
        store: Store,
        checkpointer: Checkpointer,
        config: &Config,
        desk: ExecutorHandle,
        proofs: Proofs,
        board: Arc<Mutex<DaemonStatus>>,
    ) -> Self {
        let live = board.lock().unwrap().live.clone();
        Self {
            live,
            store,
            checkpointer,
            board,
            intake: Intake::new(Arc::new(PackSet::new(Vec::new())), proofs),
            sources: BTreeMap::new(),
            retention: config.retention,
            desk,
            early_signals: Some(Vec::new()),
            moved: BTreeSet::new(),
            urgent: false,
            saved_at: Instant::now(),
            pruned_at: Instant::now(),
            must_prune: true,
            clock_watch: StepWatch::start(),
        }
    }

    /// Runs until every sender has gone.
    pub fn run(mut self, mut messages: mpsc::Receiver<Message>, runtime: &Handle) -> Result<()> {
        let mut ticked = clock::now();
        loop {
            let wait = self.time_to_next_deadline();
            let mut next = match runtime
                .block_on(async { tokio::time::timeout(wait, messages.recv()).await })
            {
                Ok(None) => return self.commit(),
                next => next.ok().flatten(),
            };
            let started = Instant::now();
            while let Some(message) = next {
                self.handle(message, &messages)?;
                next = (started.elapsed() < GATHER).then(|| messages.try_recv().ok()).flatten();
            }
            let planned = std::mem::replace(&mut ticked, clock::now()) + wait.as_millis() as Millis;
            self.notice_clock_step();
            self.note_lateness(ticked.saturating_sub(planned), ticked);
            self.tick(ticked);
            self.urgent |= !self.intake.changes.findings.is_empty();
            if self.urgent || self.saved_at.elapsed() >= SAVE_EVERY {
                self.commit_patiently(&messages)?;
            }
        }
    }

    fn handle(&mut self, message: Message, messages: &mpsc::Receiver<Message>) -> Result<()> {
        self.notice_clock_step();
        match message {
            Message::Source(id, update) => {
                self.report_losses(&id, &update);
                self.read(id, *update);
            }
            Message::Signal { target, kind, fields } => self.signal(target, kind, fields),
            Message::Packs(packs) => {
                self.board.lock().unwrap().packs = Some(packs.clone());
                self.intake.change_packs(packs);
            }
            Message::Configure(config, reply) => {
                self.flush_sources_not_in(&config);
                self.commit_patiently(messages)?;
                // The supervisor has gone only if the daemon is stopping.
                let _ = reply.send(self.configure(&config)?);
                for (target, kind, fields) in self.early_signals.take().into_iter().flatten() {
                    self.signal(target, kind, fields);
                }
            }
        }
        Ok(())
    }

    fn signal(&mut self, target: String, kind: &'static str, fields: Pairs) {
        if let Some(early) = &mut self.early_signals {
            early.push((target, kind, fields));
        } else if self.intake.targets.contains_key(&target) {
            let now = clock::now();
            // A replay has actions of its own to tell of.
            if !matches!(kind, acting::ESCALATED | acting::UNKNOWN) {
                let signal = JournalEvent::Signal { kind: kind.to_owned(), fields: fields.clone() };
                self.journal(&target, signal, now);
            }
            self.intake.signal(&target, kind, fields, now);
        }
    }

    fn journal(&mut self, target: &str, what: JournalEvent, now: Millis) {
        if self.retention.keeps_lines() {
            self.intake.changes.journal.push((target.to_owned(), now, what));
        }
    }

    fn read(&mut self, id: Arc<SourceId>, update: Update) {
        let now = clock::now();
        for event in self.intake.events_in(&id.target, &update.block.text, update.written, now) {
            // This fails only when the daemon is stopping.
            let _ = self.desk.0.blocking_send(acting::Message::Event(event));
        }
        let (Some(source), Some(diagnoser)) =
            (self.sources.get_mut(&id), self.intake.targets.get(&id.target))
        else {
            return;
        };
        if source.report.state != update.state {
            let why = update.state.error().map(|error| format!(": {error}")).unwrap_or_default();
            tracing::info!("{}: {} {}{why}", id.target, update.state.name(), printable(&id.name));
            self.urgent = true;
        }
        source.outage = match update.state {
            SourceState::Failing(_) => source.outage.or(Some((Instant::now(), false))),
            SourceState::Starting => source.outage,
            SourceState::Reading | SourceState::Waiting => None,
        };
        let cut_off = matches!(update.state, SourceState::Failing(_) | SourceState::Starting);
        source.report = SourceReport {
            state: update.state,
            lines: source.report.lines + lines::count(&update.block.text),
        };
        source.checkpoint = update.checkpoint;
        let name = StreamName::file(&id.name);
        let (block, stream) = (update.block, diagnoser.stream(&name));
        let arrival = Arrival {
            written: update.written,
            behind: update.behind,
            cut_off,
            remote: source.remote,
        };
        self.live.add_lines(
            &id.target,
            &name,
            stream.map_or(0, Stream::lines_read),
            &block.text,
            now,
        );
        let has_changed =
            |it: &Stream| (it.is_behind(), it.is_cut_off()) != (arrival.behind, cut_off);
        if !block.text.is_empty() || stream.is_some_and(has_changed) {
            let lines = &mut self.intake.changes.lines;
            lines.add_block(&id.target, &name, &block, arrival, self.retention, now);
        }
        self.intake.read(&id.target, &name, block, arrival, now);
        self.moved.insert(id);
    }

    /// These are committed with the update's checkpoint, so each gap is told exactly once.
    fn report_losses(&mut self, id: &SourceId, update: &Update) {
        let source = ("source".to_owned(), id.name.clone());
        for why in &update.gaps {
            tracing::warn!("{}: a gap in {}: {}", id.target, printable(&id.name), printable(why));
            let fields = vec![source.clone(), ("why".to_owned(), why.clone())];
            self.signal(id.target.clone(), "source-gap", fields);
            if let Some(diagnoser) = self.intake.targets.get_mut(&id.target) {
                diagnoser.note_gap();
            }
        }
        if update.is_not_utf8 {
            self.signal(id.target.clone(), "source-not-utf8", vec![source]);
        }
    }

    /// A log behind an SSH that is down is no news of its own.
    fn report_outages(&mut self) {
        let mut signals = Vec::new();
        for (id, source) in &mut self.sources {
            let (Some((since, told @ false)), Some(error)) =
                (&mut source.outage, source.report.state.error())
            else {
                continue;
            };
            if since.elapsed() >= OUTAGE
                && !self.board.lock().unwrap().is_down(&id.target, ConnectorKind::SSH)
            {
                *told = true;
                signals.push((
                    id.target.clone(),
                    [("source", &id.name[..]), ("error", error)]
                        .map(|(name, it)| (name.into(), it.into())),
                ));
            }
        }
        signals
            .into_iter()
            .for_each(|(target, fields)| self.signal(target, "source-failing", fields.into()));
    }

    fn notice_clock_step(&mut self) {
        if self.clock_watch.check().is_some() {
            // The retention clock must follow a step back, or what is written now would seem old later.
            self.must_prune = true;
            for diagnoser in self.intake.targets.values_mut() {
                diagnoser.note_clock_step(clock::now());
            }
        }
    }

    fn note_lateness(&mut self, late: Millis, now: Millis) {
        if late >= STALL {
            self.intake.targets.values_mut().for_each(|it| it.note_stall(now));
        }
        if late >= LONG_STALL {
            self.intake.targets.values_mut().for_each(|it| it.note_gap());
        }
    }

    fn tick(&mut self, now: Millis) {
        self.report_outages();
        // A deadline far ahead may mean that the clock was set back, so ticks also come regularly.
        let regular = self.saved_at.elapsed() >= SAVE_EVERY;
        for target in self.intake.due(if regular { Millis::MAX } else { now }) {
            for name in self.intake.targets[&target].waiting_streams() {
                self.moved.insert(Arc::new(SourceId { target: target.clone(), name: name.source }));
            }
            if self.intake.tick(&target, now) {
                self.journal(&target, JournalEvent::Alive, now);
            }
        }
    }

    fn time_to_next_deadline(&self) -> Duration {
        let deadline = self.intake.next_deadline();
        let wait = deadline.map(|it| Duration::from_millis(it.saturating_sub(clock::now())));
        wait.unwrap_or(Duration::MAX).min(SAVE_EVERY.saturating_sub(self.saved_at.elapsed()))
    }
}
