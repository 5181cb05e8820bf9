//! Watches, tasks and recent lines. Lengths of time are written as in the config.

use std::collections::BTreeMap;

use jiff::Timestamp;
use picket_core::finding::Finding;
use picket_core::job;
use picket_core::job::JobId;
use picket_core::lines::StreamName;
use picket_core::redact::{Level, Redactor};
use picket_core::time::Millis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Time, timestamp};

/// It takes `argv` or `command`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WatchRequest {
    pub id: String,
    pub argv: Option<Vec<String>>,
    /// Split into words, unless it has shell syntax.
    pub command: Option<String>,
    /// Absolute.
    pub cwd: String,
    /// Only the operator may set any.
    pub env: BTreeMap<String, String>,
    pub patterns: Vec<WatchPattern>,
    pub session_key: Option<String>,
    pub notify: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WatchPattern {
    pub regex: String,
    pub label: String,
    pub context_lines: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    pub id: String,
    #[schemars(with = "super::choices::WatchState")]
    pub state: String,
    /// It was told to stop, and is kept until it is restarted or unwatched.
    #[serde(default)]
    pub stopped: bool,
    /// Why it waits, or how it ended.
    pub note: String,
    /// Why it failed, if a rule could tell.
    pub diagnosis: Option<String>,
    pub command: String,
    pub cwd: String,
    /// `operator`, `agent` or `config`.
    pub origin: String,
    pub session_key: Option<String>,
    pub pid: Option<u32>,
    #[schemars(with = "Option<Time>")]
    pub started: Option<Timestamp>,
    /// Its latest start, in the audit.
    pub action: Option<i64>,
    pub matches: u64,
    /// Under which its lines and incidents are kept.
    pub target: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Watches {
    pub watches: Vec<Watch>,
}

/// What is wrong with a watch now.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WatchResult {
    pub watch: Watch,
    /// A build, test run or restart is under way, so `errors` may change.
    pub building: bool,
    /// When its latest result was complete, if it has had one.
    #[schemars(with = "Option<Time>")]
    pub finished: Option<Timestamp>,
    pub errors: Vec<WatchError>,
    /// How many more errors there are.
    pub left_out: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct WatchError {
    pub rule: String,
    pub summary: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The tool's own name for it, such as `TS2304`.
    pub code: Option<String>,
}

impl From<Finding> for WatchError {
    fn from(Finding { rule, summary, mut fields, .. }: Finding) -> Self {
        let line = fields.get("line").and_then(|line| line.parse().ok());
        Self { rule, summary, file: fields.remove("file"), line, code: fields.remove("code") }
    }
}

/// It takes `argv` or `command`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct TaskRequest {
    pub argv: Option<Vec<String>>,
    pub command: Option<String>,
    pub cwd: String,
    pub env: BTreeMap<String, String>,
    pub label: Option<String>,
    pub retries: Option<u32>,
    pub delay: Option<String>,
    pub backoff: Option<f64>,
    pub timeout: Option<String>,
    pub stall: Option<String>,
    pub session_key: Option<String>,
    pub notify: Vec<String>,
}

