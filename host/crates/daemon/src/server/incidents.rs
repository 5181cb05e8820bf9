//! Finding, acknowledging, silencing and resolving incidents.

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use jiff::Timestamp;
use picket_api::MAX_PAGE;
use picket_api::wire::{Incident, Incidents, IncidentsQuery, Silence};
use picket_core::finding::Severity;
use picket_core::incident::{self, Handling, IncidentState};
use picket_core::time::{self, DAY, Millis};
use picket_platform::clock;
use picket_store::{IncidentFilter, Store};

use super::caller::Caller;
use super::search::Search;
use super::{Api, Failure, Reply};
use crate::present;

const LONGEST_SILENCE_DAYS: u64 = 365;
const MAX_SEARCH_BYTES: usize = 500;

type Id = Result<Path<i64>, PathRejection>;

pub async fn list(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<IncidentsQuery>, QueryRejection>,
) -> Reply<Incidents> {
    let Query(query) = query?;
    let words = query.q.as_deref().unwrap_or_default();
    if words.len() > MAX_SEARCH_BYTES {
        return Err(Failure::invalid(format!("a search has {MAX_SEARCH_BYTES} bytes at most")));
    }
    let search = Search::new(words, caller.is_masked());
    let targets = caller.targets(query.target.as_deref())?;
    let mut filter = IncidentFilter {
        state: query.state.as_deref().map(parse_state).transpose()?,
        at_least: query.min_severity.unwrap_or(Severity::Info),
        before: query.before,
        is_resolved: query.resolved,
        since: query.since.as_deref().map(parse_since).transpose()?,
        caused_by: query.caused_by,
        with_consequences: query.consequences.unwrap_or(true),
        ..IncidentFilter::ALL
    };
    let limit = query.limit.unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let page_size = if search.is_empty() { limit } else { MAX_PAGE };
    let mut incidents = Vec::new();
    // The store is held for one page at a time, so that a long search holds up no other reader.
    while incidents.len() < limit as usize {
        let targets = targets.clone();
        let read = move |store: &Store| {
            let filter = IncidentFilter { targets: &targets, ..filter };
            store.incidents_matching(&filter, page_size, clock::now())
        };
        let page = api.read(read).await?;
        let is_last = page.len() < page_size as usize;
        filter.before = page.last().map(|incident| incident.id);
        let config = api.config();
        let search = search.clone();
        let room = limit as usize - incidents.len();
        let sift = move || {
            let shown = page.into_iter().map(|found| present::incident(found, &config.redactor));
            Ok(shown
                .filter(|shown| search.finds(shown, &config.redactor))
                .take(room)
                .collect::<Vec<_>>())
        };
        incidents.extend(super::blocking(StatusCode::INTERNAL_SERVER_ERROR, sift).await?);
        if is_last {
            break;
        }
    }
    Ok(Json(Incidents { incidents }))
}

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

fn parse_state(name: &str) -> Result<IncidentState, Failure> {
    IncidentState::named(name).ok_or_else(|| {
        let names = IncidentState::ALL.map(IncidentState::name).join(", ");
        Failure::invalid(format!("`state` is one of {names}"))
    })
}

fn parse_since(text: &str) -> Result<Millis, Failure> {
    if let Ok(moment) = text.parse::<Timestamp>() {
        return Ok(moment.as_millisecond().try_into().unwrap_or(0));
    }
    let length = time::parse_length(text).map_err(|_| {
        Failure::invalid(
            "`since` is a length such as 2h, or a time such as 2026-03-04T21:00:00Z; \
             in an address, write + as %2B",
        )
    })?;
    Ok(clock::now().saturating_sub(length))
}
