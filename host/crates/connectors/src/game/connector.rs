//! The game's port as a connector, and the kinds that read from it.

use futures_util::FutureExt;
use picket_config::{Address, Connections, ConnectorTable, Target, TargetReader};
use picket_core::action::Arguments;
use picket_core::diagnostic::Diagnostic;
use picket_executor::{Kind, OperationBody, Permit, Route};
use serde::{Deserialize, Serialize};

use super::{Game, Player, config};
use crate::connector::{Accepted, Answer, Connector, Link, Opening, missing_table, redeem};
use crate::rcon::config::Rcon;
use crate::reading::list_lines;
use crate::ssh::connector::through;
use crate::{Check, ConnectorKind, Connectors, Failure, Reading};

pub struct GameConnector;

impl ConnectorKind {
    pub const GAME: Self = Self("game");
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Listing {
    Players,
    Resources,
}

impl OperationBody for Listing {
    const CONNECTOR: &'static str = ConnectorKind::GAME.0;

    fn describe(&self) -> String {
        match self {
            Self::Players => "GET /players.json".to_owned(),
            Self::Resources => "GET /info.json".to_owned(),
        }
    }
}

impl Connectors {
    /// Whether nobody configured this connector, so that it is not missed if it never answers.
    pub fn is_guessed(&self, part: ConnectorKind) -> bool {
        part == ConnectorKind::GAME && self.settings.has::<config::Guessed>()
    }
}

impl Connectors {
    pub(crate) fn game(&self) -> Result<&Game, Failure> {
        self.link(ConnectorKind::GAME)
    }
}

impl Connector for GameConnector {
    fn kind(&self) -> ConnectorKind {
        ConnectorKind::GAME
    }

    fn table(&self) -> Option<ConnectorTable> {
        Some(ConnectorTable::of::<config::WrittenGame>(
            self.kind().name(),
            "The game's JSON endpoints. Without this table they are tried at RCON's address.",
        ))
    }

    fn read_config(&self, target: &mut TargetReader) -> Result<(), Diagnostic> {
        if let Some(written) = target.table::<config::WrittenGame>(self.kind().name())? {
            let settings = written.check(target)?;
            target.connections.insert(settings);
        } else if let Some(rcon) = target.connections.get::<Rcon>() {
            let address = rcon.address.clone();
            target.connections.insert(config::Game { address, players_token: None, tunnel: false });
            target.connections.insert(config::Guessed);
        }
        Ok(())
    }

    fn actions(&self) -> Vec<Kind> {
        vec![Kind::safe_read("status.players", &[]), Kind::safe_read("status.resources", &[])]
    }

    fn route(&self, target: &Target, kind: &str, _: &Arguments) -> Result<Route, Diagnostic> {
        let game = target
            .connections
            .get::<config::Game>()
            .ok_or_else(|| missing_table(target, "game"))?;
        let listing = if kind == "status.players" { Listing::Players } else { Listing::Resources };
        Ok(Route::new(
            &listing,
            format!("HTTP at {}{}", game.address, through(target, game.tunnel)),
        ))
    }

    fn tunnel_to(&self, connections: &Connections) -> Option<Address> {
        connections
            .get::<config::Game>()
            .filter(|settings| settings.tunnel)
            .map(|settings| settings.address.clone())
    }

    fn open(&self, opening: Opening) -> Option<Result<Link, Failure>> {
        let settings = opening.set.settings.get::<config::Game>()?;
        Some(Game::new(settings, opening.tunnel).map(|game| Box::new(game) as Link))
    }

    fn probe<'a>(&self, set: &'a Connectors) -> Answer<'a, Reading> {
        async move {
            let game = set.game()?;
            let resources = game.resources().await?;
            let (players, tick_ms) = tokio::join!(game.players(), game.tick_ms());
            let players = players?;
            let counts = [("resources", resources.len() as f64), ("players", players.len() as f64)];
            Ok(Reading {
                metrics: counts.into_iter().chain(tick_ms.map(|mean| ("tick_ms", mean))).collect(),
                players: Some(players),
                resources: Some(resources),
            })
        }
        .boxed()
    }

    fn checkup<'a>(&self, set: &'a Connectors) -> Answer<'a, Vec<Check>> {
        async move { Ok(set.game()?.checkup().await) }.boxed()
    }

    fn perform<'a>(&self, set: &'a Connectors, permit: Permit) -> Answer<'a, Accepted> {
        async move {
            let lines = match redeem(permit)? {
                Listing::Players => player_lines(set.game()?).await,
                Listing::Resources => set.game()?.resources().await,
            };
            Ok(Accepted::Done(list_lines(lines.map_err(Failure::of_a_read)?)))
        }
        .boxed()
    }
}

async fn player_lines(game: &Game) -> Result<Vec<String>, Failure> {
    let players = game.players().await?;
    let mut lines = vec![format!("{} online", players.len())];
    if players.iter().all(Player::is_named) {
        lines.extend(players.iter().map(|player| {
            let ping = player.ping.map(|ms| format!("{ms} ms")).unwrap_or_default();
            format!("{:>5} {ping:>7}  {}", player.id, player.name)
        }));
    } else {
        lines.push(game.names_hidden().to_string());
    }
    Ok(lines)
}
