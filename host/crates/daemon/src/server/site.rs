//! Puts a table of routes behind the gate, beside the dashboard's files.

use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, get};
use axum::{Extension, Json, Router};
use picket_api::{INVITATION, ME, OPENAPI, SESSIONS, TICKETS};
use tokio::net::TcpListener;

use super::access::{ADMIN_OF_ALL, Access, VIEWER};
use super::caller::Caller;
use super::gate::Authenticator;
use super::routes::Route;
use super::tls::TlsServer;
use super::{Failure, access, gate, listener, openapi, redaction, sign_in};

/// Room for the longest argument, however it is escaped.
const MAX_BODY_BYTES: usize = 512 << 10;
const BODY_WITHIN: Duration = Duration::from_secs(10);
const READ_CERTIFICATE_EVERY: Duration = Duration::from_secs(1);
const SAVE_AGAIN_EVERY: Duration = Duration::from_secs(15);

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    // With `no-referrer`, a browser would send our own page's Origin as null.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

#[derive(rust_embed::Embed)]
#[folder = "web"]
struct Files;

/// Serves until it is dropped, which also ends its connections.
pub async fn serve<S: Clone + Send + Sync + 'static>(
    socket: &mut TcpListener,
    gate: Authenticator,
    mut routes: Vec<Route<S>>,
    state: S,
) {
    #[rustfmt::skip] // A row for each route.
    routes.extend([
        Access::Owner.route(ADMIN_OF_ALL, Method::POST, TICKETS, "Make a sign-in ticket", sign_in::new_ticket),
        Access::SignIn.route(VIEWER, Method::POST, SESSIONS, "Sign a browser in", sign_in::new_session),
        Access::People.route(VIEWER, Method::DELETE, SESSIONS, "Sign out", sign_in::end_session),
        Access::People.route(VIEWER, Method::GET, ME, "Who is asking, and their rights", sign_in::identity),
        Access::Invitee.route(VIEWER, Method::GET, INVITATION, "Who is invited", sign_in::identity),
        Access::Invitee.route(VIEWER, Method::POST, INVITATION, "Choose a password, and sign in", sign_in::accept_invitation),
    ]);
    let description = Json(openapi::describe(&routes));
    let is_set_up = gate.config().is_some();
    let (closed, open) = if is_set_up { ("/setup/", "../") } else { ("/", "setup/") };
    let admitting = |access, need| from_fn_with_state((access, need), access::admit);
    let add = |router: Router<S>, route: Route<S>| {
        let handler = route.handler.route_layer(from_fn(read_body));
        router.route(&route.path, handler.route_layer(admitting(route.access, route.need)))
    };
    let router = (routes.into_iter().fold(Router::new(), add))
        .layer(from_fn(redaction::for_viewers))
        .route(OPENAPI, get(async || description).route_layer(admitting(Access::Agents, VIEWER)))
        .route(
            "/api/{*unknown}",
            any(async move || if is_set_up { missing() } else { not_set_up() }),
        )
        .layer(from_fn_with_state(gate.clone(), gate::identify))
        // What follows needs no token.
        .route("/healthz", get(health).with_state(gate.clone()))
        .route(closed, get(async || Redirect::temporary(open)))
        .fallback(get(file))
        .layer(from_fn_with_state(gate.clone(), gate::check_site))
        .layer(map_response(with_headers))
        .with_state(state);
    tokio::join!(listener::accept(socket, router.clone(), None), keep_up(gate, router));
}

/// Follows `[tls]` and its files, saves the users if that has failed, and reports on both.
async fn keep_up(gate: Authenticator, router: Router) {
    let Some(mut shared) = gate.shared.clone() else { return };
    let mut https = TlsServer::default();
    loop {
        let mut errors = Vec::new();
        shared.has_changed();
        let tls = shared.config().tls.clone();
        let wait = if tls.is_some() { READ_CERTIFICATE_EVERY } else { SAVE_AGAIN_EVERY };
        match tls {
            Some(tls) => errors.extend(https.follow(tls, &router).await.err()),
            None => https = TlsServer::default(),
        }
        errors.extend(gate.credentials.accounts().catch_up());
        shared.report_server_errors(errors);
        let _ = tokio::time::timeout(wait, shared.changed()).await;
    }
}

/// Reads the body with a deadline, so that a client that stops halfway does not keep its seat.
async fn read_body(
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (parts, body) = request.into_parts();
    let read = tokio::time::timeout(BODY_WITHIN, to_bytes(body, MAX_BODY_BYTES)).await;
    let body = read.map_err(|_| {
        let why = format!("the body did not arrive within {} s", BODY_WITHIN.as_secs());
        Failure(StatusCode::REQUEST_TIMEOUT, why)
    })?;
    let body = body.map_err(|_| {
        let why = format!("the body is over {} KiB, or it broke off", MAX_BODY_BYTES >> 10);
        Failure(StatusCode::PAYLOAD_TOO_LARGE, why)
    })?;
    // The caller may have been removed while the request waited.
    if !gate.still_admits(&caller) {
        return Err(gate::unknown());
    }
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}

/// Anyone may ask, so it gives no details.
async fn health(State(gate): State<Authenticator>) -> (StatusCode, &'static str) {
    if gate.can_save() {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "Picket cannot save its state; see `picket status`\n")
    }
}

async fn file(uri: Uri) -> Result<Response, Failure> {
    let index = if uri.path().ends_with('/') { "index.html" } else { "" };
    let name = format!("{}{index}", uri.path().trim_start_matches('/'));
    let file = Files::get(&name).ok_or_else(missing)?;
    let media_type = format!("{}; charset=utf-8", file.metadata.mimetype());
    Ok(([(header::CONTENT_TYPE, media_type)], file.data).into_response())
}

async fn with_headers(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn missing() -> Failure {
    Failure(StatusCode::NOT_FOUND, "there is no such route".into())
}

fn not_set_up() -> Failure {
    let how = "Picket has no config yet; finish setup with `picket dashboard` or `picket init`";
    Failure(StatusCode::SERVICE_UNAVAILABLE, how.into())
}
