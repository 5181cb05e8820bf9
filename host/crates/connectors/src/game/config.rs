//! `[target.game]`.

use picket_config::{Address, Spanned, TargetReader};
use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::fivem::GAME_PORT;
use crate::ssh::config::check_tunnel;

/// The JSON endpoints on the game's port.
#[derive(Clone, Debug, PartialEq)]
pub struct Game {
    pub address: Address,
    /// The server's `sv_playersToken`, without which current builds name no player.
    pub players_token: Option<Secret>,
    pub tunnel: bool,
}

/// Beside a [`Game`] that was not configured, but is tried at RCON's address.
#[derive(Debug, PartialEq)]
pub struct Guessed;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenGame {
    /// A host, and a port if it is not 30120.
    address: Spanned<String>,
    /// The server's `sv_playersToken`, without which current builds name no player.
    players_token: Option<Spanned<Secret>>,
    /// Connect through the target's SSH, to the address as seen from there.
    tunnel: Option<Spanned<bool>>,
}

impl WrittenGame {
    pub fn check(self, target: &TargetReader) -> Result<Game, Diagnostic> {
        let document = target.document;
        if let Some(written) = &self.players_token {
            let token = written.get_ref().reveal();
            if token.is_empty() || token.trim() != token || token.contains(char::is_control) {
                let message = "this token is empty, or has a line break or a space at one end";
                return Err(document.error_at(
                    written,
                    message,
                    "copy sv_playersToken from server.cfg",
                ));
            }
        }
        Ok(Game {
            players_token: self.players_token.map(Spanned::into_inner),
            address: Address::check(&self.address, GAME_PORT, document)?,
            tunnel: check_tunnel(self.tunnel, target)?,
        })
    }
}
