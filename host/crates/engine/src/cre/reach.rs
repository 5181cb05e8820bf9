//! Finds the regexes that nothing in a log can match, once Picket has read it.

use regex_syntax::hir::{Class, Hir, HirKind};

/// Line endings, and what is dropped from a line.
const TAKEN_OUT: [u8; 4] = [b'\n', b'\r', 0x1b, 0];

pub fn can_match(hir: &Hir) -> bool {
    let is_kept = |code: u32| !TAKEN_OUT.map(u32::from).contains(&code);
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => true,
        HirKind::Literal(text) => text.0.iter().all(|&byte| is_kept(byte.into())),
        HirKind::Class(Class::Unicode(class)) => class
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .any(|character| is_kept(character.into())),
        HirKind::Class(Class::Bytes(class)) => class
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .any(|byte| is_kept(byte.into())),
        HirKind::Repetition(repeat) => repeat.min == 0 || can_match(&repeat.sub),
        HirKind::Capture(group) => can_match(&group.sub),
        HirKind::Concat(parts) => parts.iter().all(can_match),
        HirKind::Alternation(branches) => branches.iter().any(can_match),
    }
}

#[test]
fn only_a_regex_whose_every_match_needs_what_is_taken_out_is_hopeless() {
    let can = |regex| can_match(&regex_syntax::parse(regex).unwrap());
    for regex in [r"a\n", r"a[\r\n]+b", r"\x1b\[31m", r"(a\n|b\r){2}", r"(?i)a\x00"] {
        assert!(!can(regex), "{regex}");
    }
    for regex in [r"a\n?b", r"a\s+b", r"a\n|b", r"(?:\x1b\[0m)*a", r"[^\n]"] {
        assert!(can(regex), "{regex}");
    }
}
