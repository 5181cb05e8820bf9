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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SessionEnd {
    Expired,
    SignedOut,
    Displaced,
    PasswordReset,
    PasswordChanged,
    UserRemoved,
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

impl SessionEnd {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Expired => "this session has expired; sign in again",
            Self::SignedOut => "this session was signed out; sign in again",
            Self::Displaced => "this session made way for newer ones; sign in again",
            Self::PasswordReset => "your password was reset; open your new invitation",
            Self::PasswordChanged => "your password was changed; sign in with the new one",
            Self::UserRemoved => "your user was removed; ask an admin to add you again",
        }
    }
}
