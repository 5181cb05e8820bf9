//! Incidents, findings in shadow, and the live stream.

use picket_api::wire::{Diagnosis, Finding, Incident, LiveEvent, Shadowed, timestamp};
use picket_core::incident::{self, IncidentState};
use picket_core::redact::{Level, Redactor};
use picket_platform::clock;
use picket_store as store;

use crate::service::News;

pub fn incident(incident: incident::Incident, redactor: &Redactor) -> Incident {
    let now = clock::now();
    let state = incident.state(now);
    let silence =
        incident.disposition.silenced_until(now).filter(|_| state == IncidentState::Silenced);
    let worst = incident.worst().clone();
    let key = incident.key.map(|_| redactor.redact(&worst.key, Level::ConfiguredOrCut));
    let mut diagnosis = Finding::from(worst).diagnosis;
    diagnosis.mask(redactor);
    Incident {
        id: incident.id,
        target: incident.target,
        count: incident.count,
        first_seen: timestamp(incident.first_seen),
        last_seen: timestamp(incident.last_seen),
        key,
        cluster: incident.cluster,
        state: state.name().to_owned(),
        resolved_by: incident.disposition.resolution.map(|resolution| resolution.name().to_owned()),
        resolved_at: incident.disposition.resolved_at.map(timestamp),
        caused_by: incident.caused_by,
        silenced_until: silence.map(timestamp),
        diagnosis: Diagnosis { severity: incident.severity, ..diagnosis },
    }
}

pub fn shadowed(row: store::Shadowed, redactor: &Redactor) -> Shadowed {
    let Finding { key, mut diagnosis, .. } = row.latest.into();
    diagnosis.mask(redactor);
    let key = redactor.redact(&key, Level::ConfiguredOrCut);
    let first_seen = timestamp(row.first_seen);
    let last_seen = timestamp(row.last_seen);
    Shadowed { target: row.target, count: row.count, first_seen, last_seen, key, diagnosis }
}

pub fn live_event(news: &News, redactor: &Redactor) -> LiveEvent {
    let stream = |name: &str| (!name.is_empty()).then(|| name.to_owned());
    match news {
        News::Lines { target, name, time, first, text } => LiveEvent::Lines {
            target: target.clone(),
            source: name.source.clone(),
            stream: stream(&name.stream),
            time: timestamp(*time),
            first_line: *first,
            lines: text
                .split_terminator('\n')
                .map(|line| redactor.redact(line, Level::ConfiguredOrCut))
                .collect(),
        },
        News::Match(matched) => LiveEvent::Match {
            target: matched.target.clone(),
            source: matched.name.source.clone(),
            stream: stream(&matched.name.stream),
            line: matched.line,
            first_line: matched.covers.0,
            last_line: matched.covers.1,
            incident: matched.incident,
            pack: matched.pack.clone(),
            rule: matched.rule.clone(),
            severity: matched.severity,
            fallback: matched.fallback,
            summary: redactor.redact(&matched.summary, Level::ConfiguredOrCut),
            fields: (matched.fields.iter())
                .map(|(name, value)| (name.clone(), redactor.redact(value, Level::ConfiguredOrCut)))
                .collect(),
        },
        News::Skipped { target, lines } => {
            LiveEvent::Skipped { target: target.clone(), lines: *lines }
        }
    }
}
