//! What a token allows.

use picket_core::action::Origin;

/// Whose token it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Operator,
    /// It can read and propose, but never approve.
    Agent,
}

impl Role {
    pub fn origin(self) -> Origin {
        match self {
            Self::Operator => Origin::Operator,
            Self::Agent => Origin::Agent,
        }
    }

    pub fn token_file(self) -> &'static str {
        match self {
            Self::Operator => "token",
            Self::Agent => "agent-token",
        }
    }
}
