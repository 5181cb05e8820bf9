//! Finds incidents, and says what a person has made of them.

use anyhow::Result;
use picket_core::time::Millis;
use reqwest::Method;

use super::Client;
use crate::wire::{
    Headline, Incident, Incidents, IncidentsQuery, MaintenanceRequest, Mute, MuteRequest, Mutes,
    Silence, TargetState, Trouble,
};
use crate::{INCIDENTS, MAINTENANCE, MAX_PAGE, MUTES};

impl Client {
    pub fn incident(&self, id: i64) -> Result<Incident> {
        self.get(&format!("{INCIDENTS}/{id}"), &())
    }

    /// Newest first.
    pub fn incidents(&self, target: Option<String>) -> Result<Vec<Incident>> {
        self.find_incidents(IncidentsQuery { target, ..IncidentsQuery::default() })
    }

    /// All that fit, newest first.
    pub fn find_incidents(&self, mut query: IncidentsQuery) -> Result<Vec<Incident>> {
        query.limit = Some(MAX_PAGE);
        let mut all = Vec::new();
        loop {
            let Incidents { incidents, .. } = self.get(INCIDENTS, &query)?;
            let is_last = incidents.len() < MAX_PAGE as usize;
            query.before = incidents.last().map(|incident| incident.id);
            all.extend(incidents);
            if is_last {
                return Ok(all);
            }
        }
    }

    /// The worst first.
    pub fn consequences(&self, id: i64) -> Result<Vec<Headline>> {
        let query = IncidentsQuery { caused_by: Some(id), ..IncidentsQuery::default() };
        let arranged = Trouble::arrange(&self.find_incidents(query)?);
        Ok(arranged.into_iter().map(|trouble| trouble.headline).collect())
    }

    pub fn acknowledge(&self, id: i64) -> Result<Incident> {
        self.send(self.request(Method::POST, &format!("{INCIDENTS}/{id}/ack")))
    }

    pub fn unacknowledge(&self, id: i64) -> Result<Incident> {
        self.send(self.request(Method::DELETE, &format!("{INCIDENTS}/{id}/ack")))
    }

    pub fn silence(&self, id: i64, length: Millis) -> Result<Incident> {
        let request = self.request(Method::POST, &format!("{INCIDENTS}/{id}/silence"));
        self.send(request.json(&Silence { duration: format!("{length}ms") }))
    }

    pub fn resolve(&self, id: i64) -> Result<Incident> {
        self.send(self.request(Method::POST, &format!("{INCIDENTS}/{id}/resolve")))
    }

    pub fn mutes(&self) -> Result<Vec<Mute>> {
        self.get(MUTES, &()).map(|page: Mutes| page.mutes)
    }

    pub fn mute(&self, request: &MuteRequest) -> Result<Mute> {
        self.send(self.request(Method::POST, MUTES).json(request))
    }

    pub fn unmute(&self, id: i64) -> Result<Mute> {
        self.send(self.request(Method::DELETE, &format!("{MUTES}/{id}")))
    }

    pub fn set_maintenance(&self, target: &str, length: Millis) -> Result<TargetState> {
        let body =
            MaintenanceRequest { target: target.to_owned(), duration: format!("{length}ms") };
        self.send(self.request(Method::POST, MAINTENANCE).json(&body))
    }
}
