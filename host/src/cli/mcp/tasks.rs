//! Tasks: commands that should end, and are tried again if they fail.

use anyhow::Result;
use picket_api::Client;
use picket_api::wire::{Attempt, Task, TaskRequest};
use picket_core::text::{clipped, counted};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::actions::awaited_approval;
use super::{Reply, Server, absolute_folder, page_size};

const TITLE_BYTES: usize = 120;
const ATTEMPTS_SHOWN: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Run {
    /// Such as "npm test".
    command: String,
    /// The folder to run it in.
    cwd: Option<String>,
    /// What to call it in lists and notices.
    label: Option<String>,
    /// How often to try again after a failure.
    retries: Option<u32>,
    /// The wait before the first retry, such as "30s".
    delay: Option<String>,
    /// The limit on one attempt, such as "10m".
    timeout: Option<String>,
    /// End an attempt that prints nothing for this long, such as "2m".
    stall: Option<String>,
    /// The session that should hear how it ends.
    session_key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Latest {
    /// 20 unless given, and 100 at most.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    /// The task's number.
    id: i64,
}

#[tool_router(router = task_tools, vis = "pub(super)")]
impl Server {
    /// Run a command in the background, and again if it fails. This returns at once; task_show
    /// tells how it goes. A command that the operator has not allowed waits for approval.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn task_run(&self, Parameters(run): Parameters<Run>) -> CallToolResult {
        self.ask(|client| {
            let task = client.run_task(&run.into_request()?)?;
            Ok(describe(client, &task)?.failed_if(!task.open && task.state != "completed"))
        })
        .await
    }

    /// List the latest tasks, newest first. Subagents that report to Picket are among them.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn task_list(&self, Parameters(Latest { limit }): Parameters<Latest>) -> CallToolResult {
        self.ask(move |client| Ok(list(&client.tasks(page_size(limit, 20, 100))?))).await
    }

    /// Show a task's state, how each attempt ended and why, and the last lines that it printed.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn task_show(&self, Parameters(Which { id }): Parameters<Which>) -> CallToolResult {
        self.ask(move |client| describe(client, &client.task(id)?)).await
    }

    /// End a task's processes, and do not try it again.
    #[tool(annotations(
        read_only_hint = false,
        destructive_hint = true,
        idempotent_hint = true,
        open_world_hint = false
    ))]
    async fn task_cancel(&self, Parameters(Which { id }): Parameters<Which>) -> CallToolResult {
        self.ask(move |client| describe(client, &client.cancel_task(id)?)).await
    }
}

impl Run {
    fn into_request(self) -> Result<TaskRequest> {
        Ok(TaskRequest {
            command: Some(self.command),
            cwd: absolute_folder(self.cwd.as_deref())?,
            label: self.label,
            retries: self.retries,
            delay: self.delay,
            timeout: self.timeout,
            stall: self.stall,
            session_key: self.session_key.filter(|key| !key.is_empty()),
            ..TaskRequest::default()
        })
    }
}

fn list(tasks: &[Task]) -> Reply {
    let mut reply = if tasks.is_empty() { Reply::new("No tasks.") } else { Reply::default() };
    for task in tasks {
        let title = if task.label.is_empty() { &task.command } else { &task.label };
        reply.line(format!("{}: {}", heading(task), clipped(title, TITLE_BYTES)));
    }
    reply
}

fn heading(task: &Task) -> String {
    format!("Task {}: {}, {}", task.id, task.state, counted(task.attempts as u64, "attempt"))
}

fn describe(client: &Client, task: &Task) -> Result<Reply> {
    let mut reply = Reply::new(heading(task));
    if task.open {
        reply.field("Approval", awaited_approval(client, task.action)?);
    }
    reply.field("Note", &task.note);
    if task.label != task.command {
        reply.field("Label", &task.label);
    }
    reply.field("Command", &task.command);
    reply.field("Folder", &task.cwd);
    reply.field("Retries allowed", task.retries.to_string());
    if let Some(time) = task.next_attempt {
        reply.field("Next attempt", format!("{time:.0}"));
    }
    reply.line(format!("log_lines knows it as the target {}.", task.target));
    let shown = &task.history[task.history.len().saturating_sub(ATTEMPTS_SHOWN)..];
    for attempt in shown {
        describe_attempt(&mut reply, attempt);
    }
    if let Some(last) = shown.iter().rfind(|attempt| !attempt.last_lines.is_empty()) {
        reply.quote(&format!("Last lines of attempt {}", last.number), &last.last_lines);
    }
    Ok(reply)
}

fn describe_attempt(reply: &mut Reply, attempt: &Attempt) {
    let Attempt { number, started, .. } = attempt;
    let outcome = attempt.outcome.as_deref().unwrap_or("running");
    let lasted = attempt.duration_ms.map(|millis| format!(" after {:.1}s", millis as f64 / 1000.0));
    reply.line(format!(
        "Attempt {number}, at {started:.0}: {outcome}{}",
        lasted.unwrap_or_default()
    ));
    reply.field("  Reason", &attempt.reason);
    reply.field("  Diagnosis", attempt.diagnosis.as_deref().unwrap_or_default());
}
