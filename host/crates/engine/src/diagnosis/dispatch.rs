//! Shows events to packs, and contains their faults.

mod call;
mod slow_work;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use picket_core::finding::Finding;
use picket_core::lines::{StreamName, Written};
use picket_core::probe::{self, Answer, Ask};
use picket_core::text::length_of_time;
use picket_core::time::Millis;

pub use self::call::Call;
use self::call::{Called, ask_where_unseen_counted, has_long_line};
use super::slow_lane::Account;
use super::{Hidden, PlacedReport};
use crate::contract::types::{Batch, Event, Hit, Signal, WakeUp};
use crate::packs::{ActivePack, Origin};
use crate::sandbox::{CallContext, DueWake, Entry, Fault, PackState, Wrapping};

pub const MAX_BATCH_EVENTS: usize = 256;
/// Answers are sent on once they hold this much.
const MAX_ANSWER_BYTES: usize = 4 << 20;

/// What a step of diagnosis gave.
#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// Those of packs in shadow. They are only ever recorded.
    pub shadowed: Vec<Finding>,
    /// Recoveries and phases. Each pack's are in order.
    pub reports: Vec<PlacedReport>,
    /// Whoever can should answer these, through `Diagnoser::answer`.
    pub asks: Vec<Ask>,
    pub hidden: Vec<Hidden>,
    pub faults: Vec<FaultReport>,
    /// The packs that have fallen so far behind in the slow lane that the owner should be told.
    pub too_slow: Vec<String>,
    /// How many records were too large or too deep to unwrap, and were read as plain text.
    pub refused: u64,
    /// How many were unwrapped, but had a line of their message cut.
    pub cut: u64,
}

impl Outcome {
    pub(super) fn report(&mut self, finding: Finding, in_shadow: bool) {
        if in_shadow { &mut self.shadowed } else { &mut self.findings }.push(finding);
    }

    /// For findings that no line led to, which are not merged.
    fn report_enabled(&mut self, findings: Vec<Finding>, active: &ActivePack, target: &str) {
        for finding in findings {
            if !active.is_disabled(&finding.rule, target) {
                self.report(finding, active.shadow);
            }
        }
    }
}

pub struct FaultReport {
    pub pack: String,
    pub fault: Fault,
    /// The source and number of the line that set it off, if one did.
    pub place: Option<(String, u64)>,
    /// The length of the quarantine that it began, if it began one.
    pub quarantine: Option<Millis>,
}

impl std::fmt::Display for FaultReport {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "pack `{}` {}", self.pack, self.fault)?;
        if let Some((source, line)) = &self.place {
            write!(f, ", on line {line} of {source}")?;
        }
        match self.quarantine.map(length_of_time) {
            Some(length) => write!(f, "; after repeated faults it is quarantined for {length}"),
            None => write!(f, "; it was restarted"),
        }
    }
}

/// A hit, with how its time is known.
#[derive(Clone)]
pub struct TimedHit {
    pub hit: Hit,
    pub written: Written,
    pub wrapping: Option<Arc<Wrapping>>,
}

impl TimedHit {
    /// This matters only to a pack that can act, and others' batches need not be split by it.
    fn is_doubtful_for(&self, active: &ActivePack) -> bool {
        active.pack.can_act && self.wrapping.as_ref().is_some_and(|wrapping| !wrapping.is_sure)
    }
}

/// Calls packs on behalf of one target, and holds their state for it.
pub struct Dispatcher {
    target: String,
    durable: bool,
    /// State is kept by the pack's name, so that it outlasts the pack's versions.
    states: HashMap<String, PackState>,
    /// The time that each pack has spent, in the order of their turns in the slow lane. None if
    /// every pack is waited for.
    accounts: Option<Vec<Account>>,
}

impl Dispatcher {
    /// With `saved`, changes are tracked for saving.
    pub fn new(target: &str, saved: Option<HashMap<String, PackState>>) -> Self {
        Self {
            target: target.to_owned(),
            durable: saved.is_some(),
            states: saved.unwrap_or_default(),
            accounts: None,
        }
    }

    pub fn target(&self) -> &str {
        &self.target
    }

