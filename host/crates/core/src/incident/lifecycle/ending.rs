//! The ways in which an incident ends by itself: a recovery, a verified action, or quiet.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Lifecycle;
use crate::action::{Action, State};
use crate::incident::attention::News;
use crate::incident::{
    Edit, Fix, Flapping, Incident, IncidentTable, Resolution, Selection, TargetState,
};
use crate::report::Mended;
use crate::time::{DAY, HOUR, Millis};

/// A probe can see a recovery this long before the log has shown the last failures.
const LOG_LAG: Millis = 10_000;
/// While its log cannot be read, an incident is looked at this often, and is kept for this long.
const BLIND_RECHECK: Millis = 10_000;
const LONGEST_BLINDNESS: Millis = DAY;

pub(super) struct Recovery<'a> {
    pub resolution: Resolution,
    pub summary: Option<&'a str>,
    pub is_from_line: bool,
}

impl<T: IncidentTable> Lifecycle<'_, T> {
    /// Call this whenever an action changes its state.
    pub fn note_action(&mut self, action: &Action) -> Result<()> {
        let incident = action.request.incident.map(|id| self.table.incident(id)).transpose()?;
        let Some(mut incident) = incident.flatten().filter(Incident::is_open) else {
            return Ok(());
        };
        // Only a change counts against the budget, and a read mends nothing.
        let is_read = action.state == State::Running && action.spent.is_none() && !action.approved;
        let state = if is_read { State::Done } else { action.state };
        incident.course.fix =
            Some(Fix { action: action.id, command: action.command.clone(), state });
        if action.state == State::Escalated {
            // The escalation's own notice tells of the failure.
            incident.note_told(News::Opened, self.now);
        }
        incident.review_at = Some(self.now);
        self.table.save_incident(&mut incident, Edit::Reviewed)?;
        if action.state == State::Verified {
            let resolution = Resolution::Action { id: action.id };
            self.recover_all(
                vec![incident],
                &Recovery { resolution, summary: None, is_from_line: true },
            )?;
        }
        Ok(())
    }

    pub(super) fn recover(
        &mut self,
        target: &str,
        what: &Mended,
        recovery: &Recovery,
    ) -> Result<()> {
        self.drop_excused(target, what)?;
        let selection = match what {
            Mended::Incident { pack, rule, key } => {
                Selection::OpenWithKey { target, pack, rule, key }
            }
            Mended::Subject(subject) => Selection::About { target, subject },
        };
        self.recover_all(self.table.incidents(selection)?, recovery)
    }

    /// Those about the same subjects recover with them.
    pub(super) fn recover_all(
        &mut self,
        mut incidents: Vec<Incident>,
        recovery: &Recovery,
    ) -> Result<()> {
        incidents.retain(Incident::is_open);
        let subjects: BTreeSet<(String, String)> = incidents
            .iter()
            .filter_map(|incident| Some((incident.target.clone(), incident.hints().about.clone()?)))
            .collect();
        for (target, subject) in &subjects {
            incidents.extend(self.table.incidents(Selection::About { target, subject })?);
        }
        let fix = incidents
            .iter()
            .filter(|incident| incident.is_open())
            .find_map(|incident| incident.course.fix.clone().filter(Fix::has_been_sent));
        for id in incidents.iter().map(|incident| incident.id).collect::<BTreeSet<_>>() {
            let incident = self.table.incident(id)?;
            let Some(mut incident) =
                incident.filter(|incident| incident.is_open() && !incident.course.is_clear())
            else {
                continue;
            };
            let resolution = match &fix {
                Some(fix) => Resolution::Action { id: fix.action },
                None => recovery.resolution.clone(),
            };
            incident.course.fix = fix.clone();
            incident.course.all_clear = recovery.summary.map(str::to_owned);
            incident.course.explains_until =
                if recovery.is_from_line { 0 } else { self.now + LOG_LAG };
            if incident.course.flapping.is_some() && incident.caused_by.is_none() {
                incident.course.flapping =
                    Some(Flapping { changed: self.now, recovered: Some(resolution) });
                incident.review_at = Some(self.now);
                self.table.save_incident(&mut incident, Edit::Reviewed)?;
                self.review_consequences(id)?;
            } else {
                self.end(&mut incident, resolution)?;
            }
        }
        Ok(())
    }

    /// Nothing could say that they had recovered, once their target is no longer watched.
    pub(super) fn end_all(&mut self, target: &str) -> Result<()> {
        for open in self.table.incidents(Selection::OpenOn { target })? {
            if let Some(mut incident) = self.table.incident(open.id)?.filter(Incident::is_open) {
                self.end_without_notice(&mut incident)?;
            }
        }
        self.change_state(target, |state| *state = TargetState::default())
    }

    /// Gives when to look again, if it is not over.
    pub(super) fn end_if_over(&mut self, incident: &mut Incident) -> Result<Option<Millis>> {
        let ends_at = incident.ends_at();
        if self.now < ends_at {
            return Ok(Some(ends_at));
        }
        if self.has_lasting_peer(incident)? {
            // The peer's recovery ends this one too, so only its running out needs a look.
            return Ok(Some(self.now + HOUR));
        }
        if incident.attention.due.is_some() {
            return Ok(Some(self.now + BLIND_RECHECK));
        }
        if !(self.is_blind_to)(incident) {
            self.end_by_time(incident)?;
        } else if self.now >= ends_at + LONGEST_BLINDNESS {
            self.end_without_notice(incident)?;
        }
        Ok(Some(self.now + BLIND_RECHECK))
    }

    /// One whose first notice is still waiting is not over, however long Picket was stopped.
    pub(super) fn is_over(&self, incident: &Incident) -> Result<bool> {
        Ok(self.now >= incident.ends_at()
            && incident.attention.due.is_none()
            && !self.has_lasting_peer(incident)?)
    }

    pub(super) fn end_without_notice(&mut self, incident: &mut Incident) -> Result<()> {
        self.end_by_time(incident)?;
        incident.attention.owes_ending = false;
        self.table.save_incident(incident, Edit::Reviewed)
    }

    pub(super) fn end(&mut self, incident: &mut Incident, resolution: Resolution) -> Result<()> {
        incident.disposition.resolution = Some(resolution);
        incident.disposition.resolved_at.get_or_insert(self.now);
        incident.attention.owes_ending = true;
        incident.attention.due = None;
        incident.review_at = Some(self.now);
        self.table.save_incident(incident, Edit::Ended)?;
        self.review_consequences(incident.id)
    }

    fn end_by_time(&mut self, incident: &mut Incident) -> Result<()> {
        let Some(Flapping { changed, recovered: Some(resolution) }) =
            incident.course.flapping.clone()
        else {
            return self.end(incident, Resolution::Quiet);
        };
        incident.disposition.resolved_at = Some(changed);
        self.end(incident, resolution)
    }

    fn review_consequences(&mut self, id: i64) -> Result<()> {
        for listed in self.table.incidents(Selection::ListedUnder { id })? {
            if listed.is_open()
                && let Some(mut consequence) = self.table.incident(listed.id)?
            {
                self.review_and_save(&mut consequence)?;
            }
        }
        Ok(())
    }
}
