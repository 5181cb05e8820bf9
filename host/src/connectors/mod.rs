//! Talks to targets: SSH, RCON, the game's JSON endpoints, txAdmin and MariaDB.
//!
//! Whatever can change a target is private to this module, and the only way in is
//! [`Connectors::perform`], which takes the executor's permit.

mod checkup;
mod control;
mod failure;
mod game;
pub mod http;
mod jobs;
mod machine;
mod mariadb;
mod observe;
mod perform;
mod rations;
mod rcon;
mod set;
mod ssh;
mod txadmin;

use std::collections::BTreeMap;

pub use self::checkup::{Check, Grade};
pub use self::failure::{Failure, Reach, for_target};
pub use self::game::Player;
pub use self::jobs::{Ended, Ending, JobProcess, STREAMS, end_leftovers};
pub use self::observe::Reading;
pub use self::perform::describe;
pub use self::rcon::network::is_public;
pub use self::set::{Connectors, Part};
pub use self::ssh::{Standing, offered_key};
pub use self::txadmin::tells_of_restart;

/// A health sample, by the names that rules use.
pub type Metrics = BTreeMap<&'static str, f64>;

/// The most output that an action keeps.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
