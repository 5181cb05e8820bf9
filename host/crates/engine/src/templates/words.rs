//! Tells the words that say what happened from those that may only name something.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::template::Token;
use super::tokens::is_space;

/// Ordinary English, as programs write it. Words with one of `ENDINGS` need no entry.
static VOCABULARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("vocabulary.txt").split_whitespace().collect());
const ENDINGS: [&str; 9] = ["ed", "ing", "tion", "sion", "ment", "able", "ible", "ure", "ity"];

/// What follows one of these says what went wrong, or in which program.
const BEFORE_MESSAGE: &str = "msg message error err exception fatal panic reason cause event log \
    text detail description level severity status script logger";
const BEFORE_NAME: &str = "user username player account customer name named id uid key token \
    session request order job host code";
const DATES: &str = "January February March April May June July August September October \
    November December Monday Tuesday Wednesday Thursday Friday Saturday Sunday";
const UNITS: &str = "b kb mb gb tb kib mib gib byte bytes ns us ms s sec secs second seconds min \
    minute minutes hour hours am pm";
const ERRNO_STEMS: &str = "ACCES ADDR AGAIN AI_ BAD BUSY CANCEL CONN DQUOT EXIST FAULT FBIG HOST \
    INTR INVAL ISDIR LOOP MFILE MSG NAME NET NFILE NOBUF NODEV NOENT NOEXEC NOMEM NOSPC NOSYS NOT \
    PERM PIPE PROTO RANGE ROFS SRCH STALE TIME XDEV";
const SIGNALS: &str = "ABRT ALRM BUS FPE HUP ILL INT KILL PIPE QUIT SEGV STOP SYS TERM TRAP";
const METHODS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WordClass {
    /// Another word here makes another message.
    Fixed,
    /// It may be a name.
    Unknown,
    /// Its place shows it to be a name or a value.
    Free,
    /// It looks generated, not written by a person.
    Random,
}

/// Where a term stands: after this word, and these values and marks.
pub struct Place<'a> {
    pub word: &'a str,
    pub class: WordClass,
    pub since: &'a [Token],
}

impl Place<'_> {
    fn is_labelled_as_message(&self) -> bool {
        self.introduces(BEFORE_MESSAGE)
            && self.since.iter().any(|token| matches!(token, Token::Mark(':' | '=')))
    }

    fn introduces(&self, labels: &str) -> bool {
        let is_separator = |token: &Token| {
            is_space(token) || matches!(token, Token::Mark(':' | '=' | '"' | '\'' | '#'))
        };
        self.since.iter().all(is_separator)
            && parts(self.word).last().is_some_and(|last| is_among(labels, last))
    }

    /// As in `key=value` and `"key": value`.
    fn is_assigned(&self) -> bool {
        match self.since {
            [Token::Mark('=')] => true,
            [Token::Mark('"'), Token::Mark(':'), rest @ ..] => rest.iter().all(is_space),
            _ => false,
        }
    }
}

/// `after` is the rest of the line.
pub fn classify(word: &str, place: Option<Place>, after: &str) -> WordClass {
    let is = |test: fn(&Place) -> bool| place.as_ref().is_some_and(test);
    let is_key = after.starts_with("\":") || (after.starts_with('=') && !after.starts_with("=="));
    let is_message = is(|place| place.is_labelled_as_message());
    let starts_a_sentence =
        after.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let is_surname = is_capitalised(word)
        && is(|place| {
            place.class != WordClass::Fixed
                && is_capitalised(place.word)
                && place.since == [Token::Mark(' ')]
        });
    match word {
        _ if is_key || is_system_code(word) => WordClass::Fixed,
        _ if is(|place| place.is_assigned()) && !is_message => WordClass::Free,
        _ if is_ordinary(word) => WordClass::Fixed,
        _ if is_random(word) => WordClass::Random,
        _ if is_message && !starts_a_sentence => WordClass::Fixed,
        _ if is(|place| place.introduces(BEFORE_NAME)) || is_surname => WordClass::Free,
        _ if is_subject_in_another_script(word, after) => WordClass::Free,
        _ if is_technical(word) => WordClass::Fixed,
        _ => WordClass::Unknown,
    }
}

