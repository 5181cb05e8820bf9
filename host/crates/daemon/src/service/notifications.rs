//! Runs the outbox, and posts what it hands out. Channels never wait for one another.
//!
//! It also raises the alarm when the state cannot be written, since no other thread can send then.
//! The heartbeat is sent from here too, so that it stops if this thread is stuck.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::tz::TimeZone;
use picket_config::{Channel, Config, Heartbeat};
use picket_core::outbox::OutboxMessage;
use picket_core::time::MINUTE;
use picket_platform::clock;
use picket_store::Store;
use tokio::runtime::Handle;

use super::write_check::WriteCheck;
use super::{ExecutorHandle, Shared};
use crate::notify::bot::View;
use crate::notify::{
    Delivery, DeliveryOutcome, Outbox, Pulse, Sender, StorageAlarm, send_heartbeat, why_unwell,
};

/// The outbox is polled, which costs less than a call from each thread that writes notices.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// How long stopping waits for messages in flight. Slower ones are sent again at the next start.
const DRAIN_WITHIN: Duration = Duration::from_secs(2);
/// An older count of players says too little about now.
const PLAYERS_FRESH_FOR: u64 = 5 * MINUTE;

/// There is at most one answer of each kind on its way for each channel.
pub enum Message {
    Answered(Box<Delivery>, DeliveryOutcome),
    AlarmAnswered { channel: String, message: Box<OutboxMessage>, outcome: DeliveryOutcome },
    HeartbeatAnswered(Heartbeat, Result<(), String>),
    Stop,
}

pub struct NotificationWorker {
    outbox: Outbox,
    alarm: StorageAlarm,
    pulse: Pulse,
    write_check: WriteCheck,
    started: Instant,
    shared: Shared,
    runtime: Handle,
    senders: HashMap<String, Arc<Sender>>,
    in_flight: usize,
    /// Kept until they are saved, so that a full disk does not cause repeats.
    answers: Vec<(Box<Delivery>, DeliveryOutcome)>,
    replies: mpsc::Sender<Message>,
    messages: Receiver<Message>,
}

impl NotificationWorker {
    /// Call this inside a Tokio runtime.
    pub fn new(
        store: Store,
        executor: ExecutorHandle,
        shared: Shared,
    ) -> (Self, mpsc::Sender<Message>) {
        let (replies, messages) = mpsc::channel();
        let worker = Self {
            outbox: Outbox::new(store),
            alarm: StorageAlarm::default(),
            pulse: Pulse::default(),
            write_check: WriteCheck::new(executor),
            started: Instant::now(),
            shared,
            runtime: Handle::current(),
            senders: HashMap::new(),
            in_flight: 0,
            answers: Vec::new(),
            replies: replies.clone(),
            messages,
        };
        (worker, replies)
    }

    pub fn run(mut self) -> Result<()> {
        loop {
            let wait = self.look().unwrap_or_else(|error| self.complain(&error));
            self.write_check.run_if_due(&self.shared);
            self.sound_alarm();
            self.beat();
            match self.messages.recv_timeout(wait) {
                Ok(Message::Stop) => return self.drain(),
                Ok(answer) => self.take(answer),
                Err(_) => {}
            }
        }
    }

    fn take(&mut self, received: Message) {
        match received {
            Message::Answered(delivery, outcome) => self.answers.push((delivery, outcome)),
            Message::AlarmAnswered { channel, message, outcome } => {
                if let Some(error) = outcome.error() {
                    tracing::warn!("a notice has not reached {channel}: {error}");
                }
                self.alarm.finish(&channel, &message, &outcome, clock::now());
                self.in_flight -= 1;
            }
            Message::HeartbeatAnswered(sent, result) => {
                self.pulse.finish(&sent, result, self.started.elapsed(), clock::now());
            }
            Message::Stop => {}
        }
    }

    fn beat(&mut self) {
        let config = self.shared.config();
        let why_unwell = || why_unwell(&self.shared.status(), Instant::now());
        let due =
            self.pulse.take_due(config.heartbeat.as_ref(), why_unwell, self.started.elapsed());
        self.shared.update_status(|status| status.heartbeat = self.pulse.report());
        let Some(heartbeat) = due else { return };
        let replies = self.replies.clone();
        self.runtime.spawn(async move {
            let result = send_heartbeat(&heartbeat, &config.redactor).await;
            replies.send(Message::HeartbeatAnswered(heartbeat, result)).is_ok()
        });
    }

