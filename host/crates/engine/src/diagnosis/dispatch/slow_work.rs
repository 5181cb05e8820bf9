//! Puts a slow pack's calls aside, and makes them later.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use picket_core::finding::Finding;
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
            let mut successors = packs.active.iter().map(|active| &active.pack);
            if let Some(successor) = successors.find(|pack| pack.name() == account.pack.name()) {
                successor.record_shed(account.waiting() as u64);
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
        while clock::thread_time() < end && self.has_waiting(active) {
            self.make_next_call(active, &lines_read, now, out);
        }
        if self.account(active, now).is_some_and(|account| account.take_turn_to_tell(now)) {
            out.too_slow.push(active.pack.name().to_owned());
        }
    }

    /// A trusted pack that is behind cannot hide a finding in time to stop its action.
    pub fn ask_first_if_trust_is_behind(&self, findings: &mut [Finding]) {
        let mut accounts = self.accounts.iter().flatten();
        let Some(behind) = accounts.find(|account| account.is_trusted && account.lane.is_some())
        else {
            return;
        };
        let name = behind.pack.name();
        let others = findings.iter_mut().filter(|finding| finding.pack != name);
        for proposal in others.flat_map(|finding| &mut finding.proposals) {
            if !std::mem::replace(&mut proposal.ask_first, true) {
                proposal.reason += &format!(
                    " (The trusted pack {name} is in the slow lane, so it has had no say.)"
                );
            }
        }
    }

    fn make_next_call(
        &mut self,
        active: &ActivePack,
        lines_read: impl Fn(&StreamName) -> u64,
        now: Millis,
        out: &mut Outcome,
    ) {
        let Some(mut call) = self.lane(active).and_then(Lane::pop) else { return };
        if now.abs_diff(call.context.time) > MAX_LIVE_WAIT {
            call.mark_as_late();
        }
        let stream = call.first_line().map(|_| call.stream.clone());
        self.drop_expired(active, call.context.time.min(now));
        let findings = self.send_now(active, call, now, out);
        let target = self.target.clone();
        let Some((stream, lane)) = stream.zip(self.lane(active)) else {
            return out.report_enabled(findings, active, &target);
        };
        let decided = lane.first_line_of(&stream).map_or(lines_read(&stream), |line| line - 1);
        let merger = lane.mergers.entry(stream).or_default();
        for finding in findings {
            merger.hold(finding, active, &target, now);
        }
        merger.release(decided, |_| true, out);
    }

    fn wait_for_room(&mut self, active: &ActivePack, now: Millis, out: &mut Outcome) {
        while self.account(active, now).is_some_and(|account| account.must_be_waited_for()) {
            let before = clock::thread_time();
            self.make_next_call(active, |_| u64::MAX, now, out);
            if let Some(lane) = self.lane(active) {
                lane.waited_for += clock::thread_time() - before;
            }
        }
    }

    /// Gives the call back if it can be made now.
    pub(super) fn unless_put_aside(
        &mut self,
        active: &ActivePack,
        call: Call,
        now: Millis,
        out: &mut Outcome,
    ) -> Option<Call> {
        let Some(account) = self.account(active, now) else { return Some(call) };
        if let Some(line) = call.last_line() {
            account.pass_lines_to(line);
        }
        account.review(now);
        if account.lane.is_none() {
            return Some(call);
        }
        let mut shed = 0;
        for alone in call.one_by_one() {
            self.wait_for_room(active, now, out);
            shed += u64::from(!self.lane(active).is_some_and(|lane| lane.push(alone)));
        }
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
        let account = match accounts.iter().position(|account| is_of(account, active)) {
            Some(position) => &mut accounts[position],
            None => accounts.push_mut(Account::new(active.pack.clone(), &self.target, now)),
        };
        account.is_trusted = active.trusted && !active.shadow;
        Some(account)
    }

    fn lane(&mut self, active: &ActivePack) -> Option<&mut Lane> {
        self.accounts.as_mut()?.iter_mut().find(|account| is_of(account, active))?.lane.as_mut()
    }
}

fn is_of(account: &Account, active: &ActivePack) -> bool {
    Arc::ptr_eq(&account.pack, &active.pack)
}
