//! A GET, which follows no redirect and uses no proxy.

use picket_config::Address;
use picket_core::probe::Reply;
use reqwest::Url;

use super::ask::{Asked, CONNECT_DEADLINE, DEADLINE, MAX_ANSWER_BYTES, NoAnswer};
use super::route::{Route, with_game};
use crate::Connectors;
use crate::http::{Http, Limits, Request};

const LIMITS: Limits = Limits { connect: CONNECT_DEADLINE, body_bytes: MAX_ANSWER_BYTES };

pub async fn ask(set: &Connectors, written: &str) -> Asked {
    // The address is not quoted, since it may hold a token.
    let unusable = || NoAnswer::Unavailable("its address is no http:// or https:// URL".into());
    let url = Url::parse(&with_game(set, written)?).map_err(|_| unusable())?;
    let route = Route::new(set, Address::of_site(&url).ok_or_else(unusable)?, written)?;
    let mut tunnel = None;
    if let Some(ssh) = route.through {
        // Logging in must not use up the request's own time.
        ssh.ping().await.map_err(|failure| NoAnswer::Unavailable(failure.to_string()))?;
        let opened = ssh.tunnel(route.address.clone());
        tunnel =
            Some(opened.map_err(|error| {
                NoAnswer::Unavailable(format!("cannot open a tunnel: {error}"))
            })?);
    }
    let socket = tunnel.as_ref().map(|tunnel| tunnel.socket().to_owned());
    match Http::new("the server", url, socket, LIMITS).peek(Request::get("", DEADLINE)).await {
        Ok(response) => Ok(Reply {
            status: Some(response.status.as_u16().into()),
            data: response.body,
            ..Reply::default()
        }),
        Err(failure) => {
            let failure = tunnel.and_then(|tunnel| tunnel.last_failure()).unwrap_or(failure);
            Err(route.blame(failure).await)
        }
    }
}
