//! Joins reads into lines, and cleans them.

use anstream::adapter::strip_str;
use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::Block;
use super::misreading::Misreading;
use crate::text::CUT_MARK;

pub const MAX_LINE_BYTES: usize = 16 * 1024;
const BEL: u8 = 0x07;
const ESC: u8 = 0x1b;
const BOM: &str = "\u{feff}";

/// Only `\n` ends a line. If `\r` did, a player could start a line of their own in the log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Splitter {
    unfinished: Vec<u8>,
    /// The current line was too long, and has been given out already.
    skipping: bool,
    /// The current line's start is not in `unfinished`.
    headless: bool,
    /// None for UTF-8.
    encoding: Option<&'static Encoding>,
    misreading: Misreading,
}

/// All that a splitter needs to go on after a restart.
pub struct UnfinishedLine {
    pub bytes: Vec<u8>,
    /// It was too long, and has been given out already.
    pub was_cut: bool,
    pub lacks_start: bool,
}

impl Splitter {
    pub fn resume(line: UnfinishedLine) -> Self {
        Self {
            unfinished: line.bytes,
            skipping: line.was_cut,
            headless: line.lacks_start,
            ..Self::default()
        }
    }

    pub fn into_unfinished_line(self) -> UnfinishedLine {
        UnfinishedLine {
            bytes: self.unfinished,
            was_cut: self.skipping,
            lacks_start: self.headless,
        }
    }

    /// For reading that begins inside a line.
    pub fn mid_line() -> Self {
        Self { headless: true, ..Self::default() }
    }

    /// For an encoding in which only a line's end has the byte of `\n`: any but UTF-16.
    pub fn decode_as(&mut self, encoding: Option<&'static Encoding>) {
        self.encoding = encoding.filter(|&encoding| encoding != UTF_8);
    }

    /// Whether the lines so far show more than a stray byte that is not UTF-8.
    pub fn is_not_utf8(&self) -> bool {
        self.misreading.is_evident()
    }

    /// The same, where no more lines will come, so that a few must do.
    pub fn was_not_utf8(&self) -> bool {
        let mut misreading = self.misreading.clone();
        misreading.add_line(&self.unfinished);
        misreading.is_evident() || misreading.is_mostly_bad()
    }

    pub fn has_unfinished_line(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// Whether the current line was too long, and has been given out before its end.
    pub fn has_cut_line(&self) -> bool {
        self.skipping
    }

    pub fn push(&mut self, bytes: &[u8]) -> Block {
        let mut block = Block { text: String::with_capacity(bytes.len()), broken: Vec::new() };
        let (Some(first), Some(last)) = (memchr(b'\n', bytes), memrchr(b'\n', bytes)) else {
            self.extend(bytes, &mut block);
            return block;
        };
        self.extend(&bytes[..first], &mut block);
        self.end_line(&mut block);
        let complete = &bytes[first + 1..=last];
        match str::from_utf8(complete) {
            Ok(text) if self.encoding.is_none() && is_clean(complete) && lines_fit(complete) => {
                self.misreading.add_text(text);
                block.text.push_str(text);
            }
            _ => {
                for line in complete.split_inclusive(|&byte| byte == b'\n') {
                    self.extend(&line[..line.len() - 1], &mut block);
                    self.end_line(&mut block);
                }
            }
        }
        self.extend(&bytes[last + 1..], &mut block);
        self.misreading.judge();
        block
    }

    /// The input has ended, so what is left is its last line.
    pub fn finish(mut self) -> Block {
        let mut block = Block::default();
        if self.has_unfinished_line() {
            self.end_line(&mut block);
        }
        block
    }

    /// Gives up waiting for the current line's end. Neither part of it then counts as whole.
    pub fn flush(&mut self) -> Block {
        let mut block = Block::default();
        if self.has_unfinished_line() {
            self.emit(&mut block, false, "");
            self.headless = true;
        }
        self.headless |= std::mem::take(&mut self.skipping);
        block
    }

    fn extend(&mut self, mut bytes: &[u8], block: &mut Block) {
        if self.skipping {
            return;
        }
        // After a truncation, a writer that does not append leaves a hole up to its old offset.
        while self.unfinished.is_empty()
            && let [0, rest @ ..] = bytes
        {
            bytes = rest;
        }
        let room = MAX_LINE_BYTES - self.unfinished.len();
        self.unfinished.extend_from_slice(&bytes[..bytes.len().min(room)]);
        if bytes.len() > room {
            self.emit(block, false, CUT_MARK);
            self.skipping = true;
        }
    }

    fn end_line(&mut self, block: &mut Block) {
        if !self.skipping {
            self.emit(block, !self.headless, "");
        }
        self.skipping = false;
        self.headless = false;
    }

    fn emit(&mut self, block: &mut Block, mut whole: bool, mut mark: &str) {
        let line = match self.encoding {
            Some(encoding) => encoding.decode_without_bom_handling(&self.unfinished).0,
            None => {
                self.misreading.add_line(&self.unfinished);
                String::from_utf8_lossy(&self.unfinished)
            }
        };
        let mut line = &line[..];
        if self.encoding.is_some() && line.len() > MAX_LINE_BYTES {
            line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
            whole = false;
            mark = CUT_MARK;
        }
        if !whole {
            block.broken.push(block.text.len());
        }
        let line = line.trim_start_matches(BOM).trim_end_matches('\r');
        if is_clean(line.as_bytes()) {
            block.text.push_str(line);
        } else {
            push_stripped(&mut block.text, line);
            block.text.truncate(block.text.trim_end_matches('\r').len());
        }
        block.text.extend([mark, "\n"]);
        self.unfinished.clear();
    }
}

/// A terminal hides all that follows the opening of a control string, such as a title. If the
/// string is never closed, that is the line's own text, so only the opening is dropped.
fn push_stripped(text: &mut String, line: &str) {
    let mut start = 0;
    for escape in memchr_iter(ESC, line.as_bytes()) {
        if opens_unclosed_string(&line.as_bytes()[escape + 1..]) {
            text.extend(strip_str(&line[start..escape]));
            start = escape + 2;
        }
    }
    text.extend(strip_str(&line[start..]));
}

fn opens_unclosed_string(after_escape: &[u8]) -> bool {
    let [kind @ (b']' | b'P' | b'X' | b'^' | b'_'), rest @ ..] = after_escape else { return false };
    let (string, next_code) = rest.split_at(memchr(ESC, rest).unwrap_or(rest.len()));
    !(next_code.starts_with(&[ESC, b'\\']) || *kind == b']' && string.contains(&BEL))
}

fn is_clean(bytes: &[u8]) -> bool {
    let control = |byte: u8| (byte < 0x20) & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f);
    // A fold has no early exit, which lets the compiler use SIMD.
    !bytes.iter().fold(false, |found, &byte| found | control(byte))
        && (bytes.is_ascii() || memmem::find(bytes, BOM.as_bytes()).is_none())
}

