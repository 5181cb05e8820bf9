//! Signing a browser in and out: by a ticket, a password or an invitation.

use std::net::IpAddr;
use std::time::Duration;

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use picket_api::wire::{
    Identity, PasswordChange, PasswordChanged, PasswordRequest, Session, SignedOut, Ticket,
};
use picket_core::principal::Actor;
use picket_core::text::counted;
use picket_core::time::MINUTE;
use picket_platform::clock;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::access::ONLY_READS;
use super::attempts::Guesser;
use super::caller::{Bearer, Caller};
use super::gate::unknown;
use super::passwords::{self, PasswordHash};
use super::transport::Transport;
use super::{Api, Authenticator, Failure, Reply, blocking};

/// Hashing one password at a time bounds what strangers can spend of the memory and the cores.
static HASHING: Semaphore = Semaphore::const_new(1);
const WAIT_TO_HASH: Duration = Duration::from_secs(8);

pub async fn new_ticket(Extension(gate): Extension<Authenticator>) -> Reply<Ticket> {
    gate.ticket().map(Json).map_err(Failure::broken)
}

pub async fn new_session(
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
) -> Reply<Session> {
    let session = gate.credentials.sign_in(caller.bearer, clock::now());
    let (token, expires) = session.map_err(Failure::broken)?.ok_or_else(unknown)?;
    Ok(Json(Session::new(token, expires)))
}

pub async fn end_session(
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
) -> Reply<SignedOut> {
    gate.credentials.sign_out(caller.bearer, clock::now()).map_err(Failure::broken)?;
    Ok(Json(SignedOut { all: caller.bearer == Bearer::Operator }))
}

pub async fn identity(Extension(caller): Extension<Caller>) -> Reply<Identity> {
    Ok(Json(Identity {
        name: caller.principal.actor.to_string(),
        role: caller.rights.role,
        targets: caller.rights.targets.names().cloned(),
        read_only: caller.read_only,
    }))
}

pub async fn accept_invitation(
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
    Extension(transport): Extension<Transport>,
    headers: HeaderMap,
    body: Result<Json<PasswordRequest>, JsonRejection>,
) -> Reply<Session> {
    let Bearer::Invitation(invitation) = caller.bearer else { return Err(unknown()) };
    transport.check_private(&headers)?;
    // The parser would quote a password that was sent as a number.
    let Json(PasswordRequest { password }) =
        body.map_err(|_| Failure::invalid("send JSON with only `password`, as a string"))?;
    let name = caller.principal.actor.to_string();
    if let Some(why) = passwords::weakness(password.reveal(), &name) {
        return Err(Failure::invalid(why));
    }
    let turn = turn_to_hash().await?;
    let accept = move || {
        let _turn = turn;
        gate.credentials.accept(invitation, PasswordHash::of(password.reveal())?, clock::now())
    };
    let session = blocking(StatusCode::INTERNAL_SERVER_ERROR, accept).await?;
    let (token, expires) = session.ok_or_else(unknown)?;
    tracing::info!("{name} chose a password, from {}", transport.client(&headers));
    Ok(Json(Session::new(token, expires)))
}

