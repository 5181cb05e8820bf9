//! Process watches, with the names and parameters of OpenClaw's procwatch plugin.

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use picket_api::Client;
use picket_api::wire::{Watch, WatchPattern, WatchRequest};
use picket_core::text::length_of_time;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::actions::awaited_approval;
use super::{Reply, Server, absolute_folder};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Start {
    /// A name for the watch, such as "dev-server".
    id: String,
    /// Such as "npm run dev". Shell syntax always waits for a person's approval.
    command: String,
    /// The session that should hear of matches and of the exit.
    session_key: Option<String>,
    /// The folder to run it in.
    cwd: Option<String>,
    /// What to report, in place of the errors and warnings that Picket recognises.
    patterns: Option<Vec<Pattern>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
// Some model providers refuse a schema that has `$ref`.
#[schemars(inline)]
struct Pattern {
    /// A regular expression, without look-around or back-references.
    regex: String,
    /// What to call a match, such as "Server Ready".
    label: String,
    /// How many lines to send with a match. 10 unless given.
    context_lines: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    /// The watch's name.
    id: String,
}

#[tool_router(router = watch_tools, vis = "pub(super)")]
impl Server {
    /// Start a long-running command, such as a dev server, and be notified when its output matches
    /// a pattern or it exits. A command that the operator has not allowed waits for approval.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn process_watch(&self, Parameters(start): Parameters<Start>) -> CallToolResult {
        self.ask(|client| started(client, &client.watch(&start.into_request()?)?)).await
    }

    /// Stop a watched process and its children, and forget the watch.
    #[tool(annotations(
        read_only_hint = false,
        destructive_hint = true,
        idempotent_hint = true,
        open_world_hint = false
    ))]
    async fn process_unwatch(&self, Parameters(Which { id }): Parameters<Which>) -> CallToolResult {
        self.ask(move |client| Ok(stopped(&on_watch(client, &id, Client::unwatch)?))).await
    }

    /// List the watched processes, each with its state, command, PID, session and uptime.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn process_watches(&self) -> CallToolResult {
        self.ask(list).await
    }
}

impl Start {
    fn into_request(self) -> Result<WatchRequest> {
        let pattern =
            |Pattern { regex, label, context_lines }| WatchPattern { regex, label, context_lines };
        Ok(WatchRequest {
            id: self.id,
            command: Some(self.command),
            cwd: absolute_folder(self.cwd.as_deref())?,
            patterns: self.patterns.into_iter().flatten().map(pattern).collect(),
            session_key: self.session_key.filter(|key| !key.is_empty()),
            ..WatchRequest::default()
        })
    }
}

/// Asks about one watch. If there is no such watch, the error names those that there are.
pub fn on_watch<T>(client: &Client, id: &str, ask: fn(&Client, &str) -> Result<T>) -> Result<T> {
    ask(client, id).map_err(|error| {
        let Ok(watches) = client.watches() else { return error };
        let ids: Vec<&str> = watches.iter().map(|watch| watch.id.as_str()).collect();
        if ids.is_empty() {
            anyhow!("{error:#}, nor any other; process_watch starts one")
        } else if ids.contains(&id) {
            error
        } else {
            anyhow!("{error:#}; the watches are: {}", ids.join(", "))
        }
    })
}

fn started(client: &Client, watch: &Watch) -> Result<Reply> {
    let mut reply = Reply::default();
    describe(&mut reply, client, watch)?;
    reply.line(format!("log_lines and incident_list know it as the target {}.", watch.target));
    reply.line("process_wait gives its next result, with the current errors.");
    Ok(reply.failed_if(watch.state == "exited"))
}

fn stopped(watch: &Watch) -> Reply {
    let mut reply = Reply::new(format!("Stopped watching {}.", watch.id));
    if watch.state != "exited" {
        reply.field("Note", &watch.note);
    }
    reply
}

fn list(client: &Client) -> Result<Reply> {
    let watches = client.watches()?;
    let mut reply = if watches.is_empty() { Reply::new("No watches.") } else { Reply::default() };
    for watch in &watches {
        describe(&mut reply, client, watch)?;
    }
    Ok(reply)
}

fn describe(reply: &mut Reply, client: &Client, watch: &Watch) -> Result<()> {
    let Watch { id, state, matches, .. } = watch;
    reply.line(match (watch.pid, watch.started) {
        (Some(pid), Some(started)) if state == "running" => {
            let millis = Timestamp::now().as_millisecond() - started.as_millisecond();
            let uptime = length_of_time(millis.max(0) as u64);
            format!("Watch {id}: running, PID {pid}, up {uptime}, matches: {matches}")
        }
        _ => format!("Watch {id}: {state}"),
    });
    if state == "pending" {
        reply.field("  Approval", awaited_approval(client, watch.action)?);
    }
    reply.field("  Note", &watch.note);
    reply.field("  Diagnosis", watch.diagnosis.as_deref().unwrap_or_default());
    reply.field("  Command", &watch.command);
    reply.field("  Folder", &watch.cwd);
    reply.field("  Session", watch.session_key.as_deref().unwrap_or_default());
    Ok(())
}
