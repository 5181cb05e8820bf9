//! Tells a log that is not UTF-8 from one with a stray byte. It never guesses what it is instead.

/// Counting starts again after this many bytes, so that stray bytes do not add up over the months.
const WINDOW_BYTES: usize = 128 << 10;
const ENOUGH_LINES: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Misreading {
    bytes: usize,
    /// Lines that are not UTF-8, and how many places in them show it.
    bad_lines: usize,
    bad_places: usize,
    bad_line_bytes: usize,
    /// Lines with UTF-8 that is more than ASCII, which another encoding hardly ever gives.
    good_lines: usize,
    is_evident: bool,
}

impl Misreading {
    /// Whole lines that are UTF-8, with no NUL.
    pub fn add_text(&mut self, text: &str) {
        self.bytes += text.len();
        if !text.is_ascii() {
            self.good_lines += text.split('\n').filter(|line| !line.is_ascii()).count();
        }
    }

    pub fn add_line(&mut self, line: &[u8]) {
        self.bytes += line.len();
        // In UTF-16, every ASCII character has a NUL beside it.
        let nuls = memchr::memchr_iter(0, line).count();
        let mut places = if nuls >= 2 && 4 * nuls >= line.len() { nuls } else { 0 };
        if str::from_utf8(line).is_err() {
            places += line.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
        }
        if places > 0 {
            self.bad_lines += 1;
            self.bad_places += places;
            self.bad_line_bytes += line.len();
        } else if !line.is_ascii() {
            self.good_lines += 1;
        }
    }

    pub fn judge(&mut self) {
        self.is_evident |= self.bad_lines >= ENOUGH_LINES && self.bad_lines > self.good_lines;
        if self.bytes >= WINDOW_BYTES {
            *self = Self { is_evident: self.is_evident, ..Self::default() };
        }
    }

    pub fn is_evident(&self) -> bool {
        self.is_evident
    }

    /// Whether most of a short text is not UTF-8.
    pub fn is_mostly_bad(&self) -> bool {
        self.bad_places >= 2 && self.good_lines == 0 && 2 * self.bad_line_bytes > self.bytes
    }
}

#[cfg(test)]
mod tests {
    use crate::lines::Splitter;

    #[test]
    fn a_stray_byte_is_no_other_encoding() {
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        let ascii = b"an ordinary line\n".repeat(20);
        for (bytes, is_not_utf8) in [
            (b"one \xff\n".to_vec(), false),
            ([&ascii[..], b"\xff\xfe\xfd\n"].concat(), false),
            (["né\n".repeat(9).as_bytes(), &b"cut \xc3\n".repeat(5)].concat(), false),
            ([&[0; 500][..], &ascii].concat(), false),
            ([&ascii[..], b"caf\xe9\n"].concat().repeat(3), true),
            (b"\xce\xf8\xe8\xe1\xea\xe0\n".to_vec(), true),
            (utf16("one line"), true),
            (utf16(&"line\r\n".repeat(100)), true),
        ] {
            let mut splitter = Splitter::default();
            splitter.push(&bytes);
            assert_eq!(splitter.was_not_utf8(), is_not_utf8, "{}", bytes.escape_ascii());
        }
    }
}
