//! Tokens, and the tickets and sessions that keep the operator's token out of links and browsers.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use blake3::Hash;
use picket_api::Role;
use picket_core::principal::{Actor, Principal, Via};
use picket_core::secret::new_token;
use picket_core::time::{DAY, MINUTE, Millis};
use picket_platform::private_files;

use super::passes::Passes;

const TICKET_LASTS: Millis = 15 * MINUTE;
const MAX_TICKETS: usize = 16;
const SESSION_LASTS: Millis = 7 * DAY;
const MAX_SESSIONS: usize = 64;

/// It holds digests, which compare in constant time.
pub struct Credentials {
    /// From the operator's token, so that a new token ends every session.
    key: [u8; 32],
    operator: Hash,
    agent: Hash,
    tickets: Mutex<Passes>,
    sessions: Mutex<Passes>,
    sessions_file: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bearer {
    Operator,
    Agent,
    Session(Hash),
    Ticket(Hash),
}

impl Bearer {
    pub fn principal(self) -> Principal {
        match self {
            Self::Operator => Principal::operator(Via::Token),
            Self::Agent => Principal { actor: Actor::Agent, via: Via::Token },
            Self::Session(_) | Self::Ticket(_) => Principal::operator(Via::Dashboard),
        }
    }

    pub fn role(self) -> Role {
        if self == Self::Agent { Role::Agent } else { Role::Operator }
    }
}

impl Credentials {
    pub fn new(operator: &str, agent: &str, sessions_file: PathBuf) -> Self {
        let key = blake3::derive_key("picket credentials", operator.as_bytes());
        // Without the file, people only have to sign in again.
        let saved = fs::read_to_string(&sessions_file).unwrap_or_default();
        Self {
            key,
            operator: blake3::keyed_hash(&key, operator.as_bytes()),
            agent: blake3::keyed_hash(&key, agent.as_bytes()),
            tickets: Mutex::default(),
            sessions: Mutex::new(Passes::read(&saved)),
            sessions_file,
        }
    }

    pub fn bearer(&self, token: &str, now: Millis) -> Option<Bearer> {
        let digest = self.digest(token);
        // The agent's token is tried first, so that if the two were equal, neither could approve.
        if digest == self.agent {
            Some(Bearer::Agent)
        } else if digest == self.operator {
            Some(Bearer::Operator)
        } else {
            let passes = [Bearer::Session(digest), Bearer::Ticket(digest)];
            passes.into_iter().find(|&pass| self.agent != self.operator && self.is_valid(pass, now))
        }
    }

    pub fn is_valid(&self, bearer: Bearer, now: Millis) -> bool {
        match bearer {
            Bearer::Operator | Bearer::Agent => true,
            Bearer::Session(digest) => self.sessions.lock().unwrap().holds(digest, now),
            Bearer::Ticket(digest) => self.tickets.lock().unwrap().holds(digest, now),
        }
    }

    /// With when it expires.
    pub fn issue_ticket(&self, now: Millis) -> Result<(String, Millis)> {
        let ticket = new_token()?;
        let expires = now + TICKET_LASTS;
        self.tickets.lock().unwrap().add(self.digest(&ticket), expires, MAX_TICKETS);
        Ok((ticket, expires))
    }

    /// A session's token, and when it expires. A ticket is spent on it.
    pub fn sign_in(&self, bearer: Bearer, now: Millis) -> Result<Option<(String, Millis)>> {
        let token = new_token()?;
        let expires = now + SESSION_LASTS;
        let mut sessions = self.sessions.lock().unwrap();
        match bearer {
            Bearer::Operator => {}
            Bearer::Ticket(digest) if self.tickets.lock().unwrap().remove(digest) => {}
            _ => return Ok(None),
        }
        sessions.add(self.digest(&token), expires, MAX_SESSIONS);
        // Signing in still works, because a full disk is just when someone needs the dashboard.
        if let Err(error) = self.save(&sessions) {
            tracing::warn!("a session will not outlast a restart, as it cannot be saved: {error}");
        }
        Ok(Some((token, expires)))
    }

