//! txAdmin 7 and 8, through the routes that its own web page uses.

mod answers;
mod checkup;
pub(crate) mod config;
pub(crate) mod connector;
mod console;
mod routes;
mod session;
mod stop;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use picket_config::Address;
use picket_platform::clock;
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::answers::Reply;
use self::connector::PanelRequest;
pub(crate) use self::connector::TxAdminConnector;
use self::session::{Logins, Session};
use super::http::{Http, Limits, Request, secret_header};
use super::rations::Ration;
use super::{Failure, Player, Reach};
use crate::connector::Accepted;

const LIMITS: Limits = Limits { connect: Duration::from_secs(4), body_bytes: 2 << 20 };

pub struct TxAdmin {
    config: config::TxAdmin,
    http: Http,
    is_tunnelled: bool,
    status_token: Option<HeaderValue>,
    /// Locked during a login, so that callers share it.
    logins: Mutex<Ration<Logins>>,
    /// The console as it was last read.
    console: Mutex<Option<String>>,
    patience: Patience,
}

/// How long to wait for each thing.
struct Patience {
    question: Duration,
    /// A restart answers when it is done, and v8 itself gives up at 47 s.
    action: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ServerState {
    Online,
    /// It runs, but fails one of txAdmin's two health checks.
    Partial,
    Offline,
}

impl TxAdmin {
    /// A tunnel is its socket, with the address of the SSH host.
    pub fn new(
        config: config::TxAdmin,
        tunnel: Option<(PathBuf, Address)>,
        state_dir: &Path,
    ) -> Result<Self, Failure> {
        let (tunnel, through) = tunnel.unzip();
        let status_token = config.status_token.as_ref().map(|token| {
            secret_header(token.reveal()).ok_or_else(|| {
                Failure::not_sent("txAdmin's status token has a control character")
                    .hint("look for a line break at its end")
            })
        });
        // Panels on different hosts have the same loopback URL.
        let host = through.map(|host| host.to_string()).unwrap_or_default();
        let logins = Ration::new(state_dir, "txadmin", &format!("{} {host}", config.url));
        Ok(Self {
            status_token: status_token.transpose()?,
            is_tunnelled: tunnel.is_some(),
            http: Http::new("txAdmin", config.url.clone(), tunnel, LIMITS),
            logins: Mutex::new(logins),
            console: Mutex::new(None),
            patience: Patience {
                question: Duration::from_secs(8),
                action: Duration::from_secs(50),
            },
            config,
        })
    }

    pub(crate) async fn send(&self, request: &PanelRequest) -> Result<Accepted, Failure> {
        // A tunnel or proxy accepts connections for a panel that is down, which would make the
        // outcome unknown. Asking first also keeps the password from whatever is not txAdmin.
        self.version().await.map_err(before_the_action)?;
        let routes::Post { route, body, .. } = routes::post_for(request);
        self.as_admin(|| post(&route, &body, self.patience.action)).await?.outcome_of(request)
    }

    /// Whether it answers and lets Picket in. The session is kept, so this seldom costs a login.
    pub async fn probe(&self) -> Result<(), Failure> {
        self.version().await?;
        self.admin().await.map(drop)
    }

    /// None if nobody has that id.
    pub async fn player(&self, id: u32) -> Result<Option<Player>, Failure> {
        self.read(&routes::player(id)).await?.player(id)
    }

    async fn read(&self, route: &str) -> Result<Reply, Failure> {
        // This keeps the password from whatever is not txAdmin.
        self.version().await?;
        self.as_admin(|| Request::get(route, self.patience.question)).await
    }

    async fn version(&self) -> Result<Option<String>, Failure> {
        self.ask(Request::get(routes::WHO_AM_I, self.patience.question)).await?.supported_version()
    }

    /// `None` without a status token.
    pub async fn server_state(&self) -> Option<Result<ServerState, Failure>> {
        let mut request = Request::get(routes::HOST_STATUS, self.patience.question);
        request.headers.insert("x-txadmin-envtoken", self.status_token.clone()?);
        Some(self.ask(request).await.and_then(|reply| reply.server_state()))
    }

    /// Sends with a session, and once more with a new one if that was turned away at the door.
    async fn as_admin<'a>(&self, request: impl Fn() -> Request<'a>) -> Result<Reply, Failure> {
        for _ in 0..2 {
            let (session, is_new) = self.session().await.map_err(before_the_action)?;
            let reply = self.ask(Request { headers: session.headers(), ..request() }).await?;
            if !reply.refuses_session() {
                return Ok(reply);
            }
            self.logins.lock().await.update(|logins| logins.forget(&session));
            if is_new {
                break;
            }
        }
        Err(Failure::rejected("txAdmin turned away the session that it had just opened")
            .hint("let any proxy pass cookies and the x-txadmin-csrftoken header"))
    }

    /// The kept session or a new one, and whether it is new. Callers share one login.
    async fn session(&self) -> Result<(Session, bool), Failure> {
        let config::TxAdmin { user, password, .. } = &self.config;
        let account = session::account_of(user, password);
        let ration = self.logins.lock().await;
        if let Some(session) = ration.update(|logins| logins.session(&account)) {
            return Ok((session, false));
        }
        ration.update(|logins| logins.begin(&account, clock::now()))?;
        let body = json!({ "username": user, "password": password.reveal() });
        let answer = self.http.send(post(routes::LOGIN, &body, self.patience.question)).await?;
        let session = ration.update(|logins| logins.finish(&account, &answer, clock::now()));
        let masked = |failure: Failure| Failure {
            message: failure.message.replace(password.reveal(), "[secret]"),
            ..failure
        };
        Ok((session.map_err(masked)?, true))
    }

    async fn ask(&self, request: Request<'_>) -> Result<Reply, Failure> {
        Ok(Reply::from(&self.http.send(request).await?))
    }
}

fn post<'a>(route: &'a str, body: &'a Value, deadline: Duration) -> Request<'a> {
    Request { method: Method::POST, route, headers: HeaderMap::new(), json: Some(body), deadline }
}

/// However far a preparing step got, the action itself never left.
fn before_the_action(failure: Failure) -> Failure {
    Failure { reach: Reach::NotSent, ..failure }
}
