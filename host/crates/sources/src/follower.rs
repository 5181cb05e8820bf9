//! Reads each byte of a log once, through rotations, edits and restarts.

mod in_group;
mod moving;

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use picket_core::lines::Label;
use picket_core::time::Millis;

use super::checkpoint::{Checkpoint, PreviousFile};
use super::compressed::LogFile;
use super::counting::Counter;
use super::files::{Files, OpenFile, Stamp, with_slashes};
use super::lingering::Lingering;
use super::log::{AtPath, Found, Log, Observation, Place};
use super::pace::{Clock, Moment, Pace};
use super::position::Position;
use super::reader::{Lines, Reader, UNFINISHED_LINE_WAIT};
use super::recent::{Fingerprints, Recent};
use super::rotation::Kept;
use super::successor::{EMPTY_FOR_A_RESTART, Settling, Vacancy};
use super::{SourceState, Update};

/// A writer may go on with the old file for a moment. So that its lines come first, the new file
/// waits until the old has been quiet for this long.
const DRAIN_QUIET: Millis = 500;
/// The new file waits no longer than this, or its own lines would no longer be live.
const DRAIN_LIMIT: Millis = 750;
/// How long glances may stand in for a full look. They miss a change that keeps size and time.
const GLANCE_LIMIT: Millis = 5000;
/// A local log that has not changed for this long is at rest. No line of it still waits for its end,
/// and any write changes its time.
const RESTS_AFTER: Millis = UNFINISHED_LINE_WAIT;
const RESTING_GLANCE_LIMIT: Millis = 30_000;

pub struct Follower<F: Files> {
    log: Log<F>,
    link: Link,
    reader: Reader,
    file: Option<LogFile<F::File>>,
    /// It was the file at the log's path when it was entered.
    file_is_live: bool,
    /// The last of what was read, and the part of that which is saved.
    recent: Recent,
    saved_lines: Fingerprints,
    lingering: Lingering<F::File>,
    /// The earlier files were read last, so it is the current one's turn.
    lingered: bool,
    pace: Pace,
    /// Where the live file ended on connecting, until reading gets to that file.
    horizon: Option<Position>,
    /// Whatever a later file holds was written after this.
    seen_no_later: Option<Moment>,
    vacancy: Vacancy,
    /// The file at the path has the open one's content, but is another.
    is_replaced: bool,
    succession: Option<Succession>,
    /// When a newer file was last looked for.
    last_look: Millis,
    /// When a newer file was first noticed.
    superseded: Option<Millis>,
    /// How things stood before the last look, if it found nothing.
    idle: Option<(Glance, AtPath)>,
    untold_gaps: Vec<String>,
    gaps: u64,
    has_told_of_encoding: bool,
    /// The end of the file that was left last, until someone asks for it.
    left: Option<Position>,
    /// When it last had nothing more in any file.
    caught_up: Option<Millis>,
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// The log has never been seen, or the place in it has been lost.
    New {
        was_damaged: bool,
    },
    /// At the start, and after a failure.
    Connecting,
    Connected,
}

/// A file has been left, and the first text of the next has yet to be judged.
struct Succession {
    previous: PreviousFile,
    was_watched: bool,
    /// It is the newest of the lingering files.
    is_open: bool,
    settling: Option<Settling>,
}

/// A check for any change to a log that is remote or at rest, which costs one round trip.
#[derive(Clone, Copy, PartialEq)]
struct Glance {
    at_path: Option<Stamp>,
    open: Option<Stamp>,
}

enum Step {
    Read {
        lines: Lines,
        /// Look again at once.
        behind: bool,
    },
    /// There is nothing more in any file.
    CaughtUp(AtPath),
}

impl Step {
    fn again() -> Self {
        Self::Read { lines: Lines::default(), behind: true }
    }

    fn wait() -> Self {
        Self::Read { lines: Lines::default(), behind: false }
    }
}

