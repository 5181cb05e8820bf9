//! Starting and ending a target's maintenance.

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::{Extension, Json};
use picket_api::wire::{MaintenanceRequest, TargetState};
use picket_core::text::length_in_words;
use picket_core::time::{DAY, Millis};
use picket_platform::clock;

use super::caller::Caller;
use super::incidents::parse_duration;
use super::{Api, Failure, Reply};
use crate::present;

/// Maintenance hides an outage, so one that is forgotten must run out soon.
const LONGEST: Millis = DAY;

pub async fn set(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    body: Result<Json<MaintenanceRequest>, JsonRejection>,
) -> Reply<TargetState> {
    let Json(MaintenanceRequest { target, duration }) = body?;
    let config = api.config();
    caller.target(&config, &target)?;
    let length = parse_duration(&duration)?;
    if length > LONGEST {
        let longest = length_in_words(LONGEST);
        let why = format!("maintenance lasts {longest} at most; ask again when it runs out");
        return Err(Failure::invalid(why));
    }
    let now = clock::now();
    let name = target.clone();
    let by = caller.principal.clone();
    let state =
        api.write(move |writer| writer.set_maintenance(&name, now + length, by, now)).await?;
    if length == 0 {
        tracing::info!("{} ended maintenance on {target}", caller.principal);
    } else {
        let length = length_in_words(length);
        tracing::info!("{} put {target} in maintenance for {length}", caller.principal);
    }
    Ok(Json(present::target_state(target, state, &config.redactor)))
}
