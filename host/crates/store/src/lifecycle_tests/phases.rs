//! Planned stops, boots and maintenance.

use super::*;

impl Bench {
    fn boot(&mut self, findings: impl IntoIterator<Item = Finding>) -> &mut Self {
        self.phase(Phase::Starting);
        for finding in findings {
            self.wait(SECOND).find(finding);
        }
        self.wait(15 * SECOND).phase(Phase::Running).wait(30 * SECOND)
    }

    fn get_on(&mut self, minutes: u64) -> &mut Self {
        for _ in 0..minutes {
            self.wait(MINUTE).report(Report::Progress, true);
        }
        self
    }

    fn overrun_minutes(&self) -> Vec<u64> {
        self.overruns.iter().map(|overrun| overrun.length / MINUTE).collect()
    }
}

fn assets(count: usize) -> impl Iterator<Item = Finding> {
    (0..count).map(|n| {
        with_field(finding(&format!("cars{n} is large"), Warning), "resource", &format!("cars{n}"))
    })
}

fn not_started() -> Finding {
    hinted(finding("shop did not start", Error), |hints| hints.until_recovered = true)
}

#[test]
fn a_boot_is_one_summary_and_the_next_tells_only_what_is_new() {
    let mut bench = Bench::new();
    // The first warning comes before the line that shows a boot.
    bench.find(assets(1).next().unwrap());
    let first = bench.boot(assets(20).skip(1).chain([finding("a note", Info)])).notices();
    let summary: Vec<_> = first
        .iter()
        .map(|queued| (queued.notice.event, queued.notice.severity, &*queued.notice.title))
        .collect();
    assert_eq!(summary, [(Topic::Boot, Warning, "It has started, with 20 warnings")]);
    for gap in [MINUTE, DAY] {
        bench.wait(gap).phase(Phase::Stopping).boot(assets(20)).assert_silent();
    }
    let text = bench.phase(Phase::Stopping).boot(assets(21).chain([not_started()])).text();
    assert!(text.starts_with("It has started, with 1 new error and 1 new warning\n- shop did not start.\n- cars20 is large.\n"), "{text}");
    bench.phase(Phase::Stopping).boot(assets(21).chain([not_started()])).wait(DAY).assert_silent();
    assert_eq!(
        bench.phase(Phase::Stopping).boot(assets(21)).titles(),
        ["Resolved: shop did not start"]
    );
}

#[test]
fn a_summary_of_warnings_keeps_a_background_note_and_no_other() {
    let changed = hinted(finding("Changed: added cars", Info), |hints| hints.is_background = true);
    let text = Bench::new().boot(assets(1).chain([changed, finding("a note", Info)])).text();
    assert!(text.starts_with("It has started, with 1 warning\n"), "{text}");
    assert!(
        text.contains("is large.\nChanged: added cars.\n") && !text.contains("a note"),
        "{text}"
    );
}

#[test]
fn a_critical_passes_at_once_and_what_is_usual_at_a_boot_is_news_afterwards() {
    let mut bench = Bench::new();
    bench.boot([finding("hitch", Warning)]).wait(DAY).titles();
    bench.phase(Phase::Stopping).phase(Phase::Starting).find(finding("hitch", Warning));
    assert_eq!(bench.find(finding("no licence", Critical)).wait(SECOND).titles(), ["no licence"]);
    bench.phase(Phase::Running).wait(MINUTE).assert_silent();
    assert_eq!(bench.find(finding("hitch", Warning)).wait(MINUTE).titles(), ["Again: hitch"]);
}

#[test]
fn a_planned_stop_is_no_outage_whether_the_log_or_the_probe_is_first() {
    for is_probe_first in [false, true] {
        let mut bench = Bench::new();
        if is_probe_first {
            bench.find(outage("server")).phase(Phase::Stopping);
        } else {
            bench.phase(Phase::Stopping).find(outage("server"));
        }
        // The log goes quiet well before the ports open.
        bench.boot([]).wait(MINUTE).recover("server").wait(DAY).assert_silent();
        assert!(bench.all().is_empty() && bench.overruns.is_empty());
    }
}

#[test]
fn a_stop_overruns_after_five_minutes_and_what_it_excused_is_then_told() {
    let mut bench = Bench::new();
    bench.phase(Phase::Stopping).find(outage("server")).wait(5 * MINUTE - 1).assert_silent();
    assert_eq!(bench.wait(2 * SECOND).titles(), ["server is down"]);
    let overrun = Overrun {
        target: "rp".into(),
        phase: Phase::Stopping,
        note: "stopped by Ana".into(),
        length: 5 * MINUTE,
    };
    assert_eq!(bench.wait(DAY).overruns, [overrun]);
}

