//! Acknowledging, silencing and resolving incidents.

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{Incident, Silence};
use picket_core::incident::{self, Handling};
use picket_core::time::{self, DAY, Millis};
use picket_platform::clock;

use super::caller::Caller;
use super::{Api, Failure, Reply};
use crate::present;

const LONGEST_SILENCE_DAYS: u64 = 365;

type Id = Result<Path<i64>, PathRejection>;

pub async fn one(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
) -> Reply<Incident> {
    let found = find(&api, &caller, id?.0).await?;
    Ok(Json(present::incident(found, &api.config().redactor)))
}

pub async fn acknowledge(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
) -> Reply<Incident> {
    handle(api, caller, id?.0, Handling::Acknowledge).await
}

pub async fn unacknowledge(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
) -> Reply<Incident> {
    handle(api, caller, id?.0, Handling::Unacknowledge).await
}

pub async fn silence(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
    body: Result<Json<Silence>, JsonRejection>,
) -> Reply<Incident> {
    let length = parse_duration(&body?.duration)?;
    if length > LONGEST_SILENCE_DAYS * DAY {
        let why = format!(
            "a silence lasts {LONGEST_SILENCE_DAYS} days at most; `picket mute` is for good"
        );
        return Err(Failure::invalid(why));
    }
    handle(api, caller, id?.0, Handling::SilenceUntil(clock::now() + length)).await
}

pub async fn resolve(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
) -> Reply<Incident> {
    handle(api, caller, id?.0, Handling::Resolve).await
}

async fn handle(api: Api, caller: Caller, id: i64, handling: Handling) -> Reply<Incident> {
    find(&api, &caller, id).await?;
    let by = caller.principal;
    let handled = api.write(move |writer| writer.handle_incident(id, handling, by, clock::now()));
    let incident = handled.await?.ok_or_else(|| missing(id))?;
    if !incident.is_open() && handling != Handling::Resolve {
        let why = format!("incident {id} is resolved; `picket alerts` lists any newer one");
        return Err(Failure(StatusCode::CONFLICT, why));
    }
    Ok(Json(present::incident(incident, &api.config().redactor)))
}

/// One on another target is answered as one that does not exist.
pub async fn find(api: &Api, caller: &Caller, id: i64) -> Result<incident::Incident, Failure> {
    let found = api.read(move |store| store.incident(id)).await?;
    found.filter(|incident| caller.sees(&incident.target)).ok_or_else(|| missing(id))
}

fn missing(id: i64) -> Failure {
    Failure(StatusCode::NOT_FOUND, format!("there is no incident {id}"))
}

pub fn parse_duration(text: &str) -> Result<Millis, Failure> {
    time::parse_length(text)
        .map_err(|fix| Failure::invalid(format!("`duration` is not a length of time; {fix}")))
}
