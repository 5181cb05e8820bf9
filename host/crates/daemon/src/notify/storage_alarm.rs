//! Tells that the state cannot be written, and later that it can again.
//!
//! Every other notice is saved before it is sent. These two cannot be, so they wait in memory.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use picket_config::{Channel, Config, Service};
use picket_core::finding::Severity;
use picket_core::notice::{Cause, Notice, Topic};
use picket_core::outbox::{ChannelHealth, OutboxMessage};
use picket_core::text::length_of_time;
use picket_core::time::Millis;

use super::{ChannelReport, DeliveryOutcome, message, paging, rate_limit};

/// A write that works at its second try is not worth waking anyone for.
const TELL_AFTER: Duration = Duration::from_secs(2);
/// A nearly full disk takes some writes and refuses others, which must not give a notice for each.
const OVER_AFTER: Duration = Duration::from_secs(10);
/// For a channel that is down meanwhile. The oldest make way.
const MAX_WAITING: usize = 4;

#[derive(Default)]
pub struct StorageAlarm {
    trouble: Option<Trouble>,
    queues: Vec<Queue>,
    /// Of the latest bad news, whose alert in PagerDuty the good news closes.
    alert_key: String,
}

/// Its times are since the daemon started, so that setting the clock changes nothing.
struct Trouble {
    first_seen: Duration,
    last_seen: Duration,
    is_told: bool,
}

struct Queue {
    channel: Channel,
    health: ChannelHealth,
    messages: VecDeque<OutboxMessage>,
    is_in_flight: bool,
}

impl StorageAlarm {
    /// `error` is why the state cannot be written, if it cannot. Gives the notice that is now due.
    pub fn observe(
        &mut self,
        error: Option<&str>,
        config: &Config,
        uptime: Duration,
    ) -> Option<Notice> {
        let Some(error) = error else {
            let over = self.trouble.take_if(|trouble| uptime - trouble.last_seen >= OVER_AFTER)?;
            return over.is_told.then(|| recovered(over.last_seen - over.first_seen));
        };
        let new = Trouble { first_seen: uptime, last_seen: uptime, is_told: false };
        let trouble = self.trouble.get_or_insert(new);
        trouble.last_seen = uptime;
        if trouble.is_told || uptime - trouble.first_seen < TELL_AFTER {
            return None;
        }
        trouble.is_told = true;
        Some(failing(error, config))
    }

    /// `reports` are the outbox's latest, so that a channel's pause is kept here too.
    pub fn enqueue(
        &mut self,
        notice: &Notice,
        config: &Config,
        reports: &[ChannelReport],
        now: Millis,
    ) -> Result<()> {
        let message = message::write(notice, Cause::Other, now, &config.redactor)?;
        let is_over = notice.severity == Severity::Info;
        if !is_over {
            self.alert_key = message.key.clone();
        }
        for channel in recipients(config) {
            let message = if is_over && channel.service == Service::PagerDuty {
                paging::closing(self.alert_key.clone(), now)
            } else {
                message.clone()
            };
            if self.queue(&channel.name).is_none() {
                let report = reports.iter().find(|report| report.name == channel.name);
                self.queues.push(Queue {
                    channel: channel.clone(),
                    health: report.map(|report| report.health.clone()).unwrap_or_default(),
                    messages: VecDeque::new(),
                    is_in_flight: false,
                });
            }
            if let Some(queue) = self.queue(&channel.name) {
                if queue.messages.len() == MAX_WAITING {
                    queue.messages.pop_front();
                }
                queue.messages.push_back(message);
            }
        }
        Ok(())
    }

    /// The messages to send now. Each outcome must come back through [`Self::finish`].
    pub fn take_due(&mut self, config: &Config, now: Millis) -> Vec<(Channel, OutboxMessage)> {
        let current = |name: &str| config.channels.iter().find(|channel| channel.name == name);
        self.queues
            .retain(|queue| !queue.messages.is_empty() && current(&queue.channel.name).is_some());
        let mut due = Vec::new();
        for queue in self.queues.iter_mut().filter(|queue| !queue.is_in_flight) {
            if let Some(channel) = current(&queue.channel.name) {
                queue.channel = channel.clone();
            }
            let settings = queue.channel.settings_digest();
            if queue.health.settings != settings {
                queue.health = ChannelHealth::under(settings);
            }
            let must_wait = queue.health.is_backing_off(now)
                || queue.health.is_at_rate_limit(rate_limit::of(queue.channel.service), now);
            if !must_wait {
                queue.is_in_flight = true;
                due.push((queue.channel.clone(), queue.messages[0].clone()));
            }
        }
        due
    }

    pub fn finish(
        &mut self,
        channel: &str,
        sent: &OutboxMessage,
        outcome: &DeliveryOutcome,
        now: Millis,
    ) {
        let Some(queue) = self.queue(channel) else { return };
        queue.is_in_flight = false;
        // Unlike the outbox, this has no other message to go on with while a recipient is busy.
        let outcome = match outcome {
            DeliveryOutcome::Busy(why) => &DeliveryOutcome::Later { why: why.clone(), after: 0 },
            other => other,
        };
        queue.health.note(outcome, rate_limit::of(queue.channel.service), now);
        if outcome.has_arrived() || matches!(outcome, DeliveryOutcome::Rejected(_)) {
            queue.messages.retain(|message| message != sent);
        }
    }

    fn queue(&mut self, channel: &str) -> Option<&mut Queue> {
        self.queues.iter_mut().find(|queue| queue.channel.name == channel)
    }
}

/// It concerns every target, and nothing is worse, so only `events` can keep it from a channel.
/// If that would leave nobody, all are told.
fn recipients(config: &Config) -> Vec<&Channel> {
    let takes_incidents = |channel: &&Channel| {
        channel.events.as_ref().is_none_or(|events| events.contains(&Topic::Incident))
    };
    let chosen: Vec<&Channel> = config.channels.iter().filter(takes_incidents).collect();
    if chosen.is_empty() { config.channels.iter().collect() } else { chosen }
}

fn failing(error: &str, config: &Config) -> Notice {
    let folder = config.state_dir.display();
    let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
    let (cause, fix) = if says(&["disk is full", "No space left", "uota exceeded"]) {
        ("its disk is full", format!("Free some space on the disk that holds {folder}."))
    } else if says(&["is locked"]) {
        let fix = format!("Close the program that has the database in {folder} open.");
        ("another program has locked its database", fix)
    } else {
        let fix = format!(
            "Check that the disk that holds {folder} has space and works, and that Picket may write there."
        );
        ("it cannot write to its state folder", fix)
    };
    let effect = "Until then, failures may go unreported and actions may not run. Picket carries on \
                  by itself, from where it stopped in each log.";
    let details = vec![fix, effect.to_owned(), format!("The error: {error}")];
    about_picket(Severity::Critical, format!("Picket cannot keep watch: {cause}"), details)
}

fn recovered(lasted: Duration) -> Notice {
    let lasted = length_of_time(lasted.as_secs() * 1000);
    let detail = format!("It could not save anything for {lasted}. Nothing more needs doing.");
    about_picket(Severity::Info, "Picket is watching again".to_owned(), vec![detail])
}

fn about_picket(severity: Severity, title: String, details: Vec<String>) -> Notice {
    Notice {
        event: Topic::Incident,
        severity,
        target: "picket".to_owned(),
        title,
        details,
        lines: Vec::new(),
        owner: None,
    }
}
