//! A pattern pack as it is written. `docs/pattern-packs.md` describes each key.
//!
//! The doc comments here are the descriptions in `schemas/pack.schema.json`.

mod incident;
mod probe;
mod round;

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

pub use self::incident::{Case, Ending, FieldPatterns};
pub use self::probe::{Ask, Probe};
pub use self::round::Round;
use crate::spanned::Spanned;

pub type Text = Spanned<String>;
pub type Table = BTreeMap<String, Scalar>;

/// A pattern pack for Picket: rules that name failures in logs.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct File {
    /// What the pack is.
    pub pack: Header,
    /// Named pieces of regex. Any regex can use one as `%{name}`.
    #[serde(default)]
    pub define: BTreeMap<String, Text>,
    /// Names with default values, which the config can change.
    #[serde(default)]
    pub settings: Table,
    /// For a field, the words for each of its values. A template uses them as `{labels.field}`.
    #[serde(default)]
    pub labels: BTreeMap<String, BTreeMap<String, String>>,
    /// A read-only question about the target, which the operator must grant.
    #[serde(default)]
    pub probe: Vec<Spanned<Probe>>,
    /// One failure: how to find it, and what to say.
    #[serde(default)]
    pub rule: Vec<Spanned<Rule>>,
    /// A tool's builds, test runs or restarts, which end the incidents that they show to be mended.
    #[serde(default)]
    pub round: Vec<Spanned<Round>>,
}

/// All that can be read of a file in any format.
#[derive(Deserialize)]
pub struct AnyFile {
    pub pack: AnyHeader,
}

#[derive(Deserialize)]
pub struct AnyHeader {
    pub format: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// Letters, digits, `-`, `_` and `.`.
    pub name: Text,
    /// The pack's own version, such as "1.0.0".
    #[cfg_attr(test, schemars(with = "String"))]
    pub version: Spanned<Scalar>,
    /// The version of this format: 1, the default.
    pub format: Option<Spanned<u32>>,
    /// What the pack is for.
    #[serde(default)]
    pub description: String,
    /// Regexes for lines that no rule of the pack may match.
    pub exclude: Option<Spanned<Texts>>,
    /// Regexes. A record of level `info` or `debug` is a hit only on its first line, if that matches one.
    pub at_info: Option<Spanned<Texts>>,
    /// For people: anything, such as `author`.
    #[serde(default)]
    pub metadata: Table,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Letters, digits, `-`, `_` and `.`. Use a built-in rule's only for the same failure.
    pub id: Text,
    /// The rule's name, for people.
    pub title: Option<String>,
    /// The rule says only that a line looks bad.
    #[serde(default)]
    pub fallback: bool,
    /// Ids of rules that explain the same lines better.
    pub yields_to: Option<Spanned<Texts>>,
    /// For people: anything, such as a link.
    #[serde(default)]
    pub metadata: Table,

    /// Regexes. The first that matches gives the fields, from its `(?<name>...)` groups.
    pub pattern: Option<Spanned<Texts>>,
    /// Plain text to look for, with no special characters.
    pub text: Option<Spanned<Texts>>,
    /// Match in any letter case.
    #[serde(default)]
    pub ignore_case: bool,
    /// Regexes for lines to leave out.
    pub exclude: Option<Spanned<Texts>>,
    /// Leave out lines of any other level: "none", "debug", "info", "warning", "error" or "fatal".
    pub level: Option<Spanned<Texts>>,
    /// Every record of these levels is a hit, whether or not `pattern` and `exclude` match.
    pub or_level: Option<Spanned<Texts>>,
    /// Fields of the line's record, each with a regex that its whole value must match.
    #[serde(default)]
    pub record: FieldPatterns,

