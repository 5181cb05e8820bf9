//! Reads each byte of a log once, through rotations and restarts.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::files::{Files, OpenFile, Stamp, with_slashes};
use super::log::{Found, Log, Place};
use super::position::Position;
use super::{SourceState, Update};
use crate::clock::Millis;
use crate::lines::{Block, READ_BYTES, Splitter, Written};

/// A writer may go on with the old file for a moment. It is left once quiet for this long,
const DRAIN_QUIET: Millis = 500;
/// or this long after the new one came into use.
const DRAIN_LIMIT: Millis = 5000;
/// How long a line may lack its end. txAdmin writes in bursts five seconds apart.
const UNFINISHED_LINE_WAIT: Millis = 10_000;
/// With room for a remote clock that is a little off.
const LONG_UNWRITTEN: Millis = 300_000;
/// How long glances may stand in for a full look. They miss a change that keeps size and time.
const GLANCE_LIMIT: Millis = 5000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    position: Position,
    splitter: Splitter,
}

pub struct Follower<F: Files> {
    log: Log<F>,
    /// None until the log is first seen.
    checkpoint: Option<Checkpoint>,
    file: Option<F::File>,
    /// None until the source has connected, and again after a failure.
    backlog: Option<Backlog>,
    /// Whether the bytes read last were backlog.
    in_backlog: bool,
    /// Where the last file was left, until the next has shown whether it repeats that one.
    left_at: Option<Position>,
    /// The log was seen to start from nothing, so it is a new run, however like the last.
    starts_anew: bool,
    /// When bytes last came.
    last_read: Option<Millis>,
    /// When a newer file was last looked for.
    last_look: Millis,
    /// When a newer file was first noticed.
    superseded: Option<Millis>,
    /// How things stood before the last look, if it found nothing, and whether the log existed.
    idle: Option<(Glance, bool)>,
}

/// The file at the log's path, and the size of the open one. It costs one round trip.
type Glance = (Option<Stamp>, Option<u64>);

enum Step {
    /// Lines, and whether to look again at once.
    Read(Block, bool),
    /// There is nothing more in any file.
    CaughtUp { live_exists: bool },
}

impl Step {
    fn again() -> Self {
        Self::Read(Block::default(), true)
    }
}

impl<F: Files> Follower<F> {
    pub fn new(files: F, path: PathBuf, checkpoint: Option<Checkpoint>) -> Self {
        Self {
            log: Log { files, path: with_slashes(path) },
            checkpoint,
            file: None,
            backlog: None,
            in_backlog: true,
            left_at: None,
            starts_anew: false,
            last_read: None,
            last_look: 0,
            superseded: None,
            idle: None,
        }
    }

    pub fn checkpoint(&self) -> Option<Checkpoint> {
        self.checkpoint.clone()
    }

    /// After the clock has jumped, when how long anything has waited is not known.
    pub fn restart_waits(&mut self) {
        (self.last_read, self.superseded) = (None, None);
    }

