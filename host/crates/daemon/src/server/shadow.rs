//! What packs in shadow have found.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use picket_api::wire::{Shadow, ShadowQuery};

use super::{Api, Reply};
use crate::present;

pub async fn list(
    State(api): State<Api>,
    query: Result<Query<ShadowQuery>, QueryRejection>,
) -> Reply<Shadow> {
    let Query(ShadowQuery { target }) = query?;
    let found = api.read(move |store| store.shadowed(target.as_deref())).await?;
    let config = api.config();
    let findings = found.into_iter().map(|row| present::shadowed(row, &config.redactor)).collect();
    Ok(Json(Shadow { findings }))
}
