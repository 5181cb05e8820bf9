//! Judges the file that has taken another's place: is it a new run, or the old text again?
//!
//! An editor's save and a program's restart both leave a new or truncated file with text in it.
//! Taking a save for a restart would act on old lines, and the reverse would pass over new ones.
//! So a line is passed over only if it was read before, text is live only on a sign of a new run,
//! and whatever lies between is read but triggers nothing.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;

use encoding_rs::Encoding;
use picket_core::lines::{Label, READ_BYTES, Splitter};
use picket_core::time::Millis;

use super::checkpoint::PreviousFile;
use super::encoding;
use super::files::{OpenFile, Stamp};
use super::position::Position;
use super::recent::{Fingerprint, Fingerprints, RECENT_BYTES, fingerprint};
use super::rotation::Kept;

/// An editor seldom leaves the log empty or missing for this long.
const LONG_FOR_A_SAVE: Millis = 200;
/// An editor never leaves the log empty for this long.
pub const EMPTY_FOR_A_RESTART: Millis = 1000;
/// A program that has just started does not write this much at once.
const LARGE_BYTES: u64 = 64 << 10;
/// This much old text with nothing new after it is more likely a copy than a new run.
const LARGE_REPEAT_BYTES: usize = 4 << 10;
/// So many lines do not come again in order by chance.
const MANY_LINES: usize = 16;
/// How much of the new file is compared, and of the old one if it is still open.
const WINDOW_BYTES: u64 = 2 * RECENT_BYTES as u64;
const OLD_FILE_BYTES: u64 = 16 << 20;
/// Over a network, searching more of the old file would hold up the new one for too long.
const REMOTE_OLD_FILE_BYTES: u64 = 2 << 20;

pub enum Likeness {
    /// It is read from its start. What comes before `live_from` may be a copy of old lines.
    NewRun { live_from: u64 },
    /// It is read from its start, but what it holds by now was not seen to arrive.
    Doubt,
    /// It holds all that was read, unchanged.
    Continued,
    /// Up to `resume` it holds what was read, but for the lines in `changed`.
    Edited {
        resume: u64,
        changed: Vec<u8>,
        /// The lines after `resume` were seen to arrive.
        rest_is_live: bool,
        /// The last lines that were read are gone, and so is anything unread that followed them.
        lacks_end: bool,
    },
}

/// For how long the log has been seen without content.
#[derive(Clone, Copy, Default)]
pub struct Vacancy {
    since: Option<Millis>,
    empty_since: Option<Millis>,
    last_seen: Millis,
}

impl Vacancy {
    pub fn note(&mut self, is_empty: bool, now: Millis) {
        self.since.get_or_insert(now);
        self.empty_since = is_empty.then(|| self.empty_since.unwrap_or(now));
        self.last_seen = now;
    }

    pub fn was_seen(self) -> bool {
        self.since.is_some()
    }

    pub fn length(self) -> Millis {
        self.since.map_or(0, |since| self.last_seen - since)
    }

    fn empty_for(self) -> Millis {
        self.empty_since.map_or(0, |since| self.last_seen - since)
    }
}

/// Waits for a file that is being saved or copied to be whole.
pub struct Settling {
    pub first_size: u64,
    size: u64,
    since: Millis,
    changed: Millis,
}

impl Settling {
    const STILL: Millis = 200;
    /// A busy log is never still, and may always be in the middle of a line.
    const BUSY: Millis = 500;
    const MID_LINE: Millis = 1500;
    const COPYING_BYTES: u64 = 32 << 10;
    const COPYING: Millis = 30_000;

    pub fn new(size: u64, now: Millis) -> Self {
        Self { first_size: size, size, since: now, changed: now }
    }

    pub fn is_over(&mut self, size: u64, is_mid_line: bool, now: Millis) -> bool {
        let growth = size.abs_diff(std::mem::replace(&mut self.size, size));
        if growth > 0 {
            self.changed = now;
        }
        let waited = now - self.since;
        if growth >= Self::COPYING_BYTES {
            waited >= Self::COPYING
        } else if is_mid_line {
            waited >= Self::MID_LINE
        } else {
            now - self.changed >= Self::STILL || waited >= Self::BUSY
        }
    }
}

/// All that is known of the file before.
pub struct Predecessor<'a, File> {
    pub previous: &'a PreviousFile,
    pub lines: &'a Fingerprints,
    /// Its last bytes, unless Picket has been restarted since.
    pub bytes: &'a [u8],
    /// If it is still whole.
    pub file: Option<&'a File>,
    /// It had been read to its end just before it went.
    pub was_watched: bool,
    pub vacancy: Vacancy,
    pub encoding: &'static Encoding,
}

