//! One endpoint, asked no faster than FXServer allows.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::Failure;
use crate::http::{Http, Request};

/// The server allows four requests a second to each endpoint.
const SPACING: Duration = Duration::from_millis(260);

pub struct Endpoint<T> {
    route: &'static str,
    headers: HeaderMap,
    read: fn(&[u8]) -> Option<T>,
    latest: Mutex<Option<Latest<T>>>,
}

struct Latest<T> {
    asked: Instant,
    /// `None` if its caller gave up.
    result: Option<Result<T, Failure>>,
}

impl<T: Clone> Endpoint<T> {
    pub fn new(route: &'static str, headers: HeaderMap, read: fn(&[u8]) -> Option<T>) -> Self {
        Self { route, headers, read, latest: Mutex::new(None) }
    }

    /// Callers that wait together share a request, so that a crowd waits no longer than two.
    /// None gets an answer asked for before its call, which could predate what it is verifying.
    pub async fn get(&self, http: &Http, deadline: Duration) -> Result<T, Failure> {
        let called = Instant::now();
        let mut latest = self.latest.lock().await;
        match &*latest {
            Some(Latest { asked, result: Some(result) }) if *asked > called => {
                return result.clone();
            }
            Some(Latest { asked, .. }) => tokio::time::sleep_until(*asked + SPACING).await,
            None => {}
        }
        let latest = latest.insert(Latest { asked: Instant::now(), result: None });
        latest.result.insert(self.fetch(http, deadline).await).clone()
    }

    async fn fetch(&self, http: &Http, deadline: Duration) -> Result<T, Failure> {
        const WRONG_PORT: &str = "use the game's port, as in endpoint_add_tcp in server.cfg";
        let route = self.route;
        let request = Request { headers: self.headers.clone(), ..Request::get(route, deadline) };
        let answer = http.send(request).await?;
        let hint = match answer.status {
            StatusCode::OK => {
                return (self.read)(&answer.body).ok_or_else(|| {
                    Failure::rejected(format!("/{route} is not what FXServer serves there"))
                        .hint(WRONG_PORT)
                });
            }
            StatusCode::TOO_MANY_REQUESTS => "another program at this address is asking too often",
            StatusCode::FORBIDDEN => {
                "sv_requestParanoia or a firewall blocks this address; tunnel through SSH"
            }
            _ => WRONG_PORT,
        };
        Err(Failure::rejected(format!("the game port answered {} for /{route}", answer.status))
            .hint(hint))
    }
}
