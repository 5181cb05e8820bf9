//! One search over the patterns of all packs.
//!
//! Each pattern gives literals without which it cannot match. One prefilter looks for them all
//! in a whole block, and a regex runs only on the lines where one of its own literals was seen.
//! A `RegexSet` is simpler, but it has no such filter and slows with every rule added.

mod prefilter;
mod screen;
mod sieve;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use memchr::{memchr, memrchr};
use picket_core::pattern::Pattern;

use self::prefilter::Prefilter;
pub use self::screen::{Screen, Screened};

/// Tells which patterns, known to the caller by an `Id`, might match which lines.
pub struct Matcher<Id> {
    prefilter: Prefilter,
    by_literal: Vec<Vec<Id>>,
    /// Patterns with no literal are candidates on every line.
    unfiltered: Vec<Id>,
}

/// Where one matcher's literals are in some lines, as start and literal, in order.
#[derive(Default)]
pub struct Sifted(Vec<(usize, usize)>);

impl Sifted {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// With those of later lines, which start at `offset`.
    pub fn then(mut self, offset: usize, later: Self) -> Self {
        self.0.extend(later.0.into_iter().map(|(start, literal)| (offset + start, literal)));
        self
    }
}

impl<Id: Copy + Ord> Matcher<Id> {
    pub fn new<'p>(patterns: impl IntoIterator<Item = (Id, &'p Pattern)>) -> Self {
        let mut by_literal = BTreeMap::<&[u8], Vec<Id>>::new();
        let mut unfiltered = Vec::new();
        for (id, pattern) in patterns {
            match &pattern.literals {
                Some(literals) => {
                    for literal in literals {
                        by_literal.entry(literal).or_default().push(id);
                    }
                }
                None => unfiltered.push(id),
            }
        }
        let prefilter = Prefilter::new(by_literal.keys().map(|&literal| literal.into()).collect());
        Self { prefilter, by_literal: by_literal.into_values().collect(), unfiltered }
    }

    /// Searches lines that each end with `\n`.
    pub fn search<'a>(&'a self, text: &'a str) -> Search<'a, Id> {
        Search::new(self, text, 0, self.sift(text).0.into())
    }

    /// The part of a search that reads every line, so that another thread can do it.
    pub fn sift(&self, text: &str) -> Sifted {
        Sifted(self.prefilter.find(text.as_bytes()))
    }

    /// Adds the patterns that might match in this text, in no order.
    pub fn add_candidates(&self, text: &str, candidates: &mut Vec<Id>) {
        let mut found = self.prefilter.find(text.as_bytes());
        found.sort_unstable_by_key(|&(_, literal)| literal);
        found.dedup_by_key(|&mut (_, literal)| literal);
        candidates.extend(found.into_iter().flat_map(|(_, literal)| &self.by_literal[literal]));
    }

    /// Searches only some whole lines of a text that has been sifted.
    pub fn search_sifted<'a>(
        &'a self,
        text: &'a str,
        sifted: &'a Sifted,
        lines: Range<usize>,
    ) -> Search<'a, Id> {
        let before = |offset| sifted.0.partition_point(|&(start, _)| start < offset);
        let found = &sifted.0[before(lines.start)..before(lines.end)];
        Search::new(self, &text[..lines.end], lines.start, found.into())
    }
}

pub struct Search<'a, Id> {
    matcher: &'a Matcher<Id>,
    text: &'a [u8],
    position: usize,
    /// Each literal that was found, as its start and its id.
    found: Cow<'a, [(usize, usize)]>,
    /// How many of those have been passed.
    passed: usize,
    literals: Vec<usize>,
    candidates: Vec<Id>,
}

