//! Asks what the rules make of a line, and what those in shadow have found.

use anyhow::Result;
use reqwest::Method;

use super::Client;
use crate::wire::{ExplainRequest, LineTrace, Shadow, ShadowQuery, Shadowed};
use crate::{EXPLAIN, SHADOW};

impl Client {
    pub fn explain(&self, request: &ExplainRequest) -> Result<LineTrace> {
        self.send(self.request(Method::POST, EXPLAIN).json(request))
    }

    pub fn shadowed(&self, target: Option<String>) -> Result<Vec<Shadowed>> {
        self.get(SHADOW, &ShadowQuery { target }).map(|shadow: Shadow| shadow.findings)
    }
}
