//! A file's last lines, by which an edited copy of it is known.

use std::collections::{BTreeSet, HashSet};
use std::io;

use encoding_rs::Encoding;

use super::encoding;
use super::files::OpenFile;
use super::position::Position;

pub const RECENT_BYTES: usize = 256 << 10;
const RECENT_LINES: usize = 8192;
/// A checkpoint is written every second, so it holds few.
const SAVED_LINES: usize = 128;
const SAVED_BYTES: usize = 16 << 10;

/// A line's length and checksum.
pub type Fingerprint = u64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fingerprints {
    pub lines: Vec<Fingerprint>,
    /// They are all of the file's lines.
    pub is_whole: bool,
}

/// The bytes just before a position.
#[derive(Default)]
pub struct Recent(Vec<u8>);

/// None for a line with nothing in it, which shows nothing.
pub fn fingerprint(line: &[u8]) -> Option<Fingerprint> {
    let length = line.iter().rposition(|byte| !b"\r\n\0 \t".contains(byte))? + 1;
    let mut checksum = flate2::Crc::new();
    checksum.update(&line[..length]);
    Some((length as u64) << 32 | u64::from(checksum.sum()))
}

impl Fingerprints {
    /// Whether the file has most of these lines, which ended at `position` in the file they are from.
    pub async fn are_mostly_in(
        &self,
        file: &impl OpenFile,
        position: &Position,
    ) -> io::Result<bool> {
        let mut missing: HashSet<Fingerprint> = self.lines.iter().copied().collect();
        let distinct = missing.len();
        // They are near their old place, or near the start if the file's head was trimmed.
        let near = position.offset().saturating_sub(RECENT_BYTES as u64);
        for start in BTreeSet::from([0, near]) {
            let bytes = file.read_at(start, 2 * RECENT_BYTES).await?;
            let lines = encoding::lines(position.encoding(None), start, &bytes);
            for found in lines.filter_map(fingerprint) {
                missing.remove(&found);
            }
        }
        Ok(2 * missing.len() < distinct)
    }
}

impl Recent {
    pub async fn before(position: &Position, file: &impl OpenFile) -> io::Result<Self> {
        let length = position.offset().min(RECENT_BYTES as u64);
        let bytes = if file.is_compressed() || length == position.tail().len() as u64 {
            Vec::new()
        } else {
            file.read_at(position.offset() - length, length as usize).await?
        };
        let fits = bytes.len() as u64 == length && position.follows(&bytes);
        Ok(Self(if fits { bytes } else { position.tail().to_vec() }))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.0.len() + bytes.len() > 2 * RECENT_BYTES {
            self.0.drain(..self.0.len().saturating_sub(RECENT_BYTES));
        }
        self.0.extend(bytes);
    }

    pub fn all(&self, position: &Position, encoding: &'static Encoding) -> Fingerprints {
        fingerprints(last(&self.0, RECENT_BYTES), position.offset(), encoding, RECENT_LINES)
    }

    pub fn to_save(&self, position: &Position, encoding: &'static Encoding) -> Fingerprints {
        fingerprints(last(&self.0, SAVED_BYTES), position.offset(), encoding, SAVED_LINES)
    }
}

/// Of the last `limit` lines in `bytes`, which end at `end`.
pub fn fingerprints(
    bytes: &[u8],
    end: u64,
    encoding: &'static Encoding,
    limit: usize,
) -> Fingerprints {
    let start = end.saturating_sub(bytes.len() as u64);
    // The first line is only part of one, unless it is the file's first.
    let lines: Vec<_> = encoding::lines(encoding, start, bytes).skip((start > 0).into()).collect();
    Fingerprints {
        lines: last(&lines, limit).iter().filter_map(|line| fingerprint(line)).collect(),
        is_whole: start == 0 && lines.len() <= limit,
    }
}

fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}
