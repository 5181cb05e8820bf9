//! Puts a slow pack's calls aside, and makes them later.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use picket_core::lines::StreamName;
use picket_core::time::Millis;
use picket_platform::clock;

use super::{Call, Dispatcher, Outcome};
use crate::diagnosis::slow_lane::{Account, Lane};
use crate::packs::{ActivePack, Origin, PackSet};

/// A turn in the slow lane starts no call after this long.
const TURN: Duration = Duration::from_millis(5);
/// An event that has waited longer no longer counts as live, like a line that was read so late.
const MAX_LIVE_WAIT: Millis = 2000;

impl Dispatcher {
    pub fn open_slow_lanes(&mut self) {
        self.accounts.get_or_insert_default();
    }

    pub fn has_slow_work(&self) -> bool {
        self.accounts.iter().flatten().any(Account::has_waiting)
    }

    pub fn next_return_from_slow_lane(&self) -> Option<Millis> {
        self.accounts.iter().flatten().filter_map(Account::returns_at).min()
    }

    pub fn review_slow_lanes(&mut self, now: Millis) {
        for account in self.accounts.iter_mut().flatten() {
            account.review(now);
        }
    }

    /// What waits for a version that has gone is dropped, since its patterns have gone with it.
    pub fn keep_slow_lanes_of(&mut self, packs: &PackSet) {
        let is_kept = |account: &Account| packs.active.iter().any(|active| is_of(account, active));
        let gone = self
            .accounts
            .iter_mut()
            .flat_map(|all| all.extract_if(.., |account| !is_kept(account)));
        for account in gone.filter(Account::has_waiting) {
            if let Some(state) = self.states.get_mut(account.pack.name()) {
                state.note_gap();
            }
        }
    }

    /// False if the pack is too far behind to be shown these lines.
    pub fn admit_lines(&mut self, active: &ActivePack, lines: Range<u64>, now: Millis) -> bool {
        let is_admitted =
            self.account(active, now).is_none_or(|account| account.admit_lines(lines, now));
        if !is_admitted {
            self.state(active).note_gap();
        }
        is_admitted
    }

    /// Gives one pack a turn. `lines_read` tells how many a stream has had.
    pub fn work_in_slow_lane(
        &mut self,
        serving: &[&ActivePack],
        lines_read: impl Fn(&StreamName) -> u64,
        now: Millis,
        out: &mut Outcome,
    ) {
        let Some(accounts) = &mut self.accounts else { return };
        let Some(position) = accounts.iter().position(Account::has_waiting) else { return };
        let account = accounts.remove(position);
        let Some(&active) = serving.iter().find(|active| is_of(&account, active)) else { return };
        accounts.push(account);
        let end = clock::thread_time() + TURN;
        while clock::thread_time() < end
            && let Some(mut call) = self.lane(active).and_then(Lane::pop)
        {
            if now.abs_diff(call.context.time) > MAX_LIVE_WAIT {
                call.mark_as_late();
            }
            let stream = call.first_line().map(|_| call.stream.clone());
            self.drop_expired(active, call.context.time.min(now));
            let findings = self.send_now(active, call, now, out);
            let Some((stream, lane)) = stream.zip(self.lane(active)) else {
                out.report_enabled(findings, active);
                continue;
            };
            let decided = lane.first_line_of(&stream).map_or(lines_read(&stream), |line| line - 1);
            let merger = lane.mergers.entry(stream).or_default();
            for finding in findings {
                merger.hold(finding, active, now);
            }
            merger.release(decided, |_| true, out);
        }
        if self.account(active, now).is_some_and(|account| account.take_turn_to_tell(now)) {
            out.too_slow.push(active.pack.name().to_owned());
        }
    }

    /// Gives the call back if it can be made now.
    pub(super) fn unless_put_aside(
        &mut self,
        active: &ActivePack,
        call: Call,
        now: Millis,
    ) -> Option<Call> {
        let Some(account) = self.account(active, now) else { return Some(call) };
        if let Some(line) = call.last_line() {
            account.pass_lines_to(line);
        }
        account.review(now);
        let Some(lane) = &mut account.lane else { return Some(call) };
        let shed = call.one_by_one().map(|alone| u64::from(!lane.push(alone))).sum();
        if shed > 0 {
            active.pack.record_shed(shed);
            self.state(active).note_gap();
        }
        None
    }

    pub(super) fn has_waiting(&self, active: &ActivePack) -> bool {
        self.accounts
            .iter()
            .flatten()
            .any(|account| is_of(account, active) && account.has_waiting())
    }

    /// None for a built-in pack, since a hostile log must not be able to slow it down.
    pub(super) fn account(&mut self, active: &ActivePack, now: Millis) -> Option<&mut Account> {
        let accounts = self.accounts.as_mut().filter(|_| active.pack.origin != Origin::Builtin)?;
        match accounts.iter().position(|account| is_of(account, active)) {
            Some(position) => Some(&mut accounts[position]),
            None => Some(accounts.push_mut(Account::new(active.pack.clone(), &self.target, now))),
        }
    }

    fn lane(&mut self, active: &ActivePack) -> Option<&mut Lane> {
        self.accounts.as_mut()?.iter_mut().find(|account| is_of(account, active))?.lane.as_mut()
    }
}

fn is_of(account: &Account, active: &ActivePack) -> bool {
    Arc::ptr_eq(&account.pack, &active.pack)
}
