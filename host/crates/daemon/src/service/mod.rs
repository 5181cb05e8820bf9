//! The running service: it performs what the core decides.
//!
//! Followers read logs into a bounded queue. The `pipeline` thread diagnoses and saves. The
//! `acting` thread runs the executor, `jobs` the watches and tasks, and `courier` sends notices.
//! The `learner` clusters what no rule explains.
//! The `supervisor` thread reloads packs and the config, and starts and stops followers and
//! connections.

mod acting;
mod board;
mod connections;
mod courier;
mod followers;
mod health;
mod jobs;
mod learner;
mod live;
mod owned_task;
mod pack_folder;
mod pipeline;
mod proofs;
mod state_dir;
mod supervisor;
mod write_check;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Result, anyhow};
use picket_config::Config;
use picket_connectors as connectors;
use picket_executor::Executor;
use picket_store::{Checkpointer, Durability, Writer};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use self::acting::ExecutorService;
pub use self::acting::{ExecutorHandle, signal_of};
pub use self::board::{ConnectorState, DaemonStatus, TargetReport};
use self::courier::NotificationWorker;
use self::jobs::Jobs;
pub use self::jobs::{JobError, JobHandle, Report};
pub use self::learner::{Learner, LearnerHandle};
pub use self::live::{News, Viewer};
pub use self::pipeline::Intake;
use self::pipeline::Pipeline;
pub use self::proofs::Proofs;
pub use self::state_dir::StateDir;
use self::supervisor::{Controls, Supervisor};
use crate::model::Gateway;

/// Reads that may wait for the pipeline. Beyond that, followers pause.
const QUEUE_LENGTH: usize = 32;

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
        config
    }
}

pub struct Daemon {
    pub writer: Writer,
    pub model: Gateway,
    pub jobs: JobHandle,
    pub learner: LearnerHandle,
    pub board: Arc<Mutex<DaemonStatus>>,
    pub desk: ExecutorHandle,
    pub controls: Controls,
    /// Ends once everything is saved, after [`Controls::stop`] or a failure.
    pub finished: JoinHandle<Result<()>>,
}

impl Daemon {
    /// Call this inside a Tokio runtime.
    pub fn start(
        config_path: PathBuf,
        config: Config,
        home: &StateDir,
        scope: Scope,
    ) -> Result<Self> {
        let config = scope.narrow(config);
        let (config, runtime, proofs) = (Arc::new(config), Handle::current(), Proofs::default());
        let board = Arc::new(Mutex::new(DaemonStatus::new(config.clone())));
        let (queue, messages) = mpsc::channel(QUEUE_LENGTH);
        let (desk, requests) = mpsc::channel(acting::QUEUE_LENGTH);
        let (desk, signals) = (ExecutorHandle(desk), queue.downgrade());
        let writer = Writer::open(&home.database())?;
        let store = writer.store(Durability::Bulk)?;
        let model = Gateway::open(&writer)?;
        let outbox = writer.store(Durability::Normal)?;
        let checkpointer = Checkpointer::start(&writer)?;
        let pipeline = Pipeline::new(
            store,
            checkpointer,
            &config,
            desk.clone(),
            proofs.clone(),
            board.clone(),
        );
        let mut executor =
            Executor::new(writer.store(Durability::Full)?, config.clone(), connectors::CONNECTORS);
        executor.only_jobs = scope == Scope::Tasks;
        executor.awaits_packs = true;
        let (mut supervisor, controls) = Supervisor::new(
            (config_path, scope),
            config,
            home,
            queue,
            desk.clone(),
            board.clone(),
        )?;
        let (job_desk, job_messages) = mpsc::channel(jobs::QUEUE_LENGTH);
        let job_desk = JobHandle(job_desk);
        let jobs = Jobs::new(&writer, scope, desk.clone(), board.clone())?;
        let (learner_desk, lessons) = mpsc::channel(learner::QUEUE_LENGTH);
        let learner_desk = LearnerHandle(learner_desk);
        let learner = Learner::new(
            &writer,
            model.clone(),
            desk.clone(),
            learner_desk.clone(),
            board.clone(),
        )?;
        let acting = ExecutorService {
            jobs: job_desk.clone(),
            executor,
            links: supervisor.connect(),
            proofs,
            desk: desk.clone(),
            pipeline: signals,
            board: board.clone(),
            runtime: runtime.clone(),
            in_flight: 0,
            stopping: None,
        };

        // Threads of their own: WASI's blocking calls must not run inside a runtime.
        let pipeline = spawn("pipeline", &controls, move || pipeline.run(messages, &runtime))?;
        let acting = spawn("acting", &controls, || acting.run(requests))?;
        let supervisor = spawn("supervisor", &controls, || supervisor.run())?;
        let jobs = spawn("jobs", &controls, || jobs.run(job_messages))?;
        let learner = spawn("learner", &controls, || learner.run(lessons))?;
        let (courier, to_courier) = NotificationWorker::new(outbox, desk.clone(), board.clone());
        let courier = spawn("courier", &controls, || courier.run())?;
        let (last_word, to_jobs, shared) = (desk.clone(), job_desk.clone(), board.clone());
        let database = writer.clone();
        let finished = tokio::task::spawn_blocking(move || {
            let join = |thread: thread::JoinHandle<Result<()>>| {
                thread.join().map_err(|_| anyhow!("Picket has a bug"))?
            };
            let supervised = join(supervisor);
            shared.lock().unwrap().is_stopping = true;
            // These fail only if the thread has stopped already.
            let _ = to_jobs.0.blocking_send(jobs::Message::Stop);
            let _ = last_word.0.blocking_send(acting::Message::Stop);
            let worked = join(pipeline).and(join(acting)).and(join(jobs)).and(supervised);
            let _ = to_courier.send(courier::Message::Stop);
            let worked = worked.and(join(courier)).and(join(learner));
            database.empty_log();
            worked
        });
        Ok(Self {
            writer,
            model,
            learner: learner_desk,
            jobs: job_desk,
            board,
            desk,
            controls,
            finished,
        })
    }
}

/// When one thread ends, however it does, the daemon stops.
fn spawn(
    name: &str,
    controls: &Controls,
    work: impl FnOnce() -> Result<()> + Send + 'static,
) -> Result<thread::JoinHandle<Result<()>>> {
    struct StopOnDrop(Controls);
    impl Drop for StopOnDrop {
        fn drop(&mut self) {
            self.0.stop();
        }
    }
    let guard = StopOnDrop(controls.clone());
    Ok(thread::Builder::new().name(name.into()).spawn(move || {
        let _guard = guard;
        work()
    })?)
}
