//! Cuts a line into words, punctuation, and what its form shows to be a value.

use super::template::{Token, Value};
use super::words::Place;
use super::{lists, words};

/// These keep a template small, and its regex within what a pack may have.
const MAX_TOKENS: usize = 256;
const MAX_LITERAL_BYTES: usize = 1500;
const MAX_WORD_BYTES: usize = 200;

const QUOTES: [char; 3] = ['"', '\'', '`'];
const MARKS: &str = "[](){}<>,;=|:*#?&!^\"'`";

pub fn read(line: &str) -> Vec<Token> {
    let mut reader = Reader { rest: line, tokens: Vec::new(), literal_bytes: 0, open_quote: None };
    while let Some(first) = reader.rest.chars().next() {
        if reader.tokens.len() >= MAX_TOKENS || reader.literal_bytes >= MAX_LITERAL_BYTES {
            reader.tokens.push(Token::Rest);
            break;
        }
        match first {
            _ if first.is_whitespace() => reader.spaces(),
            _ if QUOTES.contains(&first) => reader.quote(first),
            _ => match term_length(reader.rest) {
                0 => reader.mark(first),
                length => reader.term(length),
            },
        }
    }
    reader.tokens
}

struct Reader<'a> {
    rest: &'a str,
    tokens: Vec<Token>,
    literal_bytes: usize,
    /// Set within quoted text that is being read as words.
    open_quote: Option<char>,
}

impl Reader<'_> {
    fn take(&mut self, token: Token, length: usize) {
        if matches!(token, Token::Word(..) | Token::Mark(_)) {
            self.literal_bytes += length;
        }
        self.tokens.push(token);
        self.rest = &self.rest[length..];
    }

    fn mark(&mut self, mark: char) {
        self.take(Token::Mark(mark), mark.len_utf8());
    }

    fn spaces(&mut self) {
        let length = self.rest.len() - self.rest.trim_start().len();
        // A day of the month is padded on some days only.
        let may_be_padding = self.tokens.last() == Some(&Token::Value(Value::Letters));
        let is_one = &self.rest[..length] == " " && !may_be_padding;
        self.take(if is_one { Token::Mark(' ') } else { Token::Spaces }, length);
    }

    fn quote(&mut self, quote: char) {
        let is_closing = self.open_quote.take_if(|open| *open == quote).is_some();
        let length = if is_closing { None } else { quoted_length(&self.rest[1..], quote) };
        self.mark(quote);
        let Some(length) = length else { return };
        let text = &self.rest[..length];
        let is_key = quote == '"' && self.rest[length + 1..].starts_with(':') && self.in_object();
        if is_key || words::is_message(text, self.place()) {
            self.open_quote.get_or_insert(quote);
            return;
        }
        let value = if text.contains(quote) { Value::Anything } else { Value::Quoted(quote) };
        self.take(Token::Value(value), length);
        self.mark(quote);
    }

    /// Whether the quotation mark just read stands where JSON has a key.
    fn in_object(&self) -> bool {
        let before = self.tokens.iter().rev().skip(1).find(|token| !is_space(token));
        matches!(before, Some(Token::Mark('{' | ',')))
    }

    fn term(&mut self, length: usize) {
        // Commas before the first word are more likely to part the fields of a header.
        if self.place().is_some()
            && let Some(length) = lists::length(self.rest)
        {
            return self.take(Token::Value(Value::Anything), length);
        }
        let (term, after) = self.rest.split_at(length);
        let follows_number = matches!(
            self.tokens[..],
            [.., Token::Value(Value::Digits | Value::Numeric), Token::Mark(' ')]
        );
        let token = match value_of(term) {
            Some(value) => Token::Value(value),
            None if follows_number && words::is_unit(term) => Token::Value(Value::Letters),
            None => Token::Word(term.to_owned(), words::classify(term, self.place(), after)),
        };
        self.take(token, length);
    }

    /// The last word, and what has come since.
    fn place(&self) -> Option<Place<'_>> {
        let at = self.tokens.iter().rposition(|token| token.word().is_some())?;
        let (word, class) = self.tokens[at].word()?;
        Some(Place { word, class, since: &self.tokens[at + 1..] })
    }
}

pub fn is_space(token: &Token) -> bool {
    matches!(token, Token::Spaces | Token::Mark(' '))
}

/// Up to the closing mark, which is neither escaped nor an apostrophe.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    text.match_indices(quote).map(|(at, _)| at).find(|&at| {
        let backslashes = text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
        backslashes % 2 == 0 && !text[at + 1..].starts_with(char::is_alphanumeric)
    })
}

/// The length of the word or value that starts the text, or 0 at punctuation.
pub fn term_length(text: &str) -> usize {
    let mut end = text.len();
    let mut is_path = false;
    let mut has_digit_or_dot = false;
    for (at, character) in text.char_indices() {
        let after = &text[at + character.len_utf8()..];
        let joins = match character {
            ':' if at == 0 => false,
            ':' if after.starts_with("//") || after.starts_with('\\') => true,
            // A time, a port, a line number, or an address in hex.
            ':' => {
                let next = after.split(|next: char| !next.is_ascii_alphanumeric()).next();
                let is_numeral = next.is_some_and(is_hex) || after.starts_with(':');
                is_numeral && (has_digit_or_dot || is_hex(&text[..at].replace(':', "")))
            }
            '\'' => at > 0 && after.starts_with(char::is_alphanumeric),
            '?' | '&' | '=' | '#' => is_path,
            _ => !character.is_whitespace() && !MARKS.contains(character),
        };
        if !joins {
            end = at;
            break;
        }
        is_path |= character == '/';
        has_digit_or_dot |= character.is_ascii_digit() || character == '.';
    }
    let term = text[..end].trim_end_matches(['.', ':']);
    if is_path || term.contains(char::is_alphanumeric) { term.len() } else { 0 }
}

fn value_of(term: &str) -> Option<Value> {
    if term.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Value::Digits);
    }
    if term.contains(|character: char| character.is_ascii_digit()) {
        let is_numeric = term.bytes().all(|byte| byte.is_ascii_digit() || b".:/+-".contains(&byte));
        return Some(if is_numeric { Value::Numeric } else { Value::Unspaced });
    }
    if words::is_date(term) {
        return Some(Value::Letters);
    }
    let is_file_or_host = term.rsplit_once('.').is_some_and(|(_, ending)| {
        ending.len() <= 4 && ending.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    let is_value = is_file_or_host
        || term.contains(['/', '\\', '@', ':'])
        || (term.len() >= 6 && is_hex(term))
        || term.len() > MAX_WORD_BYTES;
    is_value.then_some(Value::Unspaced)
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
