//! Where a value ends, given where it starts.

use std::sync::LazyLock;

use regex::Regex;

use super::spans::text_before;
use super::{MASK, regex};

pub const QUOTES: [char; 3] = ['"', '\'', '`'];
/// How far back the start of a string is looked for.
const STRING_BYTES: usize = 200;

/// What follows a quote that ends a string, as in `print("password: " .. password)`.
static AFTER_STRING: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:[),;\]}]{1,4}(?:\s|$)| ?\.\.| [+.%] |, )"));
static LINE_END: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:\s{0,2}$|\r?\n)"));
/// What shows that a `;`, `,` or `&` leads to the next field, and is no part of a password.
static NEXT_FIELD: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^.(?:[\s"'`{\[&]|$|[A-Za-z_][\w .-]{0,32}[=:])"#));

/// The length of the value at `start`, with its quotes. It is 0 if there is none, or if it is masked
/// already. The time taken is in proportion to that length.
///
/// After a name with quotes of its own, a quote can only open the value.
pub fn length(text: &str, start: usize, name_is_quoted: bool) -> usize {
    let value = &text[start..];
    let length = match value.chars().next() {
        Some(quote) if QUOTES.contains(&quote) => {
            let ends_string = !name_is_quoted
                && AFTER_STRING.is_match(&value[1..])
                && is_in_string(text_before(text, start, STRING_BYTES), quote);
            if ends_string { 0 } else { quoted_length(value, quote) }
        }
        _ => bare_length(value),
    };
    if &value[..length] == MASK { 0 } else { length }
}

/// Whether the last line of this text leaves a string open.
fn is_in_string(before: &str, quote: char) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    // As in "can't" and "Ann's", but not `f'text'`.
    let is_apostrophe = |at: usize| {
        let ending = line[at + 1..].split(' ').next().unwrap_or_default();
        line[..at].ends_with(char::is_alphabetic) && matches!(ending, "t" | "s")
    };
    line.match_indices(quote).filter(|&(at, _)| !is_apostrophe(at)).count() % 2 == 1
}

fn quoted_length(text: &str, quote: char) -> usize {
    let opening = if text.chars().take(3).eq([quote; 3]) { 3 } else { 1 };
    let inside = &text[opening..];
    if inside.starts_with(quote) || LINE_END.is_match(inside) {
        return 0;
    }
    let mut characters = text.char_indices().skip(opening).peekable();
    while let Some((at, character)) = characters.next() {
        if character == '\n' {
            return at;
        } else if character == '\\' {
            characters.next_if(|&(_, next)| next != '\n');
        } else if character == quote {
            // A quote that more of a word follows is inside the value, as in `'it''s'`.
            let goes_on = |&(_, next): &(usize, char)| next == quote || next.is_alphanumeric();
            if !characters.peek().is_some_and(goes_on) {
                return at + 1;
            }
        }
    }
    // The line was cut inside the value.
    text.len()
}

fn bare_length(text: &str) -> usize {
    let mut depth = 0_usize;
    for (at, character) in text.char_indices() {
        let after = &text[at + character.len_utf8()..];
        let is_inside_word = after.starts_with(char::is_alphanumeric);
        let ends = match character {
            '(' | '[' | '{' => {
                depth += 1;
                false
            }
            ')' | ']' | '}' if depth > 0 => {
                depth -= 1;
                false
            }
            ')' | ']' | '}' | '"' | '\'' | '`' => !is_inside_word,
            ';' | ',' | '&' => NEXT_FIELD.is_match(&text[at..]),
            '<' => after.starts_with('/'),
            _ => character.is_whitespace(),
        };
        if ends {
            return at;
        }
    }
    text.len()
}
