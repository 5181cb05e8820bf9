//! Downloads, within limits. No error holds an address, which may hold a token.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use picket_config::host_of;
use picket_connectors::http_client::{BodyError, USER_AGENT, read_body, root_cause};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, StatusCode, Url};

const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
#[error("the server answered {0}")]
struct Refused(StatusCode);

pub fn is_safe(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

pub fn check_size(bytes: u64, limit: u64) -> Result<()> {
    if bytes <= limit { Ok(()) } else { Err(too_large(limit)) }
}

fn too_large(limit: u64) -> anyhow::Error {
    let (amount, unit) = if limit >> 20 > 0 { (limit >> 20, "MiB") } else { (limit >> 10, "KiB") };
    anyhow!("it is over {amount} {unit}")
}

pub fn download(url: &Url, limit: u64, timeout: Duration) -> Result<Vec<u8>> {
    let failed = |error: reqwest::Error| {
        if error.is_timeout() && !error.is_connect() {
            anyhow!("it took over {}; see --timeout", humantime::format_duration(timeout))
        } else {
            anyhow!(root_cause(error))
        }
    };
    let mut client = Client::builder()
        .redirect(Policy::custom(redirect))
        .referer(false)
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(timeout)
        .user_agent(USER_AGENT);
    if is_loopback(url) {
        client = client.no_proxy();
    }
    let client = client.build().map_err(failed)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let response = client.get(url.clone()).send().await.map_err(failed)?;
        ensure!(response.status() == StatusCode::OK, Refused(response.status()));
        check_size(response.content_length().unwrap_or(0), limit)?;
        read_body(response, limit as usize).await.map_err(|error| match error {
            BodyError::TooLong => too_large(limit),
            BodyError::Broken(error) => failed(error),
        })
    })
}

/// Object stores answer 403 for what is not there. A passing fault is still an error, so that it
/// cannot make a signed pack look unsigned.
pub fn if_there(url: &Url, limit: u64, timeout: Duration) -> Result<Option<Vec<u8>>> {
    let is_absent = |Refused(status): &Refused| matches!(status.as_u16(), 400 | 403 | 404 | 410);
    match download(url, limit, timeout) {
        Err(error) if error.downcast_ref().is_some_and(is_absent) => Ok(None),
        result => result.map(Some),
    }
}

fn redirect(attempt: Attempt) -> reqwest::redirect::Action {
    let was_https = attempt.previous().iter().any(|url| url.scheme() == "https");
    if attempt.previous().len() > MAX_REDIRECTS {
        attempt.error(format!("it redirects more than {MAX_REDIRECTS} times"))
    } else if !is_safe(attempt.url()) || (was_https && attempt.url().scheme() != "https") {
        attempt.error("it redirects to an address that is not HTTPS")
    } else {
        attempt.follow()
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = host_of(url);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
