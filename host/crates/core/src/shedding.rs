//! How much may wait in each queue, and what goes first when there is more.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::finding::Severity;
use crate::time::Millis;

pub const MAX_INCIDENTS: usize = 20_000;
/// How many messages may wait in one channel's outbox.
pub const MAX_MESSAGES: usize = 1000;
/// How many sightings may wait to be clustered. Past this the newest are shed.
pub const MAX_SIGHTINGS: usize = 20_000;
/// How many proposals may wait for the executor. Past this the newest are shed.
pub const MAX_PROPOSALS: usize = 10_000;
/// How many notices may wait to be sorted. Past this the least important and oldest are shed.
pub const MAX_UNSORTED_NOTICES: u32 = 50_000;

pub struct KeptIncident {
    pub id: i64,
    pub is_open: bool,
    pub severity: Severity,
    pub last_seen: Millis,
}

pub struct WaitingMessage {
    pub id: i64,
    pub ordering_key: String,
    pub priority: Severity,
    pub is_rejected: bool,
}

pub struct Admission<'a, T> {
    pub admitted: &'a [T],
    pub shed: &'a [T],
}

/// Admits the earliest arrivals to a queue, for as long as it has room.
pub fn admit<T>(arrivals: &[T], waiting: usize, limit: usize) -> Admission<'_, T> {
    let (admitted, shed) = arrivals.split_at(limit.saturating_sub(waiting).min(arrivals.len()));
    Admission { admitted, shed }
}

/// The mildest go first, and among those the ones that have ended, or been quiet for longest.
pub fn incidents_to_shed(mut incidents: Vec<KeptIncident>, limit: usize) -> Vec<i64> {
    incidents.sort_by_key(|incident| {
        (incident.severity, incident.is_open, incident.last_seen, incident.id)
    });
    let excess = incidents.len().saturating_sub(limit);
    incidents[..excess].iter().map(|incident| incident.id).collect()
}

/// Rejected messages go first, then the least important. Among those it is the oldest under the
/// commonest ordering key.
pub fn messages_to_shed(messages: &[WaitingMessage], limit: usize) -> Vec<i64> {
    let mut counts = HashMap::<&str, usize>::new();
    for message in messages {
        *counts.entry(&message.ordering_key).or_default() += 1;
    }
    let mut ranked: Vec<&WaitingMessage> = messages.iter().collect();
    ranked.sort_by_cached_key(|message| {
        let crowd = counts[message.ordering_key.as_str()];
        (!message.is_rejected, message.priority, Reverse(crowd), message.id)
    });
    let excess = messages.len().saturating_sub(limit);
    ranked[..excess].iter().map(|message| message.id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Severity::{Critical, Error, Info};

    #[test]
    fn a_queue_admits_the_earliest_that_it_has_room_for() {
        assert_eq!(admit(&[1, 2, 3], 8, 10).shed, [3]);
        assert_eq!(admit(&[1, 2, 3], 0, 10).admitted, [1, 2, 3]);
        assert_eq!(admit(&[1, 2, 3], 11, 10).shed, [1, 2, 3]);
    }

    #[test]
    fn an_old_critical_incident_outlasts_newer_mild_ones() {
        let incident =
            |id, severity, last_seen| KeptIncident { id, is_open: true, severity, last_seen };
        let incidents =
            || vec![incident(1, Critical, 0), incident(2, Info, 9), incident(3, Info, 5)];
        assert_eq!(incidents_to_shed(incidents(), 1), [3, 2]);
        assert!(incidents_to_shed(incidents(), 3).is_empty());
    }

    #[test]
    fn rejected_messages_go_first_then_the_mildest_and_then_the_noisiest() {
        let message = |id, key: &str, priority, is_rejected| WaitingMessage {
            id,
            ordering_key: key.into(),
            priority,
            is_rejected,
        };
        let messages = [
            message(1, "quiet", Error, false),
            message(2, "noisy", Critical, false),
            message(3, "noisy", Error, false),
            message(4, "other", Critical, true),
            message(5, "mild", Info, false),
        ];
        assert_eq!(messages_to_shed(&messages, 1), [4, 5, 3, 1]);
    }
}
