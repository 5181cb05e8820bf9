//! Says what a person has made of an incident.

use anyhow::Result;
use picket_core::time::Millis;
use reqwest::Method;

use super::Client;
use crate::INCIDENTS;
use crate::wire::{Incident, Silence};

impl Client {
    pub fn acknowledge(&self, id: i64) -> Result<Incident> {
        self.send(self.request(Method::POST, &format!("{INCIDENTS}/{id}/ack")))
    }

    pub fn silence(&self, id: i64, length: Millis) -> Result<Incident> {
        let request = self.request(Method::POST, &format!("{INCIDENTS}/{id}/silence"));
        self.send(request.json(&Silence { duration: format!("{length}ms") }))
    }

    pub fn resolve(&self, id: i64) -> Result<Incident> {
        self.send(self.request(Method::POST, &format!("{INCIDENTS}/{id}/resolve")))
    }
}
