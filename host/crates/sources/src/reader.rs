//! Reads on in one file, and says of each block whether it was seen to arrive.

use std::io;

use picket_core::lines::{Block, Label, READ_BYTES, Splitter, Written};
use picket_core::time::Millis;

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

#[derive(Default)]
pub struct Lines {
    pub block: Block,
    pub written: Written,
}

impl Lines {
    pub fn unknown(block: Block) -> Self {
        Self { block, written: Written::Unknown }
    }

    pub fn is_empty(&self) -> bool {
        self.block.text.is_empty()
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
            let encoding = self.position.encoding(self.label);
            let rest = encoding::lines(encoding, offset, &fetched.bytes).next().map(<[u8]>::len);
            if let Some(length) = rest.filter(|&length| length < fetched.bytes.len()) {
                fetched.bytes.truncate(length);
                fetched.reaches_end = false;
            }
        }
        self.has_more = !fetched.reaches_end;
        if fetched.reaches_end {
            self.seen_end = Some(fetched.asked);
            self.old_until = 0;
        }
        if fetched.bytes.is_empty() {
            self.last_read.get_or_insert(now.steady);
            let gives_up =
                self.quiet_for(now) >= UNFINISHED_LINE_WAIT && self.splitter.has_unfinished_line();
            return Lines::unknown(if gives_up { self.flush() } else { Block::default() });
        }
        self.last_read = Some(now.steady);
        self.line_is_live = is_live;
        let before = self.position.tail().to_vec();
        self.position.advance(&fetched.bytes);
        let block = self.split(offset, &before, &fetched.bytes);
        Lines { block, written: if is_live { Written::Live(now.wall) } else { Written::Unknown } }
    }

    /// Lines from elsewhere in the file that `position` is in.
    pub fn split_whole_lines(&mut self, bytes: &[u8]) -> Block {
        self.split(0, &[], bytes)
    }

    /// Gives up waiting for the current line's end.
    pub fn flush(&mut self) -> Block {
        self.splitter.flush()
    }

    fn split(&mut self, offset: u64, before: &[u8], bytes: &[u8]) -> Block {
        let encoding = self.position.encoding(self.label);
        self.splitter.decode_as(Some(encoding).filter(|&wide| !encoding::is_utf16(wide)));
        self.splitter.push(&encoding::narrowed(encoding, offset, before, bytes))
    }
}
