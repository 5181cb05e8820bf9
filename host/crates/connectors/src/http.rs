//! HTTP for connectors: each request goes out once, to the configured address alone.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Client, Method, StatusCode, Url};
use serde_json::Value;

use super::Failure;
use super::http_client::{BodyError, read_body};
use crate::http_client;
use crate::http_client::root_cause;

pub struct Http {
    /// Who answers, for messages.
    peer: &'static str,
    base: Url,
    tunnel: Option<PathBuf>,
    limits: Limits,
    /// Built on first use, since HTTPS reads the system's certificates.
    client: OnceLock<Client>,
}

pub struct Limits {
    /// Keep it below every request's deadline: only this one proves that nothing was sent.
    pub connect: Duration,
    pub body_bytes: usize,
}

pub struct Request<'a> {
    pub method: Method,
    /// Relative to the base, with any query.
    pub route: &'a str,
    pub headers: HeaderMap,
    pub json: Option<&'a Value>,
    /// For the whole exchange, body included.
    pub deadline: Duration,
}

pub struct HttpResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl<'a> Request<'a> {
    pub fn get(route: &'a str, deadline: Duration) -> Self {
        Self { method: Method::GET, route, headers: HeaderMap::new(), json: None, deadline }
    }
}

/// A value that `Debug` hides.
pub fn secret_header(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

impl Http {
    pub fn new(peer: &'static str, base: Url, tunnel: Option<PathBuf>, limits: Limits) -> Self {
        Self { peer, base, tunnel, limits, client: OnceLock::new() }
    }

    /// Any status is an answer. What it means is for the caller to say.
    pub async fn send(&self, request: Request<'_>) -> Result<HttpResponse, Failure> {
        let deadline = request.deadline;
        let response = self.begin(request).await?;
        let status = response.status();
        let headers = response.headers().clone();
        match read_body(response, self.limits.body_bytes).await {
            Ok(body) => Ok(HttpResponse { status, headers, body }),
            Err(BodyError::Broken(error)) => Err(self.failure(error, deadline)),
            Err(BodyError::TooLong) => {
                let limit = self.limits.body_bytes >> 10;
                Err(Failure::unknown(format!("{} answered with over {limit} KiB", self.peer))
                    .hint("check that the address does not lead to another program"))
            }
        }
    }

    /// Like [`Self::send`], but a long body is no failure: reading stops once it is past the limit.
    pub(crate) async fn peek(&self, request: Request<'_>) -> Result<HttpResponse, Failure> {
        let deadline = request.deadline;
        let mut response = self.begin(request).await?;
        let mut body = Vec::new();
        while body.len() <= self.limits.body_bytes
            && let Some(chunk) =
                response.chunk().await.map_err(|error| self.failure(error, deadline))?
        {
            body.extend(chunk);
        }
        Ok(HttpResponse { status: response.status(), headers: response.headers().clone(), body })
    }

    async fn begin(&self, request: Request<'_>) -> Result<reqwest::Response, Failure> {
        let Request { method, route, headers, json, deadline } = request;
        let url = self.base.join(route).map_err(|error| {
            Failure::not_sent(format!("the address of {} is not usable: {error}", self.peer))
        })?;
        let mut builder = self.client()?.request(method, url).headers(headers).timeout(deadline);
        if let Some(json) = json {
            builder = builder.json(json);
        }
        builder.send().await.map_err(|error| self.failure(error, deadline))
    }

    fn client(&self) -> Result<&Client, Failure> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        // A kept connection that went stale would fail after the write, with an unknown outcome.
        let mut builder =
            http_client::direct(&self.base, self.limits.connect).pool_max_idle_per_host(0);
        if let Some(tunnel) = &self.tunnel {
            builder = builder.unix_socket(tunnel.clone());
        }
        let client = builder.build().map_err(|error| {
            Failure::not_sent(format!("cannot set up HTTPS: {}", root_cause(error)))
                .hint("install the system's CA certificates")
        })?;
        Ok(self.client.get_or_init(|| client))
    }

    fn failure(&self, error: reqwest::Error, deadline: Duration) -> Failure {
        let peer = self.peer;
        let failure = if error.is_connect() || error.is_builder() {
            Failure::not_sent(format!("cannot connect to {peer}: {}", root_cause(error)))
        } else if error.is_timeout() {
            let deadline = humantime::format_duration(deadline);
            Failure::unknown(format!("{peer} did not answer within {deadline}"))
        } else {
            Failure::unknown(format!("the connection to {peer} broke: {}", root_cause(error)))
        };
        let failure_is_plain_http = failure.message.contains("InvalidContentType");
        failure.hint(match self.tunnel {
            _ if failure_is_plain_http => "it does not speak TLS there; try http:// in its address",
            Some(_) => "check that it runs, and that the SSH host can reach it at that address",
            None => "check that it runs, its address, and any firewall on the way",
        })
    }
}

#[cfg(test)]
pub mod tests {
    use axum::Router;
    use axum::response::Redirect;
    use axum::routing::get;
    use tokio::net::UnixListener;

    use super::*;
    use crate::Reach;

    async fn fetch(tunnel: PathBuf, route: &str) -> Result<HttpResponse, Failure> {
        let base = "http://127.0.0.1:1/private/".parse().unwrap();
        let limits = Limits { connect: Duration::from_secs(20), body_bytes: 1024 };
        let http = Http::new("the peer", base, Some(tunnel), limits);
        http.send(Request::get(route, Duration::from_secs(30))).await
    }

    #[tokio::test]
    async fn a_tunnel_carries_requests_with_no_redirects_and_a_capped_body() {
        let folder = tempfile::tempdir().unwrap();
        let tunnel = folder.path().join("tunnel");
        let router = Router::new()
            .route("/private/moved", get(Redirect::temporary("/private/full")))
            .route("/private/full", get("x".repeat(1024)))
            .route("/private/over", get("x".repeat(1025)));
        tokio::spawn(axum::serve(UnixListener::bind(&tunnel).unwrap(), router).into_future());

        assert_eq!(fetch(tunnel.clone(), "moved").await.unwrap().status, 307);
        assert_eq!(fetch(tunnel.clone(), "full").await.unwrap().body.len(), 1024);
        let failure = fetch(tunnel, "over").await.err().unwrap();
        assert_eq!(failure.message, "the peer answered with over 1 KiB");
    }

    #[tokio::test]
    async fn only_a_failure_to_connect_proves_that_nothing_was_sent() {
        let folder = tempfile::tempdir().unwrap();
        let tunnel = folder.path().join("tunnel");
        let absent = fetch(tunnel.clone(), "x").await.err().unwrap();
        let listener = UnixListener::bind(&tunnel).unwrap();
        tokio::spawn(async move { listener.accept().await.unwrap().0.readable().await });
        let broken = fetch(tunnel, "x").await.err().unwrap();

        assert_eq!((absent.reach, broken.reach), (Reach::NotSent, Reach::Unknown));
        assert!(!format!("{absent} {broken}").contains("private"));
    }
}
