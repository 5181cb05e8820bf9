//! Runs the outbox, and posts what it hands out. Channels never wait for one another.
//!
//! It also raises the alarm when the state cannot be written, since no other thread can send then.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_config::{Channel, Config};
use picket_core::outbox::OutboxMessage;
use picket_core::time::MINUTE;
use picket_platform::clock;
use picket_store::Store;
use tokio::runtime::Handle;

use super::write_check::WriteCheck;
use super::{ExecutorHandle, Shared};
use crate::notify::{Delivery, DeliveryOutcome, Outbox, Sender, StorageAlarm};

/// Notices come from several connections, and a look costs less than having each of them call.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// On stopping, for letters in flight. One that takes longer is sent again at the next start.
const DRAIN_WITHIN: Duration = Duration::from_secs(2);
/// An older count of players says too little about now.
const PLAYERS_FRESH_FOR: u64 = 5 * MINUTE;

/// There is at most one answer of each kind on its way for each channel.
pub enum Message {
    Answered(Box<Delivery>, DeliveryOutcome),
    AlarmAnswered { channel: String, letter: Box<OutboxMessage>, verdict: DeliveryOutcome },
    Stop,
}

pub struct NotificationWorker {
    outbox: Outbox,
    alarm: StorageAlarm,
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
            match self.messages.recv_timeout(wait) {
                Ok(Message::Stop) => return self.drain(),
                Ok(answer) => self.take(answer),
                Err(_) => {}
            }
        }
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Answered(parcel, verdict) => self.answers.push((parcel, verdict)),
            Message::AlarmAnswered { channel, letter, verdict } => {
                if let Some(error) = verdict.error() {
                    tracing::warn!("a notice has not reached {channel}: {error}");
                }
                self.alarm.finish(&channel, &letter, &verdict, clock::now());
                self.in_flight -= 1;
            }
            Message::Stop => {}
        }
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
        for (channel, letter) in self.alarm.take_due(&config, now) {
            let name = channel.name.clone();
            self.post(channel, letter.clone(), config.clone(), |verdict| Message::AlarmAnswered {
                channel: name,
                letter: Box::new(letter),
                verdict,
            });
        }
    }

    /// Gives how long the next look can wait.
    fn look(&mut self) -> Result<Duration> {
        self.save_answers()?;
        let (now, config) = (clock::now(), self.shared.config());
        let players = |target: &str| {
            let (as_of, all) = self.shared.status().targets.get(target)?.players.clone()?;
            (as_of.abs_diff(now) < PLAYERS_FRESH_FOR).then_some(all.len())
        };
        let round = self.outbox.round(&config, players, now)?;
        for parcel in round.deliveries {
            let channel = parcel.channel.clone();
            let letter = parcel.queued.message.clone();
            self.post(channel, letter, config.clone(), |verdict| {
                Message::Answered(Box::new(parcel), verdict)
            });
        }
        self.shared.update_status(|status| {
            status.channels = round.channels;
            status.outbox_error = None;
            status.outbox_settled_at = round.is_settled.then_some(now);
        });
        // Even then with a pause, so that other writers get their turn at the database.
        Ok(if round.has_more { LOOK_EVERY / 10 } else { LOOK_EVERY })
    }

    fn post(
        &mut self,
        channel: Channel,
        letter: OutboxMessage,
        config: Arc<Config>,
        answer: impl FnOnce(DeliveryOutcome) -> Message + Send + 'static,
    ) {
        self.senders.retain(|_, sender| config.channels.contains(&sender.channel));
        let sender = self.senders.entry(channel.name.clone());
        let sender = sender.or_insert_with(|| Arc::new(Sender::new(channel))).clone();
        let replies = self.replies.clone();
        let sending =
            self.runtime.spawn(async move { sender.send(&letter, &config.redactor).await });
        self.in_flight += 1;
        self.runtime.spawn(async move {
            // The channel must be freed even after a panic.
            let broke =
                |_| DeliveryOutcome::Rejected("Picket could not write it, which is a bug".into());
            let verdict = sending.await.unwrap_or_else(broke);
            replies.send(answer(verdict)).is_ok()
        });
    }

    fn save_answers(&mut self) -> Result<()> {
        while let Some((parcel, verdict)) = self.answers.last() {
            self.outbox.finish(parcel, verdict, clock::now())?;
            if let (Some(error), 1) = (verdict.error(), parcel.queued.attempts) {
                tracing::warn!("a notice has not reached {}: {error}", parcel.channel.name);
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