pub async fn change_password(
    State(api): State<Api>,
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
    Extension(transport): Extension<Transport>,
    headers: HeaderMap,
    body: Result<Json<PasswordChange>, JsonRejection>,
) -> Reply<PasswordChanged> {
    if caller.read_only {
        return Err(Failure::forbidden(ONLY_READS));
    }
    transport.check_private(&headers)?;
    let Json(PasswordChange { old, new }) = body.map_err(|rejection| {
        Failure(rejection.status(), "send JSON with only `old` and `new`, as strings".into())
    })?;
    let Actor::User { name } = caller.principal.actor.clone() else {
        return Err(Failure::conflict("the operator has no password; add yourself as a user"));
    };
    if let Some(why) = passwords::weakness(new.reveal(), &name) {
        return Err(Failure::invalid(why));
    }
    // A 401 would tell the page that its session has ended.
    let wrong = || Failure::forbidden("the old password is wrong");
    let client = transport.client(&headers);
    let old = verify(&gate, name.clone(), old.reveal(), client).await?.ok_or_else(wrong)?;
    let turn = turn_to_hash().await?;
    let change = move || {
        let _turn = turn;
        let new = PasswordHash::of(new.reveal())?;
        let ended = gate.credentials.change_password(old, new, caller.bearer, clock::now())?;
        if ended.is_some() {
            api.record(&caller.principal, "changed their own password");
        }
        Ok(ended)
    };
    let ended = blocking(StatusCode::SERVICE_UNAVAILABLE, change).await?;
    Ok(Json(PasswordChanged { sessions_ended: ended.ok_or_else(wrong)? }))
}

/// `encoded` is what follows `Basic` in the header.
pub async fn check_password(
    gate: &Authenticator,
    transport: Transport,
    headers: &HeaderMap,
    encoded: &str,
) -> Result<Bearer, Failure> {
    transport.check_private(headers)?;
    let wrong = || Failure(StatusCode::UNAUTHORIZED, "the name or the password is wrong".into());
    let pair = STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let (name, password) = pair.as_ref().and_then(|pair| pair.split_once(':')).ok_or_else(wrong)?;
    let name = name.trim().to_ascii_lowercase();
    let client = transport.client(headers);
    let bearer = verify(gate, name.clone(), password, client).await?.ok_or_else(wrong)?;
    tracing::info!("{name} signed in, from {client}");
    Ok(bearer)
}

/// None if the password is wrong, which counts as a guess.
async fn verify(
    gate: &Authenticator,
    name: String,
    password: &str,
    client: IpAddr,
) -> Result<Option<Bearer>, Failure> {
    if password.len() > passwords::MOST_BYTES {
        return Ok(None);
    }
    let password = password.to_owned();
    let guesser = Guesser::new(&name, client);
    check_attempts(gate, guesser)?;
    let turn = turn_to_hash().await?;
    // Guesses that were sent together have all passed the first check.
    check_attempts(gate, guesser)?;

    let gate = gate.clone();
    // This runs to its end even if the client hangs up, so every guess is counted.
    let check = move || {
        let _turn = turn;
        let stored = gate.credentials.accounts().by_name.get(&name).cloned();
        let who = if stored.is_some() { &name } else { "an unknown user" };
        let hash =
            stored.and_then(|account| account.password).unwrap_or_else(PasswordHash::of_nobody);
        if hash.matches(&password)? {
            gate.attempts.lock().unwrap().succeed(guesser);
            return Ok(Some(Bearer::Password(hash.digest())));
        }
        gate.attempts.lock().unwrap().fail(guesser, clock::now());
        tracing::info!("a wrong password was given for {who}, from {client}");
        Ok(None)
    };
    blocking(StatusCode::INTERNAL_SERVER_ERROR, check).await
}

fn check_attempts(gate: &Authenticator, guesser: Guesser) -> Result<(), Failure> {
    let Some(wait) = gate.attempts.lock().unwrap().wait(guesser, clock::now()) else {
        return Ok(());
    };
    let minutes = counted(wait.div_ceil(MINUTE), "minute");
    let why =
        format!("too many wrong passwords; try again in {minutes}, or ask for a new invitation");
    Err(Failure(StatusCode::TOO_MANY_REQUESTS, why))
}

async fn turn_to_hash() -> Result<SemaphorePermit<'static>, Failure> {
    let turn = tokio::time::timeout(WAIT_TO_HASH, HASHING.acquire()).await;
    turn.ok().and_then(Result::ok).ok_or_else(|| {
        Failure(StatusCode::TOO_MANY_REQUESTS, "too many are signing in at once; try again".into())
    })
}
