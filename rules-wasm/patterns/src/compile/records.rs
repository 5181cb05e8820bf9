//! Checks the keys by which a rule selects on records, and declares its triggers with them.

use picket_rule_sdk::record::{Level, Selection};
use picket_rule_sdk::{PatternId, Trigger};

use super::problems::suggest;
use super::{Compiler, Result};
use crate::filter::FieldPattern;
use crate::format::{self, Located, Texts, each};
use crate::rule::Condition;
use crate::spanned::Spanned;

impl Compiler<'_> {
    /// The pattern of a rule that wants each record that it selects.
    pub(super) fn any_record(&mut self, at: usize) -> Result<PatternId> {
        self.declare("^", at, false)
    }

    /// Gives those patterns of `record` that capture something.
    pub(super) fn declare_triggers(
        &mut self,
        rule: &format::Rule,
        condition: &Condition,
        trigger: Trigger,
    ) -> Result<Vec<FieldPattern>> {
        let mut fields = self.field_patterns(&rule.record, None)?;
        let mut selection = Selection {
            levels: self.levels(rule.level.as_ref())?,
            fields: fields.iter().map(|wanted| (wanted.field.clone(), wanted.pattern)).collect(),
            each_record: rule.goes_by_record_alone(),
            // An entry is known by its stamps, which an envelope takes with it.
            as_written: rule.is_multiline(),
            ..Selection::of(0)
        };
        if let Some(written) = &rule.or_level {
            let at = written.span().start;
            let always = self.levels(Some(written))?;
            if selection.levels.is_empty() {
                selection.levels = Level::ALL.to_vec();
            }
            // No record may be a hit of both triggers, or it would be counted twice.
            selection.levels.retain(|level| !always.contains(level));
            let is_simple = matches!(condition, Condition::EveryHit | Condition::Count(_));
            if !is_simple
                || selection.each_record
                || selection.levels.is_empty()
                || always.is_empty()
            {
                let hint =
                    "it adds levels to a `pattern` with no condition but `count`; try `level`";
                return Err(self.source.problem(at, "`or_level` has no meaning here", hint));
            }
            let any_of = vec![self.any_record(at)?];
            let none_of = self.pack_exclusions.clone();
            let trigger = self.manifest.trigger(Trigger { any_of, none_of, ..trigger.clone() });
            Selection { trigger, levels: always, each_record: true, ..selection.clone() }.declare();
        }
        let trigger = self.manifest.trigger(trigger);
        if selection != Selection::of(0) {
            Selection { trigger, ..selection }.declare();
        }
        fields.retain(|wanted| !self.groups(wanted.pattern).is_empty());
        Ok(fields)
    }

    /// A rule that names its levels has chosen for itself, and the lines that a rule waits for are
    /// often routine.
    pub(super) fn at_info_for(&self, rule: &format::Rule, condition: &Condition) -> Vec<PatternId> {
        let is_simple = matches!(condition, Condition::EveryHit | Condition::Count(_));
        let names_levels = rule.level.is_some() || rule.or_level.is_some();
        if is_simple && !names_levels { self.at_info.clone() } else { Vec::new() }
    }

    fn levels(&self, written: Option<&Spanned<Texts>>) -> Result<Vec<Level>> {
        let named = |Located { text, at }| {
            Level::ALL.into_iter().find(|level| level.name() == text).ok_or_else(|| {
                let hint = suggest(text, &Level::ALL.map(Level::name));
                self.source.problem(at, format!("there is no level `{text}`"), hint)
            })
        };
        each(written).into_iter().map(named).collect()
    }
}
