//! Follows a metric past its limit, or a probe's answers into a bad state, and back.

use picket_rule_sdk::probe::{Answer, Outcome};
use picket_rule_sdk::timing::Sustained;
use picket_rule_sdk::{Context, Finding, Instant, Lookup, Millis, Pairs, state};
use serde::{Deserialize, Serialize};

use crate::filter::Filter;
use crate::probe::OUTCOME_FIELDS;
use crate::report::{DAY, Facts, OUTLASTS_INCIDENT, Report};

/// The kind of signal that carries health samples.
pub const HEALTH: &str = "health";

/// The default margin, as a share of the limit.
const USUAL_MARGIN: f64 = 0.05;
/// A metric that settles inside the margin is no longer hovering after this long.
const SETTLED_AFTER: Millis = DAY;
/// The host ends any incident after a week with no finding, so one that goes on needs another.
const RENEWED_AFTER: Millis = 3 * DAY;
/// A key may hold a value of the sample, so there can be any number of them.
const MAX_KEYS: usize = 100;

pub struct Sample {
    /// None for the health samples.
    pub probe: Option<String>,
    /// With none, the filter alone decides.
    pub metric: Option<String>,
    /// A sample that does not fit it is clear.
    pub filter: Filter,
    pub above: Option<Bound>,
    pub below: Option<Bound>,
    pub sustained: Sustained,
    pub margin: Option<Bound>,
    pub clear_for: Millis,
}

pub enum Bound {
    Fixed(f64),
    Setting(String),
    Field(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    PastLimit,
    InMargin,
    Clear,
}

/// The time from a rule's finding to its recovery.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Episode {
    /// Those of the incidents that are open.
    keys: Vec<String>,
    reported: Instant,
    within_limit_since: Option<Instant>,
    clear_since: Option<Instant>,
}

impl Sample {
    /// A question that was not asked shows nothing. One that failed shows only that, so it must not
    /// pass for a recovery from something else.
    pub fn goes_by(&self, answer: &Answer) -> bool {
        let mut tested = self.filter.when.iter().chain(&self.filter.unless);
        let is_telling = match answer.outcome {
            Outcome::Answered => true,
            Outcome::Unavailable => false,
            Outcome::Missing | Outcome::Failed => {
                tested.any(|wanted| OUTCOME_FIELDS.contains(&wanted.field.as_str()))
            }
        };
        self.probe.as_ref() == Some(&answer.probe) && answer.tag.is_empty() && is_telling
    }

    /// Once its probe is no longer granted, no answer could say that the failure is over.
    pub fn end_if_revoked(&self, answer: &Answer, rule: &str, context: &Context) {
        let is_revoked = answer.outcome == Outcome::Unavailable
            && answer.why.starts_with("it is not granted")
            && self.probe.as_ref() == Some(&answer.probe);
        let episode_key = format!("{rule}/episode");
        if is_revoked && let Some(episode) = state::get::<Episode>(&episode_key) {
            for key in &episode.keys {
                context.recover(rule, key, Some("No longer watched, as its probe is not granted"));
            }
            state::delete(&episode_key);
        }
    }

    /// `stretch_key` names the state of the time that the metric has been past the limit.
    pub fn observe(
        &self,
        facts: &Facts,
        time: Instant,
        stretch_key: &str,
        report: &Report,
        context: &mut Context,
    ) {
        let Some(level) = self.level(facts.fields, context) else { return };
        let fires = self.sustained.observe(stretch_key, time, level == Level::PastLimit);

        let episode_key = format!("{}/episode", report.rule);
        let stored = state::get::<Episode>(&episode_key);
        let Some(mut episode) = stored.clone().or(fires.then(Episode::default)) else { return };
        episode.note(level, time);
        let is_stale = time.saturating_sub(episode.reported) >= RENEWED_AFTER;
        if fires || (level == Level::PastLimit && is_stale) {
            let finding = report.finding(facts, context);
            episode.add(&finding.key, time);
            // A renewal is no new failure, so it must not act again.
            let proposals = if fires { finding.proposals } else { Vec::new() };
            report.tell(Finding { proposals, ..finding }, None, time, context);
        }

        if episode.is_over(self.clear_for, time) {
            for key in &episode.keys {
                report.recover(key, facts, context);
            }
            state::delete(&episode_key);
        } else if stored.as_ref() != Some(&episode) {
            state::set_until(&episode_key, &episode, time.saturating_add(OUTLASTS_INCIDENT));
        }
    }

    /// None if the sample lacks a number that is needed.
    fn level(&self, fields: &Pairs, context: &Context) -> Option<Level> {
        if !self.filter.fits(fields) {
            return Some(Level::Clear);
        }
        let Some(metric) = &self.metric else { return Some(Level::PastLimit) };
        let value = number(fields.value(metric)?)?;
        let read = |bound: &Option<Bound>| match bound.as_ref()? {
            Bound::Fixed(number) => Some(*number),
            Bound::Setting(name) => number(context.setting(name)?),
            Bound::Field(name) => number(fields.value(name)?),
        };
        let is_lacking = |bound| matches!(bound, &Some(Bound::Field(_))) && read(bound).is_none();
        if is_lacking(&self.above) || is_lacking(&self.below) {
            return None;
        }
        let margin = |limit: f64| read(&self.margin).unwrap_or_else(|| usual_margin(limit, value));
        let above = read(&self.above);
        let below = read(&self.below);
        if above.is_some_and(|limit| value > limit) || below.is_some_and(|limit| value < limit) {
            Some(Level::PastLimit)
        } else if above.is_some_and(|limit| value > limit - margin(limit))
            || below.is_some_and(|limit| value < limit + margin(limit))
        {
            Some(Level::InMargin)
        } else {
            Some(Level::Clear)
        }
    }
}

impl Episode {
    fn note(&mut self, level: Level, time: Instant) {
        // If the clock was set back, the time starts again.
        let since = |earlier: Option<Instant>| earlier.map_or(time, |earlier| earlier.min(time));
        self.within_limit_since =
            (level != Level::PastLimit).then(|| since(self.within_limit_since));
        self.clear_since = (level == Level::Clear).then(|| since(self.clear_since));
    }

    fn add(&mut self, key: &str, time: Instant) {
        self.reported = time;
        self.keys.retain(|other| other != key);
        self.keys.insert(0, key.to_owned());
        self.keys.truncate(MAX_KEYS);
    }

    fn is_over(&self, clear_for: Millis, time: Instant) -> bool {
        self.clear_since.is_some_and(|since| time - since >= clear_for)
            || self
                .within_limit_since
                .is_some_and(|since| time - since >= SETTLED_AFTER.max(clear_for))
    }
}

/// A count has no fractions: under a limit of "fewer than 1 player", one player is clear.
fn usual_margin(limit: f64, value: f64) -> f64 {
    let margin = limit.abs() * USUAL_MARGIN;
    if limit.fract() == 0.0 && value.fract() == 0.0 { margin.floor() } else { margin }
}

pub fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| !number.is_nan())
}
