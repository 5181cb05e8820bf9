use std::cell::RefCell;

use anyhow::Result;

use super::*;
use crate::notice::{Cause, Notice};
use crate::principal::Via;
use crate::time::MINUTE;

#[derive(Default)]
struct Table {
    incidents: RefCell<Vec<Incident>>,
    titles: RefCell<Vec<String>>,
}

impl IncidentTable for Table {
    fn find_unresolved(
        &self,
        key: &IncidentKey,
        _: &Finding,
        is_wanted: impl Fn(&Incident) -> bool,
    ) -> Result<Option<Incident>> {
        let incidents = self.incidents.borrow();
        let mut unresolved =
            incidents.iter().rev().filter(|incident| !incident.disposition.is_resolved());
        Ok(unresolved.find(|incident| incident.key == key.key && is_wanted(incident)).cloned())
    }

    fn count_unresolved(&self, _: &IncidentKey, seen_since: Millis) -> Result<u32> {
        let counts = |incident: &&Incident| {
            !incident.disposition.is_resolved() && incident.last_seen >= seen_since
        };
        Ok(self.incidents.borrow().iter().filter(counts).count() as u32)
    }

    fn save_incident(&self, incident: &mut Incident, _: u64) -> Result<()> {
        let mut incidents = self.incidents.borrow_mut();
        if incident.id == 0 {
            incident.id = incidents.len() as i64 + 1;
            incidents.push(incident.clone());
        } else {
            incidents[incident.id as usize - 1] = incident.clone();
        }
        Ok(())
    }

    fn queue_notice(&self, _: &Cause, notice: &Notice, _: Millis) -> Result<()> {
        self.titles.borrow_mut().push(notice.title.clone());
        Ok(())
    }
}

impl Table {
    fn record(&self, findings: impl IntoIterator<Item = Finding>, now: Millis) -> Folded {
        let mut tally = Tally::default();
        for finding in findings {
            tally.add("t", finding, now);
        }
        fold(&tally, self).unwrap()
    }

    /// Records one finding at each minute, and gives the titles of the notices that this adds.
    fn told(&self, severity: Severity, minutes: impl IntoIterator<Item = u64>) -> Vec<String> {
        for minute in minutes {
            self.record([Finding::example("k", severity)], minute * MINUTE);
        }
        self.titles.take()
    }

    fn handle(&self, handling: Handling) -> bool {
        self.incidents.borrow_mut()[0].handle(handling, Principal::operator(Via::Token))
    }

    fn incident(&self, id: usize) -> Incident {
        self.incidents.borrow()[id - 1].clone()
    }
}

#[test]
fn an_incident_keeps_its_worst_severity_and_ends_after_a_quiet_day() {
    let table = Table::default();
    let mild = || Finding::example("k", Severity::Info);
    table.record([Finding::example("k", Severity::Critical), mild()], 1000);
    assert!(table.record([mild()], 999 + OVER_AFTER).opened.is_empty());
    let later = table.record([mild()], 999 + 2 * OVER_AFTER);
    assert_eq!((later.opened[0].id, later.matches[0].incident), (2, 2));
    assert_eq!((table.incident(1).count, table.incident(1).severity), (3, Severity::Critical));
}

#[test]
fn keys_beyond_the_limit_share_an_incident_and_are_all_counted() {
    let findings = (0..1500).map(|key| Finding::example(&key.to_string(), Severity::Error));
    let table = Table::default();
    assert_eq!(table.record(findings, 1000).opened.len(), 1001);
    assert_eq!((table.incident(1001).key, table.incident(1001).count), (None, 500));
}

#[test]
fn an_incident_that_goes_on_for_days_has_four_reminders() {
    let titles = Table::default().told(Severity::Error, (0..5000).step_by(10));
    let reminders = [2, 8, 32, 104].map(|count| format!("Still going on, {count} times: k"));
    assert_eq!((titles[0].as_str(), &titles[1..]), ("k", &reminders[..]));
}

#[test]
fn an_acknowledged_incident_is_heard_of_only_if_it_worsens_or_returns() {
    let table = Table::default();
    assert_eq!(table.told(Severity::Warning, [0]), ["k"]);
    table.handle(Handling::Acknowledge);
    assert!(table.told(Severity::Warning, [30, 60, 90]).is_empty());
    assert_eq!(table.told(Severity::Error, [91, 92]), ["Worse: k"]);
    assert_eq!(table.incident(1).state(92 * MINUTE), IncidentState::Open);
    table.handle(Handling::Acknowledge);
    assert_eq!(table.told(Severity::Error, [212]), ["Back after 2h: k"]);
}

#[test]
fn a_silenced_incident_is_counted_through_quiet_days_and_heard_of_afterwards() {
    let table = Table::default();
    table.told(Severity::Warning, [0]);
    table.handle(Handling::SilenceUntil(5000 * MINUTE));
    assert!(table.told(Severity::Critical, [1, 3000, 4999]).is_empty());
    assert_eq!(table.incident(1).count, 4);
    assert_eq!(table.told(Severity::Warning, [5000]), ["Worse: k"]);
}

#[test]
fn a_resolved_incident_stays_as_it_was_and_the_next_finding_opens_another() {
    let table = Table::default();
    table.told(Severity::Error, [0]);
    assert!(table.handle(Handling::Resolve));
    let resolved = table.incident(1);
    assert!(!table.handle(Handling::SilenceUntil(MINUTE)));
    assert_eq!(table.told(Severity::Error, [1]), ["k"]);
    assert_eq!((table.incident(1), table.incident(2).count), (resolved, 1));
}
