//! What the daemon is doing.

use std::collections::{BTreeMap, BTreeSet};

use picket_api::wire::{
    Action, Channel, Connector, IncidentOverview, Pack, PacksFolder, Source, Status, timestamp,
};
use picket_config::{Config, SourceId};
use picket_connectors::kinds_of;
use picket_core::action::Class;
use picket_core::diagnostic::Diagnostic;
use picket_engine::packs::{ActivePack, Origin};
use picket_platform::clock;
use picket_sources::SourceState;

use crate::notify::ChannelReport;
use crate::service::{ConnectorState, Shared, SourceReport};

pub fn status(shared: &Shared, approvals: usize, escalations: Vec<Action>) -> Status {
    let status = shared.status().clone();
    let config = &*shared.config();
    let packs = shared.packs();
    let connectors = status.targets.iter().flat_map(|(target, report)| {
        let own = report.connectors.iter().map(|(part, state)| (part.name().to_owned(), state));
        let checks = report.checks.iter().map(|(name, state)| (format!("check: {name}"), state));
        own.chain(checks).map(|(name, state)| connector(target, &name, state))
    });
    let connectors = connectors.collect();
    let dry_run = config.targets.iter().filter(|target| target.safety.dry_run);
    let dry_run = dry_run.map(|target| target.name.clone()).collect();
    let ready = status.is_ready(config);
    let unwritable = status.folder_diagnostic(&config.state_dir);
    let sources = status.sources.as_ref().map(sources).unwrap_or_default();
    let paused = status.storage_error.map(|error| {
        Diagnostic::new(
            format!("reading is paused, as the database cannot be written: {error}"),
            "check for a full disk, or another program that has the database open",
        )
    });
    let halted = status.audit_error.map(|error| {
        Diagnostic::new(
            format!("no action runs, as the audit cannot be written: {error}"),
            "check for a full disk, or another program that has the database open",
        )
    });
    let unsent = status.outbox_error.map(|error| {
        Diagnostic::new(
            format!("notices wait, as the outbox cannot be used: {error}"),
            "free some disk space",
        )
    });
    let in_force = packs.iter().flat_map(|set| &set.active);
    Status {
        connectors,
        channels: status.channels.into_iter().map(Channel::from).collect(),
        heartbeat: status.heartbeat,
        approvals,
        escalations,
        all_well: false,
        conditions: Vec::new(),
        needs: Vec::new(),
        needs_left_out: 0,
        incidents: IncidentOverview::default(),
        target_states: Vec::new(),
        mutes: 0,
        stopped: Vec::new(),
        model: None,
        can_act: halted.is_none(),
        dry_run,
        shed_proposals: status.shed_proposals,
        unclustered: status.unclustered,
        refused_records: status.refused_records,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        ready,
        sources,
        banner: config.banner.clone(),
        public_url: config.public_url.as_ref().map(ToString::to_string),
        targets: config.targets.iter().map(|target| target.name.clone()).collect(),
        packs: in_force.map(|active| pack(active, config)).collect(),
        packs_folder: Some(PacksFolder {
            path: config.packs_dir.to_string_lossy().into_owned(),
            exists: config.packs_dir.is_dir(),
        }),
        loading: status.loading.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
        errors: [unwritable, paused, halted, unsent]
            .into_iter()
            .flatten()
            .chain(status.diagnostics)
            .chain(status.server_errors)
            .chain(status.bot_errors.into_values())
            .collect(),
    }
}

fn sources(reports: &BTreeMap<SourceId, SourceReport>) -> Vec<Source> {
    let mut members = BTreeMap::<SourceId, Vec<String>>::new();
    for (id, report) in reports.iter().filter(|(_, report)| report.state == SourceState::Reading) {
        if let Some(name) = report.member_of.clone() {
            members.entry(SourceId { name, ..id.clone() }).or_default().push(id.name.clone());
        }
    }
    let is_shown =
        |report: &SourceReport| report.member_of.is_none() || report.state.error().is_some();
    let source = |(id, report): (&SourceId, &SourceReport)| Source {
        target: id.target.clone(),
        name: id.name.clone(),
        state: report.state.name().to_owned(),
        error: report.state.error().map(str::to_owned),
        lines: report.lines,
        gaps: 0,
        note: report.note.clone(),
        members: members.remove(id).unwrap_or_default(),
    };
    reports.iter().filter(|(_, report)| is_shown(report)).map(source).collect()
}

fn connector(target: &str, name: &str, state: &ConnectorState) -> Connector {
    let (state, error, metrics) = match state {
        ConnectorState::Connecting => ("connecting", None, None),
        ConnectorState::Up(metrics) => ("up", None, Some(metrics)),
        ConnectorState::Down(error) => ("down", Some(error), None),
        ConnectorState::Absent(error) => ("absent", Some(error), None),
    };
    Connector {
        target: target.to_owned(),
        name: name.to_owned(),
        state: state.to_owned(),
        error: error.cloned(),
        metrics: metrics
            .into_iter()
            .flatten()
            .map(|(name, value)| ((*name).to_owned(), *value))
            .collect(),
    }
}

fn pack(active: &ActivePack, config: &Config) -> Pack {
    let manifest = &active.pack.manifest;
    let health = active.pack.health();
    let quarantined_on = health.quarantines.targets(clock::now());
    let requests: BTreeSet<&String> =
        manifest.rules.iter().flat_map(|rule| &rule.actions).collect();
    let is_granted = |kind: &&&String| match &active.pack.origin {
        Origin::Builtin => true,
        Origin::File(path) => {
            config.policy.grant(path).is_some_and(|grant| grant.actions.contains(kind))
        }
    };
    let is_safe = |kind: &&&String| {
        let mut kinds = config.targets.iter().flat_map(kinds_of);
        kinds.any(|known| known.name == ***kind && known.class == Class::Safe)
    };
    Pack {
        shadow: active.shadow,
        grants: requests
            .iter()
            .filter(is_granted)
            .filter(is_safe)
            .map(|&kind| kind.clone())
            .collect(),
        probes: super::probes(active),
        how_to_grant: super::how_to_grant(active, &config.policy),
        requests: requests.into_iter().cloned().collect(),
        name: manifest.name.clone(),
        version: manifest.version.clone(),
        file: active.pack.origin.file(),
        trusted: active.trusted,
        replaces: active.replaces.clone(),
        state: if quarantined_on.is_empty() { "running" } else { "quarantined" }.to_owned(),
        quarantined_on,
        slow_on: health.slow_targets.names.iter().cloned().collect(),
        rules: manifest
            .rules
            .iter()
            .filter(|rule| !active.disabled_rules.contains(&rule.id))
            .count(),
        events: health.events,
        busy_ms: health.busy.as_millis() as u64,
        shed: health.shed,
        faults: health.faults,
        last_fault: health.last_fault,
    }
}

impl From<ChannelReport> for Channel {
    fn from(ChannelReport { name, kind, health, backlog }: ChannelReport) -> Self {
        Self {
            name,
            kind: kind.to_owned(),
            state: health.state.name().to_owned(),
            waiting: backlog.waiting,
            rejected: backlog.rejected,
            shed: backlog.shed,
            last_error: health.last_error,
            last_delivery: health.last_delivery.map(timestamp),
        }
    }
}