impl<File: OpenFile> Predecessor<'_, File> {
    /// Whether something other than the text says that the writer has started afresh.
    pub fn shows_new_run(&self) -> bool {
        self.previous.kept == Kept::Rotated || self.vacancy.empty_for() >= EMPTY_FOR_A_RESTART
    }

    pub async fn judge(&self, file: &File, stamp: Stamp) -> io::Result<Likeness> {
        if file.is_compressed() {
            if self.previous.kept == Kept::Rotated {
                return Ok(Likeness::Doubt);
            }
            // Its text's length is not known until all of it is unpacked.
            return Ok(self.as_edit(file, u64::MAX).await?.unwrap_or(Likeness::Doubt));
        }
        let is_restored = self.is_restored(stamp);
        let is_large = stamp.size > LARGE_BYTES;
        let may_be_saved = self.previous.kept != Kept::Rotated
            && (self.vacancy.length() < LONG_FOR_A_SAVE || is_restored || is_large);
        if may_be_saved && let Some(likeness) = self.as_edit(file, stamp.size).await? {
            return Ok(likeness);
        }
        if is_restored {
            return Ok(Likeness::Doubt);
        }
        let bytes = file.read_at(0, stamp.size.min(LARGE_BYTES) as usize).await?;
        let live_from = self.live_from(&bytes, is_large).await?;
        Ok(live_from.map_or(Likeness::Doubt, |live_from| Likeness::NewRun { live_from }))
    }

    /// Whether it was last written before the old file was. Times may be whole seconds.
    fn is_restored(&self, stamp: Stamp) -> bool {
        let may_tie = self.vacancy.length() < EMPTY_FOR_A_RESTART;
        let is_older = |unread_from| stamp.millis() + Millis::from(may_tie) < unread_from;
        self.previous.kept != Kept::Rotated
            && self.previous.position.unread_from.is_some_and(is_older)
    }

    /// Where the live text begins in a file that starts with these bytes, if it has any.
    async fn live_from(&self, bytes: &[u8], is_large: bool) -> io::Result<Option<u64>> {
        let lines = self.lines_in(0, bytes);
        let first = lines.first().map_or(bytes, |line| line.bytes);
        let starts_alike = self.previous.position.starts_like(first);
        let stood_long = self.vacancy.empty_for() >= EMPTY_FOR_A_RESTART;
        if is_large && (starts_alike || !self.shows_new_run()) {
            return Ok(None);
        }
        if lines.is_empty() {
            return Ok(stood_long.then_some(0));
        }
        if !self.shows_new_run() && self.is_reworded(&lines) {
            return Ok(None);
        }
        let mut is_old = self.remembered(&lines);
        let is_certain = self.lines.is_whole
            || !stood_long && self.mark_those_in_old_file(&lines, &mut is_old).await?;
        let is_rotated = self.previous.kept == Kept::Rotated;
        let stood_empty = self.vacancy.empty_for() >= LONG_FOR_A_SAVE;

        let Some(first_new) = is_old.iter().position(|&is_old| !is_old) else {
            // Nothing but the wait tells the same boot over again from a copy of it.
            let is_same_boot =
                stood_long || stood_empty && is_rotated && starts_alike && !self.is_excerpt(&lines);
            return Ok((is_same_boot && bytes.len() < LARGE_REPEAT_BYTES).then_some(0));
        };
        // A copy goes on to where the old file ended, which a boot seldom does.
        if stood_long || stood_empty && !self.has_last_line(&lines) {
            let repeated = &lines[..first_new];
            let end = repeated.last().map_or(0, |line| line.end);
            let is_copy = end >= LARGE_REPEAT_BYTES as u64 && self.has_last_line(repeated);
            return Ok(Some(if is_copy { end } else { 0 }));
        }
        // The file came with its text, as an edited one does. A backup may have any name, so even
        // after a rotation only lines that the old file did not have can be live.
        if let Some(last_old) = is_old.iter().rposition(|&is_old| is_old) {
            let ends_anew = is_certain && self.vacancy.was_seen() && last_old + 1 < lines.len();
            return Ok(ends_anew.then_some(lines[last_old].end));
        }
        if is_rotated {
            return Ok(is_certain.then_some(0));
        }
        // A program opens its log and then writes. What is moved into place was written elsewhere.
        let was_moved_in =
            self.file.is_some() && self.previous.kept == Kept::Nowhere && !self.vacancy.was_seen();
        let is_certain = self.lines.is_whole || self.vacancy.length() >= LONG_FOR_A_SAVE;
        Ok((is_certain && !starts_alike && !was_moved_in).then_some(0))
    }

    /// For each line, whether it was read lately, perhaps with other colours or punctuation.
    fn remembered(&self, lines: &[Line]) -> Vec<bool> {
        let exact: HashSet<_> = self.lines.lines.iter().collect();
        let loose: HashSet<_> =
            self.lines_in(0, self.bytes).iter().map(|line| wording(line.bytes)).collect();
        let is_old =
            |line: &Line| exact.contains(&line.fingerprint) || loose.contains(&wording(line.bytes));
        lines.iter().map(is_old).collect()
    }

    /// False if the old file cannot be searched, so that any of the lines may be in it.
    async fn mark_those_in_old_file(
        &self,
        lines: &[Line<'_>],
        is_old: &mut [bool],
    ) -> io::Result<bool> {
        let Some(file) = self.file else { return Ok(false) };
        let limit = if file.id().is_some() { OLD_FILE_BYTES } else { REMOTE_OLD_FILE_BYTES };
        if self.previous.position.offset() > limit {
            return Ok(false);
        }
        let mut unseen: HashSet<_> = lines.iter().map(|line| wording(line.bytes)).collect();
        self.search_old_file(|line| {
            unseen.remove(&wording(line));
            unseen.is_empty()
        })
        .await?;
        for (line, is_old) in lines.iter().zip(is_old) {
            *is_old |= !unseen.contains(&wording(line.bytes));
        }
        Ok(true)
    }

    /// Whether the last line that was read is among these.
    fn has_last_line(&self, lines: &[Line]) -> bool {
        lines.iter().any(|line| self.lines.lines.last() == Some(&line.fingerprint))
    }

    /// Whether these old lines did not stand together, like those that `grep` leaves.
    fn is_excerpt(&self, lines: &[Line]) -> bool {
        let new: Vec<Fingerprint> = lines.iter().map(|line| line.fingerprint).collect();
        self.lines.is_whole && !self.lines.lines.windows(new.len()).any(|run| run == new)
    }

    /// Whether each old line is there with a change, as after `s/^/> /`.
    fn is_reworded(&self, lines: &[Line]) -> bool {
        let old = self.lines_in(0, self.bytes);
        let is_alike = |(old, new): (&Line, &Line)| {
            let pairs = old.bytes.iter().zip(new.bytes);
            let backwards = old.bytes.iter().rev().zip(new.bytes.iter().rev());
            let shared = pairs.take_while(|(old, new)| old == new).count()
                + backwards.take_while(|(old, new)| old == new).count();
            2 * shared > old.bytes.len().min(new.bytes.len())
        };
        !old.is_empty() && old.len() == lines.len() && old.iter().zip(lines).all(is_alike)
    }

    async fn as_edit(&self, file: &File, size: u64) -> io::Result<Option<Likeness>> {
        if self.previous.position.is_in(file).await? {
            return Ok(Some(Likeness::Continued));
        }
        // An edit seldom adds much, so the last lines read are at or before their old place. If
        // the head was trimmed, they are near the start.
        let end = size.min(self.previous.position.offset() + LARGE_BYTES);
        let mut starts = vec![end.saturating_sub(WINDOW_BYTES), 0];
        starts.dedup();
        for start in starts {
            let bytes = file.read_at(start, WINDOW_BYTES.min(end - start) as usize).await?;
            let lines = self.lines_in(start, &bytes);
            if let Some(likeness) = self.as_edit_within(&lines, start == 0, size).await? {
                return Ok(Some(likeness));
            }
        }
        Ok(None)
    }

    async fn as_edit_within(
        &self,
        lines: &[Line<'_>],
        from_start: bool,
        size: u64,
    ) -> io::Result<Option<Likeness>> {
        let old = self.lines;
        let first = if old.is_whole { 0 } else { first_remembered(&old.lines, lines) };
        let repeats = Repeats::of(&old.lines, lines, first);
        let count = repeats.new.len();
        // Only then may the lines before `first`, which cannot be compared, be passed over.
        let is_sure = count >= MANY_LINES || self.was_watched && size > LARGE_BYTES;
        if !old.is_whole && !is_sure && from_start {
            let known = self.found_in_old_file(lines).await?;
            if known > 0 && 2 * known >= lines.len() {
                let resume = lines[known - 1].end;
                return Ok(Some(Likeness::Edited {
                    resume,
                    changed: Vec::new(),
                    rest_is_live: false,
                    lacks_end: true,
                }));
            }
        }
        let Some(&last) = repeats.new.last() else { return Ok(None) };
        let lacks_end = repeats.old_passed < old.lines.len();
        // The first of the old lines, and then others: what a restart prints.
        let is_banner = repeats.old_passed == count && lacks_end && last + 1 < lines.len();
        // Unwatched, a restart is likelier than an edit unless the edit left the last lines as they
        // were. The very last may follow lines that were not read, if it is one that recurs.
        let is_changed = count >= 2 && repeats.new[count - 2] - first > count - 2;
        let is_near_start = lines[first].end <= LARGE_BYTES;
        let may_be_restart =
            !self.was_watched && (is_banner || is_near_start && (lacks_end || is_changed));
        if 2 * count <= last - first || may_be_restart || !(from_start || is_sure) {
            return Ok(None);
        }
        let changed: Vec<u8> = (if is_sure { first } else { 0 }..last)
            .filter(|index| repeats.new.binary_search(index).is_err())
            .flat_map(|index| lines[index].bytes.iter().copied())
            .collect();
        // An edit that rewords the last lines keeps their number.
        let rest_is_live = is_banner
            && old.is_whole
            && changed.is_empty()
            && self.vacancy.empty_since.is_some()
            && lines.len() != old.lines.len()
            && !self.remembered(&lines[last + 1..]).contains(&true);
        Ok(Some(Likeness::Edited { resume: lines[last].end, changed, rest_is_live, lacks_end }))
    }

    /// How many of these lines, from the first on, the old file has in this order.
    async fn found_in_old_file(&self, lines: &[Line<'_>]) -> io::Result<usize> {
        let mut found = 0;
        self.search_old_file(|line| {
            found += usize::from(lines.get(found).is_some_and(|new| new.bytes == line));
            found == lines.len()
        })
        .await?;
        Ok(found)
    }

    /// Shows the old file's lines to `is_done`, until it has seen enough.
    async fn search_old_file(&self, mut is_done: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
        let Some(file) = self.file else { return Ok(()) };
        let mut offset = 0;
        while offset < self.previous.position.offset().min(OLD_FILE_BYTES) {
            let bytes = file.read_at(offset, READ_BYTES).await?;
            let mut length = 0;
            for line in encoding::lines(self.encoding, offset, &bytes) {
                length += line.len();
                if is_done(line) {
                    return Ok(());
                }
            }
            offset += if length == 0 { READ_BYTES } else { length } as u64;
        }
        Ok(())
    }

    /// The whole lines with something in them.
    fn lines_in<'a>(&self, offset: u64, bytes: &'a [u8]) -> Vec<Line<'a>> {
        let mut end = offset;
        let lines = encoding::lines(self.encoding, offset, bytes).filter_map(|bytes| {
            let is_partial = end == offset && offset > 0;
            end += bytes.len() as u64;
            Some(Line { bytes, end, fingerprint: fingerprint(bytes).filter(|_| !is_partial)? })
        });
        lines.collect()
    }
}

