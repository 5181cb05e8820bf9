//! Posts a request, with the documented retries, and reads the reply within bounds.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::StreamExt;
use http_body_util::{BodyExt, Limited};
use picket_config::{Llm, Provider};
use picket_connectors::http_client;
use picket_connectors::http_client::{BodyError, root_cause};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Response};
use serde_json::Value;
use sse_stream::SseStream;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep, timeout_at};

use super::chat::{Assembly, Progress};
use super::request::Request;
use super::{anthropic, openai};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
const RETRIES: usize = 2;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const REPLY_BYTES: usize = 1 << 20;
/// A stream wraps each token in a few hundred bytes.
const STREAM_BYTES: usize = 8 << 20;

pub struct Trouble {
    pub reach: Reach,
    /// It may quote the server, and so is not yet fit to show.
    pub message: String,
    pub hint: &'static str,
    retry: Retry,
}

/// How far a request got, which decides what it costs.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Reach {
    NotSent,
    TurnedAway,
    Unknown,
}

enum Retry {
    No,
    Soon,
    After(Duration),
}

/// Gives the reply's JSON. Text goes to `listener` as it comes, if the server streams.
pub async fn post(
    llm: &Llm,
    request: &Request,
    listener: Option<&Sender<Progress>>,
) -> Result<Value, Trouble> {
    let deadline = Instant::now() + llm.timeout;
    let exchange = async {
        let response = accepted(llm, request, deadline).await?;
        let kind = header(&response, CONTENT_TYPE.as_str()).unwrap_or_default();
        if kind.starts_with("text/event-stream") {
            return read_stream(llm.provider, response, listener).await;
        }
        serde_json::from_slice(&read_body(response).await?).map_err(|_| not_understood())
    };
    timeout_at(deadline, exchange).await.unwrap_or_else(|_| {
        let message =
            format!("the model did not finish within {}", humantime::format_duration(llm.timeout));
        Err(Trouble::new(
            Reach::Unknown,
            message,
            "raise `timeout` in [llm], or use a smaller model",
        ))
    })
}

pub fn not_understood() -> Trouble {
    Trouble::new(
        Reach::Unknown,
        "the server's reply is not of this API",
        "check `provider` and `base_url` in [llm]",
    )
}

impl Trouble {
    fn new(reach: Reach, message: impl Into<String>, hint: &'static str) -> Self {
        Self { reach, message: message.into(), hint, retry: Retry::No }
    }

    fn broken(error: reqwest::Error) -> Self {
        let (reach, what) = if error.is_connect() {
            (Reach::NotSent, "cannot connect to the model")
        } else {
            (Reach::Unknown, "the connection to the model broke")
        };
        let message = format!("{what}: {}", root_cause(error));
        Self {
            retry: Retry::Soon,
            ..Self::new(reach, message, "check that it runs, and `base_url` in [llm]")
        }
    }

    fn too_long() -> Self {
        Self::new(
            Reach::Unknown,
            "the model's reply is too long to read",
            "lower `max_tokens` in [llm]",
        )
    }
}

async fn accepted(llm: &Llm, request: &Request, deadline: Instant) -> Result<Response, Trouble> {
    let client = client(llm)?;
    let backoff = ExponentialBuilder::new().with_min_delay(FIRST_WAIT).with_max_times(RETRIES);
    let mut waits = backoff.with_jitter().build();
    let mut reach = Reach::NotSent;
    loop {
        let mut post = client.post(llm.endpoint.clone()).header(CONTENT_TYPE, "application/json");
        if let Some(key) = &llm.api_key {
            post = post.bearer_auth(key.reveal());
        }
        if llm.provider == Provider::Anthropic {
            post = post.header("anthropic-version", anthropic::VERSION);
        }
        let trouble = match post.body(request.body().to_owned()).send().await {
            Ok(response) if response.status().is_success() => return Ok(response),
            Ok(response) => turned_away(response).await,
            Err(error) => Trouble::broken(error),
        };
        if trouble.reach > reach {
            reach = trouble.reach;
        }
        let wait = waits.next().and_then(|soon| match trouble.retry {
            Retry::No => None,
            Retry::Soon => Some(soon),
            Retry::After(wait) => Some(wait),
        });
        match wait.filter(|&wait| wait <= LONGEST_WAIT && Instant::now() + wait < deadline) {
            Some(wait) => sleep(wait).await,
            None => return Err(Trouble { reach, ..trouble }),
        }
    }
}

