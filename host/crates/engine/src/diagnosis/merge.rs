//! Leaves one finding for one failure. `docs/rules.md` gives the rules.

use std::collections::{BTreeMap, VecDeque};

use picket_core::finding::{Finding, IncidentHints};
use picket_core::lines::Written;
use picket_core::time::{MINUTE, Millis};

use super::Outcome;
use crate::packs::{ActivePack, Pack};

/// Neighbouring lines that are further apart in time tell of two failures.
const SAME_FAILURE_WITHIN: Millis = 2 * MINUTE;

/// A finding that was left out.
pub struct Hidden {
    pub finding: Finding,
    /// The finding that was reported in its place. None if its rule is switched off.
    pub by: Option<HiddenBy>,
}

pub struct HiddenBy {
    pub pack: String,
    pub rule: String,
    pub line: u64,
}

/// What a finding says about which lines.
#[derive(Clone)]
pub struct Claim {
    pub pack: String,
    pub rule: String,
    pub line: u64,
    pub time: Millis,
    pub covers: (u64, u64),
    /// In order, the lines between those two that are other writers', and so not covered.
    pub skipped: Vec<u64>,
    pub fields: BTreeMap<String, String>,
    pub proposes: bool,
    pub trusted: bool,
    pub learned: bool,
    pub shadow: bool,
    pub fallback: bool,
    /// Its rule is switched off, or it lost to another finding. It still explains its lines.
    pub hidden: bool,
}

/// A finding that waits to be judged.
#[derive(Clone)]
pub struct Held {
    pub claim: Claim,
    pub yields_to: Vec<String>,
    pub since: Millis,
    pub finding: Finding,
}

/// Holds one stream's findings until nothing later can change their fate.
#[derive(Clone, Default)]
pub struct Merger {
    specific: VecDeque<Held>,
    fallbacks: VecDeque<Held>,
    judged: VecDeque<Claim>,
}

/// What a restart keeps of a [`Merger`].
pub struct MergerSnapshot {
    pub specific: Vec<Held>,
    pub fallbacks: Vec<Held>,
    pub judged: Vec<Claim>,
}

impl Merger {
    pub fn snapshot(&self) -> MergerSnapshot {
        MergerSnapshot {
            specific: self.specific.clone().into(),
            fallbacks: self.fallbacks.clone().into(),
            judged: self.judged.clone().into(),
        }
    }

    pub fn restore(snapshot: MergerSnapshot) -> Self {
        Self {
            specific: snapshot.specific.into(),
            fallbacks: snapshot.fallbacks.into(),
            judged: snapshot.judged.into(),
        }
    }

    /// Findings must come in the order of their lines.
    pub fn hold(&mut self, finding: Finding, active: &ActivePack, target: &str, now: Millis) {
        let claim = Claim {
            pack: finding.pack.clone(),
            rule: finding.rule.clone(),
            line: finding.line,
            time: finding.time,
            covers: finding.covers,
            skipped: skipped(&finding),
            fields: finding.fields.clone(),
            proposes: !finding.proposals.is_empty(),
            trusted: active.trusted,
            learned: active.is_learned,
            shadow: active.shadow,
            fallback: finding.fallback,
            hidden: active.is_disabled(&finding.rule, target),
        };
        let yields_to = active.pack.rule(&finding.rule).map(|rule| rule.yields_to.clone());
        let queue = if claim.fallback { &mut self.fallbacks } else { &mut self.specific };
        queue.push_back(Held {
            claim,
            yields_to: yields_to.unwrap_or_default(),
            since: now,
            finding,
        });
    }

    /// Judges what it can, given that every hit up to line `decided` has been held.
    /// A fallback waits for lines that could still explain it, until `waited` says enough.
    pub fn release(&mut self, decided: u64, waited: impl Fn(Millis) -> bool, out: &mut Outcome) {
        loop {
            let specific_line = self.specific.front().map_or(u64::MAX, |held| held.claim.line);
            let may_be_stood_for = |line| {
                self.specific
                    .iter()
                    .any(|held| held.claim.may_stand_in() && held.claim.covers_line(line))
            };
            let can_judge = |held: &mut Held| {
                held.claim.line < specific_line
                    && !may_be_stood_for(held.claim.line)
                    && (held.claim.line + Pack::MAX_BEFORE <= decided || waited(held.since))
            };
            if let Some(held) = self.fallbacks.pop_front_if(can_judge) {
                self.judge_fallback(held, out);
            } else if let Some(held) =
                self.specific.pop_front_if(|held| held.claim.covers.1 <= decided)
            {
                self.judge_specific(held, out);
            } else {
                return;
            }
            // Nothing still to be judged can reach further back than this.
            let reach = self.first_held().unwrap_or(decided).saturating_sub(Pack::MAX_BEFORE);
            self.judged.retain(|claim| claim.covers.1 >= reach);
        }
    }

    /// The line of the earliest finding that is still held.
    pub fn first_held(&self) -> Option<u64> {
        [&self.specific, &self.fallbacks]
            .iter()
            .filter_map(|queue| Some(queue.front()?.claim.line))
            .min()
    }

    pub fn fallback_waiting_since(&self) -> Option<Millis> {
        self.fallbacks.front().map(|held| held.since)
    }

    /// Call this only when no line is kept that a later finding could cover.
    pub fn forget_judged(&mut self) {
        if self.first_held().is_none() {
            self.judged.clear();
        }
    }

    pub fn forget_what_was_live(&mut self) {
        for held in self.specific.iter_mut().chain(&mut self.fallbacks) {
            held.finding.written = Written::Unknown;
        }
    }

