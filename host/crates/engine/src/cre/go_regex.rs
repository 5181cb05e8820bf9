//! Rewrites a regex of Go's as one of Rust's that matches the same text.
//!
//! Go's `\d`, `\s`, `\w` and `\b` are ASCII only, and it takes as plain text much that Rust takes
//! as syntax: a stray `{`, `\<`, and `[`, `&&` or `--` in a class.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;

/// The catalogue's tools take this off the front of a container's line before they match it.
const START: &str = r"(?:^(?:[0-9-]{10}T[0-9:.]+(?:Z|[+-][0-9:]{5}) (?:std(?:out|err) [FP] )?)?)";

static COUNT: LazyLock<Regex> = LazyLock::new(|| regex(r"^[0-9]+(?:,[0-9]*)?\}"));
static GROUP: LazyLock<Regex> = LazyLock::new(|| regex(r"^\?(?:P?<[0-9A-Za-z_]+>|[-imsU]*[:)])"));
static NAMED_CLASS: LazyLock<Regex> = LazyLock::new(|| regex(r"^\[:\^?[a-z]+:\]"));
static OCTAL: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:0[0-7]{0,2}|[1-7][0-7]{1,2})"));
static HEX: LazyLock<Regex> = LazyLock::new(|| regex(r"^x(?:\{[0-9A-Fa-f]+\}|[0-9A-Fa-f]{2})"));
static UNICODE: LazyLock<Regex> = LazyLock::new(|| regex(r"^[pP](?:\{\^?[A-Za-z_]+\}|[A-Z])"));

fn regex(text: &str) -> Regex {
    Regex::new(text).expect("a valid regex")
}

enum Item {
    Character(char),
    /// In a form that is good both inside brackets and outside.
    Class(String),
}

struct Rewriter<'a> {
    rest: &'a str,
    rust: String,
}

pub fn translate(go: &str) -> Result<String> {
    let mut rewriter = Rewriter { rest: go, rust: String::new() };
    while let Some(character) = rewriter.next() {
        rewriter.rewrite(character)?;
    }
    Ok(rewriter.rust)
}

