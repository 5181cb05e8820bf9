//! Works out which kind of rule was written.

use picket_rule_sdk::PatternId;
use picket_rule_sdk::timing::{Deadline, Sequence, Sustained, Threshold};

use super::{Compiler, Result};
use crate::filter::Filter;
use crate::format::{self, Located, Scalar, Text, each, located};
use crate::report::{MINUTE, SETTING_PREFIX};
use crate::rule::Condition;
use crate::sample::{Bound, HEALTH, Sample};
use crate::spanned::Spanned;

/// These bound what one key can hold in the pack's state.
const MAX_COUNT: u32 = 10_000;
const MAX_STEPS: usize = 10;

impl Compiler<'_> {
    pub(super) fn condition(
        &mut self,
        rule: &format::Rule,
        patterns: &[PatternId],
    ) -> Result<Condition> {
        let within = self.window(rule)?;
        if let Some(steps) = rule.steps() {
            return self.steps(rule, steps, within).map(Condition::Steps);
        }
        self.check_has_no_step_keys(rule)?;
        if let Some(count) = &rule.count {
            if !(1..=MAX_COUNT).contains(count.get_ref()) {
                let hint = format!("use a count from 1 to {MAX_COUNT}");
                return Err(self.source.problem(count.span().start, "count is out of range", hint));
            }
            Ok(Condition::Count(Threshold { count: *count.get_ref(), within }))
        } else if let Some(then) = &rule.then {
            if !(1..MAX_STEPS).contains(&each(then).len()) {
                let hint = format!("give from 1 to {} patterns", MAX_STEPS - 1);
                let message = "`then` has too few or too many steps";
                return Err(self.source.problem(then.span().start, message, hint));
            }
            let later = self.regexes(Some(then), rule.ignore_case)?;
            let mut steps = vec![patterns.to_vec()];
            steps.extend(later.into_iter().map(|pattern| vec![pattern]));
            Ok(Condition::Sequence(Sequence { steps: steps.len(), within }, steps))
        } else if let Some(without) = &rule.without {
            self.manifest.wakes = true;
            let meets = self.regexes(Some(without), rule.ignore_case)?;
            Ok(Condition::Without(Deadline { within }, meets))
        } else if let Some(silence) = &rule.silence {
            self.manifest.wakes = true;
            Ok(Condition::Silence(Deadline { within: self.duration(located(silence))? }))
        } else if let Some(sample) = &rule.sample {
            self.sample(sample)
        } else if let Some(Located { text: kind, at }) = rule.signal.as_ref().map(located) {
            self.check_name(kind, at)?;
            self.subscribe(kind);
            Ok(Condition::Signal(kind.to_owned()))
        } else {
            Ok(Condition::EveryHit)
        }
    }

    /// Checks that there is one condition at most, with `within` if and only if it needs one.
    fn window(&self, rule: &format::Rule) -> Result<u64> {
        let conditions = [
            ("count", rule.count.as_ref().map(Spanned::span)),
            ("then", rule.then.as_ref().map(Spanned::span)),
            ("without", rule.without.as_ref().map(Spanned::span)),
            ("all", rule.all.as_ref().map(Spanned::span)),
            ("order", rule.order.as_ref().map(Spanned::span)),
            ("silence", rule.silence.as_ref().map(Spanned::span)),
            ("signal", rule.signal.as_ref().map(Spanned::span)),
            ("sample", rule.sample.as_ref().map(Spanned::span)),
        ];
        let mut given = conditions.into_iter().filter_map(|(key, span)| Some((key, span?.start)));
        let first = given.next();
        if let (Some((first, _)), Some((second, at))) = (first, given.next()) {
            let message = format!("a rule cannot have both `{first}` and `{second}`");
            return Err(self.source.problem(at, message, "split it into two rules"));
        }
        let windowed =
            first.filter(|(key, _)| matches!(*key, "count" | "then" | "without" | "all" | "order"));
        let is_one_line = rule.steps().is_some_and(
            |steps| matches!(&steps.get_ref()[..], [one] if one.get_ref().parts().1 == 1),
        );
        match (windowed, &rule.within) {
            (Some(_), Some(within)) => self.duration(located(within)),
            (None, None) => Ok(0),
            (Some(_), None) if is_one_line => Ok(0),
            (Some((key, at)), None) => {
                let hint = r#"add a line such as `within = "1m"`"#;
                Err(self.source.problem(at, format!("`{key}` needs a window"), hint))
            }
            (None, Some(within)) => {
                let hint = "add `count`, `then`, `without`, `all` or `order`, or remove it";
                Err(self.source.problem(within.span().start, "`within` has no effect here", hint))
            }
        }
    }

    fn sample(&mut self, spanned: &Spanned<format::Sample>) -> Result<Condition> {
        let sample = spanned.get_ref();
        let at = spanned.span().start;
        let has_limit = sample.above.is_some() || sample.below.is_some();
        let has_filter = !sample.when.is_empty() || !sample.unless.is_empty();
        if !has_limit && (sample.metric.is_some() || !has_filter) {
            let hint = match sample.metric {
                Some(_) => "add `above` or `below`",
                None => "add a `metric` with `above` or `below`, or a `probe` with `when`",
            };
            return Err(self.source.problem(at, "the sample has no limit", hint));
        }
        // Each connector sends its own health samples, so only a metric says which of them count.
        if sample.metric.is_none() && (has_limit || sample.probe.is_none()) {
            let hint = "add `metric = ...` to this table";
            return Err(self.source.problem(at, "the sample has no metric", hint));
        }
        let mut fields = Vec::new();
        if let Some(probe) = &sample.probe {
            fields = self.sampled_fields(located(probe))?;
            if let Some(metric) = &sample.metric {
                self.check_field(located(metric), &fields)?;
            }
        } else if has_filter {
            let message = "`when` and `unless` are for a probe's answers";
            return Err(self.source.problem(at, message, "add `probe`, or use a [[rule.case]]"));
        } else {
            self.subscribe(HEALTH);
        }
        let known: Vec<&str> = fields.iter().map(String::as_str).collect();
        let filter = Filter {
            when: self.field_patterns(&sample.when, Some(&known))?,
            unless: self.field_patterns(&sample.unless, Some(&known))?,
        };
        let bound = |bound: &Option<Scalar>| {
            bound.as_ref().map(|bound| self.bound(bound, &fields, at)).transpose()
        };
        let time = |time: &Option<Text>| {
            time.as_ref().map(|time| self.duration(located(time))).transpose()
        };
        let lasting = time(&sample.lasting)?.unwrap_or(0);
        let margin = bound(&sample.margin)?;
        if matches!(margin, Some(Bound::Fixed(margin)) if margin < 0.0) {
            let hint = "give the distance from the limit, whichever side that is on";
            return Err(self.source.problem(at, "the margin is negative", hint));
        }
        Ok(Condition::Sample(Sample {
            probe: sample.probe.as_ref().map(|probe| probe.get_ref().clone()),
            metric: sample.metric.as_ref().map(|metric| metric.get_ref().clone()),
            filter,
            above: bound(&sample.above)?,
            below: bound(&sample.below)?,
            sustained: Sustained { lasting },
            margin,
            clear_for: time(&sample.clear_for)?.unwrap_or(lasting.max(MINUTE)),
        }))
    }

    pub(super) fn subscribe(&mut self, kind: &str) {
        if !self.manifest.signals.iter().any(|declared| declared == kind) {
            self.manifest.signals.push(kind.to_owned());
        }
    }

    fn bound(&self, bound: &Scalar, fields: &[String], at: usize) -> Result<Bound> {
        let text = bound.to_string();
        if let Some(field) = fields.iter().find(|field| text == format!("{{{field}}}")) {
            return Ok(Bound::Field(field.clone()));
        }
        let mut settings = self.manifest.settings.iter().map(|setting| &setting.name);
        let setting = settings.find(|name| text == format!("{{{SETTING_PREFIX}{name}}}"));
        let bound = setting.cloned().map(Bound::Setting).or(text.parse().ok().map(Bound::Fixed));
        bound.ok_or_else(|| {
            let hint = r#"use a number, or "{settings.NAME}" with NAME under [settings], or a probe's "{FIELD}""#;
            self.source.problem(at, format!("`{text}` cannot be a limit or a margin"), hint)
        })
    }
}
