//! Splits CfxLua into tokens.

use super::SyntaxError;
use crate::formats::excerpt;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Name,
    /// A keyword, an operator or any stray byte.
    Mark,
    Number,
    Text,
    /// A name in backticks, which stands for its hash.
    Hash,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    /// Where it ends, as in Lua's own messages.
    pub line: u32,
}

impl Token<'_> {
    #[inline(always)]
    pub fn is(&self, mark: &str) -> bool {
        // In WebAssembly a comparison of slices is a call, which the first byte mostly saves.
        let mark = mark.as_bytes();
        self.text.first() == mark.first() && self.kind == Kind::Mark && self.text == mark
    }

    /// The value of a string.
    pub fn string(&self) -> String {
        let text = self.text;
        if let Some(level) = long_bracket(text) {
            let inner = String::from_utf8_lossy(&text[level + 2..text.len() - level - 2]);
            let inner = inner.strip_prefix('\r').unwrap_or(&inner);
            return inner.strip_prefix('\n').unwrap_or(inner).to_owned();
        }
        let mut value = Vec::new();
        let mut rest = &text[1..text.len() - 1];
        while let [byte, after @ ..] = rest {
            rest = after;
            if *byte == b'\\' {
                rest = &rest[escape(rest, &mut value).unwrap_or(0)..];
            } else {
                value.push(*byte);
            }
        }
        String::from_utf8_lossy(&value).into_owned()
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    rest: &'a [u8],
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, line: 1 }
    }

    pub fn token(&mut self) -> Result<Token<'a>, SyntaxError> {
        self.skip_blanks()?;
        let rest = self.rest;
        let (kind, length) = match rest {
            [] => (Kind::End, 0),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let length = run(rest, is_in_name);
                (if is_keyword(&rest[..length]) { Kind::Mark } else { Kind::Name }, length)
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, self.number()?),
            [b'"' | b'\'', ..] => return self.quoted(Kind::Text),
            [b'`', ..] => return self.quoted(Kind::Hash),
            [b'[', ..] if long_bracket(rest).is_some() => {
                let text = self.long(0, "string")?;
                return Ok(Token { kind: Kind::Text, text, line: self.line });
            }
            [b'.', b'.', b'.' | b'=', ..]
            | [b'<', b'<', b'=', ..]
            | [b'>', b'>', b'=', ..]
            | [b'/', b'/', b'=', ..] => (Kind::Mark, 3),
            [first @ (b'.' | b':' | b'<' | b'>' | b'/'), second, ..] if first == second => {
                (Kind::Mark, 2)
            }
            [b'=' | b'~' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/', b'=', ..]
            | [b'%' | b'&' | b'|' | b'^', b'=', ..] => (Kind::Mark, 2),
            [0x80..=0xff, ..] => (Kind::Mark, run(rest, |byte| !byte.is_ascii())),
            _ => (Kind::Mark, 1),
        };
        self.rest = &rest[length..];
        Ok(Token { kind, text: &rest[..length], line: self.line })
    }

    #[inline(always)]
    fn skip_blanks(&mut self) -> Result<(), SyntaxError> {
        loop {
            self.rest =
                &self.rest[run(self.rest, |byte| matches!(byte, b' ' | b'\t' | 0x0b | 0x0c))..];
            match self.rest {
                [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] => {
                    self.rest = rest;
                    self.line += 1;
                }
                [b'-', b'-', rest @ ..] if long_bracket(rest).is_some() => {
                    self.long(2, "comment")?;
                }
                [b'-', b'-', rest @ ..] => {
                    self.rest = &rest[run(rest, |byte| byte != b'\n' && byte != b'\r')..];
                }
                [b'/', b'*', rest @ ..] => {
                    let end = rest.windows(2).position(|pair| pair == b"*/");
                    self.take(end.ok_or_else(|| self.error("unfinished comment"))? + 4);
                }
                _ => return Ok(()),
            }
        }
    }

    /// Takes a token that may hold line breaks.
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (text, rest) = self.rest.split_at(length);
        for (index, byte) in text.iter().enumerate() {
            if *byte == b'\n' || (*byte == b'\r' && self.rest.get(index + 1) != Some(&b'\n')) {
                self.line += 1;
            }
        }
        self.rest = rest;
        text
    }

    /// Takes a string or comment whose long bracket opens at `start`.
    fn long(&mut self, start: usize, what: &str) -> Result<&'a [u8], SyntaxError> {
        let level = long_bracket(&self.rest[start..]).unwrap_or(0);
        for index in start + level + 2..self.rest.len() {
            if let [b']', after @ ..] = &self.rest[index..]
                && run(after, |byte| byte == b'=') == level
                && after.get(level) == Some(&b']')
            {
                return Ok(self.take(index + level + 2));
            }
        }
        Err(self.error(&format!("unfinished long {what}")))
    }

    fn quoted(&mut self, kind: Kind) -> Result<Token<'a>, SyntaxError> {
        let rest = self.rest;
        let mut length = 1;
        loop {
            let message = match rest.get(length) {
                Some(byte) if *byte == rest[0] => break,
                None | Some(b'\n' | b'\r') => "unfinished string",
                Some(b'\\') => match escape(&rest[length + 1..], &mut Vec::new()) {
                    Some(escaped) => {
                        length += 1 + escaped;
                        continue;
                    }
                    None => "invalid escape sequence",
                },
                Some(_) => {
                    length += 1;
                    continue;
                }
            };
            self.take(length);
            return Err(self.error(message));
        }
        let text = self.take(length + 1);
        Ok(Token { kind, text, line: self.line })
    }

    fn number(&self) -> Result<usize, SyntaxError> {
        let rest = self.rest;
        let is_hex = matches!(rest, [b'0', b'x' | b'X', ..]);
        let is_digit = |byte: u8| byte.is_ascii_digit() || (is_hex && byte.is_ascii_hexdigit());
        let mut length = if is_hex { 2 } else { 0 };
        length += run(&rest[length..], is_digit);
        if rest.get(length) == Some(&b'.') {
            length += 1 + run(&rest[length + 1..], is_digit);
        }
        if rest.get(length).map(u8::to_ascii_lowercase) == Some(if is_hex { b'p' } else { b'e' }) {
            length += if matches!(rest.get(length + 1), Some(b'+' | b'-')) { 2 } else { 1 };
            length += run(&rest[length..], |byte| byte.is_ascii_digit());
        }
        match run(&rest[length..], |byte| byte == b'.' || is_in_name(byte)) {
            0 => Ok(length),
            extra => {
                let number = excerpt(&rest[..length + extra]);
                Err(self.error(&format!("malformed number near '{number}'")))
            }
        }
    }

    fn error(&self, message: &str) -> SyntaxError {
        SyntaxError { line: self.line, message: message.to_owned() }
    }
}

