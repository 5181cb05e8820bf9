//! A stand-in for a model's server. It refuses what the real ones are known to refuse.

mod replies;
mod rules;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use self::replies::Reply;
use crate::port::Port;

pub const KEY: &str = "k3y-0f-the-stand-in-model";
/// Under these names the server answers as OpenAI's own models do. Under any other, it answers as a
/// local server does.
pub const REASONING_MODEL: &str = "o4-mini";
pub const PLAIN_MODEL: &str = "gpt-4o";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Anthropic,
    OpenAi,
}

/// What goes wrong with one request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// This status, with an error that repeats the key. A redirect leads to this same server.
    Status(u16),
    /// A status, and its `x-should-retry`.
    ShouldRetry(u16, bool),
    /// The request is rate limited for this many seconds.
    RateLimited(u32),
    SpendLimit,
    /// The server answers as Ollama does for a model that cannot call tools.
    NoTools,
    Refuses,
    CutOff,
    Oversized,
    /// A stream ends halfway.
    BreaksOff,
    /// A stream has an error halfway, after HTTP 200.
    ErrorInStream,
    /// The request is accepted, and no answer comes.
    Hangs,
}

/// A model server that stops when dropped. Each reply counts as 100 tokens in and 20 out.
pub struct Model {
    api: Api,
    port: Port,
    script: Arc<Mutex<Script>>,
}

type Answerer = Arc<dyn Fn(&Value) -> String + Send + Sync>;

#[derive(Default)]
struct Script {
    requests: Vec<Value>,
    faults: VecDeque<Fault>,
    tool_calls: VecDeque<(String, Value)>,
    answerer: Option<Answerer>,
}

impl Model {
    pub fn start(api: Api) -> Self {
        let mut model = Self { api, port: Port::reserve(), script: Arc::default() };
        model.come_back();
        model
    }

    /// An `[llm]` table that leads here. More keys may follow it.
    pub fn config(&self) -> String {
        let address = self.port.address;
        let place = match self.api {
            Api::Anthropic => format!("base_url = 'http://{address}'"),
            Api::OpenAi => format!(
                "provider = 'openai-compatible'\nmodel = 'local'\nbase_url = 'http://{address}/v1'"
            ),
        };
        format!("\n[llm]\n{place}\napi_key = '{KEY}'\n")
    }

    /// Returns the body of each request, including refused ones.
    pub fn requests(&self) -> Vec<Value> {
        self.script.lock().unwrap().requests.clone()
    }

    /// Sets the reply's text for a request's body.
    pub fn answer_with(&self, answer: impl Fn(&Value) -> String + Send + Sync + 'static) {
        self.script.lock().unwrap().answerer = Some(Arc::new(answer));
    }

    /// One more request that offers tools is answered with this call.
    pub fn call_tool_next(&self, name: &str, input: Value) {
        self.script.lock().unwrap().tool_calls.push_back((name.to_owned(), input));
    }

    /// Each call makes one more request fail.
    pub fn fail_next(&self, fault: Fault) {
        self.script.lock().unwrap().faults.push_back(fault);
    }

    /// Connections are refused until it comes back, on the same port.
    pub fn go_down(&mut self) {
        self.port.close();
    }

    pub fn come_back(&mut self) {
        let router = Router::new()
            .route(route(self.api), post(receive))
            .with_state((self.api, self.script.clone()));
        self.port.serve(router);
    }
}

fn route(api: Api) -> &'static str {
    match api {
        Api::Anthropic => "/v1/messages",
        Api::OpenAi => "/v1/chat/completions",
    }
}

async fn receive(
    State((api, script)): State<(Api, Arc<Mutex<Script>>)>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let (fault, answerer) = {
        let mut script = script.lock().unwrap();
        script.requests.push(body.clone());
        (script.faults.pop_front(), script.answerer.clone())
    };
    let error = |status: u16, message: &str| error(api, status, message, Value::Null);
    if headers.get(header::AUTHORIZATION).is_none_or(|value| *value != format!("Bearer {KEY}")) {
        return error(401, "invalid API key");
    }
    if let Err(why) = rules::check(api, &headers, &body) {
        return error(400, why);
    }
    let with = |name: &'static str, value: String, response: Response| {
        ([(name, value)], response).into_response()
    };
    match fault {
        Some(Fault::Status(status)) => {
            with("location", route(api).into(), error(status, &format!("it failed for {KEY}")))
        }
        Some(Fault::ShouldRetry(status, should)) => {
            with("x-should-retry", should.to_string(), error(status, "it failed"))
        }
        Some(Fault::RateLimited(seconds)) => {
            with("retry-after", seconds.to_string(), error(429, "slow down"))
        }
        Some(Fault::SpendLimit) => {
            self::error(api, 429, "spent", json!({ "error_code": "enforced_spend_limit_reached" }))
        }
        Some(Fault::NoTools) => error(400, "local does not support tools"),
        Some(Fault::Hangs) => std::future::pending().await,
        _ => {
            let may_call = body["tools"].is_array() && body["tool_choice"]["type"] != "none";
            let call = may_call.then(|| script.lock().unwrap().tool_calls.pop_front()).flatten();
            let mut text = match call {
                Some(_) => String::new(),
                None => answerer.map_or("All is well.".to_owned(), |answer| answer(&body)),
            };
            if fault == Some(Fault::Oversized) {
                text += &" ".repeat(2 << 20);
            }
            Reply { api, text, call, fault }.respond(body["stream"] == true)
        }
    }
}

fn error(api: Api, status: u16, message: &str, details: Value) -> Response {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let body = match api {
        Api::Anthropic => {
            json!({ "type": "error", "error": { "type": kind, "message": message, "details": details } })
        }
        Api::OpenAi => json!({ "error": { "type": kind, "message": message, "code": status } }),
    };
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}
