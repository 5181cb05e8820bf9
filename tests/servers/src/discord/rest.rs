//! The HTTP routes that a bot needs, with the limits and error codes that Discord documents.

use std::collections::BTreeSet;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::gateway::DAILY_IDENTIFIES;
use super::{
    APPLICATION, CHANNEL, FORUM, Fault, INTERACTION_TOKEN, Interaction, Message, STAFF_ROLE,
    Shared, TOKEN, World,
};

const EPHEMERAL: u64 = 1 << 6;

pub(super) async fn receive(
    State(world): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let route: Vec<&str> = uri.path().trim_start_matches("/api/v10/").split('/').collect();
    let world = &mut *world.lock().unwrap();
    if !header("user-agent").is_some_and(|agent| agent.starts_with("DiscordBot (")) {
        return error(403, 40333, "internal network error");
    }
    if header("authorization") != Some(&format!("Bot {TOKEN}")) {
        world.bad_tokens += 1;
        return error(401, 0, "401: Unauthorized");
    }
    match (method.as_str(), &route[..]) {
        ("GET", ["gateway", "bot"]) => {
            let remaining = DAILY_IDENTIFIES - world.gateway.identifies;
            let limit = json!({ "total": DAILY_IDENTIFIES, "remaining": remaining, "reset_after": 14_400_000, "max_concurrency": 1 });
            ok(
                json!({ "url": format!("ws://{}/gateway", world.address), "shards": 1, "session_start_limit": limit }),
            )
        }
        ("GET", ["applications", "@me"]) => ok(
            json!({ "id": APPLICATION, "interactions_endpoint_url": world.interactions_endpoint }),
        ),
        ("POST", ["applications", APPLICATION, "commands"]) => {
            let name = body["name"].as_str().unwrap_or_default().to_owned();
            world.commands.retain(|known| *known != name);
            world.commands.push(name);
            ok(body)
        }
        ("GET", ["channels", CHANNEL]) => ok(json!({ "id": CHANNEL, "type": 0 })),
        ("GET", ["channels", FORUM]) => ok(json!({ "id": FORUM, "type": 15 })),
        ("POST", ["channels", CHANNEL, "messages"]) => write(world, None, &body),
        ("PATCH", ["channels", CHANNEL, "messages", id]) => write(world, Some(id), &body),
        (_, ["channels", ..]) => error(403, 50001, "Missing Access"),
        ("POST", ["interactions", _, token, "callback"]) => match interaction(world, token) {
            Some(interaction) => call_back(interaction, &body),
            None => error(404, 10062, "Unknown interaction"),
        },
        (method, ["webhooks", APPLICATION, token, rest @ ..]) => match interaction(world, token) {
            Some(interaction) if interaction.first_answer.is_some() => {
                let is_original = method == "PATCH" && rest == ["messages", "@original"];
                reply(interaction, &body, is_original && interaction.is_private)
            }
            _ => error(404, 10015, "Unknown Webhook"),
        },
        _ => error(404, 0, "404: Not Found"),
    }
}

fn write(world: &mut World, id: Option<&str>, body: &Value) -> Response {
    let fault = world.faults.pop_front();
    match fault {
        Some(Fault::RateLimited(seconds)) => {
            let body = json!({ "message": "You are being rate limited.", "retry_after": seconds, "global": false });
            let header = [("retry-after", seconds.ceil().to_string())];
            return (StatusCode::TOO_MANY_REQUESTS, header, Json(body)).into_response();
        }
        Some(Fault::Refused(status, code)) => return error(status, code, "Refused"),
        _ if !is_valid(body) => return error(400, 50035, "Invalid Form Body"),
        _ => {}
    }
    let text = body["content"].as_str().unwrap_or_default().to_owned();
    let buttons = body["components"][0]["components"].as_array().cloned().unwrap_or_default();
    let is_repeat = |old: &&Message| body["enforce_nonce"] == true && old.nonce == body["nonce"];
    let id = if let Some(id) = id {
        let Some(message) = world.messages.iter_mut().find(|message| message.id == id) else {
            return error(404, 10008, "Unknown Message");
        };
        message.text = text;
        message.edits += 1;
        if body.get("components").is_some() {
            message.buttons = buttons;
        }
        id.to_owned()
    } else if let Some(first) = world.messages.iter().find(is_repeat) {
        first.id.clone()
    } else {
        world.messages_made += 1;
        let id = (1_400_000_000_000_000_000 + world.messages_made).to_string();
        let pinged = pinged(&text, &body["allowed_mentions"]);
        let nonce = body["nonce"].clone();
        world.messages.push(Message { id: id.clone(), text, buttons, pinged, edits: 0, nonce });
        id
    };
    match fault {
        Some(_) => (StatusCode::BAD_GATEWAY, "Bad Gateway").into_response(),
        None => ok(json!({ "id": id, "channel_id": CHANNEL })),
    }
}

