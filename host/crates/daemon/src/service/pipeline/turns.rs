//! When a pipeline takes a turn, and on which threads.

use std::pin::Pin;
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_platform::clock;
use tokio::sync::{AcquireError, OwnedSemaphorePermit, watch};

use super::pulse::Disturbances;
use super::{Feedback, Message, Pipeline};

/// A turn is for the bulk workers if it has more text than this, or the last one took longer.
const QUICK_BYTES: usize = 8 << 10;
const QUICK_TURN: Duration = Duration::from_millis(5);
/// A bulk turn takes no further message after this long.
const BULK_TURN: Duration = Duration::from_millis(10);

type SlowTurn = Pin<Box<dyn Future<Output = Result<OwnedSemaphorePermit, AcquireError>> + Send>>;

/// What a turn is for.
enum Cause {
    Message(Message),
    Feedback(Feedback),
    /// A deadline, new packs or a step of the clock.
    Look,
    SlowWork(OwnedSemaphorePermit),
    /// Every sender has gone.
    End,
}

/// What it listens to besides its queues.
struct Listening {
    clock_steps: watch::Receiver<Disturbances>,
    /// It is kept between turns, so that it keeps its place in the queue.
    slow_turn: Option<SlowTurn>,
}

/// How a turn went.
struct Turn {
    pipeline: Box<Pipeline>,
    took: Duration,
    is_last: bool,
}

impl Pipeline {
    /// Runs until every sender has gone, and all that it has found is saved.
    pub(super) async fn run(mut self: Box<Self>) -> Result<()> {
        let context = self.context.clone();
        let workers = &context.workers;
        let mut listening = Listening { clock_steps: context.pulse.clock_steps(), slow_turn: None };
        let mut last_took = Duration::ZERO;
        loop {
            let paused = Instant::now();
            self.wait_for_room().await?;
            let paused = paused.elapsed();
            let deadline = self.next_deadline();
            let cause = self.next_cause(deadline, &mut listening).await?;
            let woken = Instant::now().checked_sub(paused).unwrap_or_else(Instant::now);
            let due = deadline.map_or(woken, |deadline| deadline.min(woken));
            let is_bulk = last_took > QUICK_TURN || cause.is_bulk();
            let turn = match cause {
                Cause::End => break,
                Cause::SlowWork(permit) => {
                    let turn = workers.slow.run(|| self.slow_turn()).await?;
                    // Slow packs get half a core in all, since the server needs the machine too.
                    let rest = tokio::time::sleep(turn.took);
                    tokio::spawn(async move {
                        rest.await;
                        drop(permit);
                    });
                    turn
                }
                cause => {
                    let pool = if is_bulk { &workers.bulk } else { &workers.quick };
                    let turn = pool.run(move || self.turn(cause, is_bulk, due)).await?;
                    last_took = turn.took;
                    turn
                }
            };
            self = turn.pipeline;
            if turn.is_last {
                break;
            }
            if let Some(reply) = self.configuring.take() {
                self.save_and_wait().await?;
                let configure = move || self.configure().map(|checkpoints| (self, checkpoints));
                let checkpoints;
                (self, checkpoints) = workers.quick.run(configure).await??;
                self.save_and_wait().await?;
                // The supervisor has gone only if the daemon is stopping.
                let _ = reply.send(checkpoints);
            }
        }
        let last_turn = move || {
            self.catch_up(None);
            self
        };
        workers.quick.run(last_turn).await?.save_and_wait().await
    }

    async fn next_cause(
        &mut self,
        deadline: Option<Instant>,
        listening: &mut Listening,
    ) -> Result<Cause> {
        let has_slow_work = self.diagnoser().is_some_and(|diagnoser| diagnoser.has_slow_work());
        let waiting = listening.slow_turn.take();
        let ask = || Box::pin(self.context.workers.slow_turn.clone().acquire_owned()) as SlowTurn;
        listening.slow_turn = has_slow_work.then(|| waiting.unwrap_or_else(ask));
        loop {
            self.save_if_due();
            let save_at = self.next_save();
            tokio::select! {
                message = self.messages.recv() => return Ok(message.map_or(Cause::End, Cause::Message)),
                Some(feedback) = self.feedback.recv() => return Ok(Cause::Feedback(feedback)),
                () = self.shared.changed() => return Ok(Cause::Look),
                Ok(()) = listening.clock_steps.changed() => return Ok(Cause::Look),
                () = sleep_until(deadline) => return Ok(Cause::Look),
                Some(permit) = async { listening.slow_turn.as_mut()?.await.ok() } => {
                    listening.slow_turn = None;
                    return Ok(Cause::SlowWork(permit));
                }
                saved = async {
                    sleep_until(save_at).await;
                    self.unsaved.wait_for_commit().await
                } => saved?,
            }
        }
    }

    fn turn(mut self: Box<Self>, cause: Cause, is_bulk: bool, due: Instant) -> Turn {
        let started = Instant::now();
        let spent_before = clock::thread_time();
        let mut next = None;
        match cause {
            Cause::Message(message) => next = Some(message),
            Cause::Feedback(feedback) => self.catch_up(Some(feedback)),
            Cause::Look | Cause::SlowWork(_) | Cause::End => self.catch_up(None),
        }
        while let Some(message) = next {
            // A backlog must not delay a stop, and is read again after it.
            if self.shared.stop.is_cancelled() && message.is_bulk() && message.can_be_read_again() {
                return Turn { pipeline: self, took: Duration::ZERO, is_last: true };
            }
            self.handle(message);
            let goes_on = is_bulk && started.elapsed() < BULK_TURN && self.configuring.is_none();
            next = goes_on.then(|| self.messages.try_recv().ok()).flatten();
        }
        self.tick(due);
        self.end_turn(spent_before)
    }

    fn slow_turn(mut self: Box<Self>) -> Turn {
        let spent_before = clock::thread_time();
        self.catch_up(None);
        self.intake.work_in_slow_lane(&self.target, clock::now());
        self.end_turn(spent_before)
    }

    fn end_turn(mut self: Box<Self>, spent_before: Duration) -> Turn {
        self.note_changes();
        self.save_if_due();
        self.probe();
        Turn { pipeline: self, took: clock::thread_time() - spent_before, is_last: false }
    }
}

impl Cause {
    fn is_bulk(&self) -> bool {
        match self {
            Self::Message(message) => message.is_bulk(),
            Self::Feedback(Feedback::Answers(answered)) => answered.bytes() > QUICK_BYTES,
            _ => false,
        }
    }
}

impl Message {
    fn is_bulk(&self) -> bool {
        matches!(self, Self::Source(_, update) if update.bytes() > QUICK_BYTES)
    }

    fn can_be_read_again(&self) -> bool {
        matches!(self, Self::Source(_, update) if update.update.checkpoint.is_some())
    }
}

async fn sleep_until(deadline: Option<Instant>) {
    match deadline {
        // The timer would round this up to its next millisecond.
        Some(deadline) if deadline <= Instant::now() => {}
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}
