//! Keeps a pack that takes too much time from holding up the others.
//!
//! On each target a pack earns time, by the lines that are read and by the clock, and spends it in
//! its calls. Once it is too far in debt its events wait in a lane of their own, which is worked off
//! when there is time to spare. It returns when the lane is empty and the debt is paid.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use picket_core::lines::StreamName;
use picket_core::time::Millis;

use super::dispatch::{Call, MAX_BATCH_EVENTS};
use super::merge::Merger;
use crate::packs::Pack;

/// A built-in pack needs a twentieth of this on a line that hits. A debug build is far slower.
const EARNED_PER_LINE: Duration =
    Duration::from_micros(if cfg!(debug_assertions) { 2000 } else { 100 });
/// A twentieth of a core.
const EARNED_PER_MILLISECOND: Duration = Duration::from_micros(50);
const MAX_DEBT: Duration = Duration::from_millis(250);
/// This replaces it while the pack is slow on another target, or each of hundreds would be held up.
const MAX_DEBT_IF_SLOW_ELSEWHERE: Duration = Duration::from_millis(20);
/// A batch that is expected to take this long is well within the least deadline of a call.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// Past either of these, the pack is shown no more lines until there is room, unless it is waited for.
const MAX_WAITING_EVENTS: usize = 10_000;
const MAX_WAITING_BYTES: usize = 4 << 20;
/// A burst can fill the lane of a sound pack. Rather than lose its lines, the target waits this long in
/// all for a pack that takes no more than that over an event.
const PATIENCE: Duration = Duration::from_secs(5);
const QUICK_EVENT: Duration = EARNED_PER_LINE.saturating_mul(10);
/// The owner is told once the lane holds this much work.
const WORTH_TELLING: Duration = Duration::from_secs(5);

/// One version of one pack, on one target.
pub struct Account {
    pub pack: Arc<Pack>,
    pub is_trusted: bool,
    target: String,
    debt: Duration,
    /// What the latest block's lines have earned beyond the debt. It does not carry over.
    credit: Duration,
    /// That block's lines which come after the latest hit. They cannot be spent in advance, or a
    /// block of very short lines would pay for seconds of work.
    unearned: Range<u64>,
    paid_until: Millis,
    per_event: Option<Duration>,
    pub lane: Option<Lane>,
}

#[derive(Default)]
pub struct Lane {
    /// Each has one event.
    waiting: VecDeque<Call>,
    bytes: usize,
    has_shed: bool,
    /// How long its target has waited for room in it.
    pub waited_for: Duration,
    /// Its findings come too late to be merged with those of other packs.
    pub mergers: BTreeMap<StreamName, Merger>,
}

impl Account {
    pub fn new(pack: Arc<Pack>, target: &str, now: Millis) -> Self {
        Self {
            pack,
            is_trusted: false,
            target: target.to_owned(),
            debt: Duration::ZERO,
            credit: Duration::ZERO,
            unearned: 0..0,
            paid_until: now,
            per_event: None,
            lane: None,
        }
    }

    /// False if the pack has no room for what these lines may hold.
    pub fn admit_lines(&mut self, lines: Range<u64>, now: Millis) -> bool {
        self.pass_lines_to(u64::MAX);
        self.credit = Duration::ZERO;
        self.unearned = lines.clone();
        self.review(now);
        let is_waited_for = self.must_be_waited_for();
        let full = self.lane.as_mut().filter(|lane| !lane.has_room(1) && !is_waited_for);
        let Some(lane) = full else { return true };
        lane.has_shed = true;
        self.pack.record_shed(lines.end - lines.start);
        false
    }

    /// Its lane is full, and room should be made now.
    pub fn must_be_waited_for(&self) -> bool {
        self.lane.as_ref().is_some_and(|lane| !lane.has_room(1) && lane.waited_for < PATIENCE)
            && self.per_event.is_some_and(|per_event| per_event <= QUICK_EVENT)
            && self.pack.with_slow_targets(|slow| slow.names.len() == 1)
    }

    pub fn pass_lines_to(&mut self, line: u64) {
        let end = line.saturating_add(1).clamp(self.unearned.start, self.unearned.end);
        let passed = end - std::mem::replace(&mut self.unearned.start, end);
        let earned = EARNED_PER_LINE * passed as u32;
        self.credit = (self.credit + earned.saturating_sub(self.debt)).min(MAX_DEBT);
        self.debt = self.debt.saturating_sub(earned);
    }

