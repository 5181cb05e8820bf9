//! The types of arguments. Each is an allow-list: nothing is escaped or repaired.

use std::sync::LazyLock;

use regex::Regex;

use super::Arguments;
use crate::diagnostic::{Diagnostic, suggest};
use crate::text::{clipped, printable};

const TEXT_BYTES: usize = 500;
/// Below the size at which FXServer cuts a request.
const LINE_BYTES: usize = 2000;
const BLOCK_BYTES: usize = 64 << 10;

static NAME: LazyLock<Regex> = LazyLock::new(|| whole(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,127}"));
static INTEGER: LazyLock<Regex> = LazyLock::new(|| whole("[0-9]{1,9}"));
static BAN_LENGTH: LazyLock<Regex> =
    LazyLock::new(|| whole("permanent|[1-9][0-9]{0,3} (?:hour|day|week|month)s?"));

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub takes: Type,
    /// None if it must be given.
    pub default: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// One resource, unit or container.
    Name,
    Integer,
    OneOf(Vec<String>),
    /// Words that mean nothing to a shell, whichever one the host has.
    Words,
    /// A sentence that cannot leave its quotes on FXServer's console.
    Message,
    BanLength,
    AbsolutePath,
    /// Anything on one line.
    Line,
    /// Anything, on any number of lines.
    Block,
}

impl Parameter {
    pub fn new(name: &str, takes: Type) -> Self {
        Self { name: name.to_owned(), takes, default: None }
    }

    pub fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }
}

impl Type {
    pub fn allows(&self, value: &str) -> bool {
        let is_line = |bytes: usize| {
            value.len() <= bytes && !value.trim().is_empty() && printable(value) == value
        };
        match self {
            Self::Name => NAME.is_match(value),
            Self::Integer => INTEGER.is_match(value),
            Self::OneOf(choices) => choices.iter().any(|choice| choice == value),
            Self::Words => {
                is_line(TEXT_BYTES)
                    && value.chars().all(|character| {
                        character.is_alphanumeric() || " _-.,:/@+=".contains(character)
                    })
                    && !value.split(' ').any(|word| word.starts_with('-'))
                    && !value.split(['/', ' ']).any(|part| part == "..")
            }
            Self::Message => is_line(TEXT_BYTES) && !value.contains(['"', ';', '\\', '\t']),
            Self::BanLength => BAN_LENGTH.is_match(value),
            Self::AbsolutePath => {
                let after_drive = value.strip_prefix(|first: char| first.is_ascii_alphabetic());
                is_line(LINE_BYTES)
                    && (value.starts_with('/')
                        || after_drive.is_some_and(|rest| rest.starts_with(":/")))
                    && !value.split(['/', '\\']).any(|part| part == "..")
            }
            Self::Line => is_line(LINE_BYTES),
            Self::Block => value.len() <= BLOCK_BYTES && !value.contains('\0'),
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Name => "one name of letters, digits, `_`, `-`, `.` and `@`".to_owned(),
            Self::Integer => "a whole number of up to 9 digits".to_owned(),
            Self::OneOf(choices) => format!("one of: {}", choices.join(", ")),
            Self::Words => format!(
                "up to {TEXT_BYTES} bytes of letters, digits, spaces and `_-.,:/@+=`, with no `..` \
                 and no word that starts with `-`"
            ),
            Self::Message => {
                format!("one line of up to {TEXT_BYTES} bytes, without `\"`, `;` or `\\`")
            }
            Self::BanLength => {
                "`permanent`, or a number of hours, days, weeks or months".to_owned()
            }
            Self::AbsolutePath => {
                "a whole path, starting with `/` or `C:/`, without `..`".to_owned()
            }
            Self::Line => format!("one line of up to {LINE_BYTES} bytes"),
            Self::Block => "text of up to 64 KiB".to_owned(),
        }
    }
}

/// Checks the arguments and fills in their defaults. An error never quotes a value.
pub fn check_arguments(
    given: &Arguments,
    parameters: &[Parameter],
) -> Result<Arguments, Diagnostic> {
    if let Some(name) =
        given.keys().find(|name| parameters.iter().all(|parameter| parameter.name != **name))
    {
        let hint = suggest(name, parameters.iter().map(|parameter| parameter.name.as_str()));
        return Err(Diagnostic::new(format!("it takes no argument `{}`", clipped(name, 64)), hint));
    }
    let checked = |Parameter { name, takes, default }: &Parameter| {
        let hint = || format!("`{name}` takes {}", takes.describe());
        match given.get(name).map(String::as_str).or(*default) {
            None => Err(Diagnostic::new(format!("the argument `{name}` is missing"), hint())),
            Some(value) if takes.allows(value) => Ok((name.clone(), value.to_owned())),
            Some(_) => Err(Diagnostic::new(format!("the argument `{name}` is not valid"), hint())),
        }
    };
    parameters.iter().map(checked).collect()
}

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!(r"\A(?:{pattern})\z")).expect("a valid regex")
}