    fn judge_fallback(&mut self, Held { claim, finding, .. }: Held, out: &mut Outcome) {
        let later = self.specific.iter().map(|held| &held.claim);
        let later = later.take_while(|other| other.line <= claim.line + Pack::MAX_BEFORE);
        let explanation = self.judged.iter().chain(later).find(|other| {
            other.covers_line(claim.line) && (other.silences_fallbacks() || other.may_hide(&claim))
        });
        claim.pass_on(finding, explanation, out);
        if explanation.is_none() {
            self.judged.push_back(claim);
        }
    }

    fn judge_specific(&mut self, held: Held, out: &mut Outcome) {
        let Held { mut claim, yields_to, mut finding, .. } = held;
        let explains_better =
            |other: &Claim| other.can_stand_for(&claim) && yields_to.contains(&other.rule);
        let repeats = |other: &Claim| other.can_stand_for(&claim) && other.is_same_failure(&claim);
        let later = self.specific.iter().map(|held| &held.claim);
        let mut later = later.take_while(|other| other.line <= claim.covers.1);
        let better = later
            .find(|other| {
                explains_better(other) || (!claim.trusted && other.trusted && repeats(other))
            })
            .or_else(|| self.judged.iter().find(|other| explains_better(other)));
        let repeated = self.judged.iter().position(repeats);
        let beaten = better.is_some();
        let winner = better.or(repeated.map(|first| &self.judged[first])).cloned();
        if winner.is_none() && claim.may_stand_in() {
            self.stand_in_for_fallbacks(&claim, &mut finding, out);
        }
        claim.pass_on(finding, winner.as_ref(), out);

        if let Some(first) = repeated.filter(|_| !claim.hidden) {
            // The failure goes on for longer than its first finding knew.
            let first = &mut self.judged[first];
            first.extend_over(&claim);
            first.time = claim.time;
        }
        claim.hidden |= beaten || repeated.is_some();
        self.judged.push_back(claim);
    }

    /// An untrusted pack cannot silence a fallback. Its finding is told in a fallback's place only
    /// if it is as severe, and it then opens an incident wherever the fallback would have.
    fn stand_in_for_fallbacks(&mut self, claim: &Claim, finding: &mut Finding, out: &mut Outcome) {
        let severity = finding.severity;
        let is_covered = |held: &Held| {
            claim.covers_line(held.claim.line)
                && held.finding.severity <= severity
                && !(held.claim.hidden || held.claim.shadow)
        };
        let (covered, others) =
            std::mem::take(&mut self.fallbacks).into_iter().partition(is_covered);
        self.fallbacks = others;
        for fallback in VecDeque::into_iter(covered) {
            finding.stands_for.insert(fallback.finding.own_line().to_owned());
            // Folding it under another incident would hide the fallback after all.
            finding.hints = IncidentHints {
                about: None,
                caused_by: Vec::new(),
                amends: false,
                ..finding.hints.clone()
            };
            fallback.claim.pass_on(fallback.finding, Some(claim), out);
        }
    }
}

/// A finding's evidence has every line that it covers.
fn skipped(finding: &Finding) -> Vec<u64> {
    let (first, last) = finding.covers;
    let own = finding.evidence.iter().filter(|evidence| evidence.source.is_none());
    let mut skipped = Vec::new();
    let mut next = first;
    for line in own.map(|evidence| evidence.line).filter(|line| (first..=last).contains(line)) {
        skipped.extend(next..line);
        next = line + 1;
    }
    skipped
}

impl Claim {
    fn covers_line(&self, line: u64) -> bool {
        (self.covers.0..=self.covers.1).contains(&line)
            && self.skipped.binary_search(&line).is_err()
    }

    fn overlaps(&self, other: &Self) -> bool {
        let mut shared = self.covers.0.max(other.covers.0)..=self.covers.1.min(other.covers.1);
        shared.any(|line| self.covers_line(line) && other.covers_line(line))
    }

    /// Only the skipped lines that a later finding could reach are kept.
    fn extend_over(&mut self, later: &Self) {
        let end = self.covers.1;
        let reach = later.line.saturating_sub(Pack::MAX_BEFORE);
        self.skipped.retain(|&line| line >= reach && !later.covers_line(line));
        self.skipped.extend(later.skipped.iter().filter(|&&line| line > end));
        self.covers.1 = end.max(later.covers.1);
    }

    fn silences_fallbacks(&self) -> bool {
        (self.trusted || self.learned) && !(self.fallback || self.shadow)
    }

    fn may_stand_in(&self) -> bool {
        !(self.trusted || self.learned || self.fallback || self.shadow || self.hidden)
    }

    fn pass_on(&self, finding: Finding, winner: Option<&Self>, out: &mut Outcome) {
        let by = winner.map(|winner| HiddenBy {
            pack: winner.pack.clone(),
            rule: winner.rule.clone(),
            line: winner.line,
        });
        if self.hidden || by.is_some() {
            out.hidden.push(Hidden { finding, by });
        } else {
            out.report(finding, self.shadow);
        }
    }

    /// An untrusted pack cannot hide another pack's finding. One in shadow is not hidden
    /// either, or a new version would show nothing beside the old.
    fn may_hide(&self, other: &Self) -> bool {
        self.pack == other.pack || (self.trusted && !self.shadow && !other.shadow)
    }

    fn can_stand_for(&self, other: &Self) -> bool {
        self.overlaps(other) && !self.hidden && !self.fallback && self.may_hide(other)
    }

    fn is_same_failure(&self, other: &Self) -> bool {
        let agrees = |(name, value)| other.fields.get(name).is_none_or(|theirs| theirs == value);
        // Dropping a repeat must not drop the only proposal.
        self.rule == other.rule
            && self.time.abs_diff(other.time) <= SAME_FAILURE_WITHIN
            && self.fields.iter().all(agrees)
            && self.proposes >= other.proposes
    }
}
