//! Keeps the daemon in step with its config and its packs folder.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_config::{Config, Policy};
use picket_connectors::{CONNECTORS, idle_grants};
use picket_core::diagnostic::Diagnostic;
use picket_core::redact::Redactor;
use picket_engine::loading;
use picket_engine::loading::Loader;
use picket_engine::packs::{Pack, PackSet};
use picket_platform::{clock, memory};
use picket_sources::{FsWatcher, Subscription};
use picket_store::{Changes, Store};
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};

use super::connections::Connections;
use super::followers::{Followers, too_many_logs};
use super::pack_folder::{PackFolder, REMOVAL_GRACE};
use super::pipeline::Pipelines;
use super::shared::{InForce, Links};
use super::{ExecutorHandle, Scope, Shared, StateDir, reloads, untrusted_grants};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A look at a config of hundreds of targets is costly, so the timer then waits this many times as long
/// as a look takes, up to the limit. An edit is still noticed at once.
const REST_PER_LOOK: u32 = 200;
const LONGEST_REST: Duration = Duration::from_secs(10);
/// A save is often several writes. They are taken as over after this long without another.
const QUIET: Duration = Duration::from_millis(30);
/// The longest wait for a save's writes to end.
const MAX_SETTLING: Duration = Duration::from_millis(250);
/// At the start, reading waits for the packs until none has finished loading for this long.
const NEW_PACK_WAIT: Duration = Duration::from_secs(5);
/// The wait is longer for a pack that ran before, as it expects every line. Slower ones join later.
const KNOWN_PACK_WAIT: Duration = Duration::from_secs(60);

/// The config's file, and how much of it the daemon looks after.
pub struct ConfigFile {
    pub path: PathBuf,
    pub scope: Scope,
}

pub struct Supervisor {
    file: ConfigFile,
    config: Arc<Config>,
    config_error: Option<Diagnostic>,
    /// The file that lists them for the next start.
    untrusted_grants: PathBuf,
    store: Store,
    /// The secrets that the database is known to be free of.
    scrubbed: Redactor,
    builtins: Vec<Arc<Pack>>,
    folder: PackFolder,
    assembled: Option<Assembled>,
    connections: Connections,
    followers: Followers,
    pipelines: Pipelines,
    watcher: FsWatcher,
    subscriptions: Vec<Subscription>,
    /// Asks for a look at the config and the packs.
    pub reload: Arc<Notify>,
    in_force: watch::Sender<InForce>,
    shared: Shared,
    runtime: Handle,
}

/// The set of packs, and what it was made from.
struct Assembled {
    loaded: Vec<Arc<Pack>>,
    policy: Policy,
    set: Arc<PackSet>,
    diagnostics: Vec<Diagnostic>,
}

impl Supervisor {
    pub fn new(
        file: ConfigFile,
        state_dir: &StateDir,
        store: Store,
        in_force: watch::Sender<InForce>,
        mut pipelines: Pipelines,
        executor: ExecutorHandle,
        shared: Shared,
    ) -> Result<Self> {
        let loader = Loader::new()?;
        let reload = Arc::new(Notify::new());
        let on_loaded = reload.clone();
        let config = shared.config();
        let builtins = loader.builtins()?;
        let mut connections = Connections::new(executor, shared.clone());
        // The operator can act while the packs are still loading.
        let links = connections.configure(&config, &mut pipelines);
        in_force.send_modify(|in_force| in_force.links = links);
        Ok(Self {
            file,
            config,
            config_error: None,
            untrusted_grants: state_dir.untrusted_grants(),
            store,
            scrubbed: Redactor::default(),
            builtins,
            folder: PackFolder::new(loader, state_dir.last_good_packs()?, move || {
                on_loaded.notify_one()
            }),
            assembled: None,
            connections,
            followers: Followers::new(shared.clone()),
            pipelines,
            watcher: FsWatcher::new(),
            subscriptions: Vec::new(),
            reload,
            in_force,
            shared,
            runtime: Handle::current(),
        })
    }

    /// Runs until told to stop. Dropping their queues then stops the pipelines.
    pub fn run(mut self) -> Result<()> {
        self.await_first_packs();
        self.apply(true)?;
        self.report();
        self.scrub();
        // The lesser of the last two, since a look that finds a change takes longer.
        let mut took = [Duration::ZERO; 2];
        while self.wait((took[0].min(took[1]) * REST_PER_LOOK).clamp(LOOK_EVERY, LONGEST_REST)) {
            let before = clock::thread_time();
            let changed = self.reload_config();
            self.folder.look(&self.config.policy);
            self.apply(changed)?;
            self.watcher.refresh();
            self.report();
            self.scrub();
            for pack in self.builtins.iter().chain(&self.folder.running()) {
                pack.drop_spare_instances();
            }
            took = [took[1], clock::thread_time() - before];
            memory::return_unused();
        }
        Ok(())
    }

    fn await_first_packs(&mut self) {
        let mut fewest = usize::MAX;
        let mut progress = Instant::now();
        loop {
            self.folder.look(&self.config.policy);
            let loading = self.folder.loading();
            if loading.len() < fewest {
                fewest = loading.len();
                progress = Instant::now();
            }
            let any_known = loading.iter().any(|path| self.folder.has_run_before(path));
            let patience = if any_known { KNOWN_PACK_WAIT } else { NEW_PACK_WAIT };
            let is_over = loading.is_empty() || progress.elapsed() >= patience;
            self.shared.update_status(|status| status.loading = loading);
            if is_over || self.shared.stop.is_cancelled() {
                return;
            }
            self.is_asked_within(LOOK_EVERY);
        }
    }

