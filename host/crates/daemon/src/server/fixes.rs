//! The actions that can be asked for from an incident.

use anyhow::Result;
use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::{Extension, Json};
use picket_api::wire::{self, Fix, FixRequest};
use picket_config::{Config, RunningPack};
use picket_core::action::{Action, Origin, Request};
use picket_core::incident::Incident;
use picket_core::redact::Level;
use picket_core::rights::Targets;
use picket_engine::loading;
use picket_executor::has_lost_its_rule;
use picket_store::Store;

use super::caller::Caller;
use super::claims::Work;
use super::{Api, Failure, Reply, incidents, offers};

const ACTIONS_READ: u32 = 100;
const MAX_FIXES: usize = 8;

pub async fn ask(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Result<Path<i64>, PathRejection>,
    body: Result<Json<FixRequest>, JsonRejection>,
) -> Reply<wire::Action> {
    let Path(id) = id?;
    let incident = incidents::find(&api, &caller, id).await?;
    let Json(FixRequest { digest }) = body?;
    if !incident.is_open() {
        return Err(Failure::conflict(format!("incident {id} has ended, so it needs no fix")));
    }
    let gone = || {
        Failure::conflict("this fix has been asked for, or has changed; look at the incident again")
    };
    let claim = api.claims.take(Work::Fix { incident: id }).ok_or_else(gone)?;
    let config = api.config();
    let running = running_packs(&api);
    let read =
        move |store: &Store| Ok(of(&incident, &actions_for(&incident, store)?, &config, &running));
    let mut offered = api.read(read).await?.into_iter();
    let (request, _) =
        offered.find(|(_, fix)| fix.digest.as_ref() == Some(&digest)).ok_or_else(gone)?;
    offers::ask_for(&api, &caller, request, claim).await
}

pub fn running_packs(api: &Api) -> Vec<RunningPack> {
    api.shared.packs().map(|packs| loading::running(&api.config(), &packs)).unwrap_or_default()
}

/// Newest first.
pub fn actions_for(incident: &Incident, store: &Store) -> Result<Vec<Action>> {
    store.actions(&Targets::one(&incident.target), Some(incident.id), None, ACTIONS_READ)
}

/// Each fix comes with the request that it stands for.
pub fn of(
    incident: &Incident,
    actions: &[Action],
    config: &Config,
    running: &[RunningPack],
) -> Vec<(Request, Fix)> {
    if !incident.is_open() {
        return Vec::new();
    }
    let findings = [incident.worst(), &incident.findings.latest, incident.findings.first()];
    let proposed =
        findings.into_iter().flat_map(|found| Request::from_finding(&incident.target, found, 0));
    // A model's guess becomes a fix only once it has been allowed to run. A person's request only
    // repeats a fix, which must not outlive its rule that way.
    let is_vouched_for = |action: &&Action| match &action.request.origin {
        Origin::Pack { .. } => true,
        origin => !origin.is_person() && action.state.was_tried(),
    };
    let tried = actions.iter().filter(is_vouched_for).map(|action| &action.request);
    let tried = tried.filter(|request| request.is_verbatim());
    let tried = tried.map(|request| Request { masked_from: None, ..request.clone() });
    let mut requests: Vec<Request> = Vec::new();
    // A target's hosts can be changed in a browser once the pack that sends commands there is off.
    for request in proposed.chain(tried).filter(|request| !has_lost_its_rule(request, running)) {
        match requests.iter_mut().find(|known| is_same(known, &request)) {
            Some(known) => known.ask_first |= request.ask_first,
            None => requests.push(Request { incident: Some(incident.id), ..request }),
        }
    }
    let fix = |request: Request| {
        let fix = fix_for(&request, actions, config)?;
        Some((request, fix))
    };
    requests.into_iter().filter_map(fix).take(MAX_FIXES).collect()
}

fn fix_for(request: &Request, actions: &[Action], config: &Config) -> Option<Fix> {
    let offer = offers::offer(request, config)?;
    let alike = || actions.iter().filter(|action| is_same(&action.request, request));
    let open = alike().find(|action| action.state.is_open());
    let objection =
        open.map(|action| format!("action {} is {} already", action.id, action.state.name()));
    // Each press changes the digest, so a second one cannot run the fix again.
    let last_pressed = alike().find(|action| action.request.origin.is_person());
    let shown = (request.incident, &offer.kind, &offer.args, &offer.command);
    let form = serde_json::to_vec(&(shown, last_pressed.map(|action| action.id))).ok()?;
    Some(Fix {
        offer,
        reason: config.redactor.redact(&request.reason, Level::ConfiguredOrCut),
        action: open.or_else(|| alike().next()).map(|action| action.id),
        digest: objection.is_none().then(|| blake3::hash(&form).to_string()),
        objection,
    })
}

fn is_same(one: &Request, other: &Request) -> bool {
    one.kind == other.kind && one.arguments == other.arguments
}
