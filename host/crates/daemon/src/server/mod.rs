//! The server. `table` lists the routes, and `site::serve` puts such a table behind the `gate`.
//! `discord` is the other way in.

mod access;
mod accounts;
mod actions;
mod ask;
mod attempts;
mod caller;
mod claims;
mod clusters;
mod credentials;
mod discord;
mod editing;
mod endings;
mod explain;
mod fixes;
mod folder_check;
mod gate;
mod incident_list;
mod incidents;
mod job_requests;
mod jobs;
mod library;
mod listener;
mod live;
mod maintenance;
mod metrics;
mod model;
mod mutes;
mod offers;
mod openapi;
mod optional_json;
mod overview;
mod packs;
mod passes;
mod passwords;
mod probes;
mod redaction;
mod reports;
mod routes;
mod sandboxed;
mod search;
mod seats;
mod settings;
mod setup;
mod shadow;
mod sign_in;
mod site;
mod story;
mod streamed;
mod table;
mod timeline;
mod tls;
mod transport;
mod trends;
mod undo;
mod users;

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use picket_api::wire::{Refusal, SessionEnd};
use picket_config::Config;
use picket_store::{Store, Writer};
use tokio::net::TcpListener;

use self::claims::Claims;
use self::editing::Editing;
pub use self::gate::Authenticator;
pub use self::setup::serve_setup;
pub use self::tls::check_certificate;
use crate::model::Gateway;
use crate::service::{Daemon, ExecutorHandle, JobHandle, LearnerHandle, Shared};

#[derive(Clone)]
pub struct Api {
    shared: Shared,
    executor: ExecutorHandle,
    jobs: JobHandle,
    model: Gateway,
    learner: LearnerHandle,
    /// Readers take turns in order, and one whose client has gone leaves the queue.
    store: Arc<tokio::sync::Mutex<Store>>,
    writer: Writer,
    claims: Claims,
    editing: Arc<Editing>,
}

struct Failure(StatusCode, String);

type Reply<T> = Result<Json<T>, Failure>;

impl Api {
    pub fn new(daemon: &Daemon) -> anyhow::Result<Self> {
        let reader = Store::open_reader(daemon.writer.path())?;
        Ok(Self {
            shared: daemon.shared.clone(),
            executor: daemon.executor.clone(),
            jobs: daemon.jobs.clone(),
            model: daemon.model.clone(),
            learner: daemon.learner.clone(),
            store: Arc::new(tokio::sync::Mutex::new(reader)),
            writer: daemon.writer.clone(),
            claims: Claims::default(),
            editing: Arc::new(Editing::new(daemon)),
        })
    }

    pub async fn serve(self, mut socket: TcpListener, gate: Authenticator) {
        let gate = Authenticator { shared: Some(self.shared.clone()), ..gate };
        let bots = discord::serve(self.clone(), gate.credentials.clone());
        tokio::join!(site::serve(&mut socket, gate, table::routes(), self), bots);
    }

    fn config(&self) -> Arc<Config> {
        self.shared.config()
    }

    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Store) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let store = self.store.clone().lock_owned().await;
        blocking(StatusCode::INTERNAL_SERVER_ERROR, move || query(&store)).await
    }

    async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Writer) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let writer = self.writer.clone();
        blocking(StatusCode::SERVICE_UNAVAILABLE, move || change(&writer)).await
    }
}

async fn blocking<T: Send + 'static>(
    on_error: StatusCode,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let result = tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from).flatten();
    result.map_err(|error| Failure(on_error, format!("{error:#}")))
}

impl Failure {
    fn forbidden(why: impl Into<String>) -> Self {
        Self(StatusCode::FORBIDDEN, why.into())
    }

    fn broken(error: anyhow::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))
    }

    fn invalid(why: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, why.into())
    }

    fn conflict(why: impl Into<String>) -> Self {
        Self(StatusCode::CONFLICT, why.into())
    }

    fn answer(self, session: Option<SessionEnd>) -> Response {
        let mut response = (self.0, Json(Refusal { error: self.1, session })).into_response();
        if self.0 == StatusCode::UNAUTHORIZED {
            let scheme = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, scheme);
        }
        response
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        self.answer(None)
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<JsonRejection> for Failure {
    fn from(rejection: JsonRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}
