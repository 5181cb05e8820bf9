//! Follows files, commands, journals and containers, and gives each of their lines once.
//!
//! It works on any machine that offers its traits, `Files`, `Folders`, `Commands` and `Sockets`, so a
//! local log and one behind SSH go through the same code. It says of each line whether it was seen to
//! arrive, and counts what it could not read. It knows nothing of packs.

mod batch;
mod burst;
mod checkpoint;
mod command;
mod compressed;
mod copies;
mod counting;
pub mod docker;
pub mod encoding;
mod files;
mod flow;
mod follower;
mod fs_watcher;
mod host_clock;
pub mod journal;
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
pub mod wildcard;

use std::pin::pin;
use std::time::{Duration, Instant};

use picket_core::lines::{Block, Numbering, Written};
use picket_core::time::Millis;
use tokio::sync::{Notify, mpsc};

pub use self::checkpoint::Checkpoint;
pub use self::command::{Commands, Ending, Printed, Running, follow_command};
pub use self::files::{
    FileId, Files, FolderEntry, Folders, Listed, LocalFile, LocalFiles, OpenFile, Stamp, blocking,
    has_drive_letter,
};
pub use self::follower::Follower;
pub use self::fs_watcher::{FsWatcher, Subscription};
use self::pace::Moment;
pub use self::rotation::rotated;

/// Word of a change can be lost, and some file systems give none, so a log is also polled.
const POLL: Duration = Duration::from_millis(250);
/// This is still often enough for the next line to count as live.
const POLL_AT_REST: Millis = 1000;
/// A look that takes this long may be on a connection that has died without a word.
const STALLED: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum SourceState {
    Starting,
    Reading,
    /// The file, the journal or the container is not there yet.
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
    /// A few words on how things stand, such as how many files match.
    pub note: Option<String>,
    /// They must be saved together with `checkpoint`, which names all the members that there are.
    pub members: Vec<MemberUpdate>,
}

/// A pattern's file, or a label's container. Each is a source of its own, so that its lines are not
/// mixed with another's.
pub struct MemberUpdate {
    pub name: String,
    pub update: Update,
}

impl Update {
    pub fn of(state: SourceState) -> Self {
        Self {
            state,
            block: Block::default(),
            checkpoint: None,
            behind: false,
            written: Written::Unknown,
            numbering: Numbering::Unknown,
            gaps: Vec::new(),
            is_not_utf8: false,
            note: None,
            members: Vec::new(),
        }
    }

    fn status(&self) -> Status {
        Status {
            state: self.state.clone(),
            checkpoint: self.checkpoint.clone(),
            behind: self.behind,
            note: self.note.clone(),
        }
    }

    fn has_news(&self) -> bool {
        !self.block.text.is_empty() || !self.members.is_empty()
    }
}

/// An update with no lines is sent only if one of these has changed.
#[derive(Clone, PartialEq)]
struct Status {
    state: SourceState,
    checkpoint: Option<Checkpoint>,
    behind: bool,
    note: Option<String>,
}

/// A log that is read by looking at its files again and again.
pub trait Polled {
    /// None until the log is first seen.
    fn checkpoint(&self) -> Option<Checkpoint>;
    fn poll_now(&mut self) -> impl Future<Output = Update> + Send;
    /// Whether to look again at once after this update.
    fn has_more(&self, update: &Update) -> bool {
        update.behind
    }
    /// It is local, and has been quiet for a while.
    fn is_at_rest(&self) -> bool {
        false
    }
}

impl<F: Files> Polled for Follower<F> {
    fn checkpoint(&self) -> Option<Checkpoint> {
        self.checkpoint()
    }

    async fn poll_now(&mut self) -> Update {
        self.poll(&Moment::now).await
    }

    fn is_at_rest(&self) -> bool {
        self.is_at_rest()
    }
}

/// Follows a log until the queue closes. A full queue pauses the reading, so nothing is lost.
pub async fn follow<M>(
    mut log: impl Polled,
    changed: &Notify,
    queue: mpsc::Sender<M>,
    wrap: impl Fn(Update) -> M,
) {
    let mut told =
        Update { checkpoint: log.checkpoint(), ..Update::of(SourceState::Starting) }.status();
    loop {
        let started = Instant::now();
        let update = {
            let mut polling = pin!(log.poll_now());
            match tokio::time::timeout(STALLED, &mut polling).await {
                Ok(update) => update,
                Err(_) => {
                    // Until it answers, nobody may conclude that a line has not come.
                    let Status { state, checkpoint, note, .. } = told.clone();
                    if state.error().is_none() && !std::mem::replace(&mut told.behind, true) {
                        let stalled =
                            Update { checkpoint, note, behind: true, ..Update::of(state) };
                        // A closed queue is noticed below.
                        let _ = queue.send(wrap(stalled)).await;
                    }
                    polling.await
                }
            }
        };
        let has_more = log.has_more(&update);
        let status = update.status();
        if status != told || update.has_news() {
            told = status;
            if queue.send(wrap(update)).await.is_err() {
                return;
            }
        }
        if !has_more {
            let wait = if log.is_at_rest() {
                // They all wake together, which costs less.
                Duration::from_millis(POLL_AT_REST - Moment::now().steady % POLL_AT_REST)
            } else {
                POLL.saturating_sub(started.elapsed())
            };
            let _ = tokio::time::timeout(wait, changed.notified()).await;
        }
    }
}