    fn sound_alarm(&mut self) {
        let now = clock::now();
        let config = self.shared.config();
        let status = self.shared.status();
        if let Some(notice) =
            self.alarm.observe(status.write_error(), &config, self.started.elapsed())
            && let Err(error) = self.alarm.enqueue(&notice, &config, &status.channels, now)
        {
            tracing::error!("cannot send \"{}\": {error:#}", notice.title);
        }
        drop(status);
        for (channel, message) in self.alarm.take_due(&config, now) {
            let name = channel.name.clone();
            self.post(channel, message.clone(), None, config.clone(), |outcome| {
                Message::AlarmAnswered { channel: name, message: Box::new(message), outcome }
            });
        }
    }

    /// Gives how long the next look can wait.
    fn look(&mut self) -> Result<Duration> {
        self.save_answers()?;
        let now = clock::now();
        let config = self.shared.config();
        let players = |target: &str| {
            let (as_of, all) = self.shared.status().targets.get(target)?.players.clone()?;
            (as_of.abs_diff(now) < PLAYERS_FRESH_FOR).then_some(all.len())
        };
        let round = self.outbox.round(&config, players, now)?;
        for delivery in round.deliveries {
            let channel = delivery.channel.clone();
            let message = delivery.queued.message.clone();
            self.post(channel, message, delivery.view.clone(), config.clone(), |outcome| {
                Message::Answered(Box::new(delivery), outcome)
            });
        }
        // This comes last, so that a digest that cannot be written holds no other message back.
        let has_digest = self.outbox.queue_digests(&config, &TimeZone::system(), now)?;
        self.shared.update_status(|status| {
            status.channels = round.channels;
            status.outbox_error = None;
            status.outbox_settled_at = (round.is_settled && !has_digest).then_some(now);
        });
        // Even with more to do there is a pause, so that other writers get their turn at the
        // database.
        Ok(if round.has_more { LOOK_EVERY / 10 } else { LOOK_EVERY })
    }

    fn post(
        &mut self,
        channel: Channel,
        message: OutboxMessage,
        view: Option<View>,
        config: Arc<Config>,
        answer: impl FnOnce(DeliveryOutcome) -> Message + Send + 'static,
    ) {
        self.senders.retain(|_, sender| config.channels.contains(&sender.channel));
        let sender = self.senders.entry(channel.name.clone());
        let sender = sender.or_insert_with(|| Arc::new(Sender::new(channel))).clone();
        let replies = self.replies.clone();
        let sending = self
            .runtime
            .spawn(async move { sender.send_as(&message, view.as_ref(), &config.redactor).await });
        self.in_flight += 1;
        self.runtime.spawn(async move {
            // The channel must be freed even after a panic.
            let broke =
                |_| DeliveryOutcome::Rejected("Picket could not write it, which is a bug".into());
            let outcome = sending.await.unwrap_or_else(broke);
            replies.send(answer(outcome)).is_ok()
        });
    }

    fn save_answers(&mut self) -> Result<()> {
        while let Some((delivery, outcome)) = self.answers.last() {
            self.outbox.finish(delivery, outcome, clock::now())?;
            if delivery.queued.attempts == 1
                && let Some(error) = outcome.error()
            {
                tracing::warn!("a notice has not reached {}: {error}", delivery.channel.name);
            }
            self.answers.pop();
            self.in_flight -= 1;
        }
        Ok(())
    }

    fn complain(&self, error: &anyhow::Error) -> Duration {
        let error = format!("{error:#}");
        let before = self.shared.update_status(|status| {
            status.outbox_settled_at = None;
            status.outbox_error.replace(error.clone())
        });
        if before.is_none() {
            tracing::error!("notices wait until the outbox can be used: {error}");
        }
        LOOK_EVERY * 5
    }

    fn drain(mut self) -> Result<()> {
        let deadline = Instant::now() + DRAIN_WITHIN;
        while self.answers.len() < self.in_flight
            && let Ok(answer) =
                self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            self.take(answer);
        }
        self.save_answers()
    }
}
