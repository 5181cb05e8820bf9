//! What the routes that change files share: taking turns, the record, and waiting for the reload.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use picket_config::Config;
use picket_core::principal::Principal;
use picket_core::redact::Level;
use picket_core::secret::new_token;
use picket_engine::packs::PackSet;
use picket_platform::clock;
use picket_store::{Durability, Edit};
use tokio::sync::{Mutex, Notify};

use super::caller::Caller;
use super::{Api, Authenticator, Failure, gate};
use crate::service::Daemon;
use crate::settings::{SaveError, SavedFile, Source};

const TAKEN_UP_WITHIN: Duration = Duration::from_secs(10);
const WARNING_LASTS: Duration = Duration::from_secs(600);
const MAX_WARNINGS: usize = 64;

pub struct Editing {
    pub config_path: PathBuf,
    reload: Arc<Notify>,
    /// Changes take turns, so the second of two that are alike finds its revision stale.
    pub turn: Mutex<Warnings>,
}

/// The latest results that stopped a save. Going ahead tests nothing again, as a second wrong login
/// could get this machine banned.
#[derive(Default)]
pub struct Warnings(VecDeque<Warning>);

struct Warning {
    request: String,
    token: String,
    given: Instant,
}

impl Editing {
    pub fn new(daemon: &Daemon) -> Self {
        let config_path = daemon.config_path.clone();
        Self { config_path, reload: daemon.reload.clone(), turn: Mutex::default() }
    }
}

impl Warnings {
    pub fn add(&mut self, request: String) -> anyhow::Result<String> {
        let token = blake3::hash(new_token()?.as_bytes()).to_string();
        self.0.push_front(Warning { request, token: token.clone(), given: Instant::now() });
        self.0.truncate(MAX_WARNINGS);
        Ok(token)
    }

    /// Forgets the result for this request, and gives the token that went with it.
    pub fn take(&mut self, request: &str) -> Option<String> {
        let position = self.0.iter().position(|warning| warning.request == request)?;
        let warning = self.0.remove(position)?;
        (warning.given.elapsed() < WARNING_LASTS).then_some(warning.token)
    }
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Self {
        Self::conflict(error.to_string())
    }
}

impl Api {
    pub(super) fn loaded_packs(&self) -> Result<Arc<PackSet>, Failure> {
        self.shared.packs().ok_or_else(|| {
            Failure(StatusCode::SERVICE_UNAVAILABLE, "the daemon is still loading its packs".into())
        })
    }

    pub(super) fn read_config(&self) -> Result<Source, Failure> {
        let in_force = self.config();
        Source::read(&self.editing.config_path, &in_force).map_err(|error| {
            let why = format!("the config has an error, so mend that in its file first: {error}");
            Failure::conflict(in_force.redactor.redact(&why, Level::Configured))
        })
    }

    /// It blocks. The change has been made by now, so a database that is full cannot fail it.
    pub(super) fn record(&self, by: &Principal, summary: &str) {
        tracing::info!("{by} {summary}");
        let edit = Edit {
            time: clock::now(),
            actor: by.actor.to_string(),
            via: by.via.name().to_owned(),
            summary: summary.to_owned(),
        };
        if let Err(error) =
            self.writer.store(Durability::Full).and_then(|store| store.add_edit(&edit))
        {
            tracing::warn!("that change is recorded only in this log: {error:#}");
        }
    }

    /// Gives the new revision. With no await in it, a client that hangs up cannot dodge the record.
    pub(super) fn save_file(
        &self,
        (gate, caller): (&Authenticator, &Caller),
        file: &SavedFile,
        text: &str,
        summary: &str,
    ) -> Result<String, Failure> {
        // The caller may have been removed while the change was being tested.
        if !gate.still_admits(caller) {
            return Err(gate::unknown());
        }
        tokio::task::block_in_place(|| {
            let revision = file.replace(text)?;
            self.editing.reload.notify_one();
            self.record(&caller.principal, summary);
            Ok(revision)
        })
    }

    /// False if the daemon has not come to that in time.
    pub(super) async fn comes_to(&self, is_reached: impl Fn() -> bool) -> bool {
        let saved = Instant::now();
        while !is_reached() {
            if saved.elapsed() >= TAKEN_UP_WITHIN {
                return false;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        true
    }

    /// Waits for the daemon to run this config, and says why if it does not.
    pub(super) async fn why_not_in_force(&self, saved: &Config) -> Option<String> {
        let is_in_force = || {
            let now = self.config();
            (&now.targets, &now.channels, &now.llm, &now.safety)
                == (&saved.targets, &saved.channels, &saved.llm, &saved.safety)
                && now.policy.packs == saved.policy.packs
                && now.policy.on_targets == saved.policy.on_targets
                && now.policy.written_grants == saved.policy.written_grants
        };
        if self.comes_to(is_in_force).await {
            return None;
        }
        let late = "Picket has not taken it up within 10 seconds, or a newer edit has replaced it";
        Some(self.read_config().err().map_or(late.to_owned(), |Failure(_, why)| why))
    }
}
