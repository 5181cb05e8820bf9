//! Runs watches and tasks, on a thread of its own.
//!
//! A job's start is asked of the executor, whose permit comes back here (`starts`). Its lines go
//! through `output`. `tasks` and `watches` say what follows from each event.

mod handle;
mod notices;
mod output;
mod requests;
mod results;
mod starts;
mod tasks;
mod watches;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_config::Config;
use picket_connectors::Ended;
use picket_core::action::Action;
use picket_core::job::{Elapsed, JobId, Task, Watch};
use picket_core::ledger::Ledger;
use picket_core::lines::Block;
use picket_core::notice::{Cause, Notice};
use picket_core::redact::Level;
use picket_core::time::Millis;
use picket_engine::loading::Loader;
use picket_engine::packs::PackSet;
use picket_engine::templates::FallbackKeys;
use picket_executor::Permit;
use picket_platform::clock;
use picket_store::{Changes, Durability, Store, Writer};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

pub use self::handle::JobHandle;
use self::handle::Request;
use self::output::Output;
pub use self::requests::{JobError, Report};
use self::results::Results;
pub use self::watches::Afterwards;
use super::{ExecutorHandle, Scope, Shared};

pub const QUEUE_LENGTH: usize = 64;
const BUSY_TICK: Duration = Duration::from_millis(50);
const IDLE_TICK: Duration = Duration::from_millis(500);
/// Lines and counts, which nobody waits for, are saved this often.
const SAVE_EVERY: Duration = Duration::from_millis(250);
/// Longer than a process group is given before it is killed.
const STOP_WITHIN: Duration = Duration::from_secs(8);

pub enum Message {
    Request(Request),
    Permit(i64, Permit),
    ActionEnded(Box<Action>),
}

/// These have a queue of their own, so that a flood cannot hold up the request to stop it.
enum FromProcess {
    Output(JobId, usize, Block),
    /// Every process of the job has gone. None for those that an earlier daemon left.
    Gone(JobId, Option<Ended>),
}

pub struct Jobs {
    config: Arc<Config>,
    packs: Arc<PackSet>,
    keys: FallbackKeys,
    scope: Scope,
    watches: BTreeMap<String, Watch>,
    /// The open ones, and any that are not saved yet.
    tasks: BTreeMap<i64, Task>,
    runs: HashMap<JobId, Run>,
    /// Of each watch's latest process, which they outlast.
    results: HashMap<String, Results>,
    /// Starts that are with the executor, by the id of their action.
    starting: HashMap<i64, Starting>,
    unsaved: Unsaved,
    /// For what must outlast a power cut, and for lines and incidents.
    store: Store,
    /// Made when a watch first has patterns of its own.
    loader: Option<Loader>,
    executor: ExecutorHandle,
    from_processes: (mpsc::Sender<FromProcess>, mpsc::Receiver<FromProcess>),
    /// The executor has had too many requests from agents, or from the operator, until then.
    overloaded_until: [Option<Instant>; 2],
    shared: Shared,
    runtime: Handle,
    stopping: Option<Instant>,
}

struct Starting {
    job: JobId,
    awaits_approval: bool,
}

/// A job's living processes.
struct Run {
    /// Dropping this stops the job's processes.
    lifeline: Option<oneshot::Sender<()>>,
    /// None for those that an earlier daemon left.
    output: Option<Output>,
    started: Instant,
    last_output: Instant,
}

impl Run {
    fn new(lifeline: Option<oneshot::Sender<()>>, output: Option<Output>) -> Self {
        Self { lifeline, output, started: Instant::now(), last_output: Instant::now() }
    }

    fn elapsed(&self) -> Elapsed {
        let since = |moment: Instant| moment.elapsed().as_millis() as Millis;
        Elapsed { running: since(self.started), silent: since(self.last_output) }
    }
}

#[derive(Default)]
struct Unsaved {
    jobs: BTreeSet<JobId>,
    notices: Vec<(Cause, Notice)>,
    changes: Changes,
    /// A state has changed, so saving does not wait.
    urgent: bool,
}

impl Jobs {
    pub fn new(
        writer: &Writer,
        scope: Scope,
        keys: FallbackKeys,
        executor: ExecutorHandle,
        shared: Shared,
    ) -> Result<Self> {
        Ok(Self {
            config: shared.config(),
            packs: Arc::new(PackSet::new(Vec::new())),
            keys,
            scope,
            watches: BTreeMap::new(),
            tasks: BTreeMap::new(),
            runs: HashMap::new(),
            results: HashMap::new(),
            starting: HashMap::new(),
            unsaved: Unsaved::default(),
            store: writer.store(Durability::Full)?,
            loader: None,
            executor,
            from_processes: mpsc::channel(2),
            overloaded_until: [None; 2],
            shared,
            runtime: Handle::current(),
            stopping: None,
        })
    }

