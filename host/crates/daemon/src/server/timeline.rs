//! Boots, outages and changes, in the order in which they happened.

use std::cmp::Reverse;

use anyhow::Result;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::{Extension, Json};
use picket_api::MAX_PAGE;
use picket_api::wire::{Timeline, TimelineEntry, TimelineKind, TimelineQuery, timestamp};
use picket_config::Config;
use picket_connectors::KINDS;
use picket_core::action::Action;
use picket_core::incident::Incident;
use picket_core::redact::Level;
use picket_core::rights::Targets;
use picket_core::text::clipped;
use picket_core::time::Millis;
use picket_core::timeline::{Change, ChangeKind};
use picket_platform::clock;
use picket_store::{Span, Store};

use super::caller::Caller;
use super::trends::parse_within;
use super::{Api, Reply};

const COMMAND_BYTES: usize = 200;

pub async fn list(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<TimelineQuery>, QueryRejection>,
) -> Reply<Timeline> {
    let Query(TimelineQuery { target, within }) = query?;
    let config = api.config();
    let targets = match target {
        Some(name) => Targets::one(&caller.target(&config, &name)?.name),
        None => {
            let names = config.targets.iter().map(|target| target.name.clone());
            Targets::Only(names.filter(|name| caller.sees(name)).collect())
        }
    };
    let end = clock::now();
    let start = end.saturating_sub(parse_within(within.as_deref().unwrap_or("24h"))?);
    let read = move |store: &Store| {
        let reader = Reader { store, config: &config, caller: &caller };
        let span = &Span { targets: &targets, times: start..=end, limit: MAX_PAGE + 1 };
        let parts = [reader.outages(span)?, reader.notes(span)?, reader.changes(span)?];
        Ok(parts.into_iter().flatten().collect::<Vec<_>>())
    };
    let mut entries = api.read(read).await?;
    entries.sort_by_key(|entry| Reverse(entry.time));
    let cut = entries.len() > MAX_PAGE as usize;
    entries.truncate(MAX_PAGE as usize);
    Ok(Json(Timeline { start: timestamp(start), end: timestamp(end), entries, cut }))
}

/// Reads entries as the caller may see them.
pub struct Reader<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub caller: &'a Caller,
}

impl Reader<'_> {
    /// What Picket saw change, and the actions that it sent.
    pub fn changes(&self, span: &Span) -> Result<Vec<TimelineEntry>> {
        let reads = KINDS.iter().filter(|kind| kind.is_safe_read).map(|kind| kind.name.as_str());
        let sent = self.store.actions_sent_in(span, &reads.collect::<Vec<_>>())?;
        let sent = sent.into_iter().map(|(time, action)| self.of_action(time, &action));
        let seen = self.store.changes_in(span)?.into_iter().map(|change| self.of_change(change));
        Ok(seen.chain(sent).collect())
    }

    pub fn notes(&self, span: &Span) -> Result<Vec<TimelineEntry>> {
        let notes = self.store.notes_in(span)?;
        Ok(notes.iter().map(|note| self.of_incident(TimelineKind::Note, note)).collect())
    }

    fn outages(&self, span: &Span) -> Result<Vec<TimelineEntry>> {
        let entry = |outage: &Incident| TimelineEntry {
            ended: (!outage.is_open()).then(|| timestamp(outage.over_at())),
            ..self.of_incident(TimelineKind::Outage, outage)
        };
        Ok(self.store.outages_in(span)?.iter().map(entry).collect())
    }

    fn of_change(&self, Change { target, time, kind, summary }: Change) -> TimelineEntry {
        // A user who is limited to targets is not told which packs there are.
        let hides_pack = kind == ChangeKind::Pack && self.caller.rights.targets != Targets::All;
        let kind = match kind {
            ChangeKind::Starting => TimelineKind::Starting,
            ChangeKind::Running => TimelineKind::Running,
            ChangeKind::Stopping => TimelineKind::Stopping,
            ChangeKind::Maintenance => TimelineKind::Maintenance,
            ChangeKind::Resources => TimelineKind::Resources,
            ChangeKind::Config => TimelineKind::Config,
            ChangeKind::Pack => TimelineKind::Pack,
            ChangeKind::Picket => TimelineKind::Picket,
        };
        self.entry(&target, time, kind, if hides_pack { "A pack was changed" } else { &summary })
    }

    fn of_action(&self, time: Millis, action: &Action) -> TimelineEntry {
        let request = &action.request;
        let who = request.principal().actor.in_words();
        let command = clipped(action.command.lines().next().unwrap_or_default(), COMMAND_BYTES);
        let summary = format!("Sent for {who} ({}): {command}", action.state.name());
        TimelineEntry {
            incident: request.incident,
            action: Some(action.id),
            ..self.entry(&request.target, time, TimelineKind::Action, &summary)
        }
    }

    fn of_incident(&self, kind: TimelineKind, incident: &Incident) -> TimelineEntry {
        TimelineEntry {
            severity: Some(incident.severity),
            incident: Some(incident.id),
            ..self.entry(&incident.target, incident.first_seen, kind, &incident.worst().summary)
        }
    }

    fn entry(&self, target: &str, time: Millis, kind: TimelineKind, text: &str) -> TimelineEntry {
        TimelineEntry {
            target: target.to_owned(),
            time: timestamp(time),
            kind,
            summary: self.config.redactor.redact(text, Level::ConfiguredOrCut),
            ended: None,
            severity: None,
            incident: None,
            action: None,
        }
    }
}
