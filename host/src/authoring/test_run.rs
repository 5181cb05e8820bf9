//! Runs all of a pack's tests, where loading stops at the first failure.

use std::collections::{BTreeMap, HashSet};

use picket_core::diagnostic::Diagnostic;
use picket_core::finding::Finding;
use picket_core::text::clipped;
use picket_engine::contract::types::{Step, Test};
use picket_engine::loading::{Bench, Failure};
use serde::Serialize;

use super::PackSource;

/// How many lines of a failed test's input are shown.
const LINES_SHOWN: usize = 10;
const LINE_BYTES: usize = 1000;

/// This is also the JSON of `pack test`.
#[derive(Serialize)]
pub struct TestRun {
    pub file: String,
    pub pack: String,
    pub version: String,
    pub tests: usize,
    pub passed: usize,
    pub failures: Vec<FailedTest>,
    /// Rules that no test expects to fire.
    pub untested: Vec<String>,
}

#[derive(Serialize)]
pub struct FailedTest {
    pub test: String,
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    /// The first lines of its log.
    pub input: Vec<String>,
    pub fired: Vec<Fired>,
}

#[derive(Serialize)]
pub struct Fired {
    pub rule: String,
    pub summary: String,
    pub fields: BTreeMap<String, String>,
}

impl TestRun {
    pub fn of(subject: &PackSource) -> Self {
        let manifest = &subject.pack.manifest;
        let mut passed = 0;
        let mut failures = Vec::new();
        for (test, failed) in Bench::run_all(&subject.pack) {
            passed += usize::from(failed.is_empty());
            failures
                .extend(failed.into_iter().map(|failure| FailedTest::new(subject, test, failure)));
        }
        let expectations = manifest.tests.iter().flat_map(|test| &test.must_fire);
        let tested: HashSet<&String> = expectations.map(|expectation| &expectation.rule).collect();
        let rules = manifest.rules.iter().map(|rule| &rule.id);
        Self {
            file: subject.path.to_string_lossy().into_owned(),
            pack: manifest.name.clone(),
            version: manifest.version.clone(),
            tests: manifest.tests.len(),
            passed,
            failures,
            untested: rules.filter(|id| !tested.contains(id)).cloned().collect(),
        }
    }
}

impl FailedTest {
    fn new(subject: &PackSource, test: &Test, failure: Failure) -> Self {
        let lines = test.steps.iter().filter_map(|step| match step {
            Step::Line(line) => Some(clipped(line, LINE_BYTES)),
            _ => None,
        });
        let fired = |Finding { rule, summary, fields, .. }| Fired { rule, summary, fields };
        Self {
            test: clipped(&test.name, LINE_BYTES),
            diagnostic: subject.place(failure.diagnostic, &test.name),
            input: lines.take(LINES_SHOWN).collect(),
            fired: failure.fired.into_iter().map(fired).collect(),
        }
    }
}
