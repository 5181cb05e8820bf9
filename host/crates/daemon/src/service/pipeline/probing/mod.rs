//! Answers packs' questions, within their grants, and keeps the record of it.

mod lane;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use picket_config::Root;
use picket_connectors::{Connectors, for_target};
use picket_core::journal::JournalEvent;
use picket_core::probe::{Answer, Ask, CHECK_FOLDER, Probe, Question, Reply, Source};
use picket_core::redact::{Level, Redactor};
use picket_engine::packs::ActivePack;
use picket_platform::clock;
use tokio::sync::mpsc;

use self::lane::{Batch, Lane, Route};
use super::{Feedback, Pipeline, Signal};
use crate::service::probe_audit::use_of;

pub struct Prober {
    lanes: BTreeMap<LaneId, Lane>,
    /// The target's folder, as the packs were last asked to check it.
    root: Option<Root>,
    answers: mpsc::UnboundedSender<Feedback>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct LaneId {
    target: String,
    pack: String,
    probe: String,
}

/// A batch that has come back.
pub struct Answered {
    id: LaneId,
    route: Result<Route, String>,
    /// When it went out, unless its reply was known already.
    asked: Option<Instant>,
    answers: Vec<Answer>,
}

impl Answered {
    pub(super) fn bytes(&self) -> usize {
        self.answers.iter().map(Answer::bytes).sum()
    }
}

impl Prober {
    pub fn new(answers: mpsc::UnboundedSender<Feedback>) -> Self {
        Self { lanes: BTreeMap::new(), root: None, answers }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.lanes.values().filter_map(Lane::next_deadline).min()
    }
}

impl Pipeline {
    /// Call this when the packs or the config have changed.
    pub(super) fn schedule_probes(&mut self) {
        let now = Instant::now();
        let mut schedules = BTreeMap::new();
        for (target, diagnoser) in &self.intake.targets {
            let packs = self.intake.packs.active.iter();
            for active in packs.filter(|active| diagnoser.is_served_by(active)) {
                for Probe { name, every, .. } in &active.pack.probes {
                    let id = LaneId {
                        target: target.clone(),
                        pack: active.pack.name().to_owned(),
                        probe: name.clone(),
                    };
                    schedules.extend(every.map(|every| (id, Duration::from_millis(every))));
                }
            }
        }
        let lanes = &mut self.prober.lanes;
        for id in schedules.keys() {
            lanes.entry(id.clone()).or_insert_with(|| Lane::new(now));
        }
        lanes.retain(|id, lane| {
            lane.schedule(schedules.get(id).copied(), now);
            !lane.is_unused(now)
        });
    }

    /// Has the packs check the folder, if it is new to the config.
    pub(super) fn check_new_folder(&mut self, root: Option<Root>) {
        if std::mem::replace(&mut self.prober.root, root.clone()) != root && root.is_some() {
            self.signal(Signal::new(CHECK_FOLDER, []));
        }
    }

    /// Queues the new questions, and sends out those whose turn it is.
    pub(super) fn probe(&mut self) {
        let now = Instant::now();
        for (target, ask) in self.intake.asks.replace(Vec::new()).unwrap_or_default() {
            let id = LaneId { target, pack: ask.pack.clone(), probe: ask.probe.clone() };
            if !self.prober.lanes.entry(id.clone()).or_insert_with(|| Lane::new(now)).push(ask)
                && let Some((active, _)) = self.declared(&id)
            {
                active.pack.record_shed(1);
            }
        }
        let mut lanes = std::mem::take(&mut self.prober.lanes);
        for (id, lane) in &mut lanes {
            if lane.take_turn(now) {
                lane.push(Ask {
                    pack: id.pack.clone(),
                    probe: id.probe.clone(),
                    question: Question::AsDeclared,
                    tag: String::new(),
                    is_live: true,
                });
            }
            let Some(batch) = lane.start(|| self.route(id), now) else { continue };
            let in_force = self.shared.in_force.borrow();
            let connectors = in_force.links.get(&id.target).cloned();
            let work = perform(id.clone(), batch, connectors, in_force.config.redactor.clone());
            let answers = self.prober.answers.clone();
            // Sending fails only if the daemon is stopping.
            self.context
                .runtime
                .spawn(async move { answers.send(Feedback::Answers(work.await.into())).is_ok() });
        }
        self.prober.lanes = lanes;
    }

