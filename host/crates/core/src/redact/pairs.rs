//! Finds a secret by the name before it.
//!
//! A pair is a name, a separator, any wrappers such as `Some(`, and a value. Each part is read
//! without regard to the others, so every combination of them is found. Only a value without
//! quotes is in doubt, since prose and code also put words after "password".
//!
//! Each reason to pass over a pair is found within a fixed distance, and a value that is measured
//! is never read again. That keeps the time linear.

use std::sync::LazyLock;

use regex::Regex;

use super::names::Meaning;
use super::prose::looks_random;
use super::spans::{Span, text_before};
use super::values::QUOTES;
use super::{MASK, names, prose, regex, values};

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Text,
    /// A shell would run the word after `NAME=value`, so that word is no part of the value.
    Command,
}

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `=` with no blank after it, as in an environment or an address, or the end of an XML tag.
    Tight,
    /// ` = `, `=>` and the like, as in a config or in code.
    Assignment,
    Colon,
    /// A comparison, a call or a list. What follows without quotes is a variable.
    Code,
    /// Blanks alone, as in a command or a sentence.
    Blank,
    /// Words such as "is".
    Verb,
}

/// The first that matches is taken.
static SEPARATORS: LazyLock<Vec<(Regex, Separator)>> = LazyLock::new(|| {
    // The name is one field of a record, and its value is in a later one.
    let other_field = r#"["']?\w{1,20}["']?: ?["']?[\w.-]{0,20}["']?, ?"#;
    let value_field =
        format!(r#"(?:,\s{{0,40}}(?:{other_field}){{0,3}}?|\s{{1,40}})["']?(?i:val(?:ue)?)["']?"#);
    let assigned_field = format!(r"{value_field} ?=>?[ \t]*");
    let labelled_field = format!(r"{value_field} ?:[ \t]*");
    [
        (assigned_field.as_str(), Separator::Assignment),
        (labelled_field.as_str(), Separator::Colon),
        (r"[ \t]*[=!]==?[ \t]*|\(", Separator::Code),
        (r"[ \t]*(?:=>\s*|(?::=|->)[ \t]*|=[ \t]+)|[ \t]+=", Separator::Assignment),
        // A declaration with a type, and PHP's `serialize`.
        (r#": ?&?[A-Za-z]{1,12} = |;s:[0-9]+:"#, Separator::Assignment),
        (r"=|>", Separator::Tight),
        (r"[ \t]*:[ \t]*", Separator::Colon),
        (r",[ \t]*", Separator::Code),
        (r"[ \t]+(?:(?:is |was )?(?:set|changed) to|is|was):?[ \t]+", Separator::Verb),
        (r" for [\w@.'-]{1,40}: ", Separator::Verb),
        (r"[ \t]+", Separator::Blank),
    ]
    .map(|(shape, separator)| (regex(&format!(r#"^["'`]?\]?(?:{shape})"#)), separator))
    .into()
});

/// A string, or its mask, after constructors, the start of a list or a literal's prefix.
static WRAPPED_STRING: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"^((?:(?:(?:new )?[A-Za-z_][A-Za-z_:.]{0,40})?\(\s*|\[\s*|[A-Z][A-Za-z]{0,30} ?\{\s*[a-z_]{1,12}: |string\([0-9]+\) ){0,4}(?:[bruN@$]|r#)?)(?:["'`]|\[secret\])"#,
    )
});
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:Some\(|Optional\[|<!\[CDATA\[)"));
/// A function whose argument says where a secret is, and is not the secret.
static LOOKUP: LazyLock<Regex> =
    LazyLock::new(|| regex("(?i)get|env|read|require|input|prompt|fetch|find|load|param|header"));
/// What stands where there is no secret to show.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"^(?:(?i:null|nil|none|undefined|true|false|yes|no|<?redacted>?|<nil>)|\?|\*+|%s|\$\{\w+\}|\$[A-Z_]*(?:PASS|PWD|TOKEN|SECRET|KEY)[A-Z_]*|\{\}?|\[\]?)(?:[),;\]}"'.]*(?:\s|$)|["'),;&])"#,
    )
});
/// A type, a keyword, an index, SQL's `f(?)`, or a field that is itself named like a secret.
static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"^(?:(?:await|new|function|&?str|[Ss]tring|Option<\w+>)(?:[\s,;()\]]|$)|[A-Za-z_$][A-Za-z_.:]*\[["']|\w+\(\?[,)]|(?:[A-Za-z_$]+\.)+(?i:[a-z_]*(?:password|token|secret|key))(?:[\s,;)]|$)|(?:password|token|secret)(?:[\s,;)]|$))"#,
    )
});
/// A call, or a password with brackets in it.
static CALL: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^([A-Za-z_$][A-Za-z_.:]*)\((?:[)"']|[A-Za-z_.]+[,)])"#));
/// What comes before a variable's name in code, and never in a config.
static DECLARES: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?-u:\b)(?:local|const|let|var|mut|String)[ \t]+$|\$$"));
/// As in a `.netrc`.
static AFTER_LOGIN: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u:\b)(?:login|user) \S+ $"));
static LAST_WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"^\S+(?:;|[ \t]*(?:#|\r?\n|$))"));
/// The start of a message that says what is wrong with a secret, as in "Invalid token: expired".
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:(?i:expired|invalid|missing|malformed|revoked|rejected|refused|denied|required|empty",
        r"|incorrect|wrong|unauthori[sz]ed|forbidden|unknown|unset|mismatch|failed|timeout)",
        r#"[.,:;!]?(?:\s|$|["')\\])"#,
        r"|(?i:not|no|is|was|has|must|cannot|can't|could|does|too|bad|unable|unexpected|signature",
        r"|jwt|already|timed|permission|access|connection) [a-z]{2})",
    ))
});
/// A number of a model's tokens, or a record of such numbers.
static COUNT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^(?:["']?[~-]?[0-9][0-9.,/]{0,12}[kKM]?(?:[\s"';&)\]}\\%]|$)|\{)"#));
/// A call that takes a setting's name and then its value, up to the name.
static SETTER: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?i)(?:set|put|define|convar)[a-z_]*\( ?["']$"#));
/// The start of a list or of a call's arguments, up to the first string.
static LIST_START: LazyLock<Regex> = LazyLock::new(|| regex(r#"[(\[{]\s*["']$"#));
/// A string that could name a column.
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| regex(r#"^["'][a-z_]+["']"#));
static NEXT_ITEM: LazyLock<Regex> = LazyLock::new(|| regex(r#"^,\s{0,40}["']"#));
/// A record that has its value first and its name second.
static VALUE_THEN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i)value["']? ?[:=] ?("(?:[^"\\\n]|\\.)+"|'[^'\n]+'),?\s*["']?(?:key|name)["']? ?[:=] ?["']([\w.-]+)"#,
    )
});
/// What comes before a name that a command is about to give a value.
static SETS: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?:(?-u:\b)(?:(?i:set[rsx]?)|ENV)[ \t]+["']?|\+)$"#));
const CONSOLE_SECRETS: [&str; 6] = [
    "rcon_password",
    "sv_licensekey",
    "sv_tebexsecret",
    "steam_webapikey",
    "requirepass",
    "masterauth",
];

struct Pair<'a> {
    /// A little of what comes before the name.
    before: &'a str,
    name: &'a str,
    meaning: Meaning,
    separator: Separator,
    separator_text: &'a str,
    /// The start of the value.
    glimpse: &'a str,
    /// Where the value starts in the text.
    start: usize,
}

pub fn find(text: &str, reading: Reading) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut done = 0;
    let mut phrase_end = 0;
    while let Some(name) = names::next(text, done) {
        done = name.end;
        let name_is_quoted = text[name.end..].starts_with(QUOTES);
        let Some(pair) = secret_after(text, name) else { continue };
        let start = pair.start;
        done = start + values::length(text, start, name_is_quoted);
        spans.push(start..done);
        if done > start && pair.may_have_several_words(reading) {
            // Names are still looked for among these words, as a pair may start there.
            phrase_end = phrase_end.max(done);
            phrase_end +=
                values::later_words_length(&text[phrase_end..], names::is_passphrase(pair.name));
            spans.push(start..phrase_end);
        }
        let is_list = text_before(text, start, 16).trim_end().ends_with('[');
        while is_list && let Some(lead_in) = NEXT_ITEM.find(&text[done..]) {
            let start = done + lead_in.end() - 1;
            done = start + values::length(text, start, true);
            spans.push(start..done);
        }
    }
    for record in VALUE_THEN_NAME.captures_iter(text) {
        if names::holds_a_secret(&record[2]) {
            spans.extend(record.get(1).map(|value| value.range()));
        }
    }
    spans
}

/// The pair that starts with this name, if its value is a secret.
fn secret_after(text: &str, name: Span) -> Option<Pair<'_>> {
    let after = &text[name.end..];
    let before = text_before(text, name.start, 32);
    if before.ends_with('[') && text[name.start - 1..].starts_with(MASK) {
        return None;
    }
    let name_end = name.end;
    let name = &text[name];
    let meaning = names::meaning(name)?;
    let (separator_text, separator) = SEPARATORS
        .iter()
        .find_map(|(shape, separator)| Some((shape.find(after)?.as_str(), *separator)))?;
    let rest = values::glimpse(&after[separator_text.len()..]);
    let wrappers = match separator {
        Separator::Blank | Separator::Verb => "",
        _ => wrappers(rest),
    };
    let glimpse = &rest[wrappers.len()..];
    let start = name_end + separator_text.len() + wrappers.len();
    let pair = Pair { before, name, meaning, separator, separator_text, glimpse, start };
    (!LOOKUP.is_match(wrappers) && pair.has_secret()).then_some(pair)
}

fn wrappers(value: &str) -> &str {
    let around_string = WRAPPED_STRING.captures(value).and_then(|found| found.get(1));
    around_string.or_else(|| WRAPPER.find(value)).map_or("", |found| found.as_str())
}

impl Pair<'_> {
    fn has_secret(&self) -> bool {
        if self.is_something_else() {
            return false;
        }
        let unquoted = self.glimpse.strip_prefix(QUOTES);
        match (self.meaning, unquoted) {
            (Meaning::Key, _) => looks_random(unquoted.unwrap_or(self.glimpse), 16),
            (_, Some(_)) => self.has_quoted_secret(),
            (_, None) => !PLACEHOLDER.is_match(self.glimpse) && self.has_bare_secret(),
        }
    }

    fn is_something_else(&self) -> bool {
        let Self { before, name, separator, separator_text, glimpse, .. } = *self;
        let first_word = glimpse.split_whitespace().next().unwrap_or_default();
        // A parser's "Unexpected token '}'" is the diagnosis.
        let is_syntax = name == "token" && before.ends_with("expected ") && first_word.len() <= 12;
        // As in "/etc/passwd: No such file" and "GET /oauth/token 401".
        let is_path = before.ends_with('/')
            && matches!(separator, Separator::Blank | Separator::Verb | Separator::Colon)
            && separator_text.ends_with(' ');
        let is_folder = matches!(name, "PWD" | "OLDPWD") && glimpse.starts_with('/');
        let is_module = separator_text == ":" && glimpse.starts_with(':');
        // As in "usage: login <password> [host]".
        let is_not_a_tag =
            separator_text == ">" && (!before.ends_with('<') || glimpse.starts_with(['>', ']']));
        // The verb, or a test runner's result or count.
        let is_the_word_pass = name.eq_ignore_ascii_case("pass")
            && match separator {
                Separator::Blank | Separator::Verb => !SETS.is_match(before),
                Separator::Colon if glimpse.starts_with(QUOTES) => false,
                Separator::Colon => {
                    name == "PASS" || first_word.trim_end_matches(',').parse::<u8>().is_ok()
                }
                _ => false,
            };
        let is_count = name.to_ascii_lowercase().ends_with("tokens") && COUNT.is_match(glimpse);
        is_count
            || is_syntax
            || is_path
            || is_folder
            || is_module
            || is_not_a_tag
            || is_the_word_pass
    }

    fn has_quoted_secret(&self) -> bool {
        let is_listed = self.separator_text.contains(',');
        match self.separator {
            Separator::Code if is_listed => self.is_listed_with_value(),
            Separator::Code if self.separator_text.ends_with('(') => {
                self.meaning == Meaning::Secret && !LOOKUP.is_match(self.name)
            }
            _ => true,
        }
    }

    /// Whether the next string in a list is this name's value, and not merely the next column.
    fn is_listed_with_value(&self) -> bool {
        if self.name.starts_with('-') || SETTER.is_match(self.before) {
            return true;
        }
        if !self.before.ends_with(['"', '\'']) || !self.separator_text.starts_with(QUOTES) {
            return false;
        }
        let is_compound = self.name.contains(|part: char| !part.is_ascii_lowercase());
        let heads_a_pair =
            self.meaning == Meaning::Secret && is_compound && LIST_START.is_match(self.before);
        heads_a_pair || self.is_command() || !IDENTIFIER.is_match(self.glimpse)
    }

    fn has_bare_secret(&self) -> bool {
        match self.separator {
            Separator::Tight => true,
            Separator::Code => false,
            Separator::Assignment => !self.is_expression(),
            Separator::Colon => {
                // A class or a file is often followed by a message or a line number.
                let is_setting = self.meaning == Meaning::Secret
                    || (self.name.contains(['_', '-']) && !self.name.contains('.'));
                let is_message = self.separator_text.ends_with(' ')
                    && !self.separator_text.starts_with(QUOTES)
                    && COMPLAINT.is_match(self.glimpse);
                is_setting && !is_message && !self.is_expression()
            }
            Separator::Blank if self.is_command() => !prose::surely_goes_on(self.glimpse),
            // The console's answer when it is asked for a variable.
            Separator::Verb if self.is_command() && self.separator_text.starts_with('"') => true,
            Separator::Blank | Separator::Verb => {
                self.meaning == Meaning::Secret
                    && (looks_random(self.glimpse, 6) || self.is_setting_and_word())
            }
        }
    }

    fn is_expression(&self) -> bool {
        let is_call = CALL
            .captures(self.glimpse)
            .is_some_and(|call| names::is_function(&call[1]) || DECLARES.is_match(self.before));
        is_call || EXPRESSION.is_match(self.glimpse)
    }

    /// As in `db_pass hunter`, where only the name shows that this is no sentence.
    fn is_setting_and_word(&self) -> bool {
        let Self { before, name, separator, separator_text, glimpse, .. } = *self;
        let is_setting =
            (names::is_compound(name) || AFTER_LOGIN.is_match(before)) && !names::is_action(name);
        let gives_value = match separator {
            Separator::Verb if separator_text.starts_with(" for ") => LAST_WORD.is_match(glimpse),
            Separator::Verb => separator_text.contains(" to"),
            _ => is_setting && !separator_text.starts_with(QUOTES),
        };
        let is_word = !prose::goes_on(glimpse) && !glimpse.starts_with(['(', '[', '{', '<', '/']);
        let could_be_secret = names::is_password(name)
            || !prose::starts_with_plain_word(glimpse)
            || LAST_WORD.is_match(glimpse);
        gives_value && is_word && could_be_secret
    }

    /// Configs such as YAML and INI take a value to the end of its line, without quotes.
    fn may_have_several_words(&self, reading: Reading) -> bool {
        let is_passphrase = names::is_passphrase(self.name);
        let is_open = match self.separator {
            Separator::Assignment | Separator::Colon => {
                is_passphrase
                    || (names::is_password(self.name)
                        && prose::starts_with_plain_word(self.glimpse))
            }
            _ => is_passphrase && reading == Reading::Text,
        };
        is_open && !self.glimpse.starts_with(QUOTES)
    }

    fn is_command(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        CONSOLE_SECRETS.iter().any(|known| name.ends_with(known))
            || (name.starts_with('-') && self.meaning == Meaning::Secret)
            || SETS.is_match(self.before)
    }
}
