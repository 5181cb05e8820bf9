//! All that a follower needs to carry on after a restart.

mod stored;

use picket_core::lines::Splitter;
use serde::{Deserialize, Serialize};

use self::stored::StoredCheckpoint;
use super::position::Position;
use super::recent::Fingerprints;
use super::rotation::Kept;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredCheckpoint", into = "StoredCheckpoint")]
pub struct Checkpoint {
    pub(super) position: Position,
    pub(super) splitter: Splitter,
    /// The lines before `position`, or if there is a `previous`, before that.
    pub(super) recent: Fingerprints,
    pub(super) previous: Option<PreviousFile>,
    /// The ends of earlier files that may still be written to.
    pub(super) lingering: Vec<Bookmark>,
    /// How many gaps the log has ever had.
    pub(super) gaps: u64,
    pub(super) is_damaged: bool,
}

/// The file before, until the next has shown whether it repeats that one.
#[derive(Clone, Debug, PartialEq)]
pub struct PreviousFile {
    pub position: Position,
    pub kept: Kept,
    /// It went while it may have had lines unread. That is a gap, unless it was only edited.
    pub may_have_more: bool,
}

#[derive(Clone, Debug, PartialEq)]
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
