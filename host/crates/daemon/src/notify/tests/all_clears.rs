//! Who gets an all-clear, and when.

use picket_core::finding::Finding;
use picket_core::report::{Mended, Report};
use picket_store::Changes;

use super::*;
use crate::notify::layout;
use crate::notify::outbox::MAX_AGE;

impl Bench {
    /// The target goes down or comes back, and the notice of that falls due.
    fn turn(&mut self, targets: &[&str], is_down: bool) {
        let mut changes = Changes::default();
        for target in targets {
            if is_down {
                let mut finding =
                    Finding::bare("p".into(), "r".into(), Severity::Error, "down".into());
                finding.hints.until_recovered = true;
                changes.findings.add(target, finding, self.now);
            } else {
                let what =
                    Mended::Incident { pack: "p".into(), rule: "r".into(), key: String::new() };
                changes.findings.report(
                    target,
                    "p".into(),
                    Report::Recovered { what, summary: Some("up".into()) },
                    true,
                );
            }
        }
        self.outbox.store.commit(&changes, self.now).unwrap();
        for _ in 0..3 {
            self.outbox.store.review(&|_| false, self.now).unwrap();
            self.now += 2000;
        }
    }
}

#[test]
fn it_goes_only_to_the_channels_that_heard_and_that_take_it() {
    for (keys, titles) in [
        ("min_severity = 'error'", &["down", "up"][..]),
        ("min_severity = 'critical'", &[]),
        ("events = ['incident']", &["down"]),
        ("events = ['recovery']", &[]),
    ] {
        let mut bench = Bench { config: config("webhook", keys), ..Bench::new("webhook") };
        for is_down in [true, false] {
            bench.turn(&["rp"], is_down);
            bench.run(5000, &TAKEN);
        }
        assert_eq!(bench.titles(), titles, "{keys}");
    }
}

#[test]
fn it_keeps_its_place_between_two_alarms_while_the_channel_is_down() {
    let mut bench = Bench::new("webhook");
    for is_down in [true, false, true] {
        bench.turn(&["rp"], is_down);
        bench.run(5000, &down());
    }
    let mut bench = bench.restarted();
    bench.run(60_000, &TAKEN);
    assert_eq!(bench.titles(), ["down", "up", "Again: down"]);
}

#[test]
fn it_is_dropped_with_an_alarm_that_never_left() {
    let mut bench = Bench::new("webhook");
    bench.turn(&["rp"], true);
    bench.run(5000, &down());
    bench.now += MAX_AGE - 60_000;
    bench.turn(&["rp"], false);
    bench.run(120_000, &down());
    bench.run(60_000, &TAKEN);
    assert_eq!((bench.titles().len(), bench.backlog().waiting), (0, 0));
}

#[test]
fn one_failure_on_many_targets_is_one_alarm_and_one_all_clear() {
    let names: Vec<String> = (0..250).map(|number| format!("t{number}")).collect();
    let targets: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut bench = Bench::new("discord");
    for is_down in [true, false] {
        bench.turn(&targets, is_down);
        for _ in 0..10 {
            for delivery in bench.round().deliveries {
                bench.answer(&delivery, &TAKEN);
            }
        }
    }
    let texts: Vec<String> = bench
        .taken
        .iter()
        .map(|message| layout::text(picket_config::Service::Discord, message))
        .collect();
    assert_eq!(texts.len(), 2, "{texts:?}");
    assert!(texts[0].contains("ERROR on 250 targets: down\nOn t0, t1, "), "{}", texts[0]);
    assert!(texts[1].contains("ALL CLEAR on 250 targets: up"), "{}", texts[1]);
}

#[test]
fn a_backlog_ends_with_each_targets_latest_news() {
    let mut bench = Bench::new("webhook");
    for target in ["a", "b"] {
        for is_down in [true, false, true] {
            bench.turn(&[target], is_down);
            bench.run(100, &down());
        }
    }
    bench.run(60_000, &TAKEN);
    for target in ["a", "b"].map(str::to_owned) {
        let own = bench.taken.iter();
        let own = own.filter(|sent| sent.notice.target == target || sent.also_on.contains(&target));
        let titles: Vec<&str> = own.map(|sent| sent.notice.title.as_str()).collect();
        assert_eq!(titles, ["down", "up", "Again: down"], "{target}");
    }
}

#[test]
fn targets_that_fail_for_different_reasons_get_a_message_each() {
    let mut bench = Bench::new("webhook");
    let mut changes = Changes::default();
    for (target, cause) in
        [("a", "Refused on 3306."), ("b", "A wrong password."), ("c", "Refused on 3307.")]
    {
        let finding = Finding::bare("p".into(), "r".into(), Severity::Error, "down".into());
        changes.findings.add(target, Finding { cause: Some(cause.into()), ..finding }, bench.now);
    }
    bench.outbox.store.commit(&changes, bench.now).unwrap();
    bench.turn(&[], true);
    bench.run(5000, &TAKEN);
    let sent = bench.taken.iter().map(|sent| (&sent.notice.target[..], sent.also_on.join(" ")));
    assert_eq!(sent.collect::<Vec<_>>(), [("a", "c".to_owned()), ("b", String::new())]);
}
