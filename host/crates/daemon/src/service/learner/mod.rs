//! Clusters unexplained lines, puts new kinds to the model, and turns them into rules.
//!
//! It has a thread of its own and is fed through the database, so no model, however slow, can
//! hold up a rule or an action.

mod asking;
mod review;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use picket_config::Config;
use picket_core::redact::{Level, mask_across};
use picket_core::time::Millis;
use picket_engine::learning::{Cluster, Inquiry};
use picket_engine::templates::Miner;
use picket_store::{Durability, Store, Writer};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::{ExecutorHandle, JobError, Shared};
use crate::model::{Gateway, ModelError, ModelReply};

pub const QUEUE_LENGTH: usize = 16;
/// For failures and for warnings, each, so that warnings cannot push out what a model explained.
const MAX_CLUSTERS: usize = 2500;
const LOOK_EVERY: Duration = Duration::from_millis(250);

pub enum Message {
    Review {
        cluster: u64,
        review: Review,
        reply: oneshot::Sender<Result<Cluster, JobError>>,
    },
    /// With the cluster as it was asked about, and the lines that the model was shown.
    Answered(Box<Cluster>, Vec<String>, Result<ModelReply, ModelError>),
}

/// What the operator wants done with a cluster.
#[derive(Clone, Copy)]
pub enum Review {
    Explain,
    Draft,
    Accept,
    MarkAsNoise,
}

/// Where the operator's decisions on clusters are handed in.
#[derive(Clone)]
pub struct LearnerHandle(pub(super) mpsc::Sender<Message>);

impl LearnerHandle {
    pub async fn review(&self, cluster: u64, review: Review) -> Result<Cluster, JobError> {
        let (reply, answer) = oneshot::channel();
        let sent = self.0.send(Message::Review { cluster, review, reply }).await;
        sent.ok().and(answer.await.ok()).context("the daemon is stopping")?
    }
}

pub struct Learner {
    store: Store,
    /// None until first needed, and after a save has failed.
    miners: Option<Miners>,
    model: Gateway,
    is_asking: bool,
    /// By the retention clock.
    pruned_at: Option<Millis>,
    /// No call is made by itself before then, unless the config is no longer this one.
    pause: Option<(Instant, Arc<Config>)>,
    executor: ExecutorHandle,
    own_handle: LearnerHandle,
    shared: Shared,
    runtime: Handle,
}

struct Miners {
    warnings: Miner,
    failures: Miner,
    next_id: u64,
}

impl Learner {
    pub fn new(
        writer: &Writer,
        model: Gateway,
        executor: ExecutorHandle,
        own_handle: LearnerHandle,
        shared: Shared,
    ) -> Result<Self> {
        let store = writer.store(Durability::Bulk)?;
        let runtime = Handle::current();
        Ok(Self {
            store,
            miners: None,
            model,
            is_asking: false,
            pruned_at: None,
            pause: None,
            executor,
            own_handle,
            shared,
            runtime,
        })
    }

