//! Health and findings over time.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use picket_api::wire::{Activity, ActivityQuery, History, Series, TargetQuery};
use picket_core::time;
use picket_core::time::{DAY, MINUTE};
use picket_platform::clock;
use picket_store::{COUNTS_KEPT_FOR, Counted};

use super::{Api, Failure, Reply};

const STEPS: u64 = 60;

pub async fn history(
    State(api): State<Api>,
    query: Result<Query<TargetQuery>, QueryRejection>,
) -> Reply<History> {
    let Query(TargetQuery { target: wanted }) = query?;
    let mut series = Vec::new();
    let targets = api.shared.status().targets.clone();
    for (target, report) in targets {
        if wanted.as_ref().is_none_or(|wanted| *wanted == target) {
            let history = report.history.lock().unwrap();
            series.extend(
                history.iter().map(|(metric, points)| Series::new(&target, metric, points)),
            );
        }
    }
    Ok(Json(History { series }))
}

pub async fn activity(
    State(api): State<Api>,
    query: Result<Query<ActivityQuery>, QueryRejection>,
) -> Reply<Activity> {
    let Query(ActivityQuery { incident, target, rule, within }) = query?;
    let length = time::parse_length(within.as_deref().unwrap_or("1h")).ok();
    let Some(length) = length.filter(|length| (1..=COUNTS_KEPT_FOR).contains(length)) else {
        let why = format!("give `within` as a time such as 8h, up to {}d", COUNTS_KEPT_FOR / DAY);
        return Err(Failure(StatusCode::BAD_REQUEST, why));
    };
    let step = length.div_ceil(STEPS * MINUTE) * MINUTE;
    let steps = length.div_ceil(step);
    let start = (clock::now() / step + 1).saturating_sub(steps) * step;
    let counted = Counted { incident, target, rule };
    let counts = api.read(move |store| store.counts(&counted, start, step, steps)).await?;
    Ok(Json(Activity::new(start, step, counts)))
}
