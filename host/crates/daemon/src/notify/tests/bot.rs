//! How often a bot posts and edits, over hours.

use picket_core::finding::Finding;
use picket_core::incident::{Handling, Lifecycle};
use picket_core::principal::Principal;
use picket_core::time::{HOUR, MINUTE};
use picket_store::Changes;

use super::*;

#[derive(Debug)]
struct Sent {
    time: Millis,
    is_edit: bool,
    text: String,
}

impl Bench {
    fn of_bot() -> Self {
        let config = config("discord", "token = 'a.made-up.token'\nchannel = 1\nstaff = [2]");
        Self { config, ..Self::new("discord") }
    }

    fn open_incident(&mut self, rule: &str, severity: Severity) {
        let mut changes = Changes::default();
        let finding = Finding::bare("p".into(), rule.into(), severity, format!("{rule} failed"));
        changes.findings.add("rp", finding, self.now);
        self.outbox.store.commit(&changes, self.now).unwrap();
    }

    fn handle(&mut self, handling: Handling) {
        let now = self.now;
        let handled = self.outbox.store.transaction(|transaction| {
            Lifecycle::new(transaction, now).handle(1, handling, &Principal::PICKET)
        });
        handled.unwrap();
    }

    /// Lets this time pass in steps of two seconds, with Discord taking everything.
    fn run_bot(&mut self, length: Millis, sent: &mut Vec<Sent>) {
        for _ in 0..length / 2000 {
            self.outbox.store.review(&|_| false, self.now).unwrap();
            for delivery in self.round().deliveries {
                let view = delivery.view.as_ref();
                let old = view.and_then(|view| view.post.as_ref());
                let id = old.map_or(sent.len().to_string(), |post| post.id.clone());
                let text = view.map(|view| view.text.clone()).unwrap_or_default();
                sent.push(Sent { time: self.now, is_edit: old.is_some(), text });
                self.answer(&delivery, &DeliveryOutcome::Delivered { pause: 0, id: Some(id) });
            }
            self.now += 2000;
        }
    }
}

fn posts(sent: &[Sent]) -> Vec<&Sent> {
    sent.iter().filter(|one| !one.is_edit).collect()
}

#[test]
fn an_error_that_goes_on_for_an_hour_is_one_post_whose_count_is_edited_less_and_less_often() {
    let mut bench = Bench::of_bot();
    let mut sent = Vec::new();
    for minute in 0..60 {
        for _ in 0..6 {
            bench.open_incident("r", Severity::Error);
            bench.run_bot(10_000, &mut sent);
        }
        if minute == 30 {
            bench = bench.restarted();
        }
    }
    let end = bench.now;
    bench.run_bot(5 * MINUTE, &mut sent);
    assert_eq!(posts(&sent).len(), 1, "{:?}", posts(&sent));
    let within = |from: Millis| {
        sent.iter().filter(|one| (from..from + 10 * MINUTE).contains(&one.time)).count()
    };
    assert!(within(end - HOUR) > 20 && within(end - 10 * MINUTE) <= 4, "{}", sent.len());
    assert!(sent.last().unwrap().text.contains("360 times"), "{:?}", sent.last());
}

#[test]
fn an_incident_that_turns_critical_is_posted_again_since_an_edit_alerts_nobody() {
    let mut bench = Bench::of_bot();
    let mut sent = Vec::new();
    for severity in [Severity::Error, Severity::Critical] {
        bench.open_incident("r", severity);
        bench.run_bot(MINUTE, &mut sent);
    }
    let [_, second] = posts(&sent)[..] else { panic!("{sent:?}") };
    assert!(second.text.contains("CRITICAL"), "{second:?}");
    assert!(
        sent.iter().any(|one| one.is_edit && one.text.starts_with("A later message")),
        "{sent:?}"
    );
}

#[test]
fn the_counts_of_many_incidents_hold_up_no_new_one() {
    let mut bench = Bench::of_bot();
    let mut sent = Vec::new();
    for round in 0..60 {
        for rule in 0..(1 + round / 3) {
            bench.open_incident(&format!("r{rule}"), Severity::Error);
        }
        bench.run_bot(10_000, &mut sent);
    }
    let mut later = Vec::new();
    bench.open_incident("new", Severity::Critical);
    bench.run_bot(8000, &mut later);
    assert!(posts(&later).iter().any(|post| post.text.contains("new failed")), "{later:?}");
    let most = sent.iter().map(|first| {
        sent.iter().filter(|one| (first.time..first.time + MINUTE).contains(&one.time)).count()
    });
    assert!(most.max() < Some(20));
}

#[test]
fn an_error_that_outlasts_its_silence_is_posted_again() {
    let mut bench = Bench::of_bot();
    let mut sent = Vec::new();
    for minute in 0..75 {
        bench.open_incident("r", Severity::Error);
        bench.run_bot(MINUTE, &mut sent);
        if minute == 0 {
            let silence = Handling::SilenceUntil(bench.now + HOUR);
            bench.handle(silence);
        }
    }
    let [first, second] = posts(&sent)[..] else { panic!("{:?}", posts(&sent)) };
    assert!(second.time > first.time + HOUR && second.text.contains("Still going on"));
}

#[test]
fn news_that_is_more_than_a_count_is_posted_however_soon_it_comes() {
    for (is_repeat, expected) in [(true, 1), (false, 2)] {
        let mut bench = Bench::of_bot();
        let mut sent = Vec::new();
        bench.open_incident("r", Severity::Critical);
        bench.run_bot(MINUTE, &mut sent);
        let incident = bench.outbox.store.incident(1).unwrap().unwrap();
        let (_, notice) = incident.first_notice(&[], bench.now);
        let cause =
            Cause::Incident { id: 1, rule: None, others: vec![], likeness: None, is_repeat };
        bench.post(cause, notice);
        bench.run_bot(MINUTE, &mut sent);
        assert_eq!(posts(&sent).len(), expected);
    }
}

#[test]
fn an_edit_that_is_put_off_holds_up_nothing_and_is_made_later() {
    let mut bench = Bench::of_bot();
    let mut sent = Vec::new();
    bench.open_incident("old", Severity::Error);
    bench.run_bot(MINUTE, &mut sent);
    bench.handle(Handling::Resolve);
    let edit = bench.round().deliveries.remove(0);
    bench.answer(&edit, &DeliveryOutcome::PutOff(20_000));
    bench.open_incident("new", Severity::Warning);
    bench.run_bot(MINUTE, &mut sent);
    let [_, new, ended] = &sent[..] else { panic!("{sent:?}") };
    assert!(new.text.contains("new failed") && ended.is_edit, "{sent:?}");
    assert!(ended.text.contains("ALL CLEAR on rp: Resolved: old failed"), "{ended:?}");
}
