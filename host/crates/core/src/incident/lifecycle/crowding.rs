//! What becomes of a new key when its rule has too many incidents open.
//!
//! More of the flood that filled the rule shares one incident. A failure that reads differently, or
//! that comes after the flood, still gets its own.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Lifecycle;
use crate::incident::{FindingGroup, Incident, IncidentKey, IncidentTable, Selection};
use crate::time::{MINUTE, Millis};

/// How many a flood may open for one rule on one target, so that it cannot push other rules'
/// incidents out.
const MAX_PER_RULE: u32 = 1000;
/// Room for failures that are no part of the flood. Beyond it, the quietest ends to make room.
const RESERVE: u32 = 100;
/// Only one that has been quiet for this long is ended, which bounds how fast they can turn over.
const LEAST_QUIET: Millis = 10 * MINUTE;
const FLOOD_OVER_AFTER: Millis = MINUTE;
/// How many of the newest incidents show what the flood reads like.
const SAMPLE: u32 = 5;

/// What is known of one rule's open incidents on one target.
pub(super) struct Crowd {
    open: u32,
    /// None until it is needed, and after an incident has opened.
    flood: Option<Flood>,
}

struct Flood {
    /// The words that most of its summaries have.
    words: BTreeSet<String>,
    last_seen: Millis,
    /// Set once a look for one to end has found none, so that a batch looks only once.
    is_all_recent: bool,
}

impl<T: IncidentTable> Lifecycle<'_, T> {
    /// Counts one more open incident for these findings. False if they must share the incident that
    /// `overflow` names.
    pub(super) fn make_room(
        &mut self,
        overflow: &IncidentKey,
        group: &FindingGroup,
    ) -> Result<bool> {
        let mut crowd = match self.crowds.remove(overflow) {
            Some(crowd) => crowd,
            None => Crowd { open: self.table.count_open(overflow)?, flood: None },
        };
        if crowd.open >= MAX_PER_RULE {
            let mut flood = crowd.flood.take().map_or_else(|| self.flood(overflow), Ok)?;
            let is_more_of_it = flood.includes(&group.findings.worst().summary, self.now);
            if !is_more_of_it && !flood.is_all_recent && crowd.open >= MAX_PER_RULE + RESERVE {
                flood.is_all_recent = !self.end_quietest(overflow)?;
            }
            if is_more_of_it || flood.is_all_recent {
                crowd.flood = Some(flood);
                self.crowds.insert(overflow.clone(), crowd);
                return Ok(false);
            }
        }
        self.crowds.insert(overflow.clone(), Crowd { open: crowd.open + 1, flood: None });
        Ok(true)
    }

    fn flood(&self, overflow: &IncidentKey) -> Result<Flood> {
        let newest = self.table.incidents(Selection::NewestOf { rule: overflow, limit: SAMPLE })?;
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for word in newest.iter().flat_map(|incident| words(&incident.worst().summary)) {
            *counts.entry(word).or_default() += 1;
        }
        counts.retain(|_, count| *count * 2 > newest.len());
        let shared = self.table.newest(overflow)?.map(|incident| incident.last_seen);
        let times = newest.iter().map(|incident| incident.first_seen).chain(shared);
        Ok(Flood {
            words: counts.into_keys().map(str::to_owned).collect(),
            last_seen: times.max().unwrap_or(0),
            is_all_recent: false,
        })
    }

    /// False if none is quiet enough. Quiet is no sign that a lasting failure is over.
    fn end_quietest(&mut self, rule: &IncidentKey) -> Result<bool> {
        let may_end = |incident: &Incident| {
            incident.last_seen + LEAST_QUIET <= self.now && !incident.hints().until_recovered
        };
        let quietest = self.table.incidents(Selection::QuietestOf { rule })?.pop();
        let Some(mut incident) = quietest.filter(may_end) else { return Ok(false) };
        self.end_without_notice(&mut incident)?;
        Ok(true)
    }
}

impl Flood {
    fn includes(&self, summary: &str, now: Millis) -> bool {
        let words = words(summary);
        now < self.last_seen + FLOOD_OVER_AFTER
            && self.words.iter().all(|word| words.contains(word.as_str()))
            && self.words.len() * 2 >= words.len()
    }
}

fn words(summary: &str) -> BTreeSet<&str> {
    let terms = summary.split(|character: char| !character.is_alphanumeric());
    terms.filter(|term| !term.is_empty() && term.chars().all(char::is_alphabetic)).collect()
}
