//! Hands what a pipeline has found to the committer, one batch at a time.

use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use picket_config::SourceId;
use picket_core::incident::FindingGroup;
use picket_store::SourceProgress;
use tokio::sync::oneshot;

use super::Pipeline;
use crate::service::committer::{Batch, Request, SourceView, TargetView};

/// Repeats are gathered for this long, since they then cost one write. So is all else but an action,
/// while more lines are waiting.
const GATHER: Duration = Duration::from_millis(200);
const MAX_RECENT_KEYS: usize = 4000;
/// When a commit takes this long, as on a full disk, the queue fills and the logs wait on disk.
const LONGEST_COMMIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Unsaved {
    /// Sources that have moved since the last batch.
    pub moved: BTreeSet<Arc<SourceId>>,
    /// There is something that someone may be waiting to see.
    pub is_urgent: bool,
    pub answers_overrun: bool,
    /// The end of the first turn since the last batch.
    since: Option<Instant>,
    /// How many groups of findings there were at the end of the last turn.
    groups: usize,
    sent: Option<Sent>,
}

/// The incidents that have had findings since the target last paused, by a hash of their keys.
#[derive(Default)]
pub struct RecentKeys {
    hashes: HashSet<u64>,
    last_came: Option<Instant>,
}

impl RecentKeys {
    /// True unless they are all repeats.
    fn add(&mut self, groups: &[FindingGroup], now: Instant) -> bool {
        if groups.is_empty() {
            return false;
        }
        let has_paused = self.last_came.replace(now).is_some_and(|last| now - last > 2 * GATHER);
        if has_paused || self.hashes.len() >= MAX_RECENT_KEYS {
            self.hashes.clear();
        }
        let known = self.hashes.len();
        for group in groups {
            self.hashes.insert(self.hashes.hasher().hash_one(&group.key));
        }
        self.hashes.len() > known
    }
}

/// A batch that the committer has.
struct Sent {
    at: Instant,
    committed: oneshot::Receiver<()>,
}

impl Unsaved {
    pub async fn wait_for_commit(&mut self) -> Result<()> {
        let Some(sent) = &mut self.sent else { return Ok(()) };
        // A receiver that has given its answer must not be asked again.
        let is_committed = !sent.committed.is_terminated() && (&mut sent.committed).await.is_ok();
        self.sent = None;
        is_committed.then_some(()).context("the committer stopped")
    }

    fn is_committing(&mut self) -> bool {
        self.sent.take_if(|sent| sent.committed.try_recv().is_ok());
        self.sent.is_some()
    }
}

impl Pipeline {
    pub(super) fn note_changes(&mut self) {
        let now = Instant::now();
        let findings = &self.intake.changes.findings;
        let known = std::mem::replace(&mut self.unsaved.groups, findings.groups().len());
        let has_new_key = self.recent_keys.add(&findings.groups()[known..], now);
        self.unsaved.since.get_or_insert(now);
        self.unsaved.is_urgent |= has_new_key || findings.has_reports();
    }

    /// When the next batch should go, if the last has been committed by then.
    pub(super) fn next_save(&self) -> Option<Instant> {
        let since = self.unsaved.since?;
        let changes = &self.intake.changes;
        let has_more = || self.sources.values().any(|source| source.has_more);
        if !changes.proposals.is_empty() || self.unsaved.is_urgent && !has_more() {
            return Some(since);
        }
        if self.unsaved.is_urgent || !changes.findings.is_empty() {
            return Some(since + GATHER);
        }
        // A crash only means reading it again. All targets save at once, in one commit.
        let started = self.context.started;
        Some(started + Duration::from_secs((since - started).as_secs() + 1))
    }

    pub(super) fn save_if_due(&mut self) {
        if self.next_save().is_some_and(|due| due <= Instant::now())
            && !self.unsaved.is_committing()
        {
            self.save();
        }
    }

    pub(super) async fn wait_for_room(&mut self) -> Result<()> {
        if self.unsaved.sent.as_ref().is_some_and(|sent| sent.at.elapsed() >= LONGEST_COMMIT) {
            self.unsaved.wait_for_commit().await?;
        }
        Ok(())
    }

    pub(super) async fn save_and_wait(&mut self) -> Result<()> {
        self.unsaved.wait_for_commit().await?;
        self.save();
        self.unsaved.wait_for_commit().await
    }

    fn save(&mut self) {
        let Unsaved { moved, answers_overrun, .. } = std::mem::take(&mut self.unsaved);
        let mut changes = std::mem::take(&mut self.intake.changes);
        for id in moved {
            let checkpoint = self.sources.get(&id).and_then(|source| source.checkpoint.clone());
            if let Some((checkpoint, stream)) = checkpoint.zip(self.stream(&id.name).cloned()) {
                changes
                    .sources
                    .push((Arc::unwrap_or_clone(id), SourceProgress { checkpoint, stream }));
            }
        }
        let state =
            self.diagnoser_mut().map(|diagnoser| diagnoser.take_unsaved()).unwrap_or_default();
        let of_target = |(pack, key, entry)| (self.target.clone(), pack, key, entry);
        changes.pack_state.extend(state.into_iter().map(of_target));
        let phases = std::mem::take(&mut self.intake.phases);
        self.phases_sent += phases.len() as u64;
        let (done, committed) = oneshot::channel();
        self.unsaved.sent = Some(Sent { at: Instant::now(), committed });
        let batch = Batch {
            target: self.target.clone(),
            changes,
            phases,
            view: TargetView { sources: self.source_views(), phases: self.phases_sent },
            refused_records: std::mem::take(&mut self.intake.refused_records),
            answers_overrun,
            done,
        };
        // If the committer has gone, the wait for this batch says so.
        let _ = self.context.committer.send(Request::Commit(Box::new(batch)));
    }

    fn source_views(&self) -> Vec<SourceView> {
        let view = |(id, source): (&SourceId, &super::Source)| SourceView {
            id: id.clone(),
            report: source.report.clone(),
            is_unread: self
                .stream(&id.name)
                .is_some_and(|stream| stream.is_behind() || stream.is_cut_off()),
        };
        self.sources.iter().map(view).collect()
    }
}
