//! Signing a browser in and out.

use jiff::Timestamp;
use picket_core::time::Millis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Time, timestamp};

/// It buys one session.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    pub ticket: String,
    #[schemars(with = "Time")]
    pub expires: Timestamp,
}

#[derive(Serialize, JsonSchema)]
pub struct Session {
    pub token: String,
    #[schemars(with = "Time")]
    pub expires: Timestamp,
}

#[derive(Serialize, JsonSchema)]
pub struct SignedOut {
    /// The operator's token ends every session, and a session only itself.
    pub all: bool,
}

impl Ticket {
    pub fn new(ticket: String, expires: Millis) -> Self {
        Self { ticket, expires: timestamp(expires) }
    }

    /// In the fragment, which a browser sends to no server or proxy. `site` ends in a slash.
    pub fn link(&self, site: &str) -> String {
        format!("{site}#ticket={}", self.ticket)
    }
}

impl Session {
    pub fn new(token: String, expires: Millis) -> Self {
        Self { token, expires: timestamp(expires) }
    }
}