    pub(super) fn take_answers(&mut self, Answered { id, route, asked, mut answers }: Answered) {
        let now = clock::now();
        self.audit(&id, &answers);
        // A right that was taken away meanwhile must not bring one last answer.
        if route.is_ok() && self.route(&id) != route {
            for answer in &mut answers {
                answer.reply = Reply::unavailable("the probe or its grant has changed");
            }
        }
        let Some(lane) = self.prober.lanes.get_mut(&id) else { return };
        if lane.finish(&answers, route.ok().zip(asked), Instant::now()) {
            let redactor = &self.shared.config().redactor;
            let answers = answers.iter().map(|answer| with_masked_ask(answer, redactor)).collect();
            self.journal(JournalEvent::Answers { answers }, now);
        }
        self.intake.answer(&id.target, answers, now);
    }

    fn audit(&mut self, id: &LaneId, answers: &[Answer]) {
        let redactor = &self.shared.config().redactor;
        let declared = self
            .declared(id)
            .map(|(active, probe)| active.shown_source(probe, Some(&id.target)).in_words());
        let declared = declared.unwrap_or_default();
        let uses = answers.iter().map(|answer| use_of(&id.target, answer, &declared, redactor));
        self.intake.changes.probe_uses.extend(uses);
    }

    fn declared(&self, id: &LaneId) -> Option<(&ActivePack, &Probe)> {
        let diagnoser = self.intake.targets.get(&id.target)?;
        let mut packs = self.intake.packs.active.iter();
        let active =
            packs.find(|active| active.pack.name() == id.pack && diagnoser.is_served_by(active))?;
        Some((active, active.pack.probe(&id.probe)?))
    }

    fn route(&self, id: &LaneId) -> Result<Route, String> {
        let (active, probe) = self.declared(id).ok_or("the pack no longer has this probe")?;
        if !active.may_ask(&probe.name) {
            return Err("it is not granted; `picket doctor` says how to grant it".to_owned());
        }
        match active.source_to_ask(probe, &id.target) {
            Source::Files => {
                let root = self.prober.root.as_ref().ok_or("the target has no `root`")?;
                Ok(Route::Files(root.clone()))
            }
            other => Ok(Route::Other(other)),
        }
    }
}

async fn perform(
    id: LaneId,
    Batch { asks, route, known }: Batch,
    connectors: Option<Arc<Connectors>>,
    redactor: Redactor,
) -> Answered {
    let asked = (known.is_none() && connectors.is_some()).then(Instant::now);
    let replies = match (known, &route, connectors) {
        (None, Ok(Route::Files(root)), Some(connectors)) => {
            let questions: Vec<Question> = asks.iter().map(|ask| ask.question.clone()).collect();
            connectors.read_files(root, &questions, &redactor).await
        }
        (None, Ok(Route::Other(source)), Some(connectors)) => {
            vec![connectors.ask_probe(source, &redactor).await; asks.len()]
        }
        (known, ..) => {
            vec![known.unwrap_or_else(|| Reply::unavailable("the target has gone")); asks.len()]
        }
    };
    let answer = |(ask, reply): (Ask, Reply)| Answer {
        ask,
        reply: Reply { why: for_target(&reply.why, &id.target), ..reply },
    };
    let answers = asks.into_iter().zip(replies).map(answer).collect();
    Answered { id, route, asked, answers }
}

/// A pack sees lines as they were written, so it can put a secret in a tag or a path.
fn with_masked_ask(answer: &Answer, redactor: &Redactor) -> Answer {
    let mut answer = answer.clone();
    let path = match &mut answer.ask.question {
        Question::AsDeclared => None,
        Question::List { path, .. } | Question::Stat { path } | Question::Read { path, .. } => {
            Some(path)
        }
    };
    for text in path.into_iter().chain([&mut answer.ask.tag, &mut answer.reply.why]) {
        *text = redactor.redact(text, Level::Configured);
    }
    answer
}