    pub fn charge(&mut self, took: Duration, events: usize) {
        self.debt = (self.debt + took.saturating_sub(self.credit)).min(2 * MAX_DEBT);
        self.credit = self.credit.saturating_sub(took);
        let latest = took / events.max(1) as u32;
        // One event can be far from the rule.
        self.per_event = Some(self.per_event.map_or(latest, |before| (3 * before + latest) / 4));
    }

    /// Moves the pack into its lane or out of it, as its debt says.
    pub fn review(&mut self, now: Millis) {
        let passed = now.abs_diff(std::mem::replace(&mut self.paid_until, now));
        let earned = EARNED_PER_MILLISECOND * passed.try_into().unwrap_or(u32::MAX);
        self.debt = self.debt.saturating_sub(earned);
        match &self.lane {
            Some(lane) if lane.is_empty() && self.debt.is_zero() => self.leave_lane(),
            None if self.debt >= self.max_debt() => {
                self.lane = Some(Lane::default());
                self.pack.with_slow_targets(|slow| slow.names.insert(self.target.clone()));
            }
            _ => {}
        }
    }

    /// When its debt will have been paid, if nothing else keeps it in its lane.
    pub fn returns_at(&self) -> Option<Millis> {
        let wait = self.debt.as_nanos().div_ceil(EARNED_PER_MILLISECOND.as_nanos()) as Millis;
        self.lane.as_ref().filter(|lane| lane.is_empty()).map(|_| self.paid_until + wait)
    }

    /// As many events as the pack is likely to handle within its means.
    pub fn batch_size(&self) -> usize {
        let Some(per_event) = self.per_event else { return 1 };
        let means = (self.credit + self.max_debt()).saturating_sub(self.debt).min(BATCH_TIME);
        ((means.as_nanos() / per_event.as_nanos().max(1)) as usize).clamp(1, MAX_BATCH_EVENTS)
    }

    /// True if the owner should now hear that the pack is too slow.
    pub fn take_turn_to_tell(&self, now: Millis) -> bool {
        let work = |lane: &Lane| self.per_event.unwrap_or_default() * lane.waiting.len() as u32;
        self.lane.as_ref().is_some_and(|lane| lane.has_shed || work(lane) >= WORTH_TELLING)
            && self.pack.with_slow_targets(|slow| slow.take_turn_to_tell(&self.target, now))
    }

    pub fn waiting(&self) -> usize {
        self.lane.as_ref().map_or(0, |lane| lane.waiting.len())
    }

    pub fn has_waiting(&self) -> bool {
        self.waiting() > 0
    }

    fn max_debt(&self) -> Duration {
        let is_slow_elsewhere = self.pack.with_slow_targets(|slow| !slow.names.is_empty());
        if is_slow_elsewhere { MAX_DEBT_IF_SLOW_ELSEWHERE } else { MAX_DEBT }
    }

    fn leave_lane(&mut self) {
        if self.has_waiting() {
            let Self { target, pack, .. } = &*self;
            let count = self.waiting();
            tracing::warn!(
                "{target}: pack `{}` misses {count} events of its slow lane",
                pack.name()
            );
        }
        if self.lane.take().is_some() {
            self.pack.with_slow_targets(|slow| slow.names.remove(&self.target));
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.leave_lane();
    }
}

impl Lane {
    /// False if it is shed. Lines cannot crowd out the answers and signals that the pack waits for.
    pub fn push(&mut self, call: Call) -> bool {
        let has_room = self.has_room(if call.first_line().is_some() { 1 } else { 2 });
        if has_room {
            self.bytes += call.bytes();
            self.waiting.push_back(call);
        }
        self.has_shed |= !has_room;
        has_room
    }

    pub fn pop(&mut self) -> Option<Call> {
        let call = self.waiting.pop_front()?;
        self.bytes -= call.bytes();
        self.has_shed &= !self.waiting.is_empty();
        Some(call)
    }

    /// The line of the stream's first hit that still waits.
    pub fn first_line_of(&self, stream: &StreamName) -> Option<u64> {
        self.waiting.iter().filter(|call| call.stream == *stream).find_map(Call::first_line)
    }

    fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    fn has_room(&self, times_the_limit: usize) -> bool {
        self.waiting.len() < times_the_limit * MAX_WAITING_EVENTS
            && self.bytes < times_the_limit * MAX_WAITING_BYTES
    }
}
