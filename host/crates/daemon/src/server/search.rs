//! Finds words in an incident, as the caller would be shown it. A search of the stored text would let
//! a caller spell out a masked secret, letter by letter.

use picket_api::wire::Incident;
use picket_core::redact::Redactor;
use serde_json::{Value, json};

/// The keys of an incident whose text is searched.
const SEARCHED: [&str; 12] = [
    "target",
    "title",
    "summary",
    "cause",
    "advice",
    "key",
    "fields",
    "evidence",
    "resources",
    "all_clear",
    "first",
    "latest",
];

#[derive(Clone)]
pub struct Search {
    words: Vec<String>,
    is_masked: bool,
}

impl Search {
    pub fn new(words: &str, is_masked: bool) -> Self {
        Self { words: words.split_whitespace().map(caseless).collect(), is_masked }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn finds(&self, incident: &Incident, redactor: &Redactor) -> bool {
        if self.is_empty() {
            return true;
        }
        let shown =
            if self.is_masked { redactor.outgoing_json(json!(incident)) } else { json!(incident) };
        let text = caseless(&text_of(&shown));
        self.words.iter().all(|word| text.contains(word))
    }
}

fn text_of(incident: &Value) -> String {
    let name = |key: &str| incident[key].as_str().unwrap_or_default();
    let mut text = format!("{}/{}", name("pack"), name("rule"));
    for key in SEARCHED {
        match &incident[key] {
            Value::Object(fields) if key == "fields" => {
                fields.values().for_each(|value| append(&mut text, value));
            }
            value => append(&mut text, value),
        }
    }
    text
}

/// Each string gets a line of its own, so that no word is found across two of them.
fn append(text: &mut String, value: &Value) {
    match value {
        Value::String(string) => {
            text.push('\n');
            text.push_str(string);
        }
        Value::Array(items) => items.iter().for_each(|item| append(text, item)),
        Value::Object(record) => {
            for part in ["summary", "evidence", "text"].iter().filter_map(|key| record.get(*key)) {
                append(text, part);
            }
        }
        _ => {}
    }
}

/// Lower case alone would keep apart what only differs there, such as ß and ss, or σ and ς.
fn caseless(text: &str) -> String {
    // The Turkish İ becomes an i with a second dot.
    const DOT_ABOVE: char = '\u{307}';
    let mut folded = text.to_lowercase().to_uppercase();
    folded.retain(|character| character != DOT_ABOVE);
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_is_ignored_in_any_script() {
        let pairs = [
            ("Straße", "STRASSE"),
            ("STRAẞE", "strasse"),
            ("ΟΔΟΣ", "οδοσ"),
            ("İstanbul", "istanbul"),
            ("KIRMIZI", "kırmızı"),
            ("Ошибка", "ОШИБКА"),
        ];
        for (one, other) in pairs {
            assert_eq!(caseless(one), caseless(other));
        }
        assert_ne!(caseless("año"), caseless("ano"));
    }
}
