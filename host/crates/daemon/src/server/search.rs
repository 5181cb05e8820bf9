//! Finds words in an incident, as the caller would be shown it. A search of the stored text would let
//! a caller spell out a masked secret, letter by letter.
//!
//! Masking is slow, so text that lacks a word before masking is ruled out first.

use memchr::memmem;
use picket_core::incident::Incident;
use picket_core::redact::{Level, Redactor, STAND_INS};
use serde_json::{Value, json};

use crate::present;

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
    words: Vec<Word>,
    is_masked: bool,
    redactor: Redactor,
}

#[derive(Clone)]
struct Word {
    text: String,
    /// Masking can bring it about, so the unmasked text must have no say. Otherwise a search for
    /// part of a mask would show whether the secret has those letters.
    may_be_in_mask: bool,
    /// JSON would write it in another way.
    needs_escape: bool,
}

impl Word {
    fn new(typed: &str) -> Self {
        let text = caseless(typed);
        let is_in_mask = STAND_INS.iter().any(|mask| caseless(mask).contains(&text));
        Self {
            may_be_in_mask: is_in_mask || text.contains(['[', ']', '…']),
            needs_escape: text.contains(|letter: char| letter < ' ' || "\"\\".contains(letter)),
            text,
        }
    }

    fn is_in(&self, caseless: &str) -> bool {
        memmem::find(caseless.as_bytes(), self.text.as_bytes()).is_some()
    }
}

impl Search {
    pub fn new(words: &str, is_masked: bool, redactor: Redactor) -> Self {
        Self { words: words.split_whitespace().map(Word::new).collect(), is_masked, redactor }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// False if an incident that is stored as this JSON cannot be found.
    pub fn may_fit(&self, stored: &str) -> bool {
        let stored = caseless(stored);
        self.words
            .iter()
            .all(|word| word.may_be_in_mask || word.needs_escape || word.is_in(&stored))
    }

    pub fn finds(&self, incident: &Incident) -> bool {
        let is_missing = |word: &&Word| !self.is_in_heading(word, incident);
        let missing: Vec<&Word> = self.words.iter().filter(is_missing).collect();
        if missing.is_empty() {
            return true;
        }
        let unmasked = caseless(&unmasked_details(incident));
        if !missing.iter().all(|word| word.may_be_in_mask || word.is_in(&unmasked)) {
            return false;
        }
        let shown = self.shown_text(incident);
        missing.iter().all(|word| word.is_in(&shown))
    }

    /// These texts are masked one by one, so most searches need mask only one of them.
    fn is_in_heading(&self, word: &Word, incident: &Incident) -> bool {
        let worst = incident.worst();
        let has = |text: &str| word.is_in(&caseless(text));
        let shows = |text: &str| {
            has(text) && (!self.is_masked || has(&self.redactor.redact(text, Level::Outgoing)))
        };
        let names = [&incident.target, &format!("{}/{}", worst.pack, worst.rule), &worst.title];
        let mut prose = [&worst.summary].into_iter().chain(&worst.cause).chain(&worst.advice);
        names.into_iter().any(|name| shows(name))
            || prose
                .any(|text| has(text) && shows(&self.redactor.redact(text, Level::ConfiguredOrCut)))
    }

    fn shown_text(&self, incident: &Incident) -> String {
        let shown = json!(present::incident(incident.clone(), &self.redactor));
        caseless(&text_of(&if self.is_masked { self.redactor.outgoing_json(shown) } else { shown }))
    }
}

/// All that is searched besides the heading, and a little more.
fn unmasked_details(incident: &Incident) -> String {
    let mut texts: Vec<&str> = Vec::new();
    let findings = &incident.findings;
    for finding in findings.first.iter().chain(&findings.worst).chain([&findings.latest]) {
        texts.extend([finding.summary.as_str(), &finding.key]);
        texts.extend(finding.fields.values().map(String::as_str));
        texts.extend(finding.evidence.iter().map(|quoted| quoted.text.as_str()));
    }
    texts.extend(
        incident.scale.resources.iter().chain(&incident.course.all_clear).map(String::as_str),
    );
    texts.join("\n")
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
    const DOT_ABOVE: &str = "\u{307}";
    let folded = text.to_lowercase().to_uppercase();
    let has_dot = memmem::find(folded.as_bytes(), DOT_ABOVE.as_bytes()).is_some();
    if has_dot { folded.replace(DOT_ABOVE, "") } else { folded }
}

#[cfg(test)]
mod tests {
    use picket_core::finding::{Evidence, Finding, Severity};
    use picket_core::lines::Numbering;
    use picket_store::{Changes, Store};
    use proptest::prelude::*;

    use super::*;

    const TEXT: &str =
        r#"(password=|hunter2|10\.1\.2\.3|a@b\.io|sec|ret|ß|İ|"|\\|\[|p|\x01| ){1,8}"#;

    proptest! {
        #![proptest_config(picket_test_kit::seeded(200))]

        #[test]
        fn the_shortcuts_find_just_what_the_shown_text_has(
            summary in TEXT,
            line in TEXT,
            words in r#"(hunter|10\.1|a@b|sec|ip|e|=\[|SS|i|"|\\|\x01|t/r|source| ){1,2}"#,
            is_masked: bool,
        ) {
            let quote = Evidence { line: 1, numbering: Numbering::Running, text: line, source: None };
            let bare = Finding::bare("t".into(), "r".into(), Severity::Error, summary);
            let mut changes = Changes::default();
            changes.findings.add("x", Finding { evidence: vec![quote], ..bare }, 1);
            let mut store = Store::scratch().unwrap();
            let incident = store.commit(&changes, 1).unwrap().opened.remove(0);
            let search = Search::new(&words, is_masked, Redactor::new(["hunter2".into()]));
            let shown = search.shown_text(&incident);
            let candidate = store.incident_if(incident.id, |text| search.may_fit(text)).unwrap();
            prop_assert_eq!(
                candidate.is_some_and(|candidate| search.finds(&candidate)),
                search.words.iter().all(|word| word.is_in(&shown))
            );
        }
    }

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
