//! Incidents, and the log lines around them.

use anyhow::Context;
use picket_api::wire::{Headline, Incident, IncidentsQuery, Line, LinesQuery, Trouble};
use picket_core::text::{clipped, counted};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::{Reply, Server, page_size};
use crate::cli::alerts::{since, words};

const SUMMARY_BYTES: usize = 200;
/// This leaves room in a reply for the marks of a quotation.
const LIST_BYTES: usize = 19_000;
const CONSEQUENCES_LISTED: usize = 3;
const CONSEQUENCES_DESCRIBED: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Latest {
    /// Only this target's.
    target: Option<String>,
    /// Words that must all be in its text, in any letter case.
    q: Option<String>,
    /// Only those seen or still open since then: a length such as "2h", or an RFC 3339 time.
    since: Option<String>,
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
    /// List the failures that Picket has recognised: open and worst first, then those that have ended.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn incident_list(&self, Parameters(latest): Parameters<Latest>) -> CallToolResult {
        let size = page_size(latest.limit, 20, 50);
        let Latest { target, q, since, .. } = latest;
        self.ask(move |client| {
            let since =
                since.map(|text| since::parse(&text)).transpose().context("`since` is wrong")?;
            let since = since.map(|time| time.to_string());
            let query = IncidentsQuery { target, q, since, ..IncidentsQuery::default() };
            Ok(list(&Trouble::arrange(&client.find_incidents(query)?), size))
        })
        .await
    }

    /// Show an incident's cause, advice, suggested actions and log lines.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn incident_show(&self, Parameters(Which { id }): Parameters<Which>) -> CallToolResult {
        self.ask(move |client| Ok(describe(&client.incident(id)?, &client.consequences(id)?))).await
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

fn list(troubles: &[Trouble], size: usize) -> Reply {
    // A quotation that is too long loses its start, which here is the worst.
    let listed = &troubles[..troubles.len().min(size)];
    let mut rows = Vec::new();
    let mut shown = 0;
    for trouble in listed {
        let own = rows_of(trouble);
        if rows.iter().chain(&own).map(String::len).sum::<usize>() > LIST_BYTES {
            break;
        }
        rows.extend(own);
        shown += 1;
    }
    let open = troubles.iter().filter(|trouble| !trouble.headline.progress.has_ended()).count();
    let mut reply = Reply::new(match troubles.len() {
        0 => "No incidents.".to_owned(),
        all if all > shown => {
            format!("The first {shown} of {all} incidents, {open} of them not ended.")
        }
        all => format!("{}, {open} not ended.", counted(all as u64, "incident")),
    });
    reply.quote("Summaries", rows);
    reply
}

pub(super) fn rows_of(trouble: &Trouble) -> Vec<String> {
    let listed = trouble.consequences.iter().take(CONSEQUENCES_LISTED);
    let rest = trouble.consequence_count.saturating_sub(listed.len());
    let mut rows = vec![row(&trouble.headline)];
    rows.extend(listed.map(|consequence| format!("  {}", row(consequence))));
    if rest > 0 {
        rows.push(format!("  and {}", counted(rest as u64, "more consequence")));
    }
    rows
}

fn row(headline: &Headline) -> String {
    format!("{}: {}", heading(headline), clipped(&headline.summary, SUMMARY_BYTES))
}

fn heading(Headline { id, target, severity, count, last_seen, progress, .. }: &Headline) -> String {
    let mut parts = vec![
        format!("Incident {id} on {target}"),
        words::state(progress).to_owned(),
        severity.to_string(),
        counted(*count, "time"),
        format!("last at {last_seen:.0}"),
    ];
    parts.extend(words::lasted(progress));
    parts.extend(progress.caused_by.map(|cause| format!("caused by incident {cause}")));
    parts.join(", ")
}

fn describe(incident: &Incident, consequences: &[Headline]) -> Reply {
    let diagnosis = &incident.diagnosis;
    let mut reply = Reply::new(heading(&Headline::from(incident)));
    let unexplained = if diagnosis.fallback { " (no rule explains it)" } else { "" };
    reply.field("Rule", format!("{}/{}{unexplained}", diagnosis.pack, diagnosis.rule));
    reply.field("First seen", format!("{:.0}", incident.first_seen));
    reply.field("Source", &diagnosis.source);
    reply.field("Ended", words::ending(&incident.progress).unwrap_or_default());
    // A pack can put any part of a line into these.
    let mut findings = vec![diagnosis.summary.clone()];
    findings.extend(words::affected(incident).map(|affected| format!("It hit {affected}")));
    findings.extend(diagnosis.cause.iter().map(|cause| format!("Cause: {cause}")));
    findings.extend(diagnosis.advice.iter().map(|advice| format!("Advice: {advice}")));
    findings.extend(diagnosis.actions.iter().map(|proposal| {
        format!("Suggested action: {} {}", proposal.kind, serde_json::json!(proposal.args))
    }));
    findings.extend(incident.first.iter().map(|first| format!("First finding: {}", first.summary)));
    findings.extend(incident.latest.iter().map(|last| format!("Latest finding: {}", last.summary)));
    reply.quote("Diagnosis", findings);
    let listed = consequences.iter().take(CONSEQUENCES_DESCRIBED);
    reply.quote(&counted(consequences.len() as u64, "consequence"), listed.map(row));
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
