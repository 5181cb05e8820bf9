//! The running service: it performs what the core decides.
//!
//! Followers read logs into their target's `pipeline`, which diagnoses them on the workers' threads.
//! The `committer` thread saves, the `executor` thread acts, `jobs` runs watches and tasks,
//! `notifications` sends notices, and the `learner` clusters what no rule explains. The `supervisor`
//! thread reloads packs and the config, and starts and stops pipelines, followers and connections.
//!
//! One thread asks another for something by a plain message. What they all need is in [`Shared`].

mod checks;
mod committer;
mod connections;
mod executor;
mod folder_check;
mod followers;
mod health;
mod jobs;
mod learner;
mod live;
mod notifications;
mod owned_task;
mod pack_folder;
mod pipeline;
mod probe_audit;
mod proofs;
mod reloads;
pub(crate) mod rule_counts;
mod shared;
mod state_dir;
mod status;
mod supervisor;
mod untrusted_grants;
mod write_check;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::{Result, anyhow};
use picket_config::Config;
use picket_connectors as connectors;
use picket_executor::Executor;
use picket_platform::{clock, open_files};
use picket_store::{Checkpointer, Durability, Store, Writer};
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use self::committer::Committer;
use self::executor::ExecutorService;
pub use self::executor::{ExecutorHandle, signal_of};
pub use self::folder_check::check_folder;
use self::jobs::Jobs;
pub use self::jobs::{Afterwards, JobError, JobHandle, Report};
use self::learner::Learner;
pub use self::learner::{LearnerHandle, Review};
pub use self::live::{News, Viewer};
use self::notifications::NotificationWorker;
use self::pipeline::{FeedbackRouter, Pipelines, Pulse};
pub use self::pipeline::{Intake, PhaseChange};
pub use self::proofs::Proofs;
pub use self::shared::Shared;
use self::shared::{InForce, Links};
pub use self::state_dir::StateDir;
pub use self::status::{ConnectorState, DaemonStatus, SourceReport, TargetReport};
use self::supervisor::{ConfigFile, Supervisor};
use crate::model::Gateway;

/// What the daemon looks after.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Everything,
    /// For a sweep: no target is watched, no watch is started, and no model is asked.
    Tasks,
}

impl Scope {
    fn narrow(self, mut config: Config) -> Config {
        config.targets.retain(|_| self == Self::Everything);
        config.llm.take_if(|_| self == Self::Tasks);
        config.heartbeat.take_if(|_| self == Self::Tasks);
        config
    }
}

pub struct Daemon {
    pub config_path: PathBuf,
    pub writer: Writer,
    pub model: Gateway,
    pub jobs: JobHandle,
    pub learner: LearnerHandle,
    pub executor: ExecutorHandle,
    pub shared: Shared,
    /// Asks for a look at the config and the packs.
    pub reload: Arc<Notify>,
    /// Ends once everything is saved, after [`Shared::stop`] is cancelled or a thread fails.
    pub finished: JoinHandle<Result<()>>,
}

