//! Tells the lines that may end an incident or change the phase: those that no player can forge.
//!
//! FXServer prints its channel again after each line break, and a collector adds its time before
//! that. So whatever a player writes comes after a channel, and the first one on a line is real.

use picket_rule_sdk::{Millis, state};

use super::Line;
use crate::digest::digest;
use crate::sighting::Sighting;

/// After this many resources have started with no channel, the log is known to have none. A player
/// can then write a channel too.
const STARTS_TO_HAVE_NO_CHANNELS: u32 = 10;
const KEPT_FOR: Millis = 7 * 24 * 60 * 60 * 1000;

/// Who is sure to have written a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    /// FXServer, on a channel that has no text of a player's.
    Engine,
    TxAdmin,
    /// The resource that the channel names, which may be repeating a player.
    Script,
    /// FXServer or txAdmin before 7.3, as it has no channel in a log that has them.
    Untagged,
    Unknown,
}

impl Writer {
    pub fn of(sighting: &Sighting) -> Self {
        let line = &sighting.line;
        let text = &sighting.hit.text;
        // A terminal would show what follows a carriage return as a line of its own.
        let is_sound = sighting.hit.whole
            && !text.starts_with(char::is_whitespace)
            && !text.contains('\r')
            && !line.about_player
            && !line.is_quoted
            && !line.is_doubted;
        let bare_starts = bare_starts(sighting);
        if !is_sound || bare_starts >= STARTS_TO_HAVE_NO_CHANNELS {
            return Self::Unknown;
        }
        match (&line.channel, line.tags.as_slice()) {
            (Some(channel), _) if channel.script().is_some() => Self::Script,
            (Some(channel), []) if channel.is_engines() => Self::Engine,
            (Some(channel), []) if channel.name() == "TXADMIN" => Self::TxAdmin,
            (None, [tag]) if tag.starts_with("tx:") || tag.starts_with("txAdmin:") => Self::TxAdmin,
            (None, []) if bare_starts == 0 => Self::Untagged,
            _ => Self::Unknown,
        }
    }
}

/// Notes a `Started resource` line, by which a log shows whether it has channels.
pub fn note_start(sighting: &Sighting) {
    if is_bare(&sighting.line) && sighting.hit.whole {
        let expires = sighting.hit.time.saturating_add(KEPT_FOR);
        state::set_until(&key(sighting), &bare_starts(sighting).saturating_add(1), expires);
    }
}

/// Whether this log can tell that trouble is over. If not, its incidents must end by themselves.
pub fn can_prove_recovery(sighting: &Sighting) -> bool {
    bare_starts(sighting) < STARTS_TO_HAVE_NO_CHANNELS
}

pub fn is_bare(line: &Line) -> bool {
    line.channel.is_none() && line.tags.is_empty() && !line.about_player
}

fn bare_starts(sighting: &Sighting) -> u32 {
    state::get(&key(sighting)).unwrap_or(0)
}

fn key(sighting: &Sighting) -> String {
    format!("bare-starts:{:x}", digest(sighting.context.source()))
}