impl<F: Files> Follower<F> {
    pub fn new(files: F, path: PathBuf, label: Label, checkpoint: Option<Checkpoint>) -> Self {
        let link = match &checkpoint {
            Some(saved) if !saved.is_damaged => Link::Connecting,
            saved => Link::New { was_damaged: saved.is_some() },
        };
        let saved = checkpoint.unwrap_or_default();
        let succession =
            |previous| Succession { previous, was_watched: false, is_open: false, settling: None };
        Self {
            log: Log::new(files, with_slashes(path)),
            link,
            reader: Reader::new(saved.position, saved.splitter, label),
            file: None,
            file_is_live: false,
            recent: Recent::default(),
            saved_lines: saved.recent,
            lingering: Lingering::new(saved.lingering, label),
            lingered: false,
            pace: Pace::default(),
            horizon: None,
            seen_no_later: None,
            vacancy: Vacancy::default(),
            is_replaced: false,
            succession: saved.previous.map(succession),
            last_look: 0,
            superseded: None,
            idle: None,
            untold_gaps: Vec::new(),
            gaps: saved.gaps,
            has_told_of_encoding: false,
            left: None,
            caught_up: None,
        }
    }

    /// None until the log is first seen.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        (!matches!(self.link, Link::New { .. })).then(|| Checkpoint {
            position: self.reader.position.clone(),
            splitter: self.reader.splitter.clone(),
            recent: self.saved_lines.clone(),
            previous: self.succession.as_ref().map(|succession| succession.previous.clone()),
            lingering: self.lingering.bookmarks(),
            gaps: self.gaps,
            is_damaged: false,
            cursor: None,
        })
    }

    pub async fn poll(&mut self, clock: &impl Clock) -> Update {
        let mut update = Update::of(SourceState::Reading);
        match self.glance_and_step(clock).await {
            Ok(Step::Read { lines, behind }) => {
                update.block = lines.block;
                update.written = lines.written;
                update.numbering = lines.numbering;
                update.behind = behind;
            }
            // A file with an id was once the live one. Without, it may only mark where to start.
            Ok(Step::CaughtUp(AtPath::Missing))
                if self.file.is_none() || !self.log.files.has_ids() =>
            {
                update.state = SourceState::Waiting;
            }
            Ok(Step::CaughtUp(_)) => {}
            // Names moved while they were being looked at.
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                if self.link != Link::Connected {
                    update.state = SourceState::Starting;
                }
            }
            Err(error) => {
                self.disconnect();
                update.state = SourceState::Failing(error.to_string());
            }
        }
        if !update.behind && !self.is_moving() {
            self.file.take_if(|file| file.blocks_rotation());
        }
        update.gaps = std::mem::take(&mut self.untold_gaps);
        self.gaps += update.gaps.len() as u64;
        update.is_not_utf8 = self.reader.label.is_none()
            && self.reader.splitter.is_not_utf8()
            && !std::mem::replace(&mut self.has_told_of_encoding, true);
        update.checkpoint = self.checkpoint();
        update
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.idle.is_some() && self.log.files.has_ids()
    }

    /// It is waiting to go from one file to the next.
    pub(crate) fn is_moving(&self) -> bool {
        self.superseded.is_some()
            || self.succession.as_ref().is_some_and(|succession| succession.settling.is_some())
    }

    pub(crate) fn disconnect(&mut self) {
        if self.link == Link::Connected {
            self.link = Link::Connecting;
        }
        self.file = None;
        self.superseded = None;
        self.reader.seen_end = None;
        self.is_replaced = false;
        self.vacancy = Vacancy::default();
        self.lingering.close();
        if let Some(succession) = &mut self.succession {
            succession.is_open = false;
        }
    }

    /// Without ids, a full look compares content, which takes many round trips.
    async fn glance_and_step(&mut self, clock: &impl Clock) -> io::Result<Step> {
        let idle = self.idle.take();
        let started = clock();
        let has_ids = self.log.files.has_ids();
        let may_rest =
            has_ids && self.file_is_live && self.reader.quiet_for(started) >= RESTS_AFTER;
        let glance = self.glance(started, may_rest).await?;
        if !has_ids {
            self.pace.note_round_trip(clock().steady - started.steady);
        }
        // The old file is compared with the new one as it was when it was left.
        if !std::mem::take(&mut self.lingered)
            && self.succession.as_ref().is_none_or(|succession| !succession.is_open)
            && let Some(lines) = self.lingering.read(&self.pace, clock).await?
        {
            self.lingered = true;
            return Ok(Step::Read { lines, behind: true });
        }
        let limit = if has_ids { RESTING_GLANCE_LIMIT } else { GLANCE_LIMIT };
        let step = match idle {
            Some((before, at_path))
                if before == glance && started.steady - self.last_look < limit =>
            {
                Step::CaughtUp(at_path)
            }
            _ => self.step(glance.open, clock).await?,
        };
        if let Step::CaughtUp(at_path) = step {
            let is_counting = self.file_is_live && self.counter().has_work(&self.reader.position);
            let rests = at_path == AtPath::Current
                && glance.at_path.is_some_and(|stamp| stamp.age() >= RESTS_AFTER);
            self.idle = ((rests || !has_ids) && !is_counting).then_some((glance, at_path));
            self.note_caught_up(at_path, started);
        }
        Ok(step)
    }

    async fn glance(&mut self, now: Moment, may_rest: bool) -> io::Result<Glance> {
        let at_path = async {
            if may_rest && self.file.as_ref().is_some_and(OpenFile::is_on_local_disk) {
                Ok(Stamp::at(&self.log.path))
            } else if may_rest || !self.log.files.has_ids() {
                self.log.files.stamp(&self.log.path).await
            } else {
                Ok(None)
            }
        };
        let open = async {
            match self.file.as_ref().filter(|file| !may_rest && !file.blocks_rotation()) {
                Some(file) => file.stamp().await.map(Some),
                None => Ok(None),
            }
        };
        let (at_path, open, ()) = tokio::try_join!(at_path, open, self.lingering.glance(now))?;
        Ok(Glance { at_path, open })
    }

    fn note_caught_up(&mut self, at_path: AtPath, asked: Moment) {
        self.caught_up = Some(asked.steady);
        self.superseded = None;
        self.horizon = None;
        if at_path == AtPath::Current {
            self.vacancy = Vacancy::default();
        } else {
            self.vacancy.note(at_path == AtPath::Empty, asked.steady);
        }
        if self.link == Link::Connected {
            // The step itself may have seen these later.
            for seen in [&mut self.reader.seen_end, &mut self.seen_no_later] {
                *seen = seen.filter(|seen| seen.steady > asked.steady).or(Some(asked));
            }
        }
        // No editor takes this long, so what went with the old file is gone.
        if self.vacancy.length() >= EMPTY_FOR_A_RESTART {
            self.tell_of_unread();
        }
    }

    fn counter(&self) -> Counter {
        if self.log.files.has_ids() { Counter::LOCAL } else { Counter::REMOTE }
    }

    fn seen(&self, now: Moment) -> Observation {
        Observation {
            was_watched: !self.reader.has_more && self.pace.keeps_up(self.reader.seen_end, now),
            // A log that has been missing since the start may be on a mount that came late.
            is_replaced: self.is_replaced
                || self.vacancy.was_seen() && self.link != Link::Connecting,
        }
    }

    async fn step(&mut self, stamp: Option<Stamp>, clock: &impl Clock) -> io::Result<Step> {
        // Taken, so that after a truncation or an error the file is looked for afresh.
        let Some(file) = self.file.take() else { return self.find_file(clock()).await };
        let stamp = match stamp {
            Some(stamp) => stamp,
            None => file.stamp().await?,
        };
        let counter = self.counter();
        let Reader { position, label, .. } = &mut self.reader;
        // A rotated file may only mark where to start.
        let may_have_lines =
            self.file_is_live || file.is_compressed() || stamp.size > position.offset();
        if may_have_lines
            && counter.has_work(position)
            && !counter.take_turn(position, &file, *label, clock).await?
        {
            return Ok(Step::again());
        }
        let Some(mut fetched) = self.reader.fetch(&file, clock).await? else {
            return Ok(Step::again());
        };
        let file = self.file.insert(file);
        if self.reader.position.is_first_text(&fetched.bytes) {
            if let Some(step) = self.before_first_text(clock()).await? {
                return Ok(step);
            }
        } else if fetched.bytes.is_empty() {
            self.untold_gaps.extend(file.take_damage().await);
        }
        let mut lines = self.reader.take(&mut fetched, &self.pace);
        if let Some(succession) = &self.succession {
            // Only the unfinished line of the file before can have been given out.
            lines.numbering = succession.previous.position.numbering();
        } else if !lines.written.is_live() {
            let modified = Some(stamp.millis());
            self.reader.copies.clock.note_earlier(&lines.block.text, modified, clock().wall);
        }
        let position = &mut self.reader.position;
        if !self.reader.has_more && position.knows_content() {
            position.unread_from = Some(stamp.millis().max(self.lingering.modified()) + 1);
        }
        if !fetched.bytes.is_empty() && self.succession.is_none() {
            self.recent.push(&fetched.bytes);
            self.save_recent_lines();
        }
        let now = clock();
        if !fetched.bytes.is_empty() || !lines.block.text.is_empty() {
            // Only a read that gives nothing leads to a look for a newer file, so force one.
            let look_due = now.steady - self.last_look >= DRAIN_QUIET || self.superseded.is_some();
            return Ok(Step::Read { lines, behind: self.reader.has_more || look_due });
        }
        self.look_for_later_file(clock).await
    }

    fn save_recent_lines(&mut self) {
        let position = &self.reader.position;
        self.saved_lines = self.recent.to_save(position, position.encoding(self.reader.label));
    }

    async fn look_for_later_file(&mut self, clock: &impl Clock) -> io::Result<Step> {
        let now = clock();
        self.last_look = now.steady;
        let seen = Observation {
            was_watched: self.pace.keeps_up(self.seen_no_later, now),
            ..self.seen(now)
        };
        let (next, departure) =
            match self.log.after(&self.reader.position, &self.saved_lines, seen).await? {
                Found::Next(next, departure) => (next, departure),
                Found::Same(live) => return self.change_handle(live, now, clock).await,
                Found::Nothing(at_path) => {
                    self.seen_no_later = Some(now);
                    return Ok(Step::CaughtUp(at_path));
                }
                Found::Lost(..) => unreachable!("the file is open"),
            };
        // The old file is always read once more after the new one was seen.
        let Some(since) = self.superseded else {
            self.superseded = Some(now.steady);
            return Ok(Step::again());
        };
        let waited = now.steady - since;
        let is_drained =
            waited >= DRAIN_LIMIT || waited.min(self.reader.quiet_for(now)) >= DRAIN_QUIET;
        // In the middle of a rotation, a generation can be missing for a moment.
        let waits = next.is_live && departure.kept == Kept::Rotated || !departure.gaps.is_empty();
        if waits && !is_drained {
            return Ok(Step::wait());
        }
        self.enter_next(next, departure, seen.was_watched, now).await
    }

    /// Without ids, the file at the path may be the open one, or a copy that has taken its place.
    async fn change_handle(
        &mut self,
        live: Place<F::File>,
        asked: Moment,
        clock: &impl Clock,
    ) -> io::Result<Step> {
        let Some(open) = &self.file else { return Ok(Step::again()) };
        let measured = clock();
        // In this order, one file can never seem longer than itself.
        let (stamp, open_stamp) = tokio::try_join!(biased; live.file.stamp(), open.stamp())?;
        let size = stamp.size;
        if size >= open_stamp.size && stamp != open_stamp || open.is_compressed() {
            self.is_replaced = true;
            return Ok(Step::again());
        }
        self.file = Some(live.file);
        self.file_is_live = true;
        self.superseded = None;
        self.seen_no_later = Some(asked);
        if size > self.reader.position.offset() {
            return Ok(Step::again());
        }
        self.reader.seen_end = Some(measured);
        Ok(Step::CaughtUp(AtPath::Current))
    }
}

#[cfg(test)]
mod copy_tests;
#[cfg(test)]
mod disturbed_tests;
#[cfg(test)]
mod edit_tests;
#[cfg(test)]
mod encoding_tests;
#[cfg(test)]
mod gap_tests;
#[cfg(test)]
mod number_tests;
#[cfg(test)]
pub(crate) mod tests;
