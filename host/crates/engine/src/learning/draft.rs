//! Writes a pattern rule for a cluster. It never has an action.

use picket_core::finding::Severity;
use picket_core::redact::MASK;
use picket_core::text::{CUT_MARK, printable};

use super::{Backtest, Cluster};

pub const LEARNED_FILE: &str = "learned.toml";
pub const LEARNED_HEADER: &str = "# Picket adds the rules that you accept to the end of this file. Edit it as you like.\n\
    [pack]\nname = \"learned\"\nversion = \"1\"\n";

/// A pattern with fewer letters is too broad, whatever the retained lines happen to hold.
const MIN_LETTERS: usize = 8;
const NOISE: &str = "noise";

#[derive(Clone, PartialEq)]
pub struct Draft {
    pub rule: String,
    pub pattern: String,
    /// One `[[rule]]`.
    pub toml: String,
    pub backtest: Backtest,
}

impl Draft {
    pub fn is_for_noise(&self) -> bool {
        self.rule.rsplit_once('-').is_some_and(|(name, _)| name == NOISE)
    }

    /// With `as_noise` the rule only keeps the lines from counting as failures.
    pub fn new(cluster: &Cluster, as_noise: bool) -> Result<Self, &'static str> {
        let latest = std::slice::from_ref(&cluster.latest.text);
        let examples = if cluster.examples.is_empty() { latest } else { &cluster.examples };
        if examples.iter().any(|example| example.ends_with(CUT_MARK)) {
            return Err("its lines are too long to make a pattern from");
        }
        let template = cluster.template.to_string();
        if template.replace(MASK, "").chars().filter(|letter| letter.is_alphabetic()).count()
            < MIN_LETTERS
        {
            return Err("its lines have too little fixed text for a safe pattern");
        }
        // Noise must not hide the same words with another code or reason.
        let pattern = if as_noise {
            cluster.template.narrow_regex(&cluster.lines())
        } else {
            cluster.template.regex()
        };
        // The cluster knows a secret only by its mask, and the log has the real one.
        let pattern = pattern.replace(&regex::escape(MASK), r#"(?:"[^"]*"|'[^']*'|\S+)"#);
        let explanation = cluster.explanation.as_ref().filter(|_| !as_noise);
        let title = explanation
            .map(|answer| answer.title.as_str())
            .filter(|title| !title.is_empty() && !title.ends_with(CUT_MARK));
        let rule = if as_noise { NOISE.into() } else { slug(title.unwrap_or(&template)) };
        // The id is not made from the cluster's, because a wider draft or a new database would
        // reuse that.
        let rule = format!("{rule}-{}", &blake3::hash(pattern.as_bytes()).to_string()[..4]);
        let literal = |text: &str| text.replace('{', "{{").replace('}', "}}");
        let marked = |text: &str| literal(&format!("{text} (Written by a model.)"));
        let named = title.map(|title| format!("{title} (named by a model)"));
        let keys = [
            ("id", Some(rule.clone())),
            ("title", named.clone()),
            ("pattern", Some(pattern.clone())),
            (
                "severity",
                Some(if as_noise { Severity::Info } else { cluster.severity }.name().to_owned()),
            ),
            (
                "summary",
                Some(named.as_ref().map_or("{@line}".into(), |title| literal(title) + ": {@line}")),
            ),
            ("cause", explanation.map(|answer| marked(&answer.cause))),
            (
                "advice",
                explanation
                    .filter(|answer| !answer.advice.is_empty())
                    .map(|answer| marked(&answer.advice)),
            ),
        ];
        // One line each, so that nothing a model wrote can look like another key to the reviewer.
        let quoted = |text: &str| toml::Value::from(printable(text).as_ref()).to_string();
        let keys: String = keys
            .into_iter()
            .filter_map(|(key, value)| Some(format!("{key} = {}\n", quoted(&value?))))
            .collect();
        let tests: String =
            examples.iter().map(|line| format!("  {},\n", toml::Value::from(&line[..]))).collect();
        let toml = format!("[[rule]]\n{keys}must_fire = [\n{tests}]\n");
        Ok(Self { rule, pattern, toml, backtest: Backtest::default() })
    }
}

fn slug(text: &str) -> String {
    let words = text
        .split(|character: char| !character.is_ascii_alphabetic())
        .filter(|word| (2..=12).contains(&word.len()));
    let slug = words.take(4).collect::<Vec<_>>().join("-").to_lowercase();
    if slug.is_empty() { "failure".into() } else { slug }
}
