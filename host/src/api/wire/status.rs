//! What the daemon is doing.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Channel, ModelStatus};
use crate::action::Class;
use crate::clock;
use crate::config::Config;
use crate::daemon::{Board, ConnectorState};
use crate::executor::kinds_of;
use crate::mistake::Mistake;
use crate::packs::{Member, Origin};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub version: String,
    pub ready: bool,
    pub banner: Option<String>,
    pub public_url: Option<String>,
    pub targets: Vec<String>,
    pub sources: Vec<Source>,
    pub connectors: Vec<Connector>,
    pub channels: Vec<Channel>,
    pub model: Option<ModelStatus>,
    /// How many approvals are waiting.
    pub approvals: usize,
    pub escalations: Vec<Action>,
    pub stopped: Vec<Stopped>,
    /// False while the audit cannot be written.
    pub can_act: bool,
    pub dry_run: Vec<String>,
    pub shed_proposals: u64,
    pub unclustered: u64,
    pub packs: Vec<Pack>,
    pub loading: Vec<String>,
    pub errors: Vec<Mistake>,
}

/// What Picket was told to stop, and so leaves alone.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Stopped {
    pub target: String,
    pub subject: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub target: String,
    pub name: String,
    pub state: String,
    pub error: Option<String>,
    pub lines: u64,
    /// How often lines may have been lost, since the log was first followed.
    #[serde(default)]
    pub gaps: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Connector {
    pub target: String,
    pub name: String,
    pub state: String,
    pub error: Option<String>,
    pub metrics: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pack {
    pub name: String,
    pub version: String,
    /// None for a built-in.
    pub file: Option<String>,
    pub trusted: bool,
    pub replaces: Option<String>,
    pub shadow: bool,
    /// The kinds of action that its rules may propose.
    pub requests: Vec<String>,
    /// Those of them that it may run unasked.
    pub grants: Vec<String>,
    pub state: String,
    /// The targets on which it is in quarantine.
    pub quarantined_on: Vec<String>,
    pub rules: usize,
    pub events: u64,
    pub busy_ms: u64,
    pub shed: u64,
    pub faults: u64,
    pub last_fault: Option<String>,
}

impl Status {
    pub fn new(board: Board, approvals: usize, escalations: Vec<Action>) -> Self {
        let connectors = board.targets.iter().flat_map(|(target, report)| {
            report.connectors.iter().map(|(part, state)| Connector::new(target, part.name(), state))
        });
        let connectors = connectors.collect();
        let dry_run = board.config.targets.iter().filter(|it| it.safety.dry_run);
        let dry_run = dry_run.map(|target| target.name.clone()).collect();
        let ready = board.is_ready();
        let unwritable = board.folder_mistake();
        let sources = board.sources.into_iter().flatten().map(|(id, report)| Source {
            target: id.target,
            name: id.name,
            state: report.state.name().to_owned(),
            error: report.state.error().map(str::to_owned),
            lines: report.lines,
            gaps: 0,
        });
        let paused = board.storage_error.map(|error| {
            Mistake::new(
                format!("reading is paused, as the database cannot be written: {error}"),
                "check for a full disk, or another program that has the database open",
            )
        });
        let halted = board.audit_error.map(|error| {
            Mistake::new(
                format!("no action runs, as the audit cannot be written: {error}"),
                "check for a full disk, or another program that has the database open",
            )
        });
        let unsent = board.outbox_error.map(|error| {
            Mistake::new(
                format!("notices wait, as the outbox cannot be used: {error}"),
                "free some disk space",
            )
        });
        let (config, members) = (&board.config, board.packs.iter().flat_map(|set| &set.members));
        Self {
            connectors,
            channels: board.channels.into_iter().map(Channel::from).collect(),
            approvals,
            escalations,
            stopped: Vec::new(),
            model: None,
            can_act: halted.is_none(),
            dry_run,
            shed_proposals: board.shed_proposals,
            unclustered: board.unclustered,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            ready,
            sources: sources.collect(),
            banner: config.banner.clone(),
            public_url: config.public_url.as_ref().map(ToString::to_string),
            targets: config.targets.iter().map(|target| target.name.clone()).collect(),
            packs: members.map(|member| Pack::new(member, config)).collect(),
            loading: board.loading.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            errors: [unwritable, paused, halted, unsent]
                .into_iter()
                .flatten()
                .chain(board.mistakes)
                .collect(),
        }
    }
}

impl Connector {
    fn new(target: &str, name: &str, state: &ConnectorState) -> Self {
        let (state, error, metrics) = match state {
            ConnectorState::Connecting => ("connecting", None, None),
            ConnectorState::Up(metrics) => ("up", None, Some(metrics)),
            ConnectorState::Down(error) => ("down", Some(error), None),
            ConnectorState::Absent(error) => ("absent", Some(error), None),
        };
        Self {
            target: target.to_owned(),
            name: name.to_owned(),
            state: state.to_owned(),
            error: error.cloned(),
            metrics: metrics
                .into_iter()
                .flatten()
                .map(|(name, it)| ((*name).to_owned(), *it))
                .collect(),
        }
    }
}

impl Pack {
    fn new(member: &Member, config: &Config) -> Self {
        let (manifest, health) = (&member.pack.manifest, member.pack.health());
        let quarantined_on = health.quarantines.targets(clock::now());
        let requests: BTreeSet<&String> =
            manifest.rules.iter().flat_map(|it| &it.actions).collect();
        let is_granted = |kind: &&&String| match &member.pack.origin {
            Origin::Builtin => true,
            Origin::File(path) => {
                config.policy.grant(path).is_some_and(|it| it.actions.contains(kind))
            }
        };
        let is_safe = |kind: &&&String| {
            let mut kinds = config.targets.iter().flat_map(kinds_of);
            kinds.any(|(name, class, _)| name == **kind && class == Class::Safe)
        };
        Self {
            shadow: member.shadow,
            grants: requests
                .iter()
                .filter(is_granted)
                .filter(is_safe)
                .map(|&it| it.clone())
                .collect(),
            requests: requests.into_iter().cloned().collect(),
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            file: member.pack.origin.file(),
            trusted: member.trusted,
            replaces: member.replaces.clone(),
            state: if quarantined_on.is_empty() { "running" } else { "quarantined" }.to_owned(),
            quarantined_on,
            rules: manifest
                .rules
                .iter()
                .filter(|rule| !member.disabled_rules.contains(&rule.id))
                .count(),
            events: health.events,
            busy_ms: health.busy.as_millis() as u64,
            shed: health.shed,
            faults: health.faults,
            last_fault: health.last_fault,
        }
    }
}
