//! Remembers what is known of a line's exclusions, which its triggers mostly share.

use crate::matcher::{Screen, Screened};

/// Looking one up must stay quicker than running it.
const MAX_VERDICTS: usize = 32;

/// A record is tried in two forms by turns, so the last two texts are kept.
#[derive(Default)]
pub struct Exclusions([Known; 2]);

#[derive(Default)]
pub struct Known {
    text: String,
    screened: Screened,
    /// By each pattern's position among those of all the packs.
    verdicts: Vec<(usize, bool)>,
}

impl Exclusions {
    pub fn of(&mut self, text: &str, screen: &Screen) -> &mut Known {
        if self.0[0].text != text {
            self.0.swap(0, 1);
        }
        let known = &mut self.0[0];
        if known.text != text {
            text.clone_into(&mut known.text);
            screen.look_at(text, &mut known.screened);
            known.verdicts.clear();
        }
        known
    }
}

impl Known {
    /// None if the pattern has to be run.
    pub fn verdict(&self, pattern: usize, screen: &Screen) -> Option<bool> {
        if !screen.may_match(pattern, &self.screened) {
            return Some(false);
        }
        self.verdicts.iter().find(|(known, _)| *known == pattern).map(|&(_, matches)| matches)
    }

    pub fn remember(&mut self, pattern: usize, matches: bool) {
        if self.verdicts.len() < MAX_VERDICTS {
            self.verdicts.push((pattern, matches));
        }
    }
}