/// What is known of a task that runs elsewhere. Reports on one `run` add up, in any order.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct TaskReport {
    pub run: String,
    /// The `[[tasks.runner]]` that can run it again, if not the first.
    pub runner: Option<String>,
    pub agent: Option<String>,
    /// The task's own session.
    pub session: Option<String>,
    /// The session that asked for it.
    pub session_key: Option<String>,
    pub label: Option<String>,
    pub task: Option<String>,
    /// Given once it has ended: `ok`, `error`, `timeout` or `killed`.
    pub outcome: Option<String>,
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Task {
    pub id: i64,
    #[schemars(with = "super::choices::TaskState")]
    pub state: String,
    pub open: bool,
    pub note: String,
    pub label: String,
    /// Empty for an outside task that cannot be run again.
    pub command: String,
    pub cwd: String,
    pub origin: String,
    /// An outside task's own id.
    pub run: Option<String>,
    pub attempts: usize,
    /// What `attempts` can come to. It grows when a person retries a task that has ended.
    #[serde(default)]
    pub max_attempts: usize,
    pub retries: u32,
    #[schemars(with = "Option<Time>")]
    pub next_attempt: Option<Timestamp>,
    pub action: Option<i64>,
    #[schemars(with = "Time")]
    pub created: Timestamp,
    #[schemars(with = "Time")]
    pub updated: Timestamp,
    pub history: Vec<Attempt>,
    /// Under which its lines are kept.
    pub target: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    /// From 1.
    pub number: usize,
    #[schemars(with = "Time")]
    pub started: Timestamp,
    pub duration_ms: Option<u64>,
    /// `ok`, `error`, `timeout`, `stalled`, `interrupted` or `killed`. None while it runs.
    #[schemars(with = "Option<super::choices::AttemptOutcome>")]
    pub outcome: Option<String>,
    pub reason: String,
    /// What the packs made of its output.
    pub diagnosis: Option<String>,
    pub last_lines: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tasks {
    pub tasks: Vec<Task>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TasksQuery {
    pub before: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinesQuery {
    /// A target's name, `watch/ID` or `task/ID`.
    pub target: String,
    /// Part of a source's name.
    pub source: Option<String>,
    /// Text that a line must have, in any letter case.
    pub contains: Option<String>,
    /// 100 unless given, and 5,000 at most.
    pub limit: Option<u32>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Line {
    #[schemars(with = "Time")]
    pub time: Timestamp,
    pub source: String,
    pub stream: Option<String>,
    pub text: String,
}

/// The latest, oldest first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Lines {
    pub lines: Vec<Line>,
}

impl Watch {
    pub fn new(watch: job::Watch, redactor: &Redactor) -> Self {
        Self {
            target: JobId::Watch(watch.id.clone()).to_string(),
            id: watch.id,
            state: name_of(watch.state),
            stopped: watch.is_stopped,
            note: watch.note,
            diagnosis: watch.diagnosis,
            command: redactor.redact(&watch.launch.line(), Level::Secrets),
            cwd: watch.launch.cwd,
            origin: watch.ownership.origin.to_string(),
            session_key: watch.ownership.owner.session_key,
            pid: watch.ownership.process_identity.and_then(|identity| identity.pid),
            started: watch.started.map(timestamp),
            action: watch.ownership.action,
            matches: watch.matches,
        }
    }
}

impl Task {
    pub fn new(task: job::Task, redactor: &Redactor) -> Self {
        let attempt = |(number, attempt): (usize, job::Attempt)| Attempt {
            number,
            started: timestamp(attempt.started),
            duration_ms: attempt.ended.map(|ended| ended.saturating_sub(attempt.started)),
            outcome: attempt.verdict.map(name_of),
            reason: attempt.reason,
            diagnosis: attempt.diagnosis,
            last_lines: attempt.last_lines,
        };
        Self {
            id: task.id,
            state: name_of(task.state),
            open: task.is_open(),
            max_attempts: task.max_attempts(),
            note: task.note,
            label: task.label,
            command: task
                .launch
                .as_ref()
                .map(|launch| redactor.redact(&launch.line(), Level::Secrets))
                .unwrap_or_default(),
            cwd: task.launch.map(|launch| launch.cwd).unwrap_or_default(),
            origin: if task.outside.is_some() {
                "outside".into()
            } else {
                task.ownership.origin.to_string()
            },
            run: task.outside.map(|outside| outside.run),
            attempts: task.history.len(),
            retries: task.retrying.retries,
            next_attempt: task.due.map(timestamp),
            action: task.ownership.action,
            created: timestamp(task.created),
            updated: timestamp(task.updated),
            history: (1..).zip(task.history).map(attempt).collect(),
            target: JobId::Task(task.id).to_string(),
        }
    }
}

impl Line {
    pub fn new(time: Millis, StreamName { source, stream }: StreamName, text: String) -> Self {
        Self {
            time: timestamp(time),
            source,
            stream: Some(stream).filter(|name| !name.is_empty()),
            text,
        }
    }
}

/// The stored names of states are public too.
fn name_of(state: impl Serialize) -> String {
    serde_json::to_value(state)
        .ok()
        .and_then(|json| Some(json.as_str()?.to_owned()))
        .unwrap_or_default()
}
