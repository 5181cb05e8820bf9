//! Messages that wait for a channel, and what the channel has made of earlier ones.

mod channel_health;
mod post;

pub use self::channel_health::{ChannelHealth, ChannelState, LONGEST_WAIT, RateLimit};
pub use self::post::{Post, Shown};
use crate::notice::{Cause, Notice};
use crate::time::Millis;

/// A redacted notice, and any that were folded into it.
#[derive(Clone, Debug, PartialEq)]
pub struct OutboxMessage {
    /// Random, so that a receiver can tell a repeat even after the database was replaced.
    pub key: String,
    pub time: Millis,
    pub notice: Notice,
    pub cause: Cause,
    /// A link to the dashboard. It holds no log text.
    pub link: Option<String>,
    pub folded: u32,
    /// The titles of the first notices that were folded into this one.
    pub folded_titles: Vec<String>,
    /// The further targets that had the same news. Their notices count among the folded ones.
    pub also_on: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DeliveryOutcome {
    /// The service may ask for a pause before the next. `id` is its own for the message, if
    /// Picket can edit that.
    Delivered { pause: Millis, id: Option<String> },
    /// Some of its recipients have it, so it is not sent again for the others.
    Partial(String),
    /// An edit must wait this long, and nothing is wrong.
    PutOff(Millis),
    /// The channel is out for now, and for at least `after`.
    Later { why: String, after: Millis },
    /// This message's recipient cannot take it yet. Others may.
    Busy(String),
    /// This message will not be taken as it is. Others may.
    Rejected(String),
    /// No message will be taken until something is mended.
    Refused(String),
    /// The address must not be used again.
    Gone(String),
}

impl DeliveryOutcome {
    pub const DELIVERED: Self = Self::Delivered { pause: 0, id: None };

    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Delivered { .. } | Self::PutOff(_) => None,
            Self::Later { why, .. } | Self::Busy(why) | Self::Rejected(why) => Some(why),
            Self::Partial(why) | Self::Refused(why) | Self::Gone(why) => Some(why),
        }
    }

    pub fn has_arrived(&self) -> bool {
        matches!(self, Self::Delivered { .. } | Self::Partial(_))
    }
}
