//! Sends each request to its handler.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{Panel, STATUS_TOKEN, Version};
use crate::fxserver::SLOTS;

pub(super) async fn serve(listener: std::net::TcpListener, panel: Arc<Mutex<Panel>>) {
    let router = Router::new().fallback(handle).with_state(panel);
    axum::serve(TcpListener::from_std(listener).unwrap(), router).await.unwrap();
}

async fn handle(
    State(panel): State<Arc<Mutex<Panel>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let is_json =
        headers.get(header::CONTENT_TYPE).is_some_and(|value| value == "application/json");
    let body = serde_json::from_slice(&body).ok().filter(|_| is_json).unwrap_or_default();
    let (answer, name) = {
        let mut panel = panel.lock().unwrap();
        (panel.answer(&method, &uri, &headers, body), panel.name())
    };
    match answer {
        Some(answer) => ([(header::SERVER, name)], answer).into_response(),
        None => std::future::pending().await,
    }
}

impl Panel {
    fn answer(
        &mut self,
        method: &Method,
        uri: &Uri,
        headers: &HeaderMap,
        body: Value,
    ) -> Option<Response> {
        let not_found = (StatusCode::NOT_FOUND, "Not found.").into_response();
        Some(match (method.as_str(), uri.path()) {
            ("POST", "/auth/password") => self.log_in(&body),
            _ if self.version == Version::V6 => not_found,
            ("GET", "/auth/self") => {
                Json(self.authenticate(headers).unwrap_or_else(|refusal| refusal)).into_response()
            }
            ("GET", "/player" | "/systemLog/console") => Json(match self.authenticate(headers) {
                Err(refusal) => refusal,
                Ok(_) if uri.path() == "/player" => self.player(uri),
                Ok(_) if self.permits("txadmin.log.view") => {
                    self.console_reads += 1;
                    json!({ "data": self.runner.console })
                }
                Ok(_) => json!({ "error": "You don't have permission to call this endpoint." }),
            })
            .into_response(),
            ("GET", "/host/status") if self.version == Version::V8 => {
                Json(self.status(headers)).into_response()
            }
            (
                "POST",
                "/fxserver/controls" | "/fxserver/commands" | "/player/kick" | "/player/ban",
            ) => return self.act(uri, headers, body),
            _ => not_found,
        })
    }

    fn status(&self, headers: &HeaderMap) -> Value {
        let server = self.server.lock().unwrap();
        let status = match (server.console.has_quit, self.is_partial) {
            (true, _) => "OFFLINE",
            (false, true) => "PARTIAL",
            (false, false) => "ONLINE",
        };
        match headers.get("x-txadmin-envtoken") {
            None => json!({ "error": "token missing" }),
            Some(token) if token != STATUS_TOKEN => json!({ "error": "invalid token" }),
            Some(_) => json!({
                "status": status,
                "isConfigured": true,
                "playerCount": server.console.players.len(),
                "playerSlots": SLOTS,
            }),
        }
    }

    fn name(&self) -> &'static str {
        match self.version {
            _ if self.is_behind_proxy => "nginx",
            Version::V6 => "txAdmin v6.0.2",
            Version::V7 => "txAdmin v7.3.2",
            Version::V8 => "txAdmin v8.0.1",
        }
    }
}
