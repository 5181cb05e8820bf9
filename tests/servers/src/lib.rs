//! The servers that tests talk to, on loopback and in scratch folders.
//!
//! `sshd` and `mariadb` start the real programs. The others are stand-ins.

mod background;
pub mod fxserver;
pub mod mariadb;
pub mod model;
mod port;
pub mod relay;
pub mod releases;
pub mod server_folder;
pub mod sshd;
pub mod tls;
pub mod txadmin;
pub mod webhook;
