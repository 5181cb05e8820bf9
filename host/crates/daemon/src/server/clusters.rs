//! Clusters of unexplained lines, and the operator's decisions on them.

use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use picket_api::MAX_PAGE;
use picket_api::wire::{Cluster, Clusters, ClustersQuery};
use picket_engine::learning;

use super::{Api, Failure, Reply};
use crate::present;
use crate::service::Review;

const LIVE_WITHIN: Duration = Duration::from_secs(5);

type Id = Result<Path<u64>, PathRejection>;

pub async fn list(
    State(api): State<Api>,
    query: Result<Query<ClustersQuery>, QueryRejection>,
) -> Reply<Clusters> {
    let Query(ClustersQuery { before, limit }) = query?;
    let found = api
        .read(move |store| store.clusters(before, limit.unwrap_or(MAX_PAGE).min(MAX_PAGE)))
        .await?;
    let shown = found.into_iter().map(|cluster| present::cluster(cluster, &api.shared));
    Ok(Json(Clusters { clusters: shown.collect() }))
}

pub async fn one(State(api): State<Api>, id: Id) -> Reply<Cluster> {
    let Path(id) = id?;
    let found = api.read(move |store| store.cluster(id)).await?;
    found
        .map(|cluster| Json(present::cluster(cluster, &api.shared)))
        .ok_or(Failure(StatusCode::NOT_FOUND, format!("there is no cluster {id}")))
}

pub async fn explain(State(api): State<Api>, id: Id) -> Reply<Cluster> {
    let Path(id) = id?;
    Ok(Json(present::cluster(api.learner.review(id, Review::Explain).await?, &api.shared)))
}

pub async fn draft(State(api): State<Api>, id: Id) -> Reply<Cluster> {
    let Path(id) = id?;
    Ok(Json(present::cluster(api.learner.review(id, Review::Draft).await?, &api.shared)))
}

pub async fn accept(State(api): State<Api>, id: Id) -> Reply<Cluster> {
    let Path(id) = id?;
    once_live(&api, api.learner.review(id, Review::Accept).await?).await
}

pub async fn noise(State(api): State<Api>, id: Id) -> Reply<Cluster> {
    let Path(id) = id?;
    once_live(&api, api.learner.review(id, Review::MarkAsNoise).await?).await
}

async fn once_live(api: &Api, cluster: learning::Cluster) -> Reply<Cluster> {
    let saved = Instant::now();
    loop {
        let shown = present::cluster(cluster.clone(), &api.shared);
        let made = shown.rule.as_ref().filter(|_| shown.why_no_rule.is_none());
        let Some(problem) = made.and_then(|rule| rule.problem.as_ref()) else {
            return Ok(Json(shown));
        };
        if saved.elapsed() >= LIVE_WITHIN {
            let why = format!("the rule is saved, but is not running, as {problem}");
            return Err(Failure(StatusCode::CONFLICT, why));
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
