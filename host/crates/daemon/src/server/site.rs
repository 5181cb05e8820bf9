//! Puts a table of routes behind the gate, beside the dashboard's files.

use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use picket_api::{OPENAPI, SESSIONS, TICKETS};
use tokio::net::TcpListener;

use super::gate::{Access, Authenticator};
use super::routes::Route;
use super::{Failure, gate, listener, openapi, redaction};

/// Room for the longest argument, however it is escaped.
const MAX_BODY_BYTES: usize = 512 << 10;
const BODY_WITHIN: Duration = Duration::from_secs(10);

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
    routes.extend([
        Access::Owner.route(Method::POST, TICKETS, "Make a sign-in ticket", gate::new_ticket),
        Access::SignIn.route(Method::POST, SESSIONS, "Sign a browser in", gate::new_session),
        Access::People.route(Method::DELETE, SESSIONS, "Sign out", gate::end_session),
    ]);
    let description = Json(openapi::describe(&routes));
    let is_set_up = gate.config().is_some();
    let (closed, open) = if is_set_up { ("/setup/", "../") } else { ("/", "setup/") };
    let admitting = |access| from_fn_with_state(access, gate::admit);
    let add = |router: Router<S>, route: Route<S>| {
        let handler = route.handler.route_layer(from_fn(read_body));
        router.route(&route.path, handler.route_layer(admitting(route.access)))
    };
    let router = (routes.into_iter().fold(Router::new(), add))
        .layer(from_fn(redaction::for_agents))
        .route(OPENAPI, get(async || description).route_layer(admitting(Access::Agents)))
        .route(
            "/api/{*unknown}",
            any(async move || if is_set_up { missing() } else { not_set_up() }),
        )
        .layer(from_fn_with_state(gate.clone(), gate::identify))
        // What follows needs no token.
        .route("/healthz", get(health).with_state(gate.clone()))
        .route(closed, get(async || Redirect::temporary(open)))
        .fallback(get(file))
        .layer(from_fn_with_state(gate, gate::check_site))
        .layer(map_response(with_headers));
    listener::accept(socket, router.with_state(state)).await;
}

/// Reads the body with a deadline, so that a client that stops halfway does not keep its seat.
async fn read_body(request: Request, next: Next) -> Result<Response, Failure> {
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
