//! An answer that is a line of JSON for each event.

use std::future::ready;
use std::marker::PhantomData;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt};
use schemars::JsonSchema;
use serde::Serialize;

use super::caller::Caller;
use super::redaction::Redacted;
use super::routes::{Operation, RoutePart};
use super::{Authenticator, Failure};

/// This is well within a client's read timeout. Writing also shows when the client has gone.
pub const HEARTBEAT: Duration = Duration::from_secs(3);
const MEDIA_TYPE: &str = "application/x-ndjson";

pub struct Streamed<T>(Body, PhantomData<T>);

impl<T: Serialize + Send + 'static> Streamed<T> {
    /// It is masked as the caller's other answers are, and ends if they lose a right.
    pub fn new(
        events: impl Stream<Item = T> + Send + 'static,
        gate: Authenticator,
        caller: Caller,
    ) -> Self {
        let redactor = gate.config().map(|config| config.redactor.clone()).unwrap_or_default();
        let redactor = caller.is_masked().then_some(redactor);
        let line = move |event: T| {
            let redactor = redactor.clone();
            async move {
                let Some(redactor) = redactor else {
                    return anyhow::Ok(serde_json::to_string(&event)? + "\n");
                };
                let json = serde_json::to_value(event)?;
                let masked = tokio::task::spawn_blocking(move || redactor.outgoing_json(json));
                Ok(masked.await?.to_string() + "\n")
            }
        };
        let lines = events.take_while(move |_| ready(gate.still_admits(&caller))).then(line);
        Self(Body::from_stream(lines), PhantomData)
    }
}

impl<T> IntoResponse for Streamed<T> {
    fn into_response(self) -> Response {
        // `x-accel-buffering` keeps nginx from holding events back.
        ([("content-type", MEDIA_TYPE), ("x-accel-buffering", "no")], Extension(Redacted), self.0)
            .into_response()
    }
}

impl<T: JsonSchema> RoutePart for Result<Streamed<T>, Failure> {
    fn describe(operation: &mut Operation) {
        operation.reply_with::<T>(MEDIA_TYPE, "A line of JSON for each event");
    }
}
