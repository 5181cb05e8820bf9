//! What the daemon is doing now, for whoever asks.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use picket_api::wire::Heartbeat;
use picket_config::{Config, SourceId};
use picket_connectors::{ConnectorKind, Metrics, Player};
use picket_core::diagnostic::Diagnostic;
use picket_core::time::{MINUTE, Millis};
use picket_sources::SourceState;
use tokio::sync::watch;

use super::rule_counts::RuleCounts;
use crate::notify::ChannelReport;

#[derive(Clone, Default)]
pub struct DaemonStatus {
    /// Pack files that are being compiled or tested.
    pub loading: Vec<PathBuf>,
    /// Edits that were not taken up, and parts of the config that have no effect.
    pub diagnostics: Vec<Diagnostic>,
    /// What is wrong with HTTPS, or with the users' file.
    pub server_errors: Vec<Diagnostic>,
    /// Why a Discord bot takes no clicks, by its first channel's name.
    pub bot_errors: BTreeMap<String, Diagnostic>,
    /// None until the targets are first set up.
    pub sources: Option<BTreeMap<SourceId, SourceReport>>,
    /// Why the database cannot be written. Reading pauses until it can.
    pub storage_error: Option<String>,
    /// Why the audit cannot be written. Nothing runs until it can.
    pub audit_error: Option<String>,
    /// Why the latest trial write to the state folder failed.
    pub folder_error: Option<String>,
    /// Since the daemon started, for lack of room.
    pub shed_proposals: u64,
    pub unclustered: u64,
    /// Since the daemon started, as too large or too deep to unwrap.
    pub refused_records: u64,
    pub targets: BTreeMap<String, TargetReport>,
    /// Since when no job has been running or about to start.
    pub jobs_idle_since: Option<Millis>,
    pub channels: Vec<ChannelReport>,
    /// Why the outbox cannot be used. No notice goes out until it can.
    pub outbox_error: Option<String>,
    /// When the latest look at the outbox began, if it found nothing due or in flight.
    pub outbox_settled_at: Option<Millis>,
    /// When the committer last saved. It does so every second, even while idle.
    pub committed_at: Option<Instant>,
    pub rule_counts: RuleCounts,
    pub heartbeat: Option<Heartbeat>,
}

#[derive(Clone)]
pub struct TargetReport {
    pub connectors: BTreeMap<ConnectorKind, ConnectorState>,
    /// By the name of each `[[target.check]]`.
    pub checks: BTreeMap<String, ConnectorState>,
    /// As last seen, with when that was.
    pub players: Option<(Millis, Arc<[Player]>)>,
    /// By metric. Shared, since the status is copied for each request.
    pub history: Arc<Mutex<BTreeMap<&'static str, Samples>>>,
    /// Sending on it has the connectors probed, and txAdmin's console read, without the usual wait.
    pub look_now: watch::Sender<()>,
}

/// Oldest first.
pub type Samples = VecDeque<(Millis, f64)>;

#[derive(Clone)]
pub enum ConnectorState {
    Connecting,
    Up(Metrics),
    Down(String),
    /// It was only tried on the off chance, and has never answered.
    Absent(String),
}

#[derive(Clone, PartialEq)]
pub struct SourceReport {
    pub state: SourceState,
    /// Since the daemon started.
    pub lines: u64,
    pub note: Option<String>,
    /// For a pattern's file or a label's container, the name of that log.
    pub member_of: Option<String>,
}

impl DaemonStatus {
    pub fn is_down(&self, target: &str, part: ConnectorKind) -> bool {
        let state = self.targets.get(target).and_then(|report| report.connectors.get(&part));
        matches!(state, Some(ConnectorState::Down(_)))
    }

    /// No job runs, and each notice has gone out or waits for a retry. The rest can wait for the
    /// next sweep if a rate limit holds them up.
    pub fn is_swept(&self, now: Millis) -> bool {
        let is_settled =
            |since| self.outbox_settled_at > Some(since) || now.abs_diff(since) > MINUTE / 2;
        self.jobs_idle_since.is_some_and(is_settled)
    }

    /// Why the state cannot be written. The system's own words come first, as SQLite's are vaguer.
    pub fn write_error(&self) -> Option<&str> {
        let errors =
            [&self.folder_error, &self.storage_error, &self.audit_error, &self.outbox_error];
        errors.into_iter().find_map(Option::as_deref)
    }

    pub fn folder_diagnostic(&self, state_dir: &Path) -> Option<Diagnostic> {
        let error = self.folder_error.as_ref()?;
        Some(Diagnostic::new(
            format!("nothing can be saved in {}: {error}", state_dir.display()),
            "free some space on that disk, and check that Picket may write there",
        ))
    }

    /// True once a line written to any source is sure to be diagnosed, saved and told of.
    pub fn is_ready(&self, config: &Config) -> bool {
        let Some(sources) = &self.sources else { return false };
        // A log that a reload has just added is in the config before it is among the sources.
        let is_open = |id: &SourceId| {
            let state = sources.get(id).map(|source| &source.state);
            matches!(state, Some(SourceState::Reading | SourceState::Waiting))
        };
        self.write_error().is_none()
            && sources.values().all(|source| source.state.error().is_none())
            && config.logs().all(|(id, _)| is_open(&id))
    }
}
