//! One target's connectors, which live and end together.

use std::path::{Path, PathBuf};
use std::time::Duration;

use picket_config::connectors::{Address, Connections};
use picket_config::{Health, NamedQuery};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

use super::game::Game;
use super::machine::{Machine, Sampler};
use super::mariadb::MariaDb;
use super::rcon::Rcon;
use super::ssh::{Ssh, Tunnel};
use super::txadmin::TxAdmin;
use super::{Check, Failure, Grade, Reach};

/// Dropping this ends every connection.
pub struct Connectors {
    pub settings: Connections,
    pub health: Health,
    pub(super) ssh: Slot<Ssh>,
    pub(super) rcon: Slot<Rcon>,
    pub(super) game: Slot<Game>,
    pub(super) txadmin: Slot<TxAdmin>,
    pub(super) mariadb: Slot<MariaDb>,
    pub(super) sampler: Mutex<Sampler>,
    tunnels: Vec<(ConnectorKind, Tunnel)>,
    runtime: Handle,
}

/// A connector, or why there is none.
pub(super) struct Slot<T>(Result<T, Failure>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConnectorKind {
    Ssh,
    /// The machine that Picket runs on, for a target without SSH.
    Machine,
    Rcon,
    Game,
    TxAdmin,
    MariaDb,
}

impl Connectors {
    /// Connects to nothing yet. Call it inside a Tokio runtime.
    pub fn new(settings: &Connections, health: &Health, state_dir: &Path) -> Self {
        let ssh = Slot::new(ConnectorKind::Ssh, &settings.ssh, |it| Ok(Ssh::new(it.clone())));
        let mut tunnels = Vec::new();
        let mut socket = |part, wanted: bool, to: Address| -> Result<Option<PathBuf>, Failure> {
            if !wanted {
                return Ok(None);
            }
            let tunnel = ssh.get()?.tunnel(to).map_err(|error| {
                Failure::not_sent(format!("cannot open a tunnel: {error}"))
                    .hint("check that the temporary folder can be written")
            })?;
            let path = tunnel.socket().to_owned();
            tunnels.push((part, tunnel));
            Ok(Some(path))
        };
        Self {
            rcon: Slot::new(ConnectorKind::Rcon, &settings.rcon, |it| {
                Ok(Rcon::new(it.clone(), state_dir))
            }),
            game: Slot::new(ConnectorKind::Game, &settings.game, |it| {
                Game::new(it, socket(ConnectorKind::Game, it.tunnel, it.address.clone())?)
            }),
            txadmin: Slot::new(ConnectorKind::TxAdmin, &settings.txadmin, |it| {
                let host = settings.ssh.as_ref().map(|ssh| ssh.address.clone());
                let tunnel = socket(ConnectorKind::TxAdmin, it.tunnel, it.address())?.zip(host);
                TxAdmin::new(it.clone(), tunnel, state_dir)
            }),
            mariadb: Slot::new(ConnectorKind::MariaDb, &settings.mariadb, |it| {
                Ok(MariaDb::new(
                    it.clone(),
                    socket(ConnectorKind::MariaDb, it.tunnel, it.address.clone())?,
                ))
            }),
            settings: settings.clone(),
            health: health.clone(),
            sampler: Mutex::new(Sampler::new(
                ssh.get().cloned().map_or(Machine::Local, Machine::Remote),
            )),
            ssh,
            tunnels,
            runtime: Handle::current(),
        }
    }

    pub fn parts(&self) -> Vec<ConnectorKind> {
        let Connections { ssh, rcon, game, txadmin, mariadb } = &self.settings;
        let present = [
            (ConnectorKind::Ssh, ssh.is_some()),
            (ConnectorKind::Machine, ssh.is_none() && self.health.machine),
            (ConnectorKind::Rcon, rcon.is_some()),
            (ConnectorKind::Game, game.is_some()),
            (ConnectorKind::TxAdmin, txadmin.is_some()),
            (ConnectorKind::MariaDb, mariadb.is_some()),
        ];
        present.into_iter().filter_map(|(part, is_there)| is_there.then_some(part)).collect()
    }

    /// The target's own machine if it has SSH and that is wanted, or else this one.
    pub fn machine(&self, remote: bool) -> Machine {
        self.ssh.get().ok().filter(|_| remote).cloned().map_or(Machine::Local, Machine::Remote)
    }

    pub async fn checkup(&self, part: ConnectorKind) -> Vec<Check> {
        let checks = async {
            Ok(match part {
                ConnectorKind::Ssh => self.ssh.get()?.checkup().await,
                ConnectorKind::Machine => {
                    self.probe(part).await.map(|_| vec![Check::ok("it can be sampled")])?
                }
                ConnectorKind::Rcon => self.rcon.get()?.checkup().await,
                ConnectorKind::Game => self.game.get()?.checkup().await,
                ConnectorKind::TxAdmin => self.txadmin.get()?.checkup().await,
                ConnectorKind::MariaDb => self.mariadb.get()?.checkup().await,
            })
        };
        let checks = checks.await.unwrap_or_else(|failure: Failure| vec![failure.into()]);
        let has_failed = checks.iter().any(|check| check.grade == Grade::Failed);
        let mut checks = self.broken_tunnel(part).map_or(checks, |failure| vec![failure.into()]);
        match part {
            ConnectorKind::Rcon if has_failed && self.settings.ssh.is_some() => {
                checks.push(Check::warning(
                    "RCON is UDP, and never goes through SSH",
                    "give its address as this machine sees it, or remove it and let txAdmin serve",
                ))
            }
            ConnectorKind::Ssh | ConnectorKind::Machine if !has_failed => {
                checks.extend(self.check_disk().await)
            }
            _ => {}
        }
        checks
    }

    async fn check_disk(&self) -> Option<Check> {
        let (disk, sample) = (self.health.disk.as_ref()?, self.sample_machine().await.ok()?);
        let missing = || {
            Check::warning(
                format!("the disk of {disk} cannot be sampled"),
                "correct `disk` in [target.health]",
            )
        };
        (!sample.contains_key("disk_percent")).then(missing)
    }

    /// Whether the shell knows the program. It is not run.
    pub async fn check_program(&self, program: &str, remote: bool) -> Result<(), Failure> {
        let argv = ["sh", "-c", r#"command -v "$0""#, program].map(str::to_owned);
        match self.machine(remote).run(&argv, Duration::from_secs(10)).await {
            Err(failure) if failure.reach == Reach::Rejected => {
                Err(Failure::not_sent(format!("there is no program `{program}`"))
                    .hint("install it, or give its whole path"))
            }
            found => found.map(drop),
        }
    }

    pub async fn check_query(&self, query: &NamedQuery) -> Result<(), Failure> {
        match self.mariadb.get()?.check_query(&query.sql).await? == query.order.len() {
            true => Ok(()),
            false => Err(Failure::not_sent("its placeholders do not all stand for values")
                .hint("write {name} with no quotes around it, and use no `?`")),
        }
    }

    /// Unlike dropping, this waits until the servers have been told.
    pub async fn close(mut self) {
        self.closing().await;
    }

    fn closing(&mut self) -> impl Future<Output = ()> + use<> {
        let (mariadb, ssh) = (self.mariadb.take(), self.ssh.take());
        let tunnels = std::mem::take(&mut self.tunnels);
        // In this order, since each may run through the next.
        async move {
            if let Some(mariadb) = mariadb {
                mariadb.close().await;
            }
            drop(tunnels);
            if let Some(ssh) = ssh {
                ssh.close().await;
            }
        }
    }

    /// Seen from its near end a broken tunnel is only a reset, so this says more.
    pub(super) fn broken_tunnel(&self, part: ConnectorKind) -> Option<Failure> {
        self.tunnels.iter().find(|(serves, _)| *serves == part)?.1.last_failure()
    }
}

impl Drop for Connectors {
    fn drop(&mut self) {
        let closing = self.closing();
        self.runtime.spawn(closing);
    }
}

impl<T> Slot<T> {
    fn new<S>(
        part: ConnectorKind,
        settings: &Option<S>,
        build: impl FnOnce(&S) -> Result<T, Failure>,
    ) -> Self {
        let missing = || Failure::not_sent(format!("the target has no [target.{}]", part.name()));
        Self(settings.as_ref().ok_or_else(missing).and_then(build))
    }

    pub(super) fn get(&self) -> Result<&T, Failure> {
        self.0.as_ref().map_err(Failure::clone)
    }

    fn take(&mut self) -> Option<T> {
        std::mem::replace(&mut self.0, Err(Failure::not_sent("the target was reloaded"))).ok()
    }
}

impl ConnectorKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ssh => "ssh",
            Self::Machine => "machine",
            Self::Rcon => "rcon",
            Self::Game => "game",
            Self::TxAdmin => "txadmin",
            Self::MariaDb => "mariadb",
        }
    }
}
