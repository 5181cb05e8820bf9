//! A place in a file, with enough of its content to know the file again.

use std::io;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::encoding::{self, Label};
use super::files::{FileId, OpenFile};
use crate::clock::Millis;

const MARK_BYTES: usize = 256;

/// A file's id and size are not enough: ids are reused, and a truncated file can grow back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub file: Option<FileId>,
    offset: u64,
    /// The file's first bytes.
    head: Vec<u8>,
    /// The bytes just before `offset`.
    tail: Vec<u8>,
    /// Whatever was last changed before this time, on the files' own clock, has been read. It
    /// finds the later files when this one cannot be found.
    #[serde(default)]
    pub unread_from: Option<Millis>,
}

impl Position {
    pub async fn start_of(file: &impl OpenFile) -> io::Result<Self> {
        Ok(Self { file: file.id(), head: file.read_at(0, MARK_BYTES).await?, ..Self::default() })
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
        Ok(Self { file: file.id(), offset, head, tail, unread_from: None })
    }

    /// The same place in a file that has the same content.
    pub fn in_file(&self, file: &impl OpenFile) -> Self {
        Self { file: file.id(), ..self.clone() }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn tail(&self) -> &[u8] {
        &self.tail
    }

    pub fn encoding(&self, label: Label) -> &'static Encoding {
        encoding::of(&self.head, label)
    }

    /// False if the file has only been seen empty or with just a BOM, when any file would fit.
    pub fn knows_content(&self) -> bool {
        !encoding::is_blank(&self.head)
    }

    /// Whether these bytes, read from here, are the file's first text.
    pub fn is_first_text(&self, bytes: &[u8]) -> bool {
        encoding::is_blank(&self.tail) && !encoding::is_blank(&[&self.tail, bytes].concat())
    }

    pub fn is_mid_line(&self, label: Label) -> bool {
        !encoding::is_line_start(self.encoding(label), self.offset, &self.tail)
    }

    /// Whether the file still has what was read up to here.
    pub async fn is_in(&self, file: &impl OpenFile) -> io::Result<bool> {
        let has_tail = async {
            let start = self.offset - self.tail.len() as u64;
            io::Result::Ok(file.read_at(start, self.tail.len()).await? == self.tail)
        };
        if file.is_compressed() {
            // All that comes before the tail must be unpacked to reach it.
            return Ok(self.has_head(file).await? && has_tail.await?);
        }
        Ok(tokio::try_join!(biased; has_tail, self.has_head(file))? == (true, true))
    }

    pub async fn has_head(&self, file: &impl OpenFile) -> io::Result<bool> {
        Ok(file.read_at(0, self.head.len()).await? == self.head)
    }

    /// What comes next, or None if the file has been truncated. The tail is read again with the
    /// new bytes, so a truncation cannot slip in between.
    pub async fn peek(&self, file: &impl OpenFile, length: usize) -> io::Result<Option<Vec<u8>>> {
        let overlap = self.tail.len();
        let mut bytes = file.read_at(self.offset - overlap as u64, overlap + length).await?;
        let intact = bytes.starts_with(&self.tail) && self.has_head(file).await?;
        Ok(intact.then(|| bytes.split_off(overlap)))
    }

    pub fn advance(&mut self, bytes: &[u8]) {
        let known = (self.head.len() as u64).saturating_sub(self.offset) as usize;
        self.head.extend(bytes.iter().skip(known).take(MARK_BYTES - self.head.len()));
        self.offset += bytes.len() as u64;
        self.tail.extend(&bytes[bytes.len().saturating_sub(MARK_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(MARK_BYTES));
    }
}