    /// Waits until a look is due. False if the daemon is stopping.
    fn wait(&self, rest: Duration) -> bool {
        let timer = if self.folder.is_awaiting_removal() { REMOVAL_GRACE / 3 } else { rest };
        if self.is_asked_within(timer) {
            let first = Instant::now();
            while first.elapsed() < MAX_SETTLING && self.is_asked_within(QUIET) {}
        }
        !self.shared.stop.is_cancelled()
    }

    /// Whether a look is asked for within this time. Stopping ends the wait.
    fn is_asked_within(&self, time: Duration) -> bool {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                () = self.shared.stop.cancelled() => false,
                () = self.reload.notified() => true,
                () = tokio::time::sleep(time) => false,
            }
        })
    }

    /// True if a new config was taken up.
    fn reload_config(&mut self) -> bool {
        let loaded =
            self.config.reload(&self.file.path, CONNECTORS).map(|new| self.file.scope.narrow(new));
        self.config_error = loaded.as_ref().err().cloned();
        let config = loaded.unwrap_or_else(|_| self.config.narrowed_by(&self.file.path));
        if config == *self.config {
            return false;
        }
        let what = if self.config_error.is_some() { "only the rights in " } else { "" };
        tracing::info!("reloaded {what}{}", self.file.path.display());
        self.config = Arc::new(config);
        true
    }

    /// Takes new secrets out of what is stored. At the start all are new, since none is remembered.
    fn scrub(&mut self) {
        let known = self.config.redactor.snapshot();
        if known == self.scrubbed || self.file.scope == Scope::Tasks {
            return;
        }
        match self.store.scrub() {
            Ok(()) => self.scrubbed = known,
            // The committer tells of a database that cannot be written, and the next look tries again.
            Err(error) => tracing::debug!("cannot mask what is stored: {error:#}"),
        }
    }

    /// Publishes what has changed to the other threads.
    fn apply(&mut self, config_changed: bool) -> Result<()> {
        let packs_changed = self.assemble_packs();
        if !(config_changed || packs_changed) {
            return Ok(());
        }
        untrusted_grants::remember(&self.untrusted_grants, &self.config.policy);
        let links = self.connections.configure(&self.config, &mut self.pipelines);
        let Assembled { policy, set, .. } =
            self.assembled.as_ref().expect("they were just assembled");
        let before = self.in_force.send_replace(InForce {
            config: Arc::new(Config { policy: policy.clone(), ..(*self.config).clone() }),
            packs: Some(set.clone()),
            links: links.clone(),
        });
        let timeline = reloads::changes_between(&before, &self.in_force.borrow(), clock::now());
        let followed = if config_changed { self.follow_config(&links) } else { Ok(()) };
        if !timeline.is_empty()
            && let Err(error) =
                self.store.commit(&Changes { timeline, ..Changes::default() }, clock::now())
        {
            // The committer tells of a database that cannot be written.
            tracing::debug!("cannot add a reload to the timeline: {error:#}");
        }
        // A stop ends a pipeline that has a backlog, before that has taken up the config.
        if self.shared.stop.is_cancelled() { Ok(()) } else { followed }
    }

    fn follow_config(&mut self, links: &Links) -> Result<()> {
        self.subscriptions.clear();
        for path in [&self.file.path, &self.config.packs_dir, &self.config.policy.lock.path] {
            let reload = self.reload.clone();
            self.subscriptions.push(self.watcher.subscribe(path, move || reload.notify_one()));
        }
        self.followers.configure(&self.config, links, &mut self.pipelines, &mut self.watcher)?;
        self.watcher.refresh();
        Ok(())
    }

    /// The matcher is built here, so that a pipeline only has to swap a pointer.
    /// True if the packs or their rights have changed.
    fn assemble_packs(&mut self) -> bool {
        self.folder.promote(&self.builtins, &self.config.policy);
        let policy = self.folder.policy_in_force(&self.config.policy);
        let loaded = self.folder.running();
        let is_current = |assembled: &Assembled| {
            assembled.policy == policy
                && assembled.loaded.iter().map(Arc::as_ptr).eq(loaded.iter().map(Arc::as_ptr))
        };
        if self.assembled.as_ref().is_some_and(is_current) {
            return false;
        }
        // One that has a new version may finish its calls, or their lines would be lost.
        for old in self.assembled.iter().flat_map(|assembled| &assembled.loaded) {
            if loaded.iter().all(|pack| pack.name() != old.name() && pack.origin != old.origin) {
                old.retire();
            }
        }
        let (set, diagnostics) = loading::assemble(&self.builtins, &loaded, &policy);
        self.assembled = Some(Assembled { loaded, policy, set: Arc::new(set), diagnostics });
        true
    }

    fn report(&self) {
        let mut diagnostics: Vec<Diagnostic> = self.config_error.iter().cloned().collect();
        diagnostics.extend(self.folder.diagnostics(&self.builtins, &self.config.policy));
        diagnostics.extend(idle_grants(&self.config));
        diagnostics.extend(too_many_logs(&self.config));
        if let Some(assembled) = &self.assembled {
            diagnostics.extend_from_slice(&assembled.diagnostics);
            diagnostics.extend(assembled.loaded.iter().filter_map(|pack| pack.memory_diagnostic()));
            diagnostics.extend(loading::unknown_packs(&self.config, &assembled.set));
        }
        let loading = self.folder.loading();
        let known = self.shared.update_status(|status| {
            status.loading = loading;
            std::mem::replace(&mut status.diagnostics, diagnostics.clone())
        });
        for new in diagnostics.iter().filter(|diagnostic| !known.contains(diagnostic)) {
            tracing::warn!("{new}");
        }
    }
}
