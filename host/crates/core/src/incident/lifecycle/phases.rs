//! Planned stops, starts and maintenance, and the findings that they excuse.

use anyhow::Result;

use super::Lifecycle;
use crate::finding::{Finding, Severity};
use crate::incident::{
    Edit, FindingGroup, IncidentKey, IncidentTable, Maintenance, ReportedPhase, Restart, Selection,
    TargetState,
};
use crate::principal::Principal;
use crate::report::{Mended, Phase};
use crate::text::length_in_words;
use crate::time::{MINUTE, Millis};
use crate::timeline::{Change, ChangeKind};

/// A stop or a start has overrun if the target is not running after this long.
const OVERRUNS_AFTER: Millis = 5 * MINUTE;
/// A start that begins late in a stop still has this long.
const LEAST_TIME_TO_START: Millis = 3 * MINUTE;
/// However well a start gets on, it has overrun after this long.
const LONGEST_START: Millis = 30 * MINUTE;
/// A second try is common. Any more are a loop, in which each start gets on until it crashes.
const MAX_STARTS_THAT_PROGRESS: u32 = 2;
/// Findings still belong to a start for this long after it has finished.
const SETTLING: Millis = 20_000;
const MAX_EXCUSED: usize = 100;

/// A target that should have been running again by now.
#[derive(Debug, PartialEq)]
pub struct Overrun {
    pub target: String,
    pub phase: Phase,
    pub note: String,
    pub length: Millis,
}

