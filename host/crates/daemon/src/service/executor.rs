//! Runs the executor, and performs its effects through the connectors.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use picket_core::action::{Action, ApprovalAnswer, Observation, Request, State};
use picket_core::text::printable;
use picket_engine::contract::types::Pairs;
use picket_engine::loading;
use picket_executor::{Effect, Event, Executor, LOCAL, NotTaken, Outcome, Subject, Task};
use picket_platform::clock;
use picket_platform::clock::StepWatch;
use picket_store::Store;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::jobs::JobHandle;
use super::pipeline::{Feedback, FeedbackRouter, Signal};
use super::shared::{InForce, Links};
use super::{Shared, jobs};

pub const QUEUE_LENGTH: usize = 256;
pub const ESCALATED: &str = "action-escalated";
pub const UNKNOWN: &str = "action-unknown";
pub const VERIFIED: &str = "action-verified";
const TICK_EVERY: Duration = Duration::from_millis(200);
const RETRY_EVERY: Duration = Duration::from_secs(1);
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
/// How long the answer to a kick or a ban waits for the player's name.
const NAME_WITHIN: Duration = Duration::from_secs(7);
/// How long stopping waits for actions in flight. One that takes longer ends as unknown.
const DRAIN_WITHIN: Duration = Duration::from_secs(6);

pub enum Message {
    Event(Event),
    Submit(Box<Request>, oneshot::Sender<Result<i64>>),
    Decide(ApprovalAnswer, oneshot::Sender<Result<Result<i64, NotTaken>>>),
}

/// Where requests and decisions are handed to the executor.
#[derive(Clone)]
pub struct ExecutorHandle(pub(super) mpsc::Sender<Message>);

impl ExecutorHandle {
    /// Gives the id of the action that records it.
    pub async fn submit(&self, request: Request) -> Result<i64> {
        self.ask(|reply| Message::Submit(Box::new(request), reply)).await
    }

    pub async fn decide(&self, answer: ApprovalAnswer) -> Result<Result<i64, NotTaken>> {
        self.ask(|reply| Message::Decide(answer, reply)).await
    }

    /// Call this outside the runtime. It waits for room in the executor's queue.
    pub(super) fn tell(&self, event: Event) {
        // This fails only when the daemon is stopping.
        let _ = self.0.blocking_send(Message::Event(event));
    }

    /// For news that will come again, or that a busy executor is about to find by itself.
    pub(super) fn tell_unless_busy(&self, event: Event) {
        let _ = self.0.try_send(Message::Event(event));
    }

    async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<Result<T>>) -> Message,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let asked = async { self.0.send(message(reply)).await.ok().and(answer.await.ok()) };
        let answer = tokio::time::timeout(ANSWER_WITHIN, asked).await.ok().flatten();
        answer.context("the executor did not answer; see `picket status` and `picket audit`")?
    }
}

pub struct ExecutorService {
    pub executor: Executor<Store>,
    pub links: Links,
    /// Connectors answer through it.
    pub own_handle: ExecutorHandle,
    pub jobs: JobHandle,
    pub pipelines: FeedbackRouter,
    pub shared: Shared,
    pub runtime: Handle,
    pub in_flight: usize,
    pub stopping: Option<Instant>,
}

/// Whoever asks for a kick or a ban is answered once it is ready for approval.
struct HeldReply {
    action: i64,
    since: Instant,
    reply: oneshot::Sender<Result<i64>>,
}

impl ExecutorService {
    pub fn run(mut self, mut messages: mpsc::Receiver<Message>) -> Result<()> {
        let mut clock_watch = StepWatch::start();
        self.handle_patiently(&Event::Started)?;
        let mut held_replies = Vec::new();
        while self.stopping.is_none_or(|since| self.in_flight > 0 && since.elapsed() < DRAIN_WITHIN)
        {
            let wait = if self.executor.is_busy() { TICK_EVERY } else { Duration::from_secs(3600) };
            let stop = self.shared.stop.clone();
            let next = self.runtime.block_on(async {
                tokio::select! {
                    message = messages.recv() => message,
                    () = self.shared.changed() => None,
                    () = stop.cancelled(), if self.stopping.is_none() => None,
                    () = tokio::time::sleep(wait) => None,
                }
            });
            if let Some(step) = clock_watch.check() {
                self.handle_patiently(&Event::ClockStepped(step))?;
            }
            if self.catch_up() {
                self.handle_patiently(&Event::Tick)?;
            }
            let message = next.unwrap_or(Message::Event(Event::Tick));
            self.take(message, &mut held_replies)?;
        }
        Ok(())
    }

    /// This comes before every step, so that nothing runs on a right that has ended. True if the
    /// config or the packs have changed.
    fn catch_up(&mut self) -> bool {
        if self.shared.stop.is_cancelled() {
            self.stopping.get_or_insert_with(Instant::now);
            self.executor.is_stopping = true;
        }
        let Some(InForce { config, packs, links }) = self.shared.take_change() else {
            return false;
        };
        self.links = links;
        let Some(packs) = packs else { return false };
        let mut config = Arc::unwrap_or_clone(config);
        config.policy.running = Some(loading::running(&config, &packs));
        self.executor.config = Arc::new(config);
        self.executor.awaits_packs = false;
        true
    }

