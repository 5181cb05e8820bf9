//! Streams lines and matches as they come.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use futures_util::{StreamExt, stream};
use picket_api::wire::{LiveEvent, TargetQuery};

use super::caller::Caller;
use super::seats::Share;
use super::streamed::{HEARTBEAT, Streamed};
use super::{Api, Authenticator, Failure};
use crate::present;
use crate::service::Viewer;

const LOOK_EVERY: Duration = Duration::from_millis(50);

pub async fn follow(
    State(api): State<Api>,
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
    Extension(share): Extension<Arc<Share>>,
    query: Result<Query<TargetQuery>, QueryRejection>,
) -> Result<Streamed<LiveEvent>, Failure> {
    let viewer = Viewer::new(api.shared.live.clone(), caller.targets(query?.0.target.as_deref())?);
    let seat = share.open_stream()?;
    let batches = stream::unfold((api, viewer, seat), async |(api, mut viewer, seat)| {
        let since = Instant::now();
        let mut news = Vec::new();
        while news.is_empty() && since.elapsed() < HEARTBEAT {
            tokio::time::sleep(LOOK_EVERY).await;
            news = viewer.news();
        }
        let config = api.config();
        let is_quiet = news.is_empty();
        // One at a time, as the client takes them.
        let events = news.into_iter().map(move |item| present::live_event(&item, &config.redactor));
        let events = events.chain(is_quiet.then_some(LiveEvent::Waiting));
        Some((stream::iter(events), (api, viewer, seat)))
    });
    Ok(Streamed::new(stream::iter([LiveEvent::Waiting]).chain(batches.flatten()), gate, caller))
}
