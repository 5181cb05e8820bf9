//! What Picket's outgoing HTTP has in common.

use std::error::Error;
use std::time::Duration;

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
