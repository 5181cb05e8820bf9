//! Takes notices to people and agents. `docs/notifications.md` gives the rules.
//!
//! A notice is saved with its cause. `routing` picks its channels, `message` redacts it, and
//! `sorting` queues or folds it. The `outbox` says what to send when, from each channel's
//! health. All of those take the time as an argument. Only the `sender` has a socket.
//! The `storage_alarm` alone goes round the outbox, to say that nothing can be saved.

mod body;
mod digest;
mod layout;
mod message;
mod outbox;
mod outcome;
mod rate_limit;
mod routing;
mod sender;
mod sorting;
mod storage_alarm;

pub use picket_core::outbox::DeliveryOutcome;

pub use self::digest::digest;
pub use self::message::trial;
pub use self::outbox::{ChannelReport, Delivery, Outbox};
pub use self::sender::{Sender, check};
pub use self::storage_alarm::StorageAlarm;

#[cfg(test)]
mod tests;
