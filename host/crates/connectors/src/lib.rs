//! Talks to a target: SSH, RCON, the game port, txAdmin, MariaDB and local processes.
//!
//! Each connector is a folder that implements the trait in `connector.rs`, and so owns its table in
//! the config, its kinds of action and their checks. To add one, write that folder and put it in
//! `ALL`. The config and the executor are handed the list as [`CONNECTORS`], and know no entry of it.
//!
//! Anyone may read through a connector, but a change needs the executor's `Permit`. A connector says
//! whether a failed request was sent, since only one that was not can safely be tried again. It knows
//! nothing of the store.

#[cfg(test)]
mod action_tests;
mod backoff;
mod checkup;
mod connector;
mod failure;
mod fivem;
mod game;
pub mod http;
pub mod http_client;
mod jobs;
mod machine;
mod mariadb;
mod probes;
mod rations;
pub mod rcon;
mod reading;
mod registry;
mod set;
mod ssh;
mod txadmin;

pub use self::checkup::{Check, Grade};
pub use self::connector::ConnectorKind;
pub use self::failure::{Failure, Reach, for_target};
pub use self::fivem::{assumed_observation, is_fivem};
pub use self::game::Player;
pub use self::jobs::{Ended, Ending, JobProcess, STREAMS, end_leftovers};
pub use self::rcon::network::is_public;
pub use self::reading::{Metrics, Reading};
pub use self::registry::{
    CONNECTORS, KINDS, Registry, idle_grants, inverse_of, is_safe_read, is_tunnelled, kinds_of,
};
pub use self::set::Connectors;
pub use self::ssh::config::{Ssh as SshConfig, SshLogin};
pub use self::ssh::{HostKeyStatus, offered_key};
pub use self::txadmin::config::TXADMIN_LOGS;

/// Each comes after those whose settings or link it uses. `picket status` shows them in this order.
const ALL: &[&dyn connector::Connector] = &[
    &ssh::SshConnector,
    &machine::MachineConnector,
    &rcon::RconConnector,
    &game::GameConnector,
    &txadmin::TxAdminConnector,
    &mariadb::MariaDbConnector,
    &fivem::FiveMConnector,
];

/// The most output that an action keeps.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