    pub async fn poll(&mut self, now: Millis) -> Update {
        use SourceState::{Failing, Reading, Starting, Waiting};
        let (state, block, behind) = match self.step_unless_idle(now).await {
            Ok(Step::Read(block, behind)) => (Reading, block, behind),
            Ok(Step::CaughtUp { live_exists }) => {
                // A known log that is missing may come back with its history, as a late mount does.
                self.backlog = (live_exists || self.backlog.is_some()).then(Backlog::default);
                (if live_exists { Reading } else { Waiting }, Block::default(), false)
            }
            // Names moved while they were being looked at.
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                (if self.backlog.is_some() { Reading } else { Starting }, Block::default(), false)
            }
            Err(error) => {
                (self.file, self.backlog, self.superseded) = (None, None, None);
                self.in_backlog = true;
                (Failing(error.to_string()), Block::default(), false)
            }
        };
        if !behind && self.superseded.is_none() {
            self.file.take_if(|file| file.blocks_rotation());
        }
        let written = if self.in_backlog { Written::Unknown } else { Written::Live(now) };
        Update { state, block, checkpoint: self.checkpoint.clone(), behind, written }
    }

    /// Without ids, a full look compares content, which takes many round trips.
    async fn step_unless_idle(&mut self, now: Millis) -> io::Result<Step> {
        let idle = self.idle.take();
        if self.log.files.has_ids() {
            return self.step(now).await;
        }
        let open_size = async {
            match self.file.as_ref().filter(|file| !file.blocks_rotation()) {
                Some(file) => file.size().await.map(Some),
                None => Ok(None),
            }
        };
        let glance = tokio::try_join!(self.log.files.stamp(&self.log.path), open_size)?;
        let step = match idle {
            Some((before, live_exists))
                if before == glance && now.abs_diff(self.last_look) < GLANCE_LIMIT =>
            {
                Step::CaughtUp { live_exists }
            }
            _ => self.step(now).await?,
        };
        if let Step::CaughtUp { live_exists } = step {
            self.idle = Some((glance, live_exists));
        }
        Ok(step)
    }

    async fn step(&mut self, now: Millis) -> io::Result<Step> {
        // Taken, so that after an error the file is looked for afresh.
        let Some(file) = self.file.take() else { return self.find_file(now).await };
        let Checkpoint { position, splitter } = self.checkpoint.get_or_insert_default();
        // A read stops at the backlog's end, so that no block has lines of both kinds.
        let left = self.backlog.as_ref().map_or(0, |backlog| backlog.left(position));
        let length = if left == 0 { READ_BYTES } else { left.min(READ_BYTES as u64) as usize };
        let earlier = position.clone();
        let Some(bytes) = position.read(&file, length).await? else { return Ok(Step::again()) };
        if let Some(left_at) =
            self.left_at.as_ref().filter(|_| !bytes.is_empty() && position.knows_content())
        {
            // The read is undone meanwhile, since this may fail.
            let read_to = std::mem::replace(position, earlier.clone());
            let repeated = if left == 0 { left_at.repeated_in(&file).await? } else { None };
            self.left_at = None;
            if let Some(end) = repeated {
                (self.backlog, self.file) = (Some(Backlog::through(end)), Some(file));
                return Ok(Step::again());
            }
            *position = read_to;
        }
        self.file = Some(file);
        let last_read = self.last_read.get_or_insert(now);
        if !bytes.is_empty() {
            (*last_read, self.in_backlog) = (now, left > 0);
        }
        let quiet_for = now.abs_diff(*last_read);
        let block = if quiet_for >= UNFINISHED_LINE_WAIT && splitter.has_unfinished_line() {
            splitter.flush()
        } else {
            splitter.push(&position.text_since(&earlier, &bytes))
        };
        if !bytes.is_empty() || !block.text.is_empty() {
            // Only a read that gives nothing leads to a look for a newer file, so force one.
            let look_due = now.abs_diff(self.last_look) >= DRAIN_QUIET;
            return Ok(Step::Read(block, bytes.len() == length || left > 0 || look_due));
        }
        self.last_look = now;
        let may_be_copy = !self.starts_anew && self.superseded.is_none();
        let next = match self.log.after(position, may_be_copy).await? {
            Found::Next(next) => next,
            // The open file may be only a copy, and the live one may hold more.
            Found::Same(live) if left > 0 || live.position.file != position.file => {
                return self.move_to(live, false, now).await;
            }
            found => return Ok(self.stay(found)),
        };
        // The old file is always read once more after the new one was seen.
        let Some(since) = self.superseded else {
            self.superseded = Some(now);
            return Ok(Step::again());
        };
        let waited = now.abs_diff(since);
        if !next.is_live || waited >= DRAIN_LIMIT || waited.min(quiet_for) >= DRAIN_QUIET {
            return self.move_to(next, true, now).await;
        }
        Ok(Step::Read(Block::default(), false))
    }

    /// No later file has been found.
    fn stay(&mut self, found: Found<F::File>) -> Step {
        self.superseded = None;
        let live_exists = !found.log_is_missing();
        self.starts_anew =
            self.log.files.has_ids() && (!live_exists || matches!(found, Found::Empty));
        if let Found::Same(live) = found {
            self.file = Some(live.file);
        }
        // A file with an id was once the live one. Without, it may only mark where to start.
        Step::CaughtUp { live_exists: live_exists || self.log.files.has_ids() }
    }

    async fn find_file(&mut self, now: Millis) -> io::Result<Step> {
        if self.checkpoint.is_none() {
            let position = self.log.first_position().await?;
            let splitter =
                if position.is_mid_line() { Splitter::mid_line() } else { Splitter::default() };
            self.checkpoint = Some(Checkpoint { position, splitter });
            self.backlog = Some(Backlog::default());
        }
        let connecting = self.backlog.is_none();
        let mut end = if connecting { self.log.end().await? } else { Position::default() };
        let position = &mut self.checkpoint.get_or_insert_default().position;
        let found = self.log.find(position).await?;
        if connecting {
            // The log was moved to a name that is not known as one of its own.
            if let Found::Same(Place { file, is_live: false, .. }) = &found
                && !end.knows_content()
            {
                end = Position::end_of(file).await?;
            }
            let is_missing = found.log_is_missing();
            self.backlog = (!(is_missing && position.knows_content())).then(|| Backlog::up_to(end));
        }
        match found {
            Found::Same(place) => self.move_to(place, false, now).await,
            Found::Next(place) => self.move_to(place, true, now).await,
            Found::Lost(anchor) => {
                let lost = std::mem::replace(position, anchor);
                self.leave(lost);
                Ok(Step::again())
            }
            Found::Empty | Found::Nothing { .. } => {
                let live_exists = !found.log_is_missing();
                self.last_look = now;
                Ok(Step::CaughtUp { live_exists })
            }
        }
    }

    fn leave(&mut self, position: Position) {
        if position.knows_content() {
            self.left_at.get_or_insert(position);
        }
    }

    async fn is_unwritten(&self, now: Millis) -> io::Result<bool> {
        let long_ago = UNIX_EPOCH + Duration::from_millis(now.saturating_sub(LONG_UNWRITTEN));
        Ok(self.log.files.stamp(&self.log.path).await?.is_some_and(|it| it.modified < long_ago))
    }

    /// Gives the old file's unfinished line if this is a later file.
    async fn move_to(
        &mut self,
        place: Place<F::File>,
        later: bool,
        now: Millis,
    ) -> io::Result<Step> {
        let earlier = self.checkpoint.get_or_insert_default().position.clone();
        let is_new = later || place.position.offset() == 0 || place.position.file != earlier.file;
        // A file that turns up already rotated, or long unwritten, may be a copy or a restored one.
        let is_old = is_new && if place.is_live { self.is_unwritten(now).await? } else { later };
        let end = if is_old { Some(Position::end_of(&place.file).await?) } else { None };
        if let Some(backlog) = &mut self.backlog {
            backlog.enter(&place.file, place.is_live).await?;
            if let Some(end) = end.filter(|_| backlog.left(&place.position) == 0) {
                *backlog = Backlog::through(end);
            }
        }
        if !std::mem::take(&mut self.starts_anew) && later {
            self.leave(earlier);
        }
        let Checkpoint { position, splitter } = self.checkpoint.get_or_insert_default();
        (*position, self.file, self.superseded) = (place.position, Some(place.file), None);
        Ok(Step::Read(if later { splitter.flush() } else { Block::default() }, true))
    }
}

#[cfg(test)]
mod disturbed_tests;
#[cfg(test)]
mod encoding_tests;
#[cfg(test)]
mod tests;
