//! The Gateway. It keeps one session, whose events are replayed on a resume.

use axum::Router;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade};
use axum::extract::{RawQuery, State};
use axum::response::Response;
use axum::routing::get;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{APPLICATION, Discord, Shared, TOKEN, World};

const DISPATCH: u64 = 0;
const HEARTBEAT: u64 = 1;
const IDENTIFY: u64 = 2;
const RESUME: u64 = 6;
const RECONNECT: u64 = 7;
const INVALID_SESSION: u64 = 9;
const HELLO: u64 = 10;
const HEARTBEAT_ACK: u64 = 11;
const AUTHENTICATION_FAILED: u16 = 4004;
const DISALLOWED_INTENTS: u16 = 4014;
pub(super) const DAILY_IDENTIFIES: u32 = 1000;

#[derive(Default)]
pub(super) struct Gateway {
    pub(super) identifies: u32,
    resumes: u32,
    /// All of the session's, in order. There is no session while it is empty.
    events: Vec<Value>,
    socket: Option<UnboundedSender<Message>>,
    /// Events are kept for a resume, and not sent.
    is_stalled: bool,
}

impl Gateway {
    pub(super) fn dispatch(&mut self, name: &str, data: Value) {
        let event = json!({ "op": DISPATCH, "t": name, "s": self.events.len() + 1, "d": data });
        if !self.is_stalled {
            self.send(text(&event));
        }
        self.events.push(event);
    }

    fn send(&self, message: Message) {
        if let Some(socket) = &self.socket {
            socket.send(message).ok();
        }
    }

    fn session_id(&self) -> String {
        format!("session-{}", self.identifies)
    }
}

impl Discord {
    /// The identifies and the resumes so far.
    pub fn connections(&self) -> (u32, u32) {
        let gateway = &self.world().gateway;
        (gateway.identifies, gateway.resumes)
    }

    /// As if other programs had used the token today.
    pub fn set_identifies(&self, count: u32) {
        self.world().gateway.identifies = count;
    }

    /// No event reaches the bot until it has resumed.
    pub fn stall(&self) {
        self.world().gateway.is_stalled = true;
    }

    pub fn ask_to_reconnect(&self) {
        self.world().gateway.send(text(&json!({ "op": RECONNECT, "d": null })));
    }

    pub fn close_with(&self, code: u16) {
        self.world().gateway.send(close(code));
    }

    pub fn end_session(&self) {
        let gateway = &mut self.world().gateway;
        gateway.events.clear();
        gateway.send(text(&json!({ "op": INVALID_SESSION, "d": false })));
    }
}

/// A resume is taken only at the address that READY gave.
pub(super) fn routes() -> Router<Shared> {
    let accept = |may_resume: bool| {
        get(move |State(world), RawQuery(query): RawQuery, upgrade: WebSocketUpgrade| async move {
            assert_eq!(query.as_deref(), Some("v=10&encoding=json"));
            let response: Response =
                upgrade.on_upgrade(move |socket| converse(socket, world, may_resume));
            response
        })
    };
    Router::new().route("/gateway/", accept(false)).route("/resume/", accept(true))
}

async fn converse(mut socket: WebSocket, world: Shared, may_resume: bool) {
    let (sender, mut outgoing) = unbounded_channel();
    sender.send(text(&json!({ "op": HELLO, "d": { "heartbeat_interval": 41_250 } }))).ok();
    loop {
        tokio::select! {
            Some(message) = outgoing.recv() => {
                let is_last = matches!(message, Message::Close(_));
                if socket.send(message).await.is_err() || is_last {
                    return;
                }
            }
            received = socket.recv() => match received {
                Some(Ok(Message::Text(frame))) => {
                    let frame = serde_json::from_str(&frame).unwrap_or_default();
                    answer(&mut world.lock().unwrap(), &frame, &sender, may_resume);
                }
                Some(Ok(Message::Close(Some(CloseFrame { code: 1000 | 1001, .. })))) => {
                    world.lock().unwrap().gateway.events.clear();
                }
                Some(Ok(_)) => {}
                _ => return,
            }
        }
    }
}

fn answer(world: &mut World, frame: &Value, socket: &UnboundedSender<Message>, may_resume: bool) {
    let gateway = &mut world.gateway;
    let data = &frame["d"];
    let reply = |message| drop(socket.send(message));
    let token = data["token"].as_str().unwrap_or_default().trim_start_matches("Bot ");
    let has_session = !gateway.events.is_empty() && data["session_id"] == gateway.session_id();
    match frame["op"].as_u64() {
        Some(HEARTBEAT) => reply(text(&json!({ "op": HEARTBEAT_ACK }))),
        Some(IDENTIFY | RESUME) if token != TOKEN => reply(close(AUTHENTICATION_FAILED)),
        Some(IDENTIFY) if data["intents"] != 0 => reply(close(DISALLOWED_INTENTS)),
        Some(IDENTIFY) => {
            gateway.identifies += 1;
            gateway.events.clear();
            gateway.socket = Some(socket.clone());
            gateway.is_stalled = false;
            let ready = json!({
                "v": 10,
                "session_id": gateway.session_id(),
                "resume_gateway_url": format!("ws://{}/resume", world.address),
                "application": { "id": APPLICATION, "flags": 0 },
                "guilds": [],
            });
            gateway.dispatch("READY", ready);
        }
        Some(RESUME) if may_resume && has_session => {
            gateway.resumes += 1;
            gateway.socket = Some(socket.clone());
            gateway.is_stalled = false;
            let seen = data["seq"].as_u64().unwrap_or_default() as usize;
            gateway.events.iter().skip(seen).map(text).for_each(reply);
            gateway.dispatch("RESUMED", json!({}));
        }
        Some(RESUME) => reply(text(&json!({ "op": INVALID_SESSION, "d": false }))),
        _ => reply(close(4001)),
    }
}

fn text(frame: &Value) -> Message {
    Message::Text(frame.to_string().into())
}

fn close(code: u16) -> Message {
    Message::Close(Some(CloseFrame { code, reason: "".into() }))
}
