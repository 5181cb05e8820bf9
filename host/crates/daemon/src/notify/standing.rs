//! How a channel has been answering, and so when it may next be tried.

use picket_config::Service;
use picket_core::time::{MINUTE, Millis};
use serde::{Deserialize, Serialize};

use super::DeliveryOutcome;

const FIRST_BACKOFF: Millis = 1000;
const MAX_BACKOFF: Millis = 30_000;
/// A refusal may be mended at the other end, which nothing here would show.
const AFTER_REFUSAL: Millis = 5 * MINUTE;
/// No wait is longer, so one that seems to be is from before the clock was set back.
pub const LONGEST_WAIT: Millis = 60 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ChannelHealth {
    /// A digest of the settings that this was earned under.
    pub settings: String,
    pub state: ChannelState,
    pub last_error: Option<String>,
    pub last_delivery: Option<Millis>,
    failures: u32,
    not_before: Millis,
    /// The latest attempts, as many as the service's rate limit counts.
    attempts: Vec<Millis>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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

    pub fn is_at_rate_limit(&self, service: Service, now: Millis) -> bool {
        let (most, window) = rate(service);
        self.attempts.iter().filter(|time| time.abs_diff(now) < window).count() >= most
    }

    pub fn note(&mut self, verdict: &DeliveryOutcome, service: Service, now: Millis) {
        // Timed by the answer, since the request may have been slow to arrive.
        self.attempts.push(now);
        self.attempts.drain(..self.attempts.len().saturating_sub(rate(service).0));
        let backoff = (FIRST_BACKOFF << self.failures.min(10)).min(MAX_BACKOFF);
        let (state, wait) = match verdict {
            DeliveryOutcome::Delivered { pause } => (ChannelState::Ok, *pause),
            DeliveryOutcome::Later { after, .. } => (ChannelState::Retrying, backoff.max(*after)),
            DeliveryOutcome::Busy(_) | DeliveryOutcome::Rejected(_) => (ChannelState::Rejecting, 0),
            DeliveryOutcome::Refused(_) => (ChannelState::Refused, AFTER_REFUSAL),
            DeliveryOutcome::Gone(_) => (ChannelState::Gone, 0),
        };
        self.failures = if state == ChannelState::Retrying { self.failures + 1 } else { 0 };
        (self.state, self.not_before) = (state, now + wait.min(LONGEST_WAIT));
        match verdict.error() {
            Some(error) => self.last_error = Some(error.to_owned()),
            None => self.last_delivery = Some(now),
        }
    }
}

/// At most so many requests in any such time.
fn rate(service: Service) -> (usize, Millis) {
    match service {
        Service::WeCom => (20, MINUTE),
        Service::Slack => (1, 1000),
        // Discord's shorter limits come in its headers. Each letter to OpenClaw costs a model's turn.
        Service::Discord | Service::OpenClaw => (30, MINUTE),
        Service::Webhook => (20, 1000),
    }
}
