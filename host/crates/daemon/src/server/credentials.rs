//! Recognises tokens, and issues the tickets, invitations and sessions that keep them out of links
//! and browsers.

use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use blake3::Hash;
use picket_api::wire::SessionEnd;
use picket_core::principal::{Actor, Principal, Via};
use picket_core::rights::Rights;
use picket_core::secret::new_token;
use picket_core::time::{DAY, HOUR, MINUTE, Millis};
use picket_platform::private_files;

use super::accounts::{Account, Accounts};
use super::caller::{Bearer, Caller};
use super::endings::Endings;
use super::passes::{Pass, Passes};
use super::passwords::PasswordHash;

const TICKET_LASTS: Millis = 15 * MINUTE;
const MAX_TICKETS: usize = 16;
const INVITATION_LASTS: Millis = 2 * DAY;
const SESSION_LASTS: Millis = 7 * DAY;
const SESSION_DECIDES_FOR: Millis = 12 * HOUR;
const SESSION_IS_FRESH_FOR: Millis = 10 * MINUTE;
const MAX_SESSIONS: usize = 64;
const MAX_SESSIONS_PER_USER: usize = 8;

/// It holds digests, which compare in constant time.
pub struct Credentials {
    /// From the operator's token, so that a new token ends every session.
    key: [u8; 32],
    operator: Hash,
    agent: Hash,
    tickets: Mutex<Passes>,
    /// The operator's. A user's are in their account.
    sessions: Mutex<Passes>,
    sessions_file: PathBuf,
    accounts: Mutex<Accounts>,
    pub endings: Endings,
}

/// A session's token, and when it expires.
type NewSession = (String, Millis);

impl Credentials {
    pub fn new(operator: &str, agent: &str, sessions_file: PathBuf, accounts: Accounts) -> Self {
        let key = blake3::derive_key("picket credentials", operator.as_bytes());
        // Without the file, people only have to sign in again.
        let saved = fs::read_to_string(&sessions_file).unwrap_or_default();
        Self {
            key,
            operator: blake3::keyed_hash(&key, operator.as_bytes()),
            agent: blake3::keyed_hash(&key, agent.as_bytes()),
            tickets: Mutex::default(),
            sessions: Mutex::new(saved.into()),
            sessions_file,
            accounts: Mutex::new(accounts),
            endings: Endings::default(),
        }
    }

