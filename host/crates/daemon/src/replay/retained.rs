//! Plays a daemon's retained input.

use anyhow::Result;
use picket_core::action::ApprovalAnswer;
use picket_core::journal::JournalEvent;
use picket_core::lines;
use picket_core::lines::StreamName;
use picket_core::principal::{Principal, Via};
use picket_executor::Event;
use picket_store::{Input, Recorded, Recording};

use super::{Played, Simulation, Timing};
use crate::service::Proofs;

/// It ends with the last entry, since nothing says that the daemon was up for longer.
pub fn play_retained<'a>(
    recording: &'a Recording,
    simulations: &mut [Simulation<'a>],
) -> Result<Played> {
    play_retained_while(recording, simulations, || true)
}

/// The rest is passed over once `goes_on` says no.
pub fn play_retained_while<'a>(
    recording: &'a Recording,
    simulations: &mut [Simulation<'a>],
    mut goes_on: impl FnMut() -> bool,
) -> Result<Played> {
    let mut played = Played::new(Timing::Recorded, 0);
    for simulation in simulations.iter_mut() {
        simulation.cursor.recording = Some(recording);
    }
    recording.for_each(|recorded| {
        if !goes_on() {
            return Ok(());
        }
        if let Input::Lines { block, .. } = &recorded.input {
            played.lines += lines::count(&block.text);
        }
        if played.start == 0 && !recorded.target.is_empty() {
            played.start = recorded.time;
        }
        played.end = recorded.time;
        simulations.iter_mut().try_for_each(|simulation| simulation.play(recorded))
    })?;
    Ok(played)
}

impl Simulation<'_> {
    fn play(&mut self, Recorded { position, time, target, input }: &Recorded) -> Result<()> {
        self.cursor.position = *position;
        match input {
            // No wait runs out while the daemon is down.
            Input::Other(JournalEvent::Started) => {
                self.now = *time;
                self.is_reading = false;
            }
            _ => self.advance(*time)?,
        }
        match input {
            Input::Lines { source, block, arrival } => {
                self.is_reading = true;
                self.read(target, &StreamName::file(source), block.clone(), *arrival)
            }
            Input::Other(what) => {
                self.happen(target, what.clone())?;
                self.settle()
            }
        }
    }

    fn happen(&mut self, target: &str, what: JournalEvent) -> Result<()> {
        let now = self.now;
        let cursor = &mut self.cursor;
        let event = match what {
            JournalEvent::Following { sources, afresh } => {
                return self.follow(target, &sources, afresh);
            }
            JournalEvent::Signal { kind, fields } => {
                self.is_reading = true;
                self.intake.signal(target, &kind, fields, now);
                None
            }
            JournalEvent::Answers { answers } => {
                self.is_reading = true;
                self.intake.answer(target, answers, now);
                None
            }
            JournalEvent::Alive | JournalEvent::Asked { .. } => None,
            JournalEvent::Started => {
                self.executor.is_stopping = false;
                self.intake.proofs = Proofs::default();
                Some(Event::Started)
            }
            JournalEvent::Stopping => {
                self.executor.is_stopping = true;
                None
            }
            JournalEvent::Took { .. } => {
                let Some((request, repeats)) = cursor.release() else { return Ok(()) };
                let effects = self.executor.propose(request, repeats, now)?;
                return self.take(effects);
            }
            JournalEvent::Submitted { request } => {
                let (_, effects) = self.executor.submit(*request, now)?;
                return self.take(effects);
            }
            JournalEvent::Decided { fingerprint, approved, by } => {
                return self.decide(&fingerprint, approved, by);
            }
            JournalEvent::Looked { action, seen } => {
                cursor.awaiting(action).map(|id| Event::Looked(id, seen))
            }
            JournalEvent::Finished { action, outcome } => {
                cursor.awaiting(action).map(|id| Event::Finished(id, outcome))
            }
            JournalEvent::Checked { action, reached } => {
                cursor.awaiting(action).map(|id| Event::Checked(id, reached))
            }
            JournalEvent::ServerUp { running } => Some(Event::ServerUp(target.to_owned(), running)),
        };
        event.map_or(Ok(()), |event| self.tell(event))
    }

    /// A person's answer holds for the same request, if that waits here too.
    fn decide(&mut self, fingerprint: &str, approved: bool, by: Option<Principal>) -> Result<()> {
        let mut pending = self.executor.store.pending()?.into_iter();
        let Some(action) = pending.rfind(|action| action.request.fingerprint() == fingerprint)
        else {
            return Ok(());
        };
        // Their rights were checked when they answered.
        let by = by.unwrap_or(Principal::operator(Via::Unknown));
        let answer = ApprovalAnswer { by, ..ApprovalAnswer::of_operator(action.id, approved) };
        let (_, effects) = self.executor.decide(answer, self.now)?;
        self.take(effects)
    }

    fn follow(&mut self, target: &str, sources: &[String], afresh: bool) -> Result<()> {
        self.is_reading = true;
        let wanted: Vec<StreamName> = sources.iter().map(StreamName::file).collect();
        let open = self.intake.targets[target].stream_names();
        for name in open.iter().filter(|name| !wanted.contains(name)) {
            self.intake.flush(target, name, self.now);
        }
        let diagnoser = self.intake.targets.get_mut(target).expect("only its input is played");
        for name in open.iter().filter(|name| !wanted.contains(name)) {
            diagnoser.remove(name);
        }
        if afresh {
            diagnoser.note_gap();
        }
        for name in wanted.into_iter().filter(|name| afresh || !open.contains(name)) {
            let stream = diagnoser.stream(&name).cloned().unwrap_or_default();
            diagnoser.restore(name, stream);
        }
        Ok(())
    }
}
