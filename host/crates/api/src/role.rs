//! What a token allows.

/// Whose token it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A person: the operator, or with `PICKET_TOKEN_FILE` a user.
    Operator,
    /// It can read and propose, but never approve.
    Agent,
}

impl Role {
    pub fn token_file(self) -> &'static str {
        match self {
            Self::Operator => "token",
            Self::Agent => "agent-token",
        }
    }
}
