//! Checks what a rule says of a failure and of its incident, in each of its cases.

use std::ops::RangeInclusive;

use picket_rule_sdk::{Millis, Severity};

use super::endings::Endings;
use super::problems::suggest;
use super::reports::Known;
use super::{Compiler, Result};
use crate::filter::Filter;
use crate::format::{self, Located, Text, each, located};
use crate::inquiry::USUAL_WAIT;
use crate::report::{Account, Case, DAY, Lifetime, MINUTE};
use crate::rule::Condition;
use crate::spanned::Spanned;

/// The host's limits.
const MAX_CAUSES: usize = 4;
const WAITS: RangeInclusive<Millis> = 0..=30_000;
const QUIET_TIMES: RangeInclusive<Millis> = MINUTE..=DAY;

/// What a rule's accounts can rely on.
pub(super) struct Basis<'a> {
    pub rule: &'a format::Rule,
    pub condition: &'a Condition,
    pub endings: &'a Endings,
    pub placeholders: Known<'a>,
    pub fields: Known<'a>,
}

impl Compiler<'_> {
    pub(super) fn case(&mut self, spanned: &Spanned<format::Case>, basis: &Basis) -> Result<Case> {
        let case = spanned.get_ref();
        if case.when.is_empty() && case.unless.is_empty() {
            let hint = "add `when` or `unless`, as in when = { status = '5..' }";
            return Err(self.source.problem(spanned.span().start, "this case has no test", hint));
        }
        let filter = Filter {
            when: self.field_patterns(&case.when, basis.fields)?,
            unless: self.field_patterns(&case.unless, basis.fields)?,
        };
        Ok(Case { filter, account: self.account(case, basis)? })
    }

    /// Takes from the rule whatever the case leaves out.
    pub(super) fn account(&self, case: &format::Case, basis: &Basis) -> Result<Account> {
        let Basis { rule, placeholders: known, .. } = *basis;
        let summary = case.summary.as_ref().unwrap_or(&rule.summary);
        if each(summary).iter().all(|summary| summary.text.trim().is_empty()) {
            let hint = "say in a line what happened";
            return Err(self.source.problem(summary.span().start, "the summary is empty", hint));
        }
        let caused_by = case.caused_by.as_ref().or(rule.caused_by.as_ref());
        if let Some(Located { at, .. }) = each(caused_by).get(MAX_CAUSES) {
            let hint = format!("name {MAX_CAUSES} at most");
            return Err(self.source.problem(*at, "`caused_by` has too many subjects", hint));
        }
        let wait = case.wait.as_ref().or(rule.wait.as_ref());
        let wait =
            wait.map(|wait| self.time_in(wait, WAITS, r#"use "30s" at most"#)).transpose()?;
        Ok(Account {
            severity: self.severity(case.severity.as_ref().or(rule.severity.as_ref()))?,
            summary: self.choices(Some(summary), known)?,
            cause: self.choices(case.cause.as_ref().or(rule.cause.as_ref()), known)?,
            advice: self.choices(case.advice.as_ref().or(rule.advice.as_ref()), known)?,
            about: self.choices(case.about.as_ref().or(rule.about.as_ref()), known)?,
            caused_by: self.choices(caused_by, known)?.0,
            lifetime: self.lifetime(case, basis)?,
            wait: wait.or(rule.ask.is_some().then_some(USUAL_WAIT)),
            rank: case.rank.or(rule.rank),
        })
    }

    fn lifetime(&self, case: &format::Case, basis: &Basis) -> Result<Lifetime> {
        let Basis { rule, condition, endings, .. } = *basis;
        let mut until_recovered = &rule.until_recovered;
        let mut quiet_after = &rule.quiet_after;
        if case.until_recovered.is_some() || case.quiet_after.is_some() {
            until_recovered = &case.until_recovered;
            quiet_after = &case.quiet_after;
        }
        // A heartbeat that has stopped is a state. One awaited line may simply never come.
        let usually_lasts = !endings.written.is_empty()
            || matches!(condition, Condition::Sample(_))
            || (matches!(condition, Condition::Silence(_)) && endings.by_awaited_line);
        let has_subject = case.about.is_some() || rule.about.is_some();
        let can_recover = usually_lasts || endings.by_awaited_line || has_subject;
        let must_last = until_recovered.as_ref().filter(|lasts| *lasts.get_ref());
        match (must_last, quiet_after) {
            (Some(lasts), Some(_)) => {
                let message = "an incident cannot have both `until_recovered` and `quiet_after`";
                let hint = "keep `quiet_after` if what ends it is not sure to come";
                Err(self.source.problem(lasts.span().start, message, hint))
            }
            (Some(lasts), None) if !can_recover => {
                let hint = "add a [[rule.ending]], or an `about` that a rule with an ending shares";
                Err(self.source.problem(lasts.span().start, "nothing can end this incident", hint))
            }
            (Some(_), None) => Ok(Lifetime::UntilRecovered),
            (None, Some(time)) => {
                self.time_in(time, QUIET_TIMES, r#"use "1m" to "1d""#).map(Lifetime::QuietAfter)
            }
            (None, None) if usually_lasts && until_recovered.is_none() => {
                Ok(Lifetime::UntilRecovered)
            }
            (None, None) => Ok(Lifetime::Usual),
        }
    }

    fn time_in(&self, written: &Text, range: RangeInclusive<Millis>, hint: &str) -> Result<Millis> {
        let Located { text, at } = located(written);
        let time = self.duration(located(written))?;
        if range.contains(&time) {
            return Ok(time);
        }
        Err(self.source.problem(at, format!("`{text}` is out of range"), hint))
    }

    fn severity(&self, severity: Option<&Text>) -> Result<Severity> {
        let Some(Located { text: name, at }) = severity.map(located) else {
            return Ok(Severity::Error);
        };
        match name.trim().to_lowercase().as_str() {
            "info" => Ok(Severity::Info),
            "warning" => Ok(Severity::Warning),
            "error" => Ok(Severity::Error),
            "critical" => Ok(Severity::Critical),
            _ => {
                let hint = suggest(name, &["info", "warning", "error", "critical"]);
                Err(self.source.problem(at, format!("`{name}` is not a severity"), hint))
            }
        }
    }
}
