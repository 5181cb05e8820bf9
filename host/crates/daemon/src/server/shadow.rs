//! What packs in shadow have found.

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::{Extension, Json};
use picket_api::wire::{Shadow, ShadowQuery};

use super::caller::Caller;
use super::{Api, Reply};
use crate::present;

pub async fn list(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<ShadowQuery>, QueryRejection>,
) -> Reply<Shadow> {
    let Query(ShadowQuery { target }) = query?;
    let targets = caller.targets(target.as_deref())?;
    let found = api.read(move |store| store.shadowed(&targets)).await?;
    let config = api.config();
    let findings = found.into_iter().map(|row| present::shadowed(row, &config.redactor)).collect();
    Ok(Json(Shadow { findings }))
}
