//! Works out which kind of rule was written.

use picket_rule_sdk::PatternId;
use picket_rule_sdk::timing::{Deadline, Sequence, Sustained, Threshold};

use super::{Compiler, Result};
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
        if sample.above.is_none() && sample.below.is_none() {
            return Err(self.source.problem(
                at,
                "the sample has no limit",
                "add `above` or `below`",
            ));
        }
        self.subscribe(HEALTH);
        let bound =
            |bound: &Option<Scalar>| bound.as_ref().map(|bound| self.bound(bound, at)).transpose();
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
            metric: sample.metric.clone(),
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

    fn bound(&self, bound: &Scalar, at: usize) -> Result<Bound> {
        let text = bound.to_string();
        let mut settings = self.manifest.settings.iter().map(|setting| &setting.name);
        let setting = settings.find(|name| text == format!("{{{SETTING_PREFIX}{name}}}"));
        let bound = setting.cloned().map(Bound::Setting).or(text.parse().ok().map(Bound::Fixed));
        bound.ok_or_else(|| {
            let hint = r#"use a number, or "{settings.NAME}" with NAME under [settings]"#;
            self.source.problem(at, format!("`{text}` cannot be a limit or a margin"), hint)
        })
    }
}
