//! Who may come in. A token is needed on loopback too: other users and web pages reach that.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use picket_api::wire::{Session, SignedOut, Ticket};
use picket_api::{AGENT, ROLE_HEADER, Role};
use picket_config::Config;
use picket_platform::clock;

use super::credentials::{Bearer, Credentials};
use super::listener::Place;
use super::{Failure, Reply};
use crate::service::{Shared, StateDir};

#[derive(Clone)]
pub struct Authenticator {
    credentials: Arc<Credentials>,
    /// None while there is no config yet.
    shared: Option<Shared>,
}

#[derive(Clone, Copy)]
pub enum Access {
    /// People, and the agent's token too.
    Agents,
    /// Either token, but no browser. These run commands, one of which could copy a token.
    Tokens,
    /// The operator's token, and browsers that were signed in with it.
    People,
    /// The operator's token itself, so that a session cannot prolong itself.
    Owner,
    /// The operator's token, or a sign-in ticket.
    SignIn,
}

impl Access {
    pub fn name(self) -> &'static str {
        ["agents", "tokens", "people", "owner", "sign-in"][self as usize]
    }

    fn admits(self, bearer: Bearer) -> bool {
        match bearer {
            Bearer::Operator => true,
            Bearer::Session(_) => matches!(self, Self::Agents | Self::People),
            Bearer::Agent => matches!(self, Self::Agents | Self::Tokens),
            Bearer::Ticket(_) => matches!(self, Self::SignIn),
        }
    }
}

impl Authenticator {
    pub fn new(state_dir: &StateDir, shared: Option<Shared>) -> anyhow::Result<Self> {
        let operator = state_dir.token(Role::Operator)?;
        let agent = state_dir.token(Role::Agent)?;
        let credentials = Credentials::new(&operator, &agent, state_dir.sessions());
        Ok(Self { credentials: Arc::new(credentials), shared })
    }

    /// It signs one browser in, if that comes soon.
    pub fn ticket(&self) -> anyhow::Result<Ticket> {
        let (ticket, expires) = self.credentials.issue_ticket(clock::now())?;
        Ok(Ticket::new(ticket, expires))
    }

    /// For an answer that goes on for longer than a session may.
    pub(super) fn still_admits(&self, bearer: Bearer) -> bool {
        self.credentials.is_valid(bearer, clock::now())
    }

    pub(super) fn can_save(&self) -> bool {
        self.shared.as_ref().is_none_or(|shared| shared.status().write_error().is_none())
    }

    pub(super) fn config(&self) -> Option<Arc<Config>> {
        self.shared.as_ref().map(Shared::config)
    }
}

/// Refuses another site's pages, and a name that someone has pointed at this address.
pub async fn check_site(
    State(gate): State<Authenticator>,
    request: Request,
    next: Next,
) -> Response {
    let public = gate.config().and_then(|config| config.public_url.clone());
    let host = text(request.headers(), header::HOST).unwrap_or_default();
    let is_ours = |name: &str| {
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || name.eq_ignore_ascii_case("localhost")
            || public
                .iter()
                .filter_map(|url| url.host_str())
                .any(|ours| ours.eq_ignore_ascii_case(name))
    };
    if !host.parse::<Authority>().is_ok_and(|authority| is_ours(authority.host())) {
        let why =
            "Picket does not answer to this host name; use its IP address, or set `public_url`";
        return Failure(StatusCode::MISDIRECTED_REQUEST, why.into()).into_response();
    }
    let origins =
        [Some(format!("http://{host}")), public.map(|url| url.origin().ascii_serialization())];
    let origin = request.headers().get(header::ORIGIN);
    if origin.is_some_and(|origin| origins.iter().flatten().all(|ours| origin != ours)) {
        let why = "this comes from another site; behind a proxy, set `public_url`";
        return Failure(StatusCode::FORBIDDEN, why.into()).into_response();
    }
    next.run(request).await
}

pub async fn identify(
    State(gate): State<Authenticator>,
    Extension(place): Extension<Place>,
    mut request: Request,
    next: Next,
) -> Response {
    let given =
        text(request.headers(), header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let Some(bearer) =
        given.and_then(|(_, token)| gate.credentials.bearer(token.trim(), clock::now()))
    else {
        return unknown().into_response();
    };
    let bearer = match (request.headers().get(ROLE_HEADER), bearer) {
        (None, _) => bearer,
        // Not for a session or a ticket, since an agent can do things that they cannot.
        (Some(role), Bearer::Operator | Bearer::Agent) if role == AGENT => Bearer::Agent,
        _ => {
            let why = "`Picket-Role` takes only `agent`, with a token from the state folder";
            return Failure(StatusCode::BAD_REQUEST, why.into()).into_response();
        }
    };
    let share = match place.take_seat(bearer).await {
        Ok(share) => share,
        Err(failure) => return failure.into_response(),
    };
    // Other requests may wait for a process or a body, and must not hold up the token's reads.
    let _turn = if request.method().is_safe() { share.reads.acquire().await.ok() } else { None };
    request.extensions_mut().insert(share.clone());
    request.extensions_mut().insert(bearer);
    request.extensions_mut().insert(bearer.role());
    request.extensions_mut().insert(gate);
    next.run(request).await
}

pub async fn admit(
    State(access): State<Access>,
    Extension(bearer): Extension<Bearer>,
    request: Request,
    next: Next,
) -> Response {
    let why = match bearer {
        _ if access.admits(bearer) => return next.run(request).await,
        Bearer::Agent => "the agent's token can read and propose, but this is for a person",
        Bearer::Ticket(_) => "a ticket only signs a browser in",
        _ => "a browser's session cannot do this; use a token from the state folder",
    };
    Failure(StatusCode::FORBIDDEN, why.into()).into_response()
}

pub async fn new_ticket(Extension(gate): Extension<Authenticator>) -> Reply<Ticket> {
    gate.ticket().map(Json).map_err(broken)
}

pub async fn new_session(
    Extension(gate): Extension<Authenticator>,
    Extension(bearer): Extension<Bearer>,
) -> Reply<Session> {
    let session = gate.credentials.sign_in(bearer, clock::now()).map_err(broken)?;
    let (token, expires) = session.ok_or_else(unknown)?;
    Ok(Json(Session::new(token, expires)))
}

pub async fn end_session(
    Extension(gate): Extension<Authenticator>,
    Extension(bearer): Extension<Bearer>,
) -> Reply<SignedOut> {
    gate.credentials.sign_out(bearer).map_err(broken)?;
    Ok(Json(SignedOut { all: bearer == Bearer::Operator }))
}

fn broken(error: anyhow::Error) -> Failure {
    Failure(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))
}

fn unknown() -> Failure {
    let how = "send `Authorization: Bearer TOKEN` with a token from the state folder, \
               or sign in again with `picket dashboard`";
    Failure(StatusCode::UNAUTHORIZED, how.into())
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
