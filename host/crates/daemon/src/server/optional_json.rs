//! A body that may be left out.

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequest, Request};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::Failure;
use super::routes::{Operation, RoutePart};

/// It goes by the body and not by its media type, so that nothing that was sent is ignored.
pub struct OptionalJson<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Default> FromRequest<S> for OptionalJson<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let refusal = |why: JsonRejection| Failure::from(why).into_response();
        let body = Bytes::from_request(request, state).await.map_err(|why| refusal(why.into()))?;
        Ok(Self(if body.is_empty() {
            T::default()
        } else {
            Json::from_bytes(&body).map_err(refusal)?.0
        }))
    }
}

impl<T: JsonSchema> RoutePart for OptionalJson<T> {
    fn describe(operation: &mut Operation) {
        <Result<Json<T>, JsonRejection>>::describe(operation);
        operation.json["requestBody"]["required"] = false.into();
    }
}
