//! Incidents, and the log lines around them.

use std::cmp::Reverse;

use picket_api::wire::{Incident, Line, LinesQuery};
use picket_core::text::{clipped, counted};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::{Reply, Server, page_size};

const SUMMARY_BYTES: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Latest {
    /// Only this target's.
    target: Option<String>,
    /// 20 unless given, and 50 at most.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    /// The incident's number.
    id: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// A target's name from the status, "watch/ID" or "task/ID".
    target: String,
    /// Only logs whose name has this text.
    source: Option<String>,
    /// Only lines that have this text, in any letter case.
    contains: Option<String>,
    /// 50 unless given, and 500 at most.
    limit: Option<u32>,
}

#[tool_router(router = incident_tools, vis = "pub(super)")]
impl Server {
    /// List the failures that Picket has recognised, the most recently seen first.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn incident_list(&self, Parameters(latest): Parameters<Latest>) -> CallToolResult {
        let size = page_size(latest.limit, 20, 50);
        self.ask(move |client| Ok(list(client.incidents(latest.target)?, size))).await
    }

    /// Show an incident's cause, advice, suggested actions and log lines.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn incident_show(&self, Parameters(Which { id }): Parameters<Which>) -> CallToolResult {
        self.ask(move |client| Ok(describe(&client.incident(id)?))).await
    }

    /// Read the latest log lines of a target, a watched process or a task, oldest first.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn log_lines(&self, Parameters(search): Parameters<Search>) -> CallToolResult {
        let Search { target, source, contains, limit } = search;
        let limit = Some(page_size(limit, 50, 500) as u32);
        let query = LinesQuery { target, source, contains, limit };
        self.ask(move |client| Ok(quote_lines(&query.target, &client.lines(&query)?))).await
    }
}

fn list(mut incidents: Vec<Incident>, size: usize) -> Reply {
    incidents.sort_by_key(|incident| Reverse(incident.last_seen));
    let mut reply = Reply::new(match incidents.len() {
        0 => "No incidents.".to_owned(),
        all if all > size => format!("The latest {size} of {all} incidents."),
        all => format!("{}.", counted(all as u64, "incident")),
    });
    let rows = incidents.iter().take(size).map(|incident| {
        format!("{}: {}", heading(incident), clipped(&incident.diagnosis.summary, SUMMARY_BYTES))
    });
    reply.quote("Summaries", rows);
    reply
}

fn heading(Incident { id, target, state, count, last_seen, diagnosis, .. }: &Incident) -> String {
    let severity = diagnosis.severity;
    let times = counted(*count, "time");
    format!("Incident {id} on {target}, {state}, {severity}, {times}, last at {last_seen:.0}")
}

fn describe(incident: &Incident) -> Reply {
    let diagnosis = &incident.diagnosis;
    let mut reply = Reply::new(heading(incident));
    let unexplained = if diagnosis.fallback { " (no rule explains it)" } else { "" };
    reply.field("Rule", format!("{}/{}{unexplained}", diagnosis.pack, diagnosis.rule));
    reply.field("First seen", format!("{:.0}", incident.first_seen));
    reply.field("Source", &diagnosis.source);
    // A pack can put any part of a line into these.
    let mut findings = vec![diagnosis.summary.clone()];
    findings.extend(diagnosis.cause.iter().map(|cause| format!("Cause: {cause}")));
    findings.extend(diagnosis.advice.iter().map(|advice| format!("Advice: {advice}")));
    findings.extend(diagnosis.actions.iter().map(|proposal| {
        format!("Suggested action: {} {}", proposal.kind, serde_json::json!(proposal.args))
    }));
    reply.quote("Diagnosis", findings);
    reply.quote("Log lines", diagnosis.evidence.iter().map(|line| &line.text));
    reply
}

fn quote_lines(target: &str, lines: &[Line]) -> Reply {
    let Some(last) = lines.last() else {
        return Reply::new(format!("No such lines from {target}."));
    };
    let has_many_sources = lines.iter().any(|line| line.source != last.source);
    let row = |Line { time, source, stream, text }: &Line| {
        let tags = has_many_sources.then_some(source).into_iter().chain(stream);
        let tags: String = tags.map(|tag| format!("[{tag}] ")).collect();
        format!("{} {tags}{text}", time.strftime("%H:%M:%S"))
    };
    let mut reply = Reply::default();
    reply.quote(&format!("Lines of {target}, up to {:.0}", last.time), lines.iter().map(row));
    reply
}
