//! Keeps a simulation in step with what the daemon recorded.
//!
//! A simulation takes no time, where the daemon's threads and the servers did, and what happened
//! meanwhile can change a decision. So wherever the daemon came to the same point, the simulation
//! waits for the entry that says how it went on. With other packs, there may be none.

use std::collections::HashMap;

use anyhow::Result;
use picket_core::action::Request;
use picket_core::journal::{JournalEvent, SyncPoint};
use picket_executor::proposal_sync_point;
use picket_store::Recording;

#[derive(Default)]
pub struct JournalCursor<'a> {
    /// None for a log file.
    pub recording: Option<&'a Recording>,
    /// Of the entry being played.
    pub position: i64,
    /// For each sync point with an entry still to be played, the last one claimed.
    claimed: HashMap<String, Claim>,
    /// Proposals with their repeats, by the position at which the executor took them up.
    held: HashMap<i64, (Request, u64)>,
    /// The simulation's actions that await an answer, by the ids that the daemon gave them.
    awaiting: HashMap<i64, i64>,
}

struct Claim {
    position: i64,
    /// How many more proposals the entry stands for.
    room: u64,
}

impl JournalCursor<'_> {
    /// Gives the proposal back if the daemon never took up one like it.
    pub fn hold(&mut self, request: Request, repeats: u64) -> Result<Option<Request>> {
        let sync_point = proposal_sync_point(&request);
        let count = 1 + repeats;
        if let Some(Claim { position, room: room @ 1.. }) = self.claimed.get_mut(&sync_point.name)
            && let Some((_, so_far)) = self.held.get_mut(position)
        {
            *room = room.saturating_sub(count);
            *so_far += count;
            return Ok(None);
        }
        let Some((position, JournalEvent::Took { count: room })) = self.find(&sync_point)? else {
            return Ok(Some(request));
        };
        self.claimed.insert(sync_point.name, Claim { position, room: room.saturating_sub(count) });
        self.held.insert(position, (request, repeats));
        Ok(None)
    }

    /// The proposal that was held for the entry being played.
    pub fn release(&mut self) -> Option<(Request, u64)> {
        self.held.remove(&self.position)
    }

    /// Whether the daemon asked a connector the same. If it died before the answer, none comes.
    pub fn will_answer(&mut self, sync_point: &SyncPoint, action: i64) -> Result<bool> {
        let Some((position, JournalEvent::Asked { action: theirs })) = self.find(sync_point)?
        else {
            return Ok(false);
        };
        self.claimed.insert(sync_point.name.clone(), Claim { position, room: 0 });
        self.awaiting.insert(theirs, action);
        Ok(true)
    }

    /// The simulation's action that awaits the answer which the daemon got for this one.
    pub fn awaiting(&mut self, theirs: i64) -> Option<i64> {
        self.awaiting.remove(&theirs)
    }

    fn find(&mut self, sync_point: &SyncPoint) -> Result<Option<(i64, JournalEvent)>> {
        let Some(recording) = self.recording else { return Ok(None) };
        self.claimed.retain(|_, claim| claim.position >= self.position);
        let from =
            self.claimed.get(&sync_point.name).map_or(self.position, |last| last.position + 1);
        recording.find(sync_point, from)
    }
}
