use std::time::Duration;

use super::{TAKEN, config, down, notice};
use crate::notify::StorageAlarm;

const FULL: Option<&str> = Some("database or disk is full");

/// The titles told, for one look in each second.
fn told(looks: impl IntoIterator<Item = Option<&'static str>>) -> Vec<String> {
    let config = config("webhook", "");
    let mut alarm = StorageAlarm::default();
    let looks = (0..).map(Duration::from_secs).zip(looks);
    looks.filter_map(|(uptime, error)| Some(alarm.observe(error, &config, uptime)?.title)).collect()
}

#[test]
fn a_disk_that_fills_and_frees_by_turns_is_told_of_once() {
    let flapping = [FULL, None, None, FULL, FULL, None].repeat(50);
    assert_eq!(
        told(flapping.into_iter().chain([None; 30])),
        ["Picket cannot keep watch: its disk is full", "Picket is watching again"]
    );
}

#[test]
fn one_failed_write_is_not_told_and_a_lock_is_told_as_a_lock() {
    assert!(told([FULL].into_iter().chain([None; 30])).is_empty());
    assert_eq!(
        told([Some("database is locked"); 5]),
        ["Picket cannot keep watch: another program has locked its database"]
    );
}

#[test]
fn a_channel_that_is_down_gets_both_notices_in_order_after_its_pause() {
    let config = config("webhook", "targets = ['watch/*']\nevents = ['exit']");
    let mut alarm = StorageAlarm::default();
    for title in ["full", "over"] {
        alarm.enqueue(&notice("picket", title), &config, &[], 0).unwrap();
    }
    let mut attempt = |outcome, now| {
        let (channel, message) = alarm.take_due(&config, now).pop()?;
        assert!(alarm.take_due(&config, now).is_empty(), "one is in flight");
        alarm.finish(&channel.name, &message, &outcome, now);
        Some(message.notice.title)
    };
    assert_eq!(attempt(down(), 0).as_deref(), Some("full"));
    assert_eq!(attempt(TAKEN, 999), None);
    assert_eq!(attempt(TAKEN, 2000).as_deref(), Some("full"));
    assert_eq!(attempt(TAKEN, 2001).as_deref(), Some("over"));
    assert_eq!(attempt(TAKEN, 9000), None);
}