impl Daemon {
    /// Call this inside a Tokio runtime.
    pub fn start(
        config_path: PathBuf,
        mut config: Config,
        state_dir: &StateDir,
        scope: Scope,
    ) -> Result<Self> {
        open_files::raise_limit();
        config
            .policy
            .withhold_trust_by_omission(&untrusted_grants::recall(&state_dir.untrusted_grants()));
        let config = Arc::new(scope.narrow(config));
        let runtime = Handle::current();
        let in_force = watch::Sender::new(InForce {
            config: config.clone(),
            packs: None,
            links: Links::new(),
        });
        let shared = Shared::new(in_force.subscribe());

        let (to_committer, committer_inbox) = std::sync::mpsc::channel();
        let feedback = FeedbackRouter::default();
        let (to_executor, executor_inbox) = mpsc::channel(executor::QUEUE_LENGTH);
        let (to_jobs, jobs_inbox) = mpsc::channel(jobs::QUEUE_LENGTH);
        let (to_learner, learner_inbox) = mpsc::channel(learner::QUEUE_LENGTH);
        let to_executor = ExecutorHandle(to_executor);
        let to_jobs = JobHandle(to_jobs);
        let to_learner = LearnerHandle(to_learner);

        let writer = Writer::open(&state_dir.database())?;
        let model = Gateway::open(&writer)?;
        let store = writer.store(Durability::Bulk)?.masking(config.redactor.clone());
        let keys = store.fallback_keys(config.redactor.clone())?;
        let pulse = Pulse::start();
        let committer = Committer::new(
            store,
            Checkpointer::start(&writer)?,
            pulse.clone(),
            to_executor.clone(),
            feedback.clone(),
            shared.clone(),
        );
        let pipelines = Pipelines::new(
            Store::open_reader(writer.path())?,
            keys.clone(),
            pulse,
            to_committer,
            to_executor.clone(),
            feedback.clone(),
            shared.clone(),
        )?;
        let supervisor = Supervisor::new(
            ConfigFile { path: config_path.clone(), scope },
            state_dir,
            writer.store(Durability::Normal)?.masking(config.redactor.clone()),
            in_force,
            pipelines,
            to_executor.clone(),
            shared.clone(),
        )?;
        let reload = supervisor.reload.clone();
        let mut executor =
            Executor::new(writer.store(Durability::Full)?, config, connectors::CONNECTORS);
        executor.only_jobs = scope == Scope::Tasks;
        executor.awaits_packs = true;
        let executor = ExecutorService {
            executor,
            links: shared.in_force.borrow().links.clone(),
            own_handle: to_executor.clone(),
            jobs: to_jobs.clone(),
            pipelines: feedback,
            shared: shared.clone(),
            runtime,
            in_flight: 0,
            stopping: None,
        };
        let jobs = Jobs::new(&writer, scope, keys, to_executor.clone(), shared.clone())?;
        let learner = Learner::new(
            &writer,
            model.clone(),
            to_executor.clone(),
            to_learner.clone(),
            shared.clone(),
        )?;
        let outbox = writer.store(Durability::Normal)?;
        let (notifications, to_notifications) =
            NotificationWorker::new(outbox, to_executor.clone(), shared.clone());

        // They have threads of their own, since WASI's blocking calls must not run in a runtime.
        let stop = &shared.stop;
        let workers = [
            spawn("committer", stop, || committer.run(committer_inbox))?,
            spawn("executor", stop, || executor.run(executor_inbox))?,
            spawn("jobs", stop, || jobs.run(jobs_inbox))?,
            spawn("supervisor", stop, || supervisor.run())?,
            spawn("learner", stop, || learner.run(learner_inbox))?,
        ];
        let notifications = spawn("notifications", stop, || notifications.run())?;
        let database = writer.clone();
        let finished = tokio::task::spawn_blocking(move || {
            let mut results = Vec::from(workers.map(join));
            // Notices go on until the others have written their last.
            let _ = to_notifications.send(notifications::Message::Stop);
            results.push(join(notifications));
            database.empty_log();
            results.into_iter().collect()
        });
        Ok(Self {
            config_path,
            writer,
            model,
            jobs: to_jobs,
            learner: to_learner,
            executor: to_executor,
            shared,
            reload,
            finished,
        })
    }

    /// Stops a sweep that has nothing left to do.
    pub fn stop_if_swept(&self) {
        // The status is held throughout, so that no task starts between the look and the stop.
        let status = self.shared.status();
        if status.is_swept(clock::now()) {
            self.shared.stop.cancel();
        }
    }
}

/// When one thread ends, however it does, the daemon stops.
fn spawn(
    name: &str,
    stop: &CancellationToken,
    work: impl FnOnce() -> Result<()> + Send + 'static,
) -> Result<thread::JoinHandle<Result<()>>> {
    let guard = stop.clone().drop_guard();
    Ok(thread::Builder::new().name(name.into()).spawn(move || {
        let _guard = guard;
        work()
    })?)
}

fn join(thread: thread::JoinHandle<Result<()>>) -> Result<()> {
    thread.join().map_err(|_| anyhow!("Picket has a bug"))?
}