    pub fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.accounts.lock().unwrap()
    }

    pub fn bearer(&self, token: &str, now: Millis) -> Option<Bearer> {
        let digest = self.digest(token);
        // The agent's token is tried first, so that if the two were equal, neither could approve.
        if digest == self.agent {
            Some(Bearer::Agent)
        } else if digest == self.operator {
            Some(Bearer::Operator)
        } else {
            let passes = [
                Bearer::Session(digest),
                Bearer::UserToken(blake3::hash(token.as_bytes())),
                Bearer::Ticket(digest),
                Bearer::Invitation(digest),
            ];
            let is_valid = |&pass: &Bearer| self.caller(pass, now).is_some();
            passes.into_iter().find(is_valid).filter(|_| self.agent != self.operator)
        }
    }

    /// None unless the token was a session's, and Picket still knows of it.
    pub fn why_ended(&self, token: &str, now: Millis) -> Option<SessionEnd> {
        let digest = self.digest(token);
        let is_operators = self.sessions.lock().unwrap().has_expired(digest, now);
        let is_users = |account: &Account| account.sessions.has_expired(digest, now);
        let has_expired = is_operators || self.accounts().by_name.values().any(is_users);
        has_expired.then_some(SessionEnd::Expired).or_else(|| self.endings.of(digest))
    }

    /// None once the credential has ended.
    pub fn caller(&self, bearer: Bearer, now: Millis) -> Option<Caller> {
        let is_token = matches!(bearer, Bearer::Operator | Bearer::UserToken(_));
        let via = if is_token { Via::Token } else { Via::Dashboard };
        let caller = |actor, rights, read_only| {
            Some(Caller { bearer, principal: Principal { actor, via }, rights, read_only })
        };
        match bearer {
            Bearer::Agent => return Some(Caller::AGENT),
            Bearer::Operator => return caller(Actor::Operator, Rights::ALL, false),
            Bearer::Ticket(digest) => {
                self.tickets.lock().unwrap().find(digest, now)?;
                return caller(Actor::Operator, Rights::ALL, false);
            }
            Bearer::Session(digest) => {
                if let Some(pass) = self.sessions.lock().unwrap().find(digest, now) {
                    return caller(Actor::Operator, Rights::ALL, now >= pass.decides_until);
                }
            }
            Bearer::UserToken(_) | Bearer::Invitation(_) | Bearer::Password(_) => {}
        }
        let accounts = self.accounts();
        let (name, account) =
            accounts.by_name.iter().find(|(_, account)| holds(account, bearer, now))?;
        let read_only = matches!(bearer, Bearer::Session(digest)
            if account.sessions.find(digest, now).is_none_or(|pass| now >= pass.decides_until));
        caller(Actor::User { name: name.clone() }, account.rights(), read_only)
    }

    /// Whether its holder has only just shown who they are, as a token's does with each request.
    pub fn is_fresh(&self, bearer: Bearer, now: Millis) -> bool {
        let Bearer::Session(digest) = bearer else { return true };
        let of_operator = self.sessions.lock().unwrap().find(digest, now);
        let of_user =
            || self.accounts().by_name.values().find_map(|user| user.sessions.find(digest, now));
        of_operator.or_else(of_user).is_some_and(|pass| {
            now + SESSION_DECIDES_FOR < pass.decides_until + SESSION_IS_FRESH_FOR
        })
    }

    /// Ends the user's other sessions, and gives how many. None if `old` is no longer their password.
    pub fn change_password(
        &self,
        old: Bearer,
        new: PasswordHash,
        asker: Bearer,
        now: Millis,
    ) -> Result<Option<usize>> {
        let mut accounts = self.accounts();
        let holder = accounts.by_name.values_mut().find(|account| holds(account, old, now));
        let Some(account) = holder else { return Ok(None) };
        account.password = Some(new);
        let is_other = |pass: &Pass| asker != Bearer::Session(pass.digest);
        let ended: Vec<Pass> = account.sessions.valid(now).filter(is_other).collect();
        for pass in &ended {
            account.sessions.remove(pass.digest);
        }
        let count = ended.len();
        self.endings.note(ended, SessionEnd::PasswordChanged);
        accounts.save()?;
        Ok(Some(count))
    }

    /// With when it expires.
    pub fn issue_ticket(&self, now: Millis) -> Result<(String, Millis)> {
        let ticket = new_token()?;
        let expires = now + TICKET_LASTS;
        let pass = Pass { digest: self.digest(&ticket), expires, decides_until: 0 };
        self.tickets.lock().unwrap().add(pass, MAX_TICKETS);
        Ok((ticket, expires))
    }

    /// The old password and its sessions end now, as they may be in the wrong hands.
    pub fn invite(&self, account: &mut Account, now: Millis) -> Result<String> {
        let invitation = new_token()?;
        account.invitation = Passes::only(self.digest(&invitation), now + INVITATION_LASTS);
        account.password = None;
        self.endings.note(account.sessions.take_all(), SessionEnd::PasswordReset);
        Ok(invitation)
    }

    /// It replaces the user's last. Unlike a session, it outlasts the operator's token.
    pub fn issue_token(account: &mut Account) -> Result<String> {
        let token = new_token()?;
        account.token = Passes::only(blake3::hash(token.as_bytes()), Millis::MAX);
        Ok(token)
    }

    /// A ticket is spent on it.
    pub fn sign_in(&self, bearer: Bearer, now: Millis) -> Result<Option<NewSession>> {
        match bearer {
            Bearer::Operator => {}
            Bearer::Ticket(digest) if self.tickets.lock().unwrap().remove(digest).is_some() => {}
            Bearer::Password(_) => return self.sign_user_in(bearer, now, |_| ()),
            _ => return Ok(None),
        }
        let (token, pass) = self.new_session(now)?;
        let mut sessions = self.sessions.lock().unwrap();
        self.endings.note(sessions.add(pass, MAX_SESSIONS), SessionEnd::Displaced);
        // Signing in still works, because a full disk is just when someone needs the dashboard.
        if let Err(error) = self.save(&sessions) {
            tracing::warn!("a session will not outlast a restart, as it cannot be saved: {error}");
        }
        Ok(Some((token, pass.expires)))
    }

    /// Spends the invitation on the password, and signs its user in.
    pub fn accept(
        &self,
        invitation: Hash,
        password: PasswordHash,
        now: Millis,
    ) -> Result<Option<NewSession>> {
        self.sign_user_in(Bearer::Invitation(invitation), now, |account| {
            account.invitation = Passes::default();
            account.password = Some(password);
        })
    }

    /// A session ends itself, a user's token ends that user's sessions, and the operator's token
    /// ends every session, ticket and invitation.
    pub fn sign_out(&self, bearer: Bearer, now: Millis) -> Result<()> {
        let mut accounts = self.accounts();
        let mut has_changed = false;
        for account in accounts.by_name.values_mut() {
            match bearer {
                Bearer::Operator => account.invitation = Passes::default(),
                Bearer::UserToken(_) if holds(account, bearer, now) => {}
                Bearer::Session(digest) => {
                    let ended = account.sessions.remove(digest);
                    has_changed |= ended.is_some();
                    self.endings.note(ended, SessionEnd::SignedOut);
                    continue;
                }
                _ => continue,
            }
            self.endings.note(account.sessions.take_all(), SessionEnd::SignedOut);
            has_changed = true;
        }
        let saved = if has_changed { accounts.save() } else { Ok(()) };
        drop(accounts);
        self.sign_operator_out(bearer)?;
        Ok(saved?)
    }

    fn sign_operator_out(&self, bearer: Bearer) -> Result<()> {
        let mut sessions = self.sessions.lock().unwrap();
        if bearer == Bearer::Operator {
            self.endings.note(sessions.take_all(), SessionEnd::SignedOut);
            *self.tickets.lock().unwrap() = Passes::default();
        } else if let Bearer::Session(digest) = bearer
            && let Some(ended) = sessions.remove(digest)
        {
            self.endings.note([ended], SessionEnd::SignedOut);
        } else {
            return Ok(());
        }
        // If the save fails, the old file is removed, as it would restore the session at the next
        // start.
        let forgotten = self.save(&sessions).or_else(|_| fs::remove_file(&self.sessions_file));
        if self.sessions_file.exists() {
            forgotten.with_context(|| {
                let file = self.sessions_file.display();
                format!("it has ended, but a restart would bring it back until {file} is deleted")
            })?;
        }
        Ok(())
    }

    /// The credential is checked again under the lock, as hashing a password takes a while.
    fn sign_user_in(
        &self,
        bearer: Bearer,
        now: Millis,
        change: impl FnOnce(&mut Account),
    ) -> Result<Option<NewSession>> {
        let (token, pass) = self.new_session(now)?;
        let mut accounts = self.accounts();
        let holder = accounts.by_name.values_mut().find(|account| holds(account, bearer, now));
        let Some(account) = holder else { return Ok(None) };
        change(account);
        self.endings.note(account.sessions.add(pass, MAX_SESSIONS_PER_USER), SessionEnd::Displaced);
        // A failure shows in the status, and the save is tried again.
        let _ = accounts.save();
        Ok(Some((token, pass.expires)))
    }

    fn new_session(&self, now: Millis) -> Result<(String, Pass)> {
        let token = new_token()?;
        let pass = Pass {
            digest: self.digest(&token),
            expires: now + SESSION_LASTS,
            decides_until: now + SESSION_DECIDES_FOR,
        };
        Ok((token, pass))
    }

    fn save(&self, sessions: &Passes) -> std::io::Result<()> {
        private_files::write(&self.sessions_file, &[String::from(sessions.clone()).as_bytes()])
    }

    fn digest(&self, token: &str) -> Hash {
        blake3::keyed_hash(&self.key, token.as_bytes())
    }
}

fn holds(account: &Account, bearer: Bearer, now: Millis) -> bool {
    match bearer {
        Bearer::UserToken(digest) => account.token.find(digest, now).is_some(),
        Bearer::Session(digest) => account.sessions.find(digest, now).is_some(),
        Bearer::Invitation(digest) => account.invitation.find(digest, now).is_some(),
        Bearer::Password(digest) => {
            account.password.as_ref().is_some_and(|password| password.digest() == digest)
        }
        Bearer::Operator | Bearer::Agent | Bearer::Ticket(_) => false,
    }
}

#[cfg(test)]
mod tests;
