//! Asks the model, and reads the record of its calls.

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result};
use reqwest::Method;

use super::Client;
use crate::wire::{AskEvent, AskRequest, ModelCall, ModelCalls, ModelCallsQuery};
use crate::{ASK, MODEL_CALLS};

impl Client {
    /// The client's timeout is for each read, and the daemon is never silent for that long.
    pub fn ask(&self, request: &AskRequest) -> Result<impl Iterator<Item = Result<AskEvent>>> {
        let response = self.accepted(self.request(Method::POST, ASK).json(request))?;
        Ok(BufReader::new(response).lines().map(|line| {
            serde_json::from_str(&line.context("the daemon's answer broke off")?)
                .context("the daemon's answer is not understood; restart it if Picket was upgraded")
        }))
    }

    /// The latest, newest first.
    pub fn model_calls(&self, limit: u32) -> Result<Vec<ModelCall>> {
        let query = ModelCallsQuery { before: None, limit: Some(limit) };
        self.get(MODEL_CALLS, &query).map(|page: ModelCalls| page.calls)
    }

    pub fn model_call(&self, id: i64) -> Result<ModelCall> {
        self.get(&format!("{MODEL_CALLS}/{id}"), &())
    }
}
