//! Finds the secrets that SQL names in one place and gives in another: in the rows of an `INSERT`,
//! and in the list of parameters that a driver such as oxmysql prints after a statement.
//!
//! A statement may span lines, each with the log's prefix. No text is read more than a few times.

use std::sync::LazyLock;

use regex::Regex;

use super::spans::Span;
use super::{MASK, names, regex};
use crate::text::CUT_MARK;

/// How many line breaks may lie between a statement's last `?` and its parameters.
const MAX_BREAKS: usize = 3;
/// Blanks, and perhaps the prefix of the next line.
const GAP: &str = r"\s*(?:\n[^\n()?]*)?";

static INSERT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(?:insert|replace)\s[^()]+\((?<columns>[^()]+)\)[^()]*?(?-u:\b)values?(?-u:\b)")
});
/// A lone `?` stands for all the rows.
static FIRST_ROW: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"^{GAP}[(?]")));
static NEXT_ROW: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"^{GAP},{GAP}\(")));
/// A column that is set to a `?`, or compared with one.
static BOUND: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"([A-Za-z0-9_]+)[`"\]]?\s*(?:=|<>|!=|\s(?i:like))\s*(?:[A-Za-z0-9_]+\(\s*)*\?"#)
});
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(?<upsert>key\s+)?(?-u:\b)(?:insert|replace|update|select|delete)\s")
});
/// The start of a JSON array, as opposed to a log's `[prefix]`.
static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"\[\s*(?:["'\[{]|(?:-?[0-9.]+|null|true|false)\s*(?:,|\]\s*(?:\^[0-9])?(?m:$)))"#)
});
/// The statement was a string in a record of JSON, so a later array is another record.
static RECORD_END: LazyLock<Regex> = LazyLock::new(|| regex(r#""\s*[\]}]"#));
/// A string, an escaped character, a bracket, a comma or a placeholder. A quote that more of a word
/// follows is inside its string.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"'(?:[^'\\\n]|\\.|'['\w])*'?|"(?:[^"\\\n]|\\.|"["\w])*"?|\\.|[()\[\]{},?]"#)
});
static BARE_VALUE: LazyLock<Regex> = LazyLock::new(|| regex(r"^[^\s(?@:$%\[][^\s(]*$"));
static NO_VALUE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^(?:(?i:null|default|true|false)|''|""|\.\.\.)$"#));

#[derive(Default)]
struct Found {
    secrets: Vec<Span>,
    /// Where each `?` is that stands for a secret.
    placeholders: Vec<usize>,
}

/// What stands between a pair of brackets.
struct List {
    items: Vec<Span>,
    end: usize,
}

pub fn find(text: &str) -> Vec<Span> {
    let mut found = Found::default();
    found.read_inserts(text);
    if text.contains('?') {
        let bound = BOUND.captures_iter(text).filter(|bound| is_secret_column(&bound[1]));
        found.placeholders.extend(bound.map(|bound| bound.get_match().end() - 1));
        found.placeholders.sort_unstable();
    }
    [found.secrets, parameters(text, &found.placeholders)].concat()
}

impl Found {
    fn read_inserts(&mut self, text: &str) {
        let mut done = 0;
        while let Some(insert) = INSERT.captures_at(text, done) {
            done = insert.get_match().end();
            let is_secret: Vec<bool> = insert["columns"].split(',').map(is_secret_column).collect();
            if !is_secret.contains(&true) {
                continue;
            }
            let mut lead_in = &FIRST_ROW;
            while let Some(opening) = lead_in.find(&text[done..]) {
                done += opening.end();
                if opening.as_str().ends_with('?') {
                    self.placeholders.push(done - 1);
                    break;
                }
                let row = List::read(text, done);
                // With too many values, there is no telling which is whose.
                let is_shifted = row.items.len() > is_secret.len();
                for (column, item) in row.items.into_iter().enumerate() {
                    if is_shifted || is_secret[column] {
                        self.read_value(text, item);
                    }
                }
                done = row.end;
                lead_in = &NEXT_ROW;
            }
        }
    }

