//! The status.

use anyhow::Result;
use axum::extract::State;
use axum::{Extension, Json};
use picket_api::wire::{Headline, IncidentOverview, Status, Stopped, TargetState, Trouble};
use picket_config::{Config, SourceId, Target};
use picket_core::incident::Incident;
use picket_core::redact::Redactor;
use picket_core::rights::Targets;
use picket_core::time::DAY;
use picket_executor::stopped_by;
use picket_platform::clock;
use picket_store::Store;

use super::caller::Caller;
use super::{Api, Failure, Reply, overview};
use crate::present;

const WORST_SHOWN: u32 = 10;
const ENDED_SHOWN: u32 = 3;
const CONSEQUENCES_SHOWN: u32 = 3;

pub async fn status(State(api): State<Api>) -> Reply<Status> {
    status_of(api, Targets::All).await
}

/// For all targets, with nothing judged yet.
async fn gather(api: &Api) -> Result<Status, Failure> {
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
    let model = super::model::status(api).await?;
    let stopped = marks.into_iter().filter_map(stopped).collect();
    let config = api.config();
    let complete = move |store: &Store| {
        Ok(Status {
            target_states: target_states(store, &config)?,
            mutes: store.mutes(None)?.len(),
            stopped,
            model,
            ..status
        })
    };
    api.read(complete).await
}

pub async fn callers_status(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
) -> Reply<Status> {
    status_of(api, caller.rights.targets).await
}

pub async fn status_of(api: Api, targets: Targets) -> Reply<Status> {
    let whole = gather(&api).await?;
    let is_working = {
        let status = api.shared.status();
        status.sources.is_some() && status.write_error().is_none()
    };
    let config = api.config();
    let judge = move |store: &Store| {
        let mut status = overview::judge(whole, is_working, &targets, store, &config)?;
        status.incidents = incidents(store, &targets, &config.redactor)?;
        if targets == Targets::All {
            return Ok(status);
        }
        // Another target's log must not make theirs seem unread.
        let mut own = status.sources.iter().filter(|source| targets.include(&source.target));
        let is_read = own.all(|source| matches!(source.state.as_str(), "reading" | "waiting"));
        limited(Status { ready: is_working && is_read, ..status }, &targets, store)
    };
    api.read(judge).await.map(Json)
}

/// Every key is named, so that a new one cannot leak by being forgotten. What belongs to no target
/// is left out, as an error or a pack's fault can quote any of them.
fn limited(whole: Status, targets: &Targets, store: &Store) -> Result<Status> {
    fn own<T>(mut items: Vec<T>, targets: &Targets, target: fn(&T) -> &String) -> Vec<T> {
        items.retain(|item| targets.include(target(item)));
        items
    }
    Ok(Status {
        version: whole.version,
        ready: whole.ready,
        banner: whole.banner,
        public_url: whole.public_url,
        can_act: whole.can_act,
        targets: own(whole.targets, targets, |name| name),
        // These were worked out for the caller's targets alone.
        all_well: whole.all_well,
        conditions: whole.conditions,
        needs: whole.needs,
        needs_left_out: whole.needs_left_out,
        incidents: whole.incidents,
        target_states: own(whole.target_states, targets, |state| &state.target),
        mutes: own(store.mutes(None)?, targets, |mute| &mute.target).len(),
        sources: own(whole.sources, targets, |source| &source.target),
        connectors: own(whole.connectors, targets, |connector| &connector.target),
        approvals: own(store.pending()?, targets, |action| &action.request.target).len(),
        escalations: own(whole.escalations, targets, |action| &action.what.target),
        stopped: own(whole.stopped, targets, |stopped| &stopped.target),
        dry_run: own(whole.dry_run, targets, |name| name),
        channels: Vec::new(),
        heartbeat: None,
        model: None,
        shed_proposals: 0,
        unclustered: 0,
        refused_records: 0,
        packs: Vec::new(),
        packs_folder: None,
        loading: Vec::new(),
        errors: Vec::new(),
    })
}

fn incidents(store: &Store, targets: &Targets, redactor: &Redactor) -> Result<IncidentOverview> {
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
    let mut counts = store.unresolved_counts(now)?;
    counts.retain(|group| targets.include(&group.target));
    let worst = store.worst_open(targets, WORST_SHOWN, now)?;
    let ended = store.lately_ended(targets, now.saturating_sub(DAY), ENDED_SHOWN)?;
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
