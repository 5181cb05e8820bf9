//! All that a follower needs to carry on after a restart.
//!
//! It is stored as JSON, so a new field needs `#[serde(default)]`.

use picket_core::lines::Splitter;
use serde::{Deserialize, Serialize};

use super::position::Position;
use super::recent::Fingerprints;
use super::rotation::Kept;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) position: Position,
    pub(super) splitter: Splitter,
    /// The lines before `position`, or if there is a `left`, before that.
    #[serde(default)]
    pub(super) recent: Fingerprints,
    #[serde(default)]
    pub(super) left: Option<Left>,
    /// The ends of earlier files that may still be written to.
    #[serde(default)]
    pub(super) lingering: Vec<Bookmark>,
    /// How many gaps the log has ever had.
    #[serde(default)]
    pub(super) gaps: u64,
    #[serde(default)]
    pub(super) is_damaged: bool,
}

/// The file before, until the next has shown whether it repeats that one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Left {
    pub position: Position,
    pub kept: Kept,
    /// It went while it may have had lines unread. That is a gap, unless it was only edited.
    pub may_have_more: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub position: Position,
    pub splitter: Splitter,
}

impl Checkpoint {
    /// Stands for one that could not be read. The follower starts at the log's end, with a gap.
    pub fn damaged() -> Self {
        Self { is_damaged: true, ..Self::default() }
    }
}
