//! Decides what becomes of incidents. It is told the time, and does its I/O through a table.

mod causes;
mod crowding;
mod ending;
mod folding;
mod phases;
mod summary;
mod telling;

use std::collections::HashMap;

use anyhow::Result;

pub use self::phases::Overrun;
use super::tally::{Step, TargetReport};
use super::{
    Edit, Handling, Incident, IncidentKey, IncidentTable, Match, Mute, Resolution, Selection,
    Silence, Tally, TargetState,
};
use crate::principal::Principal;
use crate::report::Report;
use crate::time::{MINUTE, Millis};

/// How many incidents one round reviews. Any others are still due at the next.
const REVIEWED_AT_ONCE: u32 = 1000;

/// One transaction's work.
pub struct Lifecycle<'a, T> {
    table: &'a T,
    now: Millis,
    /// Whether lines of this incident's log may be waiting unread, so that quiet proves nothing.
    is_blind_to: &'a dyn Fn(&Incident) -> bool,
    // These spare a flood of keys from asking the table the same thing for each.
    states: HashMap<String, TargetState>,
    mutes: HashMap<String, Vec<Mute>>,
    crowds: HashMap<IncidentKey, crowding::Crowd>,
}

pub struct Folded {
    pub opened: Vec<Incident>,
    pub matches: Vec<Match>,
}

impl<'a, T: IncidentTable> Lifecycle<'a, T> {
    /// A time in an incident that is further ahead than this is from before the clock was set back.
    pub const CLOCK_SLACK: Millis = MINUTE;

    pub fn new(table: &'a T, now: Millis) -> Self {
        Self {
            table,
            now,
            is_blind_to: &|_| true,
            states: HashMap::new(),
            mutes: HashMap::new(),
            crowds: HashMap::new(),
        }
    }

    pub fn apply(&mut self, tally: &Tally) -> Result<Folded> {
        let mut opened = Vec::new();
        let mut ids = vec![None; tally.groups().len()];
        let mut later_groups = tally.groups();
        for step in tally.steps() {
            match step {
                Step::Findings(position) => {
                    later_groups = &tally.groups()[position + 1..];
                    let Some(landed) = self.fold(&tally.groups()[*position])? else { continue };
                    ids[*position] = Some(landed.incident.id);
                    if landed.is_new {
                        opened.push(landed.incident);
                    }
                }
                Step::Report(TargetReport { target, pack, report, is_from_line }) => match report {
                    Report::Recovered { what, summary } => {
                        let recovery = ending::Recovery {
                            resolution: Resolution::Recovery { pack: pack.clone() },
                            summary: summary.as_deref(),
                            is_from_line: *is_from_line,
                        };
                        self.recover(target, what, &recovery)?;
                    }
                    Report::Phase { phase, note } => {
                        // A batch is saved after it was read, and its later findings are of this phase.
                        let next = later_groups.iter().find(|group| group.key.target == *target);
                        let began = next.map_or(self.now, |group| group.first_seen.min(self.now));
                        self.enter_phase(target, pack, *phase, note, began)?
                    }
                    Report::Progress => self.note_progress(target)?,
                },
                Step::Overran(target) => self.overran(target)?,
                Step::Removed(target) => self.end_all(target)?,
            }
        }
        Ok(Folded { opened, matches: tally.matches(&ids) })
    }

    /// Ends the waits that have run out. The caller must tell the packs of each overrun, and then
    /// note it in a tally; until then it is given again.
    pub fn review_due(
        &mut self,
        is_blind_to: &'a dyn Fn(&Incident) -> bool,
    ) -> Result<Vec<Overrun>> {
        self.is_blind_to = is_blind_to;
        let mut overruns = Vec::new();
        for target in self.table.unsettled_targets()? {
            overruns.extend(self.review_target(&target)?);
        }
        for id in self.table.due_incidents(self.now, REVIEWED_AT_ONCE)? {
            if let Some(mut incident) = self.table.incident(id)? {
                self.review_and_save(&mut incident)?;
            }
        }
        Ok(overruns)
    }