    pub fn run(mut self, mut messages: mpsc::Receiver<Message>) -> Result<()> {
        // Until the packs are loaded, output could not be diagnosed.
        let mut status = self.shared.status.subscribe();
        let ready = async { status.wait_for(|status| status.sources.is_some()).await.is_ok() };
        if self.runtime.block_on(self.shared.stop.run_until_cancelled(ready)).is_none() {
            return Ok(());
        }
        self.restore_tasks()?;
        self.restore_watches()?;
        let mut ticked = None::<Instant>;
        let mut saved = Instant::now();
        while self
            .stopping
            .is_none_or(|since| !self.runs.is_empty() && since.elapsed() < STOP_WITHIN)
        {
            if self.unsaved.urgent || ticked.is_none_or(|at| at.elapsed() >= BUSY_TICK) {
                self.tick();
                ticked = Some(Instant::now());
            }
            if self.unsaved.urgent || saved.elapsed() >= SAVE_EVERY {
                self.save_patiently()?;
                self.report_idleness();
                saved = Instant::now();
            }
            let wait =
                if self.runs.is_empty() && self.tasks.is_empty() { IDLE_TICK } else { BUSY_TICK };
            let from_processes = &mut self.from_processes.1;
            let (message, from_process) = self.runtime.block_on(async {
                tokio::select! {
                    biased;
                    message = messages.recv() => (message, None),
                    from_process = from_processes.recv() => (None, from_process),
                    () = self.shared.stop.cancelled(), if self.stopping.is_none() => (None, None),
                    () = tokio::time::sleep(wait) => (None, None),
                }
            });
            // A service manager signals the daemon and its children together. Their end is then
            // an interruption, so stopping must be noticed before their end is.
            if self.stopping.is_none() && self.shared.stop.is_cancelled() {
                self.stop();
            }
            if let Some(message) = message {
                self.take(message);
            }
            if let Some(news) = from_process {
                self.hear(news);
            }
        }
        self.save()
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Request(request) => self.serve(request),
            Message::Permit(action, permit) => self.start(action, permit),
            Message::ActionEnded(action) => self.action_ended(&action),
        }
    }

    fn stop(&mut self) {
        self.stopping.get_or_insert_with(Instant::now);
        self.interrupt_tasks();
        for run in self.runs.values_mut() {
            run.lifeline = None;
        }
    }

    fn hear(&mut self, news: FromProcess) {
        match news {
            FromProcess::Output(job, stream, block) => self.read(&job, stream, block),
            FromProcess::Gone(job, ended) => {
                let output = self.runs.remove(&job).and_then(|run| run.output);
                match job {
                    JobId::Task(id) => self.task_gone(id, ended.zip(output)),
                    JobId::Watch(id) => {
                        self.watch_gone(&id, ended.map(|ended| ended.ending).zip(output))
                    }
                }
            }
        }
    }

    fn read(&mut self, job: &JobId, stream: usize, block: Block) {
        let Some(Run { output: Some(output), last_output, .. }) = self.runs.get_mut(job) else {
            return;
        };
        *last_output = Instant::now();
        let now = clock::now();
        // Whether a line is whole matters only to actions, which a job has none of.
        let block = Block {
            text: output.redactor.redact(&block.text, Level::ConfiguredOrCut),
            broken: Vec::new(),
        };
        self.unsaved.changes.lines.add(
            &job.to_string(),
            output.name(stream),
            &block.text,
            self.config.retention,
            now,
        );
        let before = output.lines_read(stream);
        self.shared.live.add_lines(&job.to_string(), output.name(stream), before, &block.text, now);
        let found = output.feed(&self.packs, stream, block, now);
        self.take_findings(job, found);
    }

    fn tick(&mut self) {
        if let Some(packs) = self.shared.packs() {
            self.packs = packs;
        }
        let before = std::mem::replace(&mut self.config, self.shared.config());
        if before.watches.configured != self.config.watches.configured {
            self.configure_watches(&before.watches.configured);
        }
        for job in self.runs.keys().cloned().collect::<Vec<_>>() {
            let output = self.runs.get_mut(&job).and_then(|run| run.output.as_mut());
            let found =
                output.map(|output| output.tick(&self.packs, clock::now())).unwrap_or_default();
            self.take_findings(&job, found);
        }
        self.tick_tasks();
        self.tick_watches();
    }

    fn changed(&mut self, job: JobId) {
        self.unsaved.jobs.insert(job);
        self.unsaved.urgent = true;
    }

    /// Keeps trying, as on a full disk. The processes wait meanwhile, once their pipes are full.
    fn save_patiently(&mut self) -> Result<()> {
        let mut has_said = false;
        while let Err(error) = self.save() {
            if self.shared.stop.is_cancelled() {
                return Err(error);
            }
            if !std::mem::replace(&mut has_said, true) {
                tracing::error!(
                    "watches and tasks are paused until the database can be written: {error:#}"
                );
            }
            std::thread::sleep(Duration::from_secs(1));
        }
        Ok(())
    }

    /// A job's new state and the notice of it are saved together, so each is told once.
    fn save(&mut self) -> Result<()> {
        let Unsaved { jobs, notices, changes, .. } = &mut self.unsaved;
        let now = clock::now();
        if !(changes.lines.is_empty() && changes.findings.is_empty() && changes.shadowed.is_empty())
        {
            let committed = self.store.commit(changes, now)?;
            self.shared.update_status(|status| {
                status.unclustered += committed.unclustered;
                status.rule_counts.add(&changes.findings);
            });
            self.shared.live.add_matches(committed.matches);
            *changes = Changes::default();
        }
        if !(jobs.is_empty() && notices.is_empty()) {
            self.store.transaction(|ledger| {
                for job in &*jobs {
                    match job {
                        JobId::Watch(id) => ledger.save_watch(id, self.watches.get(id))?,
                        JobId::Task(id) => drop(ledger.save_task(&self.tasks[id])?),
                    }
                }
                notices.iter().try_for_each(|(cause, notice)| ledger.notify_of(cause, notice, now))
            })?;
        }
        self.unsaved = Unsaved::default();
        self.tasks.retain(|_, task| task.is_open());
        Ok(())
    }

    /// Call this only between steps: in the middle of a start, a job is neither starting nor
    /// running.
    fn report_idleness(&self) {
        let is_idle =
            self.runs.is_empty() && self.starting.values().all(|start| start.awaits_approval);
        self.shared.update_status(|status| {
            let since = status.jobs_idle_since;
            status.jobs_idle_since = is_idle.then(|| since.unwrap_or_else(clock::now));
        });
    }
}
