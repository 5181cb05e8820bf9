//! Asks about unexplained lines.

use anyhow::Result;
use reqwest::Method;

use super::Client;
use crate::wire::{Cluster, Clusters, ClustersQuery, Incident, ModelAnswer};
use crate::{CLUSTERS, MAX_PAGE};

impl Client {
    pub fn clusters(&self) -> Result<Vec<Cluster>> {
        let mut all: Vec<Cluster> = Vec::new();
        loop {
            let query = ClustersQuery {
                before: all.last().map(|cluster| cluster.id),
                limit: Some(MAX_PAGE),
            };
            let Clusters { clusters } = self.get(CLUSTERS, &query)?;
            let is_last = clusters.len() < MAX_PAGE as usize;
            all.extend(clusters);
            if is_last {
                return Ok(all);
            }
        }
    }

    pub fn cluster(&self, id: u64) -> Result<Cluster> {
        self.get(&format!("{CLUSTERS}/{id}"), &())
    }

    /// What a model has said of an unexplained incident.
    pub fn guess_at(&self, incident: &Incident) -> Option<ModelAnswer> {
        self.cluster(incident.cluster?).ok()?.answer
    }

    pub fn decide_on_cluster(&self, id: u64, verb: &'static str) -> Result<Cluster> {
        self.send(self.request(Method::POST, &format!("{CLUSTERS}/{id}/{verb}")))
    }
}
