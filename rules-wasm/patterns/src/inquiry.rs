//! Asks a probe when a rule fires, and amends the finding with the answer.

use picket_rule_sdk::probe::{Answer, Outcome, Question};
use picket_rule_sdk::{Context, Finding, Hit, Instant, Millis, Pairs, Quote, state};
use serde::{Deserialize, Serialize};

use crate::note::{add_missing, clip_fields};
use crate::report::{Facts, MINUTE, Report};
use crate::template::Choices;

/// How long a first notice waits for the answer, unless the rule has a `wait` of its own.
pub const USUAL_WAIT: Millis = 5000;
/// An answer may never come, so a finding this much later asks again.
const PATIENCE: Millis = MINUTE / 2;
const KEPT_FOR: Millis = 5 * MINUTE;
const MAX_FILE_BYTES: u32 = 256 << 10;
/// A stranger may choose the path, and the host takes a very long question for a fault.
const MAX_PATH_BYTES: usize = 2000;
const MAX_QUOTES: usize = 10;

pub struct Inquiry {
    pub probe: String,
    /// Only for a probe of files.
    pub path: Option<Choices>,
}

/// A finding whose answer has not come yet.
#[derive(Serialize, Deserialize)]
struct Waiting {
    asked: Instant,
    key: String,
    fields: Pairs,
    /// The last is the finding's own line.
    quotes: Vec<Quote>,
}

impl Inquiry {
    /// A flood of findings with one key asks one question at a time.
    pub fn ask(&self, finding: &Finding, hit: Option<&Hit>, time: Instant, context: &Context) {
        let tag = format!("{}{}", tag_prefix(&finding.rule), finding.key);
        if state::get::<Waiting>(&tag).is_some_and(|other| other.asked.abs_diff(time) < PATIENCE) {
            return;
        }
        let mut quotes: Vec<Quote> = finding.quotes.iter().take(MAX_QUOTES).cloned().collect();
        quotes.extend(hit.map(|hit| context.quote(hit)));
        let mut waiting = Waiting {
            asked: time,
            key: finding.key.clone(),
            fields: finding.fields.clone(),
            quotes,
        };
        let question = match &self.path {
            None => Question::AsDeclared,
            Some(path) => match waiting.facts().fill(path, context) {
                Some(path) if path.len() <= MAX_PATH_BYTES => {
                    Question::read(path, 0, MAX_FILE_BYTES)
                }
                _ => return,
            },
        };
        clip_fields(&mut waiting.fields);
        state::set_until(&tag, &waiting, time.saturating_add(KEPT_FOR));
        context.ask(&self.probe, &question, &tag);
    }

    pub fn amend(&self, answer: &Answer, fields: &Pairs, report: &Report, context: &mut Context) {
        if answer.probe != self.probe || !answer.tag.starts_with(&tag_prefix(&report.rule)) {
            return;
        }
        let Some(mut waiting) = state::get::<Waiting>(&answer.tag) else { return };
        state::delete(&answer.tag);
        if answer.outcome == Outcome::Unavailable {
            return;
        }
        add_missing(&mut waiting.fields, fields.clone());
        let amendment = report.amendment(&waiting.facts(), context);
        context.report(Finding { key: waiting.key, quotes: waiting.quotes, ..amendment });
    }
}

impl Waiting {
    fn facts(&self) -> Facts<'_> {
        let line = self.quotes.last().map_or("", |quote| &quote.text);
        Facts { fields: &self.fields, line, whole: true }
    }
}

fn tag_prefix(rule: &str) -> String {
    format!("{rule}/asked/")
}
