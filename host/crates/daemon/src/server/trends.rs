//! Health and findings over time.

use anyhow::Result;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::{Extension, Json};
use picket_api::wire::{Activity, ActivityQuery, History, HistoryQuery, Series};
use picket_core::time;
use picket_core::time::{DAY, MINUTE, Millis};
use picket_platform::clock;
use picket_store::{COUNTS_KEPT_FOR, Counted, Store};

use super::caller::Caller;
use super::{Api, Failure, Reply};

const ACTIVITY_STEPS: u64 = 60;
const HISTORY_STEPS: u64 = 360;

/// Whole minutes that lead up to now. The last step is still going on.
struct Steps {
    start: Millis,
    length: Millis,
    count: u64,
}

impl Steps {
    fn within(span: Millis, most: u64) -> Self {
        let length = span.div_ceil(most * MINUTE) * MINUTE;
        let count = span.div_ceil(length);
        Self { start: (clock::now() / length + 1).saturating_sub(count) * length, length, count }
    }
}

pub async fn history(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<HistoryQuery>, QueryRejection>,
) -> Reply<History> {
    let Query(HistoryQuery { target, within }) = query?;
    let wanted = caller.targets(target.as_deref())?;
    if let Some(within) = within {
        let Steps { start, length, .. } = Steps::within(parse_within(&within)?, HISTORY_STEPS);
        let peaks = api.read(move |store| store.peaks(&wanted, start, length)).await?;
        let series =
            peaks.iter().map(|((target, metric), points)| Series::new(target, metric, points));
        return Ok(Json(History { step_ms: Some(length), series: series.collect() }));
    }
    let mut series = Vec::new();
    let targets = api.shared.status().targets.clone();
    for (target, report) in targets {
        if wanted.include(&target) {
            let history = report.history.lock().unwrap();
            series.extend(
                history.iter().map(|(metric, points)| Series::new(&target, metric, points)),
            );
        }
    }
    Ok(Json(History { step_ms: None, series }))
}

pub async fn activity(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<ActivityQuery>, QueryRejection>,
) -> Reply<Activity> {
    let Query(ActivityQuery { incident, target, rule, within }) = query?;
    let span = parse_within(within.as_deref().unwrap_or("1h"))?;
    let counted = Counted { incident, targets: caller.targets(target.as_deref())?, rule };
    api.read(move |store| activity_within(span, &counted, store)).await.map(Json)
}

pub fn activity_within(span: Millis, counted: &Counted, store: &Store) -> Result<Activity> {
    let Steps { start, length, count } = Steps::within(span, ACTIVITY_STEPS);
    Ok(Activity::new(start, length, store.counts(counted, start, length, count)?))
}

pub fn parse_within(text: &str) -> Result<Millis, Failure> {
    let span = time::parse_length(text).ok().filter(|span| (1..=COUNTS_KEPT_FOR).contains(span));
    span.ok_or_else(|| {
        let days = COUNTS_KEPT_FOR / DAY;
        Failure::invalid(format!("give `within` as a time such as 8h, up to {days}d"))
    })
}