/// Adds what the text after a backslash stands for to `value`, and gives that text's length.
fn escape(text: &[u8], value: &mut Vec<u8>) -> Option<usize> {
    let number =
        |digits: &[u8], radix| u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    let (byte, length) = match text {
        [b'\r', b'\n', ..] | [b'\n', b'\r', ..] => (b'\n', 2),
        [b'\r' | b'\n' | b'n', ..] => (b'\n', 1),
        [byte @ (b'\\' | b'"' | b'\'' | b'`'), ..] => (*byte, 1),
        [b'x', ..] => (number(text.get(1..3)?, 16)? as u8, 3),
        [b'0'..=b'9', ..] => {
            let length = run(&text[..text.len().min(3)], |byte| byte.is_ascii_digit());
            (number(&text[..length], 10)?.try_into().ok()?, length)
        }
        [b'z', rest @ ..] => {
            return Some(1 + run(rest, |byte| byte.is_ascii_whitespace() || byte == 0x0b));
        }
        [b'u', b'{', rest @ ..] => {
            let length = run(rest, |byte| byte.is_ascii_hexdigit());
            let character = char::from_u32(number(&rest[..length], 16)?);
            value.extend(character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string().bytes());
            return (rest.get(length) == Some(&b'}')).then_some(length + 3);
        }
        // These are the control codes from 7 to 13, in order.
        _ => (7 + b"abtnvfr".iter().position(|letter| Some(letter) == text.first())? as u8, 1),
    };
    value.push(byte);
    Some(length)
}

/// How many `=` the long bracket has that opens the text, if one does.
fn long_bracket(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"[")?;
    let level = run(rest, |byte| byte == b'=');
    (rest.get(level) == Some(&b'[')).then_some(level)
}

#[inline(always)]
fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    let mut length = 0;
    while length < text.len() && belongs(text[length]) {
        length += 1;
    }
    length
}

#[inline(always)]
fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[rustfmt::skip]
fn is_keyword(word: &[u8]) -> bool {
    matches!(
        word,
        b"and" | b"break" | b"do" | b"else" | b"elseif" | b"end" | b"false" | b"for" | b"function"
            | b"goto" | b"if" | b"in" | b"local" | b"nil" | b"not" | b"or" | b"repeat" | b"return"
            | b"then" | b"true" | b"until" | b"while"
    )
}
