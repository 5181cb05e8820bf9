//! What each failure is about, how long it lasts, and what ends it.

use crate::{
    BANNER, Reports, boot, harness, hints, is_lasting, only, rank, rerun, running, signal, started,
};

const NO_ZONES: &str = "[    c-resources-core] Could not find dependency zones for resource shops.";
const SYNTAX: &str = "[         script:shop] Error parsing script @shop/sv.lua in resource shop: @shop/sv.lua:6: '}' expected near 'x'";
const CONNECTED: &str =
    "[      script:oxmysql] [11.4.2-MariaDB] Database server connection established!";
const REFUSED_KEY: &str =
    "[          svadhesive] Error: Could not authenticate server license key. HTTP 503";

#[test]
fn a_start_recovers_its_resource_whoever_asked_for_it() {
    let mut harness = running();
    for prefix in [
        "[           resources] ",
        "[ citizen-server-impl] ",
        "[      rcon/resources] ",
        "[ forward:3/resources] ",
        "[forward:123/resource] ",
        "cfx> [           resources] ",
        "12:00:01 [           resources] ",
    ] {
        harness.lines(&format!("{prefix}Started resource shop (2 warnings)"));
        let recovered = Reports::take(&mut harness).recovered;
        assert_eq!(recovered, ["resource:shop", "scripts:shop"], "{prefix}");
    }
    for prefix in [
        "",
        "> [           resources] ",
        "\r[           resources] ",
        "[           resources] [Ada] ",
    ] {
        harness.lines(&format!("{prefix}Started resource shop"));
        assert_eq!(harness.take_reports(), [], "{prefix}");
    }
}

#[test]
fn a_failed_start_lasts_unless_it_is_slight_or_cannot_be_seen_to_end() {
    let mut harness = harness();
    for (line, about, lasts) in [
        ("[ citizen-server-impl] Couldn't start resource shop.", Some("resource:shop"), true),
        (NO_ZONES, Some("resource:zones"), true),
        ("[ citizen-server-impl] Couldn't find resource shpo.", Some("resource:shpo"), false),
        ("Couldn't start resource shop.", Some("resource:shop"), false),
        ("[       resources:sql] Warning: sql does not have a resource manifest", None, false),
    ] {
        rerun(&mut harness);
        let finding = only(&mut harness, line);
        assert_eq!(hints(&finding, "about").pop(), about, "{line}");
        assert_eq!(is_lasting(&finding), lasts, "{line}");
    }
    let in_config = format!("{BANNER}\n[ citizen-server-impl] Couldn't find resource shpo.");
    assert!(is_lasting(&only(&mut harness, &in_config)));
}

#[test]
fn a_dependency_that_nothing_waits_for_any_more_is_no_longer_missing() {
    let mut harness = running();
    harness.lines(NO_ZONES);
    harness.lines(&NO_ZONES.replace("shops", "taxi"));
    harness.wait(3_600_000);
    harness.lines(&started("shops"));
    assert!(!Reports::take(&mut harness).recovers("resource:zones"));
    harness.lines(&started("taxi"));
    assert!(Reports::take(&mut harness).recovers("resource:zones"));
}

#[test]
fn a_script_that_did_not_load_lasts_until_a_start_without_that() {
    let absent = "[    c-scripting-core] Creating script environments for shop\n\
                  [    c-scripting-core] Failed to load script @ox_lib/init.lua.";
    for error in [SYNTAX, absent] {
        let mut harness = running();
        for _ in 0..2 {
            let finding = only(&mut harness, &format!("{error}\n{}", started("shop")));
            assert_eq!(hints(&finding, "about"), ["scripts:shop"]);
            assert!(is_lasting(&finding));
            assert_eq!(Reports::take(&mut harness).recovered, ["resource:shop"]);
        }
        harness.lines(&started("shop"));
        assert!(Reports::take(&mut harness).recovers("scripts:shop"));
    }
}

