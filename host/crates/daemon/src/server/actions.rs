//! Asking for actions, deciding on them, and their audit.

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::MAX_PAGE;
use picket_api::wire::{
    Action, ActionRequest, Actions, ActionsQuery, AnswerRequest, Approval, Approvals, Audit,
    AuditQuery, Kind, Kinds, KindsQuery,
};
use picket_config::Config;
use picket_connectors::kinds_of;
use picket_core::action;
use picket_core::action::{ApprovalAnswer, Origin, Request};
use picket_executor::{LOCAL, NotTaken};
use picket_platform::clock;
use picket_store::Store;

use super::caller::Caller;
use super::optional_json::OptionalJson;
use super::{Api, Failure, Reply, undo};
use crate::present;

type Id = Result<Path<i64>, PathRejection>;

pub async fn kinds(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<KindsQuery>, QueryRejection>,
) -> Reply<Kinds> {
    let config = api.config();
    let target = caller.target(&config, &query?.target)?;
    let kinds = kinds_of(target)
        .into_iter()
        .map(|kind| Kind::new(&kind.name, kind.class, &kind.parameters));
    Ok(Json(Kinds { kinds: kinds.collect() }))
}

/// A refusal is an action too, so it is no error here.
pub async fn act(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    body: Result<Json<ActionRequest>, JsonRejection>,
) -> Reply<Action> {
    let Json(ActionRequest { target, kind, args, reason }) = body?;
    caller.check_if_limited(&api.config(), &target)?;
    if target == LOCAL {
        return Err(Failure(
            StatusCode::UNPROCESSABLE_ENTITY,
            "to start a process, add a watch or a task".into(),
        ));
    }
    let request = Request::new(&target, &kind, args, caller.origin(), clock::now());
    let request = Request { reason: reason.unwrap_or_default(), ..request };
    let id = api.executor.submit(request).await.map_err(unavailable)?;
    shown(&api, &caller, id).await
}

pub async fn list(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<ActionsQuery>, QueryRejection>,
) -> Reply<Actions> {
    let Query(ActionsQuery { target, incident, before, limit }) = query?;
    let limit = limit.unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let targets = caller.targets(target.as_deref())?;
    let config = api.config();
    let read = move |store: &Store| {
        as_seen_by(&caller, store.actions(&targets, incident, before, limit)?, store, &config)
    };
    Ok(Json(Actions { actions: api.read(read).await? }))
}

pub async fn action(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
) -> Reply<Action> {
    shown(&api, &caller, id?.0).await
}

pub async fn dismiss(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
) -> Reply<Action> {
    let Path(id) = id?;
    let state = find(&api, &caller, id).await?.state.name();
    let by = caller.principal.clone();
    if !api.write(move |writer| writer.dismiss_action(id, &by, clock::now())).await? {
        let why = format!("action {id} is {state}, and only an unknown outcome can be dismissed");
        return Err(Failure::conflict(why));
    }
    shown(&api, &caller, id).await
}

pub async fn approvals(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
) -> Reply<Approvals> {
    let pending = api.read(|store| store.pending()).await?;
    let status = api.shared.status().clone();
    let config = api.config();
    let approval = |action: action::Action| {
        let target = &action.request.target;
        let separate_approver = config.safety_of(target).separate_approver;
        let objection = action.objection_to(&caller.principal, &caller.rights, separate_approver);
        // A viewer could test guesses at what is masked against it.
        let digest = (!caller.is_masked()).then(|| action.approval_digest());
        let report = status.targets.get(target);
        let objection = objection.map(|why| why.to_string());
        Some(Approval { digest, objection, ..present::approval(action, report)? })
    };
    let visible = pending.into_iter().filter(|action| caller.sees(&action.request.target));
    Ok(Json(Approvals { approvals: visible.filter_map(approval).collect() }))
}

pub async fn approve(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
    OptionalJson(body): OptionalJson<AnswerRequest>,
) -> Reply<Action> {
    decide(&api, &caller, id?.0, true, body.digest).await
}

pub async fn deny(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id,
    OptionalJson(body): OptionalJson<AnswerRequest>,
) -> Reply<Action> {
    decide(&api, &caller, id?.0, false, body.digest).await
}

pub async fn audit(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<AuditQuery>, QueryRejection>,
) -> Reply<Audit> {
    let Query(AuditQuery { target, action, before, limit }) = query?;
    let limit = limit.unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let targets = caller.targets(target.as_deref())?;
    let mut entries = api.read(move |store| store.audit(&targets, action, before, limit)).await?;
    for entry in entries.iter_mut().filter(|entry| is_hidden_from(&caller, &entry.action)) {
        hide_note(&entry.event, &mut entry.note);
    }
    Ok(Json(Audit { entries: entries.into_iter().map(Into::into).collect() }))
}

async fn decide(
    api: &Api,
    caller: &Caller,
    action: i64,
    approved: bool,
    digest: Option<String>,
) -> Reply<Action> {
    let by = caller.principal.clone();
    let answer = ApprovalAnswer { action, approved, by, rights: caller.rights.clone(), digest };
    let why = match api.executor.decide(answer).await.map_err(unavailable)? {
        Ok(id) => return shown(api, caller, id).await,
        Err(why) => why,
    };
    let status = match why {
        NotTaken::Missing(_) => StatusCode::NOT_FOUND,
        NotTaken::Forbidden(_) => StatusCode::FORBIDDEN,
        NotTaken::Settled(_) | NotTaken::Changed(_) => StatusCode::CONFLICT,
    };
    Err(Failure(status, why.to_string()))
}

/// One on another target is answered as one that does not exist.
pub async fn find(api: &Api, caller: &Caller, id: i64) -> Result<action::Action, Failure> {
    let found = api.read(move |store| store.action(id)).await?;
    let found = found.filter(|action| caller.sees(&action.request.target));
    found.ok_or(Failure(StatusCode::NOT_FOUND, format!("there is no action {id}")))
}

pub async fn shown(api: &Api, caller: &Caller, id: i64) -> Reply<Action> {
    let found = vec![find(api, caller, id).await?];
    let caller = caller.clone();
    let config = api.config();
    let mut shown = api.read(move |store| as_seen_by(&caller, found, store, &config)).await?;
    Ok(Json(shown.remove(0)))
}

pub fn as_seen_by(
    caller: &Caller,
    actions: Vec<action::Action>,
    store: &Store,
    config: &Config,
) -> anyhow::Result<Vec<Action>> {
    let shown = |mut action: action::Action| {
        let undo = undo::inverse(&action, store, config)?.ok().map(|(_, offer)| offer);
        if is_hidden_from(caller, &action) {
            action.output.clear();
            hide_note(action.state.name(), &mut action.note);
        }
        Ok(Action { undo, ..action.into() })
    };
    actions.into_iter().map(shown).collect()
}

/// An agent sees only its own output, and a viewer none. Otherwise they could read whatever a person
/// reads.
fn is_hidden_from(caller: &Caller, action: &action::Action) -> bool {
    let is_agents_own = caller.origin() == Origin::Agent && action.request.origin == Origin::Agent;
    caller.is_masked() && !is_agents_own
}

/// A failure's note quotes the end of the output.
fn hide_note(event: &str, note: &mut String) {
    if matches!(event, "failed" | "unknown") {
        note.clear();
    }
}

fn unavailable(error: anyhow::Error) -> Failure {
    Failure(StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}"))
}
