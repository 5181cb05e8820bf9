//! The routes of the setup screen. They are served in place of the daemon's, until it has a config.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::{Method, StatusCode};
use picket_api::wire::{
    SaveRequest, SetupForm, SetupSaving, SetupTrial, TestRequest, TrustRequest,
};
use picket_core::diagnostic::suggest;
use picket_core::text::clipped;
use tokio::net::TcpListener;

use super::access::ADMIN_OF_ALL;
use super::access::Access::People;
use super::{Authenticator, Failure, Reply, site};
use crate::present;
use crate::setup::{Answers, SECTIONS, Section, Setup};

pub(super) type Body<T> = Result<Json<T>, JsonRejection>;

/// Serves until it is dropped.
pub async fn serve_setup(socket: &mut TcpListener, gate: Authenticator, setup: Setup) {
    #[rustfmt::skip] // A row for each route.
    let routes = vec![
        People.route(ADMIN_OF_ALL, Method::GET, "/api/v1/setup", "The questions", form),
        People.route(ADMIN_OF_ALL, Method::POST, "/api/v1/setup/test", "Test one section", test),
        People.route(ADMIN_OF_ALL, Method::POST, "/api/v1/setup/trust", "Trust a host key, and test SSH", trust),
        People.route(ADMIN_OF_ALL, Method::POST, "/api/v1/setup/save", "Write the config, and start", save),
    ];
    site::serve(socket, gate, routes, Arc::new(setup)).await;
}

async fn form(State(setup): State<Arc<Setup>>) -> Reply<SetupForm> {
    Ok(Json(SetupForm::from(&*setup)))
}

async fn test(State(setup): State<Arc<Setup>>, body: Body<TestRequest>) -> Reply<SetupTrial> {
    let request = unquoted(body)?;
    let section = section(&request.section)?;
    let tried = async { setup.test(&Answers::from_keys(request.answers)?, section).await };
    Ok(Json(present::setup_trial(tried.await)))
}

async fn trust(State(setup): State<Arc<Setup>>, body: Body<TrustRequest>) -> Reply<SetupTrial> {
    let request = unquoted(body)?;
    let ssh = section("ssh")?;
    let tried = async {
        let answers = Answers::from_keys(request.answers)?;
        setup.trust(&answers, &request.fingerprint).await?;
        setup.test(&answers, ssh).await
    };
    Ok(Json(present::setup_trial(tried.await)))
}

/// The server is dropped once the file is there. With no await, the reply leaves before that.
async fn save(State(setup): State<Arc<Setup>>, body: Body<SaveRequest>) -> Reply<SetupSaving> {
    let answers = Answers::from_keys(unquoted(body)?.answers);
    let objection = answers.and_then(|answers| setup.save(&answers)).err().map(Into::into);
    Ok(Json(SetupSaving { saved: objection.is_none(), objection }))
}

fn section(id: &str) -> Result<&'static Section, Failure> {
    SECTIONS.iter().find(|section| section.id == id).ok_or_else(|| {
        let hint = suggest(&clipped(id, 64), SECTIONS.iter().map(|section| section.id));
        Failure(StatusCode::UNPROCESSABLE_ENTITY, format!("there is no such section; {hint}"))
    })
}

/// The parser would quote a value of the wrong type, such as a password sent as a number.
pub(super) fn unquoted<T>(body: Body<T>) -> Result<T, Failure> {
    body.map(|Json(request)| request).map_err(|rejection| match rejection {
        JsonRejection::JsonDataError(_) => {
            let how = "send this route's keys alone, with `answers` as an object of strings";
            Failure(StatusCode::UNPROCESSABLE_ENTITY, how.into())
        }
        other => other.into(),
    })
}
