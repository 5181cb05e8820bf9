//! Saves what the pipelines have found, and lets time pass for incidents.

mod pruning;
mod reviewing;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_config::SourceId;
use picket_executor::Event;
use picket_platform::clock;
use picket_store::{Changes, Checkpointer, Committed, Store};
use tokio::sync::oneshot;

use super::pipeline::{FeedbackRouter, PhaseChange, Pulse};
use super::status::SourceReport;
use super::{ExecutorHandle, Shared};

/// With nothing to save it still commits this often, which shows that it can.
const COMMIT_EVERY: Duration = Duration::from_secs(1);
const RETRY_EVERY: Duration = Duration::from_secs(1);
/// A commit takes no further batch once it has this many rows to write, so that none waits long.
const ROWS_AT_ONCE: usize = 100;
/// Pruning also runs after this many incidents, so that a flood cannot go far past their limit.
const PRUNE_EVERY_INCIDENTS: i64 = 2000;

/// Its queue is bounded by the number of targets, since each has one batch out at a time.
pub type CommitterHandle = mpsc::Sender<Request>;

pub enum Request {
    Commit(Box<Batch>),
    /// These are now the targets, and each has had a batch committed.
    Configured(BTreeSet<String>),
    /// A pipeline cannot go on, so the daemon must stop.
    Fail(anyhow::Error),
}

/// What one target has given since its last batch.
pub struct Batch {
    pub target: String,
    pub changes: Changes,
    pub phases: Vec<PhaseChange>,
    pub view: TargetView,
    pub refused_records: u64,
    pub answers_overrun: bool,
    pub done: oneshot::Sender<()>,
}

/// How a target stands once a batch is saved.
pub struct TargetView {
    pub sources: Vec<SourceView>,
    /// How many its packs have reported, since its pipeline started.
    pub phases: u64,
}

pub struct SourceView {
    pub id: SourceId,
    pub report: SourceReport,
    /// It may have lines that have not been diagnosed.
    pub is_unread: bool,
}

pub struct Committer {
    store: Store,
    checkpointer: Checkpointer,
    pulse: Arc<Pulse>,
    executor: ExecutorHandle,
    pipelines: FeedbackRouter,
    shared: Shared,
    waiting: VecDeque<Batch>,
    /// None until they are first set up.
    targets: Option<BTreeSet<String>>,
    /// By target.
    views: HashMap<String, TargetView>,
    /// The targets whose pipelines have been told of an overrun, and have not answered.
    overrunning: BTreeSet<String>,
    /// For overruns on targets that have no pipeline.
    own_changes: Changes,
    pruned_at: Instant,
    must_prune: bool,
    clock_steps: u64,
    failure: Option<anyhow::Error>,
}

impl Committer {
    pub fn new(
        store: Store,
        checkpointer: Checkpointer,
        pulse: Arc<Pulse>,
        executor: ExecutorHandle,
        pipelines: FeedbackRouter,
        shared: Shared,
    ) -> Self {
        Self {
            store,
            checkpointer,
            pulse,
            executor,
            pipelines,
            shared,
            waiting: VecDeque::new(),
            targets: None,
            views: HashMap::new(),
            overrunning: BTreeSet::new(),
            own_changes: Changes::default(),
            pruned_at: Instant::now(),
            must_prune: true,
            clock_steps: 0,
            failure: None,
        }
    }

    /// Runs until every sender has gone.
    pub fn run(mut self, requests: mpsc::Receiver<Request>) -> Result<()> {
        loop {
            let wait = if self.waiting.is_empty() { COMMIT_EVERY } else { Duration::ZERO };
            match requests.recv_timeout(wait) {
                Ok(request) => self.take(request),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.failure.map_or(Ok(()), Err),
            }
            for request in requests.try_iter() {
                self.take(request);
            }
            let batches = self.next_batches();
            self.commit(batches)?;
            self.patiently(Self::review)?;
            if self.is_time_to_prune() {
                self.patiently(Self::prune)?;
            }
        }
    }

