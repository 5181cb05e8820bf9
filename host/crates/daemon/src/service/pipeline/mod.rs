//! Diagnoses what one target gives, and hands the results to the committer.
//!
//! Each target has a pipeline of its own, with its own queue. It waits as a Tokio task, and takes
//! turns on the workers' threads, so neither a flood nor a slow pack holds up another target.

mod intake;
mod members;
mod outages;
mod probing;
mod pulse;
mod reading;
mod saving;
mod set;
mod sources;
mod turns;
mod workers;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use picket_config::{Retention, SourceId};
use picket_core::finding::Proof;
use picket_core::incident::Overrun;
use picket_core::journal::JournalEvent;
use picket_core::lines::StreamName;
use picket_core::time::{MINUTE, Millis};
use picket_core::timeline::{Change, Sample};
use picket_engine::contract::types::Pairs;
use picket_engine::diagnosis::{Diagnoser, Stream};
use picket_engine::packs::PackSet;
use picket_platform::clock;
use picket_sources::Checkpoint;
use picket_store::Outage;
use tokio::sync::{mpsc, oneshot};

use self::intake::OVERRAN;
pub use self::intake::{Intake, PhaseChange};
use self::probing::{Answered, Prober};
pub use self::pulse::Pulse;
use self::pulse::{Disturbances, LONG_STALL, STALL};
pub use self::reading::SiftedUpdate;
use self::saving::{RecentKeys, Unsaved};
use self::set::Context;
pub use self::set::{FeedbackRouter, Pipelines};
use self::sources::Source;
use super::Shared;
use super::executor::{ESCALATED, UNKNOWN, VERIFIED};

/// After Picket's own start, the logs and the packs have this long to show that a server is back.
const CATCH_UP: Duration = Duration::from_secs(30);
/// A stop that has lasted this long is told even while its target's logs are still being read.
const LONGEST_DOUBT: Millis = 10 * MINUTE;

pub type Checkpoints = HashMap<SourceId, Checkpoint>;

pub enum Message {
    Source(Arc<SourceId>, Box<SiftedUpdate>),
    /// Asks the pipeline to take up the config in force, and to say where each source should carry
    /// on. The followers of any sources that this removes have stopped.
    Configure(oneshot::Sender<Checkpoints>),
    Signal(Signal),
    /// A connector has gone down, with the fields of the signal that says so.
    ConnectorDown {
        outage: Outage,
        fields: Pairs,
    },
    /// A connector has answered for the first time, or for the first time since it went down.
    ConnectorUp(Outage),
    /// What a connector has seen that belongs on the timeline.
    Observed {
        samples: Vec<Sample>,
        change: Option<Change>,
    },
}

/// From the executor, from probes and from the committer.
pub enum Feedback {
    /// It is sent before its action is, so it is known before any line that the action causes.
    AwaitLine {
        action: i64,
        proof: Proof,
    },
    Signal(Signal),
    Answers(Box<Answered>),
    /// The committer does not send another until it has had the next batch that says so.
    Overrun {
        overrun: Overrun,
        /// How many of the target's phases had been committed by then.
        phases: u64,
    },
    /// Both times are by the retention clock.
    Prune {
        lines_came_before: Millis,
        now: Millis,
    },
}

/// Something other than a line, for the packs to judge.
pub struct Signal {
    pub kind: &'static str,
    pub fields: Pairs,
}

