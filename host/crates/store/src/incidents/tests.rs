use picket_config::Retention;
use picket_core::time::MINUTE;

use super::*;
use crate::{Changes, Handling};

fn record(store: &mut Store, findings: impl IntoIterator<Item = (String, Severity)>, now: Millis) {
    let mut changes = Changes::default();
    for (key, severity) in findings {
        let finding = serde_json::json!({
            "pack": "p", "rule": "r", "title": "", "fallback": false, "severity": severity,
            "summary": key, "fields": {}, "key": key, "time": now, "source": "", "stream": "",
            "line": 1, "covers": [1, 1], "evidence": [], "proposals": [], "metadata": {},
        });
        changes.findings.add("t", serde_json::from_value(finding).unwrap(), now);
    }
    store.commit(&changes, now).unwrap();
}

#[test]
fn an_incident_keeps_its_worst_severity_and_ends_after_a_quiet_day() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::open(&folder.path().join("db")).unwrap();
    record(&mut store, [("k".into(), Severity::Critical), ("k".into(), Severity::Info)], 1000);
    record(&mut store, [("k".into(), Severity::Info)], 2000);
    record(&mut store, [("k".into(), Severity::Info)], 2000 + OVER_AFTER);
    let summary = |store: &Store| -> Vec<_> {
        store
            .incidents(None, None, 9)
            .unwrap()
            .iter()
            .map(|it| (it.id, it.count, it.severity))
            .collect()
    };
    assert_eq!(summary(&store), [(2, 1, Severity::Info), (1, 3, Severity::Critical)]);
    store
        .prune(
            3000 + OVER_AFTER,
            Retention { incidents: OVER_AFTER, audit: 0, lines: 0, line_bytes: 0 },
        )
        .unwrap();
    assert_eq!(summary(&store), [(2, 1, Severity::Info)]);
}

#[test]
fn keys_beyond_the_limit_share_an_incident_and_are_all_counted() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::open(&folder.path().join("db")).unwrap();
    record(&mut store, (0..1500).map(|n| (n.to_string(), Severity::Error)), 1000);
    let incidents = store.incidents(None, None, 9999).unwrap();
    assert_eq!((incidents.len(), &incidents[0].key, incidents[0].count), (1001, &None, 500));
}

/// Records one finding at each minute, and gives the titles of the notices that this adds.
fn told(
    store: &mut Store,
    severity: Severity,
    minutes: impl IntoIterator<Item = u64>,
) -> Vec<String> {
    let before = store.unsorted_notices(99).unwrap().len();
    minutes.into_iter().for_each(|it| record(store, [("k".into(), severity)], it * MINUTE));
    store.unsorted_notices(99).unwrap().drain(before..).map(|it| it.notice.title).collect()
}

fn handle(store: &mut Store, handling: Handling) {
    store.transaction(|ledger| ledger.handle_incident(1, handling)).unwrap().unwrap();
}

#[test]
fn an_incident_that_goes_on_for_days_has_four_reminders() {
    let titles = told(&mut Store::scratch().unwrap(), Severity::Error, (0..5000).step_by(10));
    let reminders = [2, 8, 32, 104].map(|count| format!("Still going on, {count} times: k"));
    assert_eq!((titles[0].as_str(), &titles[1..]), ("k", &reminders[..]));
}

#[test]
fn an_acknowledged_incident_is_heard_of_only_if_it_worsens_or_returns() {
    let store = &mut Store::scratch().unwrap();
    assert_eq!(told(store, Severity::Warning, [0]), ["k"]);
    handle(store, Handling::Acknowledge);
    assert!(told(store, Severity::Warning, [30, 60, 90]).is_empty());
    assert_eq!(told(store, Severity::Error, [91, 92]), ["Worse: k"]);
    handle(store, Handling::Acknowledge);
    assert_eq!(told(store, Severity::Error, [212]), ["Back after 2h: k"]);
}

#[test]
fn a_silenced_incident_is_counted_through_quiet_days_and_heard_of_afterwards() {
    let store = &mut Store::scratch().unwrap();
    told(store, Severity::Warning, [0]);
    handle(store, Handling::SilenceUntil(5000 * MINUTE));
    assert!(told(store, Severity::Critical, [1, 3000, 4999]).is_empty());
    assert_eq!(store.incident(1).unwrap().unwrap().count, 4);
    assert_eq!(told(store, Severity::Warning, [5000]), ["Worse: k"]);
}
