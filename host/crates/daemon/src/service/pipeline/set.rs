//! Starts a pipeline for each target, and leads to them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context as _, Result};
use picket_config::Config;
use picket_engine::packs::PackSet;
use picket_engine::templates::FallbackKeys;
use picket_platform::cores;
use picket_store::{Outage, Store};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::workers::Workers;
use super::{Checkpoints, Feedback, Message, Pipeline, Pulse};
use crate::service::committer::{CommitterHandle, Request};
use crate::service::{ExecutorHandle, Shared};

/// Reads that may wait for one target's pipeline. Beyond that, its followers pause.
const QUEUE_LENGTH: usize = 2;

/// The pipelines end, and then the committer, once this and the senders that it gave out have gone.
pub struct Pipelines {
    context: Arc<Context>,
    queues: HashMap<String, mpsc::Sender<Message>>,
    /// Those of the last run, until their targets' pipelines have taken them.
    outages: BTreeSet<Outage>,
}

/// What all the pipelines use.
pub(super) struct Context {
    pub shared: Shared,
    pub store: Mutex<Store>,
    pub keys: FallbackKeys,
    pub no_packs: Arc<PackSet>,
    pub workers: Workers,
    pub pulse: Arc<Pulse>,
    pub committer: CommitterHandle,
    pub executor: ExecutorHandle,
    pub feedback: FeedbackRouter,
    pub runtime: Handle,
    pub started: Instant,
}

/// Its queues are unbounded, since a pipeline may itself be waiting for the sender. The executor's
/// budgets and the probes' pace limit how much there can be.
#[derive(Clone, Default)]
pub struct FeedbackRouter(Arc<Mutex<HashMap<String, mpsc::UnboundedSender<Feedback>>>>);

impl Pipelines {
    /// Call this inside a Tokio runtime. They only read from the store.
    pub fn new(
        store: Store,
        keys: FallbackKeys,
        pulse: Arc<Pulse>,
        committer: CommitterHandle,
        executor: ExecutorHandle,
        feedback: FeedbackRouter,
        shared: Shared,
    ) -> Result<Self> {
        let outages = store.outages()?.into_iter().collect();
        let context = Context {
            shared,
            store: store.into(),
            keys,
            no_packs: Arc::new(PackSet::new(Vec::new())),
            workers: Workers::start(cores::threads())?,
            pulse,
            committer,
            executor,
            feedback,
            runtime: Handle::current(),
            started: Instant::now(),
        };
        Ok(Self { context: Arc::new(context), queues: HashMap::new(), outages })
    }

    /// Starts the target's pipeline if it has none.
    pub fn queue(&mut self, target: &str) -> mpsc::Sender<Message> {
        let start = || {
            let (queue, messages) = mpsc::channel(QUEUE_LENGTH);
            let outages = self.outages.extract_if(.., |outage| outage.target == target).collect();
            let pipeline = Pipeline::new(target, self.context.clone(), messages, outages);
            let committer = self.context.committer.clone();
            self.context.runtime.spawn(async move {
                if let Err(error) = Box::new(pipeline).run().await {
                    // If the committer has gone, it has an error of its own to give.
                    let _ = committer.send(Request::Fail(error));
                }
            });
            queue
        };
        self.queues.entry(target.to_owned()).or_insert_with(start).clone()
    }

    /// Has each take up this config, which is in force, and waits for them. Those of targets that
    /// have left it end.
    pub fn configure(&mut self, config: &Config) -> Result<Checkpoints> {
        let targets: BTreeSet<String> =
            config.targets.iter().map(|target| target.name.clone()).collect();
        for target in &targets {
            self.queue(target);
        }
        let ask = async |queue: &mpsc::Sender<Message>| {
            let (reply, checkpoints) = oneshot::channel();
            queue.send(Message::Configure(reply)).await.ok()?;
            checkpoints.await.ok()
        };
        let replies = self
            .context
            .runtime
            .block_on(futures_util::future::join_all(self.queues.values().map(ask)));
        let replies: Option<Vec<Checkpoints>> = replies.into_iter().collect();
        for (target, _) in self.queues.extract_if(|target, _| !targets.contains(target)) {
            self.context.feedback.close(&target);
        }
        self.outages.clear();
        let _ = self.context.committer.send(Request::Configured(targets));
        Ok(replies.context("a pipeline stopped")?.into_iter().flatten().collect())
    }
}

impl FeedbackRouter {
    /// False if the target has no pipeline, as a job has none.
    pub fn send(&self, target: &str, feedback: Feedback) -> bool {
        self.0.lock().unwrap().get(target).is_some_and(|queue| queue.send(feedback).is_ok())
    }

    pub(super) fn open(
        &self,
        target: &str,
    ) -> (mpsc::UnboundedSender<Feedback>, mpsc::UnboundedReceiver<Feedback>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.0.lock().unwrap().insert(target.to_owned(), sender.clone());
        (sender, receiver)
    }

    fn close(&self, target: &str) {
        self.0.lock().unwrap().remove(target);
    }
}
