//! What every thread of the daemon can see.

use std::collections::HashMap;
use std::sync::Arc;

use picket_config::Config;
use picket_connectors::Connectors;
use picket_core::diagnostic::Diagnostic;
use picket_engine::packs::PackSet;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::live::Live;
use super::status::DaemonStatus;

/// Each target's connectors, by the target's name.
pub type Links = HashMap<String, Arc<Connectors>>;

/// The config, the packs and the connectors. They are published together, so that a pack never
/// runs with another's rights, and a plan is always sent through the connectors that it names.
#[derive(Clone)]
pub struct InForce {
    pub config: Arc<Config>,
    /// None until the packs have first been loaded.
    pub packs: Option<Arc<PackSet>>,
    pub links: Links,
}

#[derive(Clone)]
pub struct Shared {
    /// Only the supervisor writes it.
    pub(super) in_force: watch::Receiver<InForce>,
    pub(super) status: watch::Sender<DaemonStatus>,
    pub live: Arc<Live>,
    /// Cancelling it stops the daemon.
    pub stop: CancellationToken,
}

impl Shared {
    pub(super) fn new(in_force: watch::Receiver<InForce>) -> Self {
        Self {
            in_force,
            status: watch::Sender::default(),
            live: Arc::default(),
            stop: CancellationToken::new(),
        }
    }

    pub fn config(&self) -> Arc<Config> {
        self.in_force.borrow().config.clone()
    }

    pub fn packs(&self) -> Option<Arc<PackSet>> {
        self.in_force.borrow().packs.clone()
    }

    /// Writers wait while this is held, so clone it for anything slow.
    pub fn status(&self) -> watch::Ref<'_, DaemonStatus> {
        self.status.borrow()
    }

    /// Each is logged when it first appears.
    pub(crate) fn report_server_errors(&self, errors: Vec<Diagnostic>) {
        let known = self.status().server_errors.clone();
        for error in errors.iter().filter(|error| !known.contains(error)) {
            tracing::warn!("{error}");
        }
        if errors != known {
            self.update_status(|status| status.server_errors = errors);
        }
    }

    /// It is logged when it first appears.
    pub(crate) fn report_bot_error(&self, channel: &str, error: Option<Diagnostic>) {
        let known = self.update_status(|status| match &error {
            Some(error) => status.bot_errors.insert(channel.to_owned(), error.clone()),
            None => status.bot_errors.remove(channel),
        });
        if let Some(error) = error.filter(|error| known.as_ref() != Some(error)) {
            tracing::warn!("{error}");
        }
    }

    pub(super) fn update_status<T>(&self, change: impl FnOnce(&mut DaemonStatus) -> T) -> T {
        let mut result = None;
        self.status.send_modify(|status| result = Some(change(status)));
        result.expect("the change was made")
    }

    /// What is in force, if it has changed since this copy last took it.
    pub(super) fn take_change(&mut self) -> Option<InForce> {
        let in_force = self.in_force.borrow_and_update();
        in_force.has_changed().then(|| in_force.clone())
    }

    /// The same, for a caller that needs no copy of it.
    pub(crate) fn has_changed(&mut self) -> bool {
        self.in_force.borrow_and_update().has_changed()
    }

    /// Returns once [`Self::take_change`] has something to give.
    pub(crate) async fn changed(&mut self) {
        match self.in_force.changed().await {
            Ok(()) => self.in_force.mark_changed(),
            // The supervisor has ended, so nothing will change again.
            Err(_) => std::future::pending().await,
        }
    }
}
