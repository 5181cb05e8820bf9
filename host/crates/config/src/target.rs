//! One server or process that is watched.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use picket_core::diagnostic::Diagnostic;
use picket_core::text::is_name;
use picket_core::time::Millis;
use schemars::JsonSchema;
use serde::Deserialize;

use super::checks::{self, UptimeCheck, WrittenCheck};
use super::connections::{Connections, ConnectorTables, TargetReader};
use super::defined::{DefinedAction, NamedQuery, WrittenAction, WrittenQuery};
use super::document::{Document, UnreadTables};
use super::logs;
use super::logs::{Log, WrittenLog};
use super::policy::TargetChoices;
use super::root::{self, Root};
use super::safety::{Safety, WrittenSafety};
use super::spanned::Spanned;

const HEALTH_EVERY: Millis = 15_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    /// None for all.
    pub packs: Option<Vec<String>>,
    pub root: Option<Root>,
    pub logs: Vec<Log>,
    pub connections: Connections,
    pub health: Health,
    pub checks: Vec<UptimeCheck>,
    pub safety: Safety,
    pub actions: Vec<DefinedAction>,
    pub queries: Vec<NamedQuery>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Health {
    pub every: Millis,
    /// Whether CPU, memory and disk are sampled.
    pub machine: bool,
    /// A path on the disk to sample.
    pub disk: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenTarget {
    /// Up to 64 letters, digits, `-`, `_` and `.`.
    pub name: Spanned<String>,
    /// Only these packs, and the fallbacks, apply to it.
    packs: Option<Vec<String>>,
    /// The server's folder, on the SSH host if there is one. Packs may be granted its files.
    root: Option<Spanned<String>>,
    /// A log to follow.
    #[serde(default)]
    log: Vec<Spanned<WrittenLog>>,
    /// Probes and samples.
    #[serde(default)]
    health: WrittenHealth,
    /// A page, a port or a certificate to check.
    #[serde(default)]
    check: Vec<Spanned<WrittenCheck>>,
    /// Overrides `[safety]` for this target.
    #[serde(default)]
    safety: WrittenSafety,
    /// An action of your own.
    #[serde(default)]
    action: Vec<WrittenAction>,
    /// A query of your own, which runs on the read account.
    #[serde(default)]
    query: Vec<WrittenQuery>,
    /// Choices for a pack on this target alone, by the pack's name.
    #[serde(default)]
    pub pack: BTreeMap<String, TargetChoices>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenHealth {
    /// How often connectors are probed: "15s" by default.
    every: Option<Spanned<String>>,
    /// Sample CPU, memory and disk. On by default only with SSH.
    machine: Option<bool>,
    /// A path on the disk to sample: `/` by default.
    disk: Option<String>,
}

impl WrittenTarget {
    pub fn check<'a>(
        self,
        unread: UnreadTables<'a>,
        connectors: &dyn ConnectorTables,
        safety: &Safety,
        private: &[PathBuf],
        document: &'a Document,
    ) -> Result<Target, Diagnostic> {
        if !is_name(self.name.get_ref()) {
            let hint = "use up to 64 letters, digits, `-`, `_` and `.`";
            return Err(document.error_at(&self.name, "this cannot be a target's name", hint));
        }
        document.check_unique("actions", self.action.iter().map(|action| &action.name))?;
        document.check_unique("queries", self.query.iter().map(|query| &query.name))?;

        let mut reader = TargetReader {
            document,
            unread,
            first_query: self.query.first().map(|query| query.name.clone()),
            connections: Connections::default(),
            remote_host: None,
            implied_logs: Vec::new(),
        };
        connectors.read(&mut reader)?;

        let host = reader.remote_host.as_deref();
        let mut logs = Vec::new();
        let mut names = HashSet::new();
        for written in &self.log {
            let log = logs::check(written, host, document)?;
            if !names.insert(log.name.clone()) {
                let message = format!("target `{}` has this log twice", self.name.get_ref());
                return Err(document.error_at(written, message, "remove one"));
            }
            logs.push(log);
        }
        let implied = reader.implied_logs.iter().map(|path| Log::file(path, host, document));
        logs.extend(implied.filter(|log| !names.contains(&log.name)));
        logs::share_out(&mut logs);

        let root = self.root.map(|written| root::check(&written, host, private, document));
        let every = self.health.every.map(|text| document.duration_of_at_least(&text, "1s"));
        Ok(Target {
            name: self.name.into_inner(),
            packs: self.packs,
            root: root.transpose()?,
            logs,
            health: Health {
                every: every.transpose()?.unwrap_or(HEALTH_EVERY),
                machine: self.health.machine.unwrap_or(host.is_some()),
                disk: self.health.disk,
            },
            checks: checks::check_all(&self.check, document)?,
            connections: reader.connections,
            safety: self.safety.over(safety, document)?,
            actions: self
                .action
                .into_iter()
                .map(|action| action.check(document))
                .collect::<Result<_, _>>()?,
            queries: self
                .query
                .into_iter()
                .map(|query| query.check(document))
                .collect::<Result<_, _>>()?,
        })
    }
}
