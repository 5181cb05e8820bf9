//! Lists an incident under the one that explains it, for as long as that does.

use std::cmp::Reverse;

use anyhow::Result;

use super::Lifecycle;
use crate::incident::findings::weight;
use crate::incident::{Edit, Incident, IncidentTable, Resolution, Selection};
use crate::time::{MINUTE, Millis};

/// A lasting consequence has this long after its cause to recover, since each probe has its own pace.
const OUTLASTS_AFTER: Millis = MINUTE;
/// A cause that is not known to last explains only what comes this close to its own findings.
const NEAR: Millis = 15_000;
/// Once a failure has been told, another account of it is news only from this rank up.
const RANK_OF_NEWS: u64 = 5;

impl<T: IncidentTable> Lifecycle<'_, T> {
    /// Finds, keeps or drops the incident's cause. Gives when it must be looked at again.
    pub(super) fn follow_cause(&mut self, incident: &mut Incident) -> Result<Option<Millis>> {
        let cause = incident.caused_by.map(|id| self.table.incident(id)).transpose()?.flatten();
        let cause = match cause {
            Some(cause) if self.still_explains(&cause, incident)? => Some(cause),
            _ => {
                if incident.caused_by.take().is_some() && incident.attention.unheard.is_some() {
                    // The wait for a notice starts now, and not when it was first held back.
                    incident.attention.unheard = None;
                    incident.attention.note_unheard(self.now, self.now);
                }
                self.link(incident)?
            }
        };
        let Some(cause) = cause else { return Ok(None) };
        match cause.resolution_so_far() {
            None => Ok(None),
            Some((_, time)) if incident.is_lasting() => Ok(Some(time + OUTLASTS_AFTER)),
            Some((resolution, _)) => self.end(incident, resolution.clone()).map(|()| None),
        }
    }

    /// Whether the two are one outage, and the other part of it is known not to be over.
    pub(super) fn has_lasting_peer(&self, incident: &Incident) -> Result<bool> {
        let Some(subject) = &incident.hints().about else { return Ok(false) };
        let listed = self.table.incidents(Selection::ListedUnder { id: incident.id })?;
        Ok(listed.iter().any(|other| {
            other.is_open() && other.is_lasting() && other.hints().about.as_ref() == Some(subject)
        }))
    }

    fn still_explains(&self, cause: &Incident, incident: &Incident) -> Result<bool> {
        let is_outlasted = cause.resolution_so_far().is_some_and(|(_, time)| {
            if incident.is_lasting() {
                self.now >= time + OUTLASTS_AFTER
            } else {
                incident.last_seen > time.max(cause.course.explains_until)
            }
        });
        let is_peer = cause.hints().about == incident.hints().about;
        let is_far = !(is_peer || cause.is_lasting() || incident.is_lasting())
            && cause.is_open()
            && incident.last_seen > cause.last_seen + NEAR
            && !self.has_lasting_peer(cause)?;
        Ok(cause.may_stand_for(incident) && !is_outlasted && !is_far)
    }

    /// Gives the incident under which this one is now listed, if it has found one.
    fn link(&mut self, incident: &mut Incident) -> Result<Option<Incident>> {
        if incident.disposition.is_muted || !incident.attention.is_or_will_be_told() {
            return Ok(None);
        }
        let mut leader = self.better_peer(incident)?;
        if let Some(peer) = &mut leader {
            peer.course.relapse(self.now);
        } else if incident.attention.told.is_none() {
            leader = self.named_cause(incident)?;
        }
        let Some(mut leader) = leader else { return Ok(None) };
        self.list_under(incident, leader.id)?;
        if leader.is_open() {
            // A consequence is news of its cause, so a reminder can list it.
            if incident.attention.unheard.is_some() && !leader.attention.awaits_summary {
                leader.attention.note_unheard(self.now, self.now);
            }
            leader.review_at = Some(self.now);
            self.table.save_incident(&mut leader, Edit::Reviewed)?;
        }
        Ok(Some(leader))
    }

    /// Another incident about the same subject that tells more. If there is none, this one leads them.
    fn better_peer(&mut self, incident: &Incident) -> Result<Option<Incident>> {
        let Some(subject) = &incident.hints().about else { return Ok(None) };
        let standing = |peer: &Incident| {
            let (severity, rank) = weight(peer.worst());
            let news = if rank >= RANK_OF_NEWS { rank } else { 0 };
            (severity, news, peer.attention.told.is_some(), rank, Reverse(peer.id))
        };
        let mut peers =
            self.table.incidents(Selection::About { target: &incident.target, subject })?;
        peers.retain(|peer| peer.id != incident.id && peer.caused_by.is_none());
        let is_better = |peer: &&Incident| {
            let is_straggler = self.now < peer.course.explains_until && !incident.is_lasting();
            peer.may_stand_for(incident)
                && if peer.is_open() { standing(peer) > standing(incident) } else { is_straggler }
        };
        if let Some(better) = peers.iter().filter(is_better).max_by_key(|peer| standing(peer)) {
            return Ok(Some(better.clone()));
        }
        for mut peer in peers {
            if peer.is_open() && incident.may_stand_for(&peer) {
                self.list_under(&mut peer, incident.id)?;
                self.table.save_incident(&mut peer, Edit::Reviewed)?;
            }
        }
        Ok(None)
    }

    fn named_cause(&self, incident: &Incident) -> Result<Option<Incident>> {
        for subject in &incident.hints().caused_by {
            for named in
                self.table.incidents(Selection::About { target: &incident.target, subject })?
            {
                if named.resolution_so_far().is_some() && self.now >= named.course.explains_until {
                    continue;
                }
                let cause = match named.caused_by {
                    Some(id) => self.table.incident(id)?,
                    None => Some(named),
                };
                if let Some(cause) = cause.filter(|cause| cause.id != incident.id)
                    && self.still_explains(&cause, incident)?
                {
                    return Ok(Some(cause));
                }
            }
        }
        Ok(None)
    }

    /// What was listed under the incident moves with it.
    fn list_under(&self, incident: &mut Incident, leader: i64) -> Result<()> {
        incident.caused_by = Some(leader);
        incident.attention.due = None;
        for mut listed in self.table.incidents(Selection::ListedUnder { id: incident.id })? {
            listed.caused_by = Some(leader);
            self.table.save_incident(&mut listed, Edit::Reviewed)?;
        }
        Ok(())
    }
}

impl Incident {
    /// Nothing is hidden behind something milder, or behind something that nobody hears of.
    fn may_stand_for(&self, other: &Self) -> bool {
        self.severity >= other.severity
            && !self.disposition.is_muted
            && self.attention.is_or_will_be_told()
    }

    /// How and when it ended or, if it is flapping, last recovered.
    fn resolution_so_far(&self) -> Option<(&Resolution, Millis)> {
        match (&self.disposition.resolution, &self.course.flapping) {
            (Some(resolution), _) => Some((resolution, self.disposition.resolved_at.unwrap_or(0))),
            (None, Some(flapping)) => Some((flapping.recovered.as_ref()?, flapping.changed)),
            (None, None) => None,
        }
    }
}
