//! What each hit did, for `explain`. The host knows no rule, so it goes by what a pack does:
//! what it reports, what it remembers, and what it does when shown the line again.

use std::collections::HashSet;
use std::time::Duration;

use picket_core::finding::Finding;
use picket_core::lines::{StreamName, Written};
use picket_core::time::Millis;
use picket_platform::clock;

use super::Outcome;
use super::dispatch::{Dispatcher, TimedHit};
use crate::contract::types::Hit;
use crate::packs::{ActivePack, PackSet};
use crate::sandbox::Entry;

const MAX_REPEATS: u32 = 1000;
const TIME_FOR_REPEATS: Duration = Duration::from_secs(2);

pub struct Traced {
    /// A position in the set.
    pub member: usize,
    pub hit: Hit,
    /// The rules that it fired, before merging.
    pub fired: Vec<String>,
    /// The entries of the pack's state that it changed, as they now are.
    pub remembered: Vec<Entry>,
    pub fault: Option<String>,
    /// How many more of the same line would fire a rule. Known only for a trigger's last hit.
    pub repeats_needed: Option<u32>,
}

pub(super) fn one_by_one(
    traced: &mut Vec<Traced>,
    dispatcher: &mut Dispatcher,
    (position, member): (usize, &ActivePack),
    name: &StreamName,
    hits: Vec<TimedHit>,
    now: Millis,
    out: &mut Outcome,
) -> Vec<Finding> {
    // Dropping what has expired is no doing of a hit.
    dispatcher.drop_expired(member, now);
    dispatcher.take_unsaved();
    let mut findings = Vec::new();
    for timed in hits {
        let faults_before = out.faults.len();
        let found = dispatcher.hits(member, name, vec![timed.clone()], false, now, out);
        traced.push(Traced {
            member: position,
            hit: timed.hit,
            fired: found.iter().map(|finding| finding.rule.clone()).collect(),
            remembered: dispatcher.take_unsaved().into_iter().map(|(.., entry)| entry).collect(),
            fault: out.faults.get(faults_before).map(|report| report.fault.to_string()),
            repeats_needed: None,
        });
        findings.extend(found);
    }
    findings
}

/// Finds how far each threshold is from being met. This spoils the packs' state.
pub(super) fn count_down(
    traced: &mut [Traced],
    dispatcher: &mut Dispatcher,
    packs: &PackSet,
    name: &StreamName,
    now: Millis,
) {
    let (mut seen, give_up) = (HashSet::new(), clock::thread_time() + TIME_FOR_REPEATS);
    let last = traced.iter_mut().rev().filter(|it| seen.insert((it.member, it.hit.trigger)));
    for Traced { member, hit, repeats_needed, .. } in
        last.filter(|it| it.fired.is_empty() && it.remembered.iter().any(|it| it.value.is_some()))
    {
        for repeats in 1..=MAX_REPEATS {
            let again = vec![TimedHit { hit: hit.clone(), written: Written::Live(now) }];
            let out = &mut Outcome::default();
            if !dispatcher.hits(&packs.active[*member], name, again, false, now, out).is_empty() {
                *repeats_needed = Some(repeats);
                break;
            }
            if dispatcher.take_unsaved().is_empty() || clock::thread_time() > give_up {
                break;
            }
        }
    }
}