/// Without `allowed_mentions`, every mention in the text alerts.
fn pinged(text: &str, allowed: &Value) -> Vec<String> {
    let lists = |key: &str, what: &str| {
        allowed.is_null() || allowed[key].as_array().is_some_and(|all| all.contains(&what.into()))
    };
    let role = text.contains(&format!("<@&{STAFF_ROLE}>"))
        && (lists("parse", "roles") || lists("roles", STAFF_ROLE));
    let everyone = text.contains("@everyone") && lists("parse", "everyone");
    [role.then_some(STAFF_ROLE), everyone.then_some("everyone")]
        .into_iter()
        .flatten()
        .map(str::to_owned)
        .collect()
}

fn is_valid(body: &Value) -> bool {
    let length = |value: &Value| value.as_str().map_or(0, |text| text.chars().count());
    let rows = body["components"].as_array().map_or(&[][..], Vec::as_slice);
    let mut ids = BTreeSet::new();
    let mut is_valid_row = |row: &Value| {
        let buttons = row["components"].as_array().map_or(&[][..], Vec::as_slice);
        (1..=5).contains(&buttons.len())
            && buttons.iter().all(|button| {
                (1..=100).contains(&length(&button["custom_id"]))
                    && (1..=80).contains(&length(&button["label"]))
                    && ids.insert(button["custom_id"].to_string())
            })
    };
    (1..=2000).contains(&length(&body["content"]))
        && length(&body["nonce"]) <= 25
        && rows.len() <= 5
        && rows.iter().all(&mut is_valid_row)
}

fn interaction<'a>(world: &'a mut World, token: &str) -> Option<&'a mut Interaction> {
    world.interactions.get_mut(token.strip_prefix(INTERACTION_TOKEN)?.parse::<usize>().ok()?)
}

fn call_back(interaction: &mut Interaction, body: &Value) -> Response {
    if interaction.first_answer.is_some() {
        interaction.refused_answers += 1;
        return error(400, 40060, "Interaction has already been acknowledged.");
    } else if interaction.is_void {
        interaction.refused_answers += 1;
        return error(404, 10062, "Unknown interaction");
    }
    interaction.first_answer = body["type"].as_u64();
    interaction.is_private = is_private(&body["data"]);
    if body["type"] == 4 {
        let answer = reply(interaction, &body["data"], false);
        if !answer.status().is_success() {
            return answer;
        }
    }
    StatusCode::NO_CONTENT.into_response()
}

/// A reply that the whole channel would see is marked, so that no test can take it for a private one.
fn reply(interaction: &mut Interaction, body: &Value, was_private: bool) -> Response {
    if !is_valid(body) {
        return error(400, 50035, "Invalid Form Body");
    }
    let text = body["content"].as_str().filter(|_| was_private || is_private(body));
    interaction.replies.push(text.unwrap_or("(a reply for all to see)").to_owned());
    ok(json!({ "id": "1" }))
}

fn is_private(body: &Value) -> bool {
    body["flags"].as_u64().is_some_and(|flags| flags & EPHEMERAL != 0)
}

fn ok(body: Value) -> Response {
    Json(body).into_response()
}

fn error(status: u16, code: u32, message: &str) -> Response {
    let body = Json(json!({ "message": message, "code": code }));
    (StatusCode::from_u16(status).unwrap(), body).into_response()
}
