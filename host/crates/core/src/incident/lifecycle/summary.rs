//! One notice for all that was found during a start or maintenance.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Lifecycle;
use super::ending::Recovery;
use crate::finding::Severity;
use crate::incident::attention::News;
use crate::incident::wording::{SummaryEntry, SummaryOf};
use crate::incident::{Edit, Fix, Incident, IncidentTable, Resolution, Selection, wording};
use crate::time::Millis;

impl<T: IncidentTable> Lifecycle<'_, T> {
    /// Ends the restart, if there is one, and tells what is new among the findings that waited.
    pub(super) fn summarise(&mut self, target: &str) -> Result<()> {
        let restart = self.change_state(target, |state| state.restart.take())?;
        let started = restart
            .as_ref()
            .filter(|restart| restart.ends.is_some())
            .and_then(|restart| restart.started);
        let last_boot = self.state(target)?.last_boot.clone();
        let known = last_boot.as_ref().filter(|_| restart.is_some());
        let mut this_boot = BTreeMap::new();
        let mut new = BTreeSet::new();
        for mut incident in self.table.incidents(Selection::AwaitingSummary { target })? {
            this_boot.insert(incident.fingerprint(), incident.severity);
            incident.attention.awaits_summary = false;
            if self.is_new(&incident, known) {
                if incident.course.fix.as_ref().is_some_and(Fix::is_under_way) {
                    // Its own notice can then say how the action ended.
                    incident.attention.note_unheard(self.now, self.now);
                } else {
                    new.insert(incident.caused_by.unwrap_or(incident.id));
                }
            }
            incident.review_at = Some(self.now);
            self.table.save_incident(&mut incident, Edit::Reviewed)?;
        }
        let period = match (started, &last_boot) {
            (Some(_), None) => SummaryOf::FirstStart,
            (Some(_), Some(_)) => SummaryOf::Start,
            (None, _) if restart.is_some() => SummaryOf::Stop,
            (None, _) => SummaryOf::Maintenance,
        };
        self.tell_summary(target, period, new)?;

        let Some(restart) = restart else { return Ok(()) };
        self.change_state(target, |state| {
            state.excused_until = restart.deadline;
            if started.is_some() {
                state.last_boot = Some(this_boot);
            }
        })?;
        started
            .map_or(Ok(()), |started| self.end_what_did_not_recur(target, &restart.pack, started))
    }

    fn is_new(&self, incident: &Incident, last_boot: Option<&BTreeMap<String, Severity>>) -> bool {
        let is_worth_telling = incident.is_open()
            || matches!(incident.disposition.resolution, Some(Resolution::Action { .. }));
        let known = match incident.attention.told {
            Some(told) => Some(told.severity),
            // Whatever the last boot had, people have not heard that this has failed again.
            None if incident.is_lasting() => None,
            None => last_boot.and_then(|last_boot| last_boot.get(&incident.fingerprint()).copied()),
        };
        is_worth_telling
            && !incident.disposition.is_silenced(self.now)
            && Some(incident.severity) > known
    }

    fn tell_summary(&mut self, target: &str, period: SummaryOf, ids: BTreeSet<i64>) -> Result<()> {
        let mut entries = Vec::new();
        for id in ids {
            let incident = self.table.incident(id)?;
            let Some(mut incident) =
                incident.filter(|incident| !incident.disposition.is_silenced(self.now))
            else {
                continue;
            };
            // A critical one has had a notice of its own, and needs no second.
            if incident.severity == Severity::Critical && incident.attention.is_or_will_be_told() {
                continue;
            }
            incident.note_told(News::Opened, self.now);
            self.table.save_incident(&mut incident, Edit::Reviewed)?;
            let consequences = self.table.incidents(Selection::ListedUnder { id })?;
            entries.push(SummaryEntry { incident, consequences });
        }
        match wording::summary(target, period, entries) {
            Some((cause, notice)) => self.table.queue_notice(&cause, &notice, self.now),
            None => Ok(()),
        }
    }

    /// A whole start prints its lasting failures again, so one that it did not print is gone.
    fn end_what_did_not_recur(&mut self, target: &str, pack: &str, started: Millis) -> Result<()> {
        let mut open = self.table.incidents(Selection::OpenOn { target })?;
        let is_gone = |incident: &Incident| {
            let worst = incident.worst();
            worst.pack == pack
                && worst.hints.until_recovered
                && worst.line > 0
                && incident.last_seen < started
        };
        let goes_on: Vec<_> = open.extract_if(.., |incident| !is_gone(incident)).collect();
        open.retain(|gone| {
            let about = &gone.hints().about;
            about.is_none()
                || goes_on
                    .iter()
                    .all(|other| other.hints().about != *about || other.last_seen < started)
        });
        let resolution = Resolution::Recovery { pack: pack.to_owned() };
        self.recover_all(open, &Recovery { resolution, summary: None, is_from_line: true })
    }
}
