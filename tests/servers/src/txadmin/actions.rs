//! The routes that change the server.

use axum::Json;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Fault, Panel, Request};
use crate::fxserver::Console;

/// The answer to an action that was carried out, or why it was not.
pub(super) type Outcome = Result<Value, String>;

impl Panel {
    /// `None` is an answer that never comes.
    pub(super) fn act(&mut self, uri: &Uri, headers: &HeaderMap, body: Value) -> Option<Response> {
        let error = |text: String| {
            if uri.path().starts_with("/player/") {
                json!({ "error": text })
            } else {
                json!({ "type": "error", "msg": text })
            }
        };
        let mut fault = None;
        let outcome = self.authenticate(headers).and_then(|_| {
            if !self.permits(permission_for(uri.path(), &body)) {
                return Err(error("You don't have permission to execute this action.".into()));
            }
            fault = self.fault.take();
            match (&fault, uri.path()) {
                (Some(Fault::Refuses(text)), _) => Err(text.clone()),
                (_, "/fxserver/controls") => self.control(&body),
                (_, "/fxserver/commands") => self.command(&body),
                _ => self.punish(uri, &body),
            }
            .map_err(error)
        });
        self.requests.push(Request { route: uri.to_string(), body, carried_out: outcome.is_ok() });
        Some(match fault {
            Some(Fault::Hangs) => return None,
            Some(Fault::Status(code)) => StatusCode::from_u16(code).unwrap().into_response(),
            Some(Fault::ErrsAfterwards(text)) => Json(error(text)).into_response(),
            _ => Json(outcome.unwrap_or_else(|refusal| refusal)).into_response(),
        })
    }

    fn command(&self, body: &Value) -> Outcome {
        let console = &mut self.server.lock().unwrap().console;
        let (Some(action), Some(parameter)) = (body["action"].as_str(), body["parameter"].as_str())
        else {
            return Err("Invalid request.".into());
        };
        match action.strip_suffix("_res") {
            _ if console.has_quit => Err("The server is not running.".into()),
            Some("start" | "restart" | "ensure") if parameter.contains("runcode") => {
                Err("The resource \"runcode\" might be unsafe.".into())
            }
            Some(verb @ ("start" | "restart" | "ensure" | "stop")) => {
                console.run(&format!("{verb} \"{parameter}\""), "");
                Ok(json!({ "type": "warning", "msg": format!("Resource {verb} command sent.") }))
            }
            None if action == "admin_broadcast" => {
                Ok(json!({ "type": "success", "msg": "Announcement command sent." }))
            }
            _ => Err("Unknown Action.".into()),
        }
    }

    fn punish(&self, uri: &Uri, body: &Value) -> Outcome {
        let console = &mut self.server.lock().unwrap().console;
        let id = player_in(uri, console)?;
        if !body["reason"].is_string() {
            return Err("Invalid request.".into());
        }
        if uri.path() == "/player/ban" && !body["duration"].as_str().is_some_and(is_duration) {
            return Err("Invalid ban duration. Supported units: hours, days, weeks, months".into());
        }
        console.players.remove(&id);
        Ok(json!({ "success": true }))
    }

    /// The answer of `GET /player`.
    pub(super) fn player(&self, uri: &Uri) -> Value {
        let console = &self.server.lock().unwrap().console;
        match player_in(uri, console) {
            Ok(id) => json!({ "player": {
                "displayName": String::from_utf8_lossy(&console.players[&id]),
                "isConnected": true,
                "netid": id,
                "license": console.licence_of(id).strip_prefix("license:"),
                "ids": [format!("discord:{id}"), console.licence_of(id)],
            } }),
            Err(error) => json!({ "error": error }),
        }
    }
}

fn player_in(uri: &Uri, console: &Console) -> Result<u32, String> {
    if console.has_quit {
        return Err("current mutex not available".into());
    }
    let id = uri.query().and_then(|query| query.strip_prefix("mutex=current&netid=")?.parse().ok());
    id.filter(|id| console.players.contains_key(id))
        .ok_or_else(|| "player not found in current server playerlist".into())
}

fn permission_for(path: &str, body: &Value) -> &'static str {
    match path {
        "/fxserver/controls" => "control.server",
        "/player/kick" => "players.kick",
        "/player/ban" => "players.ban",
        _ if body["action"] == "admin_broadcast" => "announcement",
        _ => "commands.resources",
    }
}

fn is_duration(text: &str) -> bool {
    let is_span = |(count, unit): (&str, &str)| {
        count.parse().is_ok_and(|count: u32| count > 0)
            && ["hour", "day", "week", "month"].iter().any(|known| unit.starts_with(known))
    };
    text == "permanent" || text.split_once(' ').is_some_and(is_span)
}
