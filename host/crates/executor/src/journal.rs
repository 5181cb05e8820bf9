//! Writes down what the executor is told, so that a replay can tell it the same.

use anyhow::Result;
use picket_core::action::{Action, Request};
use picket_core::journal::{JournalEvent, SyncPoint};
use picket_core::time::Millis;

use super::step::Step;
use super::{Event, Outcome, Task};

const WHY_BYTES: usize = 2000;

/// A pack has made this proposal.
pub fn proposal_sync_point(request: &Request) -> SyncPoint {
    SyncPoint { name: format!("proposal {}", request.fingerprint()), time: request.time }
}

/// None for a task that no connector answers.
pub fn task_sync_point(action: &Action, task: &Task, now: Millis) -> Option<SyncPoint> {
    let kind = match task {
        Task::Observe(_) => "look",
        Task::Perform(_) => "perform",
        Task::Check { .. } => "check",
        Task::AwaitLine(_) | Task::Tell(_) => return None,
    };
    Some(SyncPoint { name: format!("{kind} {}", action.request.fingerprint()), time: now })
}

impl Step<'_> {
    /// No target means all. The starts of jobs are left out.
    pub fn journal(
        &self,
        target: Option<&str>,
        what: JournalEvent,
        sync_point: Option<SyncPoint>,
    ) -> Result<()> {
        let is_configured = self
            .config
            .targets
            .iter()
            .any(|configured| target.is_none_or(|name| configured.name == name));
        if is_configured && self.config.retention.keeps_lines() {
            self.ledger.write_journal(target.unwrap_or_default(), &what, sync_point, self.now)
        } else {
            Ok(())
        }
    }

    /// What comes from lines is left out, as a replay reads those itself.
    pub fn journal_event(&self, event: &Event) -> Result<()> {
        let (id, what) = match event {
            Event::Started => return self.journal(None, JournalEvent::Started, None),
            Event::Looked(id, seen) => (
                *id,
                JournalEvent::Looked { action: *id, seen: self.without_secrets(seen.clone()) },
            ),
            Event::Checked(id, reached) => {
                (*id, JournalEvent::Checked { action: *id, reached: *reached })
            }
            Event::Finished(id, outcome) => {
                let outcome = match outcome {
                    Outcome::Done { .. } => Outcome::Done { output: String::new() },
                    Outcome::Unverified { why } => {
                        Outcome::Unverified { why: self.redacted(why, WHY_BYTES) }
                    }
                    Outcome::Failed { why } => {
                        Outcome::Failed { why: self.redacted(why, WHY_BYTES) }
                    }
                    Outcome::Unknown { why } => {
                        Outcome::Unknown { why: self.redacted(why, WHY_BYTES) }
                    }
                };
                (*id, JournalEvent::Finished { action: *id, outcome })
            }
            _ => return Ok(()),
        };
        let action = self.ledger.get(id)?;
        action.map_or(Ok(()), |action| self.journal(Some(&action.request.target), what, None))
    }

    pub fn journal_task(&self, action: &Action, task: &Task) -> Result<()> {
        let target = Some(&action.request.target[..]);
        match task_sync_point(action, task, self.now) {
            Some(sync_point) => {
                self.journal(target, JournalEvent::Asked { action: action.id }, Some(sync_point))
            }
            None => self.journal(target, JournalEvent::Alive, None),
        }
    }
}
