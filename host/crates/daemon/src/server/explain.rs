//! Traces a line through the packs in force, against the budgets as they stand.

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use picket_api::wire::{ExplainRequest, LineTrace};
use picket_platform::clock;
use picket_store::Store;

use super::sandboxed::on_own_thread;
use super::{Api, Failure, Reply};
use crate::replay;
use crate::replay::Question;

pub async fn explain(
    State(api): State<Api>,
    body: Result<Json<ExplainRequest>, JsonRejection>,
) -> Reply<LineTrace> {
    let Json(ExplainRequest { text, target, format }) = body?;
    let format = format.map(|name| name.parse()).transpose().map_err(|hint| {
        Failure(StatusCode::BAD_REQUEST, format!("no format has this name; {hint}"))
    })?;
    let question = Question::new(&text, format)
        .map_err(|error| Failure(StatusCode::BAD_REQUEST, error.to_string()))?;
    let config = replay::stage(&api.config(), target.as_deref())
        .map_err(|error| Failure(StatusCode::NOT_FOUND, error.to_string()))?;
    let packs = api.loaded_packs()?;
    let explanation = on_own_thread(move || {
        let live = Store::open_reader(api.writer.path())?;
        question.answer(&packs.twin(), &config, Some(&live), clock::now())
    });
    Ok(Json(explanation.await?.into()))
}