fn client(llm: &Llm) -> Result<Client, Trouble> {
    http_client::direct(&llm.endpoint, CONNECT_WITHIN).build().map_err(|error| {
        let message = format!("cannot set up HTTPS: {}", root_cause(error));
        Trouble::new(Reach::NotSent, message, "install the system's CA certificates")
    })
}

async fn turned_away(response: Response) -> Trouble {
    let status = response.status().as_u16();
    let should_retry = header(&response, "x-should-retry").and_then(|value| value.parse().ok());
    let seconds = header(&response, "retry-after").and_then(|value| value.parse().ok());
    let wait = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let body = read_body(response).await.unwrap_or_default();
    let json: Value = serde_json::from_slice(&body).unwrap_or_default();
    let is_spent = json["error"]["details"]["error_code"] == "enforced_spend_limit_reached";
    let may_pass = matches!(status, 408 | 409 | 429 | 500..) && !is_spent;
    let hint = match status {
        _ if is_spent => "raise the spend limit of the provider's account",
        _ if may_pass => "try again later",
        _ if json["error"]["type"] == "exceed_context_size_error" => {
            "give the server a larger context"
        }
        300..=399 => "Picket follows no redirect; correct `base_url` in [llm]",
        401 | 403 => "check `api_key` in [llm]",
        402 => "check the billing of the provider's account",
        404 => "check `model` and `base_url` in [llm]",
        _ => "check `model`, `max_tokens` and `effort` in [llm]",
    };
    let retry = if should_retry.unwrap_or(may_pass) {
        wait.map_or(Retry::Soon, Retry::After)
    } else {
        Retry::No
    };
    let message = format!("the model's server answered {status}: {}", error_text(&json));
    Trouble { retry, ..Trouble::new(Reach::TurnedAway, message, hint) }
}

impl From<BodyError> for Trouble {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLong => Self::too_long(),
            BodyError::Broken(error) => Self::broken(error),
        }
    }
}

async fn read_body(response: Response) -> Result<Vec<u8>, Trouble> {
    Ok(http_client::read_body(response, REPLY_BYTES).await?)
}

async fn read_stream(
    provider: Provider,
    response: Response,
    listener: Option<&Sender<Progress>>,
) -> Result<Value, Trouble> {
    let mut assembly: Box<dyn Assembly> = match provider {
        Provider::Anthropic => Box::<anthropic::Stream>::default(),
        Provider::OpenAi => Box::<openai::Stream>::default(),
    };
    let broke_off = |why: &str| {
        Trouble::new(Reach::Unknown, format!("the model's reply broke off: {why}"), "try again")
    };
    let body = Limited::new(reqwest::Body::from(response), STREAM_BYTES);
    let mut events = SseStream::new(body.map_err(BodyError::from).boxed());
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| match error {
            sse_stream::Error::Body(error) => BodyError::from(error).into(),
            _ => not_understood(),
        })?;
        // Both providers repeat an event's name in its data, so only the data is read.
        let Some(data) = event.data.filter(|data| data != "[DONE]" && !data.is_empty()) else {
            continue;
        };
        let event: Value = serde_json::from_str(&data).map_err(|_| not_understood())?;
        if !event["error"].is_null() {
            return Err(broke_off(error_text(&event)));
        }
        if let Some((text, listener)) = assembly.take(&event).zip(listener) {
            // A failed send is ignored, because a listener that goes away drops this whole call.
            let _ = listener.send(Progress::Text(text)).await;
        }
    }
    assembly.finish().ok_or_else(|| broke_off("the stream ended early"))
}

fn error_text(json: &Value) -> &str {
    json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or("no reason was given")
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
