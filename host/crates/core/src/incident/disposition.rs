//! What has been decided about an incident and by whom, and the state that follows from it.

use crate::principal::Principal;
use crate::time::Millis;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Disposition {
    /// An acknowledgement stops reminders, and lasts until the next notice.
    pub acknowledged_by: Option<Principal>,
    /// The latest silence, which may have run out.
    pub silence: Option<Silence>,
    /// A [`Mute`](super::Mute) covers it.
    pub is_muted: bool,
    pub resolution: Option<Resolution>,
    /// None while it is open, and if it was resolved by a release that did not note the time.
    pub resolved_at: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Silence {
    pub until: Millis,
    pub by: Principal,
}

/// What ended an incident.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    Person(Principal),
    /// This pack saw the trouble clear.
    Recovery {
        pack: String,
    },
    /// This action was seen to mend it.
    Action {
        id: i64,
    },
    /// It stopped recurring.
    Quiet,
}

/// What a person can say about an incident.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handling {
    Acknowledge,
    Unacknowledge,
    SilenceUntil(Millis),
    Resolve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncidentState {
    Open,
    Acknowledged,
    Silenced,
    Resolved,
}

impl Disposition {
    pub fn state(&self, now: Millis) -> IncidentState {
        if self.is_resolved() {
            IncidentState::Resolved
        } else if self.is_silenced(now) {
            IncidentState::Silenced
        } else if self.acknowledged_by.is_some() {
            IncidentState::Acknowledged
        } else {
            IncidentState::Open
        }
    }

    pub fn is_resolved(&self) -> bool {
        self.resolution.is_some()
    }

    /// A silence runs its course even if the incident is resolved meanwhile.
    pub fn is_silenced(&self, now: Millis) -> bool {
        self.is_muted || self.silenced_until(now).is_some()
    }

    /// The end of the silence that holds now, if one does.
    pub fn silenced_until(&self, now: Millis) -> Option<Millis> {
        self.silence.as_ref().map(|silence| silence.until).filter(|&until| until > now)
    }
}

impl Resolution {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Person(_) => "person",
            Self::Recovery { .. } => "recovery",
            Self::Action { .. } => "action",
            Self::Quiet => "quiet",
        }
    }
}

impl IncidentState {
    pub const ALL: [Self; 4] = [Self::Open, Self::Acknowledged, Self::Silenced, Self::Resolved];

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Acknowledged => "acknowledged",
            Self::Silenced => "silenced",
            Self::Resolved => "resolved",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.name() == name)
    }
}
