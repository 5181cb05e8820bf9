//! Taking an action back, where its connector declares an inverse.

use anyhow::Result;
use axum::Extension;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use picket_api::wire::{self, Offer};
use picket_config::Config;
use picket_connectors::inverse_of;
use picket_core::action::{self, Action, Origin, Request};
use picket_core::time::{HOUR, Millis};
use picket_platform::clock;
use picket_store::Store;

use super::caller::Caller;
use super::claims::Work;
use super::{Api, Failure, Reply, actions, offers};

/// Any later, the server may have moved on in ways that Picket has not seen.
const OFFERED_FOR: Millis = HOUR;

pub async fn undo(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Result<Path<i64>, PathRejection>,
) -> Reply<wire::Action> {
    let Path(id) = id?;
    let action = actions::find(&api, &caller, id).await?;
    let refusal = |why| Failure::conflict(format!("action {id} cannot be undone, as {why}"));
    let claim = api.claims.take(Work::Undo { action: id });
    let claim = claim.ok_or_else(|| refusal("that has just been asked for"))?;
    let config = api.config();
    let found = api.read(move |store| inverse(&action, store, &config)).await?;
    let (request, _) = found.map_err(refusal)?;
    offers::ask_for(&api, &caller, request, claim).await
}

/// The request that would take it back, or why there is none.
pub fn inverse(
    action: &Action,
    store: &Store,
    config: &Config,
) -> Result<Result<(Request, Offer), &'static str>> {
    use action::State::{Done, Unverified, Verified};
    let Action { id, request: done, .. } = action;
    let now = clock::now();
    if !matches!(action.state, Done | Verified | Unverified) {
        return Ok(Err("it is not known to have run"));
    }
    if done.undoes.is_some() {
        return Ok(Err("it undoes another itself"));
    }
    if now.abs_diff(action.updated) > OFFERED_FOR {
        return Ok(Err("it ran over an hour ago"));
    }
    let Some(kind) = inverse_of(&done.kind, &action.seen).filter(|_| done.is_verbatim()) else {
        return Ok(Err("no action puts back what it changed"));
    };
    if store.is_overtaken(action)? {
        return Ok(Err("a later action has undone it or taken its place"));
    }
    let request = Request {
        reason: format!("It undoes action {id}."),
        undoes: Some(*id),
        ..Request::new(&done.target, kind, done.arguments.clone(), Origin::Operator, now)
    };
    let offer = offers::offer(&request, config).ok_or("the target has no connector for that");
    Ok(offer.map(|offer| (request, offer)))
}
