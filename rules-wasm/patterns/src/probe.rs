//! Turns a probe's answer into fields.

use picket_rule_sdk::probe::{Answer, Outcome};
use picket_rule_sdk::{Context, Lookup, Pairs};

use crate::note::add_missing;
use crate::report::SETTING_PREFIX;
use crate::rule::Extract;
use crate::sample::number;

/// The fields that tell how a question ended.
pub const OUTCOME_FIELDS: [&str; 3] = ["outcome", "status", "why"];
pub const OTHER_FIELDS: [&str; 2] = ["took_ms", "size_bytes"];
/// Each line costs a call to the host for each pattern, and a pack's time is limited.
const MAX_LINES: usize = 10_000;

pub struct Probe {
    pub name: String,
    pub extracts: Vec<Extract>,
    pub percents: Vec<Percent>,
}

pub struct Percent {
    pub name: String,
    pub part: String,
    pub of: String,
}

impl Probe {
    pub fn fields(&self, answer: &Answer, context: &Context) -> Pairs {
        let outcome = match answer.outcome {
            Outcome::Answered => "answered",
            Outcome::Missing => "missing",
            Outcome::Failed => "failed",
            Outcome::Unavailable => "unavailable",
        };
        let own = [
            ("outcome", Some(outcome.to_owned())),
            ("status", answer.status.map(|status| status.to_string())),
            ("why", Some(answer.why.clone()).filter(|why| !why.is_empty())),
            ("took_ms", Some(answer.took.to_string())),
            ("size_bytes", answer.entries.first().map(|file| file.size.to_string())),
        ];
        let mut fields: Pairs =
            own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();

        let text = answer.text();
        // Half a line could give half a number.
        let whole_lines =
            if answer.is_cut { &text[..text.rfind('\n').unwrap_or(0)] } else { &text[..] };
        let lines: Vec<&str> =
            whole_lines.lines().filter(|line| !line.is_empty()).take(MAX_LINES).collect();
        for extract in &self.extracts {
            add_missing(&mut fields, extract.fields(lines.iter().copied()));
        }
        for percent in &self.percents {
            if let Some(value) = percent.value(&fields, context) {
                fields.push((percent.name.clone(), value.to_string()));
            }
        }
        fields
    }
}

impl Percent {
    /// To one decimal place. None if a number is missing, or the whole is zero.
    fn value(&self, fields: &Pairs, context: &Context) -> Option<f64> {
        let read = |name: &str| match name.strip_prefix(SETTING_PREFIX) {
            Some(setting) => number(context.setting(setting)?),
            None => number(fields.value(name)?),
        };
        let share = read(&self.part)? / read(&self.of)?;
        share.is_finite().then(|| (share * 1000.0).round() / 10.0)
    }
}
