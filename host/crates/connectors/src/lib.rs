//! Talks to a target: SSH, RCON, the game port, txAdmin, MariaDB and local processes.
//!
//! Anyone may read through a connector, but a change needs the executor's `Permit`. A connector says
//! whether a failed request was sent, since only one that was not can safely be tried again. It knows
//! nothing of the store.

mod checkup;
mod control;
mod failure;
mod game;
pub mod http;
pub mod http_client;
mod jobs;
mod machine;
mod mariadb;
mod observe;
mod perform;
mod rations;
pub mod rcon;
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
pub use self::set::{ConnectorKind, Connectors};
pub use self::ssh::{HostKeyStatus, offered_key};
pub use self::txadmin::tells_of_restart;

/// A health sample, by the names that rules use.
pub type Metrics = BTreeMap<&'static str, f64>;

/// The most output that an action keeps.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
