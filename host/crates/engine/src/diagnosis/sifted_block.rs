//! The part of diagnosis that reads every line. It needs no order, so any thread can do it.

use std::sync::Arc;

use picket_core::lines::Block;
use picket_core::records::{Format, Outline};

use crate::matcher::{Matcher, Sifted};
use crate::packs::Candidate;

pub struct SiftedBlock {
    pub block: Block,
    format: Format,
    matcher: Arc<Matcher<Candidate>>,
    survey: Survey,
}

/// Where some text's lines and literals are.
pub(super) struct Survey {
    /// Of the text, in bytes.
    pub length: usize,
    pub outline: Outline,
    pub sifted: Sifted,
}

impl SiftedBlock {
    pub fn new(block: Block, format: Format, matcher: Arc<Matcher<Candidate>>) -> Self {
        Self { survey: Survey::of(&block.text, format, &matcher), block, format, matcher }
    }

    /// Does the work again if the packs or the format have changed since.
    pub(super) fn into_parts(
        self,
        format: Format,
        matcher: &Arc<Matcher<Candidate>>,
    ) -> (Block, Survey) {
        if self.format == format && Arc::ptr_eq(&self.matcher, matcher) {
            return (self.block, self.survey);
        }
        let survey = Survey::of(&self.block.text, format, matcher);
        (self.block, survey)
    }
}

impl Survey {
    pub fn nothing() -> Self {
        Self { length: 0, outline: Outline::of("", Format::AUTO), sifted: Sifted::default() }
    }

    fn of(text: &str, format: Format, matcher: &Matcher<Candidate>) -> Self {
        Self { length: text.len(), outline: Outline::of(text, format), sifted: matcher.sift(text) }
    }

    /// Extends it back to the start of a text that ends with its own. Literals are looked for only
    /// from the offset `undecided` on.
    pub fn widened(
        self,
        text: &str,
        undecided: usize,
        format: Format,
        matcher: &Matcher<Candidate>,
    ) -> Self {
        let older = &text[..text.len() - self.length];
        let sifted = Sifted::default().then(undecided, matcher.sift(&older[undecided..]));
        Self {
            length: text.len(),
            outline: Outline::of(older, format).then(self.outline),
            sifted: sifted.then(older.len(), self.sifted),
        }
    }
}
