use picket_rule_sdk::testing::Harness;

use super::{fields, harness, hints, recoveries};
use crate::PatternPack;
use crate::report::{DAY, MINUTE};

/// Feeds one sample a minute. Gives `F` for each that fires, `R` for each that recovers, and
/// otherwise a dot.
fn follow(harness: &mut Harness<PatternPack>, values: &str) -> String {
    let outcome = |value| {
        harness.wait(MINUTE);
        let fired = harness.signal("health", fields(&[("m", value)])).len();
        match (fired, recoveries(harness).len()) {
            (0, 0) => '.',
            (1, 0) => 'F',
            (0, _) => 'R',
            counts => panic!("{counts:?}"),
        }
    };
    values.split(' ').map(outcome).collect()
}

#[test]
fn a_metric_recovers_once_it_has_stayed_clear_of_the_margin() {
    let cases = [
        ("above = 90", "10 10 95 95 95 10 10 10", "..F...R."),
        ("above = 90, for = '2m'", "91 91 91 89 91 89 89 89 80 80 91 80 80 80", "..F..........R"),
        ("above = 90", "91 89 89 91 89 89 80 80", "F..F...R"),
        ("above = 90, for = '2m'", "91 91 10 10 10 10", "......"),
        ("above = 90, margin = 20, clear_for = '0s'", "91 71 70", "F.R"),
        ("above = 4", "4.5 3.9 3.9 3.7 3.7", "F...R"),
        ("above = 0", "1 0 0", "F.R"),
        ("below = 1", "0 1 1", "F.R"),
        ("below = -100", "-101 -99 -99 -95 -95", "F...R"),
        ("above = 90", "91 NaN NaN none", "F..."),
    ];
    for (keys, values, expected) in cases {
        let mut harness = harness(&format!("sample = {{ metric = 'm', {keys} }}"));
        assert_eq!(follow(&mut harness, values), expected, "{keys}: {values}");
    }
}

#[test]
fn every_key_that_fired_recovers() {
    let mut harness = harness(
        "sample = { metric = 'm', above = 90, clear_for = '0s' }\nkey = '{m}'\nall_clear = 'At {m}'",
    );
    assert_eq!(follow(&mut harness, "91 92"), "FF");
    harness.signal("health", fields(&[("m", "7")]));
    assert_eq!(recoveries(&mut harness), ["r/92: At 7", "r/91: At 7"]);
}

#[test]
fn a_metric_that_settles_inside_the_margin_recovers_after_a_day() {
    let mut harness = harness("sample = { metric = 'm', above = 90 }");
    assert_eq!(follow(&mut harness, "91 89 89"), "F..");
    harness.wait(DAY);
    assert_eq!(follow(&mut harness, "89 89"), "R.");
}

#[test]
fn a_long_episode_renews_its_incident_and_does_not_act_again() {
    let mut harness =
        harness("sample = { metric = 'm', above = 90 }\naction = [{ kind = 'tidy' }]");
    let mut findings = Vec::new();
    for _ in 0..7 * 24 {
        findings.extend(harness.signal("health", fields(&[("m", "95")])));
        harness.wait(DAY / 24);
    }
    let proposals: Vec<usize> = findings.iter().map(|finding| finding.proposals.len()).collect();
    assert_eq!(proposals, [1, 0, 0]);
    assert_eq!(hints(&findings[2]), "until-recovered=true");
}
