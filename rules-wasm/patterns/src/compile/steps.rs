//! Checks `all`, `order` and `unless`.

use picket_rule_sdk::{Millis, PatternId};

use super::{Compiler, Result};
use crate::combination::{Bits, Combination, MAX_LINES, Period};
use crate::entry::STAMPED;
use crate::format::{self, Excuse, Located, Needed};
use crate::spanned::Spanned;
use crate::steps::Steps;

/// Far from overflow, and longer than state is of any use.
const MAX_TIME: Millis = 366 * 24 * 60 * 60 * 1000;

impl Compiler<'_> {
    pub(super) fn steps(
        &mut self,
        rule: &format::Rule,
        written: &Spanned<Vec<Spanned<Needed>>>,
        within: Millis,
    ) -> Result<Steps> {
        let at = written.span().start;
        let mut patterns = Vec::new();
        let mut counts = Vec::new();
        for step in written.get_ref() {
            let (regex, count) = step.get_ref().parts();
            patterns.push(
                self.regex(Located { text: regex, at: step.span().start }, rule.ignore_case)?,
            );
            counts.push(count as usize);
        }
        let lines = counts.iter().copied().fold(0, usize::saturating_add);
        if counts.contains(&0) || !(1..=MAX_LINES).contains(&lines) {
            let hint = format!("ask for 1 to {MAX_LINES} lines in all, and at least 1 of each");
            return Err(self.source.problem(at, "the steps need too few or too many lines", hint));
        }
        if counts.len().max(rule.unless.len()) > Bits::BITS as usize {
            let hint = format!("give {} steps at most, and as many in `unless`", Bits::BITS);
            return Err(self.source.problem(at, "the rule has too many patterns", hint));
        }
        let mut excuses = Vec::new();
        let mut periods = Vec::new();
        for excuse in &rule.unless {
            let (regex, period) = self.excuse(excuse, lines)?;
            excuses.push(
                self.regex(Located { text: regex, at: excuse.span().start }, rule.ignore_case)?,
            );
            periods.push(period);
        }
        self.manifest.wakes |= !excuses.is_empty();
        let combination = Combination {
            counts,
            ordered: rule.order.is_some(),
            within: self.bounded(within, at)?,
            excuses: periods,
        };
        let stamped: Option<PatternId> =
            rule.is_multiline().then(|| self.declare(STAMPED, at, false)).transpose()?;
        Ok(Steps { combination, patterns, excuses, stamped })
    }

    /// Refuses the keys that mean nothing without steps.
    pub(super) fn check_has_no_step_keys(&self, rule: &format::Rule) -> Result<()> {
        let unless = rule.unless.first().map(|unless| ("unless", unless.span()));
        let Some((key, span)) =
            unless.or(rule.multiline.as_ref().map(|multiline| ("multiline", multiline.span())))
        else {
            return Ok(());
        };
        let hint = "list what to look for in `all` or `order`, as in all = ['REGEX']";
        Err(self.source.problem(span.start, format!("`{key}` has no effect here"), hint))
    }

    fn excuse<'a>(&self, written: &'a Spanned<Excuse>, lines: usize) -> Result<(&'a str, Period)> {
        let at = written.span().start;
        let (regex, from, shift, extend, lasting) = match written.get_ref() {
            Excuse::Plain(regex) => (regex, 1, &None, &None, &None),
            Excuse::Timed { pattern, from, shift, extend, lasting } => {
                (pattern, from.unwrap_or(1) as usize, shift, extend, lasting)
            }
        };
        if !(1..=lines).contains(&from) {
            let hint = format!("count the lines that meet the steps: from 1 to {lines}");
            return Err(self.source.problem(at, "`from` is out of range", hint));
        }
        if extend.is_some() && lasting.is_some() {
            let hint = "`for` gives the period's whole length, and `extend` adds to it";
            return Err(self.source.problem(at, "use `extend` or `for`, not both", hint));
        }
        let period = Period {
            from: from - 1,
            shift: self.signed(shift.as_deref(), at)?,
            length: self.signed(lasting.as_deref().or(extend.as_deref()), at)?,
            stretches: lasting.is_none(),
        };
        Ok((regex, period))
    }

    fn signed(&self, time: Option<&str>, at: usize) -> Result<i64> {
        let Some(time) = time else { return Ok(0) };
        let (sign, length) = time.strip_prefix('-').map_or((1, time), |length| (-1, length));
        Ok(sign * self.bounded(self.duration(Located { text: length, at })?, at)? as i64)
    }

    fn bounded(&self, time: Millis, at: usize) -> Result<Millis> {
        let too_long = || self.source.problem(at, "a time here is too long", "use a year at most");
        (time <= MAX_TIME).then_some(time).ok_or_else(too_long)
    }
}
