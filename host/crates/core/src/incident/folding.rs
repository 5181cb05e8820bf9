//! Folds findings into incidents.

use std::collections::hash_map::{Entry, HashMap};

use anyhow::Result;

use super::{Attention, Disposition, FindingGroup, Incident, IncidentKey, Match, Tally, wording};
use crate::finding::Finding;
use crate::notice::{Cause, Notice};
use crate::time::{DAY, Millis};

/// After this long with no finding an incident is over, and the next finding opens another.
pub const OVER_AFTER: Millis = DAY;
/// How many may go on at once for one rule on one target. Further keys share an incident, so that
/// a noisy rule cannot push the others' incidents out.
const MAX_PER_RULE: u32 = 1000;

/// Where incidents are kept. All the calls of one [`fold`] belong in one transaction.
pub trait IncidentTable {
    /// Of the unresolved incidents under this key, the last seen that is wanted. `stand_in` takes
    /// the place of a stored finding that cannot be read, so that damage blocks no new finding.
    fn find_unresolved(
        &self,
        key: &IncidentKey,
        stand_in: &Finding,
        is_wanted: impl Fn(&Incident) -> bool,
    ) -> Result<Option<Incident>>;

    /// Counts those of this target, pack and rule, whatever their keys.
    fn count_unresolved(&self, rule: &IncidentKey, seen_since: Millis) -> Result<u32>;

    /// Saves an incident that has gained this many findings, and gives a new one its id.
    fn save_incident(&self, incident: &mut Incident, gained: u64) -> Result<()>;

    fn queue_notice(&self, cause: &Cause, notice: &Notice, now: Millis) -> Result<()>;
}

pub struct Folded {
    pub opened: Vec<Incident>,
    pub matches: Vec<Match>,
}

pub fn fold(tally: &Tally, table: &impl IncidentTable) -> Result<Folded> {
    let mut opened = Vec::new();
    let mut ids = Vec::new();
    let mut per_rule = HashMap::new();
    for group in tally.groups() {
        let mut incident = incident_for(group, table, &mut per_rule)?;
        let is_new = incident.id == 0;
        let quiet = group.first_seen.saturating_sub(incident.last_seen);
        incident.add(group);
        let news = incident.take_news(quiet);
        table.save_incident(&mut incident, group.count)?;
        if let Some(news) = news {
            let notice = wording::notice(&incident, news);
            table.queue_notice(&wording::cause(&incident), &notice, incident.last_seen)?;
        }
        ids.push(incident.id);
        if is_new {
            opened.push(incident);
        }
    }
    Ok(Folded { opened, matches: tally.matches(&ids) })
}

/// The incident that is going on, or else an empty one. `per_rule` remembers how many each rule
/// has, since a flood of keys would otherwise count them again for every key.
fn incident_for(
    group: &FindingGroup,
    table: &impl IncidentTable,
    per_rule: &mut HashMap<IncidentKey, u32>,
) -> Result<Incident> {
    let now = group.first_seen;
    let going_on =
        |key| table.find_unresolved(key, &group.latest, |incident| incident.goes_on(now));
    if let Some(incident) = going_on(&group.key)? {
        return Ok(incident);
    }
    let overflow = IncidentKey { key: None, ..group.key.clone() };
    let count = match per_rule.entry(overflow.clone()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(unknown) => {
            unknown.insert(table.count_unresolved(&overflow, recent_since(now))?)
        }
    };
    let is_full = *count >= MAX_PER_RULE;
    if is_full && let Some(incident) = going_on(&overflow)? {
        return Ok(incident);
    }
    *count += 1;
    Ok(Incident::empty(if is_full { &overflow } else { &group.key }, group))
}

/// An incident that was last seen before this is over, unless it is silenced.
fn recent_since(now: Millis) -> Millis {
    now.saturating_sub(OVER_AFTER - 1)
}

impl Incident {
    fn empty(key: &IncidentKey, first: &FindingGroup) -> Self {
        Self {
            id: 0,
            target: key.target.clone(),
            key: key.key.clone(),
            severity: first.severity,
            count: 0,
            first_seen: first.first_seen,
            last_seen: first.first_seen,
            latest: first.latest.clone(),
            cluster: None,
            disposition: Disposition::default(),
            attention: Attention::default(),
        }
    }

    fn goes_on(&self, now: Millis) -> bool {
        self.last_seen >= recent_since(now) || self.disposition.is_silenced(now)
    }

    fn add(&mut self, group: &FindingGroup) {
        self.severity = self.severity.max(group.severity);
        self.count += group.count;
        self.last_seen = group.last_seen;
        self.latest = group.latest.clone();
    }
}
