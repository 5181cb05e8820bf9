//! Takes notices to people and agents. `docs/notifications.md` gives the rules.
//!
//! A notice is saved with its cause. `routing` picks its channels, `letter` redacts it, and
//! `sorting` queues or folds it. The `outbox` says what to send when, from each channel's
//! `standing`. All of those take the time as an argument. Only the `sender` has a socket.
//! The `alarm` alone goes round the outbox, to say that nothing can be saved.

mod alarm;
mod body;
mod layout;
mod letter;
mod outbox;
mod routing;
mod sender;
mod sorting;
mod standing;
mod verdict;

pub use self::alarm::StorageAlarm;
pub use self::letter::trial;
pub use self::outbox::{ChannelReport, Delivery, Outbox};
pub use self::sender::{Sender, check};
pub use self::verdict::DeliveryOutcome;

#[cfg(test)]
mod tests;