impl<'a, Id: Copy + Ord> Search<'a, Id> {
    fn new(
        matcher: &'a Matcher<Id>,
        text: &'a str,
        position: usize,
        found: Cow<'a, [(usize, usize)]>,
    ) -> Self {
        let text = text.as_bytes();
        Self {
            matcher,
            text,
            position,
            found,
            passed: 0,
            literals: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// Some place in the line that [`Self::next_line`] will give.
    pub fn peek(&self) -> Option<usize> {
        if self.matcher.unfiltered.is_empty() {
            self.found.get(self.passed).map(|&(inside, _)| inside)
        } else {
            Some(self.position).filter(|&position| position < self.text.len())
        }
    }

    /// The next line that has candidates, without its `\n`, and those candidates in order.
    pub fn next_line(&mut self) -> Option<(Range<usize>, &[Id])> {
        let mut start = self.position;
        if self.matcher.unfiltered.is_empty() {
            let (inside, _) = *self.found.get(self.passed)?;
            start += memrchr(b'\n', &self.text[start..inside]).map_or(0, |offset| offset + 1);
        }
        let end = start + memchr(b'\n', &self.text[start..])?;
        self.position = end + 1;

        self.literals.clear();
        let in_line = self.found[self.passed..].iter().take_while(|(start, _)| *start <= end);
        self.literals.extend(in_line.map(|&(_, literal)| literal));
        self.passed += self.literals.len();
        self.literals.sort_unstable();
        self.literals.dedup();

        self.candidates.clone_from(&self.matcher.unfiltered);
        for &literal in &self.literals {
            self.candidates.extend(&self.matcher.by_literal[literal]);
        }
        self.candidates.sort_unstable();
        self.candidates.dedup();
        Some((start..end, &self.candidates))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    const WORDS: [&str; 14] = [
        "ask",
        "ASK",
        "a\u{17f}\u{212a}",
        "task",
        "été",
        "ÉTÉ",
        "err",
        "or",
        "k",
        " ",
        "42",
        "-",
        "a rather long run of text",
        "A Rather LONG run of text",
    ];

    fn regex() -> impl Strategy<Value = String> {
        let special = vec![r"\d+", ".*", r"\b", "^", "$", "[sk]", "[^a]", r"\n"];
        let leaf =
            prop_oneof![3 => select(&WORDS[..]), 1 => select(special)].prop_map(String::from);
        leaf.prop_recursive(3, 12, 4, |inner| {
            prop_oneof![
                3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
                1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("({a}|{b})")),
                1 => (inner.clone(), select(vec!["?", "*", "+", "{2}"]))
                    .prop_map(|(a, repeat)| format!("(?:{a}){repeat}")),
                1 => inner.prop_map(|a| format!("(?i:{a})")),
            ]
        })
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(600))]

        #[test]
        fn the_prefilter_never_loses_a_match(
            regexes in prop::collection::vec(regex(), 1..4),
            lines in prop::collection::vec(prop::collection::vec(select(&WORDS[..]), 0..6), 0..40),
        ) {
            let patterns: Vec<Pattern> = regexes.iter().map(|regex| Pattern::new(regex).unwrap()).collect();
            let text: String = lines.iter().map(|words| words.concat() + "\n").collect();
            let matching = |line: &str, id: &usize| patterns[*id].is_match(line);

            let mut expected = Vec::new();
            for line in text.split_terminator('\n') {
                expected.extend((0..patterns.len()).filter(|id| matching(line, id)).map(|id| (line, id)));
            }
            let matcher = Matcher::new(patterns.iter().enumerate());
            let half: usize = text.split_inclusive('\n').take(lines.len() / 2).map(str::len).sum();
            let sifted = matcher.sift(&text[..half]).then(half, matcher.sift(&text[half..]));
            let mut found = Vec::new();
            for part in [0..half, half..text.len()] {
                let mut search = matcher.search_sifted(&text, &sifted, part);
                while let Some((range, candidates)) = search.next_line() {
                    let line = &text[range];
                    found.extend(candidates.iter().filter(|id| !patterns[**id].rules_out(line) && matching(line, id)).map(|&id| (line, id)));
                }
            }
            let screen = Screen::new(patterns.iter().map(Some));
            let mut screened = Screened::default();
            for &(line, id) in &expected {
                screen.look_at(line, &mut screened);
                prop_assert!(screen.may_match(id, &screened));
            }
            prop_assert_eq!(found, expected);
        }
    }
}
