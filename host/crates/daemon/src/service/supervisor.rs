//! Keeps the daemon in step with its config and its packs folder.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use picket_config::{Config, Policy};
use picket_connectors::{CONNECTORS, idle_grants};
use picket_core::diagnostic::Diagnostic;
use picket_engine::loading;
use picket_engine::loading::Loader;
use picket_engine::packs::{Pack, PackSet};
use picket_sources::{FsWatcher, Subscription};
use tokio::sync::mpsc;

use super::acting::{ExecutorHandle, Links};
use super::connections::Connections;
use super::followers::Followers;
use super::pack_folder::{PackFolder, REMOVAL_GRACE};
use super::pipeline::Message;
use super::{DaemonStatus, Scope, StateDir, acting};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A save is often several writes. They are taken as over after this long without another,
const QUIET: Duration = Duration::from_millis(30);
/// or after this long in any case.
const MAX_SETTLING: Duration = Duration::from_millis(250);
/// At the start, reading waits for the packs until none has finished loading for this long,
const NEW_PACK_WAIT: Duration = Duration::from_secs(5);
/// or this long for one that ran before and so expects every line. The rest join later.
const KNOWN_PACK_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Controls {
    nudge: SyncSender<()>,
    stopping: Arc<AtomicBool>,
}

impl Controls {
    /// Asks for a look at the config and the packs.
    pub fn nudge(&self) {
        // If the channel is full, a look is already due.
        let _ = self.nudge.try_send(());
    }

    pub fn stop(&self) {
        self.stopping.store(true, SeqCst);
        self.nudge();
    }
}

pub struct Supervisor {
    config_path: PathBuf,
    scope: Scope,
    config: Arc<Config>,
    config_mistake: Option<Diagnostic>,
    builtins: Vec<Arc<Pack>>,
    folder: PackFolder,
    in_force: Option<InForce>,
    connections: Connections,
    desk: ExecutorHandle,
    followers: Followers,
    hints: FsWatcher,
    subscriptions: Vec<Subscription>,
    controls: Controls,
    nudges: Receiver<()>,
    queue: mpsc::Sender<Message>,
    board: Arc<Mutex<DaemonStatus>>,
}

/// The set of packs, and what it was made from.
struct InForce {
    loaded: Vec<Arc<Pack>>,
    policy: Policy,
    set: Arc<PackSet>,
    mistakes: Vec<Diagnostic>,
}

impl Supervisor {
    pub fn new(
        (config_path, scope): (PathBuf, Scope),
        config: Arc<Config>,
        home: &StateDir,
        queue: mpsc::Sender<Message>,
        desk: ExecutorHandle,
        board: Arc<Mutex<DaemonStatus>>,
    ) -> Result<(Self, Controls)> {
        let (nudge, nudges) = sync_channel(1);
        let controls = Controls { nudge, stopping: Arc::default() };
        let (loader, on_loaded) = (Loader::new()?, controls.clone());
        let supervisor = Self {
            config_path,
            scope,
            config,
            config_mistake: None,
            builtins: loader.builtins()?,
            folder: PackFolder::new(loader, home.last_good_packs()?, move || on_loaded.nudge()),
            in_force: None,
            connections: Connections::new(queue.clone(), desk.clone(), board.clone()),
            desk,
            followers: Followers::new(queue.clone()),
            hints: FsWatcher::new(),
            subscriptions: Vec::new(),
            controls: controls.clone(),
            nudges,
            queue,
            board,
        };
        Ok((supervisor, controls))
    }

    pub fn connect(&mut self) -> Links {
        self.connections.configure(&self.config)
    }

    /// Runs until told to stop. Dropping the queue then stops the pipeline.
    pub fn run(mut self) -> Result<()> {
        self.await_first_packs();
        self.apply(true)?;
        self.report();
        while self.wait() {
            let changed = self.reload_config();
            self.folder.look(&self.config.policy);
            self.apply(changed)?;
            self.hints.refresh();
            self.report();
        }
        Ok(())
    }

    fn await_first_packs(&mut self) {
        let (mut fewest, mut progress) = (usize::MAX, Instant::now());
        loop {
            self.folder.look(&self.config.policy);
            let loading = self.folder.loading();
            if loading.len() < fewest {
                (fewest, progress) = (loading.len(), Instant::now());
            }
            let any_known = loading.iter().any(|path| self.folder.has_run_before(path));
            let patience = if any_known { KNOWN_PACK_WAIT } else { NEW_PACK_WAIT };
            let is_over = loading.is_empty() || progress.elapsed() >= patience;
            self.board.lock().unwrap().loading = loading;
            if is_over || self.controls.stopping.load(SeqCst) {
                return;
            }
            let _nudged = self.nudges.recv_timeout(LOOK_EVERY);
        }
    }