    /// Gives the incident as it then is. A resolved one stays as it was.
    pub fn handle(
        &mut self,
        id: i64,
        handling: Handling,
        by: &Principal,
    ) -> Result<Option<Incident>> {
        let Some(mut incident) = self.table.incident(id)? else { return Ok(None) };
        if !incident.is_open() {
            return Ok(Some(incident));
        }
        match handling {
            Handling::Acknowledge => incident.disposition.acknowledged_by = Some(by.clone()),
            Handling::Unacknowledge => incident.disposition.acknowledged_by = None,
            Handling::SilenceUntil(until) => {
                incident.disposition.silence = Some(Silence { until, by: by.clone() });
                // An incident that outlasts its silence must be heard of again.
                incident.disposition.acknowledged_by = None;
                incident.attention.reminders = 0;
            }
            Handling::Resolve => {
                self.end(&mut incident, Resolution::Person(by.clone()))?;
                return Ok(Some(incident));
            }
        }
        incident.review_at = Some(self.now);
        self.table.save_incident(&mut incident, Edit::Handled(handling, by))?;
        Ok(Some(incident))
    }

    /// Call this once a mute has been added to the target or removed from it.
    pub fn apply_mutes(&mut self, target: &str) -> Result<()> {
        for mut incident in self.table.incidents(Selection::OpenOn { target })? {
            let is_muted = self.is_muted(&incident)?;
            if incident.disposition.is_muted != is_muted {
                incident.disposition.is_muted = is_muted;
                incident.review_at = Some(self.now);
                self.table.save_incident(&mut incident, Edit::Reviewed)?;
            }
        }
        Ok(())
    }

    /// Does whatever is due for the incident, and sets the time of its next review. It may save
    /// other incidents, so any that the caller has loaded are stale afterwards.
    fn review(&mut self, incident: &mut Incident) -> Result<()> {
        self.follow_clock_back(incident);
        let mut next = Vec::new();
        if incident.is_open() {
            incident.disposition.is_muted = self.is_muted(incident)?;
            next.extend(self.end_if_over(incident)?);
        }
        if incident.is_open() {
            next.extend(self.follow_cause(incident)?);
        }
        incident.review_at = if incident.is_open() {
            next.into_iter().chain(self.tell(incident)?).min()
        } else {
            self.tell_of_end(incident)?
        };
        Ok(())
    }

    fn review_and_save(&mut self, incident: &mut Incident) -> Result<()> {
        self.review(incident)?;
        self.table.save_incident(incident, Edit::Reviewed)
    }

    /// Without this, setting the clock back would hold a notice for as long as the step.
    fn follow_clock_back(&self, incident: &mut Incident) {
        let now = self.now;
        if incident.last_seen <= now + Self::CLOCK_SLACK {
            return;
        }
        let attention = &mut incident.attention;
        let times = [
            &mut incident.first_seen,
            &mut incident.last_seen,
            &mut incident.course.explains_until,
        ]
        .into_iter()
        .chain(&mut incident.disposition.resolved_at)
        .chain(attention.told.as_mut().map(|told| &mut told.time))
        .chain(
            attention
                .unheard
                .iter_mut()
                .flat_map(|unheard| [&mut unheard.first, &mut unheard.last]),
        )
        .chain(incident.course.flapping.as_mut().map(|flapping| &mut flapping.changed));
        for time in times {
            *time = now.min(*time);
        }
        attention.due = None;
    }

    fn is_muted(&mut self, incident: &Incident) -> Result<bool> {
        if !self.mutes.contains_key(&incident.target) {
            self.mutes.insert(incident.target.clone(), self.table.mutes(&incident.target)?);
        }
        Ok(self.mutes[&incident.target].iter().any(|mute| mute.covers(incident)))
    }

    fn state(&mut self, target: &str) -> Result<&TargetState> {
        if !self.states.contains_key(target) {
            self.states.insert(target.to_owned(), self.table.target_state(target)?);
        }
        Ok(&self.states[target])
    }

    fn change_state<R>(
        &mut self,
        target: &str,
        change: impl FnOnce(&mut TargetState) -> R,
    ) -> Result<R> {
        let mut state = self.state(target)?.clone();
        let result = change(&mut state);
        if state != self.states[target] {
            self.table.save_target_state(target, &state)?;
            self.states.insert(target.to_owned(), state);
        }
        Ok(result)
    }
}
