//! Diagnoses everything that one target gives.

mod deciding;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use picket_core::lines::{Arrival, Block, LogClock, Numbering, StreamName, Written};
use picket_core::probe::{Answer, quoted_path};
use picket_core::records::Format;
use picket_core::time::Millis;

use super::dispatch::{Dispatcher, Outcome};
use super::sifted_block::Survey;
use super::trace::Traced;
use super::{SiftedBlock, Stream, trace};
use crate::contract::types::{Pairs, Signal};
use crate::helpers::Helpers;
use crate::packs::{ActivePack, Pack, PackSet};
use crate::sandbox::{Entry, PackState};

/// The least time between wake-ups, so that a pack which always asks to be woken at once cannot
/// keep a core busy.
const WAKE_GAP: Millis = 20;
/// After a stall, this is long enough for every source to have read again, or to have said that it
/// cannot.
const CATCH_UP: Millis = 1500;

pub struct Diagnoser {
    /// The packs that the target asked for, if not all.
    pub wanted_packs: Option<Vec<String>>,
    /// Its lines' times are made up. They are fed as behind, so that no pause cuts a trace short,
    /// and yet wake-ups fall due.
    pub is_paced: bool,
    /// They share the matching of a busy log, which changes no result.
    pub helpers: Option<Arc<Helpers>>,
    streams: BTreeMap<StreamName, Stream>,
    dispatcher: Dispatcher,
    /// The clock for a log from the past. Without one, each stream has its own timeline.
    log_clock: Option<LogClock>,
    woken: Millis,
    /// When Picket itself last came out of a stall.
    resumed: Option<Millis>,
    /// Kept only by [`Self::trace`].
    traced: Option<Vec<Traced>>,
}

impl Diagnoser {
    /// For lines as they are written. With `saved`, changes to state are tracked for saving.
    pub fn live(target: &str, saved: Option<HashMap<String, PackState>>) -> Self {
        Self {
            wanted_packs: None,
            is_paced: false,
            helpers: None,
            streams: BTreeMap::new(),
            dispatcher: Dispatcher::new(target, saved),
            log_clock: None,
            woken: 0,
            resumed: None,
            traced: None,
        }
    }

    /// For a log from the past, whose own timestamps tell the time.
    pub fn on_log_clock(target: &str, now: Millis) -> Self {
        Self { log_clock: Some(LogClock::starting_at(now)), ..Self::live(target, None) }
    }

    /// From now on, a pack that takes too much time has its events put aside for
    /// [`Self::work_in_slow_lane`].
    pub fn with_slow_lanes(mut self) -> Self {
        self.dispatcher.open_slow_lanes();
        self
    }

    pub fn is_served_by(&self, active: &ActivePack) -> bool {
        active.serves(self.dispatcher.target(), self.wanted_packs.as_deref())
    }

    pub fn has_slow_work(&self) -> bool {
        self.dispatcher.has_slow_work()
    }

    /// Takes about as long as one slow call.
    pub fn work_in_slow_lane(&mut self, packs: &PackSet, now: Millis) -> Outcome {
        let mut out = Outcome::default();
        let serving: Vec<_> = self.serving(packs).collect();
        let lines_read =
            |name: &StreamName| self.streams.get(name).map_or(u64::MAX, Stream::lines_read);
        self.dispatcher.work_in_slow_lane(&serving, lines_read, now, &mut out);
        self.finished(out)
    }

    /// Carries on a saved stream. It counts as behind and cut off until its source says otherwise.
    pub fn restore(&mut self, name: StreamName, mut stream: Stream) {
        stream.window.forget_what_was_live();
        stream.merger.forget_what_was_live();
        self.streams.insert(name, Stream { behind: true, cut_off: true, ..stream });
    }

    /// The clock was set, so no window or wait that spans this moment is what it seems.
    pub fn note_clock_step(&mut self, now: Millis) {
        self.dispatcher.note_clock_step(now);
    }

    /// Forgets what packs no longer need, and the context lines of the streams that have had none
    /// since `lines_came_before`. Gives those streams.
    pub fn prune(&mut self, lines_came_before: Millis, now: Millis) -> Vec<StreamName> {
        self.dispatcher.drop_all_expired(now);
        let streams = self.streams.iter_mut();
        streams
            .filter_map(|(name, stream)| {
                stream.forget_context(lines_came_before).then(|| name.clone())
            })
            .collect()
    }

    /// Holds wake-ups for a moment, as the awaited lines may have been written during the stall.
    pub fn note_stall(&mut self, now: Millis) {
        self.resumed = Some(now);
    }

    /// Lines may have been missed, so the wake-ups that are waiting prove nothing.
    pub fn note_gap(&mut self) {
        self.dispatcher.note_gap(|_| true);
    }

