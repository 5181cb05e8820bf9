//! What a route asks of its caller: a kind of credential, a role, and perhaps every target.

use axum::Extension;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use picket_core::rights::{Targets, UserRole};

use super::caller::{Bearer, Caller};
use super::{Authenticator, Failure};

pub const ONLY_READS: &str =
    "sign in again to do this: after 12 hours or a restart, a session only reads";

/// The credentials that a route takes.
#[derive(Clone, Copy)]
pub enum Access {
    /// People, and the agent's token too.
    Agents,
    /// Any token, but no browser. These run commands, one of which could copy a token.
    Tokens,
    /// People's tokens and sessions.
    People,
    /// People's tokens, and sessions that have just begun. These decide who may come in, so a
    /// session that is found open later must not be able to make itself last.
    Fresh,
    /// People's tokens. These make tokens, with which a session could run commands.
    PeoplesTokens,
    /// The operator's token itself.
    Owner,
    /// The operator's token, a sign-in ticket, or a name and a password.
    SignIn,
    Invitee,
}

/// The rights that a route asks of a person. What the agent may do follows from [`Access`] alone.
#[derive(Clone, Copy)]
pub struct Need {
    pub role: UserRole,
    /// Without this, the handler must keep to the caller's targets.
    pub all_targets: bool,
}

pub const VIEWER: Need = Need { role: UserRole::Viewer, all_targets: false };
pub const STAFF: Need = Need { role: UserRole::Staff, all_targets: false };
pub const VIEWER_OF_ALL: Need = Need { role: UserRole::Viewer, all_targets: true };
pub const STAFF_OF_ALL: Need = Need { role: UserRole::Staff, all_targets: true };
pub const ADMIN_OF_ALL: Need = Need { role: UserRole::Admin, all_targets: true };

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agents => "agents",
            Self::Tokens => "tokens",
            Self::People => "people",
            Self::Fresh => "fresh",
            Self::PeoplesTokens => "peoples-tokens",
            Self::Owner => "owner",
            Self::SignIn => "sign-in",
            Self::Invitee => "invitee",
        }
    }

    fn objection_to(self, bearer: Bearer) -> Option<&'static str> {
        use Access::{Agents, Fresh, Invitee, Owner, People, PeoplesTokens, SignIn, Tokens};
        Some(match (bearer, self) {
            (
                Bearer::Operator,
                Agents | Tokens | People | Fresh | PeoplesTokens | Owner | SignIn,
            )
            | (Bearer::UserToken(_), Agents | Tokens | People | Fresh | PeoplesTokens)
            | (Bearer::Session(_), Agents | People | Fresh)
            | (Bearer::Agent, Agents | Tokens)
            | (Bearer::Ticket(_) | Bearer::Password(_), SignIn)
            | (Bearer::Invitation(_), Invitee) => return None,
            (Bearer::Operator, _) | (_, Invitee) => "this takes an invitation",
            (Bearer::UserToken(_), _) => "a user signs a browser in with their name and password",
            (Bearer::Session(_), _) => "a browser's session cannot do this; use a token",
            (Bearer::Agent, _) => {
                "the agent's token can read and propose, but this is for a person"
            }
            (Bearer::Ticket(_) | Bearer::Password(_), _) => "a ticket only signs a browser in",
            (Bearer::Invitation(_), _) => "an invitation only sets a password",
        })
    }
}

impl Need {
    fn objection_to(self, caller: &Caller, changes: bool) -> Option<String> {
        let who = caller.principal.actor.in_words();
        let role = caller.rights.role;
        if caller.bearer == Bearer::Agent {
            None
        } else if role < self.role {
            Some(format!(
                "this needs the role {}, and {who}'s is {}",
                self.role.name(),
                role.name()
            ))
        } else if self.all_targets && caller.rights.targets != Targets::All {
            Some(format!("this concerns all of Picket, and {who} is limited to some targets"))
        } else if caller.read_only && changes && self.role > UserRole::Viewer {
            Some(ONLY_READS.into())
        } else {
            None
        }
    }
}

pub async fn admit(
    State((access, need)): State<(Access, Need)>,
    Extension(gate): Extension<Authenticator>,
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let objection = access.objection_to(caller.bearer).map(str::to_owned);
    match objection.or_else(|| need.objection_to(&caller, !request.method().is_safe())) {
        Some(why) => Err(Failure::forbidden(why)),
        None if matches!(access, Access::Fresh) && !gate.is_fresh(&caller) => Err(stale()),
        None => Ok(next.run(request).await),
    }
}

pub fn stale() -> Failure {
    Failure::forbidden(
        "sign in again to do this: a session can change who has access only in its first 10 minutes",
    )
}