/// A regex for exactly this text.
pub fn literal(text: &str) -> String {
    let mut rewriter = Rewriter { rest: "", rust: String::new() };
    for character in text.chars() {
        rewriter.push(Item::Character(character), false);
    }
    rewriter.rust
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self, character: char) -> Result<()> {
        match character {
            '\\' => self.escape_outside_class()?,
            '[' => self.class()?,
            '(' => self.group()?,
            '^' => self.rust.push_str(START),
            '{' => match self.take(&COUNT) {
                Some(count) => self.rust.extend(["{", count]),
                None => self.push(Item::Character('{'), false),
            },
            '.' | '*' | '+' | '?' | '|' | ')' | '$' => self.rust.push(character),
            _ => self.push(Item::Character(character), false),
        }
        Ok(())
    }

    /// Nothing is captured: the fields of a finding are not part of these rules.
    fn group(&mut self) -> Result<()> {
        match self.take(&GROUP) {
            Some(flags) if !flags.ends_with('>') => self.rust.extend(["(", flags]),
            None if self.rest.starts_with('?') => {
                bail!("Go has no `({}`", self.rest.chars().take(3).collect::<String>())
            }
            _ => self.rust.push_str("(?:"),
        }
        Ok(())
    }

    fn escape_outside_class(&mut self) -> Result<()> {
        let assertions = [("A", START), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, rust)) = assertions.into_iter().find(|(go, _)| self.skip(go)) {
            self.rust.push_str(rust);
        } else if self.skip("Q") {
            let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.rust.push_str(&literal(text));
            self.rest = rest;
        } else {
            let item = self.escape()?;
            self.push(item, false);
        }
        Ok(())
    }

    fn class(&mut self) -> Result<()> {
        let opening = if self.skip("^") { "[^" } else { "[" };
        self.rust.push_str(opening);
        loop {
            let item = match self.take(&NAMED_CLASS) {
                Some(name) => Item::Class(name.to_owned()),
                None => self.class_item()?,
            };
            let is_range = matches!(item, Item::Character(_))
                && !self.rest.starts_with("-]")
                && self.skip("-");
            self.push(item, true);
            if is_range {
                let end = self.class_item()?;
                self.rust.push('-');
                self.push(end, true);
            }
            if self.skip("]") {
                self.rust.push(']');
                return Ok(());
            }
        }
    }

    fn class_item(&mut self) -> Result<Item> {
        match self.next().context("a `[` is not closed")? {
            '\\' => self.escape(),
            character => Ok(Item::Character(character)),
        }
    }

    fn escape(&mut self) -> Result<Item> {
        let coded = |digits: &str, radix| {
            let character = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
            character.map(Item::Character).context("an escape names no character")
        };
        if let Some(digits) = self.take(&OCTAL) {
            return coded(digits, 8);
        } else if let Some(hex) = self.take(&HEX) {
            return coded(hex.trim_matches(['x', '{', '}']), 16);
        } else if let Some(class) = self.take(&UNICODE) {
            return Ok(Item::Class(format!(
                r"\{}",
                class.replace("p{^", "P{").replace("P{^", "p{")
            )));
        }
        let class = |members: &str| Item::Class(format!("[{members}]"));
        Ok(match self.next().context(r"it ends with `\`")? {
            'd' => class("0-9"),
            'D' => class("^0-9"),
            's' => class(r"\t\n\f\r "),
            'S' => class(r"^\t\n\f\r "),
            'w' => class("0-9A-Za-z_"),
            'W' => class("^0-9A-Za-z_"),
            'a' => Item::Character('\x07'),
            'f' => Item::Character('\x0c'),
            'n' => Item::Character('\n'),
            'r' => Item::Character('\r'),
            't' => Item::Character('\t'),
            'v' => Item::Character('\x0b'),
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => Item::Character(other),
            other => bail!(r"`\{other}` cannot be converted"),
        })
    }

    fn push(&mut self, item: Item, in_class: bool) {
        let special = if in_class { r"\[]^-&~{" } else { r"\.+*?()|[]{}^$" };
        match item {
            Item::Class(class) => self.rust.push_str(&class),
            Item::Character(character) if special.contains(character) => {
                self.rust.extend(['\\', character])
            }
            Item::Character(character) if character.is_control() => {
                self.rust.push_str(&format!(r"\x{:02X}", u32::from(character)));
            }
            Item::Character(character) => self.rust.push(character),
        }
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, start: &Regex) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at(start.find(self.rest)?.end());
        self.rest = rest;
        Some(taken)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_the_two_read_differently_keeps_gos_meaning() {
        let cases = [
            (r"a\d", "a1", "a١"),
            (r"a\sb", "a\tb", "a\u{a0}b"),
            (r"a\w", "a_", "aé"),
            (r"\bcat", "écat", "scat"),
            (r#"{"level":{,2}}"#, r#"{"level":{,2}}"#, r#"{"level"::}"#),
            (r"xa{2,3}y", "xaay", "xay"),
            (r"\<a\>", "<a>", " a "),
            (r"\Qa.b\E+c", "a.bbc", "axbc"),
            (r"x[[a]", "x[", "xb"),
            (r"x[a&&b]", "x&", "xc"),
            (r"x[]\w-.]", "x-", "x,"),
            (r"x[^\S]", "x ", "xa"),
            (r"x[+--[:digit:]]", "x,", "xa"),
            (r"\101\x42\x{43}", "ABC", "abc"),
            (r"x\p{^Greek}", "xa", "xα"),
            (r"(?P<n>a)|(?P<n>b)", "b", "c"),
            (r"(?i)^oom", "2026-01-01T10:00:00.1Z stderr F OOM", "no OOM"),
            ("50%{x}|b\n", "50%{x}", "b"),
        ];
        for (go, matched, unmatched) in cases {
            let rust = regex(&translate(go).unwrap());
            assert!(rust.is_match(matched) && !rust.is_match(unmatched), "{go} as {rust}");
        }
    }

    #[test]
    fn what_go_refuses_is_refused() {
        for go in ["a(?!b)", "(?<=a)b", "(?x)a b", r"(a)\1", r"\h", "[a", "a\\", r"\x{110000}"] {
            assert!(translate(go).is_err(), "{go}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn quoted_text_matches_only_itself(text in "[ -DF-~é\n\t]{1,12}") {
            let rust = regex(&format!("^{}$", translate(&format!(r"\Q{text}\E")).unwrap()));
            prop_assert!(rust.is_match(&text));
            prop_assert!(!rust.is_match(&text.repeat(2)));
        }
    }
}
