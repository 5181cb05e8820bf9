//! Finding incidents, a page at a time.

use std::cmp::Reverse;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use jiff::Timestamp;
use picket_api::MAX_PAGE;
use picket_api::wire::{IncidentOrder, Incidents, IncidentsQuery};
use picket_core::finding::Severity;
use picket_core::incident::IncidentState;
use picket_core::time::{self, Millis};
use picket_platform::clock;
use picket_store::{IncidentFilter, IncidentPlace, Store};

use super::caller::Caller;
use super::search::Search;
use super::{Api, Failure, Reply, blocking};
use crate::present;

const MAX_SEARCH_BYTES: usize = 500;
/// The store is held for this many at a time, so that a long search holds up no other reader.
const SEARCHED_AT_ONCE: usize = 250;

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
    let search = Search::new(words, caller.is_masked(), api.config().redactor.clone());
    let order = query.order.unwrap_or(IncidentOrder::FirstSeen);
    let cursor = query.cursor.as_deref().map(|text| parse_cursor(text, order)).transpose()?;
    let is_to_come = |place: &IncidentPlace| cursor.is_none_or(|cursor| *place < cursor);
    let limit = query.limit.unwrap_or(MAX_PAGE).min(MAX_PAGE) as usize;
    let wants_total = query.total == Some(true);

    let mut places = filtered(&api, &caller, query).await?;
    if order == IncidentOrder::FirstSeen {
        places.iter_mut().for_each(|place| place.last_seen = 0);
    }
    places.sort_unstable_by_key(|place| Reverse(*place));
    if !wants_total {
        places.retain(is_to_come);
    }
    if !search.is_empty() {
        // One more than the page shows whether there is a next.
        let enough = if wants_total { usize::MAX } else { limit + 1 };
        places = searched(&api, &search, &places, enough).await?;
    }
    let total = wants_total.then_some(places.len());
    places.retain(is_to_come);
    let has_more = places.len() > limit;
    places.truncate(limit);
    let next =
        places.last().filter(|_| has_more).map(|last| format!("{}-{}", last.last_seen, last.id));

    let config = api.config();
    let read = move |store: &Store| {
        let found = places.iter().filter_map(|place| store.incident(place.id).transpose());
        found.map(|found| Ok(present::incident(found?, &config.redactor))).collect()
    };
    Ok(Json(Incidents { incidents: api.read(read).await?, next, total }))
}

async fn filtered(
    api: &Api,
    caller: &Caller,
    query: IncidentsQuery,
) -> Result<Vec<IncidentPlace>, Failure> {
    let targets = caller.targets(query.target.as_deref())?;
    let state = query.state.as_deref().map(parse_state).transpose()?;
    let since = query.since.as_deref().map(parse_since).transpose()?;
    let read = move |store: &Store| {
        let filter = IncidentFilter {
            targets: &targets,
            state,
            at_least: query.min_severity.unwrap_or(Severity::Info),
            rule: query.rule.as_deref(),
            before: query.before,
            is_resolved: query.resolved,
            since,
            caused_by: query.caused_by,
            with_consequences: query.consequences.unwrap_or(true),
        };
        store.incident_places(&filter, clock::now())
    };
    api.read(read).await
}

/// It stops once it has found `enough`.
async fn searched(
    api: &Api,
    search: &Search,
    places: &[IncidentPlace],
    enough: usize,
) -> Result<Vec<IncidentPlace>, Failure> {
    let mut found = Vec::new();
    for part in places.chunks(SEARCHED_AT_ONCE) {
        let part = part.to_vec();
        let search = search.clone();
        let read = move |store: &Store| {
            let mut candidates = Vec::new();
            for place in part {
                let incident = store.incident_if(place.id, |text| search.may_fit(text))?;
                candidates.extend(incident.map(|incident| (place, incident)));
            }
            Ok((search, candidates))
        };
        let (search, candidates) = api.read(read).await?;
        let sift = move || {
            let fitting = candidates.into_iter().filter(|(_, incident)| search.finds(incident));
            Ok(fitting.map(|(place, _)| place).collect::<Vec<_>>())
        };
        found.extend(blocking(StatusCode::INTERNAL_SERVER_ERROR, sift).await?);
        if found.len() >= enough {
            break;
        }
    }
    Ok(found)
}

/// It names a place and not an incident, so it holds even if that incident recurs or is removed.
fn parse_cursor(text: &str, order: IncidentOrder) -> Result<IncidentPlace, Failure> {
    let place = text.split_once('-').and_then(|(last_seen, id)| {
        Some(IncidentPlace { last_seen: last_seen.parse().ok()?, id: id.parse().ok()? })
    });
    place.filter(|place| (place.last_seen == 0) == (order == IncidentOrder::FirstSeen)).ok_or_else(
        || Failure::invalid("`cursor` is the `next` of the page before, with the same `order`"),
    )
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
