//! Finds the password in `rcon PASSWORD COMMAND`, as a packet has it and as clients take it.

use std::sync::LazyLock;

use regex::Regex;

use super::spans::{Span, text_before};
use super::{prose, regex, values};

/// GoldSrc puts a challenge before the quoted password, and SA-MP the word `login`.
static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?i-u:rcon)[ \t]+(?:(?<challenge>[0-9]+ ")|(?<login>login[ \t]+))?"#)
});
/// The end of a packet's four 0xFF bytes, as logs and dumps print them.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(?:[ÿ\u{fffd}]|\\xff|\\377|\\u00ff|\\ufffd|%[bf]f|%bf%bd|M-\^\?|\.{4})$")
});
/// A client that has been given its password already takes these straight after `rcon`.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:status|say|ensure|start|stop|restart|refresh|exec|quit|version|kick|clientkick|ban",
        r"|set[rs]|map|list|save|add_ace|add_principal)\s",
    ))
});
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:[\w.-]+:[0-9]+|[0-9]+(?:\.[0-9]+){3})[:,]?(?:\s|$)|^[(\[<]"));
static NEXT_WORD: LazyLock<Regex> = LazyLock::new(|| regex(r#"^[ \t]+["']?[A-Za-z_+]"#));

pub fn find(text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut done = 0;
    while let Some(lead_in) = LEAD_IN.captures_at(text, done) {
        let whole = lead_in.get_match();
        let has_challenge = lead_in.name("challenge").is_some();
        let start = whole.end() - usize::from(has_challenge);
        done = start;
        let before = text_before(text, whole.start(), 8);
        let rest = &text[start..];
        if HEADER.is_match(before) && !has_challenge {
            // In a packet, nothing but a blank ends the password.
            done += rest.find(char::is_whitespace).unwrap_or(rest.len());
            spans.push(start..done);
            continue;
        }
        let is_in_name =
            before.ends_with(|last: char| last.is_alphanumeric() || "_-".contains(last));
        let glimpse = values::glimpse(rest);
        let is_other_word =
            prose::goes_on(glimpse) || COMMAND.is_match(glimpse) || ADDRESS.is_match(glimpse);
        // Sentences write "RCON" or "Rcon", and the command is in lower case.
        let is_command = whole.as_str().starts_with("rcon") || prose::looks_random(glimpse, 6);
        if has_challenge || (is_command && !is_in_name && !is_other_word) {
            done += values::length(text, start, false);
            if has_challenge || lead_in.name("login").is_some() || NEXT_WORD.is_match(&text[done..])
            {
                spans.push(start..done);
            }
        }
    }
    spans
}
