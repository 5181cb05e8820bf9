//! The latest full check of a target's folder, and asking for another.

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Query, State};
use axum::{Extension, Json};
use picket_api::wire::{Finding, FolderCheck, FolderCheckRequest, FolderReport, timestamp};
use picket_core::folder_check;
use picket_core::redact::{Level, Redactor};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::caller::Caller;
use super::claims::Work;
use super::{Api, Failure, Reply};
use crate::service::check_folder;

/// Each check makes its own instances of the packs, so this bounds memory.
static TURNS: Semaphore = Semaphore::const_new(2);

pub async fn latest(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<FolderCheckRequest>, QueryRejection>,
) -> Reply<FolderCheck> {
    shown(&api, &caller, query?.0.target).await
}

/// It does not wait for the result. A check that is under way stands for this one too.
pub async fn begin(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    body: Result<Json<FolderCheckRequest>, JsonRejection>,
) -> Reply<FolderCheck> {
    let Json(FolderCheckRequest { target }) = body?;
    if caller.target(&api.config(), &target)?.root.is_none() {
        let why = format!("{target} has no folder to check; add `root` to its [[target]]");
        return Err(Failure::conflict(why));
    }
    if let Some(claim) = api.claims.take(Work::FolderCheck { target: target.clone() }) {
        tracing::info!("{} asked for a check of {target}'s folder", caller.principal);
        let api = api.clone();
        let target = target.clone();
        tokio::spawn(async move {
            let turn = TURNS.acquire().await;
            let runtime = Handle::current();
            // A thread of its own: WASI's blocking calls must not run inside a runtime.
            std::thread::spawn(move || {
                let _held = (turn, claim);
                if let Err(error) = check_folder(&target, &api.shared, &api.writer, &runtime) {
                    tracing::warn!("{target}: the check of its folder cannot be saved: {error:#}");
                }
            });
        });
    }
    shown(&api, &caller, target).await
}

async fn shown(api: &Api, caller: &Caller, target: String) -> Reply<FolderCheck> {
    let config = api.config();
    let root = caller.target(&config, &target)?.root.as_ref().map(|root| root.name.clone());
    // This comes first, since a check saves its result before it stops running.
    let running = api.claims.is_taken(&Work::FolderCheck { target: target.clone() });
    let name = target.clone();
    let latest = api.read(move |store| store.folder_check(&name)).await?;
    let latest = latest.filter(|_| root.is_some()).map(|check| report(check, &config.redactor));
    Ok(Json(FolderCheck { target, root, running, latest }))
}

fn report(check: folder_check::FolderCheck, redactor: &Redactor) -> FolderReport {
    let finding = |mut found| {
        redactor.mask_finding(&mut found);
        Finding::from(found)
    };
    FolderReport {
        began: timestamp(check.began),
        duration_ms: check.took,
        findings: check.findings.into_iter().map(finding).collect(),
        count: check.count,
        gaps: check.gaps.iter().map(|gap| redactor.redact(gap, Level::ConfiguredOrCut)).collect(),
    }
}
