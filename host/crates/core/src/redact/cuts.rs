//! Drops the text beside a cut, which may be part of a secret.
//!
//! It goes whether or not it matches one. Otherwise, whoever can write a line and read it back
//! could guess a secret letter by letter.

use crate::text::{CUT_MARK, CUT_START_MARK};

/// Lengths are rounded up to this, so that the amount dropped does not reveal a secret's length.
const BYTES_STEP: usize = 256;

/// How far from a cut a secret can stretch, within its line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Margin {
    blanks: usize,
    bytes: usize,
}

impl Margin {
    pub fn for_secrets<'a>(secrets: impl Iterator<Item = &'a str>) -> Self {
        secrets.flat_map(str::lines).fold(Self::default(), |most, line| Self {
            blanks: most.blanks.max(line.matches(char::is_whitespace).count()),
            // Escapes can double it.
            bytes: most.bytes.max((2 * line.len()).next_multiple_of(BYTES_STEP)),
        })
    }

    pub fn widest(self, other: Self) -> Self {
        Self { blanks: self.blanks.max(other.blanks), bytes: self.bytes.max(other.bytes) }
    }

    pub fn dropped_from(self, text: String) -> String {
        if self.bytes == 0 || !(text.contains(CUT_MARK) || text.contains(CUT_START_MARK)) {
            return text;
        }
        let mut ends: Vec<String> = text.split(CUT_MARK).map(str::to_owned).collect();
        for part in ends.iter_mut().rev().skip(1) {
            self.drop_end(part);
        }
        let mut starts: Vec<String> =
            ends.join(CUT_MARK).split(CUT_START_MARK).map(str::to_owned).collect();
        for part in starts.iter_mut().skip(1) {
            self.drop_start(part);
        }
        starts.join(CUT_START_MARK)
    }

    fn drop_end(self, part: &mut String) {
        let (length, filler) = self.measure(part.chars().rev());
        part.replace_range(part.len() - length.., filler);
    }

    fn drop_start(self, part: &mut String) {
        let (length, filler) = self.measure(part.chars());
        part.replace_range(..length, filler);
    }

    /// How many bytes go, and a space if that ends inside a word, so that the rest of the word
    /// stays when the text is redacted again.
    fn measure(self, from_the_cut: impl Iterator<Item = char>) -> (usize, &'static str) {
        let mut length = 0;
        let mut blanks = 0;
        for character in from_the_cut {
            blanks += usize::from(character.is_whitespace());
            if character == '\n' || blanks > self.blanks {
                break;
            } else if length >= self.bytes {
                return (length, " ");
            }
            length += character.len_utf8();
        }
        (length, "")
    }
}

#[cfg(test)]
mod tests {
    use crate::redact::{Level, Redactor};

    #[test]
    fn a_right_guess_at_a_cut_looks_like_a_wrong_one() {
        let redactor = Redactor::new(["hunter2".into()]);
        for word in ["h", "hunte", "huntx", "nter2", "key=hunte", "hunter2"] {
            assert_eq!(
                redactor.redact(&format!("a {word}…[cut], b"), Level::ConfiguredOrCut),
                "a …[cut], b"
            );
            assert_eq!(
                redactor.redact(&format!("a: [cut]…{word} b"), Level::ConfiguredOrCut),
                "a: [cut]… b"
            );
        }
    }

    #[test]
    fn as_many_words_go_as_a_secret_has_but_never_another_line() {
        let redactor = Redactor::new(["correct horse battery".into()]);
        assert_eq!(
            redactor.redact("it is correct horse bat…[cut]", Level::ConfiguredOrCut),
            "it is …[cut]"
        );
        assert_eq!(
            redactor.redact("[cut]…rect horse battery is it", Level::ConfiguredOrCut),
            "[cut]… is it"
        );
        assert_eq!(redactor.redact("a b\ncor…[cut]\nc", Level::ConfiguredOrCut), "a b\n…[cut]\nc");
    }

    #[test]
    fn a_long_word_loses_only_its_end_and_only_once() {
        let redactor = Redactor::new(["hunter2".into()]);
        let once = redactor.redact(&format!("{}…[cut]", "é".repeat(200)), Level::ConfiguredOrCut);
        assert_eq!(once, format!("{} …[cut]", "é".repeat(72)));
        assert_eq!(redactor.redact(&once, Level::ConfiguredOrCut), once);
    }

    #[test]
    fn a_forged_cut_hides_nothing_of_a_command() {
        let redactor = Redactor::new(["hunter2".into()]);
        let line = "ls;reboot;…[cut]";
        assert_eq!(
            [redactor.redact(line, Level::Configured), redactor.redact(line, Level::Command)],
            [line; 2]
        );
    }
}
