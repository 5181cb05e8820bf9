//! Asking for actions, deciding on them, and their audit.

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{
    Action, ActionRequest, Actions, ActionsQuery, Approvals, Audit, AuditQuery, Kind, Kinds,
    KindsQuery,
};
use picket_api::{MAX_PAGE, Role};
use picket_connectors::kinds_of;
use picket_core::action;
use picket_core::action::{Origin, Request};
use picket_core::principal::Principal;
use picket_executor::{LOCAL, NotPending};
use picket_platform::clock;

use super::credentials::Bearer;
use super::{Api, Failure, Reply};
use crate::present;

type Id = Result<Path<i64>, PathRejection>;

pub async fn kinds(
    State(api): State<Api>,
    query: Result<Query<KindsQuery>, QueryRejection>,
) -> Reply<Kinds> {
    let config = api.config();
    let target = config
        .target(&query?.target)
        .map_err(|error| Failure(StatusCode::NOT_FOUND, error.to_string()))?;
    let kinds = kinds_of(target)
        .into_iter()
        .map(|kind| Kind::new(&kind.name, kind.class, &kind.parameters));
    Ok(Json(Kinds { kinds: kinds.collect() }))
}

/// A refusal is an action too, so it is no error here.
pub async fn act(
    State(api): State<Api>,
    Extension(role): Extension<Role>,
    body: Result<Json<ActionRequest>, JsonRejection>,
) -> Reply<Action> {
    let Json(ActionRequest { target, kind, args, reason }) = body?;
    if target == LOCAL {
        return Err(Failure(
            StatusCode::UNPROCESSABLE_ENTITY,
            "to start a process, add a watch or a task".into(),
        ));
    }
    let request = Request::new(&target, &kind, args, role.origin(), clock::now());
    let request = Request { reason: reason.unwrap_or_default(), ..request };
    let id = api.executor.submit(request).await.map_err(unavailable)?;
    shown(&api, role, id).await
}

pub async fn list(
    State(api): State<Api>,
    Extension(role): Extension<Role>,
    query: Result<Query<ActionsQuery>, QueryRejection>,
) -> Reply<Actions> {
    let Query(ActionsQuery { target, incident, before, limit }) = query?;
    let limit = limit.unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let found =
        api.read(move |store| store.actions(target.as_deref(), incident, before, limit)).await?;
    Ok(Json(Actions {
        actions: found.into_iter().map(|action| as_seen_by(role, action)).collect(),
    }))
}

pub async fn action(
    State(api): State<Api>,
    Extension(role): Extension<Role>,
    id: Id,
) -> Reply<Action> {
    shown(&api, role, id?.0).await
}

pub async fn approvals(State(api): State<Api>) -> Reply<Approvals> {
    let pending = api.read(|store| store.pending()).await?;
    let status = api.shared.status().clone();
    let approval = |action: action::Action| {
        let target = status.targets.get(&action.request.target);
        present::approval(action, target)
    };
    Ok(Json(Approvals { approvals: pending.into_iter().filter_map(approval).collect() }))
}

pub async fn approve(
    State(api): State<Api>,
    Extension(bearer): Extension<Bearer>,
    id: Id,
) -> Reply<Action> {
    decide(&api, id?.0, true, bearer.principal()).await
}

pub async fn deny(
    State(api): State<Api>,
    Extension(bearer): Extension<Bearer>,
    id: Id,
) -> Reply<Action> {
    decide(&api, id?.0, false, bearer.principal()).await
}

pub async fn audit(
    State(api): State<Api>,
    Extension(role): Extension<Role>,
    query: Result<Query<AuditQuery>, QueryRejection>,
) -> Reply<Audit> {
    let Query(AuditQuery { target, action, before, limit }) = query?;
    let limit = limit.unwrap_or(MAX_PAGE).min(MAX_PAGE);
    let mut entries =
        api.read(move |store| store.audit(target.as_deref(), action, before, limit)).await?;
    for entry in entries.iter_mut().filter(|entry| is_hidden_from(role, &entry.action)) {
        hide_note(&entry.event, &mut entry.note);
    }
    Ok(Json(Audit { entries: entries.into_iter().map(Into::into).collect() }))
}

async fn decide(api: &Api, id: i64, approved: bool, by: Principal) -> Reply<Action> {
    match api.executor.decide(id, approved, by).await.map_err(unavailable)? {
        Ok(id) => shown(api, Role::Operator, id).await,
        Err(why @ NotPending::Missing(_)) => Err(Failure(StatusCode::NOT_FOUND, why.to_string())),
        Err(why) => Err(Failure(StatusCode::CONFLICT, why.to_string())),
    }
}

async fn shown(api: &Api, role: Role, id: i64) -> Reply<Action> {
    let found = api.read(move |store| store.action(id)).await?;
    let missing = Failure(StatusCode::NOT_FOUND, format!("there is no action {id}"));
    Ok(Json(as_seen_by(role, found.ok_or(missing)?)))
}

fn as_seen_by(role: Role, mut action: action::Action) -> Action {
    if is_hidden_from(role, &action) {
        action.output.clear();
        hide_note(action.state.name(), &mut action.note);
    }
    action.into()
}

/// An agent sees only its own output. Otherwise it could read whatever the operator reads.
fn is_hidden_from(role: Role, action: &action::Action) -> bool {
    role == Role::Agent && action.request.origin != Origin::Agent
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
