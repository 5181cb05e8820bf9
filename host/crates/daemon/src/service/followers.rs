//! Keeps one follower running for each log in the config.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use picket_config::{Config, Feed, Log, SourceId};
use picket_connectors::{Connectors, for_target};
use picket_core::diagnostic::Diagnostic;
use picket_core::redact::Level;
use picket_platform::open_files;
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
    /// False if there were too few open files for it.
    is_followed: bool,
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
            running.is_followed
                && wanted.get(id) == Some(&&running.log)
                && running.through.as_ref().is_none_or(|used| Arc::ptr_eq(used, &links[&id.target]))
        };
        for (_, running) in self.running.extract_if(|id, running| !is_current(id, running)) {
            // Stopping waits, so that the follower's last lines are queued before the pipeline is
            // asked.
            running.task.stop();
        }
        let checkpoints = pipelines.configure(config)?;
        let room = most_logs();
        let shortage = too_many_logs(config);
        for (id, log) in config.logs() {
            if self.running.contains_key(&id) {
                continue;
            }
            let queue = pipelines.queue(&id.target);
            let running = match shortage.clone().filter(|_| self.running.len() >= room) {
                None => self.start(&id, log, &checkpoints, &links[&id.target], queue, hints),
                Some(why) => {
                    // One cause gets one incident.
                    let is_first = self.running.len() == room;
                    let state = if is_first {
                        SourceState::Failing(why.message)
                    } else {
                        SourceState::Waiting
                    };
                    let checkpoint = checkpoints.get(&id).cloned();
                    let note = Some("left out, for lack of open files".to_owned());
                    self.leave_out(
                        &id,
                        log,
                        Update { checkpoint, note, ..Update::of(state) },
                        queue,
                    )
                }
            };
            self.running.insert(id, running);
        }
        Ok(())
    }

    fn leave_out(
        &self,
        id: &SourceId,
        log: &Log,
        why: Update,
        queue: mpsc::Sender<Message>,
    ) -> Running {
        let packs = self.shared.packs().expect("the packs are loaded before any log is followed");
        let update = Box::new(SiftedUpdate::new(why, log.format, &packs));
        let message = Message::Source(Arc::new(id.clone()), update);
        // The queue closes only when the daemon is stopping.
        let task = OwnedTask::spawn(&self.runtime, async move { drop(queue.send(message).await) });
        Running { log: log.clone(), through: None, task, is_followed: false, _hints: None }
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
            is_followed: true,
            _hints: subscription,
        }
    }
}

/// Each log keeps a file open, and needs another for a moment. With any more, they would fail by
/// turns, and so would the database and the API.
fn most_logs() -> usize {
    (open_files::limit().saturating_sub(64) / 3 * 2).try_into().unwrap_or(usize::MAX)
}

pub fn too_many_logs(config: &Config) -> Option<Diagnostic> {
    let logs = config.logs().count();
    let limit = open_files::limit();
    let room = most_logs();
    (logs > room).then(|| {
        Diagnostic::new(
            format!(
                "Picket may have only {limit} open files, so it follows {room} of its {logs} logs"
            ),
            "raise LimitNOFILE in its systemd unit, or `ulimit -Hn`, and restart it",
        )
    })
}
