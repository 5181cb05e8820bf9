//! Reads `/info.json` and `/players.json`. Identifiers and addresses are never stored.

use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, de};

use super::Player;

pub fn resources_in(body: &[u8]) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    struct Info {
        resources: Vec<Lossy>,
    }
    let info: Info = serde_json::from_slice(body).ok()?;
    Some(info.resources.into_iter().map(|name| name.0).collect())
}

pub fn players_in(body: &[u8]) -> Option<Vec<Player>> {
    #[derive(Deserialize)]
    struct Row {
        id: u32,
        name: Lossy,
        /// Negative until it has been measured.
        ping: Option<i64>,
        #[serde(default)]
        identifiers: Vec<Lossy>,
    }
    let rows: Vec<Row> = serde_json::from_slice(body).ok()?;
    let players = rows.into_iter().map(|row| Player {
        ping: row.ping.and_then(|ping| ping.try_into().ok()),
        ..Player::new(row.id, &row.name.0, row.identifiers.iter().map(|id| id.0.as_str()))
    });
    Some(players.collect())
}

/// A string read as bytes, so that one player's broken name cannot hide the whole list.
struct Lossy(String);

impl<'de> Deserialize<'de> for Lossy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(LossyVisitor)
    }
}

struct LossyVisitor;

impl Visitor<'_> for LossyVisitor {
    type Value = Lossy;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Lossy, E> {
        Ok(Lossy(String::from_utf8_lossy(bytes).into_owned()))
    }
}
