//! Health and findings over time.

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{Activity, ActivityQuery, History, Series, TargetQuery};
use picket_core::time;
use picket_core::time::{DAY, MINUTE};
use picket_platform::clock;
use picket_store::{COUNTS_KEPT_FOR, Counted};

use super::caller::Caller;
use super::{Api, Failure, Reply};

const STEPS: u64 = 60;

pub async fn history(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
    query: Result<Query<TargetQuery>, QueryRejection>,
) -> Reply<History> {
    let wanted = caller.targets(query?.target.as_deref())?;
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
    Ok(Json(History { series }))
}

pub async fn activity(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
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
    let counted = Counted { incident, targets: caller.targets(target.as_deref())?, rule };
    let counts = api.read(move |store| store.counts(&counted, start, step, steps)).await?;
    Ok(Json(Activity::new(start, step, counts)))
}
