//! Severities, settings and the keys that fold findings into incidents.

use picket_rule_sdk::Severity::{Critical, Error, Info, Warning};

use crate::{BANNER, harness, hints, only, rank, started};

fn hitch(ms: u32) -> String {
    format!("server thread hitch warning: timer interval of {ms} milliseconds")
}

#[test]
fn a_hitch_is_graded_by_its_length() {
    let mut harness = harness();
    for (ms, severity) in [(151, Warning), (2000, Error), (20_000, Critical)] {
        let finding = only(&mut harness, &hitch(ms));
        assert_eq!((finding.severity, finding.key.as_str()), (severity, "server"));
    }
}

#[test]
fn a_hitch_in_a_boot_is_only_info_unless_it_is_critical() {
    let mut harness = harness();
    harness.lines(&format!("{BANNER}\n{}", started("chat")));
    for (ms, severity) in [(151, Info), (19_999, Info), (20_000, Critical)] {
        assert_eq!(only(&mut harness, &hitch(ms)).severity, severity);
    }
    harness.wait(15_000);
    assert_eq!(only(&mut harness, &hitch(151)).severity, Warning);
}

#[test]
fn the_longest_and_the_largest_rank_highest() {
    let mut harness = harness();
    for (line, expected) in [
        (hitch(45_000).as_str(), 45_000),
        ("[MySQL] [WARNING] [homes] [233ms] SELECT 1", 233),
        ("Asset vans/box.ytd uses 64.0 MiB of physical memory.", 64),
    ] {
        assert_eq!(rank(&only(&mut harness, line)), expected);
    }
}

#[test]
fn a_players_crash_waits_for_others_and_has_a_title_for_many() {
    for (reason, title) in [
        ("GTA5.exe+1F", "{count} players crashed in {length}: GTA5.exe+1F"),
        ("ERR_STR_INFO_2", "{count} players crashed in {length} with ERR_STR_INFO_2"),
    ] {
        let line = format!("[12:00:01] [k3Zq1#7] Ada: disconnected (Game crashed: {reason})");
        let finding = only(&mut harness(), &line);
        assert_eq!(hints(&finding, "plural"), [title]);
        assert_eq!(hints(&finding, "wait"), ["6000"]);
    }
}

#[test]
fn settings_move_the_thresholds() {
    let asset = "Asset vans/box.ytd uses 64.0 MiB of physical memory.";
    let query = "[MySQL] [WARNING] [homes] [233ms] SELECT 1";
    let mut harness = harness();
    for (setting, value, line, severity) in [
        ("hitch_warning_ms", "500", hitch(300).as_str(), Info),
        ("hitch_warning_ms", "soon", hitch(300).as_str(), Warning),
        ("hitch_error_ms", "250", hitch(300).as_str(), Error),
        ("asset_warning_mib", "100", asset, Info),
        ("slow_query_ms", "500", query, Info),
    ] {
        harness.reset();
        assert_eq!(only(&mut harness, line).severity, Warning, "{line}");
        harness.set(setting, value);
        assert_eq!(only(&mut harness, line).severity, severity, "{setting} = {value}");
    }
}

#[test]
fn client_crashes_group_by_signature_alone() {
    let findings = harness().lines(
        "[12:00:01] [k3Zq1#7] Ada: disconnected (Game crashed: GTA5.exe+1F)\n\
         [12:00:02] [k3Zq1#8] Bo: disconnected (Spielabsturz: GTA5.exe+1F)\n\
         [12:00:03] [k3Zq1#9] Cy: disconnected (Game crashed: GTA5.exe+2E)",
    );
    let keys: Vec<_> = findings.iter().map(|finding| finding.key.as_str()).collect();
    assert_eq!(keys, ["GTA5.exe+1F", "GTA5.exe+1F", "GTA5.exe+2E"]);
}
