//! When a line was written, as far as Picket can know.

use crate::time::Millis;

/// Only a `Live` line may lead to an action that runs without approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Written {
    /// Picket saw it arrive then, while it was keeping up with the log.
    Live(Millis),
    /// Picket did not see it arrive, and the log's own time stamp says this.
    Stamped(Millis),
    #[default]
    Unknown,
}

impl Written {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Live(_))
    }

    pub fn time(self) -> Option<Millis> {
        match self {
            Self::Live(time) | Self::Stamped(time) => Some(time),
            Self::Unknown => None,
        }
    }

    /// Whether both are known in the same way, whatever their times.
    pub fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}