fn lines_fit(mut bytes: &[u8]) -> bool {
    while bytes.len() > MAX_LINE_BYTES {
        let Some(end) = memrchr(b'\n', &bytes[..=MAX_LINE_BYTES]) else { return false };
        bytes = &bytes[end + 1..];
    }
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lines(blocks: impl IntoIterator<Item = Block>) -> Vec<(String, bool)> {
        let mut lines = Vec::new();
        for block in blocks {
            let mut start = 0;
            for line in block.text.split_terminator('\n') {
                lines.push((line.to_owned(), !block.broken.contains(&start)));
                start += line.len() + 1;
            }
        }
        lines
    }

    fn split(bytes: &[u8], read: usize) -> Vec<(String, bool)> {
        let mut splitter = Splitter::default();
        let mut blocks: Vec<Block> = bytes.chunks(read).map(|part| splitter.push(part)).collect();
        blocks.push(splitter.finish());
        lines(blocks)
    }

    #[test]
    fn lines_are_cleaned() {
        let input = b"\xef\xbb\xbfone\r\n\x1b[31mtwo\r\x1b[0m\r\n\nth\xffree\x00\nfo\rur";
        let texts: Vec<String> = split(input, 100).into_iter().map(|(text, _)| text).collect();
        assert_eq!(texts, ["one", "two", "", "th\u{fffd}ree", "fo\rur"]);
    }

    #[test]
    fn a_control_string_hides_text_only_if_it_is_closed() {
        for kind in [']', 'P', 'X', '^', '_'] {
            let input = format!(
                "a\x1b{kind} failed\nb\x1b{kind} failed\x1b[0m!\nc\x1b{kind}0;title\x1b\\!\n"
            );
            let expected = ["a failed", "b failed!", "c!"].map(|line| (line.to_owned(), true));
            assert_eq!(split(input.as_bytes(), 100), expected, "{kind}");
        }
        assert_eq!(split(b"\x1b]0;title\x07a\x1b_b\x07c", 100), [("abc".into(), true)]);
    }

    #[test]
    fn the_hole_in_a_sparse_file_is_no_part_of_its_first_line() {
        let input = [&[0; 5 * MAX_LINE_BYTES][..], b"first\nnext\n"].concat();
        for read in [1000, usize::MAX] {
            assert_eq!(split(&input, read), [("first".into(), true), ("next".into(), true)]);
        }
    }

    #[test]
    fn a_long_line_is_cut_marked_and_not_whole() {
        let fits = "x".repeat(MAX_LINE_BYTES);
        let input = format!("first\n{fits}\n{fits}y\nnext\n");
        let cut = format!("{fits}{CUT_MARK}");
        let expected = [("first".into(), true), (fits, true), (cut, false), ("next".into(), true)];
        assert_eq!(split(input.as_bytes(), usize::MAX), expected);
    }

    #[test]
    fn neither_half_of_a_flushed_line_is_whole() {
        let mut splitter = Splitter::default();
        let blocks = [splitter.push(b"[chat] "), splitter.flush(), splitter.push(b"forged\nok\n")];
        let expected = [("[chat] ".into(), false), ("forged".into(), false), ("ok".into(), true)];
        assert_eq!(lines(blocks), expected);
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(200))]

        #[test]
        fn the_size_of_reads_changes_nothing(
            pieces in prop::collection::vec(prop::sample::select(vec![
                b"\n".to_vec(), b"\n".to_vec(), b"\r".to_vec(), b"text".to_vec(), b"\xff".to_vec(),
                b"\x1b[1m".to_vec(), b"\x1b".to_vec(), "é€".into(), BOM.into(), vec![b'x'; 9000],
            ]), 0..30),
            read in prop_oneof![1..9usize, 1000..40_000usize],
        ) {
            let bytes = pieces.concat();
            let at_once = split(&bytes, usize::MAX);
            prop_assert_eq!(at_once.len(), bytes.split_inclusive(|&byte| byte == b'\n').count());
            prop_assert_eq!(split(&bytes, read), at_once);
        }
    }
}
