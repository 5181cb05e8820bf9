//! What a name says about its value, in any letter case and with any joints between its words.

use std::sync::LazyLock;

use regex::Regex;

use super::regex;
use super::spans::Span;

/// Every name of interest has one of these in it.
static HINT: LazyLock<Regex> =
    LazyLock::new(|| regex("(?i-u)pass|pw|secret|token|key|auth|credential|webhook"));

// These three read a name as `snake_case`.
const SECRET: &str = r"pass_?(?:wo?r?d|phrase|code)s?|pwd|(?:^|_)pw(?-u:\b)|secrets?|token|(?:api|licen[cs]e|private|access|secret|account|encryption|signing)_?key|masterauth|pass(?-u:\b)";
static HAS_SECRET: LazyLock<Regex> = LazyLock::new(|| regex(&format!("{SECRET}|_pass_")));
static ENDS_IN_SECRET: LazyLock<Regex> = LazyLock::new(|| regex(&format!("(?:{SECRET})$")));
/// It is about a secret, or only spelled like one.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?:_(?:count|len|length|size|limit|file|path|dir|type|name|ttl|timeout|expiry|expires|at|in",
        r"|required|enabled|policy|error|exception|authentication|failed|attempts)",
        r"|tokeni[sz]e[a-z]*|secretar[a-z]+|passwordless",
        r"|(?:by|com|sur|tres|over|under|render|first|second|last|multi|proxy|fastcgi|uwsgi)_?pass)$",
    ))
});

static PASSWORD: LazyLock<Regex> = LazyLock::new(|| regex(r"pass|pw|secret$"));
/// It names something done to a secret, or several secrets, as `getToken` and `user_tokens` do.
static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(?:get|set|check|verify|validate|hash|reset|change|update|forgot)_|[^s]s$")
});
/// A function's name starts with a verb, or is that of a conversion.
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^[_$]*(?:(?:get|set|read|load|fetch|find|require|input|prompt|ask|check|verify|validate",
        r"|compare|hash|encrypt|decrypt|encode|decode|parse|generate|create|make|build|new|random",
        r"|refresh|reset|change|update|forgot|request|resolve|lookup|extract|sign|trim|strip|format",
        r"|to|from|is|has|env|os|str|string|bytes|json|bcrypt|crypto|jwt|base|md|sha|uuid|await|self",
        r"|this|config|getenv|getpass|tostring|tonumber|password|some)(?:[_:0-9]|$))",
    ))
});

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    /// It ends in a word for a secret, as `DB_PASS` does.
    Secret,
    /// It has such a word earlier, as `TOKEN_PROD` does, but so does the class `TokenCache`.
    MentionsSecret,
    /// It may be a credential, as `stripe_key` is, or not, as `menu_key` is.
    Key,
}

/// The next name at or after `from` that may have a [`Meaning`].
pub fn next(text: &str, from: usize) -> Option<Span> {
    let hint = HINT.find_at(text, from)?;
    let is_part = |character: char| character.is_ascii_alphanumeric() || "_.-".contains(character);
    let start = from + text[from..hint.start()].trim_end_matches(is_part).len();
    let end = text.len() - text[hint.end()..].trim_start_matches(is_part).len();
    Some(start..end)
}

pub fn holds_a_secret(name: &str) -> bool {
    meaning(name) == Some(Meaning::Secret)
}

/// People choose these, so unlike a token, one may be a plain word or several.
pub fn is_password(name: &str) -> bool {
    PASSWORD.is_match(&snake_case(name))
}

pub fn is_passphrase(name: &str) -> bool {
    name.to_ascii_lowercase().contains("phrase")
}

/// As `db_pass`, `dbPass` and `PGPASSWORD` are. No sentence has such a word by chance.
pub fn is_compound(name: &str) -> bool {
    snake_case(name).trim_matches('_').contains('_')
        || (name.len() > 8 && name.ends_with("PASSWORD"))
}

pub fn is_action(name: &str) -> bool {
    ACTION.is_match(&snake_case(name))
}

/// In a path such as `vault.getSecret`, any part may show it.
pub fn is_function(name: &str) -> bool {
    name.split(['.', ':']).any(|part| FUNCTION.is_match(&snake_case(part)))
}

pub fn meaning(name: &str) -> Option<Meaning> {
    let words = snake_case(name);
    let words = words.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_');
    if name.ends_with('.') || HARMLESS.is_match(words) {
        None
    } else if ENDS_IN_SECRET.is_match(words) {
        Some(Meaning::Secret)
    } else if HAS_SECRET.is_match(words) {
        Some(Meaning::MentionsSecret)
    } else {
        let endings = ["_key", "auth", "credential", "credentials", "webhook"];
        endings.iter().any(|ending| words.ends_with(ending)).then_some(Meaning::Key)
    }
}

fn snake_case(name: &str) -> String {
    let mut words = String::with_capacity(name.len());
    let mut previous = '_';
    for character in name.chars() {
        if character.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            words.push('_');
        }
        words.push(if ".-".contains(character) { '_' } else { character.to_ascii_lowercase() });
        previous = character;
    }
    words
}
