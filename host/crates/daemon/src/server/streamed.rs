//! An answer that is a line of JSON for each event.

use std::marker::PhantomData;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt};
use schemars::JsonSchema;
use serde::Serialize;

use super::Failure;
use super::routes::{Operation, RoutePart};

/// This is well within a client's read timeout. Writing also shows when the client has gone.
pub const HEARTBEAT: Duration = Duration::from_secs(3);
const MEDIA_TYPE: &str = "application/x-ndjson";

pub struct Streamed<T>(Body, PhantomData<T>);

impl<T: Serialize> Streamed<T> {
    pub fn new(events: impl Stream<Item = T> + Send + 'static) -> Self {
        let lines = events.map(|event| serde_json::to_string(&event).map(|line| line + "\n"));
        Self(Body::from_stream(lines), PhantomData)
    }
}

impl<T> IntoResponse for Streamed<T> {
    fn into_response(self) -> Response {
        // `x-accel-buffering` keeps nginx from holding events back.
        ([("content-type", MEDIA_TYPE), ("x-accel-buffering", "no")], self.0).into_response()
    }
}

impl<T: JsonSchema> RoutePart for Result<Streamed<T>, Failure> {
    fn describe(operation: &mut Operation) {
        operation.reply_with::<T>(MEDIA_TYPE, "A line of JSON for each event");
    }
}
