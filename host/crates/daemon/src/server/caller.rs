//! Who made a request, and what they may see.

use axum::http::StatusCode;
use blake3::Hash;
use picket_api::Role;
use picket_config::{Config, Target};
use picket_core::action::Origin;
use picket_core::principal::{Actor, Principal, Via};
use picket_core::rights::{Rights, Targets, UserRole};
use picket_core::text::clipped;

use super::Failure;

/// The credential that was shown, by its digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bearer {
    Operator,
    Agent,
    UserToken(Hash),
    Session(Hash),
    Ticket(Hash),
    Invitation(Hash),
    /// One that has just been checked.
    Password(Hash),
}

/// It is looked up for each request, so a change of rights holds at once.
#[derive(Clone, Debug)]
pub struct Caller {
    pub bearer: Bearer,
    pub principal: Principal,
    pub rights: Rights,
    /// For a session that is too old to decide anything.
    pub read_only: bool,
}

impl Caller {
    pub const AGENT: Self = Self {
        bearer: Bearer::Agent,
        principal: Principal { actor: Actor::Agent, via: Via::Token },
        rights: Rights { role: UserRole::Viewer, targets: Targets::All },
        read_only: false,
    };

    pub fn role(&self) -> Role {
        if self.bearer == Bearer::Agent { Role::Agent } else { Role::Operator }
    }

    pub fn origin(&self) -> Origin {
        match &self.principal.actor {
            Actor::Operator => Origin::Operator,
            Actor::User { name } => Origin::User { name: name.clone() },
            _ => Origin::Agent,
        }
    }

    /// Whether all that they read is redacted like a notice. So it is for viewers and the agent.
    pub fn is_masked(&self) -> bool {
        self.rights.role == UserRole::Viewer
    }

    pub fn sees(&self, target: &str) -> bool {
        self.rights.targets.include(target)
    }

    /// The answer is the same whether or not there is such a target.
    pub fn check_target(&self, target: &str) -> Result<(), Failure> {
        if self.sees(target) {
            return Ok(());
        }
        let who = self.principal.actor.in_words();
        Err(Failure::forbidden(format!("`{}` is not one of {who}'s targets", clipped(target, 64))))
    }

    /// The one that is named, or else all of the caller's.
    pub fn targets(&self, named: Option<&str>) -> Result<Targets, Failure> {
        match named {
            Some(name) => self.check_target(name).map(|()| Targets::one(name)),
            None => Ok(self.rights.targets.clone()),
        }
    }

    pub fn target<'a>(&self, config: &'a Config, name: &str) -> Result<&'a Target, Failure> {
        self.check_target(name)?;
        config.target(name).map_err(|mut error| {
            // The hint names other targets.
            error.hint.take_if(|_| self.rights.targets != Targets::All);
            Failure(StatusCode::NOT_FOUND, error.to_string())
        })
    }

    /// As [`Self::target`] does, for a route on which the others may also name a watch or a task.
    pub fn check_if_limited(&self, config: &Config, name: &str) -> Result<(), Failure> {
        if self.rights.targets == Targets::All {
            Ok(())
        } else {
            self.target(config, name).map(drop)
        }
    }
}
