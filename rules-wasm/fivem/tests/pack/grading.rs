//! Severities, settings and the keys that fold findings into incidents.

use picket_rule_sdk::Severity::{Critical, Error, Info, Warning};

use crate::{harness, only};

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
