//! Who or what made a decision, and how it reached Picket.

use std::fmt;

use crate::text::is_name;

/// Those of the other actors, which share a column with users' names in the audit.
const RESERVED_NAMES: [&str; 6] = ["operator", "agent", "model", "config", "runner", "picket"];

#[derive(Clone, Debug, PartialEq)]
pub struct Principal {
    pub actor: Actor,
    pub via: Via,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Actor {
    /// Whoever can read the state folder.
    Operator,
    User {
        name: String,
    },
    /// A person whom a channel lists as staff, and who is none of Picket's users.
    DiscordUser {
        id: String,
    },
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
    /// A token, as the command line, MCP and scripts use.
    Token,
    Dashboard,
    /// A button under one of the bot's messages.
    Discord,
    /// It arose inside the daemon.
    Daemon,
    /// It was recorded by a release that did not note this.
    #[default]
    Unknown,
}

/// In lower case, so that two people cannot differ by that alone.
pub fn user_name(typed: &str) -> Result<String, String> {
    let name = typed.trim().to_ascii_lowercase();
    if !is_name(&name) || !name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        Err("a user's name has up to 64 of a-z, 0-9, `-`, `_` and `.`, and starts with a letter \
             or a digit"
            .to_owned())
    } else if RESERVED_NAMES.contains(&name.as_str()) {
        Err(format!("the audit already uses the name `{name}`; choose another"))
    } else {
        Ok(name)
    }
}

impl Actor {
    /// For the middle of a sentence.
    pub fn in_words(&self) -> String {
        match self {
            Self::User { name } => name.clone(),
            Self::DiscordUser { id } => format!("the Discord user {id}"),
            Self::Picket => "Picket".to_owned(),
            Self::Rule { .. } => format!("the rule {self}"),
            _ => format!("the {self}"),
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("operator"),
            Self::User { name } => f.write_str(name),
            Self::DiscordUser { id } => write!(f, "discord:{id}"),
            Self::Agent => f.write_str("agent"),
            Self::Model => f.write_str("model"),
            Self::Config => f.write_str("config"),
            Self::Runner => f.write_str("runner"),
            Self::Rule { pack, rule } => write!(f, "{pack}/{rule}"),
            Self::Picket => f.write_str("picket"),
        }
    }
}

impl Via {
    pub fn name(self) -> &'static str {
        match self {
            Self::Token => "token",
            Self::Dashboard => "dashboard",
            Self::Discord => "discord",
            Self::Daemon => "daemon",
            Self::Unknown => "unknown",
        }
    }
}

/// For the daemon's log, as in "ana (by dashboard)".
impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (by {})", self.actor.in_words(), self.via.name())
    }
}

impl Principal {
    pub const PICKET: Self = Self { actor: Actor::Picket, via: Via::Daemon };

    pub fn operator(via: Via) -> Self {
        Self { actor: Actor::Operator, via }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_user_can_pass_for_another_actor() {
        use Actor::{Agent, Config, Model, Operator, Picket, Runner};
        let rule = Actor::Rule { pack: "fivem".into(), rule: "crash".into() };
        let stranger = Actor::DiscordUser { id: "7".into() };
        for actor in [Operator, Agent, Model, Config, Runner, Picket, rule, stranger] {
            assert!(user_name(&actor.to_string().to_uppercase()).is_err(), "{actor}");
        }
        for name in ["", "..", "-v", "ana b", "ana:b", "аna", &"a".repeat(65)] {
            assert!(user_name(name).is_err(), "{name}");
        }
        assert_eq!(user_name(" Ana.B ").unwrap(), "ana.b");
    }
}
