//! The pack's behaviour, run natively. All log lines are made up.

mod actions;
mod cascades;
mod console;
mod forgeries;
mod formats;
mod grading;
mod robustness;
mod suspects;

use picket_fivem::FiveM;
use picket_rule_sdk::testing::{Harness, run_inline_tests};
use picket_rule_sdk::{Finding, Lookup};

fn harness() -> Harness<FiveM> {
    Harness::new(None)
}

/// The one finding that `text` gives.
#[track_caller]
fn only(harness: &mut Harness<FiveM>, text: &str) -> Finding {
    let mut findings = harness.lines(text);
    assert_eq!(findings.len(), 1, "{text}\ngave {findings:#?}");
    findings.remove(0)
}

fn field<'a>(finding: &'a Finding, name: &str) -> Option<&'a str> {
    finding.fields.value(name)
}

#[test]
fn the_inline_tests_pass() {
    run_inline_tests::<FiveM>(None);
}
