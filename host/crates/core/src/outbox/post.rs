//! A message that a bot has posted, and keeps up to date.

use super::OutboxMessage;
use crate::time::Millis;

#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    /// The service's own id for it.
    pub id: String,
    /// The one incident or action that it is about, such as `incident 7`. None if there are several.
    pub subject: Option<String>,
    /// As it was first sent.
    pub message: OutboxMessage,
    pub shown: Shown,
    pub posted: Millis,
    pub edited: Millis,
}

/// Digests of what a post shows. It needs an edit once they differ from those of the present.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    /// Of its buttons, and of how things stand.
    pub state: String,
    /// Of what changes with each repeat, and can wait.
    pub progress: String,
    /// Nothing more can happen to what it tells of.
    pub is_final: bool,
}
