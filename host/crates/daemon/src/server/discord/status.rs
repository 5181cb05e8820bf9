//! `/status`: how the channel's targets are doing, for the eyes of whoever asked.

use std::collections::BTreeSet;

use axum::Json;
use picket_api::wire::{Status, TargetCondition, Trouble};
use picket_config::Config;
use picket_core::finding::Severity;
use picket_core::redact::Level;
use picket_core::rights::Targets;
use picket_core::text::{clipped, counted, printable};

use super::interaction::{Exchange, LEFT_TO_OTHERS, REPLY_IS_COMING, targets_of};
use crate::notify::bot::fitted_block;
use crate::server::reports;

const ROW_BYTES: usize = 200;

pub async fn answer(exchange: &Exchange) {
    let api = &exchange.bot.api;
    let config = api.config();
    if exchange.channels(&config).is_empty() {
        tokio::time::sleep(LEFT_TO_OTHERS).await;
        return exchange.reply("Ask in a channel where Picket posts.").await;
    }
    let targets = match visible(exchange, &config) {
        Ok(targets) => targets,
        Err(why) => return exchange.reply(&why).await,
    };
    if !exchange.defer(REPLY_IS_COMING).await {
        return;
    }
    let text = match reports::status_of(api.clone(), targets).await {
        Ok(Json(status)) => {
            let safe = |row: &String| {
                clipped(printable(&config.redactor.redact(row, Level::Outgoing)), ROW_BYTES)
            };
            fitted_block(&rows(&status).iter().map(safe).collect::<Vec<_>>())
        }
        Err(_) => "Picket cannot read its own state. See `picket status`.".to_owned(),
    };
    exchange.finish_reply(&text).await;
}

/// The targets that are both the person's and those of a channel here that lists them.
fn visible(exchange: &Exchange, config: &Config) -> Result<Targets, String> {
    let mut names: Option<BTreeSet<String>> = None;
    let mut refusal = String::new();
    for channel in exchange.channels(config) {
        match (exchange.person(config, channel), targets_of(config, channel)) {
            (Err(why), _) => refusal = why,
            (Ok(person), Targets::All) if person.rights.targets == Targets::All => {
                return Ok(Targets::All);
            }
            (Ok(person), covered) => {
                let all = config.targets.iter().map(|target| target.name.clone());
                let both =
                    all.filter(|name| covered.include(name) && person.rights.targets.include(name));
                names.get_or_insert_default().extend(both);
            }
        }
    }
    names.map(Targets::Only).ok_or(refusal)
}

/// The most pressing come first, since the end may not fit.
fn rows(status: &Status) -> Vec<String> {
    let mut rows = Vec::new();
    if !status.can_act || !status.errors.is_empty() {
        rows.push("Picket has trouble of its own. See picket status.".to_owned());
    }
    if status.approvals > 0 {
        rows.push(format!("{} to approve or deny.", counted(status.approvals as u64, "action")));
    }
    let worst = &status.incidents.worst;
    rows.push(match status.incidents.open {
        0 => "No incident is open.".to_owned(),
        open if open > worst.len() as u64 => {
            format!("{}. The worst {}:", counted(open, "open incident"), worst.len())
        }
        open => format!("{}:", counted(open, "open incident")),
    });
    rows.extend(worst.iter().map(incident));
    if status.incidents.silenced > 0 {
        rows.push(format!("{} silenced or muted.", counted(status.incidents.silenced, "incident")));
    }
    rows.push(String::new());
    rows.extend(status.conditions.iter().map(|condition| target(status, condition)));
    rows
}

fn incident(Trouble { headline, .. }: &Trouble) -> String {
    let severity = Severity::name(headline.severity).to_uppercase();
    let times =
        if headline.count > 1 { format!(" ({} times)", headline.count) } else { String::new() };
    format!("- {severity} on {}{times}: {}", headline.target, headline.summary)
}

/// Errors are not quoted, as they name hosts and paths.
fn target(status: &Status, condition: &TargetCondition) -> String {
    let name = condition.target.as_str();
    let mut parts = vec![condition.condition.name().to_owned()];
    let connectors = || status.connectors.iter().filter(|connector| connector.target == name);
    let players = connectors().find_map(|connector| connector.metrics.get("players"));
    parts.extend(players.map(|&online| format!("{} online", counted(online as u64, "player"))));
    let shown = connectors().filter(|connector| connector.state != "absent");
    parts.extend(shown.map(|connector| format!("{} {}", connector.name, connector.state)));
    let logs = || status.sources.iter().filter(|source| source.target == name);
    match (logs().count() as u64, logs().filter(|source| source.state != "reading").count() as u64)
    {
        (0, _) => {}
        (all, 0) => parts.push(format!("reading {}", counted(all, "log"))),
        (_, unread) => parts.push(format!("{} not being read", counted(unread, "log"))),
    }
    format!("{name}: {}", parts.join(", "))
}
