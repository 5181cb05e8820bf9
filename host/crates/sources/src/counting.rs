//! Counts the lines that a file had before reading began, so that later ones get their numbers.
//!
//! It counts for a moment at a time, and the log is followed in between. So a huge log or a slow
//! link delays no line by much, and those that are read meanwhile have no number.

use std::io;

use picket_core::lines::{Label, READ_BYTES};
use picket_core::time::Millis;

use super::encoding;
use super::files::OpenFile;
use super::pace::Clock;
use super::position::Position;

/// Well short of the time for which a line that waits is still live.
const TURN: Millis = 500;

#[derive(Clone, Copy)]
pub struct Counter {
    /// With more than this to count, the file's lines get no numbers.
    limit: u64,
    /// It is even, so that no read ends inside a line's end in UTF-16.
    read_bytes: u64,
}

impl Counter {
    pub const LOCAL: Self = Self { limit: 1 << 30, read_bytes: 1 << 20 };
    pub const REMOTE: Self = Self { limit: 16 << 20, read_bytes: READ_BYTES as u64 };

    pub fn has_work(self, position: &Position) -> bool {
        (1..=self.limit).contains(&position.offset().saturating_sub(position.counted.bytes))
    }

    /// False if the file no longer has what was read.
    pub async fn take_turn(
        self,
        position: &mut Position,
        file: &impl OpenFile,
        label: Label,
        clock: &impl Clock,
    ) -> io::Result<bool> {
        let encoding = position.encoding(label);
        let started = clock().steady;
        let mut counted = position.counted;
        while counted.bytes < position.offset() {
            let length = self.read_bytes.min(position.offset() - counted.bytes);
            let bytes = file.read_at(counted.bytes, length as usize).await?;
            if bytes.len() as u64 != length {
                return Ok(false);
            }
            counted.lines += encoding::count_lines(encoding, counted.bytes, &[], &bytes);
            counted.bytes += length;
            // A compressed file would have to be unpacked from its start for each turn.
            if clock().steady - started >= TURN && !file.is_compressed() {
                break;
            }
        }
        let is_unchanged = position.is_in(file).await?;
        if is_unchanged {
            position.counted = counted;
        }
        Ok(is_unchanged)
    }
}