#[test]
fn a_failure_of_the_server_lasts_until_it_is_running_again() {
    let mut harness = harness();
    for line in [
        "FXServer crashed.",
        "║             TXADMIN║ Restarting server: Server is not responding",
        "║             TXADMIN║ Restarting server: Server boot timed out",
        "[ citizen-server-impl] Error: Could not bind on 0.0.0.0:30120 - is this address valid?",
        "V8 error at Heap: Allocation failed - JavaScript heap out of memory",
        "terminate called after throwing an instance of 'std::bad_alloc'",
        REFUSED_KEY,
    ] {
        harness.reset();
        let finding = only(&mut harness, &format!("{BANNER}\n{line}"));
        assert_eq!(hints(&finding, "about"), ["server"], "{line}");
        assert!(is_lasting(&finding) && rank(&finding) >= 10, "{line}");
        assert_eq!(hints(&finding, "caused-by"), [""; 0], "{line}");
        harness.wait(600_000);
        assert!(!Reports::take(&mut harness).recovers("server"), "{line}");
        boot(&mut harness);
        assert!(Reports::take(&mut harness).recovers("server"), "{line}");
    }
}

#[test]
fn a_crash_also_ends_when_the_port_keeps_answering() {
    let mut harness = running();
    harness.lines("FXServer crashed.");
    for _ in 0..2 {
        assert_eq!(harness.take_reports(), []);
        signal(&mut harness, "health", &[("players", "0")]);
        harness.wait(60_000);
    }
    let reports = Reports::take(&mut harness);
    assert_eq!((reports.phases, reports.recovered), (vec![], vec!["server".to_owned()]));
}

#[test]
fn what_does_not_end_the_server_does_not_last() {
    let mut harness = harness();
    for line in [
        "[              server] Error: Loop svMain seems hung! (last checkin 45 seconds ago)",
        "[03:00:00][tx:FxMonitor] (HB:40s|HC:0s) Server is not responding.",
        "[         script:logs] SCRIPT ERROR: not enough memory",
        REFUSED_KEY,
    ] {
        rerun(&mut harness);
        assert!(!is_lasting(&only(&mut harness, line)), "{line}");
    }
    harness.reset();
    assert!(!is_lasting(&only(&mut harness, "  what():  std::bad_alloc")));
}

#[test]
fn a_licence_warning_ends_with_the_boot_that_went_on() {
    let mut harness = harness();
    harness.lines(&format!("{BANNER}\n{REFUSED_KEY}\n{}", started("chat")));
    harness.wait(15_000);
    assert!(Reports::take(&mut harness).recovers("server"));
}

#[test]
fn a_hang_is_over_when_its_own_thread_runs_again() {
    let hitch = |thread| {
        format!(
            "[ citizen-server-impl] {thread} thread hitch warning: timer interval of 50000 milliseconds"
        )
    };
    let mut harness = running();
    harness.lines(
        "[              server] Error: Loop svMain seems hung! (last checkin 45 seconds ago)",
    );
    for (thread, recovers) in [("sync", false), ("server", true)] {
        harness.lines(&hitch(thread));
        harness.wait(15_000);
        assert_eq!(Reports::take(&mut harness).recovers("server"), recovers, "{thread}");
    }
}

#[test]
fn a_database_outage_ends_when_oxmysql_connects() {
    let mut harness = running();
    for (failure, pause) in [
        ("Error: shop was unable to execute a query!", 55_000),
        ("Unable to establish a connection to the database (ECONNREFUSED)!", 0),
    ] {
        harness.wait(60_000);
        let lines = format!(
            "[      script:oxmysql] {failure}\n[      script:oxmysql] Error: connect ECONNREFUSED 192.0.2.8:3306"
        );
        let finding = only(&mut harness, &lines);
        for (hint, value) in [
            ("about", "database"),
            ("caused-by", "maintenance"),
            ("wait", "10000"),
            ("quiet-after", "600000"),
        ] {
            assert_eq!(hints(&finding, hint), [value]);
        }
        harness.wait(pause);
        harness.lines(CONNECTED);
        assert_eq!(Reports::take(&mut harness).recovered, ["database"], "{failure}");
    }
}
