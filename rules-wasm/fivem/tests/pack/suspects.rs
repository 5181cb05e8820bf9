//! Whom `err-str-info-2` suspects.

use picket_fivem::FiveM;
use picket_rule_sdk::TimeSource;
use picket_rule_sdk::testing::Harness;

use crate::{field, harness, only, rank};

const CRASH: &str = "[12:00:01] [k3Zq1#7] Ada: disconnected (Game crashed: ERR_STR_INFO_2)";
const MINUTE: u64 = 60_000;

fn suspects(harness: &mut Harness<FiveM>) -> Option<String> {
    field(&only(harness, CRASH), "suspects").map(str::to_owned)
}

fn boot(harness: &mut Harness<FiveM>) {
    for number in 0..300 {
        harness.lines(&format!("[           resources] Started resource r{number}"));
    }
}

fn asset(resource: &str, mib: u32) -> String {
    format!("Asset {resource}/big.ytd uses {mib}.0 MiB of physical memory.")
}

#[test]
fn a_new_resource_with_a_large_asset_comes_first() {
    let mut harness = harness();
    harness.lines(&asset("planes", 200));
    boot(&mut harness);
    harness.wait(5 * MINUTE);
    harness.lines(&format!("{}\nStarted resource vans (1 warning)", asset("vans", 70)));
    harness.wait(2 * MINUTE);
    harness.lines("Started resource hats");

    let finding = only(&mut harness, CRASH);
    assert_eq!(field(&finding, "suspects"), Some("vans, hats, planes"));
    assert!(finding.cause.unwrap().contains("vans (started 2 min before, streams big.ytd of 70"));
    assert_eq!(finding.quotes.len(), 4);
}

#[test]
fn a_stronger_suspect_has_a_higher_rank() {
    let mut harness = harness();
    let mut ranks = vec![rank(&only(&mut harness, CRASH))];
    boot(&mut harness);
    harness.wait(MINUTE);
    for lines in [
        String::new(),
        asset("planes", 200),
        "Started resource hats".to_owned(),
        format!("{}\nStarted resource vans", asset("vans", 70)),
    ] {
        harness.lines(&lines);
        ranks.push(rank(&only(&mut harness, CRASH)));
    }
    assert!(ranks.is_sorted_by(|weaker, stronger| weaker < stronger), "{ranks:?}");
}

#[test]
fn a_boot_gives_only_its_last_few() {
    let mut harness = harness();
    boot(&mut harness);
    assert_eq!(suspects(&mut harness).unwrap(), "r299, r298, r297");
}

#[test]
fn a_restart_stands_out_from_a_boot_in_a_log_without_times() {
    let mut harness = harness();
    boot(&mut harness);
    harness.lines("Stopping resource r7\nStarted resource r7");
    assert_eq!(suspects(&mut harness).unwrap(), "r7");
}

#[test]
fn suspicion_of_a_start_fades() {
    let mut harness = harness();
    harness.lines("Started resource hats");
    harness.wait(31 * MINUTE);
    assert_eq!(suspects(&mut harness), None);
    harness.set("suspect_minutes", "60");
    assert_eq!(suspects(&mut harness).unwrap(), "hats");
}

#[test]
fn a_stopped_or_slimmed_resource_is_cleared() {
    let mut harness = harness();
    harness.lines(&format!("{}\nStarted resource vans", asset("vans", 70)));
    harness.lines(&format!("{}\nStarted resource planes", asset("planes", 90)));
    harness.lines("Stopping resource vans\nStarted resource planes");
    harness.wait(31 * MINUTE);
    assert_eq!(suspects(&mut harness), None);
}

#[test]
fn scripts_cannot_frame_a_resource() {
    let mut harness = harness();
    harness.lines("[       script:logger] Started resource hats");
    harness.lines(&format!("[       script:logger] {}", asset("hats", 90)));
    assert_eq!(suspects(&mut harness), None);
}

#[test]
fn with_no_time_stamps_a_start_is_not_just_before_and_a_distant_one_is_no_suspect() {
    let mut harness = harness();
    harness.set_written(TimeSource::Unknown);
    harness.lines("Started resource hats");
    let cause = only(&mut harness, CRASH).cause.unwrap();
    assert!(cause.contains("hats (among the last to start)"), "{cause}");
    assert!(cause.contains("The log has no time stamps"), "{cause}");
    harness.lines(&"all is well\n".repeat(300));
    assert_eq!(suspects(&mut harness), None);
}
