//! What the daemon watches, and whether that works.

use picket_api::wire::{
    Channel, Connector, Heartbeat, IncidentOverview, Maintenance, Phase, Source, Status,
    TargetCondition, TargetState,
};
use picket_core::text::counted;
use rmcp::model::CallToolResult;
use rmcp::{tool, tool_router};

use super::{Reply, Server};

#[tool_router(router = status_tools, vis = "pub(super)")]
impl Server {
    /// Show Picket's targets with the health of their logs and connections, and what needs a person.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn status(&self) -> CallToolResult {
        self.ask(|client| Ok(describe(&client.status()?))).await
    }
}

fn describe(status: &Status) -> Reply {
    let doing = if status.ready { "is watching" } else { "is not reading all of its logs" };
    let mut reply = Reply::new(format!("Picket {} {doing}.", status.version));
    if status.approvals > 0 {
        reply.field("Waiting for a person", counted(status.approvals as u64, "action"));
    }
    reply.field("Dry run, so nothing is changed on", status.dry_run.join(", "));
    for action in &status.escalations {
        let target = &action.what.target;
        let id = action.id;
        let why = &action.note;
        reply.line(format!("Given up on {target}, in action {id}: {why}"));
    }
    for error in &status.errors {
        reply.field("Error", error.to_string());
    }
    for Source { target, name, state, error, lines, gaps, note, .. } in &status.sources {
        let mut detail = error.clone().unwrap_or_else(|| counted(*lines, "line"));
        if let Some(note) = note {
            detail += &format!("; {note}");
        }
        if *gaps > 0 {
            detail += &format!(", {} where lines may be lost", counted(*gaps, "gap"));
        }
        reply.line(format!("Target {target}, log {name}: {state} ({detail})"));
    }
    for TargetCondition { target, condition, .. } in &status.conditions {
        reply.line(format!("Target {target}: its condition is {}", condition.name()));
    }
    for TargetState { target, phase, maintenance } in &status.target_states {
        if let Some(Phase { name, since, .. }) = phase {
            reply.line(format!("Target {target}: {name} since {since:.0}"));
        }
        if let Some(Maintenance { until, .. }) = maintenance {
            reply.line(format!(
                "Target {target}: in maintenance until {until:.0}, so nothing runs unasked"
            ));
        }
    }
    for Connector { target, name, state, error, metrics } in &status.connectors {
        let metrics = metrics.iter().map(|(name, value)| format!("{name} {value}"));
        let details: String =
            error.iter().cloned().chain(metrics).map(|detail| format!(", {detail}")).collect();
        reply.line(format!("Target {target}, connector {name}: {state}{details}"));
    }
    if status.channels.is_empty() {
        reply.line("No channel is configured, so no notice goes out.");
    }
    for Channel { name, state, waiting, last_error, .. } in &status.channels {
        let error =
            last_error.as_ref().map(|error| format!("; last error: {error}")).unwrap_or_default();
        reply.line(format!("Channel {name}: {state}, {waiting} waiting{error}"));
    }
    if let Some(Heartbeat { state, error, .. }) = &status.heartbeat {
        let why = error.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
        reply.line(format!("Heartbeat: {state}{why}"));
    }
    let packs = status.packs.iter().map(|pack| match pack.state.as_str() {
        "running" => pack.name.clone(),
        state => format!("{} ({state})", pack.name),
    });
    reply.field("Packs", packs.collect::<Vec<_>>().join(", "));
    if status.mutes > 0 {
        reply.field("Mutes", status.mutes.to_string());
    }
    let IncidentOverview { open, silenced, worst, .. } = &status.incidents;
    reply.line(format!("Incidents: {open} open, {silenced} silenced."));
    reply.quote("The worst", worst.iter().flat_map(super::incidents::rows_of));
    reply
}
