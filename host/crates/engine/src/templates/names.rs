//! Finds a person's name by its place, as in "no skin for NAME".
//!
//! A player's name can be any few words in any script, so its words alone do not give it away.

use super::template::{Token, Value};
use super::tokens::is_space;
use super::words::{WordClass, is_among, is_name_label};

const MAX_TERMS: usize = 6;
const PREPOSITIONS: &str = "for from";
const LABELS: &str = "player user";
/// What is waited for is a part of the system, and tells one failure from another.
const WAITING: &str = "wait waits waited waiting";
/// Words that label what follows them, as in "for vehicle 12".
const THINGS: &str = "client entity event file item resource table vehicle";
/// With one of these, the message goes on after a name.
const CONTINUATIONS: &str = "after and are as at because but by can can't cannot could couldn't \
    did didn't does doesn't due during for from had has have in is isn't no not on since to user \
    via was were when while will with without";

#[derive(Clone, Copy, PartialEq)]
pub enum Introduction {
    Preposition,
    /// The name may be the subject of a sentence, whose verb then follows with no mark between.
    Label,
}

impl Introduction {
    pub fn by(word: &str, word_before: Option<&str>) -> Option<Self> {
        if is_among(LABELS, word) {
            return Some(Self::Label);
        }
        let is_awaited = word_before.is_some_and(|before| is_among(WAITING, before));
        (is_among(PREPOSITIONS, word) && !is_awaited).then_some(Self::Preposition)
    }

    /// How many of the tokens after the introduction could be a name, with what precedes it.
    pub fn name_length(self, tokens: &[Token]) -> Option<usize> {
        let start =
            tokens.iter().position(|token| !is_space(token) && *token != Token::Mark(':'))?;
        if tokens[start].word().is_some_and(|(word, _)| is_label(word))
            && tokens.get(start + 1).is_some_and(is_space)
        {
            return None;
        }
        let ends_name = |token: &Token| {
            matches!(token, Token::Mark(':' | ',' | ';' | '(' | '-' | '.') | Token::Rest)
                || continues_message(token)
                || (self == Self::Label && is_plain_word(token))
        };
        let later = tokens[start + 1..].iter().take_while(|token| !ends_name(token)).count();
        let name = &tokens[..=start + later];
        let length = name.iter().rposition(|token| !is_space(token))? + 1;
        (name.iter().filter(|token| token.is_term()).count() <= MAX_TERMS).then_some(length)
    }
}

/// Whether anything in it suggests a name, and not a part of the message.
pub fn looks_like_one(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| match token {
        Token::Word(..) => !is_plain_word(token),
        Token::Value(value) => matches!(value, Value::Unspaced | Value::Name | Value::Anything),
        _ => false,
    })
}

/// Whether it goes on to say something, as "bob: disk full" and "bob timed out" do.
pub fn is_more_than_one(tokens: &[Token]) -> bool {
    let Some(first) = tokens.iter().position(Token::is_term) else { return false };
    let last = tokens.iter().rposition(Token::is_term).unwrap_or(first);
    let later = &tokens[first + 1..=last];
    later.iter().any(|token| *token == Token::Mark(':') || continues_message(token))
}

fn is_label(word: &str) -> bool {
    is_among(THINGS, word) || is_name_label(word)
}

fn continues_message(token: &Token) -> bool {
    token.word().is_some_and(|(word, _)| {
        is_plain_word(token) && (is_among(CONTINUATIONS, word) || word.ends_with("ed"))
    })
}

/// An ordinary word, in lower case.
fn is_plain_word(token: &Token) -> bool {
    token.word().is_some_and(|(word, class)| {
        class == WordClass::Fixed
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'\'')
    })
}
