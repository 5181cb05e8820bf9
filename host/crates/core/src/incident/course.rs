//! How an incident has gone, and when it will be over.

use super::{Incident, Resolution};
use crate::action::State;
use crate::time::{DAY, HOUR, MINUTE, Millis};

/// An incident ends after this long with no finding, unless its pack says otherwise.
const QUIET_AFTER: Millis = HOUR;
/// Even one that waits for a recovery ends after this long, since the line may have been missed.
const LONGEST_WAIT_FOR_RECOVERY: Millis = 7 * DAY;
/// A return within this time of a recovery is a quick one, and flapping ends after this much calm.
const CALM: Millis = 15 * MINUTE;
const QUICK_RETURNS_TO_FLAP: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Course {
    /// Set if people were told of the same failure before.
    pub previous: Option<Previous>,
    pub flapping: Option<Flapping>,
    /// The latest action that was proposed for it.
    pub fix: Option<Fix>,
    /// The title that its pack gave to the all-clear.
    pub all_clear: Option<String>,
    /// After it has ended, it still explains the findings that come before this time.
    pub explains_until: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Previous {
    pub ended: Millis,
    /// How many times in a row it has come back soon after a recovery.
    pub quick_returns: u32,
    /// How many times in a row it has come back within a day of going quiet.
    pub quiet_returns: u32,
}

/// A failure that keeps coming back stays one incident, so that it is told once.
#[derive(Clone, Debug, PartialEq)]
pub struct Flapping {
    /// When it last failed or recovered.
    pub changed: Millis,
    /// Set while it is well.
    pub recovered: Option<Resolution>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub action: i64,
    pub command: String,
    pub state: State,
}

impl Fix {
    pub(super) fn is_under_way(&self) -> bool {
        matches!(self.state, State::Queued | State::Running | State::Verifying)
    }

    pub(super) fn has_been_sent(&self) -> bool {
        matches!(
            self.state,
            State::Running | State::Verifying | State::Verified | State::Unverified
        )
    }
}

impl Course {
    /// For the incident that opens now, under the key of one that has ended.
    pub(super) fn after(ended: &Incident, now: Millis) -> Self {
        let (Some(resolution), Some(_)) = (&ended.disposition.resolution, ended.attention.told)
        else {
            return Self::default();
        };
        let before = ended.course.previous;
        let mut previous = Previous { ended: ended.over_at(), quick_returns: 0, quiet_returns: 0 };
        let gap = now.saturating_sub(previous.ended);
        match resolution {
            Resolution::Person(_) => return Self::default(),
            Resolution::Quiet if gap < DAY => {
                previous.quiet_returns = before.map_or(0, |before| before.quiet_returns) + 1;
            }
            Resolution::Recovery { .. } | Resolution::Action { .. } if gap < CALM => {
                previous.quick_returns = before.map_or(0, |before| before.quick_returns) + 1;
            }
            _ => {}
        }
        let is_flapping = previous.quick_returns >= QUICK_RETURNS_TO_FLAP;
        let flapping = is_flapping.then_some(Flapping { changed: now, recovered: None });
        Self { previous: Some(previous), flapping, ..Self::default() }
    }

    /// It is flapping, and is well at the moment.
    pub fn is_clear(&self) -> bool {
        self.flapping.as_ref().is_some_and(|flapping| flapping.recovered.is_some())
    }

    pub(super) fn relapse(&mut self, now: Millis) {
        if self.is_clear() {
            self.flapping = Some(Flapping { changed: now, recovered: None });
            self.fix = None;
        }
    }
}

impl Incident {
    /// When the trouble itself stopped. A quiet ending is only noticed later.
    pub fn over_at(&self) -> Millis {
        match self.disposition.resolution {
            Some(Resolution::Quiet) => self.last_seen,
            _ => self.disposition.resolved_at.unwrap_or(self.last_seen),
        }
    }

    /// When it ends if nothing more happens.
    pub(super) fn ends_at(&self) -> Millis {
        if let Some(Flapping { changed, recovered: Some(_) }) = self.course.flapping {
            return changed + CALM;
        }
        let silence = self.disposition.silence.as_ref().map_or(0, |silence| silence.until);
        (self.last_seen + self.quiet_time()).max(silence)
    }

    /// It doubles each time that quiet proved to be no end, so that a slow drip is not told each time.
    fn quiet_time(&self) -> Millis {
        if self.is_lasting() {
            return LONGEST_WAIT_FOR_RECOVERY;
        }
        let doublings = self.course.previous.map_or(0, |previous| previous.quiet_returns).min(16);
        (self.hints().quiet_after.unwrap_or(QUIET_AFTER) << doublings).min(DAY)
    }
}
