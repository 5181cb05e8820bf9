//! Keeps one follower running for each log in the config.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use picket_config::{Config, Feed, Log, SourceId};
use picket_connectors::{Connectors, for_target};
use picket_core::redact::Level;
use picket_sources as sources;
use picket_sources::docker::follow_containers;
use picket_sources::journal::follow_journal;
use picket_sources::wildcard::{Pattern, Wildcard};
use picket_sources::{Follower, FsWatcher, SourceState, Subscription, Update};
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};

use super::Shared;
use super::owned_task::OwnedTask;
use super::pipeline::{Checkpoints, Message, Pipelines, SiftedUpdate};
use super::shared::Links;

pub struct Followers {
    runtime: Handle,
    shared: Shared,
    running: HashMap<SourceId, Running>,
}

struct Running {
    log: Log,
    /// Those that it uses, if it is remote.
    through: Option<Arc<Connectors>>,
    task: OwnedTask,
    _hints: Option<Subscription>,
}

impl Followers {
    pub fn new(shared: Shared) -> Self {
        Self { runtime: Handle::current(), shared, running: HashMap::new() }
    }

    /// Logs that stay in the config, and are reached as before, are left running.
    pub fn configure(
        &mut self,
        config: &Arc<Config>,
        links: &Links,
        pipelines: &mut Pipelines,
        hints: &mut FsWatcher,
    ) -> Result<()> {
        let wanted: HashMap<SourceId, &Log> = config.logs().collect();
        let is_current = |id: &SourceId, running: &Running| {
            wanted.get(id) == Some(&&running.log)
                && running.through.as_ref().is_none_or(|used| Arc::ptr_eq(used, &links[&id.target]))
        };
        for (_, running) in self.running.extract_if(|id, running| !is_current(id, running)) {
            // Stopping waits, so that the follower's last lines are queued before the pipeline is
            // asked.
            running.task.stop();
        }
        let checkpoints = pipelines.configure(config)?;
        for (id, log) in wanted {
            if !self.running.contains_key(&id) {
                let running = self.start(
                    &id,
                    log,
                    &checkpoints,
                    &links[&id.target],
                    pipelines.queue(&id.target),
                    hints,
                );
                self.running.insert(id, running);
            }
        }
        Ok(())
    }

    fn start(
        &self,
        id: &SourceId,
        log: &Log,
        checkpoints: &Checkpoints,
        connectors: &Arc<Connectors>,
        queue: mpsc::Sender<Message>,
        hints: &mut FsWatcher,
    ) -> Running {
        let machine = connectors.machine(log.remote);
        let checkpoint = checkpoints.get(id).cloned();
        let saved = |name: &str| {
            checkpoints.get(&SourceId { target: id.target.clone(), name: name.to_owned() }).cloned()
        };
        let id = Arc::new(id.clone());
        let shared = self.shared.clone();
        let redactor = shared.config().redactor.clone();
        let format = log.format;
        let wrap = move |mut update: Update| {
            // The error may quote a command's last output, which can hold a secret.
            let members = update.members.iter_mut().map(|member| &mut member.update.state);
            for state in members.chain([&mut update.state]) {
                if let SourceState::Failing(why) = state {
                    *why = for_target(&redactor.redact(why, Level::Secrets), &id.target);
                }
            }
            let packs = shared.packs().expect("the packs are loaded before any log is followed");
            Message::Source(id.clone(), Box::new(SiftedUpdate::new(update, format, &packs)))
        };
        let hint = Arc::new(Notify::new());
        let hinted = hint.clone();
        let mut subscription = None;
        let task = match log.feed.clone() {
            Feed::Command(argv) => OwnedTask::spawn(
                &self.runtime,
                sources::follow_command(machine, argv, log.encoding, queue, wrap),
            ),
            Feed::File(path) => {
                subscription =
                    (!log.remote).then(|| hints.subscribe(&path, move || hint.notify_one()));
                let follower = Follower::new(machine, path, log.encoding, checkpoint);
                OwnedTask::spawn(&self.runtime, async move {
                    sources::follow(follower, &hinted, queue, wrap).await
                })
            }
            Feed::Wildcard { pattern, others } => {
                let pattern = Pattern::new(&pattern, &others);
                subscription = (!log.remote)
                    .then(|| hints.subscribe(pattern.base(), move || hint.notify_one()));
                let prefix = log.prefix.clone();
                let wildcard =
                    Wildcard::new(machine, pattern, prefix, log.encoding, checkpoint, saved);
                OwnedTask::spawn(&self.runtime, async move {
                    sources::follow(wildcard, &hinted, queue, wrap).await
                })
            }
            Feed::Journal(query) => OwnedTask::spawn(
                &self.runtime,
                follow_journal(machine, query, checkpoint, queue, wrap),
            ),
            Feed::Containers(query) => OwnedTask::spawn(
                &self.runtime,
                follow_containers(machine, query, log.prefix.clone(), checkpoint, queue, wrap),
            ),
        };
        Running {
            log: log.clone(),
            through: log.remote.then(|| connectors.clone()),
            task,
            _hints: subscription,
        }
    }
}
