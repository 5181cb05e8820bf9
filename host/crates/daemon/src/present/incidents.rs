//! Incidents and what quiets them, findings in shadow, and the live stream.

use picket_api::wire::{
    Diagnosis, Finding, Incident, LiveEvent, Mute, Occurrence, Phase, Progress, Shadowed,
    TargetState, timestamp,
};
use picket_core::finding;
use picket_core::incident::{self, Resolution};
use picket_core::redact::{Level, Redactor};
use picket_platform::clock;
use picket_store as store;

use crate::service::News;

pub fn incident(incident: incident::Incident, redactor: &Redactor) -> Incident {
    let mask = |text: &String| redactor.redact(text, Level::ConfiguredOrCut);
    let diagnosis_of = |finding: &finding::Finding| {
        let mut diagnosis = Finding::from(finding.clone()).diagnosis;
        diagnosis.mask(redactor);
        diagnosis
    };
    let worst = diagnosis_of(incident.worst());
    // The masked texts are compared, so that a difference says nothing of a secret.
    let if_different = |finding: &finding::Finding| {
        let differs = finding.severity != worst.severity || mask(&finding.summary) != worst.summary;
        let Diagnosis { severity, summary, evidence, .. } =
            differs.then(|| diagnosis_of(finding))?;
        Some(Occurrence { severity, summary, evidence })
    };
    let mended_by = match incident.disposition.resolution {
        Some(Resolution::Action { id }) => Some(id),
        _ => None,
    };
    let has_recovered = matches!(
        incident.disposition.resolution,
        Some(Resolution::Recovery { .. } | Resolution::Action { .. })
    );
    Incident {
        id: incident.id,
        count: incident.count,
        first_seen: timestamp(incident.first_seen),
        last_seen: timestamp(incident.last_seen),
        key: incident.key.as_ref().map(|_| mask(&incident.worst().key)),
        progress: progress(&incident),
        mended_by,
        all_clear: incident.course.all_clear.as_ref().filter(|_| has_recovered).map(mask),
        resources: incident.scale.resources.iter().map(mask).collect(),
        players: incident.scale.players.len(),
        cluster: incident.cluster,
        first: if_different(incident.findings.first()),
        latest: if_different(&incident.findings.latest),
        diagnosis: Diagnosis { severity: incident.severity, ..worst },
        target: incident.target,
    }
}

fn progress(incident: &incident::Incident) -> Progress {
    let now = clock::now();
    let disposition = &incident.disposition;
    let is_open = incident.is_open();
    Progress {
        state: incident.state(now).name().to_owned(),
        silenced_until: disposition.silenced_until(now).filter(|_| is_open).map(timestamp),
        muted: disposition.is_muted && is_open,
        flapping: incident.course.flapping.is_some(),
        resolved_by: disposition.resolution.as_ref().map(|resolution| resolution.name().to_owned()),
        resolved_at: disposition.resolved_at.map(timestamp),
        duration_ms: (!is_open).then(|| incident.over_at().saturating_sub(incident.first_seen)),
        caused_by: incident.caused_by,
    }
}

pub fn mute(mute: incident::Mute, redactor: &Redactor) -> Mute {
    let incident::Mute { id, target, rule, resource, by, since } = mute;
    let resource = resource.map(|name| redactor.redact(&name, Level::ConfiguredOrCut));
    Mute { id, target, rule, resource, since: timestamp(since), by: by.into() }
}

pub fn target_state(
    target: String,
    state: incident::TargetState,
    redactor: &Redactor,
) -> TargetState {
    let phase = state.phase.map(|reported| Phase {
        name: reported.phase.name().to_owned(),
        note: redactor.redact(&reported.note, Level::ConfiguredOrCut),
        since: timestamp(reported.since),
    });
    let maintenance = state.maintenance.filter(|maintenance| clock::now() < maintenance.until);
    TargetState { target, phase, maintenance: maintenance.map(Into::into) }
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
