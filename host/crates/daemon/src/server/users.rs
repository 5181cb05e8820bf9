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

pub async fn list(Extension(gate): Gate, Extension(caller): Extension<Caller>) -> Reply<Users> {
    let needs_sign_in = !gate.is_fresh(&caller);
    let accounts = accounts(&gate)?;
    let users = accounts.by_name.iter().map(|(name, account)| shown(name, account));
    Ok(Json(Users { users: users.collect(), needs_sign_in }))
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
    let summary = format!("added the user {name}, as {}", in_words(&invitation.user));
    save(&api, &caller, accounts, &summary)?;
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
    change(&api, &gate, &caller, name, |name, accounts| {
        let account = account_of(name, accounts)?;
        account.role = role;
        account.targets = targets;
        let user = shown(name, account);
        Ok((format!("changed the rights of {name}, who is now {}", in_words(&user)), user))
    })
}

pub async fn invite(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
) -> Reply<Invitation> {
    change(&api, &gate, &caller, name, |name, accounts| {
        let invitation = invitation(&api, &gate, name, account_of(name, accounts)?)?;
        Ok((format!("invited {name} again, which ends their password"), invitation))
    })
}

pub async fn new_token(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
) -> Reply<UserToken> {
    change(&api, &gate, &caller, name, |name, accounts| {
        let token =
            Credentials::issue_token(account_of(name, accounts)?).map_err(Failure::broken)?;
        Ok((format!("made a token for {name}"), UserToken { token }))
    })
}

pub async fn remove(
    State(api): State<Api>,
    Extension(gate): Gate,
    Extension(caller): Extension<Caller>,
    name: Name,
) -> Reply<User> {
    change(&api, &gate, &caller, name, |name, accounts| {
        let account = account_of(name, accounts)?;
        let user = shown(name, account);
        gate.credentials.endings.note(account.sessions.take_all(), SessionEnd::UserRemoved);
        accounts.by_name.remove(name);
        Ok((format!("removed the user {name}"), user))
    })
}

/// `work` gives what it did, for the record, and the answer.
fn change<T>(
    api: &Api,
    gate: &Authenticator,
    caller: &Caller,
    name: Name,
    work: impl FnOnce(&str, &mut Accounts) -> Result<(String, T), Failure>,
) -> Reply<T> {
    let name = user_name(&name?.0).map_err(Failure::invalid)?;
    let mut accounts = accounts(gate)?;
    let (summary, result) = work(&name, &mut accounts)?;
    save(api, caller, accounts, &summary)?;
    Ok(Json(result))
}

/// The change holds even if it cannot be saved, so it is recorded either way.
fn save(
    api: &Api,
    caller: &Caller,
    mut accounts: MutexGuard<Accounts>,
    summary: &str,
) -> Result<(), Failure> {
    let saved = accounts.save();
    drop(accounts);
    tokio::task::block_in_place(|| api.record(&caller.principal, summary));
    saved.map_err(unavailable)
}

fn in_words(User { role, targets, .. }: &User) -> String {
    let named = targets.as_ref().map(|names| Vec::from_iter(names.iter().cloned()).join(", "));
    format!("{} of {}", role.name(), named.as_deref().unwrap_or("all targets"))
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
