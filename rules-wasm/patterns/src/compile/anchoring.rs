//! Reads from a regex whether it could match in the middle of a line that someone else wrote.
//!
//! This refuses only what is plainly open. `picket pack check` looks harder.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{AssertionKind, Ast, RepetitionKind, RepetitionRange};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opening {
    /// Some match need not start where the line does.
    Unanchored,
    /// Any text can come before words that the regex relies on.
    Wildcard,
}

/// None also for an invalid regex, which the host refuses with a better message.
pub fn opening(regex: &str) -> Option<Opening> {
    let ast = Parser::new().parse(regex).ok()?;
    if !is_anchored(&ast) {
        return Some(Opening::Unanchored);
    }
    (progress(&ast, Progress::Fixed) == Progress::WordsAfterWildcard).then_some(Opening::Wildcard)
}

fn is_anchored(ast: &Ast) -> bool {
    match ast {
        Ast::Assertion(assertion) => {
            matches!(assertion.kind, AssertionKind::StartLine | AssertionKind::StartText)
        }
        Ast::Group(group) => is_anchored(&group.ast),
        Ast::Alternation(choice) => choice.asts.iter().all(is_anchored),
        Ast::Concat(parts) => {
            parts.asts.iter().find(|part| !matches!(part, Ast::Flags(_))).is_some_and(is_anchored)
        }
        _ => false,
    }
}

/// What has been met on the worst path through a regex, from the left.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Fixed,
    Wildcard,
    WordsAfterWildcard,
}

fn progress(ast: &Ast, before: Progress) -> Progress {
    match ast {
        Ast::Literal(literal) if literal.c.is_alphabetic() && before == Progress::Wildcard => {
            Progress::WordsAfterWildcard
        }
        Ast::Repetition(repeat) if is_dot(&repeat.ast) && is_unbounded(&repeat.op.kind) => {
            before.max(Progress::Wildcard)
        }
        Ast::Repetition(repeat) => progress(&repeat.ast, before),
        Ast::Group(group) => progress(&group.ast, before),
        Ast::Concat(parts) => parts.asts.iter().fold(before, |so_far, part| progress(part, so_far)),
        Ast::Alternation(choice) => {
            choice.asts.iter().map(|branch| progress(branch, before)).max().unwrap_or(before)
        }
        _ => before,
    }
}

fn is_dot(ast: &Ast) -> bool {
    match ast {
        Ast::Group(group) => is_dot(&group.ast),
        _ => matches!(ast, Ast::Dot(_)),
    }
}

fn is_unbounded(kind: &RepetitionKind) -> bool {
    matches!(
        kind,
        RepetitionKind::ZeroOrMore
            | RepetitionKind::OneOrMore
            | RepetitionKind::Range(RepetitionRange::AtLeast(_))
    )
}

#[test]
fn only_a_regex_that_is_fixed_from_the_start_of_the_line_has_no_opening() {
    for regex in ["up$", "^a|up", "(?:^| )up", "(?:^x)?up", r"\^up", "[^a]up", "(?i)up"] {
        assert_eq!(opening(regex), Some(Opening::Unanchored), "{regex}");
    }
    for regex in ["^.*up", r"^\[.+?\] up", "^(?:a|.*: )?up", "^(?<who>.{1,}) is up", "^(.)*up"] {
        assert_eq!(opening(regex), Some(Opening::Wildcard), "{regex}");
    }
    for regex in [r"(?i)(?:^\S+ )up", "^a|^b", r"\Aup: (.*)$", "^up .*|^on", "(?x) ^ .{8} up"] {
        assert_eq!(opening(regex), None, "{regex}");
    }
}
