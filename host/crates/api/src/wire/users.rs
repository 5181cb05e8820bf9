//! Users, their invitations and their tokens.

use std::collections::BTreeSet;

use jiff::Timestamp;
use picket_core::rights::UserRole;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct User {
    pub name: String,
    pub role: UserRole,
    /// Null for all.
    pub targets: Option<BTreeSet<String>>,
    pub has_password: bool,
    pub has_token: bool,
    /// When their invitation runs out, if they have one that still works.
    #[schemars(with = "Option<Time>")]
    pub invited_until: Option<Timestamp>,
    /// How many browsers they are signed in on.
    pub sessions: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Users {
    pub users: Vec<User>,
    /// The session that asks is too old to change users, until its holder signs in again.
    #[serde(default)]
    pub needs_sign_in: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserRequest {
    pub name: String,
    pub role: UserRole,
    /// Left out, it means all.
    pub targets: Option<BTreeSet<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RightsRequest {
    pub role: UserRole,
    /// Left out, it means all.
    pub targets: Option<BTreeSet<String>>,
}

/// It lets one person choose the user's password.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    #[serde(flatten)]
    pub user: User,
    pub invitation: String,
    /// Null if there is no `public_url`.
    pub link: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UserToken {
    pub token: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordRequest {
    pub password: Secret,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    pub old: Secret,
    pub new: Secret,
}

#[derive(Serialize, JsonSchema)]
pub struct PasswordChanged {
    /// How many of the user's other sessions it has ended.
    pub sessions_ended: usize,
}

/// Who is asking.
#[derive(Serialize, JsonSchema)]
pub struct Identity {
    /// A user's name, or `operator`.
    pub name: String,
    pub role: UserRole,
    /// Null for all.
    pub targets: Option<BTreeSet<String>>,
    /// The session can only read, until its holder signs in again.
    pub read_only: bool,
}

impl Invitation {
    /// In the fragment, which a browser sends to no server or proxy. `site` ends in a slash.
    pub fn link_to(&self, site: &str) -> String {
        format!("{site}#invitation={}", self.invitation)
    }
}