    /// How many earlier lines to show as context.
    pub before: Option<Spanned<u32>>,
    /// How many later lines to show as context.
    pub after: Option<Spanned<u32>>,
    /// A regex for the lines just before the hit that belong to the finding.
    pub lead: Option<Text>,
    /// A regex for one line, before the lead or the hit, that belongs to the finding.
    pub heading: Option<Text>,
    /// Which following lines belong to the finding: a stack trace, by default.
    pub trace: Option<Spanned<Trace>>,
    /// Regexes that add fields from the lead, the hit and the trace.
    #[serde(default)]
    pub extract: Vec<Spanned<Extract>>,
    /// A regex for lines that an `extract` uses only if it matches no other, such as a library's frames.
    pub last_resort: Option<Text>,
    /// Names of fields. A hit counts only if it has one of them.
    pub require_any: Option<Spanned<Texts>>,

    /// Fire when this many lines match `within` a time.
    pub count: Option<Spanned<u32>>,
    /// Regexes that must match after the pattern, in order, `within` a time.
    pub then: Option<Spanned<Texts>>,
    /// Fire if none of these regexes matches after the pattern, `within` a time.
    pub without: Option<Spanned<Texts>>,
    /// Steps to be met in any order, `within` a time.
    pub all: Option<Spanned<Vec<Spanned<Needed>>>>,
    /// Steps to be met in this order, `within` a time.
    pub order: Option<Spanned<Vec<Spanned<Needed>>>>,
    /// Lines that call off a match of `all` or `order`.
    #[serde(default)]
    pub unless: Vec<Spanned<Excuse>>,
    /// For `all` and `order`: join each line that has no timestamp to the one before.
    pub multiline: Option<Spanned<bool>>,
    /// The window for `count`, `then`, `without`, `all` or `order`, such as "5m".
    pub within: Option<Text>,
    /// Fire when the pattern has matched before, and then does not for this long.
    pub silence: Option<Text>,
    /// Fire when a health metric, or a field of a probe's answers, passes a limit or has a value.
    pub sample: Option<Spanned<Sample>>,
    /// Fire on an event of this kind, such as `connector-down` or `process-exit`.
    pub signal: Option<Text>,
    /// A probe to ask when the rule fires. The finding is then amended with its answer's fields.
    pub ask: Option<Spanned<Ask>>,

    /// How bad it is: "error" by default.
    #[cfg_attr(test, schemars(extend("enum" = ["info", "warning", "error", "critical"])))]
    pub severity: Option<Text>,
    /// What happened, in a line. `{name}` is a field. Of a list, the first that can be filled in.
    pub summary: Spanned<Texts>,
    /// Why it happened: a template, like `summary`.
    pub cause: Option<Spanned<Texts>>,
    /// What to do: a template, like `summary`.
    pub advice: Option<Spanned<Texts>>,
    /// A template. Findings with the same key fold into one incident.
    pub key: Option<Spanned<Texts>>,
    /// Whether running a failed command again could help.
    pub worth_retrying: Option<bool>,
    /// An action to propose.
    #[serde(default)]
    pub action: Vec<Action>,
    /// What to say when the fields have certain values. The first case that fits is used.
    #[serde(default)]
    pub case: Vec<Spanned<Case>>,

    /// A line or a signal that means that the failure is mended.
    #[serde(default)]
    pub ending: Vec<Spanned<Ending>>,
    /// The all-clear's title: a template, like `summary`.
    pub all_clear: Option<Spanned<Texts>>,
    /// Whether the incident lasts until it recovers: true by default if the rule has an ending.
    pub until_recovered: Option<Spanned<bool>>,
    /// The incident also ends after this long with no finding, from "1m" to "1d".
    pub quiet_after: Option<Text>,
    /// What is in trouble, such as `database`: a template. Incidents about it are one failure.
    pub about: Option<Spanned<Texts>>,
    /// Templates for subjects whose incidents may explain this one.
    pub caused_by: Option<Spanned<Texts>>,
    /// Holds the first notice for this long, "30s" at most, so that it can tell of what follows.
    pub wait: Option<Text>,
    /// Of equally severe findings, the one with the highest rank supplies the text: 0 by default.
    pub rank: Option<u32>,
    /// The lines say all that the finding does, unless it fits a case. `picket watch` then adds nothing in a terminal.
    #[serde(default)]
    pub obvious: bool,

