//! The record of what packs have asked.

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::{Extension, Json};
use picket_api::MAX_PAGE;
use picket_api::wire::{ProbeUses, ProbeUsesQuery};

use super::caller::Caller;
use super::{Api, Reply};
use crate::present;

const MOST: u32 = 20_000;

pub async fn uses(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<ProbeUsesQuery>, QueryRejection>,
) -> Reply<ProbeUses> {
    let Query(ProbeUsesQuery { target, limit }) = query?;
    let limit = limit.unwrap_or(MAX_PAGE).min(MOST);
    let targets = caller.targets(target.as_deref())?;
    let uses = api.read(move |store| store.probe_uses(&targets, limit)).await?;
    Ok(Json(ProbeUses { uses: uses.into_iter().map(present::probe_use).collect() }))
}
