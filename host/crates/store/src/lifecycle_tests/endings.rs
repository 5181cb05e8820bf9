//! Recovery, quiet, returns and flapping.

use super::*;

#[test]
fn an_outage_has_one_alarm_and_one_all_clear_and_a_return_is_told_at_once() {
    let mut bench = Bench::new();
    assert_eq!(bench.find(outage("db")).wait(SECOND).titles(), ["db is down"]);
    let all_clear =
        "db is up\nIt lasted 55 seconds.\nThe trouble was: db is down\nMore: picket alerts 1 (p/r)";
    assert_eq!(bench.wait(54 * SECOND).recover("db").wait(20 * MINUTE).text(), all_clear);
    assert_eq!(bench.resolved_by(1), Some("recovery"));
    assert!(
        bench
            .find(outage("db"))
            .wait(SECOND)
            .text()
            .starts_with("Again: db is down\nIt last happened 20 minutes ago.")
    );
    assert_eq!(bench.wait(DAY).assert_silent().recover("db").wait(DAY).titles(), ["db is up"]);
}

#[test]
fn findings_and_recoveries_of_one_batch_apply_in_their_order() {
    for (steps, is_open) in
        [("fr", false), ("rf", true), ("frf", true), ("frfr", false), ("rfr", false)]
    {
        let mut bench = Bench::new();
        bench.commit(|changes, target, now| {
            for step in steps.chars() {
                let what = Mended::Incident {
                    pack: "p".into(),
                    rule: "r".into(),
                    key: "db is down".into(),
                };
                match step {
                    'f' => changes.findings.add(target, outage("db"), now),
                    _ => changes.findings.report(
                        target,
                        "p".into(),
                        Report::Recovered { what, summary: None },
                        true,
                    ),
                }
            }
        });
        assert_eq!(bench.all()[0].is_open(), is_open, "{steps}");
    }
}

#[test]
fn a_recovery_ends_its_own_key_whatever_fallbacks_that_stood_for_and_no_other() {
    let mut bench = Bench::new();
    bench.find(Finding { stands_for: ["x".to_owned()].into(), ..finding("shop", Error) });
    bench
        .find(finding("shop", Error))
        .find(finding("shop 2", Error))
        .find(finding("shop\t", Error));
    bench.report(
        Report::Recovered {
            what: Mended::Incident { pack: "p".into(), rule: "r".into(), key: "shop".into() },
            summary: None,
        },
        true,
    );
    assert_eq!([1, 2, 3, 4].map(|id| bench.incident(id).is_open()), [false, false, true, true]);
}

#[test]
fn what_is_over_before_its_notice_is_told_once() {
    let mut bench = Bench::new();
    assert_eq!(
        bench.find(outage("db")).recover("db").wait(DAY).titles(),
        ["db is down. It is already over"]
    );
}

#[test]
fn flapping_is_told_once_and_ends_after_a_calm() {
    let mut bench = Bench::new();
    for _ in 0..20 {
        bench.find(outage("db")).wait(MINUTE).recover("db").wait(MINUTE);
    }
    assert_eq!(
        bench.titles(),
        [
            "db is down",
            "db is up",
            "Again: db is down",
            "db is up",
            "Keeps coming back: db is down"
        ]
    );
    assert!(
        bench.wait(15 * MINUTE).text().starts_with("db is up\nIt came and went for 35 minutes")
    );
    assert_eq!((bench.incident(3).count, bench.resolved_by(3)), (18, Some("recovery")));
}

#[test]
fn a_flapping_failure_that_stays_is_told_and_then_has_its_all_clear_at_once() {
    let mut bench = Bench::new();
    for _ in 0..4 {
        bench.find(outage("db")).wait(MINUTE).recover("db").wait(MINUTE);
    }
    bench.titles();
    assert_eq!(bench.find(outage("db")).wait(HOUR).titles(), ["No longer recovering: db is down"]);
    assert_eq!(bench.recover("db").wait(5 * SECOND).titles(), ["db is up"]);
}

