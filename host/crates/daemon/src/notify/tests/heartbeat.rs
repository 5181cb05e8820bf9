use std::time::{Duration, Instant};

use picket_core::outbox::ChannelHealth;

use super::*;
use crate::notify::{ChannelReport, Pulse, rate_limit, why_unwell};
use crate::service::DaemonStatus;

/// The seconds of the first five minutes in which a heartbeat is sent.
fn beats(is_unwell: impl Fn(u64) -> bool, is_taken: impl Fn(u64) -> bool) -> Vec<u64> {
    let settings = config("webhook", "[heartbeat]\nurl = 'http://monitor.invalid/'").heartbeat;
    let mut pulse = Pulse::default();
    let mut seconds = Vec::new();
    for second in 0..300 {
        let uptime = Duration::from_secs(second);
        let why = || is_unwell(second).then(String::new);
        if let Some(sent) = pulse.take_due(settings.as_ref(), why, uptime) {
            let result = if is_taken(second) { Ok(()) } else { Err(String::new()) };
            pulse.finish(&sent, result, uptime, 0);
            seconds.push(second);
        }
    }
    seconds
}

#[test]
fn it_waits_at_a_start_tries_again_soon_and_is_back_as_soon_as_all_is_well() {
    assert_eq!(beats(|_| false, |_| true), [30, 90, 150, 210, 270]);
    assert_eq!(beats(|_| false, |second| second > 50), [30, 45, 60, 120, 180, 240]);
    assert_eq!(beats(|second| (60..200).contains(&second), |_| true), [30, 200, 260]);
}

#[test]
fn it_is_withheld_only_if_a_failure_would_go_unfound_or_untold() {
    let now = Instant::now();
    let well = DaemonStatus {
        committed_at: Some(now),
        sources: Some(Default::default()),
        ..DaemonStatus::default()
    };
    assert_eq!(why_unwell(&well, now + Duration::from_secs(59)), None);
    assert!(why_unwell(&well, now + Duration::from_secs(60)).is_some());
    assert!(why_unwell(&DaemonStatus::default(), now).is_some());
    let full = DaemonStatus { storage_error: Some("full".into()), ..well.clone() };
    assert!(why_unwell(&full, now).is_some());

    let channel = |&(failures, waiting): &(u32, u32)| {
        let mut health = ChannelHealth::default();
        for _ in 0..failures {
            health.note(&down(), rate_limit::of(picket_config::Service::Webhook), 0);
        }
        let backlog = Backlog { waiting, rejected: 0, shed: 0 };
        ChannelReport { name: "c".into(), kind: "webhook", health, backlog }
    };
    for (channels, is_withheld) in [
        (&[(10, 1)][..], true),
        (&[(9, 1)], false),
        (&[(10, 0)], false),
        (&[(10, 1), (0, 0)], false),
    ] {
        let status =
            DaemonStatus { channels: channels.iter().map(channel).collect(), ..well.clone() };
        assert_eq!(why_unwell(&status, now).is_some(), is_withheld, "{channels:?}");
    }
}