impl<T: IncidentTable> Lifecycle<'_, T> {
    /// A time that is not in the future ends any maintenance.
    pub fn set_maintenance(&mut self, target: &str, until: Millis, by: Principal) -> Result<()> {
        if until > self.now {
            let length = length_in_words(until - self.now);
            let who = by.actor.in_words();
            self.note_maintenance(target, format!("Maintenance was set for {length}, by {who}"))?;
        }
        let maintenance = Maintenance { since: self.now, until, by };
        let has_begun = self.change_state(target, |state| {
            let has_begun = until > maintenance.since;
            if has_begun || state.maintenance.is_some() {
                state.maintenance = Some(maintenance);
            }
            has_begun
        })?;
        if has_begun { self.excuse_untold(target) } else { self.review_target(target).map(drop) }
    }

    fn note_maintenance(&self, target: &str, summary: String) -> Result<()> {
        self.table.add_to_timeline(&Change::new(target, self.now, ChangeKind::Maintenance, summary))
    }

    pub(super) fn enter_phase(
        &mut self,
        target: &str,
        pack: &str,
        phase: Phase,
        note: &str,
        began: Millis,
    ) -> Result<()> {
        let now = self.now;
        let state = self.state(target)?;
        let was_settling = state.restart.as_ref().is_some_and(|restart| restart.ends.is_some());
        let is_new = state.phase.as_ref().is_none_or(|reported| reported.phase != phase);
        if phase != Phase::Running && was_settling && state.maintenance.is_none() {
            self.summarise(target)?;
        }
        // In a loop of crashes, one start follows another.
        if is_new || phase == Phase::Starting {
            self.table.add_to_timeline(&Change::of_phase(target, began, phase, note))?;
        }
        self.change_state(target, |state| {
            let before = state.phase.as_ref().map(|reported| reported.phase);
            if before != Some(phase) {
                state.phase = Some(ReportedPhase { phase, note: note.to_owned(), since: now });
            }
            if phase == Phase::Running {
                if let Some(restart) = &mut state.restart {
                    restart.ends.get_or_insert(now + SETTLING);
                }
                return;
            }
            // Until it has run, it is the same restart. So a loop of stops and starts overruns too.
            let restart = state.restart.take().filter(|restart| restart.ends.is_none());
            let restart = state.restart.insert(restart.unwrap_or_else(|| Restart {
                pack: pack.to_owned(),
                note: note.to_owned(),
                // A server that was running and is starting again has crashed, whatever its log says.
                is_planned: phase == Phase::Stopping
                    || matches!(before, None | Some(Phase::Stopping)),
                since: now,
                deadline: now + OVERRUNS_AFTER,
                started: None,
                starts: 0,
                ends: None,
            }));
            if phase == Phase::Stopping && !restart.is_planned {
                restart.is_planned = true;
                note.clone_into(&mut restart.note);
            }
            if phase == Phase::Starting {
                restart.starts = restart.starts.saturating_add(1);
            }
            // Only the first start gets more time, or a loop of crashes would never overrun.
            if phase == Phase::Starting && restart.started.replace(began).is_none() {
                restart.deadline = restart.deadline.max(now + LEAST_TIME_TO_START);
            }
        })?;
        match phase {
            Phase::Stopping => self.excuse_untold(target),
            Phase::Starting => self.defer_untold(target),
            Phase::Running => Ok(()),
        }
    }

    /// A start that has got further has as long again as it had at first.
    pub(super) fn note_progress(&mut self, target: &str) -> Result<()> {
        let now = self.now;
        self.change_state(target, |TargetState { phase, restart, .. }| {
            if phase.as_ref().is_some_and(|reported| reported.phase == Phase::Starting)
                && let Some(restart) = restart
                && let Some(started) = restart.started
                && restart.starts <= MAX_STARTS_THAT_PROGRESS
            {
                let wanted = (now + OVERRUNS_AFTER).min(started + LONGEST_START);
                restart.deadline = restart.deadline.max(wanted);
            }
        })
    }

    pub(super) fn review_target(&mut self, target: &str) -> Result<Option<Overrun>> {
        let now = self.now;
        let maintenance_has_ended = self.change_state(target, |state| {
            state.follow_clock_back(now + Self::CLOCK_SLACK, OVERRUNS_AFTER);
            state.maintenance.take_if(|maintenance| maintenance.until <= now).is_some()
        })?;
        if maintenance_has_ended {
            self.note_maintenance(target, "Maintenance ended".to_owned())?;
        }
        let state = self.state(target)?;
        match &state.restart {
            _ if state.maintenance.is_some() => return Ok(None),
            Some(restart) if now < restart.ends.unwrap_or(restart.deadline) => return Ok(None),
            Some(Restart { ends: None, note, since, .. }) => {
                let phase = state.phase.as_ref().map_or(Phase::Stopping, |reported| reported.phase);
                let length = now.saturating_sub(*since);
                return Ok(Some(Overrun {
                    target: target.to_owned(),
                    phase,
                    note: note.clone(),
                    length,
                }));
            }
            Some(_) => self.summarise(target)?,
            None if maintenance_has_ended => self.summarise(target)?,
            None => {}
        }
        if now >= self.state(target)?.excused_until {
            self.release_excused(target)?;
        }
        Ok(None)
    }

    pub(super) fn overran(&mut self, target: &str) -> Result<()> {
        let now = self.now;
        if self.state(target)?.review_at().is_some_and(|time| time <= now) {
            let since = self.state(target)?.restart.as_ref().map_or(now, |restart| restart.since);
            self.summarise(target)?;
            self.release_excused(target)?;
            self.date_back(target, since)?;
        }
        Ok(())
    }

    /// The outages that an overrun has just opened began with the stop.
    fn date_back(&mut self, target: &str, since: Millis) -> Result<()> {
        for mut incident in self.table.incidents(Selection::OpenOn { target })? {
            let is_new = incident.attention.told.is_none() && incident.first_seen > since;
            if is_new && incident.is_lasting() && incident.worst().line == 0 {
                incident.first_seen = since;
                self.table.save_incident(&mut incident, Edit::Reviewed)?;
            }
        }
        Ok(())
    }

    /// True if the finding is put aside, in place of opening an incident.
    pub(super) fn excuse(&mut self, key: &IncidentKey, finding: &Finding) -> Result<bool> {
        let IncidentKey { target, key: Some(own_key), .. } = key else { return Ok(false) };
        if !finding.hints.until_recovered || !self.state(target)?.excuses(finding) {
            return Ok(false);
        }
        self.change_state(target, |TargetState { excused, .. }| {
            excused.retain(|earlier| IncidentKey::of(target, earlier) != *key);
            let has_room = excused.len() < MAX_EXCUSED;
            if has_room {
                // The finding's own copy of its key may be masked, and no recovery would match that.
                excused.push(Finding { key: own_key.clone(), ..finding.clone() });
            }
            has_room
        })
    }

    pub(super) fn drop_excused(&mut self, target: &str, what: &Mended) -> Result<()> {
        if self.state(target)?.excused.is_empty() {
            return Ok(());
        }
        self.change_state(target, |state| {
            state
                .excused
                .retain(|finding| !Mended::all_that_end(finding).any(|mended| mended == *what));
        })
    }

    /// A probe can find the ports shut before the log has said why.
    fn excuse_untold(&mut self, target: &str) -> Result<()> {
        for incident in self.table.incidents(Selection::OpenOn { target })? {
            let is_fresh =
                incident.attention.told.is_none() && self.now < incident.first_seen + MINUTE;
            if is_fresh && self.excuse(&incident.identity(), incident.worst())? {
                for mut listed in
                    self.table.incidents(Selection::ListedUnder { id: incident.id })?
                {
                    listed.caused_by = None;
                    listed.review_at = listed.review_at.map(|_| self.now);
                    self.table.save_incident(&mut listed, Edit::Reviewed)?;
                }
                self.table.remove_incident(incident.id)?;
            }
        }
        Ok(())
    }

    /// A server can print its first warnings before anything shows that it is starting.
    fn defer_untold(&mut self, target: &str) -> Result<()> {
        for mut incident in self.table.incidents(Selection::OpenOn { target })? {
            let attention = &mut incident.attention;
            let is_mild =
                incident.severity == Severity::Warning && incident.findings.latest.line > 0;
            if is_mild && attention.told.is_none() && attention.due.take().is_some() {
                attention.unheard = None;
                attention.awaits_summary = true;
                self.table.save_incident(&mut incident, Edit::Reviewed)?;
            }
        }
        Ok(())
    }

    fn release_excused(&mut self, target: &str) -> Result<()> {
        for finding in self.change_state(target, |state| std::mem::take(&mut state.excused))? {
            self.fold(&FindingGroup::of(IncidentKey::of(target, &finding), finding, self.now))?;
        }
        Ok(())
    }
}
