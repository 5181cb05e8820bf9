//! Finds the lines of a text, and those that may hide something. This is all that plain text costs.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memchr3_iter};

use super::{Envelope, Format, docker};
use crate::lines::MAX_LINE_BYTES;

/// With nanoseconds and an offset, a CRI line's first tag is within this.
const CRI_PREFIX_BYTES: usize = 48;

/// Ends `level=` and `lvl=`.
static LEVEL_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new("l="));

/// It goes by each line alone, so the parts of a text can be outlined on different threads.
pub struct Outline {
    /// Where each line starts, and then where the last ends.
    pub(super) starts: Vec<usize>,
    /// In order, the lines that have a sign of something hidden.
    pub(super) suspects: Vec<usize>,
}

impl Outline {
    /// Each line ends with `\n`.
    pub fn of(text: &str, format: Format) -> Self {
        let bytes = text.as_bytes();
        let mut outline =
            Self { starts: Vec::with_capacity(text.len() / 64 + 2), suspects: Vec::new() };
        let mut start = 0;
        outline.starts.push(start);
        for (line, end) in memchr_iter(b'\n', bytes).enumerate() {
            if end - start > MAX_LINE_BYTES || is_cri_part(&text[start..end]) {
                outline.suspects.push(line);
            }
            start = end + 1;
            outline.starts.push(start);
        }
        let signs = memchr3_iter(b'{', b'#', b'<', bytes).filter(|&at| is_sign(&bytes[at..]));
        outline.suspect_lines_at(signs, text, format);
        let is_level = |&at: &usize| bytes[..at].ends_with(b"leve") || bytes[..at].ends_with(b"lv");
        outline.suspect_lines_at(LEVEL_KEY.find_iter(bytes).filter(is_level), text, format);
        outline.suspects.sort();
        outline.suspects.dedup();
        outline
    }

    /// With that of the lines that follow.
    pub fn then(mut self, later: Self) -> Self {
        let offset = self.starts.pop().unwrap_or_default();
        let lines = self.starts.len();
        self.starts.extend(later.starts.iter().map(|start| offset + start));
        self.suspects.extend(later.suspects.iter().map(|line| lines + line));
        self
    }

    fn suspect_lines_at(
        &mut self,
        offsets: impl Iterator<Item = usize>,
        text: &str,
        format: Format,
    ) {
        let may_be_docker = format.named(0).is_none_or(|named| named == Envelope::Docker);
        let mut line = 0;
        for offset in offsets {
            while self.starts.get(line + 1).is_some_and(|&next| next <= offset) {
                line += 1;
            }
            let Some(&[start, next]) = self.starts.get(line..line + 2) else { return };
            if self.suspects.last() != Some(&line)
                && !(may_be_docker
                    && offset == start
                    && docker::is_verbatim(&text[start..next - 1]))
            {
                self.suspects.push(line);
            }
        }
    }
}

fn is_cri_part(line: &str) -> bool {
    let bytes = line.as_bytes();
    // The stamp is followed by the stream, and then by `P` for a part.
    bytes.get(10) == Some(&b'T')
        && memchr(b'P', &bytes[..bytes.len().min(CRI_PREFIX_BYTES)]).is_some()
        && docker::is_cri_part(line)
}

/// Whether these bytes start a JSON object, an escape of syslog's, or its priority.
fn is_sign(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [b'{', b'"' | b' ' | b'\\' | b'}', ..]
            | [b'#', b'0', b'1' | b'3', ..]
            | [b'<', b'0'..=b'9', ..]
    )
}
