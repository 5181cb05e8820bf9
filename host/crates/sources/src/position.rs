//! A place in a file, with enough of its content to know the file again.

use std::io;

use encoding_rs::Encoding;
use picket_core::lines::{Label, Numbering};
use picket_core::time::Millis;

use super::encoding;
use super::files::{FileId, OpenFile};
use super::mark::Mark;

const MARK_BYTES: usize = 256;

/// A file's id and size are not enough: ids are reused, and a truncated file can grow back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Position {
    pub file: Option<FileId>,
    offset: u64,
    /// The file's first bytes.
    head: Mark,
    /// The bytes just before `offset`.
    tail: Mark,
    /// Whatever was last changed before this time, on the files' own clock, has been read. It
    /// finds the later files when this one cannot be found.
    pub unread_from: Option<Millis>,
    /// It is short of `offset` until the lines from before reading began have been counted.
    pub counted: Counted,
    /// While the file is empty, the ends of the files named like `app-1.log` that were beside it.
    pub numbered_ends: Option<Vec<Position>>,
}

/// So many lines end within the file's first `bytes`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counted {
    pub bytes: u64,
    pub lines: u64,
}

impl Position {
    pub fn from_marks(offset: u64, head: Mark, tail: Mark) -> Self {
        Self { offset, head, tail, ..Self::default() }
    }

    pub fn head_mark(&self) -> &Mark {
        &self.head
    }

    pub fn tail_mark(&self) -> &Mark {
        &self.tail
    }

    pub async fn start_of(file: &impl OpenFile) -> io::Result<Self> {
        let head = Mark::Bytes(file.read_at(0, MARK_BYTES).await?);
        Ok(Self { file: file.id(), head, ..Self::default() })
    }

    pub async fn end_of(file: &impl OpenFile) -> io::Result<Self> {
        let stamp = file.stamp().await?;
        let end = Self::at(file, stamp.size).await?;
        Ok(Self { unread_from: Some(stamp.millis() + 1), ..end })
    }

    /// The file's start, if it is not that long.
    pub async fn at(file: &impl OpenFile, offset: u64) -> io::Result<Self> {
        let length = offset.min(MARK_BYTES as u64);
        let head = file.read_at(0, length as usize).await?;
        let tail = file.read_at(offset - length, length as usize).await?;
        if [&head, &tail].iter().any(|bytes| bytes.len() as u64 != length) {
            return Self::start_of(file).await;
        }
        Ok(Self {
            file: file.id(),
            offset,
            head: Mark::Bytes(head),
            tail: Mark::Bytes(tail),
            ..Self::default()
        })
    }

    /// The same place in a file that has the same content.
    pub fn in_file(&self, file: &impl OpenFile) -> Self {
        Self { file: file.id(), ..self.clone() }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// That of the line which it is in, or at the start of.
    pub fn numbering(&self) -> Numbering {
        if self.counted.bytes == self.offset {
            Numbering::InFile(self.counted.lines + 1)
        } else {
            Numbering::Unknown
        }
    }

    /// Whether a file with these first bytes starts as this one does, for as far as both are known.
    pub fn starts_like(&self, first: &[u8]) -> bool {
        match first.get(..self.head.len()) {
            Some(head) => self.head.matches(head),
            None => first.iter().zip(self.head.first()).all(|(new, old)| new == old),
        }
    }

    /// After a restart, only a few bytes of it are known until the file is read again.
    pub fn tail(&self) -> &[u8] {
        self.tail.last()
    }

    pub fn follows(&self, bytes: &[u8]) -> bool {
        let start = bytes.len().checked_sub(self.tail.len());
        start.is_some_and(|start| self.tail.matches(&bytes[start..]))
    }

    pub fn encoding(&self, label: Label) -> &'static Encoding {
        encoding::of(self.head.first(), label)
    }

    /// False if the file has only been seen empty or with just a BOM, when any file would fit.
    pub fn knows_content(&self) -> bool {
        !encoding::is_blank(self.head.first())
    }

    /// Whether these bytes, read from here, are the file's first text.
    pub fn is_first_text(&self, bytes: &[u8]) -> bool {
        encoding::is_blank(self.tail()) && !encoding::is_blank(&[self.tail(), bytes].concat())
    }

    pub fn is_mid_line(&self, label: Label) -> bool {
        !encoding::is_line_start(self.encoding(label), self.offset, self.tail())
    }

    /// Whether the file still has what was read up to here.
    pub async fn is_in(&self, file: &impl OpenFile) -> io::Result<bool> {
        let has_tail = async {
            let start = self.offset - self.tail.len() as u64;
            io::Result::Ok(self.tail.matches(&file.read_at(start, self.tail.len()).await?))
        };
        if file.is_compressed() {
            // All that comes before the tail must be unpacked to reach it.
            return Ok(self.has_head(file).await? && has_tail.await?);
        }
        let (has_tail, has_head) = tokio::try_join!(biased; has_tail, self.has_head(file))?;
        Ok(has_tail && has_head)
    }

    pub async fn has_head(&self, file: &impl OpenFile) -> io::Result<bool> {
        Ok(self.head.matches(&file.read_at(0, self.head.len()).await?))
    }

    /// What comes next, or None if the file has been truncated. The tail is read again with the
    /// new bytes, so a truncation cannot slip in between.
    pub async fn peek(
        &mut self,
        file: &impl OpenFile,
        length: usize,
    ) -> io::Result<Option<Vec<u8>>> {
        let overlap = self.tail.len();
        let mut tail = file.read_at(self.offset - overlap as u64, overlap + length).await?;
        let next = tail.split_off(overlap.min(tail.len()));
        if !self.tail.matches(&tail) {
            return Ok(None);
        }
        let head = file.read_at(0, self.head.len()).await?;
        if !self.head.matches(&head) {
            return Ok(None);
        }
        self.head = Mark::Bytes(head);
        self.tail = Mark::Bytes(tail);
        Ok(Some(next))
    }

    /// Moves past bytes that [`Self::peek`] gave.
    pub fn advance(&mut self, bytes: &[u8], label: Label) {
        let (Mark::Bytes(head), Mark::Bytes(tail)) = (&mut self.head, &mut self.tail) else {
            unreachable!("peeking has read both marks");
        };
        let known = (head.len() as u64).saturating_sub(self.offset) as usize;
        head.extend(bytes.iter().skip(known).take(MARK_BYTES - head.len()));
        let end = self.offset + bytes.len() as u64;
        if self.counted.bytes == self.offset {
            let lines = encoding::count_lines(encoding::of(head, label), self.offset, tail, bytes);
            self.counted = Counted { bytes: end, lines: self.counted.lines + lines };
        }
        self.offset = end;
        tail.extend(&bytes[bytes.len().saturating_sub(MARK_BYTES)..]);
        tail.drain(..tail.len().saturating_sub(MARK_BYTES));
    }
}
