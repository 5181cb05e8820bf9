//! The forms that each message takes across builds, tools and pastes.

use crate::{field, harness, only};

pub struct Case {
    pub rule: &'static str,
    fields: &'static str,
    pub text: &'static str,
}

pub fn cases() -> impl Iterator<Item = Case> {
    include_str!("formats.txt").split("\n= ").skip(1).map(|case| {
        let (heading, text) = case.split_once('\n').unwrap();
        let (rule, fields) = heading.split_once(' ').unwrap_or((heading, ""));
        Case { rule, fields, text: text.trim_end() }
    })
}

#[test]
fn each_failure_is_one_finding_that_covers_all_its_lines() {
    let mut harness = harness();
    for Case { rule, fields, text } in cases().filter(|case| case.rule != "none") {
        harness.reset();
        let finding = only(&mut harness, text);
        assert_eq!(finding.rule, rule, "{text}");
        for (name, value) in fields.split(" | ").filter_map(|field| field.split_once('=')) {
            assert_eq!(field(&finding, name), Some(value), "{name} of {text}");
        }
        let covered = finding.covers.before + 1 + finding.covers.after;
        assert_eq!(covered as usize, text.lines().count(), "{text}");
        assert!(finding.cause.is_some() && finding.advice.is_some(), "{text}");
        assert!(!finding.key.is_empty(), "{text}");
    }
}

#[test]
fn healthy_servers_and_other_programs_give_no_finding() {
    let mut harness = harness();
    for case in cases().filter(|case| case.rule == "none") {
        assert_eq!(harness.lines(case.text), [], "{}", case.text);
    }
}

#[test]
fn a_finding_stops_short_of_the_next_failure() {
    let mut harness = harness();
    for first in cases().filter(|case| case.rule != "none") {
        for (rule, next) in [
            ("script-error", "SCRIPT ERROR: @other/sv.lua:1: oops\n> fn (@other/sv.lua:1)"),
            ("thread-hitch", "server thread hitch warning: timer interval of 170 milliseconds"),
            ("resource-start-failed", "Couldn't find resource other."),
            (
                "db-query-error",
                "[      script:oxmysql] Error: other was unable to execute a query!",
            ),
        ] {
            harness.reset();
            let findings = harness.lines(&format!("{}\n{next}", first.text));
            let rules: Vec<_> = findings.iter().map(|finding| finding.rule.as_str()).collect();
            assert_eq!(rules, [first.rule, rule], "{}\n{next}", first.text);
        }
    }
}

#[test]
fn a_late_last_line_reaches_back_to_its_error() {
    let mut harness = harness();
    let error =
        only(&mut harness, "Error parsing script @id/sv.lua in resource id: @id/sv.lua:6: x");
    let late = only(&mut harness, "Failed to load script sv.lua.");
    assert_eq!((&late.key, &late.fields, late.covers.before), (&error.key, &error.fields, 1));
}

#[test]
fn a_taken_port_is_one_failure_for_each_start() {
    let error = "Error: Could not bind on 0.0.0.0:30120 - is this address valid?";
    let mut harness = harness();
    let findings = harness.lines(&format!("{error}\n{error}"));
    let covered: Vec<_> =
        findings.iter().map(|finding| (finding.covers.before, finding.covers.after)).collect();
    assert_eq!(covered, [(0, 0), (1, 0)]);
    harness.wait(60_000);
    assert_eq!(only(&mut harness, error).covers.before, 0);
}

#[test]
fn a_cut_channel_is_completed_only_when_one_resource_fits() {
    let mut harness = harness();
    let error = "[script:harbor_fishin] SCRIPT ERROR: error object is not a string";
    harness.lines("Started resource harbor_fishing");
    assert_eq!(field(&only(&mut harness, error), "resource"), Some("harbor_fishing"));
    harness.lines("Started resource harbor_fishing_maps");
    assert_eq!(field(&only(&mut harness, error), "resource"), Some("harbor_fishin"));
}