#[test]
fn quiet_ends_everything_else_with_an_all_clear_only_for_what_went_on() {
    let mut bench = Bench::new();
    for (summary, severity, times) in
        [("once", Error, 1), ("twice", Error, 2), ("mild", Warning, 2)]
    {
        for _ in 0..times {
            bench.find(finding(summary, severity));
        }
    }
    bench.wait(HOUR - SECOND).titles();
    assert_eq!(bench.resolved_by(1), None);
    assert_eq!(bench.wait(MINUTE).titles(), ["Not seen for 1 hour: twice"]);
    assert_eq!([1, 2, 3].map(|id| bench.resolved_by(id)), [Some("quiet"); 3]);
}

#[test]
fn a_slow_drip_is_not_told_each_time() {
    let mut bench = Bench::new();
    for _ in 0..48 {
        bench.find(finding("k", Warning)).wait(3 * HOUR);
    }
    assert_eq!(bench.titles(), ["k", "Again: k", "Again: k"]);
}

#[test]
fn quiet_proves_nothing_while_the_log_is_unread_or_for_a_lasting_failure() {
    let mut bench = Bench::new();
    bench.find(finding("k", Critical)).find(outage("db")).wait(MINUTE).titles();
    bench.is_blind = true;
    assert_eq!(bench.wait(2 * HOUR).assert_silent().resolved_by(1), None);
    bench.is_blind = false;
    assert_eq!(bench.wait(MINUTE).titles(), ["Not seen for 2 hours 1 minute: k"]);
    assert_eq!(bench.wait(6 * DAY).resolved_by(2), None);
    assert_eq!(bench.wait(DAY).assert_silent().resolved_by(2), Some("quiet"));
}

#[test]
fn a_notice_that_was_waiting_when_picket_stopped_is_still_sent_days_later() {
    let mut bench = Bench::new();
    bench.find(finding("k", Error));
    bench.now += 2 * DAY;
    assert_eq!(bench.wait(MINUTE).titles(), ["k"]);
}

#[test]
fn a_resolved_incident_stays_as_it_was_and_the_next_finding_opens_another() {
    let mut bench = Bench::new();
    bench.find(finding("k", Error)).wait(MINUTE).titles();
    let resolved = bench.handle(1, Handling::Resolve).assert_silent().incident(1);
    bench.handle(1, Handling::SilenceUntil(Millis::MAX / 2));
    assert_eq!(bench.find(finding("k", Error)).wait(MINUTE).titles(), ["k"]);
    assert_eq!((bench.incident(1), bench.incident(2).count), (resolved, 1));
}

#[test]
fn the_incidents_of_a_removed_target_end_without_a_word() {
    let mut bench = Bench::new();
    bench.find(outage("db")).wait(MINUTE).phase(Phase::Stopping).titles();
    bench.commit(|changes, target, _| changes.findings.note_removal(target));
    assert!(!bench.incident(1).is_open() && bench.wait(HOUR).assert_silent().overruns.is_empty());
}

#[test]
fn flapping_that_goes_on_all_night_has_reminders_and_a_count() {
    let mut bench = Bench::new();
    for _ in 0..36 {
        bench.find(outage("db")).wait(MINUTE).recover("db").wait(9 * MINUTE);
    }
    let reminders = bench.titles().into_iter().filter(|title| title.starts_with("Still going on"));
    assert_eq!(reminders.count(), 2);
    assert!(bench.wait(HOUR).text().contains("It happened 36 times in all."));
}

#[test]
fn quiet_is_not_called_a_recovery() {
    let mut bench = Bench::new();
    bench.find(finding("no connection", Critical)).wait(MINUTE).titles();
    let text = bench.wait(DAY).text();
    assert!(
        text.starts_with("Not seen for 1 hour: no connection\nPicket has not seen it recover."),
        "{text}"
    );
}
