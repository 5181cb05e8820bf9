//! Stand-ins for the services that take notices. They refuse what the real ones are known to
//! refuse, and each can be told to fail in its own words.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::port::Port;

/// OpenClaw's `hooks.token`.
pub const TOKEN: &str = "stand-in-hooks-token";
/// The secret part of every other service's URL.
pub const KEY: &str = "k3y-0f-the-stand-in-webhook";
/// The one post of a Discord forum.
pub const THREAD: &str = "1300000000000000001";
pub const BOT_TOKEN: &str = "110201543:stand-in-token-0f-the-bot";
/// The one Telegram group that the bot is in.
pub const CHAT: &str = "-1001234567890";
/// That group's id from before it became a supergroup.
pub const FORMER_CHAT: &str = "-4001";
pub const ROUTING_KEY: &str = "0123456789abcdef0123456789abcdef";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    OpenClaw,
    WeCom,
    Discord,
    Slack,
    Plain,
    Telegram,
    PagerDuty,
}

/// What goes wrong with one request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The request is rate limited for this many seconds. WeCom says so inside HTTP 200, and names
    /// no time.
    RateLimited(u32),
    /// This status, with a page that repeats the path. A redirect leads to this same server.
    Status(u16),
    /// Status 200 with this text, and yet the request is dropped.
    Dropped(&'static str),
    /// The request is accepted, and no answer comes.
    Hangs,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The path, including the query string.
    pub route: String,
    pub token: Option<String>,
    pub idempotency_key: Option<String>,
    pub user_agent: String,
    /// The session in which OpenClaw runs it, unless that is a fresh one.
    pub session: Option<String>,
    pub body: Value,
    /// What a reader would see; for the plain webhook, the whole JSON.
    pub text: String,
    pub taken: bool,
}

/// The server stops when this is dropped.
pub struct Webhook {
    service: Service,
    port: Port,
    inbox: Arc<Mutex<Inbox>>,
}

#[derive(Default)]
struct Inbox {
    requests: Vec<Request>,
    faults: VecDeque<Fault>,
    settings: Settings,
}

/// How the service itself is set up.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Discord's webhook belongs to a forum.
    pub is_forum: bool,
    /// OpenClaw's `hooks.allowRequestSessionKey`.
    pub allows_session_keys: bool,
    /// Its `hooks.allowedSessionKeyPrefixes` is not empty.
    pub has_session_prefixes: bool,
}

impl Webhook {
    pub fn start(service: Service) -> Self {
        let mut webhook = Self { service, port: Port::reserve(), inbox: Arc::default() };
        webhook.come_back();
        webhook
    }

    pub fn url(&self) -> String {
        let route = match self.service {
            Service::OpenClaw | Service::Telegram => String::new(),
            other => route(other),
        };
        format!("http://{}{route}", self.port.address)
    }

    /// A `[[notify]]` table that leads here. More keys may follow it.
    pub fn config(&self) -> String {
        let (kind, token) = match self.service {
            Service::OpenClaw => ("openclaw".to_owned(), format!("token = '{TOKEN}'\n")),
            Service::Plain => ("webhook".to_owned(), String::new()),
            Service::Telegram => {
                ("telegram".to_owned(), format!("token = '{BOT_TOKEN}'\nto = '{CHAT}'\n"))
            }
            Service::PagerDuty => ("pagerduty".to_owned(), format!("token = '{ROUTING_KEY}'\n")),
            other => (format!("{other:?}").to_lowercase(), String::new()),
        };
        format!("\n[[notify]]\nkind = '{kind}'\nurl = '{}'\n{token}", self.url())
    }

    /// Connections are refused until it comes back, on the same port.
    pub fn go_down(&mut self) {
        self.port.close();
    }

    pub fn come_back(&mut self) {
        let router = Router::new().fallback(receive).with_state((self.service, self.inbox.clone()));
        self.port.serve(router);
    }

    pub fn set(&self, settings: Settings) {
        self.inbox.lock().unwrap().settings = settings;
    }

    /// Each call makes one more request fail.
    pub fn fail_next(&self, fault: Fault) {
        self.inbox.lock().unwrap().faults.push_back(fault);
    }

    /// Returns every request, including refused ones.
    pub fn requests(&self) -> Vec<Request> {
        self.inbox.lock().unwrap().requests.clone()
    }

    pub fn taken(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.taken).collect()
    }

    pub fn texts(&self) -> Vec<String> {
        self.taken().into_iter().map(|request| request.text).collect()
    }

    /// The summaries of the alerts that PagerDuty has open. A trigger with a known key opens none.
    pub fn open_alerts(&self) -> Vec<String> {
        let mut open: Vec<Request> = Vec::new();
        for event in self.taken() {
            let is_same = |alert: &Request| alert.body["dedup_key"] == event.body["dedup_key"];
            if event.body["event_action"] == "resolve" {
                open.retain(|alert| !is_same(alert));
            } else if !open.iter().any(is_same) {
                open.push(event);
            }
        }
        open.into_iter().map(|alert| alert.text).collect()
    }
}

