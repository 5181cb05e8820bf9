//! The read half: how a target is doing.

use std::time::Duration;

use picket_core::action::Observation;
use picket_executor::Subject;

use super::txadmin::ServerState;
use super::{ConnectorKind, Connectors, Failure, Metrics, Player, Reach};

/// `/info.json` lists it whether it runs or not.
const ALWAYS_LISTED: &str = "hardcap";
/// A resource starts while its command runs, so its state is soon known.
const CHECKS: u32 = 10;
const CHECK_EVERY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Reading {
    pub metrics: Metrics,
    pub players: Option<Vec<Player>>,
    pub resources: Option<Vec<String>>,
}

impl Connectors {
    pub async fn probe(&self, part: ConnectorKind) -> Result<Reading, Failure> {
        self.read(part).await.map_err(|failure| self.cause(part, failure))
    }

    /// What cannot be found out is left empty, with the reason.
    pub async fn look(&self, about: &Subject) -> Observation {
        let subject = async {
            let mut seen = Observation::default();
            match about {
                Subject::Server => {}
                Subject::Resource(name) => match self.is_running(name).await {
                    Ok(running) => seen.resource_running = Some(running),
                    Err(failure) => seen.unchecked = Some(failure.to_string()),
                },
                Subject::Player(id) => match self.player(*id).await {
                    Ok(None) => seen.player_online = Some(false),
                    Ok(Some(player)) => {
                        seen.player_online = Some(true);
                        seen.player_name = Some(player.name);
                        seen.player_licence = player.licence;
                    }
                    Err(why) => seen.unchecked = Some(why),
                },
            }
            seen
        };
        let (server, mut seen) = tokio::join!(self.server_state(), subject);
        match server {
            Some(Ok(state)) => seen.server_online = Some(state == ServerState::Online),
            Some(Err(failure)) if seen.unchecked.is_none() => {
                seen.unchecked = Some(self.cause(ConnectorKind::TxAdmin, failure).to_string());
            }
            _ => {}
        }
        seen
    }

    /// Hands `tell` what txAdmin has printed since the last call, if anything.
    pub async fn read_console(&self, tell: impl AsyncFnOnce(String)) -> Result<(), Failure> {
        self.txadmin.get()?.read_console(tell).await
    }

    /// None unless txAdmin is configured with a status token.
    pub(super) async fn server_state(&self) -> Option<Result<ServerState, Failure>> {
        self.settings.txadmin.as_ref()?;
        match self.txadmin.get() {
            Ok(panel) => panel.server_state().await,
            Err(failure) => Some(Err(failure)),
        }
    }

    /// From the first connector that can say who has the id. The error has each one's reason.
    async fn player(&self, id: u32) -> Result<Option<Player>, String> {
        let mut reasons = Vec::new();
        let configured = self.parts();
        for part in [ConnectorKind::TxAdmin, ConnectorKind::Game, ConnectorKind::Rcon] {
            if !configured.contains(&part) {
                continue;
            }
            let answer = async {
                match part {
                    ConnectorKind::TxAdmin => self.txadmin.get()?.player(id).await,
                    ConnectorKind::Game => self.game.get()?.player(id).await,
                    _ => self.rcon.get()?.player(id).await.map(Some),
                }
            };
            match answer.await {
                Ok(player) => return Ok(player),
                Err(failure) => reasons.push(self.cause(part, failure).to_string()),
            }
        }
        Err(reasons.join("; "))
    }

    fn cause(&self, part: ConnectorKind, failure: Failure) -> Failure {
        self.broken_tunnel(part).unwrap_or(failure)
    }

    /// Whether the resource comes to be running or not, as wanted. None if the server does not say.
    pub async fn reaches(&self, resource: &str, running: bool) -> Option<bool> {
        let mut reached = None;
        let checks = async {
            while reached != Some(true) {
                tokio::time::sleep(CHECK_EVERY).await;
                reached = self.is_running(resource).await.ok().map(|it| it == running).or(reached);
            }
        };
        let _ran_out = tokio::time::timeout(CHECK_EVERY * CHECKS, checks).await;
        reached
    }

    async fn is_running(&self, resource: &str) -> Result<bool, Failure> {
        if resource.eq_ignore_ascii_case(ALWAYS_LISTED) {
            return Err(Failure::rejected("the game port lists it whether it runs or not"));
        }
        let listed = async { self.game.get()?.resources().await }.await.map_err(|failure| {
            if self.health.game_is_guessed && failure.reach == Reach::NotSent {
                failure.hint("give the game's HTTP port in a [target.game]")
            } else {
                self.cause(ConnectorKind::Game, failure)
            }
        })?;
        Ok(listed.iter().any(|name| name.eq_ignore_ascii_case(resource)))
    }

    async fn read(&self, part: ConnectorKind) -> Result<Reading, Failure> {
        let metrics = match part {
            ConnectorKind::Ssh if !self.health.machine => {
                self.ssh.get()?.ping().await.map(|()| Metrics::new())?
            }
            ConnectorKind::Ssh | ConnectorKind::Machine => self.sample_machine().await?,
            ConnectorKind::Rcon => self.rcon.get()?.probe().await?,
            ConnectorKind::TxAdmin => self.txadmin.get()?.probe().await.map(|()| Metrics::new())?,
            ConnectorKind::MariaDb => self.mariadb.get()?.sample().await?,
            ConnectorKind::Game => {
                let game = self.game.get()?;
                let (resources, players) = (game.resources().await?, game.players().await?);
                let counts =
                    [("resources", resources.len() as f64), ("players", players.len() as f64)];
                return Ok(Reading {
                    metrics: counts.into(),
                    players: Some(players),
                    resources: Some(resources),
                });
            }
        };
        Ok(Reading { metrics, ..Reading::default() })
    }

    pub(super) async fn sample_machine(&self) -> Result<Metrics, Failure> {
        self.sampler.lock().await.sample(self.health.disk.as_deref()).await
    }
}