    fn take(&mut self, message: Message, held_replies: &mut Vec<HeldReply>) -> Result<()> {
        match message {
            Message::Event(event) => {
                self.in_flight -=
                    usize::from(matches!(event, Event::Finished(..) | Event::Checked(..)));
                self.handle_patiently(&event)?;
                let is_ready = |held: &mut HeldReply| {
                    matches!(event, Event::Looked(action, _) if action == held.action)
                        || held.since.elapsed() >= NAME_WITHIN
                };
                for held in held_replies.extract_if(.., is_ready) {
                    let _ = held.reply.send(Ok(held.action));
                }
            }
            // A request whose caller has timed out is dropped, so that it cannot run unexpectedly
            // later.
            Message::Submit(request, reply) if !reply.is_closed() && self.stopping.is_none() => {
                let step = self.executor.submit(*request, clock::now());
                let needs_name = step.as_ref().is_ok_and(|(id, effects)| {
                    effects.iter().any(|effect| {
                        effect.action == *id
                            && matches!(effect.task, Task::Observe(Subject::Identity(_)))
                    })
                });
                match self.follow(step) {
                    Ok(action) if needs_name => {
                        held_replies.push(HeldReply { action, since: Instant::now(), reply });
                    }
                    answer => drop(reply.send(answer)),
                }
            }
            Message::Decide(answer, reply) if !reply.is_closed() && self.stopping.is_none() => {
                let step = self.executor.decide(answer, clock::now());
                let _ = reply.send(self.follow(step));
            }
            Message::Submit(..) | Message::Decide(..) => {}
        }
        Ok(())
    }

    /// An outcome must reach the audit, so this keeps trying, as on a full disk.
    fn handle_patiently(&mut self, event: &Event) -> Result<()> {
        loop {
            self.catch_up();
            let step = self.executor.handle(event.clone(), clock::now());
            match self.follow(step.map(|effects| ((), effects))) {
                Err(_) if !self.shared.stop.is_cancelled() => std::thread::sleep(RETRY_EVERY),
                result => return result,
            }
        }
    }

    fn follow<T>(&mut self, step: Result<(T, Vec<Effect>)>) -> Result<T> {
        let error = step.as_ref().err().map(|error| format!("{error:#}"));
        let before = self
            .shared
            .update_status(|status| std::mem::replace(&mut status.audit_error, error.clone()));
        if before.is_none()
            && let Some(error) = error
        {
            tracing::error!("nothing will run until the audit can be written: {error}");
        }
        let (result, effects) = step.context("the audit cannot be written, so nothing was done")?;
        for effect in effects {
            self.perform(effect);
        }
        Ok(result)
    }

    fn perform(&mut self, Effect { action, target, task }: Effect) {
        let link = self.links.get(&target).cloned();
        match task {
            Task::AwaitLine(proof) => {
                self.pipelines.send(&target, Feedback::AwaitLine { action, proof });
            }
            Task::Tell(action) => {
                self.tell(&action);
                if target == LOCAL && !action.state.is_open() {
                    self.hand_to_jobs(jobs::Message::ActionEnded(action));
                }
            }
            Task::Perform(permit) if target == LOCAL => {
                self.in_flight += 1;
                self.hand_to_jobs(jobs::Message::Permit(action, permit));
            }
            Task::Observe(about) => self.answer(
                async move { Some(Event::Looked(action, link?.look(&about).await)) },
                Event::Looked(
                    action,
                    Observation {
                        unchecked: Some("its connector broke off".into()),
                        ..Observation::default()
                    },
                ),
            ),
            Task::Check { subject, running } => {
                self.in_flight += 1;
                self.answer(
                    async move { Some(Event::Checked(action, link?.reaches(&subject, running).await)) },
                    Event::Checked(action, None),
                );
            }
            Task::Perform(permit) => {
                self.in_flight += 1;
                self.answer(
                    async move { Some(Event::Finished(action, link?.perform(permit).await)) },
                    Event::Finished(
                        action,
                        Outcome::Unknown { why: "its connector broke off".into() },
                    ),
                );
            }
        }
    }

    /// This does not wait, because the jobs' thread may be waiting for this one.
    fn hand_to_jobs(&self, message: jobs::Message) {
        let jobs = self.jobs.clone();
        self.runtime.spawn(async move { jobs.0.send(message).await.is_ok() });
    }

    /// The executor gets an answer even if the work panics.
    fn answer(&self, work: impl Future<Output = Option<Event>> + Send + 'static, otherwise: Event) {
        let work = self.runtime.spawn(work);
        let executor = self.own_handle.clone();
        self.runtime.spawn(async move {
            let event = work.await.ok().flatten().unwrap_or(otherwise);
            executor.0.send(Message::Event(event)).await.is_ok()
        });
    }

    fn tell(&self, action: &Action) {
        let Action { id, request, state, note, .. } = action;
        let told =
            format!("{}: action {id}, {}: {} ({note})", request.target, request.kind, state.name());
        tracing::info!("{}", printable(told.trim_end_matches(" ()")));
        if let Some((kind, fields)) = signal_of(action) {
            self.pipelines.send(&request.target, Feedback::Signal(Signal { kind, fields }));
        }
    }
}

/// What the packs are told of the state that an action has entered, as kind and fields.
pub fn signal_of(action: &Action) -> Option<(&'static str, Pairs)> {
    let (kind, why) = match action.state {
        State::Escalated => (ESCALATED, action.note.as_str()),
        // Its note may quote its output, which is not for packs, agents or channels.
        State::Unknown => (UNKNOWN, "A timeout, a crash or a signal came before its outcome."),
        State::Verified => (VERIFIED, ""),
        _ => return None,
    };
    let fields = [
        ("action", action.id.to_string()),
        ("kind", action.request.kind.clone()),
        ("subject", action.subject.clone()),
        ("why", why.to_owned()),
    ];
    Some((kind, fields.map(|(name, value)| (name.to_owned(), value)).into()))
}
