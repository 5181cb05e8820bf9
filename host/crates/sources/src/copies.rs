//! Tells the old lines that are appended to a log from those that its program has just written.

use std::io;
use std::ops::Range;

use encoding_rs::Encoding;
use picket_core::lines::{ClockLag, Label, Splitter};
use picket_core::time::Millis;

use super::encoding;
use super::files::OpenFile;
use super::position::Position;
use super::repeats::Repeats;

/// How much of a file's start is read, to know a copy of the whole by.
const OPENING_BYTES: u64 = 32 << 10;

#[derive(Default)]
pub struct Copies {
    pub repeats: Repeats,
    pub clock: ClockLag,
}

impl Copies {
    /// Learns what the file held before reading began. `recent` is the bytes just before `position`.
    pub async fn recall(
        &mut self,
        file: &impl OpenFile,
        position: &Position,
        recent: &[u8],
        label: Label,
        now: Millis,
    ) -> io::Result<()> {
        let encoding = position.encoding(label);
        let modified = file.stamp().await?.millis();
        let start = position.offset() - recent.len() as u64;
        let mut recent = recent;
        self.repeats.start_file();
        if start > 0 {
            let opening = file.read_at(0, position.offset().min(OPENING_BYTES) as usize).await?;
            self.repeats.remember(&whole_lines(&opening, encoding));
            self.repeats.skip();
            let partial = encoding::lines(encoding, start, recent).next().unwrap_or(recent);
            recent = &recent[partial.len()..];
        }
        let text = whole_lines(recent, encoding);
        self.repeats.remember(&text);
        self.clock.note_earlier(&text, Some(modified), now);
        Ok(())
    }

    /// Of lines that have just arrived, the first stretch that is old.
    pub fn find(&self, text: &str, now: Millis) -> Option<Range<usize>> {
        let mut stretches = self.repeats.find(text);
        stretches.extend(self.clock.old_lines(text, now));
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.into_iter().reduce(|first, next| {
            if next.start <= first.end { first.start..first.end.max(next.end) } else { first }
        })
    }
}

/// `bytes` begin at the start of a line.
fn whole_lines(bytes: &[u8], encoding: &'static Encoding) -> String {
    let mut splitter = Splitter::default();
    splitter.decode_as(encoding::for_splitter(encoding));
    splitter.push(&encoding::narrowed(encoding, 0, &[], bytes)).text
}
