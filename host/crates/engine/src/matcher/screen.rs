//! Rules out most of a line's exclusions in one pass.
//!
//! Their literals are too common to look for in every line, so this looks only at the lines of hits.

use std::collections::BTreeMap;

use picket_core::pattern::Pattern;

use super::prefilter::Prefilter;

pub struct Screen {
    prefilter: Prefilter,
    /// For each pattern, the ids of its literals. None if it might match any text.
    literals: Vec<Option<Box<[usize]>>>,
}

/// The literals that are in one text.
#[derive(Default)]
pub struct Screened(Vec<(usize, usize)>);

impl Screen {
    /// A pattern is known by its position. One that is not given is never ruled out.
    pub fn new<'p>(patterns: impl Iterator<Item = Option<&'p Pattern>>) -> Self {
        let mut ids = BTreeMap::<&[u8], usize>::new();
        let mut all = Vec::new();
        let mut id_of = |literal: &'p Vec<u8>| {
            *ids.entry(literal).or_insert_with(|| {
                all.push(literal[..].into());
                all.len() - 1
            })
        };
        let literals = patterns
            .map(|pattern| {
                let mut own: Box<[usize]> =
                    pattern?.literals.as_ref()?.iter().map(&mut id_of).collect();
                own.sort_unstable();
                Some(own)
            })
            .collect();
        Self { prefilter: Prefilter::new(all), literals }
    }

    pub fn look_at(&self, text: &str, screened: &mut Screened) {
        screened.0.clear();
        self.prefilter.find_unsorted(text.as_bytes(), &mut screened.0);
        // A long line may have one literal thousands of times.
        screened.0.sort_unstable_by_key(|&(_, literal)| literal);
        screened.0.dedup_by_key(|&mut (_, literal)| literal);
    }

    pub fn may_match(&self, pattern: usize, screened: &Screened) -> bool {
        self.literals[pattern].as_ref().is_none_or(|own| {
            screened.0.iter().any(|(_, literal)| own.binary_search(literal).is_ok())
        })
    }
}
