//! Where a value ends, given where it starts.

use std::sync::LazyLock;

use regex::Regex;

use super::spans::text_before;
use super::{MASK, names, prose, regex};

pub const QUOTES: [char; 3] = ['"', '\'', '`'];
/// How far back the start of a string is looked for.
const STRING_BYTES: usize = 200;

/// As much of a value as is needed to tell what it is.
const GLIMPSE_BYTES: usize = 96;

/// What follows a quote that ends a string, as in `print("password: " .. password)`.
static AFTER_STRING: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:[),;\]}]{1,4}(?:\s|$)| ?\.\.| [+.%] |, )"));
static LINE_END: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:\s{0,2}$|\r?\n)"));
/// A `;`, `,` or `&` that is no part of a password, or else one before what may be the next field.
static JOINT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^.(?:[\s"'`{\[&]|$|(?<field>[A-Za-z_][A-Za-z0-9_ .-]{0,32})[=:])"#));
/// How the fields start that stand beside a password. Any other may be the rest of that password.
static KNOWN_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?i-u:user|uid|login|name|email|host|server|addr|port|data|db|initial|schema|charset|ssl",
        r"|tls|encrypt|trust|integrated|persist|pool|connect|timeout|driver|provider|app|allow|max",
        r"|min|multiple|wait|default|endpoint|account|client|scope|grant|expires|path|domain|role",
        r"|type|id$)",
    ))
});
/// In an address, a password's own `&` would have been escaped.
static IN_QUERY: LazyLock<Regex> = LazyLock::new(|| regex(r"[?&][\w.\[\]-]+=$"));
/// One more word of a phrase: not a field's name, a flag, a comment, or anything in brackets.
static LATER_WORD: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^,?[ \t]+(?<word>\w(?:[^\s=:"'`,;()\[\]{}<]|'\w)*)(?<field>[ \t]?=|:)?"#)
});

pub fn glimpse(text: &str) -> &str {
    &text[..text.floor_char_boundary(GLIMPSE_BYTES)]
}

/// How far the words go on after the first of a passphrase. Those of a password stop where a
/// sentence seems to resume.
pub fn later_words_length(text: &str, is_passphrase: bool) -> usize {
    let mut length = 0;
    while let Some(next) = LATER_WORD.captures(&text[length..]) {
        let is_sentence = next[0].starts_with(',') || prose::goes_on(&next["word"]);
        if next.name("field").is_some() || (is_sentence && !is_passphrase) {
            break;
        }
        length += next[0].len();
    }
    length
}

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
        _ => bare_length(value, IN_QUERY.is_match(text_before(text, start, 64))),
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

fn bare_length(text: &str, is_in_query: bool) -> usize {
    let mut depth = 0_usize;
    for (at, character) in text.char_indices() {
        let after = &text[at + character.len_utf8()..];
        let is_inside_word =
            after.starts_with(|next: char| next.is_alphanumeric() || "!#$*@_~".contains(next));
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
            ';' | ',' | '&' => leads_to_next_field(&text[at..], is_in_query && character == '&'),
            '<' => after.starts_with('/'),
            _ => character.is_whitespace(),
        };
        if ends {
            return at;
        }
    }
    text.len()
}

fn leads_to_next_field(text: &str, takes_any_name: bool) -> bool {
    let Some(joint) = JOINT.captures(text) else { return false };
    joint.name("field").map(|field| field.as_str()).is_none_or(|field| {
        takes_any_name || KNOWN_FIELD.is_match(field) || names::meaning(field).is_some()
    })
}
