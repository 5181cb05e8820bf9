//! When an incident is worth a notice.

use super::Incident;
use crate::finding::Severity;
use crate::time::{MINUTE, Millis};

/// The least time before each reminder. After the last there are no more.
const REMINDERS: [Millis; 4] = [10 * MINUTE, 60 * MINUTE, 240 * MINUTE, 720 * MINUTE];
/// A failure that returns after this long is news again.
const REOPENS_AFTER: Millis = 60 * MINUTE;

/// What people have been told of an incident.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attention {
    pub told: Option<Told>,
    /// How many reminders have followed the last real news.
    pub reminders: usize,
}

/// The latest notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Told {
    pub time: Millis,
    /// How bad the incident was then.
    pub severity: Severity,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum News {
    Opened,
    Reopened { quiet: Millis },
    Worse,
    GoesOn,
}

impl Incident {
    /// Gives what is to be told of the findings just added, and notes that it has been. `quiet` is
    /// how long the incident had gone without any before them.
    pub(super) fn take_news(&mut self, quiet: Millis) -> Option<News> {
        let now = self.last_seen;
        if self.latest.already_told || self.disposition.is_silenced(now) {
            return None;
        }
        let news = self.news(quiet)?;
        self.attention = Attention {
            told: Some(Told { time: now, severity: self.severity }),
            reminders: if news == News::GoesOn { self.attention.reminders + 1 } else { 0 },
        };
        self.disposition.acknowledged_by = None;
        Some(news)
    }

    fn news(&self, quiet: Millis) -> Option<News> {
        let Some(told) = self.attention.told else { return Some(News::Opened) };
        if self.severity > told.severity {
            return Some(News::Worse);
        }
        if quiet >= REOPENS_AFTER {
            return Some(News::Reopened { quiet });
        }
        let is_due =
            self.last_seen.abs_diff(told.time) >= *REMINDERS.get(self.attention.reminders)?;
        (is_due && self.disposition.acknowledged_by.is_none()).then_some(News::GoesOn)
    }
}
