//! Follows files and commands, and gives each of their lines once.
//!
//! It works on any machine that offers its two traits, `Files` and `Commands`, so a local log and one
//! behind SSH go through the same code. It says of each line whether it was seen to arrive, and counts
//! what it could not read. It knows nothing of packs.

mod burst;
mod checkpoint;
mod command;
mod compressed;
mod copies;
mod counting;
pub mod encoding;
mod files;
mod flow;
mod follower;
mod fs_watcher;
mod lingering;
mod log;
mod mark;
mod names;
mod pace;
mod position;
mod reader;
mod recent;
mod repeats;
mod rotation;
mod successor;

use std::pin::pin;
use std::time::{Duration, Instant};

use picket_core::lines::{Block, Numbering, Written};
use tokio::sync::{Notify, mpsc};

pub use self::checkpoint::Checkpoint;
pub use self::command::{Commands, Ending, Printed, Running, follow_command};
pub use self::files::{
    FileId, Files, Listed, LocalFile, LocalFiles, OpenFile, Stamp, blocking, has_drive_letter,
};
pub use self::follower::Follower;
pub use self::fs_watcher::{FsWatcher, Subscription};
use self::pace::Moment;
pub use self::rotation::rotated;

/// Word of a change can be lost, and some file systems give none, so a log is also polled.
const POLL: Duration = Duration::from_millis(250);
/// A look that takes this long may be on a connection that has died without a word.
const STALLED: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum SourceState {
    Starting,
    Reading,
    /// The file is not there yet.
    Waiting,
    Failing(String),
}

impl SourceState {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Reading => "reading",
            Self::Waiting => "waiting",
            Self::Failing(_) => "failing",
        }
    }

    pub fn error(&self) -> Option<&str> {
        if let Self::Failing(error) = self { Some(error) } else { None }
    }
}

/// What a source has to say.
pub struct Update {
    pub state: SourceState,
    pub block: Block,
    /// Where to carry on once `block` has been dealt with.
    pub checkpoint: Option<Checkpoint>,
    /// More is already waiting to be read.
    pub behind: bool,
    /// `Live` or `Unknown`, for every line of the block.
    pub written: Written,
    /// That of the block's first line: `InFile` or `Unknown`.
    pub numbering: Numbering,
    /// For each place before `block` where lines may be lost, why.
    pub gaps: Vec<String>,
    /// The text has just turned out not to be UTF-8, and no encoding was named.
    pub is_not_utf8: bool,
}

impl Update {
    fn of(state: SourceState) -> Self {
        Self {
            state,
            block: Block::default(),
            checkpoint: None,
            behind: false,
            written: Written::Unknown,
            numbering: Numbering::Unknown,
            gaps: Vec::new(),
            is_not_utf8: false,
        }
    }
}

/// An update with no lines is sent only if one of these has changed.
#[derive(Clone, PartialEq)]
struct Status {
    state: SourceState,
    checkpoint: Option<Checkpoint>,
    behind: bool,
}

/// Follows a file until the queue closes. A full queue pauses the reading, so nothing is lost.
pub async fn follow<F: Files, M>(
    mut follower: Follower<F>,
    changed: &Notify,
    queue: mpsc::Sender<M>,
    wrap: impl Fn(Update) -> M,
) {
    let mut told =
        Status { state: SourceState::Starting, checkpoint: follower.checkpoint(), behind: false };
    loop {
        let started = Instant::now();
        let mut polling = pin!(follower.poll(&Moment::now));
        let update = match tokio::time::timeout(STALLED, &mut polling).await {
            Ok(update) => update,
            Err(_) => {
                // Until it answers, nobody may conclude that a line has not come.
                let Status { state, checkpoint, .. } = told.clone();
                if state.error().is_none() && !std::mem::replace(&mut told.behind, true) {
                    let stalled = Update { checkpoint, behind: true, ..Update::of(state) };
                    // A closed queue is noticed below.
                    let _ = queue.send(wrap(stalled)).await;
                }
                polling.await
            }
        };
        let behind = update.behind;
        let status =
            Status { state: update.state.clone(), checkpoint: update.checkpoint.clone(), behind };
        if status != told || !update.block.text.is_empty() {
            told = status;
            if queue.send(wrap(update)).await.is_err() {
                return;
            }
        }
        if !behind {
            let _ =
                tokio::time::timeout(POLL.saturating_sub(started.elapsed()), changed.notified())
                    .await;
        }
    }
}
