//! Takes notices to people and agents. `docs/notifications.md` gives the rules.
//!
//! A notice is saved with its cause. `routing` picks its channels, `message` redacts it, and
//! `sorting` queues or folds it. The `outbox` says what to send when, from each channel's
//! health. All of those take the time as an argument. Only the `sender` has a socket.
//! For PagerDuty, `paging` takes the place of `sorting`, to keep one alert for each incident.
//! A Discord `bot` also edits what it has sent, and its edits queue like other messages.
//! The `storage_alarm` alone goes round the outbox, to say that nothing can be saved.
//! The `heartbeat` is no notice: it tells a monitor that all of this still works.

mod body;
pub(crate) mod bot;
mod checkup;
mod digest;
mod email;
mod heartbeat;
mod layout;
mod message;
mod outbox;
mod outcome;
mod paging;
mod rate_limit;
mod routing;
mod sender;
mod sorting;
mod storage_alarm;
mod style;

pub use picket_core::outbox::DeliveryOutcome;

pub use self::checkup::{check, check_heartbeat};
pub use self::digest::digest;
pub use self::heartbeat::{Pulse, send_heartbeat, why_unwell};
pub use self::message::trial;
pub use self::outbox::{ChannelReport, Delivery, Outbox};
pub use self::sender::Sender;
pub use self::storage_alarm::StorageAlarm;

#[cfg(test)]
mod tests;