    /// Of an expression only the strings go, so that no subquery can hide in the audit.
    fn read_value(&mut self, text: &str, item: Span) {
        let value = &text[item.clone()];
        if NO_VALUE.is_match(value) {
            return;
        }
        if BARE_VALUE.is_match(value) {
            return self.secrets.push(item);
        }
        for token in TOKEN.find_iter(value) {
            let start = item.start + token.start();
            if token.as_str() == "?" {
                self.placeholders.push(start);
            } else if token.as_str().starts_with(['\'', '"']) {
                self.secrets.push(start..start + token.len());
            }
        }
    }
}

/// The parameters that take the places of these placeholders, which are in order.
fn parameters(text: &str, mut placeholders: &[usize]) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut done = 0;
    while let Some(&first) = placeholders.first()
        && let Some(opening) = PARAMETERS.find_at(text, first)
    {
        let list = List::read(text, opening.start() + 1);
        let (own, later) = placeholders.split_at(placeholders.partition_point(|&at| at < list.end));
        let statements = STATEMENT.captures_iter(&text[done..first]);
        let statement = statements.filter(|head| head.name("upsert").is_none()).last();
        if let Some(head) = statement {
            let start = done + head.get_match().start();
            let sql = &text[start..opening.start()];
            let marks = TOKEN.find_iter(sql).filter(|token| token.as_str() == "?");
            let is_secret: Vec<bool> =
                marks.map(|mark| own.binary_search(&(start + mark.start())).is_ok()).collect();
            let gap = sql.rsplit('?').next().unwrap_or_default();
            if gap.matches('\n').count() <= MAX_BREAKS && !RECORD_END.is_match(gap) {
                spans.extend(list.secrets(text, &is_secret));
            }
        }
        done = list.end;
        placeholders = later;
    }
    spans
}

/// The column is the last word, since a log's prefix may stand before it.
fn is_secret_column(column: &str) -> bool {
    let is_joint = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    let name = column.rsplit(is_joint).find(|word| !word.is_empty()).unwrap_or_default();
    names::meaning(name).is_some_and(|meaning| meaning != names::Meaning::Key)
}

impl List {
    /// `start` is just after the opening bracket. A list that was cut ends there.
    fn read(text: &str, start: usize) -> Self {
        let mut items = Vec::new();
        let mut item_start = start;
        let mut depth = 0_usize;
        let mut last = text.len()..text.len();
        let mut read = start;
        for token in TOKEN.find_iter(&text[start..]) {
            let place = start + token.start()..start + token.end();
            if let Some(cut) = text[read..place.end].find(CUT_MARK) {
                last = read + cut..place.end;
                break;
            }
            read = place.end;
            match token.as_str() {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth > 0 => depth -= 1,
                ")" | "]" | "}" => {
                    last = place;
                    break;
                }
                "," if depth == 0 => {
                    items.push(trimmed(text, item_start..place.start));
                    item_start = place.end;
                }
                _ => {}
            }
        }
        items.push(trimmed(text, item_start..last.start));
        Self { items, end: last.end }
    }

    /// A list of lists is a batch, with the parameters of one run in each.
    fn secrets(&self, text: &str, is_secret: &[bool]) -> Vec<Span> {
        let is_list = |item: &Span| {
            text[item.clone()].starts_with('[') && !text[item.clone()].starts_with(MASK)
        };
        if self.items.iter().all(is_list) {
            let runs = self.items.iter().map(|item| Self::read(&text[..item.end], item.start + 1));
            runs.flat_map(|run| run.secrets_of_run(text, is_secret)).collect()
        } else {
            self.secrets_of_run(text, is_secret)
        }
    }

    /// If the counts differ, there is no telling which is whose, so all go.
    fn secrets_of_run(&self, text: &str, is_secret: &[bool]) -> Vec<Span> {
        let is_shifted = self.items.len() != is_secret.len();
        let items = self.items.iter().enumerate();
        let secret = items.filter(|&(at, _)| is_shifted || is_secret[at]).map(|(_, item)| item);
        secret.filter(|&item| !NO_VALUE.is_match(&text[item.clone()])).cloned().collect()
    }
}

fn trimmed(text: &str, span: Span) -> Span {
    let start = span.end - text[span.clone()].trim_start().len();
    start..start + text[span].trim().len()
}
