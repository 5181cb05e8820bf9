//! Where incidents are kept. It is a trait so that the rules about them need no database.

use anyhow::Result;

use super::{Due, Handling, Incident, IncidentKey, Mute, TargetState};
use crate::notice::{Cause, Notice};
use crate::principal::Principal;
use crate::time::Millis;
use crate::timeline::Change;

/// All the calls of one [`Lifecycle`](super::Lifecycle) belong in one transaction. A stored value
/// that cannot be read is replaced, so that damage to one incident blocks no other.
pub trait IncidentTable {
    fn incident(&self, id: i64) -> Result<Option<Incident>>;

    /// Whether or not it has ended.
    fn newest(&self, key: &IncidentKey) -> Result<Option<Incident>>;

    /// Oldest first.
    fn incidents(&self, selection: Selection) -> Result<Vec<Incident>>;

    /// The ids of those that need a review by now, or whose times are from before the clock was set back.
    fn due_incidents(&self, now: Millis, limit: u32) -> Result<Vec<i64>>;

    /// Counts the open ones of this target, pack and rule, whatever their keys.
    fn count_open(&self, rule: &IncidentKey) -> Result<u32>;

    /// Spans the [`Incident::due_notice`]s of the open, or the ended, incidents with this pack, rule
    /// and key on other targets: from the earliest `since` to the latest `at`.
    fn due_elsewhere(&self, key: &IncidentKey, is_open: bool) -> Result<Option<Due>>;

    /// Whether one with this pack, rule and key on another target has this [`Incident::unended_told_at`].
    fn is_unended_elsewhere(&self, key: &IncidentKey, told_at: Millis) -> Result<bool>;

    /// Gives a new incident its id.
    fn save_incident(&self, incident: &mut Incident, edit: Edit) -> Result<()>;

    fn remove_incident(&self, id: i64) -> Result<()>;

    fn target_state(&self, target: &str) -> Result<TargetState>;

    fn save_target_state(&self, target: &str, state: &TargetState) -> Result<()>;

    fn add_to_timeline(&self, change: &Change) -> Result<()>;

    /// The targets whose states have a `review_at`.
    fn unsettled_targets(&self) -> Result<Vec<String>>;

    fn mutes(&self, target: &str) -> Result<Vec<Mute>>;

    fn queue_notice(&self, cause: &Cause, notice: &Notice, now: Millis) -> Result<()>;
}

#[derive(Clone, Copy)]
pub enum Selection<'a> {
    OpenOn {
        target: &'a str,
    },
    /// The open ones for the findings with this key, whatever fallbacks they stood for.
    OpenWithKey {
        target: &'a str,
        pack: &'a str,
        rule: &'a str,
        key: &'a str,
    },
    /// Those that still need a review, which includes all open ones.
    About {
        target: &'a str,
        subject: &'a str,
    },
    /// The newest open ones of this target, pack and rule that have keys of their own.
    NewestOf {
        rule: &'a IncidentKey,
        limit: u32,
    },
    /// Likewise, the one that has gone longest without a finding.
    QuietestOf {
        rule: &'a IncidentKey,
    },
    ListedUnder {
        id: i64,
    },
    AwaitingSummary {
        target: &'a str,
    },
}

/// Why an incident is being saved.
#[derive(Clone, Copy)]
pub enum Edit<'a> {
    /// It has gained this many findings.
    Found(u64),
    Handled(Handling, &'a Principal),
    Ended,
    Reviewed,
}
