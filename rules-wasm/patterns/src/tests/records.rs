use picket_rule_sdk::Lookup;
use picket_rule_sdk::record::{Level, LogRecord};
use picket_rule_sdk::testing::Harness;

use super::{harness, pack, recoveries};
use crate::PatternPack;

#[test]
fn the_harness_selects_on_levels_and_fields_as_picket_does() {
    let mut harness = harness("level = 'error'\nrecord = { url = '/pay/(?<order>[0-9]+)' }");
    let record = |level, url| LogRecord::new("json", level).with("url", url);
    assert!(harness.lines("a plain line").is_empty());
    assert!(harness.record(record(Level::Info, "/pay/7"), "paid").is_empty());
    assert!(harness.record(record(Level::Error, "/find"), "lost").is_empty());
    let [finding] = &harness.record(record(Level::Error, "/pay/7"), "declined\nsorry")[..] else {
        panic!("one record is one hit")
    };
    assert_eq!(finding.fields.value("order"), Some("7"));
}

#[test]
fn a_record_that_fits_both_by_level_and_by_pattern_is_counted_once() {
    let mut harness = harness("text = 'lost'\nor_level = 'error'\ncount = 2\nwithin = '1m'");
    assert!(harness.record(LogRecord::new("json", Level::Error), "lost").is_empty());
    assert_eq!(harness.lines("lost").len(), 1);
}

#[test]
fn at_info_holds_back_hits_but_no_ending_and_no_rule_that_names_its_level() {
    let harness = |keys| {
        let source = pack(keys).replace("[[rule]]\n", "at_info = '^Error: '\n[[rule]]\n");
        Harness::<PatternPack>::new(Some(&source))
    };
    let info = || LogRecord::new("json", Level::Info);
    let mut plain = harness("text = 'lost'\n[[rule.ending]]\npattern = '^found$'");
    assert!(plain.record(info(), "a search for lost\nError: lost").is_empty());
    assert_eq!(plain.record(info(), "Error: lost").len(), 1);
    assert_eq!(plain.record(LogRecord::new("json", Level::Warning), "it is lost").len(), 1);
    plain.record(info(), "found");
    assert_eq!(recoveries(&mut plain), ["r/: -"]);
    assert_eq!(harness("text = 'lost'\nlevel = 'info'").record(info(), "it is lost").len(), 1);
}
