//! Actions that a person asks for by pointing at them, which is the only way that a browser can.
//!
//! The kind and the arguments always come from Picket's own records, and never from the request.

use axum::http::StatusCode;
use picket_api::wire::{Action, Offer};
use picket_config::Config;
use picket_connectors::CONNECTORS;
use picket_core::action::Request;
use picket_core::lines::Written;
use picket_core::redact::{Level, STAND_INS};
use picket_executor::{Intent, Plan};
use picket_platform::clock;

use super::caller::Caller;
use super::claims::Claim;
use super::{Api, Failure, Reply, actions};

/// None if it only reads, if the config in force has no way to do it, or if its record has lost
/// part of an argument to masking.
pub fn offer(request: &Request, config: &Config) -> Option<Offer> {
    let redactor = &config.redactor;
    let is_whole = |value: &String| {
        STAND_INS.iter().all(|mask| !value.contains(mask))
            && redactor.redact(value, Level::ConfiguredOrCut) == *value
    };
    if !request.arguments.values().all(is_whole) {
        return None;
    }
    let target = config.target(&request.target).ok()?;
    let plan = Plan::new(CONNECTORS, target, &request.kind, &request.arguments).ok()?;
    (plan.intent == Intent::Change).then(|| Offer {
        kind: request.kind.clone(),
        args: request.arguments.clone(),
        class: plan.class,
        command: plan.command_for_audit(redactor),
        caution: plan.route.caution.map(str::to_owned),
    })
}

/// Hands it to the executor as the caller's own request.
pub async fn ask_for(api: &Api, caller: &Caller, offered: Request, claim: Claim) -> Reply<Action> {
    let now = clock::now();
    let request = Request {
        origin: caller.origin(),
        via: caller.principal.via,
        time: now,
        written: Written::Live(now),
        approved_in: None,
        ..offered
    };
    let executor = api.executor.clone();
    // The claim must last until the action is recorded, even if the client hangs up.
    let submitted = tokio::spawn(async move {
        let _claim = claim;
        executor.submit(request).await
    });
    let id = submitted.await.map_err(anyhow::Error::from).flatten();
    let id = id.map_err(|error| Failure(StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}")))?;
    actions::shown(api, caller, id).await
}
