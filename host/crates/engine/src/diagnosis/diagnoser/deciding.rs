//! Takes a stream's undecided lines through the matcher and the packs, in order.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use picket_core::lines::{StreamName, Written};
use picket_core::records::Limit;
use picket_core::time::Millis;

use super::Diagnoser;
use crate::contract::types::Hit;
use crate::diagnosis::context::Rest;
use crate::diagnosis::dispatch::{MAX_BATCH_EVENTS, Outcome, TimedHit};
use crate::diagnosis::hits::{FoundHit, Spent};
use crate::diagnosis::matched_lines::{MatchedLine, MatchedLines};
use crate::diagnosis::merge::Merger;
use crate::diagnosis::sifted_block::Survey;
use crate::diagnosis::timeline::Timeline;
use crate::diagnosis::window::Window;
use crate::diagnosis::{Stream, trace};
use crate::packs::{ActivePack, PackSet};
use crate::sandbox::Fault;

/// Hits are sent on once they hold this much text.
const MAX_BATCH_BYTES: usize = 1 << 20;

/// Hits that have not been shown to their packs yet.
#[derive(Default)]
struct Pending {
    /// By the pack's position in the set.
    hits: BTreeMap<usize, Vec<TimedHit>>,
    count: usize,
    bytes: usize,
}

impl Diagnoser {
    /// Decides lines up to the first hit that still waits for its context.
    pub(super) fn advance(
        &mut self,
        packs: &PackSet,
        name: &StreamName,
        newest: Survey,
        flush: bool,
        now: Millis,
        out: &mut Outcome,
    ) {
        let Some((key, mut stream)) = self.streams.remove_entry(name) else { return };
        let mut merger = std::mem::take(&mut stream.merger);
        let mut timeline = std::mem::take(&mut stream.timeline);
        let window = std::mem::take(&mut stream.window);
        let Survey { outline, sifted, .. } =
            newest.widened(&window.text, window.undecided, stream.format, &packs.matcher);
        let records = window.records(outline, stream.format);
        let first = records.line_at(window.undecided);
        let first_number = window.decided_lines + 1 - first as u64;
        let numbers = first_number + first as u64..first_number + records.count() as u64;
        let serves = |active: &ActivePack| {
            let is_served = self.is_served_by(active)
                && !self.dispatcher.is_quarantined(active, now)
                && self.dispatcher.admit_lines(active, numbers.clone(), now);
            is_served.then(Spent::default)
        };
        let spent: Vec<Option<Spent>> = packs.active.iter().map(serves).collect();
        let helpers = self.helpers.clone();
        let mut timed_to = window.undecided;
        let mut pending = Pending::default();

        let take = |MatchedLine { index, found, limit }| {
            let line = records.start(index)..records.start(index + 1);
            let came = window.read_at(line.start).came;
            if found.wait.rest != Rest::None && !flush {
                stream.awaited = found.wait.rest;
                stream.awaited_since = window.read_at(records.start(found.wait.latest)).came;
                if !stream.hit_has_waited(came, now) {
                    return ControlFlow::Break(index);
                }
            }
            match limit {
                Some(Limit::Size | Limit::Depth) => out.refused += 1,
                Some(Limit::Line) => out.cut += 1,
                None => {}
            }
            for pack_index in found.shed {
                packs.active[pack_index].pack.record_shed(1);
            }
            if !found.hits.is_empty() {
                let written = self.pass(&mut timeline, &window, timed_to..line.end);
                timed_to = line.end;
                pending.add(found.hits, written.time().unwrap_or_else(|| self.time(came)), written);
            }
            if pending.is_full() {
                self.dispatch(packs, name, std::mem::take(&mut pending), &mut merger, now, out);
                merger.release(first_number + index as u64, |_| false, out);
            }
            ControlFlow::Continue(())
        };
        let matched = MatchedLines {
            packs,
            spent: &spent,
            window: &window,
            records: &records,
            sifted: &sifted,
            first_number,
        };
        let waiting = matched.for_each(first..records.count(), helpers.as_deref(), take);
        let undecided = waiting.break_value().unwrap_or(records.count());
        self.dispatch(packs, name, pending, &mut merger, now, out);
        for (active, spent) in packs.active.iter().zip(&spent) {
            if let Some(is_due_to_long_line) = spent.as_ref().and_then(Spent::overrun) {
                let fault = Fault::SlowPatterns;
                out.faults.push(self.dispatcher.record_fault(
                    active,
                    fault,
                    is_due_to_long_line,
                    now,
                ));
            }
        }
        // Time passes on lines that hit nothing too.
        self.pass(&mut timeline, &window, timed_to..records.start(undecided));
        if self.log_clock.is_some() {
            self.wake_ups(packs, self.time(now), false, now, out);
        }

        let progress = window.progress(&records, undecided);
        stream.window = window;
        stream.window.decide(progress);
        let has_waited = stream.fallback_has_waited(now);
        merger.release(stream.window.decided_lines, |since| flush || has_waited(since), out);
        self.streams.insert(key, Stream { merger, timeline, ..stream });
    }

    /// Moves over these lines, and gives the time of the last.
    fn pass(&mut self, timeline: &mut Timeline, window: &Window, lines: Range<usize>) -> Written {
        let Some(clock) = &mut self.log_clock else { return timeline.pass(window, lines) };
        clock.read_latest(&window.text[lines]);
        clock.written()
    }

    fn dispatch(
        &mut self,
        packs: &PackSet,
        name: &StreamName,
        pending: Pending,
        merger: &mut Merger,
        now: Millis,
        out: &mut Outcome,
    ) {
        let mut findings = Vec::new();
        for (position, hits) in pending.hits {
            let active = &packs.active[position];
            let on_log_clock = self.log_clock.is_some();
            let dispatcher = &mut self.dispatcher;
            let found = match &mut self.traced {
                None => dispatcher.hits(active, name, hits, on_log_clock, now, out),
                Some(traced) => {
                    let pack = trace::PackInSet { position, active };
                    trace::one_by_one(traced, dispatcher, pack, name, hits, now, out)
                }
            };
            findings.extend(found.into_iter().map(|finding| (active, finding)));
        }
        // A finding is large, and this sort moves each only once.
        findings.sort_by_cached_key(|(_, finding)| finding.line);
        for (active, finding) in findings {
            merger.hold(finding, active, self.dispatcher.target(), now);
        }
    }
}

impl Pending {
    fn add(&mut self, hits: Vec<FoundHit>, time: Millis, written: Written) {
        for found in hits {
            self.count += 1;
            self.bytes += found.bytes();
            let FoundHit { pack_index, hit, wrapping } = found;
            let timed = TimedHit { hit: Hit { time, ..hit }, written, wrapping };
            self.hits.entry(pack_index).or_default().push(timed);
        }
    }

    fn is_full(&self) -> bool {
        self.count >= MAX_BATCH_EVENTS || self.bytes >= MAX_BATCH_BYTES
    }
}
