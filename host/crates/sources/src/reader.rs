//! Reads on in one file, and says of each block whether it was seen to arrive.

use std::io;

use encoding_rs::Encoding;
use picket_core::lines;
use picket_core::lines::{Block, Label, Numbering, READ_BYTES, Splitter, Written};
use picket_core::time::Millis;

use super::copies::Copies;
use super::encoding;
use super::files::OpenFile;
use super::pace::{Clock, Moment, Pace};
use super::position::Position;

/// How long a line may lack its end. txAdmin writes in bursts five seconds apart.
pub const UNFINISHED_LINE_WAIT: Millis = 10_000;

#[derive(Default)]
pub struct Reader {
    pub position: Position,
    pub splitter: Splitter,
    pub label: Label,
    /// The bytes before this offset were not seen to arrive.
    pub old_until: u64,
    /// Whatever lies past both `position` and `old_until` was written after this.
    pub seen_end: Option<Moment>,
    /// The last read did not reach the file's end.
    pub has_more: bool,
    pub copies: Copies,
    /// The start of the splitter's unfinished line was seen to arrive.
    line_is_live: bool,
    /// When bytes last came, on the steady clock.
    last_read: Option<Millis>,
}

/// Bytes that have been read, but not yet passed.
pub struct Fetched {
    pub bytes: Vec<u8>,
    reaches_end: bool,
    asked: Moment,
    answered: Moment,
}

pub struct Lines {
    pub block: Block,
    pub written: Written,
    /// That of the first line.
    pub numbering: Numbering,
}

impl Default for Lines {
    fn default() -> Self {
        Self::unknown(Block::default())
    }
}

impl Lines {
    pub fn unknown(block: Block) -> Self {
        Self { block, written: Written::Unknown, numbering: Numbering::Unknown }
    }

    pub fn is_empty(&self) -> bool {
        self.block.text.is_empty()
    }
}

impl Fetched {
    /// Leaves what follows so many lines for the next read. False if that leaves all or nothing.
    fn keep_lines(&mut self, count: usize, encoding: &'static Encoding, offset: u64) -> bool {
        let lines = encoding::lines(encoding, offset, &self.bytes);
        let length: usize = lines.take(count).map(<[u8]>::len).sum();
        let is_cut = (1..self.bytes.len()).contains(&length);
        if is_cut {
            self.bytes.truncate(length);
            self.reaches_end = false;
        }
        is_cut
    }
}

impl Reader {
    pub fn new(position: Position, splitter: Splitter, label: Label) -> Self {
        Self { position, splitter, label, ..Self::default() }
    }

    pub fn quiet_for(&self, now: Moment) -> Millis {
        self.last_read.map_or(0, |last| now.steady.saturating_sub(last))
    }

    /// None if the file has been truncated. No read has both old bytes and new ones.
    pub async fn fetch(
        &mut self,
        file: &impl OpenFile,
        clock: &impl Clock,
    ) -> io::Result<Option<Fetched>> {
        let length = match self.old_until.saturating_sub(self.position.offset()) {
            0 => READ_BYTES,
            old => old.min(READ_BYTES as u64) as usize,
        };
        let asked = clock();
        let Some(bytes) = self.position.peek(file, length).await? else { return Ok(None) };
        Ok(Some(Fetched { reaches_end: bytes.len() < length, bytes, asked, answered: clock() }))
    }

    /// Moves past what was fetched, which is first cut to the part that this takes.
    pub fn take(&mut self, fetched: &mut Fetched, pace: &Pace) -> Lines {
        let now = fetched.answered;
        let offset = self.position.offset();
        let mut is_live = offset >= self.old_until && pace.keeps_up(self.seen_end, now);
        if is_live && self.splitter.has_unfinished_line() && !self.line_is_live {
            // A line is as old as its start, so it gets a block of its own.
            is_live = false;
            fetched.keep_lines(1, self.position.encoding(self.label), offset);
        }
        let lines = if fetched.bytes.is_empty() {
            self.last_read.get_or_insert(now.steady);
            let gives_up =
                self.quiet_for(now) >= UNFINISHED_LINE_WAIT && self.splitter.has_unfinished_line();
            if gives_up { self.flush() } else { Lines::default() }
        } else {
            self.last_read = Some(now.steady);
            let lines =
                if is_live { self.pass_arrived(fetched) } else { self.pass(&fetched.bytes) };
            self.line_is_live = lines.written.is_live();
            self.copies.repeats.remember(&lines.block.text);
            lines
        };
        self.has_more = !fetched.reaches_end;
        if fetched.reaches_end {
            self.seen_end = Some(fetched.asked);
            self.old_until = 0;
        }
        lines
    }

    /// Moves past bytes that have just arrived, for as far as they are all new or all a copy.
    fn pass_arrived(&mut self, fetched: &mut Fetched) -> Lines {
        let now = fetched.answered.wall;
        let position = self.position.clone();
        let splitter = self.splitter.clone();
        let mut passed = self.pass(&fetched.bytes);
        let old = self.copies.find(&passed.block.text, now);
        if let Some(old) = &old {
            let alike = if old.start > 0 { old.start } else { old.end };
            let encoding = self.position.encoding(self.label);
            let in_bytes = alike + usize::from(splitter.has_cut_line());
            if alike as u64 == lines::count(&passed.block.text) {
                // The copy may go on to the file's end.
                self.old_until = u64::MAX;
            } else if fetched.keep_lines(in_bytes, encoding, position.offset()) {
                self.position = position;
                self.splitter = splitter;
                passed = self.pass(&fetched.bytes);
            }
        }
        self.copies.clock.note_arrived(&passed.block.text, now);
        if old.is_none_or(|old| old.start as u64 >= lines::count(&passed.block.text)) {
            passed.written = Written::Live(now);
        }
        passed
    }

    fn pass(&mut self, bytes: &[u8]) -> Lines {
        let numbering = self.position.numbering().after(self.splitter.has_cut_line().into());
        let offset = self.position.offset();
        let before = self.position.tail().to_vec();
        self.position.advance(bytes, self.label);
        Lines { numbering, ..Lines::unknown(self.split(offset, &before, bytes)) }
    }

    /// Lines from elsewhere in the file that `position` is in.
    pub fn split_whole_lines(&mut self, bytes: &[u8]) -> Lines {
        Lines::unknown(self.split(0, &[], bytes))
    }

    /// Gives up waiting for the current line's end.
    pub fn flush(&mut self) -> Lines {
        Lines { numbering: self.position.numbering(), ..Lines::unknown(self.splitter.flush()) }
    }

    fn split(&mut self, offset: u64, before: &[u8], bytes: &[u8]) -> Block {
        let encoding = self.position.encoding(self.label);
        self.splitter.decode_as(encoding::for_splitter(encoding));
        self.splitter.push(&encoding::narrowed(encoding, offset, before, bytes))
    }
}
