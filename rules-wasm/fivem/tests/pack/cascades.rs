//! Failed starts are traced to their root, however their lines arrive.

use crate::{field, harness, only};

const CASCADE: &str = "\
[    c-resources-core] Could not find dependency zones for resource shops.
[ citizen-server-impl] Couldn't start resource shops.
[    c-resources-core] Could not find dependency zones for resource shops.
[    c-resources-core] Could not start dependency shops for resource heists.
[    c-resources-core] Could not start dependency heists for resource gangs.
[ citizen-server-impl] Couldn't start resource gangs.";

#[test]
fn a_cascade_is_one_finding() {
    let finding = only(&mut harness(), CASCADE);
    assert_eq!((finding.rule.as_str(), finding.key.as_str()), ("missing-dependency", "zones"));
    assert_eq!(field(&finding, "resource"), Some("shops"));
    assert_eq!(field(&finding, "affected"), Some("heists, gangs"));
    assert_eq!(finding.covers.after, 5);
}

#[test]
fn lines_that_come_one_by_one_fold_into_one_incident() {
    let mut harness = harness();
    for line in CASCADE.lines() {
        let finding = only(&mut harness, line);
        assert_eq!((finding.rule.as_str(), finding.key.as_str()), ("missing-dependency", "zones"));
        assert_eq!(finding.proposals, []);
        harness.wait(500);
    }
}

#[test]
fn a_broken_manifest_is_the_root_of_its_dependants() {
    let finding = only(
        &mut harness(),
        "Warning: Resource core does not specify an `fx_version` in fxmanifest.lua.\n\
         Could not start dependency core for resource jobs.\n\
         Couldn't start resource jobs.",
    );
    assert_eq!((finding.rule.as_str(), finding.key.as_str()), ("resource-start-failed", "core"));
    assert_eq!(field(&finding, "affected"), Some("jobs"));
}

#[test]
fn unrelated_and_repeated_failures_stay_apart() {
    let findings = harness().lines(
        "Could not find dependency zones for resource shops.\n\
         Could not find dependency menus for resource taxi.\n\
         Couldn't start resource bank.\n\
         Couldn't start resource bank.\n\
         Couldn't start resource mall.",
    );
    let keys: Vec<_> = findings.iter().map(|finding| finding.key.as_str()).collect();
    assert_eq!(keys, ["zones", "menus", "bank", "bank", "mall"]);
}

#[test]
fn a_root_is_forgotten_after_a_start_or_a_while() {
    let failure = "Couldn't start resource shops.";
    let mut harness = harness();
    harness.lines(CASCADE);
    harness.lines("Started resource shops");
    assert_eq!(only(&mut harness, failure).rule, "resource-start-failed");
    harness.lines(CASCADE);
    harness.wait(60_000);
    assert_eq!(only(&mut harness, failure).rule, "resource-start-failed");
}
