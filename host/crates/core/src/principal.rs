//! Who or what made a decision, and how it reached Picket.

#[derive(Clone, Debug, PartialEq)]
pub struct Principal {
    pub actor: Actor,
    pub via: Via,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Actor {
    Operator,
    Agent,
    Model,
    Config,
    Runner,
    Rule {
        pack: String,
        rule: String,
    },
    /// The daemon, following its own rules.
    Picket,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Via {
    /// A token from the state folder, as the command line, MCP and scripts use.
    Token,
    Dashboard,
    /// It arose inside the daemon.
    Daemon,
    /// It was recorded by a release that did not note this.
    #[default]
    Unknown,
}

impl Principal {
    pub const PICKET: Self = Self { actor: Actor::Picket, via: Via::Daemon };

    pub fn operator(via: Via) -> Self {
        Self { actor: Actor::Operator, via }
    }
}
