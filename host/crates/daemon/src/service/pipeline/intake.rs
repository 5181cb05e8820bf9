//! From what the targets give to the changes to save. It is told the time and does no I/O, so a
//! replay goes through it too.

use std::collections::BTreeMap;
use std::sync::Arc;

use picket_core::incident::Overrun;
use picket_core::lines::{Arrival, StreamName, Written};
use picket_core::probe::{Answer, Ask};
use picket_core::report::{Phase, Report};
use picket_core::text::{length_in_words, length_of_time, printable};
use picket_core::time::{MINUTE, Millis};
use picket_engine::contract::types::Pairs;
use picket_engine::diagnosis::{
    Diagnoser, FaultReport, Judgement, Outcome, PlacedReport, SiftedBlock, in_order,
};
use picket_engine::packs::PackSet;
use picket_engine::templates::FallbackKeys;
use picket_executor::Event;
use picket_store::Changes;

use crate::service::executor::ESCALATED;
use crate::service::proofs::Proofs;

pub const OVERRAN: &str = "stop-overran";

pub struct Intake {
    pub packs: Arc<PackSet>,
    pub targets: BTreeMap<String, Diagnoser>,
    pub proofs: Proofs,
    keys: FallbackKeys,
    pub changes: Changes,
    /// How many records have been too large or too deep to unwrap.
    pub refused_records: u64,
    /// The executor must hear of these before the proposals in `changes`.
    pub phases: Vec<PhaseChange>,
    /// Packs' questions, with their targets. None if nothing will answer them, as in a replay.
    pub asks: Option<Vec<(String, Ask)>>,
}

pub struct PhaseChange {
    pub target: String,
    pub phase: Phase,
}

impl PhaseChange {
    pub fn event(self) -> Option<Event> {
        (self.phase == Phase::Starting).then_some(Event::ServerStarting(self.target))
    }
}

impl Intake {
    pub fn new(packs: Arc<PackSet>, keys: FallbackKeys) -> Self {
        Self {
            packs,
            targets: BTreeMap::new(),
            proofs: Proofs::default(),
            keys,
            changes: Changes::default(),
            refused_records: 0,
            phases: Vec::new(),
            asks: None,
        }
    }

    pub fn change_packs(&mut self, packs: Arc<PackSet>) {
        for diagnoser in self.targets.values_mut() {
            diagnoser.note_change_of_packs(&self.packs, &packs);
        }
        self.packs = packs;
    }

    /// What lines say of the executor's actions. It must hear this before any proposal that they
    /// lead to.
    pub fn events_in(
        &mut self,
        target: &str,
        lines: &str,
        arrival: Arrival,
        now: Millis,
    ) -> Vec<Event> {
        let proved = if arrival.written.is_live() {
            self.proofs.met_by(target, lines, arrival.format, now)
        } else {
            Vec::new()
        };
        proved.into_iter().map(Event::Proved).collect()
    }

    pub fn read(
        &mut self,
        target: &str,
        name: &StreamName,
        block: SiftedBlock,
        arrival: Arrival,
        now: Millis,
    ) {
        self.diagnose(target, now, |diagnoser, packs| {
            diagnoser.feed_sifted(packs, name, block, arrival, now)
        });
    }

    pub fn signal(&mut self, target: &str, kind: &str, fields: Pairs, now: Millis) {
        self.diagnose(target, now, |diagnoser, packs| {
            let mut outcome = diagnoser.signal(packs, kind, fields, now);
            for finding in &mut outcome.findings {
                finding.already_told = kind == ESCALATED;
            }
            outcome
        });
    }

    pub fn answer(&mut self, target: &str, answers: Vec<Answer>, now: Millis) {
        self.diagnose(target, now, |diagnoser, packs| diagnoser.answer(packs, answers, now));
    }

