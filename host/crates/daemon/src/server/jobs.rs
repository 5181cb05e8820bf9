//! Watches, tasks and recent lines.

use std::time::{Duration, Instant};

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::MAX_PAGE;
use picket_api::wire::{
    Line, Lines, LinesQuery, Task, TaskReport, TaskRequest, Tasks, TasksQuery, Watch, WatchRequest,
    WatchResult, Watches,
};
use picket_core::job;
use picket_core::job::WatchState;
use picket_core::redact::Level;

use super::caller::Caller;
use super::job_requests::{new_task, new_watch, report};
use super::{Api, Failure, Reply};
use crate::service::{Afterwards, JobError};

/// How long an answer waits for a process to start or to go. It then tells how things stand.
const SETTLE_WITHIN: Duration = Duration::from_secs(8);
const MAX_LINES: u32 = 5000;

type Id<T> = Result<Path<T>, PathRejection>;
type Body<T> = Result<Json<T>, JsonRejection>;

pub async fn watches(State(api): State<Api>) -> Reply<Watches> {
    let all = api.read(|store| store.watches()).await?;
    let config = api.config();
    Ok(Json(Watches {
        watches: all.into_iter().map(|watch| Watch::new(watch, &config.redactor)).collect(),
    }))
}

pub async fn watch(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    body: Body<WatchRequest>,
) -> Reply<Watch> {
    let watch = new_watch(body?.0, &caller, &api.config())?;
    let first = watch.clone();
    api.jobs.add_watch(watch, caller.role()).await?;
    started(&api, first).await
}

pub async fn restart(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id<String>,
) -> Reply<Watch> {
    let Path(id) = id?;
    let watch = api.jobs.end_watch(id, caller.role(), Afterwards::Restart).await?;
    tracing::info!("{} restarted the watch {}", caller.principal, watch.id);
    started(&api, watch).await
}

pub async fn stop(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id<String>,
) -> Reply<Watch> {
    let before = api.jobs.end_watch(id?.0, caller.role(), Afterwards::Keep).await?;
    tracing::info!("{} stopped the watch {}", caller.principal, before.id);
    let is_settled = |watch: &job::Watch| watch.state == WatchState::Exited || !watch.is_stopped;
    let watch = settled(&api, &before.id, is_settled).await?.unwrap_or(before);
    Ok(Json(Watch::new(watch, &api.config().redactor)))
}

pub async fn result(State(api): State<Api>, id: Id<String>) -> Reply<WatchResult> {
    Ok(Json(api.jobs.watch_result(id?.0).await?))
}

pub async fn unwatch(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id<String>,
) -> Reply<Watch> {
    let Path(id) = id?;
    let mut watch = api.jobs.end_watch(id, caller.role(), Afterwards::Remove).await?;
    tracing::info!("{} removed the watch {}", caller.principal, watch.id);
    match settled(&api, &watch.id, |watch| !watch.leaving).await?.filter(|watch| watch.leaving) {
        Some(_) => watch.note = "it is unwatched, but its processes have not gone yet".into(),
        None => {
            watch.ownership.process_identity = None;
            watch.enter(WatchState::Exited, "was unwatched".into(), picket_platform::clock::now());
        }
    }
    Ok(Json(Watch::new(watch, &api.config().redactor)))
}

async fn started(api: &Api, before: job::Watch) -> Reply<Watch> {
    let is_settled = |watch: &job::Watch| match watch.state {
        // It has a note once it waits for a person.
        WatchState::Pending => !watch.note.is_empty(),
        WatchState::Running => {
            watch.ownership.process_identity.as_ref().is_some_and(|identity| identity.pid.is_some())
        }
        WatchState::Exited => true,
    };
    let watch = settled(api, &before.id, is_settled).await?.unwrap_or(before);
    Ok(Json(Watch::new(watch, &api.config().redactor)))
}

