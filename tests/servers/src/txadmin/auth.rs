//! Logins, sessions and CSRF tokens.

use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Panel, Version};

impl Panel {
    pub(super) fn log_in(&mut self, body: &Value) -> Response {
        self.logins += 1;
        if self.logins > self.login_limit {
            let error = json!({ "error": "Too many attempts. Blocked for 15 minutes." });
            return (StatusCode::TOO_MANY_REQUESTS, error.to_string()).into_response();
        }
        if self.version == Version::V6 {
            return (StatusCode::FOUND, [(header::LOCATION, "/")]).into_response();
        }
        if body["username"] != self.user || body["password"] != self.password {
            return Json(json!({ "error": "Wrong username or password!" })).into_response();
        }
        let id = format!("{:036}", self.logins);
        let token = format!("csrf-{}", self.logins);
        let cookie = format!("{}={id}; path=/; samesite=lax; httponly", self.cookie_name());
        self.sessions.insert(id, token.clone());
        ([(header::SET_COOKIE, cookie)], Json(self.admin(&token))).into_response()
    }

    /// The admin's details, or the answer that turns the request away.
    pub(super) fn authenticate(&self, headers: &HeaderMap) -> Result<Value, Value> {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let cookies =
            text("cookie").unwrap_or("").split("; ").filter_map(|cookie| cookie.split_once('='));
        let mut ours = cookies.filter(|(name, _)| *name == self.cookie_name());
        let Some(token) = ours.next().and_then(|(_, id)| self.sessions.get(id)) else {
            return Err(json!({ "logout": true, "reason": "no session" }));
        };
        let error = match text("x-txadmin-csrftoken") {
            Some(given) if given == token => return Ok(self.admin(token)),
            Some(_) => "Error: Invalid CSRF token, please refresh the page.",
            None => "Error: Missing HTTP header 'x-txadmin-csrftoken'.",
        };
        Err(json!({ "type": "error", "msg": error, "error": error }))
    }

    pub(super) fn permits(&self, permission: &str) -> bool {
        self.permissions.iter().any(|held| held == permission || held == "all_permissions")
    }

    fn admin(&self, token: &str) -> Value {
        json!({
            "name": self.user,
            "permissions": self.permissions,
            "isMaster": false,
            "csrfToken": token,
        })
    }

    fn cookie_name(&self) -> &'static str {
        if self.version == Version::V8 { "tx:5f3a9c" } else { "tx:default:5f3a9c" }
    }
}
