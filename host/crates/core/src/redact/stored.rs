//! Takes the config's own secrets out of what is about to be stored.
//!
//! Masking on the way out is not enough, since Picket forgets a secret that has left the config.

use super::{Level, MASK, Redactor, spans};
use crate::finding::Finding;

impl Redactor {
    pub fn finds_known_secret_in(&self, text: &str) -> bool {
        !self.known_secrets(text).is_empty()
    }

    /// Every line stays a line, and each offset in `line_starts` moves with the line that it starts.
    pub fn mask_lines<'a>(
        &self,
        text: &mut String,
        line_starts: impl IntoIterator<Item = &'a mut usize>,
    ) {
        let found = spans::line_by_line(text, self.known_secrets(text));
        let masked = self.margin().dropped_from(spans::masked(text, found, MASK));
        if masked == *text {
            return;
        }
        let before = starts_of_lines(text);
        let after = starts_of_lines(&masked);
        for start in line_starts {
            *start = after[before.partition_point(|line| line <= start) - 1];
        }
        *text = masked;
    }

    /// Only free text is masked, so that no password can spoil the name of a pack or a rule.
    pub fn mask_finding(&self, finding: &mut Finding) {
        let Finding { summary, cause, advice, fields, key, evidence, proposals, .. } = finding;
        let told = [summary, key].into_iter().chain(cause).chain(advice).chain(fields.values_mut());
        let quoted = evidence.iter_mut().map(|quoted| &mut quoted.text);
        let proposed = proposals.iter_mut().flat_map(|proposal| {
            let captures = proposal.proof.iter_mut().flat_map(|proof| proof.captures.values_mut());
            proposal.arguments.values_mut().chain([&mut proposal.reason]).chain(captures)
        });
        self.mask_each(told.chain(quoted).chain(proposed).chain(&mut finding.hints.plural));
    }

    pub fn mask_each<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        for text in texts {
            *text = self.redact(text, Level::ConfiguredOrCut);
        }
    }
}

fn starts_of_lines(text: &str) -> Vec<usize> {
    let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
    std::iter::once(0).chain(later).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_number_and_offsets_follow_them() {
        let redactor = Redactor::new(["a-long-password".into(), "upper\nlower".into()]);
        let mut text = "é a-long-password\nupper\nlower\nlast a-long-pa…[cut]\n".to_owned();
        let mut starts = starts_of_lines(&text);
        redactor.mask_lines(&mut text, &mut starts);
        assert_eq!(text, "é [secret]\n[secret]\n[secret]\nlast …[cut]\n");
        assert_eq!(starts, starts_of_lines(&text));
    }

    #[test]
    fn a_secret_that_is_part_of_the_mask_is_masked_once() {
        let redactor = Redactor::new(["secret".into()]);
        let mut text = "a secret\n".to_owned();
        for _ in 0..2 {
            redactor.mask_lines(&mut text, []);
            assert_eq!(text, "a [secret]\n");
        }
    }
}