/// None once it has gone.
async fn settled(
    api: &Api,
    id: &str,
    is_settled: impl Fn(&job::Watch) -> bool,
) -> Result<Option<job::Watch>, Failure> {
    let asked = Instant::now();
    loop {
        let watch =
            api.read(|store| store.watches()).await?.into_iter().find(|watch| watch.id == id);
        if watch.as_ref().is_none_or(&is_settled) || asked.elapsed() >= SETTLE_WITHIN {
            return Ok(watch);
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

pub async fn tasks(
    State(api): State<Api>,
    query: Result<Query<TasksQuery>, QueryRejection>,
) -> Reply<Tasks> {
    let Query(TasksQuery { before, limit }) = query?;
    let found =
        api.read(move |store| store.tasks(before, limit.unwrap_or(MAX_PAGE).min(MAX_PAGE))).await?;
    let config = api.config();
    Ok(Json(Tasks {
        tasks: found.into_iter().map(|task| Task::new(task, &config.redactor)).collect(),
    }))
}

pub async fn task(State(api): State<Api>, id: Id<i64>) -> Reply<Task> {
    shown(&api, id?.0).await
}

pub async fn run_task(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    body: Body<TaskRequest>,
) -> Reply<Task> {
    let task = new_task(body?.0, &caller, &api.config())?;
    shown(&api, api.jobs.add_task(task).await?).await
}

pub async fn take_report(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    body: Body<TaskReport>,
) -> Reply<Task> {
    let report = report(body?.0, caller.role())?;
    shown(&api, api.jobs.report_task(report, caller.role()).await?).await
}

pub async fn cancel(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id<i64>,
) -> Reply<Task> {
    let Path(id) = id?;
    api.jobs.cancel_task(id, caller.role()).await?;
    tracing::info!("{} cancelled task {id}", caller.principal);
    shown(&api, id).await
}

pub async fn retry(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    id: Id<i64>,
) -> Reply<Task> {
    let Path(id) = id?;
    api.jobs.retry_task(id, caller.role()).await?;
    tracing::info!("{} retried task {id}", caller.principal);
    shown(&api, id).await
}

async fn shown(api: &Api, id: i64) -> Reply<Task> {
    let task = api.read(move |store| store.task(id)).await?;
    let task = task.ok_or(Failure(StatusCode::NOT_FOUND, format!("there is no task {id}")))?;
    Ok(Json(Task::new(task, &api.config().redactor)))
}

pub async fn lines(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<LinesQuery>, QueryRejection>,
) -> Reply<Lines> {
    let Query(LinesQuery { target, source, contains, limit }) = query?;
    let config = api.config();
    caller.check_if_limited(&config, &target)?;
    if !target.starts_with("watch/") && !target.starts_with("task/") {
        let missing = |error| format!("{error}; a watch is named `watch/ID`, and a task `task/ID`");
        config.target(&target).map_err(|error| Failure(StatusCode::NOT_FOUND, missing(error)))?;
    }
    let limit = limit.unwrap_or(100).min(MAX_LINES);
    let wanted = contains.unwrap_or_default().to_lowercase();
    let lines = api.read(move |store| {
        let level = if caller.is_masked() { Level::Outgoing } else { Level::ConfiguredOrCut };
        let visible = |line: &str| config.redactor.redact(line, level);
        let has = |line: &str| line.to_lowercase().contains(&wanted);
        // The search runs on the redacted text too, or it could reveal a secret letter by letter.
        let is_wanted = |line: &str| wanted.is_empty() || (has(line) && has(&visible(line)));
        let found =
            store.recent_lines(&target, &source.unwrap_or_default(), limit as usize, is_wanted)?;
        Ok(found
            .into_iter()
            .map(|line| Line::new(line.time, line.name, visible(&line.text)))
            .collect())
    });
    Ok(Json(Lines { lines: lines.await? }))
}

impl From<JobError> for Failure {
    fn from(error: JobError) -> Self {
        let status = match error {
            JobError::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            JobError::Missing(_) => StatusCode::NOT_FOUND,
            JobError::Forbidden(_) => StatusCode::FORBIDDEN,
            JobError::Conflict(_) => StatusCode::CONFLICT,
            JobError::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, error.to_string())
    }
}
