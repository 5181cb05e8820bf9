//! Waits for a watch's next result, so that an agent can edit a file and ask what is wrong now.

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use picket_api::Client;
use picket_api::wire::{WatchError, WatchResult};
use picket_core::text::{clipped, counted, length_of_time};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::watches::on_watch;
use super::{Reply, Server};

/// Many clients give up on a call after a minute.
const USUAL_TIMEOUT_SECONDS: u32 = 30;
const MAX_TIMEOUT_SECONDS: u32 = 600;
/// A tool takes a moment to notice an edit. Until then, its last result would pass for the new one.
const NOTICE_EDIT: Duration = Duration::from_secs(1);
const POLL_EVERY: Duration = Duration::from_millis(200);
/// These fit in a reply together.
const ERRORS_LISTED: usize = 40;
const ROW_BYTES: usize = 450;
const CODE_BYTES: usize = 40;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wait {
    /// The watch's name.
    id: String,
    /// Seconds to wait: 30 unless given, and 600 at most. With 0, it tells how things stand.
    timeout: Option<u32>,
}

#[tool_router(router = result_tools, vis = "pub(super)")]
impl Server {
    /// Wait for a watch's next result, and list only its current errors, each with its file and
    /// line. A result is a finished build, test run or restart, new errors, or an exit. Call it after
    /// starting a watch or editing a file: a result that came before the call is not missed.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn process_wait(
        &self,
        Parameters(wait): Parameters<Wait>,
        cancelled: CancellationToken,
    ) -> CallToolResult {
        let answer = cancelled.run_until_cancelled(self.next_result(wait)).await;
        let answer = answer.unwrap_or_else(|| Ok(Reply::new("The wait was cancelled.")));
        answer.unwrap_or_else(|error| Reply::failure(&error)).into()
    }
}

impl Server {
    async fn next_result(&self, Wait { id, timeout }: Wait) -> Result<Reply> {
        let seconds = timeout.unwrap_or(USUAL_TIMEOUT_SECONDS).min(MAX_TIMEOUT_SECONDS);
        let timeout = Duration::from_secs(seconds.into());
        let asked = Instant::now();
        loop {
            let watch = id.clone();
            let result =
                self.call(move |client| on_watch(client, &watch, Client::watch_result)).await?;
            let is_late = asked.elapsed() >= timeout;
            let is_settled = !result.building && (is_late || asked.elapsed() >= NOTICE_EDIT);
            let is_new = is_settled && self.is_news(&id, result.finished);
            if is_new || is_late || result.watch.state == "exited" {
                return Ok(describe(&result, is_new, timeout));
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    /// True only once for each result.
    fn is_news(&self, id: &str, finished: Option<Timestamp>) -> bool {
        let mut told = self.results_told.lock().expect("nothing panics while it is held");
        finished.is_some_and(|time| told.insert(id.to_owned(), time) != Some(time))
    }
}

fn describe(result: &WatchResult, is_new: bool, timeout: Duration) -> Reply {
    let WatchResult { watch, errors, .. } = result;
    let total = errors.len() as u64 + result.left_out;
    let count = if total == 0 { "no errors".to_owned() } else { counted(total, "error") };
    let waited = length_of_time(timeout.as_millis() as u64);
    let id = &watch.id;
    let mut reply = Reply::new(match result.finished {
        _ if watch.state == "pending" => format!("Watch {id} has not started yet."),
        _ if watch.state == "exited" && total == 0 => format!("Watch {id} has exited."),
        _ if watch.state == "exited" => format!("Watch {id} has exited, with {count}."),
        _ if result.building => format!("Watch {id} is still busy after {waited}: {count} so far."),
        Some(time) if is_new => format!("Watch {id}: {count}, as of {} ago.", age(time)),
        _ => format!("Watch {id} has no new result after {waited}, and has {count}."),
    });
    reply.field("Note", &watch.note);
    if errors.is_empty() {
        reply.field("Diagnosis", watch.diagnosis.as_deref().unwrap_or_default());
    }
    reply.quote("Errors", errors.iter().take(ERRORS_LISTED).map(row));
    let unlisted = total - errors.len().min(ERRORS_LISTED) as u64;
    if unlisted > 0 {
        reply.line(format!("[{} left out]", counted(unlisted, "more error")));
    }
    reply
}

fn age(time: Timestamp) -> String {
    let millis = Timestamp::now().as_millisecond() - time.as_millisecond();
    length_of_time(millis.max(1000) as u64)
}

/// Most summaries name their place already, and some their code.
fn row(WatchError { summary, file, line, code, .. }: &WatchError) -> String {
    let place = match (file, line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.clone(),
        (None, _) => String::new(),
    };
    let text = if summary.contains(&place) { summary } else { &format!("{place}: {summary}") };
    let text = clipped(text, ROW_BYTES - CODE_BYTES);
    match code {
        Some(code) if !text.contains(code) => format!("{text} ({})", clipped(code, CODE_BYTES)),
        _ => text,
    }
}
