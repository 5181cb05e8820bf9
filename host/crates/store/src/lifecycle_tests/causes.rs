//! Consequences under their causes.

use super::*;

#[test]
fn consequences_are_listed_under_their_cause_and_end_with_it() {
    let mut bench = Bench::new();
    bench.find(needing("db", "bank")).find(hinted(outage("db"), |hints| hints.wait = 10 * SECOND));
    for script in ["garage", "shop"] {
        bench.wait(3 * SECOND).find(needing("db", script));
    }
    assert!(
        bench
            .wait(30 * SECOND)
            .text()
            .starts_with("db is down\nIt hit 3 resources: bank, garage, shop.")
    );
    // The probe sees the recovery before the log shows the last failure.
    bench.find(needing("db", "jobs")).recover("db").wait(SECOND).find(needing("db", "late"));
    assert!(bench.wait(DAY).text().contains("It hit 5 resources: bank, garage, jobs, late, shop."));
    for id in [1, 3, 4, 5, 6] {
        assert_eq!(
            (bench.incident(id).caused_by, bench.resolved_by(id)),
            (Some(2), Some("recovery"))
        );
    }
}

#[test]
fn what_outlasts_its_cause_is_told() {
    let mut bench = Bench::new();
    let lasting = hinted(needing("db", "rcon"), |hints| hints.until_recovered = true);
    bench.find(outage("db")).find(needing("db", "shop")).find(lasting).wait(MINUTE).recover("db");
    assert_eq!(bench.wait(20 * SECOND).titles(), ["db is down", "db is up"]);
    assert_eq!(bench.find(needing("db", "shop")).wait(2 * MINUTE).titles(), ["shop", "rcon"]);
    assert_eq!(bench.incident(3).caused_by, None);
}

#[test]
fn nothing_hides_behind_something_milder_or_older_trouble_behind_newer() {
    let mut bench = Bench::new();
    bench.find(needing("db", "old")).wait(11 * MINUTE).titles();
    bench
        .find(Finding { severity: Error, ..outage("db") })
        .find(needing("db", "shop"))
        .find(needing("db", "old"));
    assert_eq!(bench.wait(MINUTE).titles(), ["Still going on: old", "db is down"]);
    assert_eq!(
        bench.find(Finding { severity: Critical, ..needing("db", "shop") }).wait(MINUTE).titles(),
        ["shop"]
    );
}

#[test]
fn a_new_consequence_of_an_old_outage_is_told_in_a_reminder() {
    let mut bench = Bench::new();
    bench.find(outage("db")).wait(HOUR).titles();
    assert!(
        bench
            .find(needing("db", "shop"))
            .wait(MINUTE)
            .text()
            .starts_with("Still going on: db is down\nPart of the same trouble: shop.")
    );
}

#[test]
fn incidents_about_one_subject_are_one_failure_led_by_the_best_account() {
    let crash = || {
        hinted(finding("crashed", Critical), |hints| {
            hints.about = Some("server".into());
            hints.rank = 10;
        })
    };
    for order in [[crash(), outage("server")], [outage("server"), crash()]] {
        let mut bench = Bench::new();
        for finding in order {
            bench.find(finding).wait(100);
        }
        // The crash is not over by going quiet, while the ports are still shut.
        assert_eq!(bench.wait(3 * HOUR).titles(), ["crashed"]);
        assert_eq!(bench.recover("server").wait(DAY).titles(), ["server is up"]);
        assert!(bench.all().iter().all(|incident| !incident.is_open()));
    }
    let mut bench = Bench::new();
    bench.find(outage("server")).wait(MINUTE).find(crash()).wait(MINUTE).recover("server");
    assert_eq!(bench.wait(DAY).titles(), ["server is down", "crashed", "server is up"]);
}

/// A log's account of an outage, which ends by going quiet.
fn failed_query() -> Finding {
    hinted(finding("no connection", Critical), |hints| {
        hints.about = Some("db".into());
        hints.rank = 2;
    })
}

#[test]
fn a_cause_that_is_not_known_to_last_hides_no_later_error() {
    let mut bench = Bench::new();
    bench.find(failed_query()).wait(5 * SECOND).find(needing("db", "bank")).wait(100 * SECOND);
    assert_eq!(bench.find(needing("db", "shop")).wait(MINUTE).titles(), ["no connection", "shop"]);

    let mut bench = Bench::new();
    bench.find(failed_query()).find(outage("db")).wait(100 * SECOND);
    assert_eq!(bench.find(needing("db", "shop")).wait(MINUTE).titles(), ["no connection"]);
}

#[test]
fn a_slightly_better_account_of_what_has_been_told_is_no_news() {
    let mut bench = Bench::new();
    assert_eq!(bench.find(outage("db")).wait(50 * SECOND).titles(), ["db is down"]);
    bench.find(failed_query()).wait(5 * SECOND).recover("db");
    assert!(bench.wait(DAY).text().starts_with("db is up\nIt lasted 55 seconds."));
}
