//! A pattern pack is refused with a line and a hint, or else runs and reports only what it declared.

#![no_main]

use picket_patterns::PatternPack;
use picket_rule_sdk::testing::Harness;
use picket_rule_sdk::{Manifest, Pack, Step};
use regex::RegexBuilder;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match PatternPack::describe(Some(text)) {
        Err(problem) => {
            let lines = text.split('\n').count() as u32;
            assert!(problem.line.is_some_and(|line| (1..=lines).contains(&line)), "{problem:?}");
            assert!(!problem.message.is_empty() && problem.hint.is_some(), "{problem:?}");
        }
        Ok((_, manifest)) => run(text, &manifest),
    }
});

/// Plays the steps of the pack's own tests.
fn run(text: &str, manifest: &Manifest) {
    for trigger in &manifest.triggers {
        let mut used = trigger.any_of.iter().chain(&trigger.none_of);
        assert!(used.all(|&id| (id as usize) < manifest.patterns.len()));
    }
    // It is the host that refuses a regex which is invalid or costly.
    let builds = |regex: &str| RegexBuilder::new(regex).size_limit(1 << 16).build().is_ok();
    if manifest.tests.is_empty() || !manifest.patterns.iter().all(|pattern| builds(&pattern.regex)) {
        return;
    }
    let mut harness = Harness::<PatternPack>::new(Some(text));
    for step in manifest.tests.iter().flat_map(|test| &test.steps) {
        let findings = match step {
            Step::Line(line) => harness.lines(line),
            Step::Wait(millis) => harness.wait(*millis),
            Step::Signal((kind, fields)) => harness.signal(kind, fields.clone()),
        };
        for finding in findings {
            let rule = manifest.rules.iter().find(|rule| rule.id == finding.rule).unwrap();
            assert!(finding.proposals.iter().all(|proposal| rule.actions.contains(&proposal.kind)));
        }
    }
}