/// Whether a file with this much in it ends inside a line.
pub async fn ends_mid_line(file: &impl OpenFile, size: u64, label: Label) -> io::Result<bool> {
    Ok(!file.is_compressed() && Position::at(file, size).await?.is_mid_line(label))
}

/// A line's letters and digits without its colour codes, which is what most edits leave of it.
/// A line that has none stands for itself.
fn wording(line: &[u8]) -> String {
    let text = Splitter::default().push(line).text;
    let wording: String = text.chars().filter(|character| character.is_alphanumeric()).collect();
    if wording.is_empty() { text } else { wording }
}

struct Line<'a> {
    bytes: &'a [u8],
    end: u64,
    fingerprint: Fingerprint,
}

/// The new lines that repeat old ones in their order. Each old line accounts for one at most.
struct Repeats {
    /// Their indexes, ascending.
    new: Vec<usize>,
    /// How many old lines there are up to the last that was repeated.
    old_passed: usize,
}

impl Repeats {
    fn of(old: &[Fingerprint], lines: &[Line], first: usize) -> Self {
        let mut places = HashMap::<Fingerprint, VecDeque<usize>>::new();
        for (index, &line) in old.iter().enumerate() {
            places.entry(line).or_default().push_back(index);
        }
        let mut repeats = Self { new: Vec::new(), old_passed: 0 };
        for (index, line) in lines.iter().enumerate().skip(first) {
            let Some(places) = places.get_mut(&line.fingerprint) else { continue };
            while let Some(place) = places.pop_front() {
                if place >= repeats.old_passed {
                    repeats.old_passed = place + 1;
                    repeats.new.push(index);
                    break;
                }
            }
        }
        repeats
    }
}

/// Where the remembered lines begin among the new ones. A line that recurs may be an older one.
fn first_remembered(old: &[Fingerprint], lines: &[Line]) -> usize {
    let mut counts = HashMap::<Fingerprint, [usize; 2]>::new();
    for &line in old {
        counts.entry(line).or_default()[0] += 1;
    }
    for line in lines {
        counts.entry(line.fingerprint).or_default()[1] += 1;
    }
    let unique = lines.iter().position(|line| counts[&line.fingerprint] == [1, 1]);
    unique.or_else(|| lines.iter().position(|line| counts[&line.fingerprint][0] > 0)).unwrap_or(0)
}
