//! Finds every literal in a block. Each goes to the sparsest sieve that it is long enough for.

use aho_corasick::AhoCorasick;

use super::sieve::Sieve;

pub struct Prefilter {
    literals: Vec<Box<[u8]>>,
    long: Sieve<8, 8>,
    middling: Sieve<4, 4>,
    short: Sieve<3, 1>,
    /// Finds the literals that no sieve takes, and has their ids. It is slow, but no input makes it
    /// slower.
    rest: Option<(AhoCorasick, Vec<usize>)>,
    /// Some of those are ASCII. Ignoring case gives a few that are not, which most logs cannot hold.
    rest_has_ascii: bool,
}

impl Prefilter {
    pub fn new(literals: Vec<Box<[u8]>>) -> Self {
        let mut long = Sieve::new();
        let mut middling = Sieve::new();
        let mut short = Sieve::new();
        let is_left = |&id: &usize| {
            let literal = &literals[id];
            !(long.add(id, literal) || middling.add(id, literal) || short.add(id, literal))
        };
        let left: Vec<usize> = (0..literals.len()).filter(is_left).collect();
        let rest_has_ascii = left.iter().any(|&id| literals[id].is_ascii());
        let rest = (!left.is_empty()).then(|| {
            let mut builder = AhoCorasick::builder();
            let built =
                builder.ascii_case_insensitive(true).build(left.iter().map(|&id| &literals[id]));
            (built.expect("the limits on packs keep this far below the automaton's"), left)
        });
        Self { literals, long, middling, short, rest, rest_has_ascii }
    }

    /// Returns the start and the id of each occurrence, in order.
    pub fn find(&self, text: &[u8]) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        self.find_unsorted(text, &mut found);
        found.sort_unstable();
        found
    }

    pub fn find_unsorted(&self, text: &[u8], found: &mut Vec<(usize, usize)>) {
        self.long.find(text, &self.literals, found);
        self.middling.find(text, &self.literals, found);
        self.short.find(text, &self.literals, found);
        if let Some((automaton, ids)) = &self.rest
            && (self.rest_has_ascii || !text.is_ascii())
        {
            let all = automaton.find_overlapping_iter(text);
            found.extend(
                all.map(|occurrence| (occurrence.start(), ids[occurrence.pattern().as_usize()])),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bytes(length: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u8>> {
        // Few enough to repeat and to crowd a bucket, with pairs that the fold confuses.
        prop::collection::vec(prop::sample::select(&b"aaaaAb@`\xc3\xe3"[..]), length)
    }

    proptest! {
        #![proptest_config(picket_test_kit::seeded(150))]

        #[test]
        fn it_finds_exactly_what_a_plain_search_does(
            literals in prop::collection::vec(bytes(2..24), 1..60),
            crowd in 0..80usize,
            pieces in prop::collection::vec((any::<prop::sample::Index>(), bytes(0..9)), 0..12),
        ) {
            let alike = (0..crowd).map(|length| vec![b'a'; 3 + length % 40]);
            let literals: Vec<Box<[u8]>> = literals.into_iter().chain(alike).map(Vec::into).collect();
            let pieces = pieces.iter().map(|(pick, gap)| [gap, &pick.get(&literals)[..]].concat());
            let text = pieces.collect::<Vec<_>>().concat().to_ascii_uppercase();

            let places = (0..text.len()).flat_map(|start| (0..literals.len()).map(move |id| (start, id)));
            let is_there = |&(start, id): &(usize, usize)| {
                text[start..].get(..literals[id].len()).is_some_and(|slice| slice.eq_ignore_ascii_case(&literals[id]))
            };
            let expected: Vec<_> = places.filter(is_there).collect();
            prop_assert_eq!(Prefilter::new(literals).find(&text), expected);
        }
    }
}