    pub fn run(mut self, mut messages: mpsc::Receiver<Message>) -> Result<()> {
        let mut has_failed = false;
        while !self.shared.stop.is_cancelled() {
            let worked = self.work();
            let had_failed = std::mem::replace(&mut has_failed, worked.is_err());
            if !had_failed && let Err(error) = &worked {
                tracing::error!(
                    "unexplained lines wait until the database can be written: {error:#}"
                );
            }
            let wait = if worked.unwrap_or(false) { Duration::ZERO } else { LOOK_EVERY };
            match self.runtime.block_on(async { tokio::time::timeout(wait, messages.recv()).await })
            {
                Ok(Some(Message::Review { cluster, review, reply })) => {
                    let _ = reply.send(match review {
                        Review::Explain => self.explain(cluster),
                        Review::Draft => self.draft(cluster),
                        Review::Accept => self.accept(cluster),
                        Review::MarkAsNoise => self.mark_as_noise(cluster),
                    });
                }
                Ok(Some(Message::Answered(cluster, shown, answer))) => {
                    if let Err(error) = self.take_answer(&cluster, &shown, answer) {
                        tracing::error!(
                            "the answer on cluster {} is only in `picket model`: {error:#}",
                            cluster.id
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// True if more may be waiting.
    fn work(&mut self) -> Result<bool> {
        let more = self.cluster_sightings()?;
        self.ask_if_due()?;
        self.prune()?;
        Ok(more)
    }

    /// Follows the pipeline's pruning, as only this thread may write clusters.
    fn prune(&mut self) -> Result<()> {
        let time = self.store.retention_time()?;
        let Some(now) = time.filter(|_| time != self.pruned_at) else { return Ok(()) };
        let retention = self.config().retention;
        let seen_before = now.saturating_sub(retention.incidents);
        for mut cluster in
            self.store.aged_clusters(seen_before, now.saturating_sub(retention.lines))?
        {
            if cluster.latest.time >= seen_before {
                cluster.forget_examples();
                self.save(&cluster)?;
            } else if !matches!(cluster.inquiry, Inquiry::Asking { .. }) {
                self.miners = None;
                self.store.transaction(|ledger| ledger.remove_cluster(cluster.id))?;
            }
        }
        self.pruned_at = time;
        Ok(())
    }

    fn config(&self) -> Arc<Config> {
        self.shared.config()
    }

    /// True if there were any.
    fn cluster_sightings(&mut self) -> Result<bool> {
        let mut miners = self.miners.take().map_or_else(|| self.restore(), Ok)?;
        let sightings = self.store.oldest_sightings()?;
        let count = sightings.len();
        let redactor = &self.config().redactor;
        let mut touched = BTreeMap::new();
        let mut links = BTreeMap::new();
        let mut evicted = Vec::new();
        // This runs outside the transaction, so the pipeline does not wait. Only this thread writes
        // clusters.
        for mut sighting in sightings.into_iter().flatten() {
            // Lines are redacted first, because a template becomes a rule, and rules get shared.
            mask_across([&mut sighting.text].into_iter().chain(&mut sighting.trace));
            for line in sighting.trace.iter_mut().chain([&mut sighting.text]) {
                *line = redactor.redact(line, Level::Shareable);
            }
            let miner =
                if sighting.is_failure() { &mut miners.failures } else { &mut miners.warnings };
            let placed = miner.add(&sighting.text, miners.next_id);
            miners.next_id = miners.next_id.max(placed.id + 1);
            let template = miner.template(placed.id).context("a new cluster is missing")?.clone();
            let cluster = match touched.entry(placed.id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    let new = || Cluster::new(placed.id, template.clone(), sighting.clone());
                    place.insert(self.store.cluster(placed.id)?.unwrap_or_else(new))
                }
            };
            links.extend(sighting.incident.map(|incident| (incident, placed.id)));
            cluster.template = template;
            cluster.add(sighting);
            evicted.extend(placed.evicted);
        }
        if count > 0 {
            self.store.transaction(|ledger| {
                ledger.remove_sightings(count)?;
                for (incident, id) in &links {
                    ledger.link_incident(*incident, *id)?;
                }
                for cluster in touched.values() {
                    ledger.save_cluster(cluster)?;
                }
                evicted.iter().try_for_each(|id| ledger.remove_cluster(*id))
            })?;
        }
        self.miners = Some(miners);
        Ok(count > 0)
    }

    fn restore(&mut self) -> Result<Miners> {
        let mut miners = Miners {
            warnings: Miner::new(MAX_CLUSTERS),
            failures: Miner::new(MAX_CLUSTERS),
            next_id: 1,
        };
        for mut cluster in self.store.clusters_by_last_seen()? {
            if matches!(cluster.inquiry, Inquiry::Asking { .. }) && !self.is_asking {
                cluster.inquiry =
                    Inquiry::Unanswered { why: "Picket stopped before the answer came".into() };
                self.save(&cluster)?;
            }
            miners.next_id = miners.next_id.max(cluster.id + 1);
            let miner = if cluster.latest.is_failure() {
                &mut miners.failures
            } else {
                &mut miners.warnings
            };
            miner.restore(cluster.id, cluster.template);
        }
        Ok(miners)
    }

    fn cluster(&self, id: u64) -> Result<Cluster, JobError> {
        let missing = || {
            JobError::Missing(format!("there is no cluster {id}; `picket unexplained` lists them"))
        };
        self.store.cluster(id)?.ok_or_else(missing)
    }

    fn save(&mut self, cluster: &Cluster) -> Result<()> {
        self.store.transaction(|ledger| ledger.save_cluster(cluster))
    }
}
