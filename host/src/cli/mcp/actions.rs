//! Proposing actions. Nothing here can approve one, and neither can the agent's token.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_api::Client;
use picket_api::wire::{Action, ActionRequest, Kind};
use picket_core::action::Class;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::schemars::{self, JsonSchema};
use rmcp::{tool, tool_router};
use serde::Deserialize;

use super::{Reply, Server};

/// Most actions end within this, which saves the agent a second call.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(100);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OnTarget {
    /// A target's name, from the status.
    target: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Proposal {
    /// A target's name, from the status.
    target: String,
    /// From action_kinds, such as "resource.restart".
    kind: String,
    /// Every value is a string, such as {"resource": "chat"}.
    args: Option<BTreeMap<String, String>>,
    /// Why, for the person who approves it and for the audit.
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Which {
    /// The action's number.
    id: i64,
}

#[tool_router(router = action_tools, vis = "pub(super)")]
impl Server {
    /// List the kinds of action that can be proposed for a target, with their arguments.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn action_kinds(&self, Parameters(on): Parameters<OnTarget>) -> CallToolResult {
        self.ask(move |client| Ok(list_kinds(&client.kinds(&on.target)?))).await
    }

    /// Propose an action on a target, such as restarting a resource. It runs at once only if it is
    /// SAFE and the operator has granted it to agents. Otherwise it waits for a person's approval.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, open_world_hint = true))]
    async fn action_propose(&self, Parameters(proposal): Parameters<Proposal>) -> CallToolResult {
        self.ask(|client| propose(client, proposal)).await
    }

    /// Show whether an action was approved, how it went, and its output.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn action_show(&self, Parameters(Which { id }): Parameters<Which>) -> CallToolResult {
        self.ask(move |client| Ok(describe(&client.action(id)?))).await
    }
}

/// What to pass on if the start of a watch or a task waits for a person. Otherwise it is empty.
pub fn awaited_approval(client: &Client, start: Option<i64>) -> Result<String> {
    let action = start.map(|id| client.action(id)).transpose()?;
    Ok(action.as_ref().and_then(how_to_approve).unwrap_or_default())
}

fn how_to_approve(Action { id, state, .. }: &Action) -> Option<String> {
    (state == "pending").then(|| {
        format!("this waits for approval, and has not started. Ask a person to run `picket approve {id}`.")
    })
}

fn propose(client: &Client, Proposal { target, kind, args, reason }: Proposal) -> Result<Reply> {
    let request =
        ActionRequest { target, kind, args: args.unwrap_or_default(), reason: Some(reason) };
    let mut action = client.act(&request)?;
    let asked = Instant::now();
    while action.open && action.state != "pending" && asked.elapsed() < PATIENCE {
        std::thread::sleep(POLL);
        // It is on record by now, and an error would invite the agent to propose it twice.
        let Ok(newer) = client.action(action.id) else { break };
        action = newer;
    }
    let went_wrong =
        matches!(action.state.as_str(), "refused" | "failed" | "unknown" | "escalated");
    Ok(describe(&action).failed_if(went_wrong))
}

fn describe(action: &Action) -> Reply {
    let Action { id, state, what, .. } = action;
    let mut reply = Reply::new(format!("Action {id}, {} on {}: {state}", what.kind, what.target));
    reply.field("Approval", how_to_approve(action).unwrap_or_default());
    reply.field("Note", &action.note);
    reply.field("Command", &what.command);
    reply.field("Caution", action.caution.as_deref().unwrap_or_default());
    if action.open {
        reply.line("action_show tells how it goes.");
    }
    reply.quote("Output", action.output.lines());
    reply
}

fn list_kinds(kinds: &[Kind]) -> Reply {
    let mut reply =
        Reply::new("A RISKY kind always waits for a person, and a SAFE one unless it is granted.");
    for Kind { kind, class, args } in kinds {
        let class = if *class == Class::Safe { "SAFE" } else { "RISKY" };
        let usage = args.iter().map(|arg| {
            let optional = if arg.default.is_some() { " (optional)" } else { "" };
            format!("; {}{optional}: {}", arg.name, arg.takes)
        });
        reply.line(format!("{kind}, {class}{}", usage.collect::<String>()));
    }
    reply
}