    /// The findings are not merged yet, and go to `out` only if no hit led to them.
    pub fn hits(
        &mut self,
        active: &ActivePack,
        stream: &StreamName,
        hits: Vec<TimedHit>,
        on_log_clock: bool,
        now: Millis,
        out: &mut Outcome,
    ) -> Vec<Finding> {
        // On a log's clock, time passes between the hits of a block, and wake-ups fall due there.
        let interleave = on_log_clock && active.pack.manifest.wakes;
        let mut findings = Vec::new();
        let mut hits = hits.into_iter().peekable();
        while let Some(first) = hits.peek() {
            let is_doubtful = first.is_doubtful_for(active);
            let call_context =
                CallContext { time: first.hit.time, written: first.written, is_doubtful };
            if interleave {
                self.wake_ups(active, call_context.time, false, now, out);
            }
            let belongs = |next: &TimedHit| {
                (!interleave || next.hit.time == call_context.time)
                    && next.written.is_like(call_context.written)
                    && next.is_doubtful_for(active) == is_doubtful
            };
            let together = std::iter::from_fn(|| hits.next_if(belongs));
            // A batch that runs out of time is tried again hit by hit, so batching for a faulty
            // pack only adds to the stall.
            let has_faulted = active.pack.has_faulted_lately(&self.target, now);
            let affordable = self.account(active, now).map(|account| account.batch_size());
            let size = if has_faulted { 1 } else { affordable.unwrap_or(MAX_BATCH_EVENTS) };
            let mut call =
                Call { stream: stream.clone(), ..Call::without_lines(Vec::new(), call_context) };
            for TimedHit { hit, wrapping, .. } in together.take(size) {
                call.events.push(Event::Hit(hit));
                call.attachments.wrappings.push(wrapping);
            }
            if !self.has_waiting(active) {
                // A stamp from the future must not expire state that live lines still need.
                let time =
                    if on_log_clock { call_context.time } else { call_context.time.min(now) };
                self.drop_expired(active, time);
            }
            findings.extend(self.send(active, call, now, out));
        }
        findings
    }

    pub fn signal(&mut self, active: &ActivePack, signal: &Signal, now: Millis, out: &mut Outcome) {
        if active.pack.manifest.signals.contains(&signal.kind) {
            let call_context = CallContext::new(signal.time, Written::Live(signal.time));
            let call = Call::without_lines(vec![Event::Signal(signal.clone())], call_context);
            self.send_without_lines(active, call, now, out);
        }
    }

    /// These must all be answers to this pack.
    pub fn answers(
        &mut self,
        active: &ActivePack,
        answers: &[Arc<Answer>],
        time: Millis,
        now: Millis,
        out: &mut Outcome,
    ) {
        let mut answers = answers.iter().peekable();
        while let Some(first) = answers.peek() {
            let is_live = first.ask.is_live;
            let written = if is_live { Written::Live(time) } else { Written::Unknown };
            let mut batch = Call::without_lines(Vec::new(), CallContext::new(time, written));
            let mut bytes = 0;
            while batch.events.len() < MAX_BATCH_EVENTS
                && bytes < MAX_ANSWER_BYTES
                && let Some(answer) = answers.next_if(|answer| answer.ask.is_live == is_live)
            {
                bytes += answer.reply.data.len() + 100 * answer.reply.entries.len();
                let fields = vec![("probe".to_owned(), answer.ask.probe.clone())];
                batch.events.push(Event::Signal(Signal {
                    kind: probe::SIGNAL.to_owned(),
                    time,
                    fields,
                }));
                batch.attachments.answers.push(answer.clone());
            }
            self.send_without_lines(active, batch, now, out);
        }
    }

    /// Delivers what is due by `time`, and all the rest too if the input has ended.
    pub fn wake_ups(
        &mut self,
        active: &ActivePack,
        time: Millis,
        ended: bool,
        now: Millis,
        out: &mut Outcome,
    ) {
        // A hit that waits in the slow lane may call a wake-up off.
        if self.is_quarantined(active, now) || self.has_waiting(active) {
            return;
        }
        let Some(state) = self.states.get_mut(active.pack.name()) else { return };
        let due = state.take_due(if ended { Millis::MAX } else { time });
        let alike = due.chunk_by(|a, b| a.written.is_like(b.written));
        for due in alike.flat_map(|group| group.chunks(MAX_BATCH_EVENTS)) {
            let event = |DueWake { key, time: due, .. }: &DueWake| {
                Event::WakeUp(WakeUp { key: key.clone(), time: *due, input_ended: *due > time })
            };
            let call_context = CallContext::new(due[0].time, due[0].written);
            let call = Call::without_lines(due.iter().map(event).collect(), call_context);
            self.send_without_lines(active, call, now, out);
        }
    }

    /// Says that the packs with these names may have missed lines.
    pub fn note_gap(&mut self, has_missed: impl Fn(&str) -> bool) {
        let missed = self.states.iter_mut().filter(|(pack, _)| has_missed(pack));
        for (_, state) in missed {
            state.note_gap();
        }
    }

    pub fn note_clock_step(&mut self, now: Millis) {
        for state in self.states.values_mut() {
            state.note_clock_step(now);
        }
    }

    /// Drops the expired state of every pack, including those that have had no recent hit.
    pub fn drop_all_expired(&mut self, time: Millis) {
        for state in self.states.values_mut() {
            state.drop_expired(time);
        }
    }

    pub fn drop_expired(&mut self, active: &ActivePack, time: Millis) {
        self.state(active).drop_expired(time);
    }

