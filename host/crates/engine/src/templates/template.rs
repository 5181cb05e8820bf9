//! What the lines of a cluster have in common.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::tokens;
use super::words::WordClass;

/// After these, a number says what went wrong, and not to whom.
const CODE_LABELS: [&str; 7] = ["code", "errno", "error", "exit", "http", "signal", "status"];

#[derive(Clone, Debug, PartialEq)]
pub struct Template(pub(super) Vec<Token>);

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Word(String, WordClass),
    /// Punctuation, or one space.
    Mark(char),
    Spaces,
    Value(Value),
    /// The end of a line that was too long to read.
    Rest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Digits,
    /// A decimal, a date, a time or an address.
    Numeric,
    /// A month, a weekday or a unit.
    Letters,
    /// An id, a path or the like.
    Unspaced,
    /// Where words have been seen to vary.
    Name,
    /// The text within this quotation mark.
    Quoted(char),
    Anything,
}

impl Template {
    /// The template as plain data, for saving.
    pub fn snapshot(&self) -> Vec<Token> {
        self.0.clone()
    }

    pub fn restore(tokens: Vec<Token>) -> Self {
        Self(tokens)
    }

    pub(super) fn of(line: &str) -> Self {
        Self(tokens::read(line))
    }

    /// Matches every line that joined its cluster, and as little else as it can.
    pub fn regex(&self) -> String {
        anchored(self.0.iter().map(Token::regex))
    }

    /// Likewise, but quoted text or a code that is the same in all these lines has to be that.
    pub fn narrow_regex(&self, lines: &[&str]) -> String {
        let mut label = String::new();
        let mut tells = |token: &Token| match token {
            Token::Value(Value::Quoted(_)) => true,
            Token::Value(_) => CODE_LABELS.contains(&&*std::mem::take(&mut label)),
            _ => {
                if let Some((word, _)) = token.word() {
                    label = word.to_lowercase();
                }
                false
            }
        };
        let grouped = |(at, token): (usize, &Token)| {
            if tells(token) { format!("(?<t{at}>{})", token.regex()) } else { token.regex() }
        };
        let Ok(finder) = regex::Regex::new(&anchored(self.0.iter().enumerate().map(grouped)))
        else {
            return self.regex();
        };
        let found: Vec<_> = lines.iter().filter_map(|line| finder.captures(line)).collect();
        anchored(self.0.iter().enumerate().map(|(at, token)| {
            let mut values =
                found.iter().map(|groups| Some(groups.name(&format!("t{at}"))?.as_str()));
            let constant =
                values.next().flatten().filter(|first| values.all(|value| value == Some(first)));
            constant.map_or_else(|| token.regex(), regex::escape)
        }))
    }

    /// What it is looked up by: all of its fixed words together, and each word alone.
    pub(super) fn keys(&self) -> Vec<u64> {
        let words = || self.0.iter().filter_map(Token::word);
        let fixed: Vec<&str> =
            words().filter(|(_, class)| *class == WordClass::Fixed).map(|(word, _)| word).collect();
        [hash(fixed)].into_iter().chain(words().map(|(word, _)| hash(word))).collect()
    }
}

impl Token {
    pub fn word(&self) -> Option<(&str, WordClass)> {
        match self {
            Self::Word(word, class) => Some((word, *class)),
            _ => None,
        }
    }

    pub(super) fn is_term(&self) -> bool {
        matches!(self, Self::Word(..) | Self::Value(_))
    }

    fn regex(&self) -> String {
        match self {
            Self::Word(word, _) => regex::escape(word),
            Self::Mark(mark) => regex::escape(&mark.to_string()),
            Self::Spaces => r"\s+".into(),
            Self::Value(Value::Digits) => "[0-9]+".into(),
            Self::Value(Value::Numeric) => "[0-9.:/+-]+".into(),
            Self::Value(Value::Letters) => "[A-Za-z]+".into(),
            Self::Value(Value::Unspaced | Value::Name) => r"\S+".into(),
            Self::Value(Value::Quoted(quote)) => format!("[^{quote}]*"),
            Self::Value(Value::Anything) | Self::Rest => ".*".into(),
        }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_variable = |token: &Token| matches!(token, Token::Value(_) | Token::Rest);
        for run in self.0.chunk_by(|left, right| is_variable(left) && is_variable(right)) {
            match &run[0] {
                Token::Word(word, _) => f.write_str(word)?,
                Token::Mark(mark) => write!(f, "{mark}")?,
                Token::Spaces => f.write_str(" ")?,
                Token::Value(_) | Token::Rest => f.write_str("<*>")?,
            }
        }
        Ok(())
    }
}

fn anchored(parts: impl Iterator<Item = String>) -> String {
    let whole = format!("^{}$", parts.collect::<String>());
    // Literal text is escaped, so only a variable can give either of these.
    let whole = whole.strip_suffix(".*$").unwrap_or(&whole);
    whole.strip_prefix("^.*").unwrap_or(whole).to_owned()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