    /// Call this before the packs or `wanted_packs` change. A pack has had a gap if it was not
    /// served, or if its new version looks for lines that the old one did not.
    pub fn note_change_of_packs(&mut self, old: &PackSet, new: &PackSet) {
        let served: HashMap<_, _> =
            self.serving(old).map(|active| (active.pack.name(), &active.pack)).collect();
        let has_seen_all = |active: &&ActivePack| {
            served.get(active.pack.name()).is_some_and(|before| {
                Arc::ptr_eq(before, &active.pack)
                    || regexes(&active.pack).is_subset(&regexes(before))
            })
        };
        let unbroken: HashSet<_> =
            new.active.iter().filter(has_seen_all).map(|active| active.pack.name()).collect();
        self.dispatcher.note_gap(|pack| !unbroken.contains(pack));
        self.dispatcher.keep_slow_lanes_of(new);
    }

    pub fn stream(&self, name: &StreamName) -> Option<&Stream> {
        self.streams.get(name)
    }

    pub fn stream_names(&self) -> Vec<StreamName> {
        self.streams.keys().cloned().collect()
    }

    pub fn feed(
        &mut self,
        packs: &PackSet,
        name: &StreamName,
        block: Block,
        arrival: Arrival,
        now: Millis,
    ) -> Outcome {
        let block = SiftedBlock::new(block, arrival.format, packs.matcher.clone());
        self.feed_sifted(packs, name, block, arrival, now)
    }

    pub fn feed_sifted(
        &mut self,
        packs: &PackSet,
        name: &StreamName,
        block: SiftedBlock,
        arrival: Arrival,
        now: Millis,
    ) -> Outcome {
        let mut out = Outcome::default();
        let stream = self.streams.entry(name.clone()).or_default();
        stream.behind = arrival.behind;
        stream.remote = arrival.remote;
        stream.format = arrival.format;
        // Wake-ups are held while any stream is cut off, and those that waited prove nothing.
        if std::mem::replace(&mut stream.cut_off, arrival.cut_off) && !arrival.cut_off {
            self.dispatcher.note_gap(|_| true);
        }
        let (block, newest) = block.into_parts(arrival.format, &packs.matcher);
        if !block.text.is_empty() {
            stream.numbers.note(stream.lines_read() + 1, arrival.numbering);
            stream.window.append(block, arrival.written, now);
            stream.last_came = now;
            self.advance(packs, name, newest, false, now, &mut out);
        }
        self.finished(out)
    }

    /// Decides the whole block at once, and also tells what each hit did. It must track state.
    pub fn trace(
        mut self,
        packs: &PackSet,
        name: &StreamName,
        block: Block,
        format: Format,
        now: Millis,
    ) -> (Outcome, Vec<Traced>) {
        let stream = self.streams.entry(name.clone()).or_default();
        stream.format = format;
        stream.numbers.note(stream.lines_read() + 1, Numbering::Running);
        stream.window.append(block, Written::Live(now), now);
        self.traced = Some(Vec::new());
        let outcome = self.flush(packs, name, now);
        let mut traced = self.traced.unwrap_or_default();
        trace::count_down(&mut traced, &mut self.dispatcher, packs, name, now);
        (outcome, traced)
    }

    /// Ends the waits that have run out, and delivers the wake-ups that are due.
    pub fn tick(&mut self, packs: &PackSet, now: Millis) -> Outcome {
        let mut out = Outcome::default();
        self.dispatcher.review_slow_lanes(now);
        for name in self.waiting_streams() {
            self.advance(packs, &name, Survey::nothing(), false, now, &mut out);
        }
        self.resumed.take_if(|resumed| now.abs_diff(*resumed) >= CATCH_UP);
        if let Some(horizon) = self.wake_horizon().filter(|_| self.resumed.is_none()) {
            self.wake_ups(packs, now.min(horizon), false, now, &mut out);
            self.woken = now;
        }
        self.finished(out)
    }

    /// The streams that `tick` may change.
    pub fn waiting_streams(&self) -> Vec<StreamName> {
        let waiting = self.streams.iter().filter(|(_, stream)| stream.next_deadline().is_some());
        waiting.map(|(name, _)| name.clone()).collect()
    }

    /// When `tick` next has work.
    pub fn next_deadline(&self, packs: &PackSet) -> Option<Millis> {
        let wakes = self.serving(packs).filter_map(|active| self.dispatcher.next_wake(active));
        let wakes = wakes.min().filter(|due| Some(*due) <= self.wake_horizon());
        let earliest = self.resumed.map_or(self.woken + WAKE_GAP, |resumed| resumed + CATCH_UP);
        let wakes = wakes.map(|due| due.max(earliest));
        let returns = self.dispatcher.next_return_from_slow_lane();
        self.streams.values().filter_map(Stream::next_deadline).chain(wakes).chain(returns).min()
    }

    pub fn signal(&mut self, packs: &PackSet, kind: &str, fields: Pairs, now: Millis) -> Outcome {
        let mut out = Outcome::default();
        let signal = Signal { kind: kind.to_owned(), time: self.time(now), fields };
        for active in self.serving(packs).collect::<Vec<_>>() {
            self.dispatcher.signal(active, &signal, now, &mut out);
        }
        self.finished(out)
    }

