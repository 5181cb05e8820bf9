//! Acknowledging, silencing and resolving incidents.

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{Incident, Silence};
use picket_core::incident::Handling;
use picket_core::time;
use picket_core::time::DAY;
use picket_platform::clock;

use super::credentials::Bearer;
use super::{Api, Failure, Reply};
use crate::present;

const LONGEST_SILENCE_DAYS: u64 = 365;

type Id = Result<Path<i64>, PathRejection>;

pub async fn acknowledge(
    State(api): State<Api>,
    Extension(bearer): Extension<Bearer>,
    id: Id,
) -> Reply<Incident> {
    handle(api, bearer, id?.0, Handling::Acknowledge).await
}

pub async fn silence(
    State(api): State<Api>,
    Extension(bearer): Extension<Bearer>,
    id: Id,
    body: Result<Json<Silence>, JsonRejection>,
) -> Reply<Incident> {
    let length = time::parse_length(&body?.duration).map_err(|fix| {
        Failure(StatusCode::BAD_REQUEST, format!("`duration` is not a length of time; {fix}"))
    })?;
    if length > LONGEST_SILENCE_DAYS * DAY {
        let why = format!("a silence lasts {LONGEST_SILENCE_DAYS} days at most; disable the rule");
        return Err(Failure(StatusCode::BAD_REQUEST, why));
    }
    handle(api, bearer, id?.0, Handling::SilenceUntil(clock::now() + length)).await
}

pub async fn resolve(
    State(api): State<Api>,
    Extension(bearer): Extension<Bearer>,
    id: Id,
) -> Reply<Incident> {
    handle(api, bearer, id?.0, Handling::Resolve).await
}

async fn handle(api: Api, bearer: Bearer, id: i64, handling: Handling) -> Reply<Incident> {
    let config = api.config();
    let write = move || api.writer.handle_incident(id, handling, bearer.principal(), clock::now());
    let written = tokio::task::spawn_blocking(write).await.map_err(anyhow::Error::from).flatten();
    match written {
        Ok(Some(incident))
            if incident.disposition.is_resolved() && handling != Handling::Resolve =>
        {
            let why = format!("incident {id} is resolved; `picket alerts` lists any newer one");
            Err(Failure(StatusCode::CONFLICT, why))
        }
        Ok(Some(incident)) => Ok(Json(present::incident(incident, &config.redactor))),
        Ok(None) => Err(Failure(StatusCode::NOT_FOUND, format!("there is no incident {id}"))),
        Err(error) => Err(Failure(StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}"))),
    }
}