impl Signal {
    pub fn new(
        kind: &'static str,
        fields: impl IntoIterator<Item = (&'static str, String)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { kind, fields }
    }
}

struct Pipeline {
    target: String,
    context: Arc<Context>,
    shared: Shared,
    messages: mpsc::Receiver<Message>,
    feedback: mpsc::UnboundedReceiver<Feedback>,
    /// It has only this target, and that only once it has been configured.
    intake: Intake,
    prober: Prober,
    sources: BTreeMap<SourceId, Source>,
    retention: Retention,
    /// The signals that came before it was first configured. None after that.
    early: Option<Vec<Message>>,
    /// What the packs have been told is down.
    outages: BTreeSet<Outage>,
    unsaved: Unsaved,
    recent_keys: RecentKeys,
    phases_sent: u64,
    /// Those that it has taken into account.
    disturbances: Disturbances,
    /// Since its last tick.
    has_clock_stepped: bool,
    /// Whoever waits for it to take up a new config.
    configuring: Option<oneshot::Sender<Checkpoints>>,
}

impl Pipeline {
    fn new(
        target: &str,
        context: Arc<Context>,
        messages: mpsc::Receiver<Message>,
        outages: BTreeSet<Outage>,
    ) -> Self {
        let (to_feedback, feedback) = context.feedback.open(target);
        let shared = context.shared.clone();
        let mut intake = Intake::new(context.no_packs.clone(), context.keys.clone());
        intake.asks = Some(Vec::new());
        Self {
            target: target.to_owned(),
            messages,
            feedback,
            intake,
            prober: Prober::new(to_feedback),
            sources: BTreeMap::new(),
            retention: shared.config().retention,
            early: Some(Vec::new()),
            outages,
            unsaved: Unsaved::default(),
            recent_keys: RecentKeys::default(),
            phases_sent: 0,
            disturbances: context.pulse.look(),
            has_clock_stepped: false,
            configuring: None,
            shared,
            context,
        }
    }

    fn diagnoser(&self) -> Option<&Diagnoser> {
        self.intake.targets.get(&self.target)
    }

    fn diagnoser_mut(&mut self) -> Option<&mut Diagnoser> {
        self.intake.targets.get_mut(&self.target)
    }

    fn stream(&self, source: &str) -> Option<&Stream> {
        self.diagnoser()?.stream(&StreamName::file(source))
    }

    /// Takes up new packs and all the feedback, which must precede later lines.
    fn catch_up(&mut self, mut feedback: Option<Feedback>) {
        self.notice_disturbances();
        if self.shared.has_changed() {
            self.take_up_packs();
        }
        while let Some(next) = feedback.take().or_else(|| self.feedback.try_recv().ok()) {
            match next {
                Feedback::AwaitLine { action, proof } => {
                    self.intake.proofs.await_line(action, self.target.clone(), proof, clock::now());
                }
                Feedback::Signal(signal) => self.signal(signal),
                Feedback::Answers(answered) => self.take_answers(*answered),
                Feedback::Overrun { overrun, phases } => self.judge_overrun(overrun, phases),
                Feedback::Prune { lines_came_before, now } => {
                    let pruned = self.diagnoser_mut().map(|all| all.prune(lines_came_before, now));
                    self.note_moved(pruned.unwrap_or_default());
                }
            }
        }
    }

    fn take_up_packs(&mut self) {
        let is_new = |packs: &Arc<PackSet>| !Arc::ptr_eq(packs, &self.intake.packs);
        if let Some(packs) = self.shared.packs().filter(is_new) {
            self.intake.change_packs(packs);
            self.schedule_probes();
        }
    }

    fn handle(&mut self, message: Message) {
        self.catch_up(None);
        match message {
            Message::Source(id, update) => self.read_with_members(id, *update),
            Message::Signal(signal) => self.signal(signal),
            Message::ConnectorDown { .. } | Message::ConnectorUp(_) if self.early.is_some() => {
                self.early.get_or_insert_default().push(message);
            }
            Message::ConnectorDown { outage, fields } => self.begin_outage(outage, fields),
            Message::ConnectorUp(outage) => self.end_outage(outage),
            Message::Observed { samples, change } => {
                self.intake.changes.samples.extend(samples);
                self.intake.changes.timeline.extend(change);
            }
            Message::Configure(reply) => {
                self.wind_up_what_has_left(&self.shared.config());
                self.configuring = Some(reply);
            }
        }
    }

