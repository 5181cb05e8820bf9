//! What one simulation decided and found that another did not.

use std::collections::BTreeMap;
use std::iter::Peekable;

use anyhow::Result;
use picket_api::wire::Verdict;
use picket_core::incident::IncidentKey;
use picket_core::text::counted;
use picket_store::{Order, Store, Story};

use super::verdict_of;

/// Each number is how many more there are after the edit.
#[derive(Default)]
pub struct Difference {
    pub actions: BTreeMap<(Verdict, String), i64>,
    /// By target, pack and rule.
    pub rules: BTreeMap<[String; 3], Tally>,
    /// Whether any action differs, even if the totals are the same.
    pub any_action: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub incidents: i64,
    pub findings: i64,
}

impl Difference {
    /// `each` is given the actions that only one side has, with true if that is the later one.
    pub fn between(
        before: &Store,
        after: &Store,
        mut each: impl FnMut(Story, bool) -> Result<()>,
    ) -> Result<Self> {
        let mut difference = Self::default();
        before.with_stories(Order::Place, |old| {
            after.with_stories(Order::Place, |new| {
                unmatched(old.peekable(), new.peekable(), |story, added| {
                    let kind = (verdict_of(&story).0, story.action.request.kind.clone());
                    *difference.actions.entry(kind).or_default() += if added { 1 } else { -1 };
                    difference.any_action = true;
                    each(story, added)
                })
            })
        })?;
        for (store, sign) in [(before, -1), (after, 1)] {
            store.each_incident(|incident| {
                let IncidentKey { target, pack, rule, .. } = incident.identity();
                let sums = difference.rules.entry([target, pack, rule]);
                let tally = sums.or_default();
                tally.incidents += sign;
                tally.findings += sign * incident.count as i64;
                Ok(())
            })?;
        }
        difference.rules.retain(|_, tally| *tally != Tally::default());
        Ok(difference)
    }

    /// Such as "2 more restarts, 1 approval fewer".
    pub fn in_words(&self) -> String {
        let mut sums: Vec<(&str, i64)> = Vec::new();
        for ((verdict, kind), more) in &self.actions {
            let noun = noun(*verdict, kind);
            match sums.iter_mut().find(|(known, _)| *known == noun) {
                Some((_, sum)) => *sum += more,
                None => sums.push((noun, *more)),
            }
        }
        sums.push(("incident", self.rules.values().map(|tally| tally.incidents).sum()));
        sums.push(("finding", self.rules.values().map(|tally| tally.findings).sum()));
        match more_or_fewer(&sums) {
            words if !words.is_empty() => words,
            _ if self.any_action || !self.rules.is_empty() => "the same totals".to_owned(),
            _ => "no difference".to_owned(),
        }
    }
}

/// Leaves out what has not changed.
pub fn more_or_fewer(sums: &[(&str, i64)]) -> String {
    let words = |(noun, more): &(&str, i64)| match more.signum() {
        1 => Some(counted(more.unsigned_abs(), &format!("more {noun}"))),
        -1 => Some(counted(more.unsigned_abs(), noun) + " fewer"),
        _ => None,
    };
    sums.iter().filter_map(words).collect::<Vec<_>>().join(", ")
}

fn noun(verdict: Verdict, kind: &str) -> &'static str {
    match verdict {
        Verdict::Run if kind.ends_with(".restart") => "restart",
        Verdict::Run => "action",
        Verdict::DryRun => "dry run",
        Verdict::Ask => "approval",
        Verdict::Escalate => "escalation",
        Verdict::Refuse => "refusal",
        Verdict::Skip => "skip",
        Verdict::Wait => "wait",
    }
}

/// Both come in the order of their places, so only one place is held at a time.
fn unmatched<I: Iterator<Item = Result<Story>>, J: Iterator<Item = Result<Story>>>(
    mut old: Peekable<I>,
    mut new: Peekable<J>,
    mut each: impl FnMut(Story, bool) -> Result<()>,
) -> Result<()> {
    // An error has no place, and so comes first.
    let place = |story: &Result<Story>| story.as_ref().ok().map(Story::place);
    while let Some(here) = old.peek().into_iter().chain(new.peek()).map(place).min() {
        let is_here = |story: &Result<Story>| place(story) == here;
        let gone = std::iter::from_fn(|| old.next_if(is_here)).collect::<Result<Vec<_>>>()?;
        let mut added = std::iter::from_fn(|| new.next_if(is_here)).collect::<Result<Vec<_>>>()?;
        for story in gone {
            match added.iter().position(|other| is_same_decision(&story, other)) {
                Some(same) => drop(added.remove(same)),
                None => each(story, false)?,
            }
        }
        for story in added {
            each(story, true)?;
        }
    }
    Ok(())
}

fn is_same_decision(one: &Story, other: &Story) -> bool {
    let ours = &one.action.request;
    let theirs = &other.action.request;
    (&ours.kind, &ours.arguments, verdict_of(one).0)
        == (&theirs.kind, &theirs.arguments, verdict_of(other).0)
}