    fn take(&mut self, request: Request) {
        match request {
            Request::Commit(batch) if batch.changes.proposals.is_empty() => {
                self.waiting.push_back(*batch)
            }
            Request::Commit(batch) => {
                // An action goes ahead of other targets' floods.
                let proposing =
                    self.waiting.partition_point(|other| !other.changes.proposals.is_empty());
                self.waiting.insert(proposing, *batch);
            }
            Request::Configured(targets) => {
                self.views.retain(|target, _| targets.contains(target));
                self.overrunning.retain(|target| targets.contains(target));
                self.targets = Some(targets);
                self.must_prune = true;
                let reports = self
                    .views
                    .values()
                    .flat_map(|view| &view.sources)
                    .map(SourceView::to_entry)
                    .collect();
                self.shared.update_status(|status| status.sources = Some(reports));
            }
            Request::Fail(error) => {
                self.failure.get_or_insert(error);
                self.shared.stop.cancel();
            }
        }
    }

    fn next_batches(&mut self) -> Vec<Batch> {
        let mut batches = Vec::new();
        let mut rows = 0;
        while rows < ROWS_AT_ONCE
            && let Some(batch) = self.waiting.pop_front()
        {
            rows += batch.changes.findings.groups().len() + batch.changes.sources.len();
            batches.push(batch);
        }
        batches
    }

    fn commit(&mut self, mut batches: Vec<Batch>) -> Result<()> {
        for change in batches.iter_mut().flat_map(|batch| batch.phases.drain(..)) {
            self.pass_on(change);
        }
        let own = std::mem::take(&mut self.own_changes);
        let changes: Vec<&Changes> =
            batches.iter().map(|batch| &batch.changes).chain([&own]).collect();
        let Committed { opened, matches, shed, unclustered } =
            self.patiently(|this| this.store.commit_all(&changes, clock::now()))?;
        self.checkpointer.after_commit();
        if changes.iter().any(|changes| !changes.proposals.is_empty()) {
            self.executor.tell_unless_busy(Event::Tick);
        }
        self.shared.live.add_matches(matches);
        for incident in opened {
            self.must_prune |= incident.id % PRUNE_EVERY_INCIDENTS == 0;
            let id = incident.id;
            let target = &incident.target;
            let finding = incident.worst();
            tracing::info!("{target}: incident {id}, {}/{}", finding.pack, finding.rule);
        }
        // The status is updated after the commit, so that it never shows progress that a crash
        // would lose.
        self.shared.update_status(|status| {
            status.committed_at = Some(Instant::now());
            for changes in &changes {
                status.rule_counts.add(&changes.findings);
            }
            status.shed_proposals += shed;
            status.unclustered += unclustered;
            for batch in &batches {
                status.refused_records += batch.refused_records;
                if let Some(reports) = &mut status.sources {
                    let before =
                        self.views.get(&batch.target).map_or(&[][..], |view| &view.sources);
                    replace_reports(reports, before, &batch.view.sources);
                }
            }
        });
        for Batch { target, view, answers_overrun, done, .. } in batches {
            if answers_overrun {
                self.overrunning.remove(&target);
            }
            self.views.insert(target, view);
            // A pipeline that has gone has said why.
            let _ = done.send(());
        }
        Ok(())
    }

    /// Tells the executor and the probes of a phase that a pack has reported.
    fn pass_on(&self, change: PhaseChange) {
        if let Some(report) = self.shared.status().targets.get(&change.target) {
            report.look_now.send_replace(());
        }
        if let Some(event) = change.event() {
            self.executor.tell(event);
        }
    }

    /// Keeps trying, as on a full disk. The pipelines pause meanwhile, and the logs wait on disk.
    fn patiently<T>(&mut self, mut write: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            match write(self) {
                Ok(value) => {
                    if self.shared.status().storage_error.is_some() {
                        self.shared.update_status(|status| status.storage_error = None);
                    }
                    return Ok(value);
                }
                Err(error) if self.shared.stop.is_cancelled() => return Err(error),
                Err(error) => self.tell_of(&format!("{error:#}")),
            }
            std::thread::sleep(RETRY_EVERY);
        }
    }

    fn tell_of(&self, error: &str) {
        let before =
            self.shared.update_status(|status| status.storage_error.replace(error.to_owned()));
        if before.is_none() {
            tracing::error!("reading is paused until the database can be written: {error}");
        }
    }
}

impl SourceView {
    fn to_entry(&self) -> (SourceId, SourceReport) {
        (self.id.clone(), self.report.clone())
    }
}

fn replace_reports(
    reports: &mut BTreeMap<SourceId, SourceReport>,
    old: &[SourceView],
    new: &[SourceView],
) {
    for source in old {
        reports.remove(&source.id);
    }
    reports.extend(new.iter().map(SourceView::to_entry));
}