    /// Gives each answer to the pack that asked, if that still serves the target and has that probe.
    pub fn answer(&mut self, packs: &PackSet, answers: Vec<Answer>, now: Millis) -> Outcome {
        let mut out = Outcome::default();
        let answers: Vec<Arc<Answer>> = answers.into_iter().map(Arc::new).collect();
        for active in self.serving(packs).collect::<Vec<_>>() {
            let pack = &active.pack;
            let is_own = |answer: &&Arc<Answer>| {
                answer.ask.pack == pack.name() && pack.probe(&answer.ask.probe).is_some()
            };
            let own: Vec<_> = answers.iter().filter(is_own).cloned().collect();
            self.dispatcher.answers(active, &own, self.time(now), now, &mut out);
        }
        self.finished(out)
    }

    /// Decides all that the stream holds, as if it had been quiet for long.
    pub fn flush(&mut self, packs: &PackSet, name: &StreamName, now: Millis) -> Outcome {
        let mut out = Outcome::default();
        self.advance(packs, name, Survey::nothing(), true, now, &mut out);
        self.finished(out)
    }

    /// Forgets a stream that has been flushed.
    pub fn remove(&mut self, name: &StreamName) {
        self.streams.remove(name);
        match &mut self.log_clock {
            Some(clock) => clock.start_another_log(),
            None => self.note_gap(),
        }
    }

    /// Tells the packs that wait for something that nothing more will come.
    pub fn end_of_input(&mut self, packs: &PackSet, now: Millis) -> Outcome {
        let mut out = Outcome::default();
        self.wake_ups(packs, self.time(now), true, now, &mut out);
        self.finished(out)
    }

    /// No hit before this line will give another finding.
    pub fn first_unsettled_line(&self, name: &StreamName) -> u64 {
        let unsettled =
            |stream: &Stream| stream.merger.first_held().unwrap_or(stream.window.decided_lines + 1);
        self.streams.get(name).map_or(u64::MAX, unsettled)
    }

    /// Changed entries of the packs' state, as pack, key and entry.
    pub fn take_unsaved(&mut self) -> Vec<(String, String, Entry)> {
        self.dispatcher.take_unsaved()
    }

    fn finished(&self, mut out: Outcome) -> Outcome {
        self.dispatcher.ask_first_if_trust_is_behind(&mut out.findings);
        self.numbered(out)
    }

    /// Gives the lines that a person will see the numbers by which they can be found.
    fn numbered(&self, mut out: Outcome) -> Outcome {
        for finding in out.findings.iter_mut().chain(&mut out.shadowed) {
            for evidence in &mut finding.evidence {
                let source = evidence.source.as_ref().unwrap_or(&finding.source);
                evidence.numbering = self.numbering(source, evidence.line);
            }
        }
        for fault in &mut out.faults {
            fault.place = fault.place.take().and_then(|(source, line)| {
                let shown = self.numbering(&source, line).shown(line)?;
                Some((source, shown))
            });
        }
        out
    }

    /// A quote names only its source. The streams of one process are all numbered alike.
    fn numbering(&self, source: &str, line: u64) -> Numbering {
        if quoted_path(source).is_some() {
            return if line > 0 { Numbering::InFile(line) } else { Numbering::Unknown };
        }
        let streams = self.streams.iter().filter(|(name, _)| name.source == source);
        let mut numberings = streams.map(|(_, stream)| stream.numbers.of(line));
        // Logs from the past are read from their starts, and are removed as they end.
        let otherwise =
            if self.log_clock.is_some() { Numbering::Running } else { Numbering::Unknown };
        numberings.find(|&numbering| numbering != Numbering::Unknown).unwrap_or(otherwise)
    }

    fn time(&self, now: Millis) -> Millis {
        self.log_clock.as_ref().map_or(now, LogClock::now)
    }

    /// The latest due time for which a wake-up may be delivered now. Later ones are held, because
    /// the line that they wait for may not have been read or decided yet.
    fn wake_horizon(&self) -> Option<Millis> {
        let undecided =
            self.streams.values().filter_map(|stream| stream.window.earliest_undecided());
        let may_have_more = |stream: &Stream| stream.behind || stream.cut_off;
        let caught_up = self.log_clock.is_none() && !self.streams.values().any(may_have_more);
        (caught_up || self.is_paced).then(|| undecided.min().unwrap_or(Millis::MAX))
    }

    fn serving<'a>(&self, packs: &'a PackSet) -> impl Iterator<Item = &'a ActivePack> {
        packs.active.iter().filter(|active| self.is_served_by(active))
    }

    fn wake_ups(
        &mut self,
        packs: &PackSet,
        time: Millis,
        ended: bool,
        now: Millis,
        out: &mut Outcome,
    ) {
        for active in self.serving(packs).collect::<Vec<_>>() {
            self.dispatcher.wake_ups(active, time, ended, now, out);
        }
    }
}

fn regexes(pack: &Pack) -> HashSet<&str> {
    pack.patterns.iter().map(|pattern| pattern.text()).collect()
}
