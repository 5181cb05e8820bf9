use std::collections::HashMap;

use picket_core::notice::Owner;
use picket_core::time::MINUTE;
use proptest::prelude::*;

use super::*;
use crate::notify::outbox::MAX_AGE;
use crate::notify::routing::event_for;

#[test]
fn a_minute_down_across_a_restart_loses_nothing_and_keeps_the_order() {
    let mut bench = Bench::new("webhook");
    let titles: Vec<String> = (0..12).map(|n| n.to_string()).collect();
    for (n, title) in titles.iter().enumerate() {
        bench.incident(["a", "b"][n % 2], title);
        bench.run(5000, &down());
        if n == 6 {
            bench = bench.restarted();
        }
    }
    let waits: Vec<_> = bench.tried.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    assert!(waits.len() >= 5, "{waits:?}");
    for (wait, least) in waits.iter().zip([1000, 2000, 4000, 8000, 15_000, 15_000]) {
        assert!((least..=2 * least).contains(wait), "{waits:?}");
    }
    bench.run(40_000, &TAKEN);
    assert_eq!(bench.titles(), titles);
}

#[test]
fn a_wait_that_was_asked_for_outlasts_a_restart_and_counts_as_settled() {
    let mut bench = Bench::new("webhook");
    bench.incident("a", "x");
    let round = bench.round();
    assert!(!round.is_settled && !bench.round().is_settled);
    bench.answer(
        &round.deliveries[0],
        &DeliveryOutcome::Later { why: "429".into(), after: 2 * MINUTE },
    );
    let mut bench = bench.restarted();
    assert!(bench.round().is_settled);
    bench.run(3 * MINUTE, &TAKEN);
    assert_eq!((bench.tried.len(), bench.tried[1].0 - bench.tried[0].0), (2, 2 * MINUTE));
}

#[test]
fn a_final_error_is_not_retried_until_the_settings_change() {
    for outcome in [DeliveryOutcome::Gone("404".into()), DeliveryOutcome::Rejected("400".into())] {
        let mut bench = Bench::new("webhook");
        bench.incident("a", "x");
        bench.run(10 * MINUTE, &outcome);
        assert_eq!(bench.tried.len(), 1);
        bench.config = config("webhook", "token = 'mended'");
        bench.run(1000, &TAKEN);
        assert_eq!(bench.titles(), ["x"]);
    }
}

#[test]
fn a_message_that_is_not_taken_holds_up_no_other() {
    for (outcome, taken) in [
        (DeliveryOutcome::Rejected("400".into()), &["y"][..]),
        (DeliveryOutcome::Busy("409".into()), &["y", "x"]),
    ] {
        let mut bench = Bench::new("webhook");
        bench.incident("a", "x");
        bench.incident("a", "y");
        bench.run(STEP, &outcome);
        bench.run(MINUTE, &TAKEN);
        assert_eq!(bench.titles(), taken);
    }
}

#[test]
fn what_is_too_old_is_shed_and_counted() {
    let mut bench = Bench::new("webhook");
    bench.incident("a", "x");
    bench.run(1000, &DeliveryOutcome::Refused("401".into()));
    bench.now += MAX_AGE;
    bench.run(1000, &TAKEN);
    assert_eq!(
        (bench.taken.len(), bench.backlog()),
        (0, Backlog { shed: 1, ..Backlog::default() })
    );
}

#[test]
fn a_clock_that_is_set_back_stops_nothing() {
    let mut bench = Bench::new("slack");
    bench.incident("a", "x");
    bench.run(1000, &down());
    bench.now -= DAY;
    bench.run(1000, &TAKEN);
    assert_eq!(bench.titles(), ["x"]);
}

#[test]
fn filters_apply_unless_an_owner_overrides_them() {
    let owner = |agent, channels: &[&str]| {
        let channels = channels.iter().map(|name| name.to_string()).collect();
        Some(Owner { agent, session_key: None, channels })
    };
    let strict = "token = 'abcd'\nmin_severity = 'critical'\nevents = []";
    for (kind, keys, event, owner, wanted) in [
        ("slack", "", Topic::Incident, None, false),
        ("slack", "min_severity = 'info'", Topic::Incident, None, true),
        ("slack", "", Topic::Match, owner(false, &[]), true),
        ("slack", "", Topic::Retry, owner(false, &[]), false),
        ("slack", "targets = ['watch/*']", Topic::Exit, owner(false, &[]), true),
        ("slack", "targets = ['task/*', 'watch/de']", Topic::Exit, owner(false, &[]), false),
        ("slack", "events = ['exit']", Topic::Match, owner(false, &[]), false),
        ("slack", "", Topic::Match, owner(true, &["other"]), false),
        ("webhook", strict, Topic::TaskEnded, owner(false, &["c"]), true),
        ("webhook", strict, Topic::Match, owner(true, &[]), false),
        ("openclaw", strict, Topic::TaskFailed, owner(true, &["other"]), true),
        ("openclaw", strict, Topic::TaskEnded, owner(true, &[]), false),
    ] {
        let notice = Notice { event, owner, severity: Severity::Info, ..notice("watch/dev", "") };
        assert_eq!(
            event_for(&config(kind, keys).channels[0], &notice).is_some(),
            wanted,
            "{keys} {notice:?}"
        );
    }
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(24))]

    #[test]
    fn whatever_happens_each_notice_is_taken_once_and_a_retry_is_the_same_message(
        events in prop::collection::vec((0..8u8, 0..15usize), 1..40),
    ) {
        let mut bench = Bench::new("webhook");
        let mut posted = 0;
        for (event, size) in events {
            match event {
                0..3 => for _ in 0..size {
                    bench.incident(["", "a", "b"][event as usize], &posted.to_string());
                    posted += 1;
                },
                3 => bench.run(size as Millis * STEP, &TAKEN),
                4 => bench.run(size as Millis * STEP, &down()),
                5 => bench.run(STEP, &DeliveryOutcome::Rejected("400".into())),
                6 => bench.now += size as Millis * MINUTE,
                _ => {
                    let lost = bench.round().deliveries.into_iter();
                    bench.tried.extend(lost.map(|delivery| (bench.now, delivery.queued.message)));
                    bench = bench.restarted();
                }
            }
        }
        bench.config = config("webhook", "token = 'mended'");
        for _ in 0..20 {
            bench.run(10_000, &TAKEN);
            bench.now += MINUTE;
        }
        prop_assert_eq!((bench.notices_taken(), bench.backlog()), (posted, Backlog::default()));
        let mut first_forms = HashMap::new();
        for (_, message) in &bench.tried {
            prop_assert_eq!(*first_forms.entry(&message.key).or_insert(message), message);
        }
        prop_assert_eq!(first_forms.len(), bench.taken.len());
    }
}

#[test]
fn a_channel_does_not_wait_for_a_clock_that_was_set_back() {
    let mut bench = Bench::new("webhook");
    bench.incident("a", "x");
    bench.run(1000, &TAKEN);
    bench.now -= 30 * MINUTE;
    bench.incident("b", "y");
    bench.run(1000, &TAKEN);
    assert_eq!(bench.titles(), ["x", "y"]);
}
