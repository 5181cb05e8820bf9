//! One server or process that is watched.

use std::collections::HashSet;

use picket_core::diagnostic::Diagnostic;
use picket_core::text::is_name;
use picket_core::time::Millis;
use schemars::JsonSchema;
use serde::Deserialize;

use super::connectors::written::{
    WrittenGame, WrittenMariaDb, WrittenRcon, WrittenSsh, WrittenTxAdmin,
};
use super::connectors::{Connections, Game};
use super::defined::{DefinedAction, NamedQuery, WrittenAction, WrittenQuery};
use super::document::Document;
use super::logs;
use super::logs::{Log, TXADMIN_LOGS, WrittenLog};
use super::safety::{Safety, WrittenSafety};
use super::spanned::Spanned;

const HEALTH_EVERY: Millis = 15_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    /// None for all.
    pub packs: Option<Vec<String>>,
    pub logs: Vec<Log>,
    pub connections: Connections,
    pub health: Health,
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
    /// The game's endpoints were not configured, but are tried at RCON's address.
    pub game_is_guessed: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenTarget {
    /// Up to 64 letters, digits, `-`, `_` and `.`.
    pub name: Spanned<String>,
    /// Only these packs, and the fallbacks, apply to it.
    packs: Option<Vec<String>>,
    /// A log to follow.
    #[serde(default)]
    log: Vec<Spanned<WrittenLog>>,
    /// The machine that its logs and commands are on.
    ssh: Option<WrittenSsh>,
    /// The game's remote console.
    rcon: Option<WrittenRcon>,
    /// The game's JSON endpoints. Without this table they are tried at RCON's address.
    game: Option<WrittenGame>,
    /// The txAdmin panel.
    txadmin: Option<WrittenTxAdmin>,
    /// The database.
    mariadb: Option<WrittenMariaDb>,
    /// Probes and samples.
    #[serde(default)]
    health: WrittenHealth,
    /// Overrides `[safety]` for this target.
    #[serde(default)]
    safety: WrittenSafety,
    /// An action of your own.
    #[serde(default)]
    action: Vec<WrittenAction>,
    /// A query of your own, which runs on the read account.
    #[serde(default)]
    query: Vec<WrittenQuery>,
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
    pub fn check(self, safety: &Safety, document: &Document) -> Result<Target, Diagnostic> {
        if !is_name(self.name.get_ref()) {
            let hint = "use up to 64 letters, digits, `-`, `_` and `.`";
            return Err(document.mistake(&self.name, "this cannot be a target's name", hint));
        }
        document.check_unique("actions", self.action.iter().map(|it| &it.name))?;
        document.check_unique("queries", self.query.iter().map(|it| &it.name))?;
        if let (Some(query), None) = (self.query.first(), &self.mariadb) {
            let hint = "add a [target.mariadb]";
            return Err(document.mistake(&query.name, "this query has no database", hint));
        }

        let ssh = self.ssh.map(|it| it.check(document)).transpose()?;
        let has_ssh = ssh.is_some();
        let (mut logs, mut names) = (Vec::new(), HashSet::new());
        for written in &self.log {
            let log = logs::check(written, ssh.as_ref(), document)?;
            if !names.insert(log.name.clone()) {
                let message = format!("target `{}` has this log twice", self.name.get_ref());
                return Err(document.mistake(written, message, "remove one"));
            }
            logs.push(log);
        }
        if let Some(folder) = self.txadmin.as_ref().and_then(|it| it.logs_dir.as_ref()) {
            let log =
                |name| Log::file(&format!("{}/{name}", folder.get_ref()), ssh.as_ref(), document);
            logs.extend(TXADMIN_LOGS.map(log).into_iter().filter(|it| !names.contains(&it.name)));
        }

        let rcon = self.rcon.map(|it| it.check(document)).transpose()?;
        let game = self.game.map(|it| it.check(has_ssh, document)).transpose()?;
        let guess = rcon.as_ref().map(|rcon| Game {
            address: rcon.address.clone(),
            players_token: None,
            tunnel: false,
        });
        let every = self.health.every.map(|it| document.duration_of_at_least(&it, "1s"));
        Ok(Target {
            name: self.name.into_inner(),
            packs: self.packs,
            logs,
            health: Health {
                every: every.transpose()?.unwrap_or(HEALTH_EVERY),
                machine: self.health.machine.unwrap_or(has_ssh),
                disk: self.health.disk,
                game_is_guessed: game.is_none(),
            },
            connections: Connections {
                ssh,
                rcon,
                game: game.or(guess),
                txadmin: self.txadmin.map(|it| it.check(has_ssh, document)).transpose()?,
                mariadb: self.mariadb.map(|it| it.check(has_ssh, document)).transpose()?,
            },
            safety: self.safety.over(safety, document)?,
            actions: self
                .action
                .into_iter()
                .map(|it| it.check(document))
                .collect::<Result<_, _>>()?,
            queries: self
                .query
                .into_iter()
                .map(|it| it.check(document))
                .collect::<Result<_, _>>()?,
        })
    }
}