#[test]
fn ports_that_stay_shut_after_a_planned_restart_are_told() {
    let mut bench = Bench::new();
    bench.phase(Phase::Stopping).find(outage("server")).boot([]);
    assert_eq!(bench.wait(5 * MINUTE).titles(), ["server is down"]);
}

#[test]
fn a_start_that_no_stop_led_to_excuses_nothing_and_a_loop_of_them_overruns() {
    let mut bench = Bench::new();
    bench.boot([]).phase(Phase::Starting);
    assert_eq!(bench.find(outage("server")).wait(SECOND).titles(), ["server is down"]);
    for _ in 0..6 {
        bench.wait(MINUTE).phase(Phase::Starting);
    }
    assert_eq!(bench.overruns.len(), 1);
    bench.boot([]);
    for _ in 0..6 {
        bench.phase(Phase::Stopping).phase(Phase::Starting).wait(MINUTE);
    }
    assert_eq!(bench.overruns.len(), 2);
}

#[test]
fn maintenance_excuses_a_long_stop_but_not_a_crash_and_tells_what_it_left() {
    let mut bench = Bench::new();
    bench.maintain(30 * MINUTE).phase(Phase::Stopping).find(outage("server"));
    bench.wait(20 * MINUTE).boot([not_started()]).recover("server").assert_silent();
    assert_eq!(bench.find(finding("crashed", Critical)).wait(SECOND).titles(), ["crashed"]);
    assert_eq!(bench.wait(10 * MINUTE).titles(), ["It has started, with 1 error"]);
    assert!(bench.overruns.is_empty());

    bench
        .maintain(HOUR)
        .find(outage("db"))
        .find(finding("k", Warning))
        .wait(MINUTE)
        .assert_silent();
    assert_eq!(
        bench.maintain(0).wait(SECOND).titles(),
        ["Maintenance is over, and left 1 warning", "db is down"]
    );
}

#[test]
fn an_outage_that_begins_just_after_a_planned_restart_is_told_at_once() {
    let mut bench = Bench::new();
    bench.phase(Phase::Stopping).find(outage("server")).wait(MINUTE).phase(Phase::Starting);
    bench.recover("server").phase(Phase::Running).wait(5 * SECOND).find(outage("server"));
    assert_eq!(bench.wait(5 * SECOND).titles(), ["server is down"]);
}

#[test]
fn a_stop_that_overran_lasted_from_its_beginning() {
    let mut bench = Bench::new();
    bench.phase(Phase::Stopping).find(outage("server")).wait(6 * MINUTE).titles();
    assert!(bench.recover("server").wait(MINUTE).text().contains("It lasted 6 minutes."));
}

#[test]
fn a_failure_that_is_saved_with_the_first_line_of_its_start_has_not_gone() {
    let mut bench = Bench::new();
    bench.commit(|changes, target, now| {
        let starting = Report::Phase { phase: Phase::Starting, note: String::new() };
        changes.findings.report(target, "p".into(), starting, true);
        changes.findings.add(target, not_started(), now - 5);
    });
    let notices = bench.phase(Phase::Running).wait(MINUTE).notices();
    assert_eq!(notices.len(), 1, "its summary, and no all-clear");
}

#[test]
fn a_start_that_gets_on_has_five_more_minutes_each_time_and_thirty_in_all() {
    let mut bench = Bench::new();
    bench.phase(Phase::Stopping).find(outage("server")).phase(Phase::Starting).get_on(25);
    bench.phase(Phase::Running).recover("server").wait(DAY).assert_silent();
    assert!(bench.overruns.is_empty());
    bench.phase(Phase::Starting).get_on(7).wait(DAY);
    bench.phase(Phase::Running).phase(Phase::Starting).get_on(90);
    assert_eq!(bench.overrun_minutes(), [12, 30]);
}

#[test]
fn progress_prolongs_neither_a_stop_nor_a_loop_of_starts() {
    let mut bench = Bench::new();
    bench.phase(Phase::Starting).phase(Phase::Stopping).get_on(10).phase(Phase::Running);
    for _ in 0..5 {
        bench.phase(Phase::Starting).get_on(2);
    }
    assert_eq!(bench.overrun_minutes(), [5, 9]);
}
