//! What an agent reads goes on to a model, so it is redacted like a notice. So is what a
//! viewer reads.

use axum::Extension;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use picket_core::redact::Level;

use super::caller::{Bearer, Caller};
use super::{Authenticator, Failure};

const MAX_ANSWER_BYTES: usize = 64 << 20;

/// Marks an answer whose handler has done this itself, as its syntax must stay whole.
#[derive(Clone)]
pub struct Redacted;

pub async fn for_viewers(
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Response {
    let response = next.run(request).await;
    // These get only their own new session, which would be masked.
    let is_signing_in = matches!(caller.bearer, Bearer::Password(_) | Bearer::Invitation(_));
    if !caller.is_masked() || is_signing_in || response.extensions().get::<Redacted>().is_some() {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    parts.headers.remove(header::CONTENT_LENGTH);
    let redactor = gate.config().map(|config| config.redactor.clone()).unwrap_or_default();
    let redacted = async {
        let bytes = to_bytes(body, MAX_ANSWER_BYTES).await.ok()?;
        let redact = move || match serde_json::from_slice(&bytes) {
            Ok(json) => redactor.outgoing_json(json).to_string(),
            Err(_) => redactor.redact(&String::from_utf8_lossy(&bytes), Level::Outgoing),
        };
        tokio::task::spawn_blocking(redact).await.ok()
    };
    match redacted.await {
        Some(body) => Response::from_parts(parts, body.into()),
        None => {
            let why = "the answer is too long to redact; ask for less with `limit`";
            Failure(StatusCode::INTERNAL_SERVER_ERROR, why.into()).into_response()
        }
    }
}
