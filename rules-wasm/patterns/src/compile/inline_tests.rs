//! Declares a rule's inline tests, which the host runs.

use picket_rule_sdk::{Expectation, Pairs, Step, Test};

use super::{Compiler, Result};
use crate::format::{self, Located, each, pairs};
use crate::sample::HEALTH;
use crate::spanned::Spanned;

impl Compiler<'_> {
    pub(super) fn inline_tests(&mut self, rule: &format::Rule) -> Result<()> {
        let id = rule.id.get_ref();
        for Located { text, at } in each(&rule.must_fire) {
            self.add(Test::new("must_fire").lines(text), id, Some((Pairs::new(), None)), at);
        }
        for Located { text, at } in each(&rule.must_not_fire) {
            self.add(Test::new("must_not_fire").lines(text), id, None, at);
        }
        rule.test.iter().try_for_each(|test| self.full_test(test, id))
    }

    fn full_test(&mut self, spanned: &Spanned<format::Test>, rule: &str) -> Result<()> {
        let written = spanned.get_ref();
        let at = spanned.span().start;
        if written.lines.is_some() != written.steps.is_empty() {
            let hint = "give it either `lines` or `steps`";
            return Err(self.source.problem(at, "this test has no input, or two", hint));
        }
        let mut test = Test::new(written.name.as_deref().unwrap_or("test"));
        test.settings = pairs(&written.settings);
        for Located { text, .. } in each(&written.lines) {
            test = test.lines(&format!("{}\n", text.trim_end_matches('\n')));
        }
        for step in &written.steps {
            match step.get_ref() {
                format::Step::Lines(text) => test = test.lines(text),
                format::Step::Wait { wait } => {
                    test = test.wait(self.duration(Located { text: wait, at: step.span().start })?);
                }
                format::Step::Signal { signal, fields } => {
                    test.steps.push(Step::Signal((signal.clone(), pairs(fields))));
                }
                format::Step::Answer { answer, text, status, outcome, why, path } => {
                    let status = status.map(|status| status.to_string());
                    let given = [
                        ("text", text),
                        ("status", &status),
                        ("outcome", outcome),
                        ("why", why),
                        ("path", path),
                    ];
                    let given = given
                        .into_iter()
                        .filter_map(|(name, value)| Some((name, value.as_deref()?)));
                    test = test.signal("probe", given.chain([("probe", answer.as_str())]));
                }
                format::Step::Sample { sample } => {
                    test.steps.push(Step::Signal((HEALTH.to_owned(), pairs(sample))));
                }
            }
        }
        let fires = written.fires.unwrap_or(true) && written.times != Some(0);
        let ends = written.ends.or(written.all_clear.is_some().then_some(true));
        if (ends.is_some() && !fires) || (ends == Some(false) && written.all_clear.is_some()) {
            let hint =
                "only an incident that fires can end, and only one that ends has an all-clear";
            return Err(self.source.problem(at, "this test contradicts itself", hint));
        }
        let mut fields = pairs(&written.fields);
        fields.extend(ends.map(|ends| (Expectation::ENDED.to_owned(), ends.to_string())));
        let all_clear = written.all_clear.clone();
        fields.extend(all_clear.map(|title| (Expectation::ALL_CLEAR.to_owned(), title)));
        self.add(test, rule, fires.then_some((fields, written.times)), at);
        Ok(())
    }

    /// `firing` is the fields and the count that the rule must give, or None if it must not fire.
    fn add(&mut self, mut test: Test, rule: &str, firing: Option<(Pairs, Option<u32>)>, at: usize) {
        test.defined_at = Some(self.source.line(at));
        match firing {
            Some((fields, times)) => {
                test.must_fire.push(Expectation { rule: rule.to_owned(), fields, times })
            }
            None => test.must_not_fire.push(rule.to_owned()),
        }
        self.manifest.test(test);
    }
}
