//! A Discord bot's messages, which have buttons and are kept up to date.
//!
//! A `view` says what a post should show now, from what is stored. `edits` queues an edit when that
//! has changed, and drops the notices that an edit makes needless. The `api` sends both. Clicks come
//! in through the server's `discord`.

mod api;
mod edits;
mod view;
mod wording;

use picket_config::Channel;
use picket_store::Room;

pub use self::api::{CHECK_TOKEN, DiscordApi, private_reply};
pub use self::edits::{Editor, awaits_edit, is_needless, note_shown, view_for};
pub use self::view::{Button, Subject, View};
pub use self::wording::fitted_block;

/// None unless the channel is a bot's.
pub fn room(channel: &Channel) -> Option<Room<'_>> {
    Some(Room { channel: &channel.name, id: &channel.bot.as_ref()?.channel_id })
}
