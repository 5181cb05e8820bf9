//! Tells the lines of a printed query from the database's answer.

use crate::line::Line;
use crate::text::{shorten, strip_ignoring_case};

const STATEMENTS: [&str; 13] = [
    "SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "CREATE", "ALTER", "DROP", "TRUNCATE",
    "SHOW", "CALL", "WITH", "SET",
];
const CLAUSES: [&str; 16] = [
    "FROM", "WHERE", "AND", "OR", "ON", "JOIN", "LEFT", "RIGHT", "INNER", "ORDER", "GROUP",
    "HAVING", "LIMIT", "VALUES", "UNION", "PRIMARY",
];

/// Matches at least the lines that [`is_query`] and [`is_parameters`] do.
pub fn regex() -> String {
    let words = [STATEMENTS.join("|"), CLAUSES.join("|")].join("|");
    format!(
        r#"(?:^|[\]║] )(?:[ \t]+[^ \t\[]|Query:|[`(){{}}]|\[["0-9\[\]{{]|(?i-u:{words})(?: |$))"#
    )
}

pub fn is_statement(text: &str) -> bool {
    // `SELECT command denied to user` starts like a query, but it is the database's answer.
    text.starts_with("Query:")
        || (starts_with_word(text, &STATEMENTS) && !text.contains(" command denied to "))
}

/// A query's first line, or a later one of a query that was written over several.
pub fn is_query(line: &Line) -> bool {
    is_statement(&line.body)
        || starts_with_word(&line.body, &CLAUSES)
        || line.body.starts_with(['`', '(', ')'])
}

pub fn is_parameters(line: &Line) -> bool {
    // A list of numbers looks like a tag, and leaves no body.
    line.body.starts_with(['[', '{']) || matches!(line.body.as_str(), "" | "undefined")
}

/// A query on one line, without the parameters printed after it, which are players' data.
pub fn excerpt<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let query = lines.take(20).collect::<Vec<_>>().join(" ");
    let query = query.strip_prefix("Query:").unwrap_or(&query);
    let end = [" : [", " [", " {"].iter().filter_map(|mark| query.find(mark)).min();
    let query = query[..end.unwrap_or(query.len())].trim();
    (!query.is_empty()).then(|| shorten(query, 300))
}

fn starts_with_word(text: &str, words: &[&str]) -> bool {
    let mut rests = words.iter().filter_map(|word| strip_ignoring_case(text, word));
    rests.any(|rest| rest.is_empty() || rest.starts_with([' ', '(']))
}
