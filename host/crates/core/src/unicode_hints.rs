//! Names what a web page, a chat or a word processor leaves in pasted TOML, which is hard to see.

use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::Diagnostic;

/// Strings and comments may hold anything. So may the rest of a line whose string is not closed.
static FREE_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:\\.|[^"])*"?|'[^']*'?|#.*"#).expect("a valid regex"));

/// Replaces the diagnostic's hint, if its line has such a character.
pub fn explain(diagnostic: Diagnostic, text: &str) -> Diagnostic {
    let line = diagnostic.line.and_then(|line| text.split('\n').nth(line.checked_sub(1)? as usize));
    Diagnostic { hint: line.and_then(hint_for).or(diagnostic.hint), ..diagnostic }
}

fn hint_for(line: &str) -> Option<String> {
    if line.trim_start().starts_with("```") {
        return Some("remove the ``` lines, which are Markdown".to_owned());
    }
    FREE_TEXT.replace_all(line, "").chars().find_map(|character| match character {
        '‘'..='‟' => Some(format!("use straight quotes in place of {character}")),
        ' ' | '\t' | '\r' => None,
        _ if character.is_whitespace()
            || character.is_control()
            || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}') =>
        {
            let code = u32::from(character);
            Some(format!("type this line again: it has an invisible character, U+{code:04X}"))
        }
        _ => None,
    })
}

#[test]
fn strings_and_comments_are_not_blamed() {
    for line in ["a = \"\\\"“b”\"", "a = 'b\u{a0}c", "a = b # “c”", "é = 1\r"] {
        assert_eq!(hint_for(line), None, "{line}");
    }
    assert!(hint_for("a = ['b', “c”]").is_some());
}
