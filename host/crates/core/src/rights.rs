//! What a person may do, and on which targets.
//!
//! Rights say nothing of how a person was recognised. Each way in finds its caller's
//! [`Principal`](crate::principal::Principal) and rights, and the same checks then serve them all.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Each may do all that the one before it may.
#[derive(
    Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum UserRole {
    Viewer,
    Staff,
    Admin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    /// Also watches, tasks, and whatever belongs to no target.
    All,
    Only(BTreeSet<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rights {
    pub role: UserRole,
    pub targets: Targets,
}

impl UserRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Staff => "staff",
            Self::Admin => "admin",
        }
    }
}

impl FromStr for UserRole {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Viewer, Self::Staff, Self::Admin].into_iter();
        all.find(|role| role.name().eq_ignore_ascii_case(name)).ok_or("use viewer, staff or admin")
    }
}

impl Targets {
    pub fn one(name: &str) -> Self {
        Self::Only([name.to_owned()].into())
    }

    pub fn include(&self, target: &str) -> bool {
        self.names().is_none_or(|names| names.contains(target))
    }

    /// None for all.
    pub fn names(&self) -> Option<&BTreeSet<String>> {
        match self {
            Self::All => None,
            Self::Only(names) => Some(names),
        }
    }
}

impl From<Option<BTreeSet<String>>> for Targets {
    fn from(names: Option<BTreeSet<String>>) -> Self {
        names.map_or(Self::All, Self::Only)
    }
}

impl Rights {
    /// The operator's.
    pub const ALL: Self = Self { role: UserRole::Admin, targets: Targets::All };

    pub fn allow(&self, needed: UserRole, target: &str) -> bool {
        self.role >= needed && self.targets.include(target)
    }
}