    fn signal(&mut self, signal: Signal) {
        if let Some(early) = &mut self.early {
            early.push(Message::Signal(signal));
        } else if self.diagnoser().is_some() {
            let Signal { kind, fields } = signal;
            let now = clock::now();
            // A replay has actions of its own to tell of.
            if !matches!(kind, ESCALATED | UNKNOWN | VERIFIED) {
                self.journal(
                    JournalEvent::Signal { kind: kind.to_owned(), fields: fields.clone() },
                    now,
                );
            }
            self.intake.signal(&self.target, kind, fields, now);
        }
    }

    fn journal(&mut self, what: JournalEvent, now: Millis) {
        if self.retention.keeps_lines() {
            self.intake.changes.journal.push((self.target.clone(), now, what));
        }
    }

    fn judge_overrun(&mut self, overrun: Overrun, phases_committed: u64) {
        self.unsaved.answers_overrun = true;
        let has_newer_phase = self.phases_sent + self.intake.phases.len() as u64 > phases_committed;
        let is_behind = |id: &SourceId| {
            self.stream(&id.name).is_some_and(|stream| stream.is_behind() && !stream.is_cut_off())
        };
        let may_have_come_back = self.early.is_some()
            || self.context.started.elapsed() < CATCH_UP
            || has_newer_phase
            || overrun.length < LONGEST_DOUBT && self.sources.keys().any(is_behind);
        if !may_have_come_back {
            let now = clock::now();
            let fields = self.intake.tell_of_overrun(overrun, now);
            self.journal(JournalEvent::Signal { kind: OVERRAN.to_owned(), fields }, now);
        }
    }

    fn notice_disturbances(&mut self) {
        let latest = self.context.pulse.look();
        let known = std::mem::replace(&mut self.disturbances, latest);
        self.has_clock_stepped |= latest.clock_steps != known.clock_steps;
        let Some(diagnoser) = self.diagnoser_mut() else { return };
        if latest.clock_steps != known.clock_steps {
            diagnoser.note_clock_step(clock::now());
        }
        if latest.stall_ended != known.stall_ended {
            diagnoser.note_stall(latest.stall_ended);
        }
        if latest.long_stalls != known.long_stalls {
            diagnoser.note_gap();
        }
    }

    /// `due` is when it should have had this turn.
    fn tick(&mut self, due: Instant) {
        self.notice_disturbances();
        self.report_failing_sources();
        let now = clock::now();
        let late = due.elapsed().as_millis() as Millis;
        let packs = self.intake.packs.clone();
        // A deadline far ahead may mean that the clock was set back.
        let has_stepped = std::mem::take(&mut self.has_clock_stepped);
        let Some(diagnoser) = self.diagnoser_mut() else { return };
        if late >= STALL {
            diagnoser.note_stall(now);
        }
        if late >= LONG_STALL {
            diagnoser.note_gap();
        }
        if diagnoser.next_deadline(&packs).is_some_and(|deadline| deadline <= now || has_stepped) {
            let waiting = diagnoser.waiting_streams();
            self.note_moved(waiting);
            if self.intake.tick(&self.target, now) {
                self.journal(JournalEvent::Alive, now);
            }
        }
    }

    fn note_moved(&mut self, streams: Vec<StreamName>) {
        let id = |name: StreamName| {
            Arc::new(SourceId { target: self.target.clone(), name: name.source })
        };
        self.unsaved.moved.extend(streams.into_iter().map(id));
    }

    /// When it next has something to do unasked.
    fn next_deadline(&self) -> Option<Instant> {
        let wait =
            self.intake.next_deadline().map(|deadline| deadline.saturating_sub(clock::now()));
        let diagnosis =
            wait.and_then(|wait| Instant::now().checked_add(Duration::from_millis(wait)));
        [diagnosis, self.prober.next_deadline(), self.next_look_at_failing_sources()]
            .into_iter()
            .flatten()
            .min()
    }
}
