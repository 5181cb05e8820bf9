//! One incident, with what led to it and what was done about it.

use anyhow::Result;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::{Extension, Json};
use picket_api::wire::{Diagnosis, Fix, Headline, SourceLine, Story, TimelineEntry};
use picket_config::{Config, RunningPack};
use picket_core::incident::{Incident, Resolution};
use picket_core::probe::quoted_path;
use picket_core::rights::Targets;
use picket_core::time::{HOUR, MINUTE, Millis};
use picket_platform::clock;
use picket_store::{COUNTS_KEPT_FOR, Counted, Span, Store};

use super::caller::Caller;
use super::timeline::Reader;
use super::{Api, Reply, actions, fixes, incidents, trends};
use crate::present;

const CONSEQUENCES_SHOWN: u32 = 20;
const CHANGES_SHOWN: u32 = 20;
const SHORTLY_BEFORE: Millis = 30 * MINUTE;
/// A pack learns what had changed on disk only once a boot is under way, and its errors have come.
const NOTES_LAG: Millis = 2 * MINUTE;

pub async fn tell(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Result<Path<i64>, PathRejection>,
) -> Reply<Story> {
    let incident = incidents::find(&api, &caller, id?.0).await?;
    let config = api.config();
    let running = fixes::running_packs(&api);
    api.read(move |store| story(incident, store, &config, &running, &caller)).await.map(Json)
}

fn story(
    incident: Incident,
    store: &Store,
    config: &Config,
    running: &[RunningPack],
    caller: &Caller,
) -> Result<Story> {
    let now = clock::now();
    let id = incident.id;
    let headline = |other| Headline::from(&present::incident(other, &config.redactor));
    let cause = incident.caused_by.map(|cause| store.incident(cause)).transpose()?.flatten();
    let consequences = store.worst_consequences(id, CONSEQUENCES_SHOWN)?;
    let counted = Counted { incident: Some(id), targets: Targets::All, rule: None };
    // The last step is still going on, so the first must reach a little further back.
    let age = now.saturating_sub(incident.first_seen);
    let length = (age + age / 30 + MINUTE).clamp(HOUR, COUNTS_KEPT_FOR);
    let asked_for = fixes::actions_for(&incident, store)?;
    let offered = fixes::of(&incident, &asked_for, config, running);
    let before = changes_before(&incident, &Reader { store, config, caller })?;
    let decided = incident.disposition.clone();
    let incident = present::incident(incident, &config.redactor);
    Ok(Story {
        activity: trends::activity_within(length, &counted, store)?,
        cause: cause.map(headline),
        consequences: consequences.into_iter().map(headline).collect(),
        consequence_count: store.count_consequences(id)? as usize,
        before,
        source_lines: source_lines(&incident.diagnosis),
        actions: actions::as_seen_by(caller, asked_for, store, config)?,
        fixes: offered.into_iter().map(|(_, fix)| as_offered_to(caller, fix)).collect(),
        acknowledged_by: decided.acknowledged_by.map(Into::into),
        silenced_by: (decided.silence.filter(|_| incident.progress.silenced_until.is_some()))
            .map(|silence| silence.by.into()),
        closed_by: match decided.resolution {
            Some(Resolution::Person(by)) => Some(by.into()),
            _ => None,
        },
        incident,
    })
}

fn changes_before(incident: &Incident, reader: &Reader) -> Result<Vec<TimelineEntry>> {
    let targets = &Targets::one(&incident.target);
    let start = incident.first_seen.saturating_sub(SHORTLY_BEFORE);
    let until = |end| Span { targets, times: start..=end, limit: CHANGES_SHOWN };
    let mut entries = reader.changes(&until(incident.first_seen))?;
    entries.extend(reader.notes(&until(incident.first_seen + NOTES_LAG))?);
    entries.retain(|entry| entry.incident != Some(incident.id));
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.time));
    entries.truncate(CHANGES_SHOWN as usize);
    Ok(entries)
}

fn source_lines(diagnosis: &Diagnosis) -> Vec<SourceLine> {
    let lines = diagnosis.evidence.iter().filter_map(|quote| {
        let file = quoted_path(&quote.source)?.to_owned();
        Some(SourceLine { file, line: quote.line, text: quote.text.clone() })
    });
    lines.collect()
}

/// A viewer could test guesses at what is masked against a digest.
fn as_offered_to(caller: &Caller, fix: Fix) -> Fix {
    if !caller.is_masked() {
        return fix;
    }
    let objection = Some("only this target's staff and admins can ask for it".to_owned());
    Fix { digest: None, objection, ..fix }
}
