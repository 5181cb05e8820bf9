//! Asks a running daemon.

mod clusters;
mod explain;
mod incidents;
mod jobs;
mod model;
mod users;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::wire::{
    Action, ActionRequest, Actions, ActionsQuery, AnswerRequest, Approval, Approvals, Audit,
    AuditEntry, AuditQuery, Kind, Kinds, KindsQuery, ProbeUse, ProbeUses, ProbeUsesQuery, Refusal,
    Status, Ticket,
};
use crate::{
    ACTIONS, AGENT, APPROVALS, AUDIT, DaemonEndpoint, KINDS, MAX_PAGE, PROBE_AUDIT, ROLE_HEADER,
    Role, STATUS, TICKETS,
};

const TIMEOUT: Duration = Duration::from_secs(15);

pub struct Client {
    http: reqwest::blocking::Client,
    endpoint: DaemonEndpoint,
}

impl Client {
    pub fn new(endpoint: DaemonEndpoint) -> Result<Self> {
        // Proxies and redirects are off, because either would take the token elsewhere.
        let http = reqwest::blocking::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none());
        // The API is plain HTTP, so the client must work on a machine with no certificates.
        Ok(Self { endpoint, http: http.tls_certs_only([]).timeout(TIMEOUT).build()? })
    }

    pub fn status(&self) -> Result<Status> {
        self.get(STATUS, &())
    }

    /// Where the dashboard is.
    pub fn site(&self) -> String {
        format!("http://{}/", self.endpoint.address)
    }

    pub fn ticket(&self) -> Result<Ticket> {
        self.send(self.request(Method::POST, TICKETS))
    }

    pub fn kinds(&self, target: &str) -> Result<Vec<Kind>> {
        self.get(KINDS, &KindsQuery { target: target.to_owned() }).map(|page: Kinds| page.kinds)
    }

    pub fn act(&self, request: &ActionRequest) -> Result<Action> {
        self.send(self.request(Method::POST, ACTIONS).json(request))
    }

    pub fn action(&self, id: i64) -> Result<Action> {
        self.get(&format!("{ACTIONS}/{id}"), &())
    }

    pub fn dismiss(&self, id: i64) -> Result<Action> {
        self.send(self.request(Method::POST, &format!("{ACTIONS}/{id}/dismiss")))
    }

    /// Newest first.
    pub fn actions_on(&self, incident: i64, limit: u32) -> Result<Vec<Action>> {
        let query = ActionsQuery {
            target: None,
            incident: Some(incident),
            before: None,
            limit: Some(limit),
        };
        self.get(ACTIONS, &query).map(|page: Actions| page.actions)
    }

    pub fn approvals(&self) -> Result<Vec<Approval>> {
        self.get(APPROVALS, &()).map(|page: Approvals| page.approvals)
    }

    pub fn decide(&self, id: i64, approved: bool, digest: Option<String>) -> Result<Action> {
        let verb = if approved { "approve" } else { "deny" };
        let request = self.request(Method::POST, &format!("{APPROVALS}/{id}/{verb}"));
        self.send(request.json(&AnswerRequest { digest }))
    }

    /// The latest, oldest first.
    pub fn audit(
        &self,
        target: Option<String>,
        action: Option<i64>,
        wanted: usize,
    ) -> Result<Vec<AuditEntry>> {
        let mut query = AuditQuery { target, action, before: None, limit: Some(MAX_PAGE) };
        let mut all = Vec::new();
        loop {
            let Audit { entries } = self.get(AUDIT, &query)?;
            let is_last = entries.len() < MAX_PAGE as usize;
            query.before = entries.last().map(|entry| entry.id);
            all.extend(entries);
            if is_last || all.len() >= wanted {
                return Ok(all.into_iter().take(wanted).rev().collect());
            }
        }
    }

    /// The latest, newest first.
    pub fn probe_uses(&self, query: &ProbeUsesQuery) -> Result<Vec<ProbeUse>> {
        Ok(self.get::<ProbeUses>(PROBE_AUDIT, query)?.uses)
    }

    fn get<T: DeserializeOwned>(&self, route: &str, query: &impl Serialize) -> Result<T> {
        self.send(self.request(Method::GET, route).query(query))
    }

    fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let DaemonEndpoint { address, token, role } = &self.endpoint;
        let request = self.http.request(method, format!("http://{address}{route}"));
        match role {
            Role::Operator => request.bearer_auth(token),
            Role::Agent => request.bearer_auth(token).header(ROLE_HEADER, AGENT),
        }
    }

    fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.accepted(request)?
            .json()
            .context("the daemon's answer is not understood; restart it if Picket was upgraded")
    }

    fn accepted(&self, request: RequestBuilder) -> Result<Response> {
        let address = self.endpoint.address;
        let response =
            request.send().with_context(|| format!("the daemon does not answer at {address}"))?;
        let status = response.status();
        if !status.is_success() {
            let unexplained = format!("the daemon answered {status}");
            bail!(response.json().map_or(unexplained, |refusal: Refusal| refusal.error));
        }
        Ok(response)
    }
}
