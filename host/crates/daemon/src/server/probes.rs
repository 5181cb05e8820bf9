//! The record of what packs have asked.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use picket_api::MAX_PAGE;
use picket_api::wire::{ProbeUses, ProbeUsesQuery};

use super::{Api, Reply};
use crate::present;

const MOST: u32 = 20_000;

pub async fn uses(
    State(api): State<Api>,
    query: Result<Query<ProbeUsesQuery>, QueryRejection>,
) -> Reply<ProbeUses> {
    let Query(ProbeUsesQuery { target, limit }) = query?;
    let limit = limit.unwrap_or(MAX_PAGE).min(MOST);
    let uses = api.read(move |store| store.probe_uses(target.as_deref(), limit)).await?;
    Ok(Json(ProbeUses { uses: uses.into_iter().map(present::probe_use).collect() }))
}