    /// Ends the bearer's own session, or every session and ticket for the operator's token.
    pub fn sign_out(&self, bearer: Bearer) -> Result<()> {
        let mut sessions = self.sessions.lock().unwrap();
        match bearer {
            Bearer::Operator => {
                *sessions = Passes::default();
                *self.tickets.lock().unwrap() = Passes::default();
            }
            Bearer::Session(digest) => _ = sessions.remove(digest),
            Bearer::Agent | Bearer::Ticket(_) => return Ok(()),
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

    fn save(&self, sessions: &Passes) -> std::io::Result<()> {
        private_files::write(&self.sessions_file, &[sessions.written().as_bytes()])
    }

    fn digest(&self, token: &str) -> Hash {
        blake3::keyed_hash(&self.key, token.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use tempfile::{TempDir, tempdir};

    use super::*;

    fn start(folder: &TempDir) -> Credentials {
        Credentials::new("operator", "agent", folder.path().join("sessions"))
    }

    fn session(credentials: &Credentials) -> String {
        credentials.sign_in(Bearer::Operator, 0).unwrap().unwrap().0
    }

    #[test]
    fn a_ticket_signs_in_once_and_only_for_a_time() {
        let folder = tempdir().unwrap();
        let credentials = start(&folder);
        let (ticket, expires) = credentials.issue_ticket(0).unwrap();
        assert_eq!(credentials.bearer(&ticket, expires), None);
        let bearer = credentials.bearer(&ticket, expires - 1).unwrap();
        assert!(credentials.sign_in(bearer, 0).unwrap().is_some());
        assert_eq!(credentials.sign_in(bearer, 0).unwrap(), None);
        assert_eq!(credentials.bearer(&ticket, 0), None);
    }

    #[test]
    fn a_session_outlasts_a_restart_but_not_its_time_or_a_new_token() {
        let folder = tempdir().unwrap();
        let token = session(&start(&folder));
        let file = folder.path().join("sessions");
        let restarted = start(&folder);
        let bearer = restarted.bearer(&token, 7 * DAY - 1).unwrap();
        assert!(matches!(bearer, Bearer::Session(_)));
        assert_eq!(restarted.bearer(&token, 7 * DAY), None);
        assert_eq!(restarted.bearer(&format!("{token}0"), 0), None);
        assert_eq!(restarted.sign_in(bearer, 0).unwrap(), None);
        assert_eq!(Credentials::new("replaced", "agent", file.clone()).bearer(&token, 0), None);
        assert_eq!(Credentials::new("operator", "operator", file.clone()).bearer(&token, 0), None);
        assert!(!fs::read_to_string(file).unwrap().contains(&token[4..]));
    }

    #[test]
    fn signing_out_ends_one_session_or_all_for_good() {
        let folder = tempdir().unwrap();
        let credentials = start(&folder);
        let tokens = [(); 2].map(|()| session(&credentials));
        let valid = |credentials: &Credentials| {
            tokens.each_ref().map(|token| credentials.bearer(token, 0).is_some())
        };
        credentials.sign_out(credentials.bearer(&tokens[0], 0).unwrap()).unwrap();
        assert_eq!([valid(&credentials), valid(&start(&folder))], [[false, true]; 2]);
        let (ticket, _) = credentials.issue_ticket(0).unwrap();
        credentials.sign_out(Bearer::Operator).unwrap();
        assert_eq!(credentials.bearer(&ticket, 0), None);
        assert_eq!([valid(&credentials), valid(&start(&folder))], [[false, false]; 2]);
    }

    #[test]
    fn the_oldest_session_makes_room() {
        let folder = tempdir().unwrap();
        let credentials = start(&folder);
        let tokens = [(); MAX_SESSIONS + 1].map(|()| session(&credentials));
        let ended = tokens.iter().filter(|token| start(&folder).bearer(token, 0).is_none());
        assert_eq!(ended.collect::<Vec<_>>(), [&tokens[0]]);
    }

    #[test]
    fn sessions_work_though_they_cannot_be_saved() {
        let folder = tempdir().unwrap();
        let credentials = Credentials::new("operator", "agent", folder.path().join("no/sessions"));
        let token = session(&credentials);
        credentials.sign_out(credentials.bearer(&token, 0).unwrap()).unwrap();
        assert_eq!(credentials.bearer(&token, 0), None);

        // A folder in the file's place can be neither replaced nor deleted.
        fs::create_dir(folder.path().join("sessions")).unwrap();
        let error = start(&folder).sign_out(Bearer::Operator).unwrap_err();
        assert!(error.to_string().contains("a restart would bring it back"));
    }
}
