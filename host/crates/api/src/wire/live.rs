//! What is happening now, and what has lately.

use std::collections::BTreeMap;

use jiff::Timestamp;
use picket_core::finding::Severity;
use picket_core::time::Millis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Time, timestamp};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetQuery {
    pub target: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum LiveEvent {
    Lines {
        target: String,
        source: String,
        stream: Option<String>,
        #[schemars(with = "Time")]
        time: Timestamp,
        /// The number of the first of them in its stream.
        first_line: u64,
        lines: Vec<String>,
    },
    /// It comes after its lines.
    Match {
        target: String,
        source: String,
        stream: Option<String>,
        line: u64,
        first_line: u64,
        last_line: u64,
        incident: i64,
        pack: String,
        rule: String,
        severity: Severity,
        fallback: bool,
        summary: String,
        fields: BTreeMap<String, String>,
    },
    /// The viewer fell behind. These lines were diagnosed all the same.
    Skipped {
        target: String,
        lines: u64,
    },
    Waiting,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HistoryQuery {
    pub target: Option<String>,
    /// Up to "7d". With it, the answer has the stored peaks of `players` and `tick_ms`. Without it,
    /// the latest samples of every metric.
    pub within: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct History {
    /// With `within`, each point is the highest reading in a step of this length. A step with no
    /// reading has no point.
    pub step_ms: Option<u64>,
    pub series: Vec<Series>,
}

#[derive(Serialize, JsonSchema)]
pub struct Series {
    pub target: String,
    pub metric: String,
    /// Oldest first.
    pub points: Vec<Point>,
}

#[derive(Serialize, JsonSchema)]
pub struct Point {
    #[schemars(with = "Time")]
    pub time: Timestamp,
    pub value: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActivityQuery {
    pub incident: Option<i64>,
    pub target: Option<String>,
    pub rule: Option<String>,
    /// How far back to go: "1h" by default, and "7d" at most.
    pub within: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Activity {
    #[schemars(with = "Time")]
    pub start: Timestamp,
    pub step_ms: u64,
    /// Findings in each step. The last step is still going on.
    pub counts: Vec<u64>,
}

impl Series {
    pub fn new<'a>(
        target: &str,
        metric: &str,
        points: impl IntoIterator<Item = &'a (Millis, f64)>,
    ) -> Self {
        let points =
            points.into_iter().map(|&(time, value)| Point { time: timestamp(time), value });
        Self { target: target.to_owned(), metric: metric.to_owned(), points: points.collect() }
    }
}

impl Activity {
    pub fn new(start: Millis, step: Millis, counts: Vec<u64>) -> Self {
        Self { start: timestamp(start), step_ms: step, counts }
    }
}
