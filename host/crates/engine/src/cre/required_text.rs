//! Finds what one line of an entry must hold, for a regex that may match across several.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, RepetitionKind, RepetitionRange};

use super::go_regex::literal;

/// A shorter text is in too many lines to be worth a look at each.
const MIN_FIRST_BYTES: usize = 3;

/// Which part of a sequence stands for it.
#[derive(Clone, Copy, PartialEq)]
enum Pick {
    Longest,
    /// An entry is gathered further after the matching line than before it, so a long entry is best
    /// found by its start.
    First,
}

/// Regexes for texts of which every match holds one, if there are such texts.
pub fn required_patterns(regex: &str) -> Option<Vec<String>> {
    let ast = Parser::new().parse(regex).ok()?;
    let longest = required(&ast, Pick::Longest)?;
    let mut first = required(&ast, Pick::First)?;
    first.retain(|text| !longest.contains(text));
    // These patterns may match too much, so it does not matter how far the flag reaches.
    let mut flags = regex.split("(?").skip(1).filter_map(|group| group.split([':', ')']).next());
    let case = if flags.any(|letters| letters.contains('i')) { "(?i)" } else { "" };
    let pattern = |texts: Vec<String>| {
        let choices: Vec<String> = texts.iter().map(|text| literal(text)).collect();
        format!("{case}{}", choices.join("|"))
    };
    Some([longest, first].into_iter().filter(|texts| !texts.is_empty()).map(pattern).collect())
}

fn required(ast: &Ast, pick: Pick) -> Option<Vec<String>> {
    let required = |ast| required(ast, pick);
    match ast {
        Ast::Literal(literal) => Some(vec![literal.c.to_string()]),
        Ast::Group(group) => required(&group.ast),
        Ast::Alternation(branches) => branches
            .asts
            .iter()
            .map(required)
            .collect::<Option<Vec<_>>>()
            .map(|texts| texts.concat()),
        Ast::Repetition(repeat) => match repeat.op.kind {
            RepetitionKind::OneOrMore
            | RepetitionKind::Range(
                RepetitionRange::Exactly(1..)
                | RepetitionRange::AtLeast(1..)
                | RepetitionRange::Bounded(1.., _),
            ) => required(&repeat.ast),
            _ => None,
        },
        Ast::Concat(parts) => {
            let runs = parts.asts.chunk_by(|a, b| character(a).and(character(b)).is_some());
            let runs = runs.filter_map(|run| match run {
                [part] => required(part),
                _ => Some(vec![run.iter().filter_map(character).collect()]),
            });
            let runs: Vec<Vec<String>> = runs.collect();
            let shortest = |texts: &&Vec<String>| texts.iter().map(String::len).min();
            let first = runs.iter().find(|run| shortest(run) >= Some(MIN_FIRST_BYTES));
            first.filter(|_| pick == Pick::First).or(runs.iter().max_by_key(shortest)).cloned()
        }
        _ => None,
    }
}

fn character(ast: &Ast) -> Option<char> {
    if let Ast::Literal(literal) = ast { Some(literal.c) } else { None }
}

#[test]
fn the_patterns_are_the_longest_and_the_first_text_that_each_branch_needs() {
    assert_eq!(
        required_patterns(r"app.*panic: lost\.|db [0-9]+ gone").unwrap(),
        [r"panic: lost\.| gone", "app|db "]
    );
    assert_eq!(
        required_patterns("(?i)a.+(?:refused|timed out)(?:, giving up for good)?").unwrap(),
        ["(?i)refused|timed out"]
    );
    assert_eq!(required_patterns("lost|[0-9]+"), None);
}
