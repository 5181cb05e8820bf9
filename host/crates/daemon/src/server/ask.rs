//! Streams the model's answer, as a line of JSON for each event.

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use picket_api::wire::{AskEvent, AskRequest};
use tokio::sync::mpsc;

use super::caller::Caller;
use super::streamed::{HEARTBEAT, Streamed};
use super::{Api, Authenticator, Failure};
use crate::model::{Answered, Gateway, Inquiry, Progress};

const QUESTION_BYTES: usize = 16 << 10;
const BUFFERED_EVENTS: usize = 64;

pub async fn ask(
    State(api): State<Api>,
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
    body: Result<Json<AskRequest>, JsonRejection>,
) -> Result<Streamed<AskEvent>, Failure> {
    let Json(AskRequest { question, conversation, resume }) = body?;
    if question.trim().is_empty() || question.len() > QUESTION_BYTES {
        let why = format!("a question needs some text, and at most {} KiB", QUESTION_BYTES >> 10);
        return Err(Failure(StatusCode::UNPROCESSABLE_ENTITY, why));
    }
    let config = api.config();
    let llm = Gateway::settings(&config)
        .map_err(|error| Failure(StatusCode::CONFLICT, error.to_string()))?;
    let model = llm.model.clone();
    let inquiry = Inquiry { question, conversation: chosen(&api, conversation, resume).await? };

    let start = AskEvent::Start { model: model.clone() };
    let (listener, progress) = mpsc::channel(BUFFERED_EVENTS);
    let work = tokio::spawn(async move {
        tokio::select! {
            biased;
            () = listener.closed() => Err(anyhow::anyhow!("the client went away")),
            answered = api.model.ask(&config, inquiry, &api, &listener) => answered,
        }
    });
    let middle = stream::unfold(progress, async |mut progress| {
        let event = match tokio::time::timeout(HEARTBEAT, progress.recv()).await {
            Ok(None) => return None,
            Ok(Some(Progress::Text(text))) => AskEvent::Text { text },
            Ok(Some(Progress::Reading(call))) => {
                AskEvent::Tool { name: call.name, input: call.input }
            }
            Err(_) => AskEvent::Waiting,
        };
        Some((event, progress))
    });
    let end = async move {
        match work.await.map_err(anyhow::Error::from).flatten() {
            Ok(Answered { text, conversation, calls }) => {
                AskEvent::Answer { answer: text, model, conversation, calls }
            }
            Err(error) => AskEvent::Error { error: format!("{error:#}") },
        }
    };
    Ok(Streamed::new(stream::iter([start]).chain(middle).chain(stream::once(end)), gate, caller))
}

async fn chosen(api: &Api, named: Option<i64>, resume: bool) -> Result<Option<i64>, Failure> {
    let found = match named {
        Some(id) => api.read(move |store| Ok(store.exchanges(id)?.first().map(|_| id))).await?,
        None if resume => api.read(|store| store.latest_conversation()).await?,
        None => return Ok(None),
    };
    let why = "there is no such conversation to go on with; start a new one";
    found.map(Some).ok_or(Failure(StatusCode::NOT_FOUND, why.into()))
}
