//! The status.

use anyhow::Result;
use axum::Json;
use axum::extract::State;
use picket_api::wire::{Headline, IncidentOverview, Status, Stopped, TargetState, Trouble};
use picket_config::{Config, SourceId, Target};
use picket_core::incident::Incident;
use picket_core::redact::Redactor;
use picket_core::time::DAY;
use picket_executor::stopped_by;
use picket_platform::clock;
use picket_store::Store;

use super::{Api, Reply};
use crate::present;

const WORST_SHOWN: u32 = 10;
const ENDED_SHOWN: u32 = 3;
const CONSEQUENCES_SHOWN: u32 = 3;

pub async fn status(State(api): State<Api>) -> Reply<Status> {
    let read = |store: &Store| {
        Ok((store.pending()?.len(), store.escalations(clock::now())?, store.all_marks()?))
    };
    let (pending, escalations, marks) = api.read(read).await?;
    let stopped = |(target, mark): (String, String)| {
        Some(Stopped { subject: stopped_by(&mark)?.to_owned(), target })
    };
    let mut status =
        present::status(&api.shared, pending, escalations.into_iter().map(Into::into).collect());
    let gaps = api.read(Store::source_gaps).await?;
    for source in &mut status.sources {
        let id = SourceId { target: source.target.clone(), name: source.name.clone() };
        source.gaps = gaps.get(&id).copied().unwrap_or(0);
    }
    let model = super::model::status(&api).await?;
    let stopped = marks.into_iter().filter_map(stopped).collect();
    let config = api.config();
    let complete = move |store: &Store| {
        Ok(Status {
            incidents: overview(store, &config.redactor)?,
            target_states: target_states(store, &config)?,
            mutes: store.mutes(None)?.len(),
            stopped,
            model,
            ..status
        })
    };
    api.read(complete).await.map(Json)
}

fn overview(store: &Store, redactor: &Redactor) -> Result<IncidentOverview> {
    let now = clock::now();
    let headline = |incident| Headline::from(&present::incident(incident, redactor));
    let trouble = |incident: Incident| {
        let consequences = store.worst_consequences(incident.id, CONSEQUENCES_SHOWN)?;
        anyhow::Ok(Trouble {
            consequences: consequences.into_iter().map(headline).collect(),
            consequence_count: store.count_consequences(incident.id)? as usize,
            headline: headline(incident),
        })
    };
    let counts = store.unresolved_counts(now)?;
    let worst = store.worst_open(WORST_SHOWN, now)?;
    let ended = store.lately_ended(now.saturating_sub(DAY), ENDED_SHOWN)?;
    Ok(IncidentOverview {
        open: counts.iter().map(|group| u64::from(group.count - group.silenced)).sum(),
        silenced: counts.iter().map(|group| u64::from(group.silenced)).sum(),
        worst: worst.into_iter().map(trouble).collect::<Result<_>>()?,
        ended: ended.into_iter().map(trouble).collect::<Result<_>>()?,
    })
}

fn target_states(store: &Store, config: &Config) -> Result<Vec<TargetState>> {
    let state = |Target { name, .. }: &Target| {
        Ok(present::target_state(name.clone(), store.target_state(name)?, &config.redactor))
    };
    config.targets.iter().map(state).collect()
}
