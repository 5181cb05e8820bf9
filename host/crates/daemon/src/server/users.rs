//! Adding, changing and removing users.

use std::collections::BTreeSet;
use std::sync::MutexGuard;

use axum::extract::rejection::{JsonRejection, PathRejection};
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use picket_api::wire::{
    Invitation, RightsRequest, SessionEnd, User, UserRequest, UserToken, Users, timestamp,
};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::principal::user_name;
use picket_platform::clock;

use super::accounts::{Account, Accounts};
use super::caller::Caller;
use super::credentials::Credentials;
use super::{Api, Authenticator, Failure, Reply};

const MAX_USERS: usize = 200;

type Name = Result<Path<String>, PathRejection>;
type Gate = Extension<Authenticator>;

pub async fn list(Extension(gate): Gate) -> Reply<Users> {
    let accounts = accounts(&gate)?;
    let users = accounts.by_name.iter().map(|(name, account)| shown(name, account));
    Ok(Json(Users { users: users.collect() }))
}

pub async fn add(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    body: Result<Json<UserRequest>, JsonRejection>,
) -> Reply<Invitation> {
    let Json(UserRequest { name, role, targets }) = body?;
    let name = user_name(&name).map_err(Failure::invalid)?;
    check_targets(&api, &caller, targets.as_ref())?;
    let mut accounts = accounts(&gate)?;
    if accounts.by_name.contains_key(&name) {
        let why = format!(
            "{name} is a user already; `picket user invite {name}` makes a new link, and \
             `picket user set` changes the role"
        );
        return Err(Failure(StatusCode::CONFLICT, why));
    }
    if accounts.by_name.len() >= MAX_USERS {
        let why = format!("there are {MAX_USERS} users already; remove one");
        return Err(Failure(StatusCode::CONFLICT, why));
    }
    let mut account = Account::new(role, targets);
    let invitation = invitation(&api, &gate, &name, &mut account)?;
    accounts.by_name.insert(name.clone(), account);
    tracing::info!("{} added the user {name}, as {}", caller.principal, role.name());
    accounts.save().map_err(unavailable)?;
    Ok(Json(invitation))
}

pub async fn set_rights(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
    body: Result<Json<RightsRequest>, JsonRejection>,
) -> Reply<User> {
    let Json(RightsRequest { role, targets }) = body?;
    check_targets(&api, &caller, targets.as_ref())?;
    change(&gate, name, |name, accounts| {
        let account = account_of(name, accounts)?;
        account.role = role;
        account.targets = targets;
        tracing::info!(
            "{} changed the rights of {name}, who is now {}",
            caller.principal,
            role.name()
        );
        Ok(shown(name, account))
    })
}

pub async fn invite(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
) -> Reply<Invitation> {
    change(&gate, name, |name, accounts| {
        let invitation = invitation(&api, &gate, name, account_of(name, accounts)?)?;
        tracing::info!("{} invited {name} again, which ends their password", caller.principal);
        Ok(invitation)
    })
}

pub async fn new_token(
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
) -> Reply<UserToken> {
    change(&gate, name, |name, accounts| {
        let token =
            Credentials::issue_token(account_of(name, accounts)?).map_err(Failure::broken)?;
        tracing::info!("{} made a token for {name}", caller.principal);
        Ok(UserToken { token })
    })
}

pub async fn remove(
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
) -> Reply<User> {
    change(&gate, name, |name, accounts| {
        let account = account_of(name, accounts)?;
        let user = shown(name, account);
        gate.credentials.endings.note(account.sessions.take_all(), SessionEnd::UserRemoved);
        accounts.by_name.remove(name);
        tracing::info!("{} removed the user {name}", caller.principal);
        Ok(user)
    })
}

fn change<T>(
    gate: &Authenticator,
    name: Name,
    work: impl FnOnce(&str, &mut Accounts) -> Result<T, Failure>,
) -> Reply<T> {
    let name = user_name(&name?.0).map_err(Failure::invalid)?;
    let mut accounts = accounts(gate)?;
    let result = work(&name, &mut accounts)?;
    accounts.save().map_err(unavailable)?;
    Ok(Json(result))
}

fn accounts(gate: &Authenticator) -> Result<MutexGuard<'_, Accounts>, Failure> {
    let accounts = gate.credentials.accounts();
    let damage = accounts.damage().cloned();
    damage.map_or(Ok(accounts), |damage| Err(unavailable(damage)))
}

fn account_of<'a>(name: &str, accounts: &'a mut Accounts) -> Result<&'a mut Account, Failure> {
    let hint = if accounts.by_name.is_empty() {
        "add one with `picket user add`".to_owned()
    } else {
        suggest(name, accounts.by_name.keys().map(String::as_str))
    };
    accounts.by_name.get_mut(name).ok_or_else(|| {
        let error = Diagnostic::new(format!("there is no user `{name}`"), hint);
        Failure(StatusCode::NOT_FOUND, error.to_string())
    })
}

fn check_targets(
    api: &Api,
    caller: &Caller,
    targets: Option<&BTreeSet<String>>,
) -> Result<(), Failure> {
    if targets.is_some_and(BTreeSet::is_empty) {
        return Err(Failure::invalid("name at least one target, or leave `targets` out for all"));
    }
    let config = api.config();
    targets.into_iter().flatten().try_for_each(|name| caller.target(&config, name).map(drop))
}

fn invitation(
    api: &Api,
    gate: &Authenticator,
    name: &str,
    account: &mut Account,
) -> Result<Invitation, Failure> {
    let secret = gate.credentials.invite(account, clock::now()).map_err(Failure::broken)?;
    let mut invitation = Invitation { user: shown(name, account), invitation: secret, link: None };
    invitation.link =
        api.config().public_url.as_ref().map(|site| invitation.link_to(site.as_str()));
    Ok(invitation)
}

fn shown(name: &str, account: &Account) -> User {
    let now = clock::now();
    User {
        name: name.to_owned(),
        role: account.role,
        targets: account.targets.clone(),
        has_password: account.password.is_some(),
        has_token: account.token.valid(now).next().is_some(),
        invited_until: account.invitation.valid(now).next().map(|pass| timestamp(pass.expires)),
        sessions: account.sessions.valid(now).count(),
    }
}

fn unavailable(why: Diagnostic) -> Failure {
    Failure(StatusCode::SERVICE_UNAVAILABLE, why.to_string())
}
