//! What the model was sent, and what it has cost.

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use picket_api::MAX_PAGE;
use picket_api::wire::{ModelBudget, ModelCall, ModelCalls, ModelCallsQuery, ModelStatus};
use picket_config::Spending;
use picket_core::time::DAY;
use picket_platform::clock;

use super::{Api, Failure, Reply};
use crate::model::{Gateway, HOUR};
use crate::present;

pub async fn calls(
    State(api): State<Api>,
    query: Result<Query<ModelCallsQuery>, QueryRejection>,
) -> Reply<ModelCalls> {
    let Query(ModelCallsQuery { before, limit }) = query?;
    let limit = limit.unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let found = api.read(move |store| store.model_calls(before, limit)).await?;
    Ok(Json(ModelCalls { calls: found.into_iter().map(present::model_call).collect() }))
}

pub async fn call(
    State(api): State<Api>,
    id: Result<Path<i64>, PathRejection>,
) -> Reply<ModelCall> {
    let Path(id) = id?;
    let found = api.read(move |store| store.model_call(id)).await?;
    let missing = format!("there is no call {id}; `picket model` lists them");
    found.map(|call| Json(present::model_call(call))).ok_or(Failure(StatusCode::NOT_FOUND, missing))
}

pub async fn status(api: &Api) -> Result<Option<ModelStatus>, Failure> {
    let config = api.config();
    let Some(llm) = config.llm.clone() else { return Ok(None) };
    let unready = Gateway::settings(&config).err().map(|error| error.to_string());
    let status = api.read(move |store| {
        let budget = |length, most: Spending| {
            let Spending { calls, tokens } =
                store.model_spending(clock::now().saturating_sub(length))?;
            anyhow::Ok(ModelBudget {
                calls,
                tokens,
                max_calls: most.calls,
                max_tokens: most.tokens,
            })
        };
        Ok(Some(ModelStatus {
            provider: llm.provider.name().to_owned(),
            model: llm.model,
            hour: budget(HOUR, llm.hourly)?,
            day: budget(DAY, llm.daily)?,
            last_error: unready.or(store.last_model_error()?),
        }))
    });
    status.await
}