    /// Gives the fields of the signal.
    pub fn tell_of_overrun(&mut self, overrun: Overrun, now: Millis) -> Pairs {
        let fields = [
            ("phase", overrun.phase.name().to_owned()),
            ("note", overrun.note),
            ("length", length_in_words(overrun.length - overrun.length % MINUTE)),
        ];
        let fields: Pairs = fields.map(|(name, value)| (name.to_owned(), value)).into();
        self.signal(&overrun.target, OVERRAN, fields.clone(), now);
        self.changes.findings.note_overrun(&overrun.target);
        fields
    }

    pub fn flush(&mut self, target: &str, name: &StreamName, now: Millis) {
        self.diagnose(target, now, |diagnoser, packs| diagnoser.flush(packs, name, now));
    }

    pub fn work_in_slow_lane(&mut self, target: &str, now: Millis) {
        self.diagnose(target, now, |diagnoser, packs| diagnoser.work_in_slow_lane(packs, now));
    }

    /// True if it found something.
    pub fn tick(&mut self, target: &str, now: Millis) -> bool {
        self.diagnose(target, now, |diagnoser, packs| diagnoser.tick(packs, now))
    }

    /// The targets that want a tick by then.
    pub fn due(&self, time: Millis) -> Vec<String> {
        let is_due = |diagnoser: &Diagnoser| {
            diagnoser.next_deadline(&self.packs).is_some_and(|deadline| deadline <= time)
        };
        self.targets
            .iter()
            .filter(|(_, diagnoser)| is_due(diagnoser))
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn next_deadline(&self) -> Option<Millis> {
        self.targets.values().filter_map(|diagnoser| diagnoser.next_deadline(&self.packs)).min()
    }

    fn diagnose(
        &mut self,
        target: &str,
        now: Millis,
        step: impl FnOnce(&mut Diagnoser, &PackSet) -> Outcome,
    ) -> bool {
        let Some(diagnoser) = self.targets.get_mut(target) else { return false };
        let Outcome { findings, reports, shadowed, faults, too_slow, asks, refused, .. } =
            step(diagnoser, &self.packs);
        self.refused_records += refused;
        if let Some(all) = &mut self.asks {
            all.extend(asks.into_iter().map(|ask| (target.to_owned(), ask)));
        }
        let found = !(findings.is_empty() && reports.is_empty());
        for judgement in in_order(findings, reports) {
            match judgement {
                Judgement::Finding(mut finding) => {
                    // A made-up pace can hold a hit for far longer than the daemon would have.
                    if diagnoser.is_paced && finding.written.is_live() {
                        finding.written = Written::Live(now);
                    }
                    self.keys.assign(&mut finding, &self.packs, &mut self.changes.templates);
                    self.changes.proposals.add(target, &finding, now);
                    self.changes.sightings.add(target, &finding, now);
                    self.changes.findings.add(target, finding, now);
                }
                Judgement::Report(PlacedReport { report, pack, line, .. }) => {
                    if let Report::Phase { phase, .. } = report {
                        self.phases.push(PhaseChange { target: target.to_owned(), phase });
                    }
                    self.changes.findings.report(target, pack, report, line > 0);
                }
            }
        }
        for fault in faults {
            self.tell_of(target, &fault, now);
        }
        for pack in too_slow {
            tracing::warn!("{target}: pack `{pack}` is too slow, and runs behind the others");
            self.signal(target, "pack-slow", vec![("pack".to_owned(), pack)], now);
        }
        for finding in shadowed {
            self.changes.shadowed.add(target, finding, now);
        }
        found
    }

    fn tell_of(&mut self, target: &str, report: &FaultReport, now: Millis) {
        tracing::warn!("{target}: {}", printable(&report.to_string()));
        let Some(length) = report.quarantine else { return };
        let fields = [
            ("pack", report.pack.clone()),
            ("fault", report.fault.to_string()),
            ("retry", length_of_time(length)),
        ];
        let fields = fields.map(|(name, value)| (name.to_owned(), value));
        self.signal(target, "pack-quarantined", fields.into(), now);
    }
}
