use jiff::tz::TimeZone;
use picket_config::Service;
use picket_core::finding::Finding;
use picket_core::report::{Mended, Report};
use picket_core::time::{HOUR, MINUTE};
use picket_store::Changes;

use super::*;
use crate::notify::layout;

const OTHER_CHANNEL: &str = "[[notify]]\nkind = 'slack'\nurl = 'http://hook.invalid/'";

impl Bench {
    /// It is midnight.
    fn with_digest(more: &str) -> Self {
        Self {
            config: config("discord", &format!("digest = true\n{more}")),
            ..Self::new("discord")
        }
    }

    /// No incident's own notice is sent, so that only digests arrive.
    fn pass(&mut self, length: Millis, outcome: &DeliveryOutcome) {
        for _ in 0..length / (10 * MINUTE) {
            let store = &mut self.outbox.store;
            store.review(&|_| false, self.now).unwrap();
            let ids: Vec<_> =
                store.unsorted_notices(9999).unwrap().iter().map(|notice| notice.id).collect();
            store.transaction(|transaction| transaction.remove_notices(&ids)).unwrap();
            self.outbox.queue_digests(&self.config, &TimeZone::UTC, self.now).unwrap();
            self.run(2 * STEP, outcome);
            self.now += 10 * MINUTE - 2 * STEP;
        }
    }

    fn find(&mut self, target: &str, finding: Finding, times: usize) {
        let mut changes = Changes::default();
        for _ in 0..times {
            changes.findings.add(target, finding.clone(), self.now);
        }
        self.outbox.store.commit(&changes, self.now).unwrap();
    }

    fn outage(&mut self, length: Millis) {
        let mut down = finding("rp does not answer", Severity::Critical);
        down.title = "The server is down".into();
        down.hints.about = Some("server".into());
        down.hints.until_recovered = true;
        self.find("rp", down, 1);
        let mut consequence = finding("RCON is silent", Severity::Critical);
        consequence.hints.caused_by = vec!["server".into()];
        consequence.hints.quiet_after = Some(MINUTE);
        self.find("rp", consequence, 1);
        self.pass(length, &TAKEN);
        let mut changes = Changes::default();
        let up = Report::Recovered { what: Mended::Subject("server".into()), summary: None };
        changes.findings.report("rp", "p".into(), up, false);
        self.outbox.store.commit(&changes, self.now).unwrap();
    }

    fn last_text(&self) -> String {
        layout::text(Service::Discord, self.taken.last().unwrap())
    }
}

fn finding(summary: &str, severity: Severity) -> Finding {
    let bare = Finding::bare("p".into(), "r".into(), severity, summary.into());
    Finding { key: summary.into(), line: 1, ..bare }
}

#[test]
fn a_good_day_is_one_line_for_the_one_channel_that_asked_and_comes_once() {
    let mut bench = Bench::with_digest(&format!("min_severity = 'critical'\n{OTHER_CHANNEL}"));
    bench.pass(9 * HOUR, &TAKEN);
    assert_eq!(bench.taken.len(), 0);
    for _ in 0..24 {
        bench = bench.restarted();
        bench.pass(HOUR, &TAKEN);
    }
    assert_eq!(bench.taken.len(), 1);
    assert_eq!(bench.last_text(), "```\nDIGEST on all targets: All was well in the last day.\n```");
}

#[test]
fn a_bad_day_gives_its_downtime_what_is_new_and_what_is_open() {
    let mut bench = Bench::with_digest("targets = ['rp*']");
    bench.find("rp", finding("An old error", Severity::Error), 1);
    bench.find("rp", finding("An old warning", Severity::Warning), 1);
    bench.pass(10 * HOUR, &TAKEN);
    for length in [10 * MINUTE, 20 * MINUTE] {
        bench.outage(length);
        bench.pass(2 * HOUR, &TAKEN);
    }
    bench.find("rp", finding("An old error", Severity::Error), 2);
    bench.find("rp", finding("An old warning", Severity::Warning), 1);
    bench.find("rp2", finding("The shop has no stock.", Severity::Error), 600);
    bench.find("dev", finding("Not this channel's", Severity::Critical), 1);
    let mut disk = finding("The disk is 91% full", Severity::Warning);
    disk.hints.until_recovered = true;
    bench.find("rp", Finding { line: 0, ..disk }, 1);
    bench.pass(19 * HOUR, &TAKEN);
    let expected = "```
DIGEST on rp*: 2 critical failures, 3 new problems and 1 known problem in the last day. 1 problem is still open.
Critical:
- rp: The server is down (new, 2 times, for 30 minutes in all)
Still open:
- rp: The disk is 91% full (new, began 18 hours ago)
New:
- rp2: The shop has no stock (600 times)
Came back, and is over:
- rp: An old error (2 times)
More: picket alerts, and picket audit
```";
    assert_eq!(bench.last_text(), expected);
}

#[test]
fn the_worst_day_fits_one_message_with_every_section() {
    let mut bench = Bench::with_digest("");
    bench.pass(8 * HOUR + 10 * MINUTE, &TAKEN);
    for number in 0..90 {
        let summary = format!("{number} {}", "long ".repeat(200));
        bench.find("rp", finding(&summary, Severity::ALL[1 + number % 3]), 1);
        bench.now += 20_000;
    }
    bench.pass(30 * MINUTE, &TAKEN);
    let text = bench.last_text();
    assert!(text.encode_utf16().count() <= 2000, "{text}");
    for part in ["Critical (4 of 30):", "Still open (3 of 60):", "New (3 of 30):", "picket audit"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_channel_that_was_down_for_days_gets_one() {
    let mut bench = Bench::with_digest("");
    bench.pass(2 * DAY + 10 * HOUR, &down());
    bench.pass(10 * HOUR, &TAKEN);
    assert_eq!(bench.taken.len(), 1);
}

#[test]
fn asking_again_after_a_pause_sends_none_at_once() {
    let mut bench = Bench::with_digest("");
    bench.pass(10 * HOUR, &TAKEN);
    let asking = std::mem::replace(&mut bench.config, config("discord", "digest = false"));
    bench.pass(2 * DAY, &TAKEN);
    bench.config = asking;
    bench.pass(HOUR, &TAKEN);
    assert_eq!(bench.taken.len(), 1);
}
