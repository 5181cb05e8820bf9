//! Tells an outside monitor that Picket works. The monitor raises the alarm when that stops.
//!
//! So a heartbeat is a promise that a failure would be found and told, and not merely that the
//! process exists. One that fails is never a notice, as the monitor is about to say so itself.

use std::time::{Duration, Instant};

use picket_api::wire::{self, timestamp};
use picket_config::Heartbeat;
use picket_connectors::http::{Http, Limits, Request};
use picket_core::outbox::ChannelState;
use picket_core::redact::Redactor;
use picket_core::time::Millis;
use serde_json::Value;

use super::ChannelReport;
use super::sender::{ANSWER_BYTES, ANSWER_WITHIN, CONNECT_WITHIN, quote};
use crate::service::DaemonStatus;

/// The committer saves every second, so it is stuck by now, and not merely busy.
const STALLED_AFTER: Duration = Duration::from_secs(60);
/// The first one waits this long, so that a daemon that keeps crashing sends none.
const FIRST_AFTER: Duration = Duration::from_secs(30);
/// Healthchecks takes five a minute.
const RETRY_AFTER: Duration = Duration::from_secs(15);
/// A channel that has failed this often in a row has been out for some minutes.
const OUTAGE_FAILURES: u32 = 10;

/// Says when a heartbeat is due, and keeps how the last one went. Its times are since the daemon
/// started, so that setting the clock changes nothing.
#[derive(Default)]
pub struct Pulse {
    settings: Option<Heartbeat>,
    due: Duration,
    is_in_flight: bool,
    state: State,
    last_delivery: Option<Millis>,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Starting,
    Ok,
    Failing(String),
    Withheld(String),
}

impl Pulse {
    /// The heartbeat to send now, if any. Its result must come back through [`Self::finish`].
    pub fn take_due(
        &mut self,
        settings: Option<&Heartbeat>,
        why_unwell: impl FnOnce() -> Option<String>,
        uptime: Duration,
    ) -> Option<Heartbeat> {
        if self.settings.as_ref() != settings {
            let first = settings.map(|settings| every(settings).min(FIRST_AFTER));
            let due = first.unwrap_or_default();
            *self = Self { settings: settings.cloned(), due, ..Self::default() };
        }
        let settings = settings.filter(|_| !self.is_in_flight && uptime >= self.due)?;
        if let Some(why) = why_unwell() {
            self.enter(State::Withheld(why));
            return None;
        }
        self.is_in_flight = true;
        self.due = uptime + every(settings);
        Some(settings.clone())
    }

    pub fn finish(
        &mut self,
        sent: &Heartbeat,
        result: Result<(), String>,
        uptime: Duration,
        now: Millis,
    ) {
        if self.settings.as_ref() != Some(sent) {
            return;
        }
        self.is_in_flight = false;
        match result {
            Ok(()) => {
                self.last_delivery = Some(now);
                self.enter(State::Ok);
            }
            Err(error) => {
                self.due = self.due.min(uptime + RETRY_AFTER);
                self.enter(State::Failing(error));
            }
        }
    }

    pub fn report(&self) -> Option<wire::Heartbeat> {
        let (state, error) = match &self.state {
            State::Starting => ("starting", None),
            State::Ok => ("ok", None),
            State::Failing(error) => ("failing", Some(error.clone())),
            State::Withheld(why) => ("withheld", Some(why.clone())),
        };
        let last_delivery = self.last_delivery.map(timestamp);
        self.settings.is_some().then(|| wire::Heartbeat {
            state: state.into(),
            error,
            last_delivery,
        })
    }

    /// Only a change is logged.
    fn enter(&mut self, state: State) {
        match (&self.state, &state) {
            (State::Failing(_), State::Failing(_)) | (State::Withheld(_), State::Withheld(_)) => {}
            (_, State::Failing(error)) => tracing::warn!("the heartbeat is failing: {error}"),
            (_, State::Withheld(why)) => tracing::warn!("the heartbeat is withheld: {why}"),
            (State::Failing(_) | State::Withheld(_), _) => tracing::info!("the heartbeat is back"),
            _ => {}
        }
        self.state = state;
    }
}

fn every(settings: &Heartbeat) -> Duration {
    Duration::from_millis(settings.every)
}

/// Why a failure would now go unfound or untold, if it would.
pub fn why_unwell(status: &DaemonStatus, now: Instant) -> Option<String> {
    if let Some(error) = status.write_error() {
        return Some(format!("Picket cannot save its state: {error}"));
    }
    let Some(committed_at) = status.committed_at.filter(|_| status.sources.is_some()) else {
        return Some("Picket has not begun to read yet".to_owned());
    };
    if now.saturating_duration_since(committed_at) >= STALLED_AFTER {
        return Some("Picket has made no progress for over a minute".to_owned());
    }
    let is_out = |ChannelReport { health, backlog, .. }: &ChannelReport| {
        let is_shut = matches!(health.state, ChannelState::Refused | ChannelState::Gone);
        backlog.waiting > 0 && (is_shut || health.failures >= OUTAGE_FAILURES)
    };
    (!status.channels.is_empty() && status.channels.iter().all(is_out))
        .then(|| "notices are waiting, and no channel takes them".to_owned())
}

pub async fn send_heartbeat(settings: &Heartbeat, redactor: &Redactor) -> Result<(), String> {
    let url = settings.url();
    let limits = Limits { connect: CONNECT_WITHIN, body_bytes: ANSWER_BYTES };
    let http = Http::new("the monitor", url.clone(), None, limits);
    let quote = |text: &str| quote(text, &url, redactor);
    let answer = http.send(Request::get("", ANSWER_WITHIN)).await;
    let answer = answer.map_err(|failure| quote(&failure.to_string()))?;
    let text = String::from_utf8_lossy(&answer.body);
    let text = text.trim();
    // Healthchecks and Uptime Kuma can both answer 200 to a heartbeat that they have dropped.
    let is_dropped = matches!(text, "OK (not found)" | "OK (rate limited)")
        || serde_json::from_str::<Value>(text).is_ok_and(|json| json["ok"] == false);
    if answer.status.is_success() && !is_dropped {
        return Ok(());
    }
    let hint = match answer.status.as_u16() {
        300..400 => " (hint: Picket follows no redirect; set `url` to the final address)",
        500.. => "",
        status if status == 429 || text.contains("rate limit") => " (hint: raise `every`)",
        _ => " (hint: check `url`, and that the monitor is not paused)",
    };
    let said = format!("it answered {} {}", answer.status.as_u16(), quote(text));
    Err(format!("{}{hint}", said.trim_end()))
}
