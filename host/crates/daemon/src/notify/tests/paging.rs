//! One PagerDuty alert for each incident.

use std::collections::BTreeSet;

use picket_core::finding::Finding;
use picket_core::time::{HOUR, MINUTE};
use picket_store::Changes;

use super::*;
use crate::notify::outbox::MAX_AGE;
use crate::notify::{StorageAlarm, body};

impl Bench {
    fn paging() -> Self {
        Self { config: config("pagerduty", "token = 'abcd'"), ..Self::new("webhook") }
    }

    /// Each is an incident of its own, which ends after an hour's quiet.
    fn fail(&mut self, severities: &[Severity]) {
        let mut changes = Changes::default();
        for (index, severity) in severities.iter().enumerate() {
            let mut finding = Finding::bare("p".into(), "r".into(), *severity, format!("f{index}"));
            finding.key = index.to_string();
            changes.findings.add("rp", finding, self.now);
        }
        self.outbox.store.commit(&changes, self.now).unwrap();
    }

    fn review_after(&mut self, wait: Millis) {
        self.now += wait;
        for _ in 0..10 {
            self.outbox.store.review(&|_| false, self.now).unwrap();
            self.now += 2000;
        }
    }

    fn keys(&self, action: &str) -> Vec<String> {
        let events = self.taken.iter().map(|message| body::of(&self.config.channels[0], message));
        let wanted = events.filter(|event| event["event_action"] == action);
        wanted.map(|event| event["dedup_key"].to_string()).collect()
    }
}

#[test]
fn a_burst_is_not_folded_and_each_alert_is_resolved_once_when_its_incident_goes_quiet() {
    let mut bench = Bench::paging();
    bench.fail(&[&[Severity::Critical; 15][..], &[Severity::Error]].concat());
    bench.review_after(0);
    bench.run(MINUTE, &TAKEN);
    let opened: BTreeSet<_> = bench.keys("trigger").into_iter().collect();
    assert_eq!((opened.len(), bench.taken.len()), (15, 15));
    bench.review_after(2 * HOUR);
    bench.run(MINUTE, &TAKEN);
    assert_eq!(BTreeSet::from_iter(bench.keys("resolve")), opened);
    assert_eq!(bench.taken.len(), 30);
}

#[test]
fn a_reminder_joins_its_alert_and_the_end_outlasts_any_outage() {
    let mut bench = Bench::paging();
    for wait in [0, 20 * MINUTE] {
        bench.now += wait;
        bench.fail(&[Severity::Critical]);
        bench.review_after(0);
        bench.run(5000, &TAKEN);
    }
    bench.review_after(2 * HOUR);
    bench.run(5000, &down());
    bench.now += MAX_AGE + HOUR;
    let mut bench = bench.restarted();
    bench.run(MINUTE, &TAKEN);
    let closed = bench.keys("resolve");
    assert_eq!((closed.len(), bench.keys("trigger")), (1, [&closed[..], &closed].concat()));
}

#[test]
fn a_starts_summary_pages_for_each_open_critical_in_it() {
    let mut bench = Bench::paging();
    bench.fail(&[Severity::Critical, Severity::Error, Severity::Critical]);
    let rule = Some(Cause::SUMMARY.to_owned());
    let cause =
        Cause::Incident { id: 1, rule, others: vec![2, 3, 99], likeness: None, is_repeat: false };
    let summary = Notice { event: Topic::Boot, severity: Severity::Critical, ..notice("rp", "") };
    bench.post(cause, summary);
    bench.run(5000, &TAKEN);
    assert_eq!(bench.titles(), ["f0", "f2"]);
}

#[test]
fn the_end_of_a_full_disk_resolves_its_alert() {
    let mut bench = Bench::paging();
    let mut alarm = StorageAlarm::default();
    for severity in [Severity::Critical, Severity::Info] {
        alarm.enqueue(&Notice { severity, ..notice("picket", "") }, &bench.config, &[], 0).unwrap();
    }
    while let Some((channel, message)) = alarm.take_due(&bench.config, 0).pop() {
        alarm.finish(&channel.name, &message, &TAKEN, 0);
        bench.taken.push(message);
    }
    assert_eq!((bench.taken.len(), bench.keys("trigger")), (2, bench.keys("resolve")));
}
