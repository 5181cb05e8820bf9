//! A pack's regex: vetted at once, compiled when needed.

mod literals;

use std::sync::OnceLock;

use memchr::memmem::Finder;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};

use self::literals::Literals;

const MAX_PATTERN_BYTES: usize = 8 * 1024;
/// About a hundred Unicode `\w`, which take some tens of milliseconds to compile.
const MAX_COST: u64 = 250_000;
/// A search cannot be interrupted, and at worst takes time in proportion to each of these.
const MAX_POSITIONS: u64 = 10_000;
const MAX_GROUPS: usize = 64;

pub struct Pattern {
    text: String,
    /// Roughly the number of states that it compiles to.
    cost: u64,
    has_named_groups: bool,
    pub literals: Option<Literals>,
    /// Every match holds all of these, exactly.
    parts: Vec<Finder<'static>>,
    compiled: OnceLock<Regex>,
}

#[derive(Debug)]
pub struct PatternError {
    pub message: String,
    pub hint: &'static str,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, PatternError> {
        if text.len() > MAX_PATTERN_BYTES {
            let message = format!("this pattern is over {MAX_PATTERN_BYTES} bytes");
            return Err(PatternError { message, hint: "split it into several patterns" });
        }
        let hir = regex_syntax::parse(text).map_err(|error| invalid(&error, text))?;
        let cost = size(&hir, states_of);
        let groups = hir.properties().explicit_captures_len();
        if cost > MAX_COST || size(&hir, |_| 1) > MAX_POSITIONS || groups > MAX_GROUPS {
            return Err(PatternError {
                message: "this pattern is too costly to build or run".to_owned(),
                hint: r"use + or * for large counts, [A-Za-z0-9_] for \w, and (?:...) for groups",
            });
        }
        Ok(Self {
            text: text.to_owned(),
            cost,
            has_named_groups: text.contains("(?<") || text.contains("(?P<"),
            literals: literals::required(&hir),
            parts: literals::parts(&hir).map(|part| Finder::new(part).into_owned()).collect(),
            compiled: OnceLock::new(),
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cost(&self) -> u64 {
        self.cost
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
    }

    /// Most patterns never see a candidate line, and compiling is most of what they would cost.
    pub fn compiled(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            RegexBuilder::new(&self.text)
                .size_limit(usize::MAX)
                .dfa_size_limit(128 * 1024 + 64 * self.cost as usize)
                .build()
                .expect("it parsed, and its size is bounded by its cost")
        })
    }

    /// A quick test for text that cannot match, which often spares compiling the regex. The
    /// prefilter looks for one part only.
    pub fn rules_out(&self, text: &str) -> bool {
        self.parts.iter().any(|part| part.find(text.as_bytes()).is_none())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.compiled().is_match(text)
    }

    /// The named groups that took part, for text that is known to match.
    pub fn groups(&self, text: &str) -> Vec<(String, String)> {
        self.has_named_groups.then(|| self.captures(text)).flatten().unwrap_or_default()
    }

    /// The named groups that took part, if it matches.
    pub fn captures(&self, text: &str) -> Option<Vec<(String, String)>> {
        let regex = self.compiled();
        if !self.has_named_groups {
            return regex.is_match(text).then(Vec::new);
        }
        let found = regex.captures(text)?;
        let group = |name: &str| Some((name.to_owned(), found.name(name)?.as_str().to_owned()));
        Some(regex.capture_names().flatten().filter_map(group).collect())
    }
}

fn invalid(error: &regex_syntax::Error, text: &str) -> PatternError {
    use regex_syntax::ast::ErrorKind::{UnsupportedBackreference, UnsupportedLookAround};
    let mut hint = r"put \ before any ( ) [ ] { } * + ? that is meant as text";
    let (what, span) = match error {
        regex_syntax::Error::Parse(error) => {
            if matches!(error.kind(), UnsupportedLookAround | UnsupportedBackreference) {
                hint = "leave lines out with an exclusion, or list the cases as several patterns";
            }
            (error.kind().to_string(), error.span())
        }
        regex_syntax::Error::Translate(error) => {
            hint = r"check the names in \p{...}, and keep . and [^...] out of (?-u:...)";
            (error.kind().to_string(), error.span())
        }
        other => return PatternError { message: format!("invalid regex: {other}"), hint },
    };
    let near = crate::text::clipped(&text[span.start.offset..], 40);
    PatternError { message: format!("invalid regex: {what}, at `{near}`"), hint }
}

/// The pattern's size with its counted repeats written out.
fn size(hir: &Hir, of_class: fn(&Class) -> u64) -> u64 {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len() as u64,
        HirKind::Class(class) => of_class(class),
        HirKind::Capture(capture) => size(&capture.sub, of_class).saturating_add(2),
        HirKind::Repetition(repeat) => {
            let copies = repeat.max.unwrap_or(repeat.min).max(1);
            size(&repeat.sub, of_class).saturating_add(1).saturating_mul(copies.into())
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(|part| size(part, of_class)).fold(1, u64::saturating_add)
        }
    }
}

fn states_of(class: &Class) -> u64 {
    let states: usize = match class {
        Class::Bytes(class) => class.ranges().len(),
        Class::Unicode(class) => class.iter().map(|range| range.end().len_utf8()).sum(),
    };
    states as u64 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costly_patterns_are_refused_before_compiling() {
        for costly in [r"\w{1000}", r"((a{100}){100}){100}", r"(?:(?:){4000000000}x){4000000000}"] {
            assert!(Pattern::new(costly).err().unwrap().message.contains("too costly"), "{costly}");
        }
        assert!(Pattern::new(r"id=\w{32}").unwrap().is_match(&format!("id={}", "é".repeat(32))));
    }
}
