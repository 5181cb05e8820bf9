//! Counts the different players to whom something has just happened.

use picket_rule_sdk::{Instant, Millis};
use serde::{Deserialize, Serialize};

use crate::digest::digest;

/// For how long a player is counted.
pub const WAVE_LENGTH: Millis = 15 * 60_000;
/// One player can forge any number of crashes and drops, or may be a cheater.
const FEWEST_PLAYERS: usize = 3;

/// The latest few, each with a detail of what happened to them.
#[derive(Default, Serialize, Deserialize)]
pub struct Crowd<T>(Vec<Member<T>>);

#[derive(Serialize, Deserialize)]
struct Member<T> {
    player: u64,
    time: Instant,
    detail: T,
}

impl<T> Crowd<T> {
    /// Forgets those of long ago, and adds this player if it is known who that is.
    pub fn note(&mut self, player: Option<&str>, detail: T, now: Instant) {
        let members = &mut self.0;
        let player = player.map(digest);
        members.retain(|member| {
            member.time.abs_diff(now) <= WAVE_LENGTH && Some(member.player) != player
        });
        members.extend(player.map(|player| Member { player, time: now, detail }));
        members.drain(..members.len().saturating_sub(FEWEST_PLAYERS));
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether they are too many for one player to be to blame.
    pub fn is_wave(&self) -> bool {
        self.count() >= FEWEST_PLAYERS
    }

    pub fn details(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|member| &member.detail)
    }
}
