//! Reading text, and making it safe to show.

use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::{Captures, Regex};

use crate::time::{DAY, HOUR, MINUTE, Millis};

/// Ends text that was too long.
pub const CUT_MARK: &str = "…[cut]";
/// Begins text whose start was left out.
pub const CUT_START_MARK: &str = "[cut]…";

/// Turns UTF-16 with a BOM into UTF-8, and passes anything else through.
pub fn decoding<R: Read>(bytes: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn decode(bytes: &[u8]) -> io::Result<String> {
    io::read_to_string(decoding(bytes))
}

/// None if the text is over `limit` bytes.
pub fn read_up_to(bytes: impl Read, limit: u64) -> io::Result<Option<String>> {
    let mut text = Vec::new();
    // As bytes first, since the limit may fall inside a character.
    let length = decoding(bytes).take(limit + 1).read_to_end(&mut text)?;
    (length as u64 <= limit).then(|| io::read_to_string(&text[..])).transpose()
}

/// TOML keeps CRLF in a string of several lines, where it would reach commands and messages.
pub fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Whether it could move a terminal's cursor, start a line or reorder text.
pub fn is_risky(character: char) -> bool {
    (character.is_control() && character != '\t')
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(character, '\u{2066}'..='\u{2069}')
}

/// Escapes the risky characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_risky) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_risky(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

/// For what a person must judge. It escapes whatever takes no room or passes for a space, and
/// folds blank space that could push the rest out of sight.
pub fn with_nothing_hidden(text: &str) -> String {
    static HIDING: LazyLock<Regex> = LazyLock::new(|| {
        let lines = r"(?<lines>(?:\n[ \t]*){3,}\n)";
        let blanks = r"(?<blanks>[ \t]{20,}|(?: *\t){6,} *)";
        let unseen = r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800--[ \t\n]]";
        Regex::new(&[lines, blanks, unseen].join("|")).expect("a valid regex")
    });
    let shown = |found: &Captures| match (found.name("lines"), found.name("blanks")) {
        (Some(lines), _) => {
            format!(
                "\n<{}>\n",
                counted(lines.as_str().matches('\n').count() as u64 - 1, "blank line")
            )
        }
        (_, Some(blanks)) => format!("<{}>", counted(blanks.len() as u64, "blank")),
        _ => found[0].escape_default().to_string(),
    };
    HIDING.replace_all(text, shown).into()
}

/// Cuts text after `bytes`, and marks the cut.
pub fn clipped(text: impl Into<String>, bytes: usize) -> String {
    let text = text.into();
    if text.len() > bytes {
        [&text[..text.floor_char_boundary(bytes)], CUT_MARK].concat()
    } else {
        text
    }
}

/// "1 line", "2 lines".
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", indicatif::HumanCount(count))
}

/// "10m", "1h 30m".
pub fn length_of_time(millis: u64) -> String {
    humantime::format_duration(std::time::Duration::from_secs(millis / 1000)).to_string()
}

/// "55 seconds", "1 hour 20 minutes", "6 hours". It is rounded down, for people to read.
pub fn length_in_words(length: Millis) -> String {
    const UNITS: [(Millis, &str); 4] =
        [(DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (1000, "second")];
    let mut units = UNITS.into_iter().skip_while(|(size, _)| length < *size);
    let Some((size, unit)) = units.next() else { return "under a second".to_owned() };
    let whole = counted(length / size, unit);
    match units.next() {
        Some((smaller, unit)) if length < 3 * size && length % size >= smaller => {
            format!("{whole} {}", counted(length % size / smaller, unit))
        }
        _ => whole,
    }
}

/// Whether the text can name a pack, a rule, a target or a kind of action.
pub fn is_name(text: &str) -> bool {
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    (1..=64).contains(&text.len()) && text.chars().all(allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_direction_characters_are_escaped() {
        assert_eq!(
            printable("a\x1b[2J\r\n\u{9b}\u{202e}\té"),
            "a\\u{1b}[2J\\r\\n\\u{9b}\\u{202e}\té"
        );
    }

    #[test]
    fn a_length_has_a_second_unit_only_where_that_matters() {
        let lengths =
            [999, 1000, 55_900, 95_000, 5 * MINUTE + 9000, 80 * MINUTE, 363 * MINUTE, 2 * DAY];
        let words = [
            "under a second",
            "1 second",
            "55 seconds",
            "1 minute 35 seconds",
            "5 minutes",
            "1 hour 20 minutes",
            "6 hours",
            "2 days",
        ];
        assert_eq!(lengths.map(length_in_words), words);
    }

    #[test]
    fn a_cut_falls_between_characters() {
        assert_eq!(clipped("aé", 2), "a…[cut]");
        assert_eq!(clipped("aé", 3), "aé");
    }

    #[test]
    fn long_blanks_are_folded_and_invisible_characters_are_escaped() {
        for (text, shown) in [
            (format!("a{}b", " ".repeat(500)), "a<500 blanks>b"),
            (format!("a{}b", "\t".repeat(6)), "a<6 blanks>b"),
            (format!("a{}\n b", "\n ".repeat(50)), "a\n<50 blank lines>\n b"),
            ("a\u{200b}\u{a0}\u{3164}\u{e0041}\r".into(), r"a\u{200b}\u{a0}\u{3164}\u{e0041}\r"),
            ("é\n\n\n\t\ta        b".into(), "é\n\n\n\t\ta        b"),
        ] {
            assert_eq!(with_nothing_hidden(&text), shown);
        }
    }
}
