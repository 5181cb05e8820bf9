//! Where lines come from.

mod backlog;
mod command;
mod encoding;
mod files;
mod follower;
mod hints;
mod log;
mod position;
mod rotation;

use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::sync::{Notify, mpsc};

pub use self::command::{Commands, Ending, Printed, Running, follow_command};
pub use self::files::{
    FileId, Files, Listed, LocalFile, LocalFiles, OpenFile, Stamp, blocking, has_drive_letter,
};
pub use self::follower::{Checkpoint, Follower};
pub use self::hints::{Hints, Subscription};
pub use self::rotation::rotated;
use crate::clock::{self, Millis};
use crate::lines::{Block, Written};

/// Hints can be lost, and some file systems give none.
const POLL: Duration = Duration::from_millis(250);
/// A wall clock that is this far from where it should have got to has been set.
const JUMP: Millis = 200;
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
}

/// Follows a file until the queue closes. A full queue pauses the reading, so nothing is lost.
pub async fn follow<F: Files, M>(
    mut follower: Follower<F>,
    hint: &Notify,
    queue: mpsc::Sender<M>,
    wrap: impl Fn(Update) -> M,
) {
    let mut told = (SourceState::Starting, follower.checkpoint(), false);
    let (mut now, mut looked) = (clock::now(), Instant::now());
    loop {
        let expected = now + looked.elapsed().as_millis() as Millis;
        (now, looked) = (clock::now(), Instant::now());
        if now.abs_diff(expected) > JUMP {
            follower.restart_waits();
        }
        let mut polling = pin!(follower.poll(now));
        let update = match tokio::time::timeout(STALLED, &mut polling).await {
            Ok(update) => update,
            Err(_) => {
                // Until it answers, nobody may conclude that a line has not come.
                let (state, checkpoint, _) = told.clone();
                if state.error().is_none() && !std::mem::replace(&mut told.2, true) {
                    let block = Block::default();
                    let written = Written::Unknown;
                    let stalled = Update { state, block, checkpoint, behind: true, written };
                    // A closed queue is noticed below.
                    let _ = queue.send(wrap(stalled)).await;
                }
                polling.await
            }
        };
        let behind = update.behind;
        let telling = (update.state.clone(), update.checkpoint.clone(), behind);
        if telling != told || !update.block.text.is_empty() {
            told = telling;
            if queue.send(wrap(update)).await.is_err() {
                return;
            }
        }
        if !behind {
            let _ = tokio::time::timeout(POLL, hint.notified()).await;
        }
    }
}
