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
    /// An entry reaches further on from its cue than back, so a long one is found by its start.
    First,
}

/// Regexes for texts of which every match holds one, if there are such texts.
pub fn cues(regex: &str) -> Option<Vec<String>> {
    let ast = Parser::new().parse(regex).ok()?;
    let (longest, mut first) = (required(&ast, Pick::Longest)?, required(&ast, Pick::First)?);
    first.retain(|text| !longest.contains(text));
    // A cue may match too much, so it need not know how far the flag reaches.
    let mut flags = regex.split("(?").skip(1).filter_map(|it| it.split([':', ')']).next());
    let case = if flags.any(|it| it.contains('i')) { "(?i)" } else { "" };
    let cue = |texts: Vec<String>| {
        let choices: Vec<String> = texts.iter().map(|text| literal(text)).collect();
        format!("{case}{}", choices.join("|"))
    };
    Some([longest, first].into_iter().filter(|it| !it.is_empty()).map(cue).collect())
}

fn required(ast: &Ast, pick: Pick) -> Option<Vec<String>> {
    let required = |ast| required(ast, pick);
    match ast {
        Ast::Literal(literal) => Some(vec![literal.c.to_string()]),
        Ast::Group(group) => required(&group.ast),
        Ast::Alternation(branches) => {
            branches.asts.iter().map(required).collect::<Option<Vec<_>>>().map(|it| it.concat())
        }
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
            let first = runs.iter().find(|it| shortest(it) >= Some(MIN_FIRST_BYTES));
            first.filter(|_| pick == Pick::First).or(runs.iter().max_by_key(shortest)).cloned()
        }
        _ => None,
    }
}

fn character(ast: &Ast) -> Option<char> {
    if let Ast::Literal(literal) = ast { Some(literal.c) } else { None }
}

#[test]
fn the_cues_are_the_longest_and_the_first_text_that_each_branch_needs() {
    assert_eq!(
        cues(r"app.*panic: lost\.|db [0-9]+ gone").unwrap(),
        [r"panic: lost\.| gone", "app|db "]
    );
    assert_eq!(
        cues("(?i)a.+(?:refused|timed out)(?:, giving up for good)?").unwrap(),
        ["(?i)refused|timed out"]
    );
    assert_eq!(cues("lost|[0-9]+"), None);
}