fn route(service: Service) -> String {
    match service {
        Service::OpenClaw => "/hooks/agent".to_owned(),
        Service::WeCom => format!("/cgi-bin/webhook/send?key={KEY}"),
        Service::Discord => format!("/api/webhooks/1/{KEY}"),
        Service::Slack => format!("/services/T1/B1/{KEY}"),
        Service::Plain => format!("/hook/{KEY}"),
        Service::Telegram => format!("/bot{BOT_TOKEN}/sendMessage"),
        Service::PagerDuty => "/v2/enqueue".to_owned(),
    }
}

async fn receive(
    State((service, inbox)): State<(Service, Arc<Mutex<Inbox>>)>,
    uri: Uri,
    headers: HeaderMap,
    bytes: Bytes,
) -> Response {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.to_owned());
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let text = match service {
        Service::OpenClaw => body["message"].as_str(),
        Service::WeCom => body["text"]["content"].as_str(),
        Service::Discord => body["content"].as_str(),
        Service::Slack | Service::Telegram => body["text"].as_str(),
        Service::PagerDuty => body["payload"]["summary"].as_str(),
        Service::Plain => str::from_utf8(&bytes).ok(),
    };
    let request = Request {
        route: uri.to_string(),
        token: header("authorization")
            .and_then(|value| Some(value.strip_prefix("Bearer ")?.to_owned())),
        idempotency_key: header("idempotency-key"),
        user_agent: header("user-agent").unwrap_or_default(),
        session: (body["sessionKey"].as_str().map(str::to_owned))
            .filter(|_| body["sessionMode"] == "persistent"),
        text: text.unwrap_or_default().to_owned(),
        body,
        taken: false,
    };
    let response = {
        let mut inbox = inbox.lock().unwrap();
        let fault = inbox.faults.pop_front();
        let refusal = match fault {
            Some(Fault::RateLimited(seconds)) => Some(rate_limited(service, seconds)),
            Some(Fault::Status(status)) => {
                let page = answer(status, format!("Cannot POST {uri}"));
                Some(([(header::LOCATION, "/elsewhere")], page).into_response())
            }
            Some(Fault::Dropped(text)) => Some(answer(200, text)),
            _ => refusal(service, inbox.settings, &request),
        };
        inbox.requests.push(Request { taken: refusal.is_none(), ..request });
        refusal.or_else(|| (fault != Some(Fault::Hangs)).then(|| success(service)))
    };
    match response {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

fn refusal(service: Service, settings: Settings, request: &Request) -> Option<Response> {
    let Request { body, text, token, .. } = request;
    let (path, query) = match service {
        Service::Discord => request.route.split_once('?').unwrap_or((&request.route, "")),
        _ => (request.route.as_str(), ""),
    };
    let is_known = path == route(service);
    let thread = query.split('&').find_map(|pair| pair.strip_prefix("thread_id="));
    let is_bot = request.user_agent.strip_prefix("DiscordBot (");
    let is_bot = is_bot.is_some_and(|rest| rest.contains(", ") && rest.contains(')'));
    let is_persistent = body["sessionMode"] == "persistent";
    let discord = |status, code: u32, message: &str| {
        answer(status, json!({ "message": message, "code": code }))
    };
    let is_bad_openclaw = text.is_empty()
        || body["channel"].is_null() != body["to"].is_null()
        || body["channel"] == "last";
    let openclaw = |status, error: &str| answer(status, json!({ "ok": false, "error": error }));
    Some(match service {
        Service::WeCom if !is_known => wecom(93000, "invalid webhook url"),
        Service::WeCom if !(1..=2048).contains(&text.len()) => wecom(40058, "invalid content"),
        Service::Discord if !is_bot => discord(403, 40333, "internal network error"),
        Service::Discord if !is_known => discord(404, 10015, "Unknown Webhook"),
        Service::Discord if thread.is_some_and(|id| id != THREAD) => {
            discord(400, 10003, "Unknown Channel")
        }
        Service::Discord if settings.is_forum && thread.is_none() => discord(
            400,
            220_001,
            "Webhooks posted to forum channels must have a thread_name or thread_id",
        ),
        Service::Discord if !(1..=2000).contains(&text.chars().count()) => {
            answer(400, json!({ "message": "Invalid Form Body" }))
        }
        Service::Slack if !is_known => answer(404, "channel_not_found"),
        Service::Slack if text.is_empty() => answer(400, "invalid_payload"),
        Service::Telegram if !is_known => telegram(401, "Unauthorized", None),
        _ if !is_known => answer(404, "Not Found"),
        Service::Telegram => return telegram_refusal(request),
        Service::PagerDuty => return pagerduty_refusal(request),
        Service::OpenClaw if token.as_deref() != Some(TOKEN) => answer(401, "Unauthorized"),
        Service::OpenClaw if body.to_string().len() > 256 << 10 => {
            openclaw(413, "payload too large")
        }
        Service::OpenClaw if is_bad_openclaw => openclaw(400, "invalid request"),
        Service::OpenClaw if is_persistent && body["sessionKey"].is_null() => {
            openclaw(400, "sessionKey is required when sessionMode is persistent")
        }
        Service::OpenClaw if !body["sessionKey"].is_null() && !settings.allows_session_keys => {
            openclaw(400, "sessionKey is disabled")
        }
        Service::OpenClaw if is_persistent && !settings.has_session_prefixes => openclaw(
            400,
            "hooks.allowedSessionKeyPrefixes is required when direct hook sessionMode is persistent",
        ),
        _ => return None,
    })
}

fn telegram_refusal(Request { body, text, .. }: &Request) -> Option<Response> {
    let units = text.encode_utf16().count() as u64;
    let overruns = |entity: &Value| match (entity["offset"].as_u64(), entity["length"].as_u64()) {
        (Some(offset), Some(length)) => offset + length > units,
        _ => true,
    };
    let mut parameters = None;
    let why = if body["chat_id"] == FORMER_CHAT {
        parameters = Some(json!({ "migrate_to_chat_id": CHAT.parse::<i64>().unwrap() }));
        "group chat was upgraded to a supergroup chat"
    } else if body["chat_id"] != CHAT {
        "chat not found"
    } else if !body["message_thread_id"].is_null() {
        "message thread not found"
    } else if text.trim().is_empty() {
        "message text is empty"
    } else if text.chars().count() > 4096 {
        "message is too long"
    } else if body["entities"].as_array().into_iter().flatten().any(overruns) {
        "entity ends after the end of the text"
    } else {
        return None;
    };
    Some(telegram(400, &format!("Bad Request: {why}"), parameters))
}

fn pagerduty_refusal(Request { body, text, .. }: &Request) -> Option<Response> {
    let length = |value: &Value| value.as_str().map_or(0, |text| text.chars().count());
    let payload = &body["payload"];
    let severities = ["critical", "error", "warning", "info"];
    let is_whole = match body["event_action"].as_str() {
        Some("trigger") => {
            (1..=1024).contains(&text.chars().count())
                && length(&payload["source"]) > 0
                && severities.iter().any(|severity| payload["severity"] == *severity)
        }
        Some("acknowledge" | "resolve") => length(&body["dedup_key"]) > 0,
        _ => false,
    };
    let error = if length(&body["routing_key"]) != 32 {
        "Length of 'routing_key' is incorrect (should be 32 characters)"
    } else if body["routing_key"] != ROUTING_KEY {
        return Some(answer(400, "Invalid routing key"));
    } else if !is_whole || length(&body["dedup_key"]) > 255 {
        "A field is missing or too long"
    } else {
        return None;
    };
    let message = "Event object is invalid";
    Some(answer(400, json!({ "status": "invalid event", "message": message, "errors": [error] })))
}

fn success(service: Service) -> Response {
    match service {
        Service::OpenClaw => answer(200, json!({ "ok": true, "runId": "1" })),
        Service::WeCom => wecom(0, "ok"),
        Service::Discord => answer(200, json!({ "id": "1" })),
        Service::Slack => answer(200, "ok"),
        Service::Plain => answer(204, ""),
        Service::Telegram => answer(200, json!({ "ok": true, "result": { "message_id": 1 } })),
        Service::PagerDuty => {
            answer(202, json!({ "status": "success", "message": "Event processed" }))
        }
    }
}

fn rate_limited(service: Service, seconds: u32) -> Response {
    match service {
        Service::WeCom => wecom(45009, "api freq out of limit"),
        Service::Discord => answer(429, json!({ "retry_after": f64::from(seconds) })),
        Service::Telegram => {
            let why = format!("Too Many Requests: retry after {seconds}");
            telegram(429, &why, Some(json!({ "retry_after": seconds })))
        }
        Service::PagerDuty => answer(429, ""),
        _ => ([(header::RETRY_AFTER, seconds.to_string())], answer(429, "")).into_response(),
    }
}

fn telegram(status: u16, description: &str, parameters: Option<Value>) -> Response {
    let mut body = json!({ "ok": false, "error_code": status, "description": description });
    if let Some(parameters) = parameters {
        body["parameters"] = parameters;
    }
    answer(status, body)
}

fn wecom(code: u32, message: &str) -> Response {
    answer(200, json!({ "errcode": code, "errmsg": message }))
}

fn answer(status: u16, body: impl ToString) -> Response {
    (StatusCode::from_u16(status).unwrap(), body.to_string()).into_response()
}
