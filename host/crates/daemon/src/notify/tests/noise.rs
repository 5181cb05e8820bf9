use picket_core::shedding::{MAX_MESSAGES, MAX_UNSORTED_NOTICES};
use picket_core::time::MINUTE;

use super::*;

#[test]
fn a_thousand_keys_fold_and_mute_nothing() {
    let mut bench = Bench::new("wecom");
    for key in 0..1000 {
        bench.incident("noisy", &key.to_string());
    }
    bench.incident("quiet", "another rule");
    let worse = Notice { severity: Severity::Critical, ..notice("rp", "worse") };
    bench.post(of_rule(Some("noisy".into())), worse);
    bench.run(10_000, &TAKEN);
    assert_eq!((bench.titles()[0], &bench.titles()[11..]), ("worse", &["another rule"][..]));
    bench.run(MINUTE, &TAKEN);
    assert_eq!((bench.taken.len(), bench.notices_taken()), (13, 1002));
    assert_eq!(bench.taken[12].folded_titles[0], "11");
}

#[test]
fn a_stream_of_unexplained_lines_gives_a_message_every_five_minutes() {
    let mut bench = Bench::new("discord");
    for key in 0..200 {
        bench.incident("", &key.to_string());
        bench.run(3000, &TAKEN);
    }
    bench.run(1000, &TAKEN);
    assert_eq!((bench.taken.len(), bench.notices_taken()), (5, 200));
}

#[test]
fn a_watchs_held_matches_go_out_before_its_exit() {
    let mut bench = Bench::new("webhook");
    for event in [Topic::Match; 30].into_iter().chain([Topic::Exit]) {
        bench.post(Cause::Other, Notice { event, ..notice("watch/dev", "") });
    }
    bench.run(7000, &TAKEN);
    assert_eq!((bench.notices_taken(), bench.taken[11].notice.event), (31, Topic::Exit));
}

#[test]
fn an_escalation_passes_a_long_queue() {
    let mut bench = Bench::new("wecom");
    for rule in 0..50 {
        bench.incident(&rule.to_string(), "incident");
    }
    bench
        .post(Cause::Action { id: 1 }, Notice { event: Topic::Escalation, ..notice("rp", "help") });
    bench.run(STEP, &TAKEN);
    assert_eq!(bench.titles(), ["help"]);
}

#[test]
fn a_full_outbox_sheds_from_the_noisiest_and_serves_the_others_early_within_the_rate_limit() {
    let mut bench = Bench::new("wecom");
    bench.incident("a", "before");
    for n in 0..MAX_MESSAGES + 5 {
        bench.post(Cause::Other, notice(&format!("task/{n}"), ""));
    }
    bench.incident("b", "after");
    bench.run(10_000, &down());
    assert_eq!((bench.backlog().waiting as usize, bench.backlog().shed), (MAX_MESSAGES, 7));
    bench.run(45_000, &TAKEN);
    assert_eq!((bench.tried.len(), bench.titles()[0]), (16, "before"));
    assert!(bench.titles().contains(&"after"));
}

fn graded(rule: &str, severity: Severity) -> (Cause, Notice) {
    (of_rule(Some(rule.to_owned())), Notice { severity, ..notice("rp", rule) })
}

#[test]
fn a_crash_waits_neither_behind_fifty_warnings_nor_for_the_rate_limit_that_they_used() {
    for kind in ["discord", "wecom"] {
        let mut bench = Bench::new(kind);
        for rule in 0..50 {
            let (cause, notice) = graded(&rule.to_string(), Severity::Warning);
            bench.post(cause, notice);
        }
        bench.run(20_000, &TAKEN);
        for (title, severity) in [("crash", Severity::Critical), ("error", Severity::Error)] {
            let (cause, notice) = graded(title, severity);
            bench.post(cause, notice);
            bench.run(STEP, &TAKEN);
            assert_eq!(bench.titles().last(), Some(&title), "{kind}");
        }
    }
}

#[test]
fn a_full_outbox_sheds_warnings_before_any_critical() {
    let mut bench = Bench::new("webhook");
    for number in 0..MAX_MESSAGES + 20 {
        let (cause, notice) = if number < 10 {
            graded("crash", Severity::Critical)
        } else {
            graded(&number.to_string(), Severity::Warning)
        };
        bench.post(cause, notice);
    }
    bench.run(10_000, &down());
    assert_eq!(bench.backlog().shed, 20);
    bench.run(40_000, &TAKEN);
    assert_eq!(bench.titles()[..10], ["crash"; 10]);
}

#[test]
fn a_flood_of_notices_neither_sheds_an_approval_nor_keeps_it_waiting() {
    let mut bench = Bench::new("webhook");
    let now = bench.now;
    let flood = bench.outbox.store.transaction(|transaction| {
        for number in 0..MAX_UNSORTED_NOTICES + 2000 {
            let event = if number == 500 { Topic::Approval } else { Topic::Incident };
            transaction.notify(&Notice { event, ..notice("rp", "") }, now)?;
        }
        Ok(())
    });
    flood.unwrap();
    bench.run(STEP, &TAKEN);
    assert_eq!(bench.taken[0].notice.event, Topic::Approval);
}