    /// Logs that the rule must fire on, one test each.
    pub must_fire: Option<Spanned<Texts>>,
    /// Logs that the rule must not fire on, one test each.
    pub must_not_fire: Option<Spanned<Texts>>,
    /// A test that must pass before the pack is used.
    #[serde(default)]
    pub test: Vec<Spanned<Test>>,
}

impl Rule {
    pub fn steps(&self) -> Option<&Spanned<Vec<Spanned<Needed>>>> {
        self.all.as_ref().or(self.order.as_ref())
    }

    pub fn goes_by_record_alone(&self) -> bool {
        let has_pattern = self.pattern.is_some() || self.text.is_some() || self.steps().is_some();
        !has_pattern && (self.level.is_some() || !self.record.is_empty())
    }

    pub fn is_multiline(&self) -> bool {
        self.multiline.as_ref().is_some_and(|multiline| *multiline.get_ref())
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields, expecting = "expected a regex or { pattern, count }")]
pub enum Needed {
    Once(String),
    Counted {
        /// The step's regex.
        pattern: String,
        /// How many lines must match it: 1 by default.
        count: Option<u32>,
    },
}

impl Needed {
    pub fn parts(&self) -> (&str, u32) {
        match self {
            Self::Once(pattern) => (pattern, 1),
            Self::Counted { pattern, count } => (pattern, count.unwrap_or(1)),
        }
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a regex or { pattern, from, shift, extend, for }")]
pub enum Excuse {
    Plain(String),
    Timed {
        /// A regex for a line that calls the match off.
        pattern: String,
        /// The period starts at this one of the match's lines: 1 by default.
        from: Option<u32>,
        /// Moves the period's start. "-30s" looks back.
        shift: Option<String>,
        /// Adds to the period's length, which is otherwise the time that the match took.
        extend: Option<String>,
        /// The period's whole length, in place of `extend`.
        #[serde(rename = "for")]
        lasting: Option<String>,
    },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected true, false, a regex, or { starts, continues, ends, resumes }")]
pub enum Trace {
    Usual(bool),
    Continues(String),
    Full {
        /// A regex for the trace's first line: `continues` by default.
        starts: Option<String>,
        /// A regex for any later line.
        continues: String,
        /// A regex for a line that fails `continues`, but is the trace's last.
        ends: Option<String>,
        /// A regex for a line straight after the last, which opens the trace again.
        resumes: Option<String>,
    },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields, expecting = "expected a regex or { last = REGEX }")]
pub enum Extract {
    First(String),
    Last {
        /// A regex that takes its fields from the last line that it matches.
        last: String,
    },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// A probe with a schedule, whose answers are the samples.
    pub probe: Option<Text>,
    /// The metric, such as `disk_percent`, or a field of the probe's.
    pub metric: Option<Text>,
    /// Fields, each with a regex that its whole value must match.
    #[serde(default)]
    pub when: FieldPatterns,
    /// Fields, each with a regex that its whole value must not match.
    #[serde(default)]
    pub unless: FieldPatterns,
    /// The upper limit: a number, `{settings.name}`, or a probe's `{field}`.
    pub above: Option<Scalar>,
    /// The lower limit: a number, `{settings.name}`, or a probe's `{field}`.
    pub below: Option<Scalar>,
    /// How long the metric must stay past the limit, such as "2m".
    #[serde(rename = "for")]
    pub lasting: Option<Text>,
    /// How far inside the limit the metric must be to recover: 5% of the limit by default.
    pub margin: Option<Scalar>,
    /// How long it must stay that far inside: as long as `for` by default, and at least "1m".
    pub clear_for: Option<Text>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Action {
    /// The kind of action, such as `resource.restart`.
    pub kind: Text,
    /// Its arguments, as templates. It is left out if one has a gap.
    #[serde(default)]
    pub args: BTreeMap<String, Spanned<Scalar>>,
    /// Why it should help: a template.
    pub reason: Option<Spanned<Texts>>,
    /// Wait for a person even if the action is safe.
    #[serde(default)]
    pub ask_first: bool,
    /// The line that shows that it worked.
    pub verify: Option<Verify>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// A regex. Its groups must equal the finding's fields of the same names.
    pub pattern: Text,
    /// How long to wait for the line, such as "30s".
    pub within: Text,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Test {
    /// Shown when it fails.
    pub name: Option<String>,
    /// The log.
    pub lines: Option<Spanned<Texts>>,
    /// In place of `lines`: log lines, waits, samples, signals and answers.
    #[serde(default)]
    pub steps: Vec<Spanned<Step>>,
    /// `false` if the rule must not fire.
    pub fires: Option<bool>,
    /// Exactly how many findings the rule must give.
    pub times: Option<u32>,
    /// Whether the finding's incident must have ended after the last step, or must not have.
    pub ends: Option<bool>,
    /// The title of the all-clear with which it must have ended.
    pub all_clear: Option<String>,
    /// Fields that the finding must have.
    #[serde(default)]
    pub fields: Table,
    /// Settings that differ from the defaults.
    #[serde(default)]
    pub settings: Table,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = "expected a log line, { wait = TIME }, { sample = {...} }, { signal = KIND } or { answer = PROBE }"
)]
pub enum Step {
    Lines(String),
    Wait {
        /// Lets this time pass, such as "5m".
        wait: String,
    },
    Sample {
        /// A health sample: each metric's value.
        sample: Table,
    },
    Signal {
        /// An event of this kind.
        signal: String,
        /// The event's values.
        #[serde(default)]
        fields: Table,
    },
    Answer {
        /// The probe that answers: a question of a rule's if one waits, or else its schedule.
        answer: String,
        /// The body, the output or the file.
        text: Option<String>,
        /// An HTTP status, or a command's exit code.
        status: Option<u32>,
        /// How it ended: "answered" by default.
        #[cfg_attr(test, schemars(extend("enum" = ["answered", "missing", "failed", "unavailable"])))]
        outcome: Option<String>,
        /// Why it failed or is unavailable.
        why: Option<String>,
        /// The path that must have been asked about.
        path: Option<String>,
    },
}

/// A string, number or boolean, since packs see every value as text.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a string, a number, true or false")]
pub enum Scalar {
    Text(String),
    Whole(i64),
    Fraction(f64),
    Flag(bool),
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(value) => value.fmt(f),
            Self::Whole(value) => value.fmt(f),
            Self::Fraction(value) => value.fmt(f),
            Self::Flag(value) => value.fmt(f),
        }
    }
}

pub fn pairs(table: &Table) -> Vec<(String, String)> {
    table.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
}

/// One string or a list of them.
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(untagged))]
pub enum Texts {
    One(String),
    Many(Vec<Text>),
}

/// A string of the pack's file, with where it is.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub text: &'a str,
    /// The offset in the file, in bytes.
    pub at: usize,
}

/// Each string with its offset in the file.
pub fn each<'a>(texts: impl Into<Option<&'a Spanned<Texts>>>) -> Vec<Located<'a>> {
    let Some(texts) = texts.into() else { return Vec::new() };
    match texts.get_ref() {
        Texts::One(text) => vec![Located { text, at: texts.span().start }],
        Texts::Many(texts) => texts.iter().map(located).collect(),
    }
}

pub fn located(text: &Text) -> Located<'_> {
    Located { text: text.get_ref(), at: text.span().start }
}

// This is written by hand, because an untagged enum would lose each item's place in the file.
impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Texts;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string or a list of strings")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Texts, E> {
                Ok(Texts::One(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Texts, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Texts::Many)
            }
        }

        deserializer.deserialize_any(OneOrMany)
    }
}
