//! The daemon's intake and executor on a simulated clock.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use picket_config::Config;
use picket_core::lines::{Arrival, Block, StreamName};
use picket_core::time::Millis;
use picket_engine::diagnosis::{Diagnoser, SiftedBlock};
use picket_engine::packs::PackSet;
use picket_engine::templates::FallbackKeys;
use picket_executor::{Effect, Event, Executor, Task, task_sync_point};
use picket_store::Store;

use super::cursor::JournalCursor;
use super::stage;
use crate::service::{Intake, PhaseChange, signal_of};

pub struct Simulation<'a> {
    pub(super) intake: Intake,
    pub(super) executor: Executor<Store>,
    pub(super) cursor: JournalCursor<'a>,
    pub(super) now: Millis,
    /// False while no time passes for the packs, as before a daemon has opened its logs.
    pub(super) is_reading: bool,
    executor_due: Option<Millis>,
    effects: VecDeque<Effect>,
    /// How often it has been told what a server would have answered.
    pub assumed: u64,
    /// Proposals that never reached the executor, as too many came at once.
    pub shed: u64,
}

impl Simulation<'_> {
    pub fn new(packs: PackSet, config: &Config) -> Result<Self> {
        let mut intake = Intake::new(Arc::new(packs), FallbackKeys::default());
        for target in &config.targets {
            let mut diagnoser = Diagnoser::live(&target.name, None);
            diagnoser.wanted_packs.clone_from(&target.packs);
            intake.targets.insert(target.name.clone(), diagnoser);
        }
        Ok(Self {
            intake,
            executor: stage::executor(config)?,
            cursor: JournalCursor::default(),
            now: 0,
            is_reading: true,
            executor_due: None,
            effects: VecDeque::new(),
            assumed: 0,
            shed: 0,
        })
    }

    /// It holds the incidents and the actions.
    pub fn store(&mut self) -> &Store {
        &mut self.executor.store
    }

    pub fn packs(&self) -> &PackSet {
        &self.intake.packs
    }

    /// Lets time pass, stopping wherever a wait runs out.
    pub(super) fn advance(&mut self, to: Millis) -> Result<()> {
        loop {
            let reading_due = self.is_reading.then(|| self.intake.next_deadline()).flatten();
            let due = reading_due.into_iter().chain(self.executor_due).min();
            let Some(due) = due.filter(|due| *due <= to) else { break };
            self.now = self.now.max(due);
            if reading_due == Some(due) {
                for target in self.intake.due(self.now) {
                    self.intake.tick(&target, self.now);
                }
            } else {
                self.tell(Event::Tick)?;
            }
            self.settle()?;
        }
        self.now = self.now.max(to);
        Ok(())
    }

    pub(super) fn read(
        &mut self,
        target: &str,
        name: &StreamName,
        block: Block,
        arrival: Arrival,
    ) -> Result<()> {
        for event in self.intake.events_in(target, &block.text, arrival, self.now) {
            self.tell(event)?;
        }
        let block = SiftedBlock::new(block, arrival.format, self.intake.packs.matcher.clone());
        self.intake.read(target, name, block, arrival, self.now);
        self.settle()
    }

    /// Decides the last lines, which would otherwise wait for more to come.
    pub fn flush(&mut self) -> Result<()> {
        for target in Vec::from_iter(self.intake.targets.keys().cloned()) {
            for name in self.intake.targets[&target].stream_names() {
                self.intake.flush(&target, &name, self.now);
            }
        }
        self.settle()
    }

    /// Lets the actions that are open come to their ends, with no more input.
    pub(super) fn run_out(&mut self) -> Result<()> {
        self.is_reading = false;
        while let Some(due) = self.executor_due {
            self.advance(due)?;
        }
        Ok(())
    }

    pub(super) fn tell(&mut self, event: Event) -> Result<()> {
        let effects = self.executor.handle(event, self.now)?;
        self.take(effects)
    }

    /// Call this after every step of the executor.
    pub(super) fn take(&mut self, effects: Vec<Effect>) -> Result<()> {
        self.effects.extend(effects);
        self.executor_due = self.executor.next_due(self.now)?;
        Ok(())
    }

    /// Follows findings to actions, and those to any further findings, until all is quiet.
    pub(super) fn settle(&mut self) -> Result<()> {
        loop {
            self.commit()?;
            let Some(effect) = self.effects.pop_front() else { return Ok(()) };
            self.perform(effect)?;
        }
    }

    fn commit(&mut self) -> Result<()> {
        let changes = &mut self.intake.changes;
        if changes.findings.is_empty() && changes.shadowed.is_empty() {
            return Ok(());
        }
        let mut changes = std::mem::take(changes);
        for event in
            std::mem::take(&mut self.intake.phases).into_iter().filter_map(PhaseChange::event)
        {
            self.tell(event)?;
        }
        let store = &mut self.executor.store;
        // The packs hear of an overrun only from the journal, since a made-up pace could cause one.
        for overrun in store.review(&|_| false, self.now)? {
            changes.findings.note_overrun(&overrun.target);
        }
        // Sightings are dropped, as they only lead to clusters and to the model.
        changes.sightings = Default::default();
        let (proposals, shed) = stage::hand_over(store, &changes, self.now)?;
        self.shed += shed;
        for (request, repeats) in proposals {
            if let Some(request) = self.cursor.hold(request, repeats)? {
                let effects = self.executor.propose(request, repeats, self.now)?;
                self.take(effects)?;
            }
        }
        Ok(())
    }

    fn perform(&mut self, effect: Effect) -> Result<()> {
        match &effect.task {
            Task::AwaitLine(proof) => {
                self.intake.proofs.await_line(effect.action, effect.target, proof.clone(), self.now)
            }
            Task::Tell(action) => {
                if let Some((kind, fields)) = signal_of(action) {
                    self.intake.signal(&effect.target, kind, fields, self.now);
                }
            }
            task => {
                let action = self.executor.store.story(effect.action)?.action;
                let sync_point =
                    task_sync_point(&action, task, self.now).expect("a connector answers it");
                if !self.cursor.will_answer(&sync_point, effect.action)? {
                    self.assumed += 1;
                    for answer in stage::assumed_answers(&effect) {
                        self.tell(answer)?;
                    }
                }
            }
        }
        Ok(())
    }
}
