//! Who may come in. A token is needed on loopback too: other users and web pages reach that.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use picket_api::wire::Ticket;
use picket_api::{AGENT, ROLE_HEADER, Role, SESSIONS};
use picket_config::Config;
use picket_core::rights::UserRole;
use picket_platform::clock;

use super::accounts::Accounts;
use super::attempts::Attempts;
use super::caller::{Bearer, Caller};
use super::credentials::Credentials;
use super::listener::Place;
use super::transport::Transport;
use super::{Failure, sign_in};
use crate::service::{Shared, StateDir};

#[derive(Clone)]
pub struct Authenticator {
    pub(super) credentials: Arc<Credentials>,
    pub(super) attempts: Arc<Mutex<Attempts>>,
    /// None while there is no config yet.
    pub(super) shared: Option<Shared>,
}

impl Authenticator {
    pub fn new(state_dir: &StateDir) -> anyhow::Result<Self> {
        let operator = state_dir.token(Role::Operator)?;
        let agent = state_dir.token(Role::Agent)?;
        let accounts = Accounts::load(state_dir.users());
        let credentials = Credentials::new(&operator, &agent, state_dir.sessions(), accounts);
        Ok(Self { credentials: Arc::new(credentials), attempts: Arc::default(), shared: None })
    }

    /// It signs one browser in, if that comes soon.
    pub fn ticket(&self) -> anyhow::Result<Ticket> {
        let (ticket, expires) = self.credentials.issue_ticket(clock::now())?;
        Ok(Ticket::new(ticket, expires))
    }

    /// For a request or an answer that goes on for longer than a credential, or its rights, may.
    pub(super) fn still_admits(&self, caller: &Caller) -> bool {
        let latest = self.credentials.caller(caller.bearer, clock::now());
        latest.is_some_and(|Caller { rights, .. }| {
            rights.role >= caller.rights.role && rights.targets == caller.rights.targets
        })
    }

    pub(super) fn is_fresh(&self, caller: &Caller) -> bool {
        self.credentials.is_fresh(caller.bearer, clock::now())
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
    Extension(transport): Extension<Transport>,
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
    let scheme = if transport.is_tls { "https" } else { "http" };
    let origins =
        [Some(format!("{scheme}://{host}")), public.map(|url| url.origin().ascii_serialization())];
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
    Extension(transport): Extension<Transport>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (mut head, body) = request.into_parts();
    let given = text(&head.headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let (scheme, secret) = given.ok_or_else(unknown)?;
    let is_signing_in = head.method == Method::POST && head.uri.path() == SESSIONS;
    let bearer = if scheme.eq_ignore_ascii_case("bearer") {
        let Some(bearer) = gate.credentials.bearer(secret.trim(), clock::now()) else {
            let why =
                gate.credentials.why_ended(secret.trim(), clock::now()).ok_or_else(unknown)?;
            return Ok(Failure(StatusCode::UNAUTHORIZED, why.in_words().into()).answer(Some(why)));
        };
        bearer
    } else if scheme.eq_ignore_ascii_case("basic") && is_signing_in {
        sign_in::check_password(&gate, transport, &head.headers, secret.trim()).await?
    } else {
        return Err(unknown());
    };
    let mut caller = gate.credentials.caller(bearer, clock::now()).ok_or_else(unknown)?;
    match (head.headers.get(ROLE_HEADER), bearer) {
        (None, _) => {}
        (Some(role), Bearer::Operator | Bearer::Agent) if role == AGENT => caller = Caller::AGENT,
        // An agent can do things that a user cannot, so they get only its redaction.
        (Some(role), Bearer::UserToken(_)) if role == AGENT => {
            caller.rights.role = UserRole::Viewer;
        }
        _ => {
            return Err(Failure::invalid(
                "`Picket-Role` takes only `agent`, and only with a token",
            ));
        }
    }
    let share = place.take_seat(&caller).await?;
    // Other requests may wait for a process or a body, and must not hold up the token's reads.
    let _turn = if head.method.is_safe() { share.reads.acquire().await.ok() } else { None };
    head.extensions.insert(share.clone());
    head.extensions.insert(caller);
    head.extensions.insert(gate);
    Ok(next.run(Request::from_parts(head, body)).await)
}

pub fn unknown() -> Failure {
    let how = "send `Authorization: Bearer TOKEN` with a token from the state folder or from \
               `picket user token`, or sign in again";
    Failure(StatusCode::UNAUTHORIZED, how.into())
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