/// Whether quoted text says what happened, and so is no mere value.
pub fn is_message(quoted: &str, place: Option<Place>) -> bool {
    let Some(place) = place else { return true };
    let follows_header =
        place.introduces(BEFORE_MESSAGE) || place.since.contains(&Token::Mark(']'));
    let is_request = quoted.split_once(" /").is_some_and(|(method, _)| is_among(METHODS, method));
    place.is_labelled_as_message()
        || (follows_header && quoted.contains(' '))
        || is_request
        || is_system_code(quoted)
}

/// It says what went wrong, as `ENOENT`, `ER_DUP_ENTRY` and `TypeError` do.
pub fn is_code(word: &str) -> bool {
    let is_class = |ending| word.strip_suffix(ending).is_some_and(|stem: &str| !stem.is_empty());
    word.starts_with(|first: char| first.is_ascii_uppercase())
        && (is_system_code(word)
            || ["ER_", "ERR_"].iter().any(|prefix| word.starts_with(prefix))
            || ["Error", "Exception"].into_iter().any(is_class))
}

pub fn is_name_label(word: &str) -> bool {
    is_among(BEFORE_NAME, word)
}

pub fn may_be_listed_name(term: &str) -> bool {
    term.starts_with(char::is_alphabetic) && !is_ordinary(term) && !is_date(term)
}

pub fn is_date(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
        && DATES.split(' ').any(|name| name == word || &name[..3] == word)
}

pub fn is_unit(word: &str) -> bool {
    is_among(UNITS, word)
}

pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

fn is_ordinary(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let singular = word.strip_suffix('s').unwrap_or(&word);
    let has_ending = word.ends_with("ness")
        || (singular.len() >= 6 && ENDINGS.iter().any(|ending| singular.ends_with(ending)));
    VOCABULARY.contains(&*word)
        || VOCABULARY.contains(singular)
        || (has_ending && is_spelled_as_english(&word))
}

/// A random id can end in "ed" too.
fn is_spelled_as_english(word: &str) -> bool {
    let is_likely = |(first, next)| match (first, next) {
        ('q', _) => next == 'u',
        ('j' | 'v' | 'z', _) => is_vowel(next),
        (_, 'x') => is_vowel(first),
        _ => true,
    };
    word.chars().zip(word.chars().skip(1)).all(is_likely)
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

fn is_vowel(letter: char) -> bool {
    "aeiouyAEIOUY".contains(letter)
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase)
}

/// An errno or a signal.
fn is_system_code(word: &str) -> bool {
    let begins = |prefix, stems: &str| {
        let rest = word.strip_prefix(prefix);
        rest.is_some_and(|rest| stems.split(' ').any(|stem| rest.starts_with(stem)))
    };
    (begins("E", ERRNO_STEMS) || begins("SIG", SIGNALS)) && !word.contains(char::is_lowercase)
}

/// A name from a program's source, or text in another script, where a term can be a sentence.
fn is_technical(word: &str) -> bool {
    parts(word).any(|part| part.len() >= 4 && is_ordinary(part)) || is_in_another_script(word)
}

fn is_in_another_script(word: &str) -> bool {
    word.chars().any(|character| character > '\u{24f}')
}

/// A few such words before a sentence goes on in English are somebody's name.
fn is_subject_in_another_script(word: &str, after: &str) -> bool {
    let mut later = after.split(' ').skip(1).take(3);
    is_in_another_script(word)
        && after.starts_with(' ')
        && later
            .find(|next| !is_in_another_script(next))
            .is_some_and(|next| next.starts_with(char::is_lowercase) && is_ordinary(next))
}

fn is_random(word: &str) -> bool {
    let is_unpronounceable = |part: &str| part.split(is_vowel).any(|run| run.len() >= 6);
    word.len() >= 6
        && word.bytes().all(|byte| byte.is_ascii_alphabetic())
        && (parts(word).any(is_unpronounceable) || parts(word).count() * 3 > word.len())
}

/// Of `camelCase`, `snake_case` and `dotted.names`.
fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.split(|character: char| !character.is_ascii_alphabetic()).flat_map(|run| {
        let humps =
            run.as_bytes().chunk_by(|a, b| a.is_ascii_uppercase() || b.is_ascii_lowercase());
        humps.filter_map(|hump| str::from_utf8(hump).ok())
    })
}
