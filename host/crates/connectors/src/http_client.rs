//! What Picket's outgoing HTTP has in common.

use std::error::Error;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use reqwest::{Client, ClientBuilder, Url};

pub const USER_AGENT: &str = concat!("picket/", env!("CARGO_PKG_VERSION"));

/// It sends each request once, to that address alone. A proxy or a redirect would take passwords,
/// keys and logs elsewhere.
pub fn direct(url: &Url, connect_within: Duration) -> ClientBuilder {
    let builder = Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(connect_within)
        .user_agent(USER_AGENT);
    // Plain HTTP has to work on a machine with no certificates.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// It never has the address, which may hold a token.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

type AnyError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("the answer is too long")]
    TooLong,
    #[error(transparent)]
    Broken(reqwest::Error),
}

impl From<AnyError> for BodyError {
    fn from(error: AnyError) -> Self {
        match error.downcast::<Self>() {
            Ok(error) => *error,
            Err(error) => error.downcast().map_or(Self::TooLong, |error| Self::Broken(*error)),
        }
    }
}

/// It fails as soon as the body passes `limit` bytes.
pub async fn read_body(response: reqwest::Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    Ok(Limited::new(reqwest::Body::from(response), limit).collect().await?.to_bytes().into())
}