    pub fn next_wake(&self, active: &ActivePack) -> Option<Millis> {
        let due = self
            .states
            .get(active.pack.name())?
            .next_wake()
            .filter(|_| !self.has_waiting(active))?;
        Some(active.pack.quarantined_until(&self.target, due).unwrap_or(due))
    }

    pub fn is_quarantined(&self, active: &ActivePack, now: Millis) -> bool {
        active.pack.quarantined_until(&self.target, now).is_some()
    }

    /// Records a fault. If a long line caused it, the pack loses that line but is not quarantined.
    pub fn record_fault(
        &mut self,
        active: &ActivePack,
        fault: Fault,
        is_due_to_long_line: bool,
        now: Millis,
    ) -> FaultReport {
        let pack = &active.pack;
        pack.record_fault(&fault);
        let quarantine = if is_due_to_long_line { None } else { pack.blame(&self.target, now) };
        // The line that it failed on may be one that a wake-up waits for.
        self.state(active).note_gap();
        FaultReport { pack: pack.name().to_owned(), fault, place: None, quarantine }
    }

    /// Changed entries, as pack, key and entry.
    pub fn take_unsaved(&mut self) -> Vec<(String, String, Entry)> {
        let of_pack = |(pack, state): (&String, &mut PackState)| {
            let pack = pack.clone();
            state.take_unsaved().into_iter().map(move |(key, entry)| (pack.clone(), key, entry))
        };
        self.states.iter_mut().flat_map(of_pack).collect()
    }

    fn send_without_lines(
        &mut self,
        active: &ActivePack,
        call: Call,
        now: Millis,
        out: &mut Outcome,
    ) {
        let findings = self.send(active, call, now, out);
        out.report_enabled(findings, active, &self.target);
    }

    fn send(
        &mut self,
        active: &ActivePack,
        call: Call,
        now: Millis,
        out: &mut Outcome,
    ) -> Vec<Finding> {
        match self.unless_put_aside(active, call, now, out) {
            Some(call) => self.send_now(active, call, now, out),
            None => Vec::new(),
        }
    }

    fn send_now(
        &mut self,
        active: &ActivePack,
        call: Call,
        now: Millis,
        out: &mut Outcome,
    ) -> Vec<Finding> {
        if self.is_quarantined(active, now) {
            return Vec::new();
        }
        let Call { stream, events, attachments, context } = call;
        let batch = Batch {
            target: self.target.clone(),
            source: stream.source,
            stream: stream.stream,
            settings: active.settings_on(&self.target).clone(),
            events,
        };
        let state = self.state(active);
        state.begin(context);
        let started = Instant::now();
        let called = call::make(active, &batch, &attachments, state);
        let has_read_unseen = state.has_read_unseen();
        let took = called.as_ref().map_or_else(|_| started.elapsed(), |called| called.took);
        // A quarantine deals with a pack that fails on a line of its own accord.
        let is_own_fault = called.is_err() && batch.events.len() == 1 && !has_long_line(&batch);
        if let Some(account) = self.account(active, now).filter(|_| !is_own_fault) {
            account.charge(took, batch.events.len());
        }
        let fault = match called {
            Ok(Called { mut findings, reports, mut asks, .. }) => {
                for ask in &mut asks {
                    ask.is_live &= !has_read_unseen;
                }
                out.reports.extend(reports);
                out.asks.extend(asks);
                if context.written.is_live()
                    && has_read_unseen
                    && let Err(fault) = ask_where_unseen_counted(
                        &mut findings,
                        active,
                        &batch,
                        &attachments,
                        context,
                    )
                {
                    out.faults.push(self.record_fault(active, fault, has_long_line(&batch), now));
                }
                return findings;
            }
            Err(Fault::Retired) => return Vec::new(),
            Err(fault) => fault,
        };
        let mut findings = Vec::new();
        let mut place = None;
        let faults_before = out.faults.len();
        let is_due_to_long_line = has_long_line(&batch);
        match &batch.events[..] {
            [Event::Hit(hit)] => place = Some((batch.source.clone(), hit.line)),
            [_] => {}
            // One bad line must not cost the others their diagnosis.
            _ => {
                let stream = StreamName { source: batch.source, stream: batch.stream };
                for alone in
                    (Call { stream, events: batch.events, attachments, context }).one_by_one()
                {
                    findings.extend(self.send(active, alone, now, out));
                }
            }
        }
        if out.faults.len() == faults_before {
            let report = self.record_fault(active, fault, is_due_to_long_line, now);
            out.faults.push(FaultReport { place, ..report });
        }
        findings
    }

    fn state(&mut self, active: &ActivePack) -> &mut PackState {
        let name = active.pack.name();
        if !self.states.contains_key(name) {
            let fresh = if self.durable { PackState::durable([]) } else { PackState::default() };
            self.states.insert(name.to_owned(), fresh);
        }
        let state = self.states.get_mut(name).expect("added above");
        state.set_builtin(active.pack.origin == Origin::Builtin);
        state
    }
}
