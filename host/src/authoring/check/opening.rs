//! Reads from a regex whether its telling words could be in the middle of somebody else's line.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look};

/// A repeat with less room than this cannot hold a program's prefix.
const ROOM_FOR_A_PREFIX: u32 = 16;
/// Ignoring case turns a letter into a class of up to this many.
const CASES_OF_A_LETTER: usize = 3;

enum OpeningPart {
    Fixed(char),
    /// Any run of characters from this class, which includes letters and spaces.
    Free(ClassUnicode),
    Other,
}

/// If a stranger's text could match the regex, returns the reason, worded to follow "This pattern".
pub fn find(regex: &str) -> Option<&'static str> {
    let hir = regex_syntax::parse(regex).ok()?;
    let first = hir.properties().look_set_prefix();
    if ![Look::Start, Look::StartLF, Look::StartCRLF]
        .into_iter()
        .any(|anchor| first.contains(anchor))
    {
        return Some("can match anywhere in a line");
    }
    let parts = parts(&hir);
    let overruns = |at: usize| match (&parts[at], parts.get(at + 1)) {
        (OpeningPart::Free(class), Some(OpeningPart::Fixed(delimiter))) => has(class, *delimiter),
        (part, _) => matches!(part, OpeningPart::Free(_)),
    };
    let mut after = parts.iter().skip((0..parts.len()).find(|&at| overruns(at))?);
    let relies_on_words = after
        .any(|part| matches!(part, OpeningPart::Fixed(character) if character.is_alphabetic()));
    relies_on_words.then_some("lets any text come before words that it relies on")
}

/// Returns one path through the regex. Where there is a choice, it takes a branch that has free
/// text.
fn parts(hir: &Hir) -> Vec<OpeningPart> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Vec::new(),
        HirKind::Literal(text) => {
            String::from_utf8_lossy(&text.0).chars().map(OpeningPart::Fixed).collect()
        }
        HirKind::Class(_) => vec![letter(hir).map_or(OpeningPart::Other, OpeningPart::Fixed)],
        HirKind::Capture(capture) => parts(&capture.sub),
        HirKind::Concat(all) => all.iter().flat_map(parts).collect(),
        HirKind::Alternation(branches) => {
            let is_open = |way: &Vec<OpeningPart>| {
                way.iter().any(|part| matches!(part, OpeningPart::Free(_)))
            };
            branches.iter().map(parts).max_by_key(is_open).unwrap_or_default()
        }
        HirKind::Repetition(repeat) => match class(&repeat.sub) {
            Some(class)
                if repeat.max.is_none_or(|most| most >= ROOM_FOR_A_PREFIX)
                    && has(&class, ' ')
                    && has(&class, 'a') =>
            {
                vec![OpeningPart::Free(class)]
            }
            _ => parts(&repeat.sub),
        },
    }
}

fn class(hir: &Hir) -> Option<ClassUnicode> {
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class.clone()),
        HirKind::Class(Class::Bytes(class)) => class.to_unicode_class(),
        HirKind::Capture(capture) => class(&capture.sub),
        _ => None,
    }
}

fn letter(hir: &Hir) -> Option<char> {
    let class = class(hir)?;
    let active = || class.iter().flat_map(|range| range.start()..=range.end());
    active().next().filter(|_| active().nth(CASES_OF_A_LETTER).is_none())
}

fn has(class: &ClassUnicode, wanted: char) -> bool {
    class.iter().any(|range| (range.start()..=range.end()).contains(&wanted))
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_pattern_that_can_start_anywhere_is_open() {
        for regex in ["cache is stuck$", "^a|cache is stuck", "(?:^| )stuck", "(?:^x)?stuck"] {
            assert_eq!(find(regex), Some("can match anywhere in a line"), "{regex}");
        }
    }

    #[test]
    fn free_text_before_words_is_open() {
        for regex in [
            "^.*cache is stuck$",
            r"^\[ *script:long-named-shop\] .*stuck",
            r"(?i)^\[.+?\] cache is stuck$",
            r"^\[app\] (?<who>.{1,200}): cache is stuck$",
            r"^(?:\d+|.*: )?cache is stuck",
            r"^[^\n]*\s+cache is stuck",
            r"^ok$|^[\w ]+ is stuck for good",
        ] {
            assert!(
                find(regex).is_some_and(|reason| reason.starts_with("lets any text")),
                "{regex}"
            );
        }
    }

    #[test]
    fn text_that_is_fenced_in_or_comes_last_is_not() {
        for regex in [
            r"^\[ *script:(?<resource>[\w-]+)\] cache is stuck$",
            r"(?i)^\[[^\]]+\] cache is stuck$",
            r"(?m)^\S+ \S+ cache is stuck",
            r"^cache is stuck: \(.*\)$",
            r"^.{8} cache is stuck|^cache is gone.*",
        ] {
            assert_eq!(find(regex), None, "{regex}");
        }
    }
}
