//! The servers that tests talk to, on loopback and in scratch folders.
//!
//! `sshd`, `caddy`, `mariadb`, `journal`, `ntfy`, `smtp` and `prometheus` run the real programs.
//! The others are stand-ins.

mod background;
pub mod caddy;
pub mod discord;
pub mod docker;
pub mod fxserver;
pub mod journal;
pub mod mariadb;
pub mod model;
pub mod ntfy;
mod port;
mod process;
pub mod prometheus;
pub mod relay;
pub mod releases;
pub mod server_folder;
pub mod smtp;
pub mod sshd;
pub mod tls;
pub mod txadmin;
pub mod webhook;