    /// Waits until a look is due. False if the daemon is stopping.
    fn wait(&self) -> bool {
        let timer = if self.folder.is_awaiting_removal() { REMOVAL_GRACE / 3 } else { LOOK_EVERY };
        if self.nudges.recv_timeout(timer).is_ok() {
            let first = Instant::now();
            while first.elapsed() < MAX_SETTLING && self.nudges.recv_timeout(QUIET).is_ok() {}
        }
        !self.controls.stopping.load(SeqCst)
    }

    /// True if a new config was taken up.
    fn reload_config(&mut self) -> bool {
        let loaded =
            self.config.reload(&self.config_path, CONNECTORS).map(|it| self.scope.narrow(it));
        self.config_mistake = loaded.as_ref().err().cloned();
        let config = loaded.unwrap_or_else(|_| self.config.narrowed_by(&self.config_path));
        if config == *self.config {
            return false;
        }
        let what = if self.config_mistake.is_some() { "only the rights in " } else { "" };
        tracing::info!("reloaded {what}{}", self.config_path.display());
        self.config = Arc::new(config);
        true
    }

    /// Hands what has changed to the other threads.
    fn apply(&mut self, config_changed: bool) -> Result<()> {
        let packs_changed = self.assemble_packs();
        if !(config_changed || packs_changed) {
            return Ok(());
        }
        let links = self.connect();
        let InForce { policy, set, .. } = self.in_force.as_ref().expect("they were just assembled");
        let config = Config { policy: policy.clone(), ..(*self.config).clone() };
        // The executor comes first, so that rights end at once however busy the pipeline is.
        let mut for_executor = config.clone();
        for_executor.policy.running = Some(loading::running(&config, set));
        let configure = acting::Message::Configure(Arc::new(for_executor), links.clone());
        self.desk.0.blocking_send(configure).map_err(|_| anyhow!("the executor stopped"))?;
        if packs_changed {
            let packs = Message::Packs(set.clone());
            self.queue.blocking_send(packs).map_err(|_| anyhow!("the pipeline stopped"))?;
        }
        if config_changed {
            self.follow_config(&links)?;
        }
        self.board.lock().unwrap().config = Arc::new(config);
        Ok(())
    }

    fn follow_config(&mut self, links: &Links) -> Result<()> {
        self.subscriptions.clear();
        for path in [&self.config_path, &self.config.packs_dir, &self.config.policy.lock.path] {
            let controls = self.controls.clone();
            self.subscriptions.push(self.hints.subscribe(path, move || controls.nudge()));
        }
        self.followers.configure(&self.config, links, &mut self.hints)?;
        self.hints.refresh();
        Ok(())
    }

    /// The matcher is built here, so that the pipeline only has to swap a pointer.
    /// True if the packs or their rights have changed.
    fn assemble_packs(&mut self) -> bool {
        self.folder.promote(&self.builtins, &self.config.policy);
        let policy = self.folder.policy_in_force(&self.config.policy);
        let loaded = self.folder.running();
        let is_current = |in_force: &InForce| {
            in_force.policy == policy
                && in_force.loaded.iter().map(Arc::as_ptr).eq(loaded.iter().map(Arc::as_ptr))
        };
        if self.in_force.as_ref().is_some_and(is_current) {
            return false;
        }
        let (set, mistakes) = loading::assemble(&self.builtins, &loaded, &policy);
        self.in_force = Some(InForce { loaded, policy, set: Arc::new(set), mistakes });
        true
    }

    fn report(&self) {
        let mut mistakes: Vec<Diagnostic> = self.config_mistake.iter().cloned().collect();
        mistakes.extend(self.folder.mistakes(&self.builtins, &self.config.policy));
        mistakes.extend(idle_grants(&self.config));
        if let Some(in_force) = &self.in_force {
            mistakes.extend(
                in_force
                    .mistakes
                    .iter()
                    .cloned()
                    .chain(loading::unknown_packs(&self.config, &in_force.set)),
            );
        }
        let mut board = self.board.lock().unwrap();
        board.loading = self.folder.loading();
        let known = std::mem::replace(&mut board.mistakes, mistakes.clone());
        drop(board);
        mistakes.iter().filter(|it| !known.contains(it)).for_each(|it| tracing::warn!("{it}"));
    }
}
