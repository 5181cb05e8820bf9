//! The model's tools. Each is one of the API's own reads, as an agent would see it.

use axum::extract::{Path, Query, State};
use axum::{Extension, Json};
use picket_api::wire::Incident;
use picket_core::redact::mask_across;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::caller::Caller;
use super::{Api, Failure, actions, incident_list, incidents, jobs, reports};
use crate::model::{Library, Tool, ToolCall};
use crate::present;

const BRIEFED_INCIDENTS: u32 = 8;
const USUAL_RECORDS: u64 = 30;
const MAX_RECORDS: u64 = 100;

impl Library for Api {
    fn tools(&self) -> Vec<Tool> {
        let tool = |name, description, properties: Value, required: &[&str]| Tool {
            name,
            description,
            parameters: json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false }),
        };
        let text = json!({ "type": "string" });
        let number = json!({ "type": "integer" });
        let page = json!({ "target": text, "before": number, "limit": number });
        vec![
            tool(
                "status",
                "The health of each target's logs and connections, with metrics.",
                json!({}),
                &[],
            ),
            tool(
                "incidents",
                "Lists incidents, newest first. `before` is an id.",
                page.clone(),
                &[],
            ),
            tool(
                "incident",
                "One incident, with its cause, advice and log lines.",
                json!({ "id": number }),
                &["id"],
            ),
            tool(
                "log_lines",
                "The latest log lines of a target, newest first. `contains` is plain text.",
                json!({ "target": text, "contains": text, "source": text, "limit": number }),
                &["target"],
            ),
            tool(
                "audit",
                "What was proposed, approved and done, newest first. `before` is an id.",
                page,
                &[],
            ),
        ]
    }

    async fn briefing(&self) -> Result<Vec<Value>, String> {
        let briefing = async {
            let mut status = status(self).await?;
            let details = status.split_off(1);
            let latest = self.read(|store| store.incidents(None, None, BRIEFED_INCIDENTS)).await?;
            let config = self.config();
            let incidents = latest.into_iter().map(|stored| {
                let incident = present::incident(stored, &config.redactor);
                let mut record = headline(&incident);
                record["cause"] = json!(incident.diagnosis.cause);
                record["advice"] = json!(incident.diagnosis.advice);
                record
            });
            Ok(status.into_iter().chain(incidents).chain(details).collect())
        };
        briefing.await.map_err(|Failure(_, why)| why)
    }

    async fn look_up(&self, call: &ToolCall) -> Result<Vec<Value>, String> {
        records(self.clone(), call).await.map_err(|Failure(_, why)| why)
    }
}

async fn records(api: Api, ToolCall { name, input, .. }: &ToolCall) -> Result<Vec<Value>, Failure> {
    let agent = Extension(Caller::AGENT);
    Ok(match name.as_str() {
        "incidents" => {
            let Json(found) = incident_list::list(State(api), agent, Ok(query(input)?)).await?;
            found.incidents.iter().map(headline).collect()
        }
        "incident" => {
            let id = Path(input["id"].as_i64().unwrap_or_default());
            let Json(mut incident) = incidents::one(State(api), agent, Ok(id)).await?;
            let evidence = std::mem::take(&mut incident.diagnosis.evidence);
            [json!(incident)]
                .into_iter()
                .chain(evidence.into_iter().map(|quoted| json!(quoted.text)))
                .collect()
        }
        "log_lines" => {
            let Json(mut found) = jobs::lines(State(api), agent, Ok(query(input)?)).await?;
            mask_across(found.lines.iter_mut().map(|line| &mut line.text));
            found
                .lines
                .iter()
                .rev()
                .map(|line| json!([line.time, line.source, line.text]))
                .collect()
        }
        "audit" => {
            let Json(found) = actions::audit(State(api), agent, Ok(query(input)?)).await?;
            found.entries.iter().map(|entry| json!(entry)).collect()
        }
        _ => status(&api).await?,
    })
}

fn query<T: DeserializeOwned>(input: &Value) -> Result<Query<T>, Failure> {
    let mut input = input.clone();
    input["limit"] = input["limit"].as_u64().unwrap_or(USUAL_RECORDS).min(MAX_RECORDS).into();
    let invalid = |error| Failure(axum::http::StatusCode::BAD_REQUEST, format!("{error}"));
    serde_json::from_value(input).map(Query).map_err(invalid)
}

/// A summary, and then a record for each part.
async fn status(api: &Api) -> Result<Vec<Value>, Failure> {
    let Json(status) = reports::status(State(api.clone())).await?;
    let config = api.config();
    let down = status.connectors.iter().filter(|connector| connector.state == "down");
    let mut records = vec![json!({
        "now": jiff::Timestamp::now(),
        "targets": config.targets.iter().map(|target| &target.name).collect::<Vec<_>>(),
        "reading_all_logs": status.ready,
        "connections_down": down.map(|connector| format!("{} {}", connector.target, connector.name)).collect::<Vec<_>>(),
        "approvals_waiting": status.approvals,
    })];
    records.extend(status.errors.iter().map(|error| json!({ "error": error.to_string() })));
    let given_up = status.escalations.iter();
    records.extend(
        given_up.map(|action| json!({ "given_up_on": action.what.target, "note": action.note })),
    );
    records.extend(status.connectors.iter().map(|connector| json!({ "connection": connector })));
    records.extend(status.sources.iter().map(|source| json!({ "log": source })));
    Ok(records)
}

fn headline(incident: &Incident) -> Value {
    json!({
        "incident": incident.id,
        "target": incident.target,
        "state": incident.progress.state,
        "resolved_by": incident.progress.resolved_by,
        "caused_by": incident.progress.caused_by,
        "severity": incident.diagnosis.severity,
        "summary": incident.diagnosis.summary,
        "count": incident.count,
        "last_seen": incident.last_seen,
    })
}
