//! How a channel has been answering, and so when it may next be tried.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

use super::DeliveryOutcome;
use crate::time::{MINUTE, Millis};

/// Jitter can as much as double each of these.
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(15);
/// A refused channel is tried again after this long, since Picket cannot see a fix at the other
/// end.
const AFTER_REFUSAL: Millis = 5 * MINUTE;
/// No wait is longer, so one that seems to be is from before the clock was set back.
pub const LONGEST_WAIT: Millis = 60 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChannelHealth {
    /// A digest of the channel's settings when this health was recorded.
    pub settings: String,
    pub state: ChannelState,
    pub last_error: Option<String>,
    pub last_delivery: Option<Millis>,
    /// How many attempts in a row have found the channel out.
    pub failures: u32,
    pub not_before: Millis,
    /// The latest attempts, as many as the service's rate limit counts.
    pub attempts: Vec<Millis>,
}

/// A service takes at most so many requests in any such time.
#[derive(Clone, Copy)]
pub struct RateLimit {
    pub requests: usize,
    pub within: Millis,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ChannelState {
    #[default]
    Untried,
    Ok,
    Retrying,
    Rejecting,
    Refused,
    Gone,
}

impl ChannelState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Untried => "untried",
            Self::Ok => "ok",
            Self::Retrying => "retrying",
            Self::Rejecting => "rejecting",
            Self::Refused => "refused",
            Self::Gone => "gone",
        }
    }
}

impl ChannelHealth {
    pub fn under(settings: String) -> Self {
        Self { settings, ..Self::default() }
    }

    pub fn is_backing_off(&self, now: Millis) -> bool {
        // A time before the last attempt means that the clock was set back.
        self.state == ChannelState::Gone
            || self.attempts.last().is_some_and(|&last| (last..self.not_before).contains(&now))
    }

    pub fn is_at_rate_limit(&self, limit: RateLimit, now: Millis) -> bool {
        self.attempts.iter().filter(|time| time.abs_diff(now) < limit.within).count()
            >= limit.requests
    }

    pub fn note(&mut self, outcome: &DeliveryOutcome, limit: RateLimit, now: Millis) {
        // The attempt is timed by its answer, since the request may have been slow to arrive.
        self.attempts.push(now);
        self.attempts.drain(..self.attempts.len().saturating_sub(limit.requests));
        let backoff = backoff(self.failures, now);
        let (state, wait) = match outcome {
            DeliveryOutcome::Delivered { pause, .. } => (ChannelState::Ok, *pause),
            DeliveryOutcome::PutOff(_) => (ChannelState::Ok, 0),
            DeliveryOutcome::Later { after, .. } => (ChannelState::Retrying, backoff.max(*after)),
            DeliveryOutcome::Partial(_)
            | DeliveryOutcome::Busy(_)
            | DeliveryOutcome::Rejected(_) => (ChannelState::Rejecting, 0),
            DeliveryOutcome::Refused(_) => (ChannelState::Refused, AFTER_REFUSAL),
            DeliveryOutcome::Gone(_) => (ChannelState::Gone, 0),
        };
        self.failures = if state == ChannelState::Retrying { self.failures + 1 } else { 0 };
        self.state = state;
        self.not_before = now + wait.min(LONGEST_WAIT);
        if let Some(error) = outcome.error() {
            self.last_error = Some(error.to_owned());
        }
        if outcome.has_arrived() {
            self.last_delivery = Some(now);
        }
    }
}

/// Doubles with each failure in a row. The jitter keeps daemons that share a service from all
/// retrying at once, and it is seeded by the time so that a simulated run can be repeated.
fn backoff(earlier_failures: u32, now: Millis) -> Millis {
    let mut waits = ExponentialBuilder::new()
        .with_min_delay(FIRST_BACKOFF)
        .with_max_delay(MAX_BACKOFF)
        .without_max_times()
        .with_jitter()
        .with_jitter_seed(now)
        .build();
    // The longest wait is reached well before the tenth.
    waits.nth(earlier_failures.min(10) as usize).unwrap_or(MAX_BACKOFF).as_millis() as Millis
}

#[test]
fn backoffs_are_spread_out_and_never_pass_half_a_minute() {
    for (failures, range) in [(0, 1000..=2000), (2, 4000..=8000), (u32::MAX, 15_000..=30_000)] {
        let waits: std::collections::BTreeSet<_> =
            (0..50).map(|now| backoff(failures, now)).collect();
        assert!(waits.len() > 25 && waits.iter().all(|wait| range.contains(wait)), "{waits:?}");
    }
}
