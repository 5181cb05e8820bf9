//! Tells the words of a sentence from a value, where only a blank stands before either.
//!
//! Any word could be a password, so only those listed here are taken for prose.

use std::sync::LazyLock;

use regex::Regex;

use super::regex;

const GRAMMAR: &str = "to is in on of or as at by if it and are was has for not the a an with from \
    must can cannot could does should will may first before after when but convar variable option \
    flag value set unset missing required empty invalid wrong incorrect expired expiry failed changed";
/// What logs and code say about a secret, or about the thing that is named like one.
const TOPICS: &str = "be been were have had did do no so that this which while then than into via \
    using without because instead only also again already still now too here once since until would \
    can't isn't wasn't doesn't didn't won't hasn't couldn't needs requires contains matches returns \
    exists expires seems looks appears takes took found given provided supplied specified defined \
    undefined configured accepted rejected refused denied revoked ignored saved stored updated \
    created deleted removed added generated loaded received sent used called returned started \
    stopped enabled disabled verified detected requested refreshed renewed rotated succeeded timed \
    closed lost connected listening running ok ready successful successfully error errors failure \
    mismatch timeout check change reset update request response lookup validation verification \
    authentication auth login length field column parameter argument setting header cookie file \
    key hash format type grant endpoint plugin policy prompt resource command commands connection \
    client server port address password reply support access string text varchar char int end else \
    environment env pair";

static STRICT: LazyLock<Regex> = LazyLock::new(|| starting_with(GRAMMAR));
static BROAD: LazyLock<Regex> = LazyLock::new(|| starting_with(&format!("{GRAMMAR} {TOPICS}")));
static PLAIN_WORD: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^[A-Za-z][a-z]{0,14}[.,:;!?"')]{0,2}(?:\s|$)"#));

fn starting_with(words: &str) -> Regex {
    let words = words.replace(' ', "|");
    regex(&format!(r#"^(?:(?i-u:{words})[.,:;!?"')]{{0,4}}|[-=#|>]+)(?:\s|$)|^--?[a-z]"#))
}

/// For the place where a command takes its secret, as in "set rcon_password to use this command".
pub fn surely_goes_on(text: &str) -> bool {
    STRICT.is_match(text)
}

/// For a place where a secret may or may not stand, as in "db_pass lookup failed".
pub fn goes_on(text: &str) -> bool {
    BROAD.is_match(text)
}

/// It is spelled as the words of a sentence are, which no generated secret is.
pub fn starts_with_plain_word(text: &str) -> bool {
    PLAIN_WORD.is_match(text)
}

/// Its first word has letters and digits, which no word of a sentence has.
pub fn looks_random(text: &str, least_bytes: usize) -> bool {
    let ends_word =
        |character: char| character.is_whitespace() || "\"'`,;:|()[]{}".contains(character);
    let word = text.split(ends_word).next().unwrap_or_default();
    word.len() >= least_bytes
        && !word.starts_with(['/', '.', '@'])
        && !word.starts_with("0x")
        && word.contains(|character: char| character.is_ascii_digit())
        && word.contains(|character: char| character.is_ascii_alphabetic())
}
