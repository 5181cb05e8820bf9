//! The endpoints on the game's port: which resources run, who is online, and how long a tick takes.

pub(crate) mod config;
pub(crate) mod connector;
mod documents;
mod endpoint;
#[cfg(test)]
mod tests;
mod tick_time;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use picket_core::text::{clipped, counted, printable};
use reqwest::header::HeaderMap;

pub(crate) use self::connector::GameConnector;
use self::endpoint::Endpoint;
use self::tick_time::TickTime;
use super::http::{Http, Limits, secret_header};
use super::{Check, Failure, Grade, Reach};

/// A busy server is given time, since without its answer a person must be asked.
const DEADLINE: Duration = Duration::from_secs(5);
/// FXServer's own limit for a player's name.
const MAX_NAME_BYTES: usize = 200;
/// A full server's player list, with identifiers, is about 1 MiB.
const LIMITS: Limits = Limits { connect: Duration::from_millis(1500), body_bytes: 4 << 20 };

pub struct Game {
    http: Http,
    deadline: Duration,
    resources: Endpoint<Vec<String>>,
    players: Endpoint<Vec<Player>>,
    tick_time: TickTime,
    has_token: bool,
    has_answered: AtomicBool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    pub id: u32,
    /// The player chose it. Control characters are escaped.
    pub name: String,
    /// In milliseconds.
    pub ping: Option<u32>,
    /// A digest, which tells players apart without keeping the licence itself.
    pub licence: Option<String>,
}

impl Player {
    pub(super) fn new<'a>(
        id: u32,
        name: &str,
        identifiers: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let licence = identifiers.into_iter().find(|id| id.starts_with("license:"));
        Self {
            id,
            name: printable(&clipped(name, MAX_NAME_BYTES)).into_owned(),
            ping: None,
            licence: licence.map(|id| blake3::hash(id.as_bytes()).to_hex()[..16].to_owned()),
        }
    }

    /// Without the right token, current builds give one placeholder with id 0 for each player.
    /// It counts as someone, and says nothing of who.
    pub fn is_named(&self) -> bool {
        self.id != 0
    }
}

impl Game {
    pub fn new(config: &config::Game, tunnel: Option<PathBuf>) -> Result<Self, Failure> {
        let base = format!("http://{}/", config.address).parse().map_err(|error| {
            Failure::not_sent(format!("the game's address is not usable: {error}"))
                .hint("write it as HOST:PORT")
        })?;
        let mut with_token = HeaderMap::new();
        if let Some(token) = &config.players_token {
            let value = secret_header(token.reveal())
                .ok_or_else(|| Failure::not_sent("`players_token` has a control character"))?;
            with_token.insert("x-players-token", value);
        }
        Ok(Self {
            has_token: config.players_token.is_some(),
            has_answered: AtomicBool::new(false),
            http: Http::new("the game port", base, tunnel, LIMITS),
            deadline: DEADLINE,
            resources: Endpoint::new("info.json", HeaderMap::new(), documents::resources_in),
            players: Endpoint::new("players.json", with_token, documents::players_in),
            tick_time: TickTime::new(),
        })
    }

    /// Those that are started, and `hardcap` even when it is not.
    pub async fn resources(&self) -> Result<Vec<String>, Failure> {
        let resources = self.resources.get(&self.http, self.deadline).await?;
        self.has_answered.store(true, Ordering::Relaxed);
        Ok(resources)
    }

    /// Unknown if the port has never answered, since a firewall looks like a stopped server.
    pub async fn is_up(&self) -> Option<bool> {
        match self.resources().await {
            Ok(_) => Some(true),
            Err(failure) if failure.reach == Reach::Rejected => None,
            Err(_) => self.has_answered.load(Ordering::Relaxed).then_some(false),
        }
    }

    /// None if nobody has that id.
    pub async fn player(&self, id: u32) -> Result<Option<Player>, Failure> {
        let players = self.players().await?;
        if !players.iter().all(Player::is_named) {
            return Err(self.names_hidden());
        }
        Ok(players.into_iter().find(|player| player.id == id))
    }

    /// Why its list has placeholders.
    pub fn names_hidden(&self) -> Failure {
        let message = if self.has_token {
            "the game port names no player, as it does not accept the players token"
        } else {
            "the game port names no player without a token"
        };
        Failure::rejected(message).hint(
            "set sv_playersToken in server.cfg, and give the same as `players_token` in [target.game]",
        )
    }

    /// The server renews its list once a second.
    pub async fn players(&self) -> Result<Vec<Player>, Failure> {
        self.players.get(&self.http, self.deadline).await
    }

    /// The main thread's mean since the last call, if the server says.
    pub async fn tick_ms(&self) -> Option<f64> {
        self.tick_time.mean(&self.http).await
    }

    pub async fn checkup(&self) -> Vec<Check> {
        let lists = |count: usize, noun| {
            Check::ok(format!("the game port lists {}", counted(count as u64, noun)))
        };
        let resources = match self.resources().await {
            Ok(resources) => lists(resources.len(), "running resource"),
            Err(failure) => return vec![failure.into()],
        };
        let players = match self.players().await {
            Ok(players) if players.iter().all(Player::is_named) => lists(players.len(), "player"),
            Ok(_) => Check { grade: Grade::Warning, ..self.names_hidden().into() },
            Err(failure) => failure.into(),
        };
        vec![resources, players]
    }
}
