//! Named users: their roles, signing in, their decisions, and reaching the daemon safely.

mod deciding;
mod https;
mod roles;
mod signing_in;

use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use crate::support::Daemon;

const PASSWORD: &str = "tea at five: café ☕";

/// The status, and the body if it is JSON.
#[track_caller]
fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().unwrap();
    (response.status().as_u16(), response.json().unwrap_or_default())
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}")).to_owned()
}

impl Daemon<'_> {
    /// Runs `picket user`, and gives the one object that it prints.
    #[track_caller]
    fn user(&self, words: &str) -> Value {
        let words: Vec<_> =
            ["user"].into_iter().chain(words.split(' ')).chain(["--json"]).collect();
        self.ask(&words).findings().remove(0)
    }

    /// Adds a user, and gives their token.
    #[track_caller]
    fn token_of_new(&self, name: &str, rights: &str) -> String {
        self.user(&format!("add {name} --role {rights}"));
        text(&self.user(&format!("token {name}"))["token"])
    }

    /// Has a user choose [`PASSWORD`], and gives their session.
    #[track_caller]
    fn session_of(&self, name: &str) -> String {
        let invitation = text(&self.user(&format!("invite {name}"))["invitation"]);
        let request = self.with(&invitation, "POST invitation");
        text(&answer(request.json(&json!({ "password": PASSWORD }))).1["token"])
    }

    /// `route` is such as `GET status`.
    fn with(&self, token: &str, route: &str) -> RequestBuilder {
        let (method, path) = route.split_once(' ').unwrap();
        let prefix = if path.starts_with('/') { "" } else { "/api/v1/" };
        self.request(method, &format!("{prefix}{path}")).bearer_auth(token)
    }

    fn sign_in(&self, name: &str, password: &str) -> RequestBuilder {
        self.request("POST", "/api/v1/sessions").basic_auth(name, Some(password))
    }
}
