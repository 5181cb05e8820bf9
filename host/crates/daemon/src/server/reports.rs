//! The status and the incidents.

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use picket_api::MAX_PAGE;
use picket_api::wire::{Incident, Incidents, IncidentsQuery, Status, Stopped};
use picket_config::SourceId;
use picket_core::finding::Severity;
use picket_core::incident::IncidentState;
use picket_executor::stopped_by;
use picket_platform::clock;
use picket_store::{IncidentFilter, Store};

use super::{Api, Failure, Reply};
use crate::present;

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
    Ok(Json(Status { stopped: marks.into_iter().filter_map(stopped).collect(), model, ..status }))
}

pub async fn incidents(
    State(api): State<Api>,
    query: Result<Query<IncidentsQuery>, QueryRejection>,
) -> Reply<Incidents> {
    let Query(query) = query?;
    let limit = query.limit.unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let state = query.state.as_deref().and_then(IncidentState::named);
    if query.state.is_some() && state.is_none() {
        let why =
            format!("`state` is one of {}", IncidentState::ALL.map(IncidentState::name).join(", "));
        return Err(Failure(StatusCode::BAD_REQUEST, why));
    }
    let read = move |store: &Store| {
        let at_least = query.min_severity.unwrap_or(Severity::Info);
        let filter = IncidentFilter {
            target: query.target.as_deref(),
            state,
            at_least,
            before: query.before,
        };
        store.incidents_matching(&filter, limit, clock::now())
    };
    let found = api.read(read).await?;
    let config = api.config();
    let incidents =
        found.into_iter().map(|incident| present::incident(incident, &config.redactor)).collect();
    Ok(Json(Incidents { incidents }))
}

pub async fn incident(
    State(api): State<Api>,
    id: Result<Path<i64>, PathRejection>,
) -> Reply<Incident> {
    let Path(id) = id?;
    let found = api.read(move |store| store.incident(id)).await?;
    found
        .map(|incident| Json(present::incident(incident, &api.config().redactor)))
        .ok_or(Failure(StatusCode::NOT_FOUND, format!("there is no incident {id}")))
}
